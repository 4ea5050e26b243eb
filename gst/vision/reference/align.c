/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/align.h"

#define MAX_LEVELS 3
#define ZOOM 4 /* from a level to the next */
#define TOP_RADIUS 4
#define REFINE_RADIUS 3
#define TILE_RADIUS 6
#define MIN_SIDE_TO_SHRINK 192 /* a smaller level could not tell fine textures apart */
#define BLOCK_ROWS 32
#define SEARCH_GROUP 32
#define CHOICE_GROUP 192

typedef struct {
  GstClAlignment *owner;
  GstClQueue *queue;
  GstClProgram *program;
  GstClLevel levels[MAX_LEVELS];
  const GstClBuffer *frame;
} Pyramids;

/* Returns the bytes that all levels take. */
static gsize lay_out(GstClLevel *levels, const GstClFormat *format) {
  gint pixels = 0;
  for (gint i = 0; i < MAX_LEVELS; i++) {
    const gint width = format->width >> 2 * i;
    levels[i] = (GstClLevel){width, format->height >> 2 * i,
                             GST_ROUND_UP_16(width) + 2 * GST_CL_APRON, pixels + GST_CL_APRON};
    pixels += levels[i].pitch * levels[i].height;
  }
  return (gsize)pixels * (format->bits / 8);
}

static gint limit_on_level(gint limit, gint level) {
  return (gint)gst_cl_div_up(limit, (gsize)1 << 2 * level);
}

static void build(const Pyramids *self, const GstClBuffer *pyramid, const GstClFrame *frame,
                  gint count) {
  const GstClLevel *levels = self->levels;
  gst_cl_launch(self->program, "spread",
                gst_cl_items(levels->pitch / self->queue->tiling.span,
                             gst_cl_patches_of(self->queue, &frame->format).y),
                GST_CL_PLANES(frame), GST_CL_BUFFER(pyramid), GST_CL_STRUCT(levels));
  for (gint i = 1; i < count; i++)
    gst_cl_launch(self->program, "shrink", gst_cl_items(levels[i].pitch / 4, levels[i].height),
                  GST_CL_BUFFER(pyramid), GST_CL_STRUCT(&levels[i - 1]), GST_CL_STRUCT(&levels[i]));
}

static void search(const Pyramids *self, const GstClLevel *level, GstClShiftSearch s) {
  GstClQueue *queue = self->queue;
  GstClAlignment *owner = self->owner;
  const gsize side = 2 * s.radius + 1;
  const gsize windows = (gsize)s.tiles * s.tiles;
  const gsize lines = windows * side * gst_cl_div_up(side, GST_CL_TAPS) + s.last;

  /* Each search leaves the totals zeroed, so only new ones need clearing. */
  const gsize bytes = lines * GST_CL_SHIFT_MOMENTS * sizeof(cl_ulong);
  if (owner->totals.size < bytes)
    gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &owner->totals, bytes), bytes);

  /* On a GPU, about a block for each item. */
  s.row_step = MAX(s.row_step, 1);
  s.block_rows = queue->tiling.serial ? BLOCK_ROWS : BLOCK_ROWS / s.row_step;
  const gsize blocks =
      (level->width / s.tiles / queue->tiling.span + 4) *
      gst_cl_div_up(level->height / s.tiles + 24, (gsize)s.block_rows * s.row_step);
  const gsize groups =
      queue->tiling.serial ? gst_cl_div_up(32, lines) : gst_cl_div_up(blocks, SEARCH_GROUP);
  gst_cl_launch(self->program, "correlate", gst_cl_groups(groups, lines, SEARCH_GROUP),
                GST_CL_BUFFER(self->frame), GST_CL_BUFFER(&owner->pyramid), GST_CL_STRUCT(level),
                GST_CL_STRUCT(&s), GST_CL_BUFFER(&owner->shifts), GST_CL_BUFFER(&owner->totals),
                GST_CL_LOCAL(sizeof(cl_ulong) * SEARCH_GROUP * GST_CL_SHIFT_MOMENTS));
  gst_cl_launch(self->program, "choose", gst_cl_groups(windows, 1, CHOICE_GROUP),
                GST_CL_STRUCT(level), GST_CL_STRUCT(&s), GST_CL_BUFFER(&owner->shifts),
                GST_CL_BUFFER(&owner->totals), GST_CL_LOCAL(sizeof(cl_ulong2) * CHOICE_GROUP));
}

GstClShifts gst_cl_align(GstClAlignment *self, GstClQueue *queue, const GstClFrame *frame,
                         const GstClReference *reference, GstClAlignSettings settings) {
  const GstClFormat *format = &frame->format;
  const gint limit = settings.limit;
  gst_cl_buffer_reserve(queue, &self->shifts,
                        sizeof(GstClShift) + sizeof(cl_int2) * GST_CL_MAX_TILES * GST_CL_MAX_TILES);
  if (limit == 0)
    return (GstClShifts){&self->shifts, 0};

  Pyramids pyramids = {self, queue, gst_cl_planes_program(queue, "reference/align.cl", format)};
  const GstClLevel *levels = pyramids.levels;
  const gsize bytes = lay_out(pyramids.levels, format);
  pyramids.frame = gst_cl_queue_scratch(queue, bytes);
  gint top = 0;
  while (limit_on_level(limit, top) > TOP_RADIUS &&
         MIN(levels[top].width, levels[top].height) >= MIN_SIDE_TO_SHRINK)
    top++;

  if (self->version != reference->version || self->levels <= top) {
    self->version = reference->version;
    self->levels = top + 1;
    build(&pyramids, gst_cl_buffer_reserve(queue, &self->pyramid, bytes),
          gst_cl_reference_centre(reference), self->levels);
  }
  build(&pyramids, pyramids.frame, frame, top + 1);

  /* An odd step, which the pitch of a drawn pattern is unlikely to be a multiple of. */
  const gint row_step = settings.rough ? MIN(format->height / MIN_SIDE_TO_SHRINK, 5) | 1 : 1;
  for (gint i = top; i >= 0; i--)
    search(
        &pyramids, &levels[i],
        (GstClShiftSearch){.radius = i < top ? REFINE_RADIUS : limit_on_level(limit, i) + (i == 0),
                           .zoom = i < top ? ZOOM : 0,
                           .limit = limit_on_level(limit, i),
                           .tiles = 1,
                           .row_step = i == 0 ? row_step : 1,
                           .last = i == 0});
  if (settings.tiles > 1)
    search(
        &pyramids, levels,
        (GstClShiftSearch){
            .radius = MIN(limit, TILE_RADIUS), .zoom = 1, .limit = limit, .tiles = settings.tiles});
  return (GstClShifts){&self->shifts, settings.tiles};
}

void gst_cl_alignment_clear(GstClAlignment *self) {
  gst_cl_buffer_release(&self->shifts);
  gst_cl_buffer_release(&self->totals);
  gst_cl_buffer_release(&self->pyramid);
  self->levels = 0;
}
