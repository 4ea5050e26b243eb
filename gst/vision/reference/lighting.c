/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/lighting.h"

#define GROUP 128

GstClBuffer *gst_cl_light_frame(GstClLighting *self, GstClQueue *queue, const GstClFrame *frame,
                                const GstClFrame *reference, GstClShifts shifts,
                                const GstClBuffer *area, GstClLightRound round) {
  GstClProgram *program =
      gst_cl_shifts_program(queue, "reference/light.cl", &frame->format, shifts.tiles);
  const gsize bytes = GST_CL_LIGHT_MOMENTS * sizeof(cl_ulong);
  if (!self->totals.size)
    gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &self->totals, bytes), bytes);
  gst_cl_buffer_reserve(queue, &self->fit, sizeof(GstClLightFit));

  for (round.second = 0; round.second < 2; round.second++) {
    gst_cl_launch(program, "measure_light",
                  gst_cl_groups(1, gst_cl_patches_of(queue, &frame->format).y, GROUP),
                  GST_CL_PLANES(frame), GST_CL_PLANES(reference), GST_CL_BUFFER(area),
                  GST_CL_SHIFTS(&shifts), GST_CL_BUFFER(&self->fit), GST_CL_STRUCT(&round),
                  GST_CL_BUFFER(&self->totals), GST_CL_LOCAL(bytes * GROUP));
    gst_cl_launch(program, "fit_light", gst_cl_groups(1, 1, 1), GST_CL_BUFFER(&self->totals),
                  GST_CL_STRUCT(&round), GST_CL_BUFFER(&self->fit));
  }
  return &self->fit;
}

GstClBuffer *gst_cl_light_blocks(GstClLighting *self, GstClQueue *queue, const GstClFrame *frame,
                                 const GstClFrame *reference, GstClShifts shifts, gint threshold) {
  const GstClGrid blocks = gst_cl_items(gst_cl_div_up(frame->format.width, GST_CL_LIGHT_BLOCK),
                                        gst_cl_div_up(frame->format.height, GST_CL_LIGHT_BLOCK));
  const gsize bytes = (blocks.x * blocks.y + 1) * sizeof(cl_int4);
  const GstClBuffer *last = gst_cl_buffer_reserve(queue, &self->changes[self->turn], bytes);
  const GstClBuffer *next = gst_cl_buffer_reserve(queue, &self->changes[!self->turn], bytes);
  gst_cl_buffer_reserve(queue, &self->blocks, (blocks.x * blocks.y + 1) * sizeof(GstClLight));
  if (!self->remembers) {
    gst_cl_queue_clear(queue, last, bytes);
    gst_cl_queue_clear(queue, next, bytes);
  }
  gst_cl_launch(gst_cl_shifts_program(queue, "reference/shadows.cl", &frame->format, shifts.tiles),
                "light_block", blocks, GST_CL_PLANES(frame), GST_CL_PLANES(reference),
                GST_CL_SHIFTS(&shifts), GST_CL_INT(threshold), GST_CL_BUFFER(last),
                GST_CL_BUFFER(next), GST_CL_BUFFER(&self->blocks));
  self->remembers = TRUE;
  self->turn = !self->turn;
  return &self->blocks;
}

void gst_cl_lighting_clear(GstClLighting *self) {
  gst_cl_buffer_release(&self->totals);
  gst_cl_buffer_release(&self->fit);
  gst_cl_buffer_release(&self->blocks);
  gst_cl_buffer_release(&self->changes[0]);
  gst_cl_buffer_release(&self->changes[1]);
  self->remembers = FALSE;
}
