/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/align.h"

/* As in kernels/reference/align.cl. */
#define APRON 128
#define TAPS 13
#define CELL_ROWS 32
#define MOMENTS (3 * TAPS + 2)

#define MAX_LEVELS 3
#define ZOOM 4 /* from a level to the next */
#define TOP_RADIUS 4
#define REFINE_RADIUS 3
#define TILE_RADIUS 6
#define MIN_SIDE_TO_SHRINK 192 /* a smaller level could not tell fine textures apart */
#define SEARCH_GROUP 32
#define CHOICE_GROUP 192

typedef struct {
  gint width, height, pitch, first;
} Level;

#define LEVEL(level) GST_CL_INT4((level)->width, (level)->height, (level)->pitch, (level)->first)

typedef struct {
  GstClQueue *queue;
  GstClProgram *program;
  Level levels[MAX_LEVELS];
  const GstClBuffer *frame, *reference, *shifts;
} Pyramids;

typedef struct {
  gint radius, zoom, limit, tiles;
} Search;

GstClShifts gst_cl_no_shifts(GstClQueue *queue) {
  const gsize count = 1 + GST_CL_MAX_TILES * GST_CL_MAX_TILES;
  return (GstClShifts){gst_cl_queue_buffer(queue, "shifts", count * sizeof(cl_int2)), 0};
}

/* Returns the bytes that all levels take. */
static gsize lay_out(Level *levels, const GstClFormat *format) {
  gint pixels = 0;
  for (gint i = 0; i < MAX_LEVELS; i++) {
    const gint width = format->width >> 2 * i;
    levels[i] =
        (Level){width, format->height >> 2 * i, GST_ROUND_UP_16(width) + 2 * APRON, pixels + APRON};
    pixels += levels[i].pitch * levels[i].height;
  }
  return (gsize)pixels * (format->bits / 8);
}

static gint limit_on_level(gint limit, gint level) {
  return (gint)gst_cl_div_up(limit, (gsize)1 << 2 * level);
}

static void build(const Pyramids *self, const GstClBuffer *pyramid, const GstClFrame *frame,
                  gint count) {
  const Level *levels = self->levels;
  gst_cl_launch(self->program, "spread",
                gst_cl_items(levels->pitch / self->queue->span, gst_cl_patches(self->queue).y),
                GST_CL_FRAME(frame), GST_CL_BUFFER(pyramid), LEVEL(levels));
  for (gint i = 1; i < count; i++)
    gst_cl_launch(self->program, "shrink", gst_cl_items(levels[i].pitch / 4, levels[i].height),
                  GST_CL_BUFFER(pyramid), LEVEL(&levels[i - 1]), LEVEL(&levels[i]));
}

/* Each search leaves the totals zeroed, so only new ones need clearing. */
static const GstClBuffer *zeroed_totals(GstClQueue *queue, gsize bytes) {
  const gboolean grows = gst_cl_queue_buffer(queue, "moments", 0)->size < bytes;
  const GstClBuffer *totals = gst_cl_queue_buffer(queue, "moments", bytes);
  if (grows)
    gst_cl_queue_clear(queue, totals, bytes);
  return totals;
}

static void search(const Pyramids *self, const Level *level, Search s) {
  GstClQueue *queue = self->queue;
  const gsize side = 2 * s.radius + 1;
  const gsize windows = (gsize)s.tiles * s.tiles;
  const gsize lines = windows * side * gst_cl_div_up(side, TAPS);
  const GstClBuffer *totals = zeroed_totals(queue, lines * MOMENTS * sizeof(cl_ulong));
  const GstClArg settings = GST_CL_INT4(s.radius, s.zoom, s.limit, s.tiles);

  /* On a GPU, about a cell for each item. */
  const gsize cells = (level->width / s.tiles / queue->span + 4) *
                      gst_cl_div_up(level->height / s.tiles + 24, CELL_ROWS);
  const gsize groups =
      queue->serial ? gst_cl_div_up(32, lines) : gst_cl_div_up(cells, SEARCH_GROUP);
  gst_cl_launch(self->program, "correlate", gst_cl_groups(groups, lines, SEARCH_GROUP),
                GST_CL_BUFFER(self->frame), GST_CL_BUFFER(self->reference), LEVEL(level), settings,
                GST_CL_BUFFER(self->shifts), GST_CL_BUFFER(totals),
                GST_CL_LOCAL(sizeof(cl_ulong) * SEARCH_GROUP * MOMENTS));
  gst_cl_launch(self->program, "choose", gst_cl_groups(windows, 1, CHOICE_GROUP), LEVEL(level),
                settings, GST_CL_BUFFER(self->shifts), GST_CL_BUFFER(totals),
                GST_CL_LOCAL(sizeof(cl_ulong) * CHOICE_GROUP));
}

GstClShifts gst_cl_align(GstClQueue *queue, const GstClFrame *frame, const GstClFrame *reference,
                         gint *levels, gint limit, gint tiles) {
  GstClShifts shifts = gst_cl_no_shifts(queue);
  if (limit == 0)
    return shifts;

  Pyramids self = {queue, gst_cl_queue_program(queue, "reference/align.cl", NULL),
                   .shifts = shifts.buffer};
  const gsize bytes = lay_out(self.levels, &queue->format);
  self.frame = gst_cl_queue_buffer(queue, GST_CL_SCRATCH, bytes);
  self.reference = gst_cl_queue_buffer(queue, "pyramid", bytes);
  gint top = 0;
  while (limit_on_level(limit, top) > TOP_RADIUS &&
         MIN(self.levels[top].width, self.levels[top].height) >= MIN_SIDE_TO_SHRINK)
    top++;

  if (*levels <= top)
    build(&self, self.reference, reference, *levels = top + 1);
  build(&self, self.frame, frame, top + 1);
  for (gint i = top; i >= 0; i--)
    search(&self, &self.levels[i],
           (Search){.radius = i == top ? limit_on_level(limit, i) : REFINE_RADIUS,
                    .zoom = i == top ? 0 : ZOOM,
                    .limit = limit_on_level(limit, i),
                    .tiles = 1});
  if (tiles > 1)
    search(&self, self.levels, (Search){MIN(limit, TILE_RADIUS), 1, limit, tiles});
  shifts.tiles = tiles;
  return shifts;
}
