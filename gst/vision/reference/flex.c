/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/flex.h"

#define MAX_LEVELS 5
#define MIN_SIDE_TO_HALVE 32

/* The first level is half the frame's size. Returns the bytes that all take. */
static gsize lay_out(GstClLevel *levels, const GstClFormat *format) {
  gint pixels = 0;
  for (gint i = 0; i < MAX_LEVELS; i++) {
    const gint width = (gint)gst_cl_div_up(format->width, 2 << i);
    const gint height = (gint)gst_cl_div_up(format->height, 2 << i);
    levels[i] = (GstClLevel){width, height, GST_ROUND_UP_8(width), pixels};
    pixels += levels[i].pitch * height;
  }
  return pixels * sizeof(cl_float);
}

static GstClGrid blocks_of(const GstClLevel *level) {
  return gst_cl_items(level->pitch / GST_CL_FLEX_BLOCK,
                      gst_cl_div_up(level->height, GST_CL_FLEX_BLOCK));
}

static void build(GstClQueue *queue, GstClProgram *program, const GstClBuffer *pyramid,
                  const GstClFrame *frame, GstClShifts shifts, const GstClLevel *levels,
                  gint count) {
  gst_cl_launch(program, "halve_frame",
                gst_cl_patches_of(queue, &(GstClFormat){2 * levels->pitch, 2 * levels->height}),
                GST_CL_PLANES(frame), GST_CL_SHIFTS(&shifts), GST_CL_BUFFER(pyramid),
                GST_CL_STRUCT(levels));
  for (gint i = 1; i < count; i++)
    gst_cl_launch(program, "halve",
                  gst_cl_items(blocks_of(&levels[i]).x, gst_cl_div_up(levels[i].height, 2)),
                  GST_CL_BUFFER(pyramid), GST_CL_STRUCT(&levels[i - 1]), GST_CL_STRUCT(&levels[i]));
}

void gst_cl_flex_measure(GstClFlex *self, GstClQueue *queue, const GstClFrame *frame,
                         const GstClReference *reference, GstClShifts shifts, gint limit,
                         gboolean relights) {
  GstClProgram *program = gst_cl_planes_program(queue, "reference/flex.cl", &frame->format);
  GstClLevel levels[MAX_LEVELS];
  const gsize bytes = lay_out(levels, &frame->format);

  /* A round finds about a pixel of its level. */
  gint top = 0;
  while ((2 << top) < limit && MIN(levels[top].width, levels[top].height) >= MIN_SIDE_TO_HALVE)
    top++;
  if (self->version != reference->version || self->levels <= top) {
    self->version = reference->version;
    self->levels = top + 1;
    build(queue, program, gst_cl_buffer_reserve(queue, &self->pyramid, bytes),
          gst_cl_reference_centre(reference), (GstClShifts){shifts.buffer, 0}, levels,
          self->levels);
  }
  const GstClBuffer *frames = gst_cl_queue_scratch(queue, bytes);
  build(queue, program, frames, frame, shifts, levels, top + 1);

  const GstClGrid nodes = blocks_of(levels);
  for (gint i = 0; i < 2; i++)
    gst_cl_buffer_reserve(queue, &self->blocks[i], nodes.x * nodes.y * sizeof(cl_float8));
  GstClFlexRound round = {.limit = limit, .shifted = shifts.tiles, .relights = relights};
  gint turn = 0;
  for (gint i = top; i >= 0; i--) {
    const GstClGrid blocks = blocks_of(&levels[i]);
    const gint rounds = top == 0 ? 4 : i == top && top > 1 ? 1 : 2;
    round.level = levels[i];
    round.scale = 2 << i;
    for (gint done = 0; done < rounds; done++, turn = !turn) {
      round.last_coarser = done == 0;
      gst_cl_launch(program, "flex_round", blocks, GST_CL_BUFFER(frames),
                    GST_CL_BUFFER(&self->pyramid), GST_CL_BUFFER(shifts.buffer),
                    GST_CL_STRUCT(&round), GST_CL_BUFFER(&self->blocks[turn]),
                    GST_CL_BUFFER(&self->blocks[!turn]));
      round.last_across = (gint)blocks.x;
      round.last_down = (gint)blocks.y;
    }
  }

  gst_cl_buffer_reserve(queue, &self->field, nodes.x * nodes.y * sizeof(cl_int2));
  gst_cl_launch(program, "flex_field", nodes, GST_CL_BUFFER(&self->blocks[turn]),
                GST_CL_STRUCT(&round), GST_CL_BUFFER(&self->field));
  self->shifts = shifts;
  self->nodes_across = (gint)nodes.x;
  self->nodes_down = (gint)nodes.y;
}

static void resample(GstClFlex *self, GstClQueue *queue, const GstClFrame *in,
                     const GstClBuffer *sides, GstClFrame *lower, GstClFrame *upper,
                     gboolean backwards) {
  const GstClFormat *format = &in->format;
  GstClBend how = {backwards, backwards && self->shifts.tiles, lower != NULL, upper != NULL};
  const GstClFormat dot = {1, 1, format->bits, format->storage, format->planes};
  lower = gst_cl_frame_reserve(queue, lower ? lower : &self->unused, how.lower ? format : &dot);
  upper = gst_cl_frame_reserve(queue, upper ? upper : &self->unused, how.upper ? format : &dot);
  for (; how.plane < gst_cl_format_planes(format); how.plane++)
    gst_cl_launch(gst_cl_program(queue, "reference/bend.cl", format, NULL), "bend",
                  gst_cl_patches_of(queue, format), GST_CL_PLANE(in, how.plane),
                  GST_CL_BUFFER(&self->field), GST_CL_INT(self->nodes_across),
                  GST_CL_INT(self->nodes_down), GST_CL_BUFFER(self->shifts.buffer),
                  GST_CL_BUFFER(sides), GST_CL_STRUCT(&how), GST_CL_PLANE(lower, how.plane),
                  GST_CL_PLANE(upper, how.plane));
}

void gst_cl_flex_bend(GstClFlex *self, GstClQueue *queue, const GstClFrame *in,
                      const GstClBuffer *sides, GstClFrame *lower, GstClFrame *upper) {
  resample(self, queue, in, sides, lower, upper, FALSE);
}

void gst_cl_flex_straighten(GstClFlex *self, GstClQueue *queue, const GstClFrame *in,
                            GstClFrame *out) {
  resample(self, queue, in, &(GstClBuffer){0}, out, NULL, TRUE);
}

GstClFlexField gst_cl_flex_read(GstClFlex *self, GstClQueue *queue) {
  const gsize count = (gsize)self->nodes_across * self->nodes_down;
  return (GstClFlexField){gst_cl_queue_read(queue, &self->field, count * sizeof(cl_int2)), count};
}

GstVideoRectangle gst_cl_flex_narrow(GstClFlexField field, GstVideoRectangle box) {
  gint before[2] = {0, 0};
  gint after[2] = {0, 0};
  for (gsize i = 0; i < field.count; i++)
    for (gint axis = 0; axis < 2; axis++) {
      before[axis] = MAX(before[axis], (128 + field.nodes[i].s[axis]) / 256);
      after[axis] = MAX(after[axis], (128 - field.nodes[i].s[axis]) / 256);
    }
  return (GstVideoRectangle){box.x + before[0], box.y + before[1], box.w - before[0] - after[0],
                             box.h - before[1] - after[1]};
}

void gst_cl_flex_clear(GstClFlex *self, GstClQueue *queue) {
  gst_cl_buffer_release(&self->pyramid);
  gst_cl_buffer_release(&self->blocks[0]);
  gst_cl_buffer_release(&self->blocks[1]);
  gst_cl_buffer_release(&self->field);
  gst_cl_frame_release(queue, &self->unused);
  self->levels = 0;
}
