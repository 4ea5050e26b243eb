/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/lighting.h"

#include <math.h>

#include "vision/regions/area.h"

#define MAX_RATIO 2.0
#define GROUP 128

/* As in kernels/reference/difference.cl. The unnamed side is the reference. */
typedef struct {
  guint64 count, frame_sum, frame_squares, sum, squares, cross;
} Moments;

static gboolean plausible(gdouble ratio) {
  return ratio >= 1 / MAX_RATIO && ratio <= MAX_RATIO;
}

/* A least-squares line. A plain reference, or a frame that has nothing of its texture, gives no
 * usable slope, and the ratio of the means stands in. `error` is the root mean square residual. */
static gboolean fit(const Moments *moments, GstClLight *light, gdouble *error) {
  if (moments->sum == 0)
    return FALSE;
  const gdouble n = (gdouble)moments->count;
  const gdouble frame = (gdouble)moments->frame_sum / n;
  const gdouble reference = (gdouble)moments->sum / n;
  const gdouble frame_variance = (gdouble)moments->frame_squares / n - frame * frame;
  const gdouble variance = (gdouble)moments->squares / n - reference * reference;
  const gdouble covariance = (gdouble)moments->cross / n - frame * reference;
  if (!plausible(frame / reference))
    return FALSE;

  const gboolean sloped = variance >= 1 && plausible(covariance / variance);
  light->gain =
      (gint)lround(GST_CL_UNIT_GAIN * (sloped ? covariance / variance : frame / reference));
  const gdouble gain = (gdouble)light->gain / GST_CL_UNIT_GAIN;
  light->offset = (gint)lround(frame - gain * reference);
  *error = sqrt(MAX(frame_variance - 2 * gain * covariance + gain * gain * variance, 0));
  return TRUE;
}

/* The second fit leaves out what lies far from the first, so that a defect does not tilt it. */
gboolean gst_cl_measure_light(GstClQueue *queue, const GstClFrame *frame,
                              const GstClFrame *reference, const GstClShifts *shifts,
                              GstClLight *light, GError **error) {
  GstClBuffer *totals = gst_cl_queue_buffer(queue, "light", sizeof(Moments));
  gdouble residual = G_MAXUINT16;
  *light = GST_CL_SAME_LIGHT;
  for (gint round = 0; round < 2; round++) {
    gst_cl_queue_clear(queue, totals, sizeof(Moments));
    gst_cl_launch(gst_cl_queue_program(queue, "reference/difference.cl", NULL), "measure_light",
                  gst_cl_groups(1, gst_cl_patches(queue).y, GROUP), GST_CL_FRAME(frame),
                  GST_CL_FRAME(reference), GST_CL_BUFFER(gst_cl_area(queue)), GST_CL_SHIFTS(shifts),
                  GST_CL_INT4(light->gain, light->offset, (gint)(2 * residual) + 1, 0),
                  GST_CL_BUFFER(totals), GST_CL_LOCAL(sizeof(Moments) * GROUP));
    const Moments *moments = gst_cl_queue_read(queue, totals, sizeof(Moments));
    if (!gst_cl_queue_wait(queue, error))
      return FALSE;
    if (!fit(moments, light, &residual))
      break;
  }
  return TRUE;
}
