/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/measure/extremes.h"

#include <math.h>

#define BAND_GROUP 128
#define JOIN_GROUP 128
#define LISTING_GROUPS 16
#define SMALL_SIDE 256 /* such a frame would leave most of those items idle */
#define SMALL_GROUP 32

const Summary *gst_cl_extremes_enqueue(GstClExtremes *self, GstClQueue *queue, const GstClFrame *in,
                                       const GstClBuffer *area, SummaryParameters parameters,
                                       const GstClFrame *stretched) {
  /* A GPU needs many groups to be busy, and a CPU pays for each. The sums for health hold
   * 32 rows at most. */
  const gboolean serial = queue->tiling.serial;
  const gint band = serial ? 24 : 2;
  gchar options[64];
  g_snprintf(options, sizeof options, "-DOUT_BITS=8 -DBAND=%d -DHEALTH=%d", band, self->health);
  GstClProgram *program = gst_cl_program(queue, "measure/minmax.cl", &in->format, options);
  const gsize bands = gst_cl_div_up(in->format.height, band);
  const gsize bytes = sizeof(Summary) + sizeof(cl_uint) * ENDS * parameters.limit;
  const gboolean small = MAX(in->format.width, in->format.height) <= SMALL_SIDE;
  const gsize band_group = small ? SMALL_GROUP : BAND_GROUP;
  const gsize join_group = small ? SMALL_GROUP : JOIN_GROUP;
  const gsize listing = serial || small ? 2 : LISTING_GROUPS;
  parameters.bands = (gint)bands;
  gst_cl_buffer_reserve(queue, &self->sums, sizeof(Sums) * bands);
  gst_cl_buffer_reserve(queue, &self->ends, sizeof(Extreme) * ENDS * bands);
  gst_cl_buffer_reserve(queue, &self->summary, bytes);

  gst_cl_launch(program, "summarise_bands", gst_cl_groups(bands, 1, band_group), GST_CL_FRAME(in),
                GST_CL_BUFFER(area), GST_CL_BUFFER(&self->sums), GST_CL_BUFFER(&self->ends),
                GST_CL_STRUCT(&parameters), GST_CL_LOCAL(sizeof(Summary) * band_group));
  gst_cl_launch(program, "join_bands", gst_cl_groups(listing, ENDS + 1, join_group),
                GST_CL_FRAME(in), GST_CL_BUFFER(area), GST_CL_BUFFER(&self->sums),
                GST_CL_BUFFER(&self->ends), GST_CL_BUFFER(&self->summary),
                GST_CL_STRUCT(&parameters), GST_CL_LOCAL(sizeof(Sums) * join_group));
  if (stretched)
    gst_cl_launch(program, "stretch", gst_cl_patches_of(queue, &in->format), GST_CL_FRAME(in),
                  GST_CL_FRAME(stretched), GST_CL_BUFFER(&self->summary));
  return gst_cl_queue_read(queue, &self->summary, bytes);
}

void gst_cl_extremes_clear(GstClExtremes *self) {
  gst_cl_buffer_release(&self->sums);
  gst_cl_buffer_release(&self->ends);
  gst_cl_buffer_release(&self->summary);
}

/* Taking the mean's whole part out in integers leaves no large numbers to cancel. */
gdouble gst_cl_summary_deviation(const Summary *summary) {
  const Sums *sums = &summary->sums;
  const guint64 whole = sums->sum / sums->count;
  const guint64 rest = sums->sum % sums->count;
  const gdouble fraction = (gdouble)rest / (gdouble)sums->count;
  const gdouble squares = (gdouble)(sums->squares - whole * (sums->sum + rest));
  return sqrt(MAX(squares / (gdouble)sums->count - fraction * fraction, 0));
}

gdouble gst_cl_summary_clipped(const Summary *summary) {
  const gint most = summary->ends[END_MAX].key;
  guint64 clipped = summary->sums.clipped;
  for (gint bits = 10; bits < 16; bits += 2)
    if (most == (1 << bits) - 1 || most == ((1 << bits) - 1) << (16 - bits))
      clipped += summary->ends[END_MAX].count;
  return (gdouble)MIN(clipped, summary->sums.count) / (gdouble)summary->sums.count;
}
