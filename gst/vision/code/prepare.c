/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/code/prepare.h"

#include <math.h>

#include "vision/code/formats.h"

#define MARGIN 12
#define LEAST_SIDE 64       /* of a shrunk picture's longer side */
#define MOST_ENLARGED 1.2e6 /* pixels */
#define MOST_PLAIN 64e6

/* Which preparations there are */

typedef struct {
  GArray *list;
  GstVideoRectangle area;
  guint32 formats;
} Plan;

static void add(const Plan *plan, GstClPreparation preparation, guint32 formats) {
  const gdouble scale = preparation.scale;
  preparation.formats = plan->formats & formats;
  preparation.rank = plan->list->len;
  if (preparation.formats &&
      (scale >= 1 || scale * MAX(plan->area.w, plan->area.h) >= LEAST_SIDE) &&
      (scale <= 1 || scale * scale * plan->area.w * plan->area.h <= MOST_ENLARGED))
    g_array_append_val(plan->list, preparation);
}

static void add_filters(const Plan *plan, gdouble scale, gboolean invert) {
  const GstClCodeFilter grow = invert ? GST_CL_CODE_MAXIMUM : GST_CL_CODE_MINIMUM;
  const GstClCodeFilter thin = invert ? GST_CL_CODE_MINIMUM : GST_CL_CODE_MAXIMUM;
  const gint radius = (gint)ceil(scale);
  if (scale != 1)
    add(plan, (GstClPreparation){scale, .invert = invert}, G_MAXUINT32);
  add(plan, (GstClPreparation){scale, 0, grow, 1, invert, TRUE}, GST_CL_MATRIX_CODES);
  add(plan, (GstClPreparation){scale, 0, grow, 2, invert, TRUE}, GST_CL_MATRIX_CODES);
  if (invert)
    return;
  add(plan, (GstClPreparation){scale, 0, GST_CL_CODE_SHARPEN, radius}, G_MAXUINT32);
  add(plan, (GstClPreparation){scale, 0, GST_CL_CODE_BLUR, 1, FALSE, TRUE}, GST_CL_MATRIX_CODES);
  add(plan, (GstClPreparation){scale, 0, thin, 1, FALSE, TRUE}, GST_CL_MATRIX_CODES);
}

/* Adds the preparations whose pictures have more than `least` pixels, and at most `most`. */
static void add_round(const Plan *plan, gdouble least, gdouble most) {
  static const gdouble scales[] = {1,       2,       1.5,     1 / 16.0, 1 / 11.0, 1 / 8.0,
                                   1 / 6.0, 1 / 4.0, 1 / 3.0, 1 / 2.0,  3};
  const gdouble pixels = (gdouble)plan->area.w * plan->area.h;
  const gboolean has_plain = pixels > least && pixels <= most;
  if (has_plain)
    add(plan, (GstClPreparation){1, .invert = TRUE}, G_MAXUINT32);
  for (gboolean invert = FALSE; invert <= TRUE; invert++)
    for (const gdouble *scale = scales; scale < scales + G_N_ELEMENTS(scales); scale++)
      if (pow(*scale, 2) * pixels > least && pow(*scale, 2) * pixels <= most)
        add_filters(plan, *scale, invert);

  /* zxing-cpp scans barcodes along rows and columns. */
  for (gint angle = 9; has_plain && angle < 90; angle += 9)
    add(plan, (GstClPreparation){1, angle}, angle % 18 ? ~GST_CL_MATRIX_CODES : G_MAXUINT32);
}

GArray *gst_cl_preparations_new(GstVideoRectangle area, guint32 formats) {
  const Plan plan = {g_array_new(FALSE, FALSE, sizeof(GstClPreparation)), area, formats};
  add(&plan, (GstClPreparation){fmin(sqrt(MOST_PLAIN / area.w / area.h), 1)}, G_MAXUINT32);
  add_round(&plan, 0, 0.4e6);
  add_round(&plan, 0.4e6, 1.5e6);
  add_round(&plan, 1.5e6, 6e6);
  return plan.list;
}

/* Doing one */

static GstClResize resize_for(GstVideoRectangle area, const GstClPreparation *preparation) {
  const gdouble cosine = fabs(cos(preparation->angle * G_PI / 180));
  const gdouble sine = fabs(sin(preparation->angle * G_PI / 180));
  const gint w = MAX((gint)lround(area.w * preparation->scale), 1);
  const gint h = MAX((gint)lround(area.h * preparation->scale), 1);
  const gint width = (gint)lround(w * cosine + h * sine),
             height = (gint)lround(w * sine + h * cosine);
  return (GstClResize){
      area, {(width - w) / 2, (height - h) / 2, w, h}, width, height, preparation->angle, TRUE, 1};
}

const guint8 *gst_cl_prepare(GstClPreparer *self, GstClQueue *queue, const GstClFrame *frame,
                             GstVideoRectangle area, const GstClPreparation *preparation) {
  GstClProgram *program = gst_cl_program(queue, "code/prepare.cl", &frame->format, NULL);
  const GstClResize resize = resize_for(area, preparation);
  const cl_int2 size = {{resize.width, resize.height}};
  const gsize bytes = sizeof(gfloat) * resize.width * resize.height;
  if (resize.width != self->resize.width || resize.height != self->resize.height ||
      resize.angle != self->resize.angle)
    gst_cl_resize(queue, &resize, frame, 0, gst_cl_buffer_reserve(queue, &self->scaled, bytes), 0);
  self->resize = resize;

  const GstClBuffer *levels = &self->scaled;
  for (gint pass = 0; preparation->filter && pass < 2; pass++) {
    const GstClBuffer *out = gst_cl_buffer_reserve(queue, &self->filtered[pass], bytes);
    const cl_int2 step = {{!pass, pass}};
    gst_cl_launch(program, "filter",
                  gst_cl_items(gst_cl_div_up(resize.width, queue->tiling.span), resize.height),
                  GST_CL_BUFFER(levels), GST_CL_BUFFER(out), GST_CL_STRUCT(&size),
                  GST_CL_STRUCT(&step), GST_CL_INT(preparation->filter),
                  GST_CL_INT(preparation->radius));
    levels = out;
  }

  self->margin = preparation->margin ? MARGIN : 0;
  self->width = resize.width + 2 * self->margin;
  self->height = resize.height + 2 * self->margin;
  const gsize pixels = (gsize)self->width * self->height;
  gst_cl_buffer_reserve(queue, &self->picture, pixels);
  gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &self->range, sizeof(cl_int2)),
                     sizeof(cl_int2));
  gst_cl_launch(program, "find_range", gst_cl_items(resize.height, 1), GST_CL_BUFFER(levels),
                GST_CL_STRUCT(&size), GST_CL_BUFFER(&self->range));
  gst_cl_launch(program, "stretch",
                gst_cl_items(gst_cl_div_up(self->width, queue->tiling.span), self->height),
                GST_CL_BUFFER(levels), GST_CL_BUFFER(&self->picture), GST_CL_STRUCT(&size),
                GST_CL_BUFFER(&self->range), GST_CL_INT(self->margin),
                GST_CL_INT(preparation->invert));
  return gst_cl_queue_read(queue, &self->picture, pixels);
}

double complex gst_cl_preparer_to_frame(const GstClPreparer *self, double complex point) {
  return gst_cl_resize_to_frame(&self->resize, point - CMPLX(self->margin, self->margin));
}

void gst_cl_preparer_clear(GstClPreparer *self) {
  gst_cl_buffer_release(&self->scaled);
  gst_cl_buffer_release(&self->filtered[0]);
  gst_cl_buffer_release(&self->filtered[1]);
  gst_cl_buffer_release(&self->range);
  gst_cl_buffer_release(&self->picture);
  *self = (GstClPreparer){0};
}
