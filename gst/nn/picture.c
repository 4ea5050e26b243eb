/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An extractor's input: scales a crop into one of its pictures. */
#include <math.h>

#include "nn/extractor.h"

/* Columns of the frame that a group takes at once: enough to scale the widest to one patch. */
#define MOST_COLUMNS 2432
#define DRIVERS_LOCAL_BYTES 256

static GstClStrides picture_strides(const GstClExtractor *self, gint index, GstClTurn turn) {
  const GstClTensor *picture = &self->graph.picture;
  GstClStrides strides = gst_cl_tensor_strides(picture, 1, 0);
  strides.start += index * self->graph.numbers;
  if (turn & GST_CL_MIRROR_X)
    strides = (GstClStrides){strides.start + (picture->width - 1) * strides.step, strides.pitch,
                             -strides.step};
  if (turn & GST_CL_MIRROR_Y)
    strides = (GstClStrides){strides.start + (picture->height - 1) * strides.pitch, -strides.pitch,
                             strides.step};
  return turn & GST_CL_TRANSPOSE ? (GstClStrides){strides.start, strides.step, strides.pitch}
                                 : strides;
}

/* Returns how many pixels of a row one group makes, or 0 after a failure, and sets the spans that
 * it reads for them. They reach one step beyond the pixels, and need not begin where a span does.
 */
static gint cut_row(GstClQueue *queue, const GstClScaling *s, gint *spans) {
  const GstClDevice *device = &queue->context->device;
  const gint span = queue->tiling.span, margin = 3 * span;
  const gint64 room = ((gint64)device->local_memory - DRIVERS_LOCAL_BYTES) / 4 / s->planes;
  const gdouble step = fmax((gdouble)s->width / s->scaled_width, 1);
  const gint most = (gint)((gdouble)(MIN(room, MOST_COLUMNS) - margin) / step) - 1;
  if (most < 1) {
    if (!*gst_cl_queue_error(queue))
      g_set_error(gst_cl_queue_error(queue), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                  "\"%s\" has too little local memory to scale %d pixels to %d. Raise \"size\", or "
                  "use another device.",
                  device->name, s->width, s->scaled_width);
    return 0;
  }
  const gsize parts = gst_cl_div_up(s->scaled_width, MIN(most, GST_CL_NN_GROUP));
  const gint length = (gint)gst_cl_div_up(s->scaled_width, parts);
  *spans = ((gint)((length + 1) * step) + margin) / span;
  return length;
}

void gst_cl_extractor_set_picture(const GstClExtractor *self, gint index, const GstClCrop *crop) {
  const GstClTensor *picture = &self->graph.picture;
  const gboolean transposed = (crop->turn & GST_CL_TRANSPOSE) != 0;
  const gint planes = gst_cl_format_planes(&crop->frame->format), colour = planes == 3;
  const GstClScaling scaling = {crop->left,
                                crop->top,
                                crop->width,
                                crop->height,
                                .scaled_width = transposed ? picture->height : picture->width,
                                .scaled_height = transposed ? picture->width : picture->height,
                                .planes = planes,
                                .greyed = colour && crop->grey,
                                .masked = crop->mask != NULL,
                                .white = (gfloat)crop->white};
  gint spans = 0;
  const gint length = cut_row(crop->queue, &scaling, &spans);
  if (!length)
    return;
  const GstClStrides out = picture_strides(self, index, crop->turn);

  GstClProgram *program = gst_cl_math_program(&(GstClMath){crop->queue, self->graph.math.halves},
                                              "nn/scale.cl", &crop->frame->format);
  gst_cl_launch(program, "scale",
                gst_cl_groups(gst_cl_div_up(scaling.scaled_width, length), scaling.scaled_height,
                              GST_CL_NN_GROUP),
                GST_CL_FRAME(crop->frame), GST_CL_PLANE(crop->frame, colour),
                GST_CL_PLANE(crop->frame, 2 * colour),
                GST_CL_BUFFER(crop->mask ? crop->mask : &self->progress), GST_CL_STRUCT(&scaling),
                GST_CL_INT(length), GST_CL_BUFFER(&self->memory), GST_CL_STRUCT(&out),
                GST_CL_LOCAL(sizeof(gfloat) * planes * spans * crop->queue->tiling.span),
                GST_CL_INT(spans));
}

void gst_cl_extractor_thumbnail(const GstClExtractor *self, gint index, const GstClBuffer *out,
                                gint first) {
  const GstClGraph *graph = &self->graph;
  const GstClStrides in = picture_strides(self, index, 0);
  gst_cl_launch(gst_cl_math_program(&graph->math, "nn/scale.cl", NULL), "thumbnail",
                gst_cl_items(graph->across, graph->down), GST_CL_BUFFER(&self->memory),
                GST_CL_STRUCT(&in), GST_CL_INT(graph->across), GST_CL_INT(graph->down),
                GST_CL_INT(graph->network.architecture->patch_side), GST_CL_BUFFER(out),
                GST_CL_INT(first));
}
