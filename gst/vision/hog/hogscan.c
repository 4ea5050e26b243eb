/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/hog/hogscan.h"

#include <math.h>
#include <string.h>

/* Items of a work-group. */
#define CHUNK 128

static gint side_by_side(const GstClQueue *queue) {
  return queue->tiling.serial ? queue->tiling.span : 1;
}

static const GstClHogLayout *layout_of(const GstClHogScanner *self, guint level) {
  return &g_array_index(self->pyramid->layouts, GstClHogLayout, level);
}

static GstClBuffer *planes_of(const GstClHogScanner *self) {
  return gst_cl_queue_scratch(self->queue, self->pyramid->floats * sizeof(cl_float));
}

/* Preparing */

static void upload(GstClHogScanner *self, GstClBuffer *buffer, GArray *values) {
  if (values->len > 0)
    gst_cl_queue_write(self->queue, buffer, values->data,
                       (gsize)values->len * g_array_get_element_size(values));
}

/* Along one axis, each cell's share of each pixel of a block: a triangle around the cell's centre,
 * under a Gaussian around the block's. */
static void add_shares(GArray *shares, gint block, gint cell, gdouble sigma) {
  for (gint pixel = 0; pixel < block; pixel++) {
    const gdouble gaussian = exp(-pow((pixel - block / 2.0) / sigma, 2) / 2);
    for (gint i = 0; i < block / cell; i++) {
      const cl_float share =
          (cl_float)(gaussian * fmax(1 - fabs((pixel + 0.5) / cell - 0.5 - i), 0));
      g_array_append_val(shares, share);
    }
  }
}

/* As many as overlap the first, up to the kernel's four. */
static GstClHogStack stack_windows(const GstClHogGeometry *g, GstClPair stride) {
  const GstClPair blocks = gst_cl_hog_window_blocks(g);
  const GstClPair step = {stride.x / g->block_stride.x, stride.y / g->block_stride.y};
  const gint windows = MIN((blocks.y - 1) / step.y + 1, 4);
  return (GstClHogStack){windows, {blocks.x, blocks.y + (windows - 1) * step.y}, step};
}

static void upload_weights(GstClHogScanner *self, const GstClHogModel *model) {
  const GstClHogStack stack = self->stack;
  const GstClPair blocks = gst_cl_hog_window_blocks(&model->geometry);
  const gsize length = gst_cl_hog_block_length(&model->geometry);
  const gsize count = length * stack.blocks.x * stack.blocks.y;
  g_autofree cl_float4 *stacked = g_new0(cl_float4, count);
  for (gint i = 0; i < stack.windows; i++) {
    const gfloat *weight = model->weights;
    for (gint x = 0; x < blocks.x; x++)
      for (gint y = 0; y < blocks.y; y++)
        for (gsize k = 0; k < length; k++)
          stacked[((y + i * stack.step.y) * blocks.x + x) * length + k].s[i] = *weight++;
  }
  gst_cl_queue_write(self->queue, &self->weights, stacked, count * sizeof *stacked);
}

/* Each block of a descriptor has no negative value, and a length of at most 1. */
static gdouble highest_score(const GstClHogModel *model) {
  const gsize length = gst_cl_hog_block_length(&model->geometry);
  gdouble score = model->bias;
  for (gsize block = 0; block < gst_cl_hog_length(&model->geometry); block += length) {
    gdouble squares = 0;
    for (gsize i = block; i < block + length; i++)
      squares += pow(fmax(model->weights[i], 0), 2);
    score += sqrt(squares);
  }
  return score;
}

GstClHogScanner *gst_cl_hog_scanner_new(GstClQueue *queue, const GstClHogModel *model,
                                        GstClPair frame, GArray *levels, GstClPair stride,
                                        GError **error) {
  const GstClHogGeometry *g = &model->geometry;
  GstClHogPyramid *pyramid =
      gst_cl_hog_pyramid_new(g, frame, levels, stride, side_by_side(queue), error);
  if (!pyramid)
    return NULL;

  const GstClPair cells = gst_cl_hog_block_cells(g);
  GstClHogScanner *self = g_new(GstClHogScanner, 1);
  *self = (GstClHogScanner){
      queue,
      *g,
      pyramid,
      stack_windows(g, stride),
      model->bias,
      highest_score(model),
      g_strdup_printf(
          "-DSIDE_BY_SIDE=%d -DCHUNK=%d -DSTRIDE=%d -DCELLS_X=%d -DCELLS_Y=%d -DBINS=%d",
          side_by_side(queue), CHUNK, g->block_stride.x, cells.x, cells.y, g->bins)};

  g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(cl_float));
  add_shares(shares, g->block.x, g->cell.x, gst_cl_hog_sigma(g));
  add_shares(shares, g->block.y, g->cell.y, gst_cl_hog_sigma(g));
  upload(self, &self->shares, shares);
  upload_weights(self, model);
  upload(self, &self->layouts, pyramid->layouts);
  upload(self, &self->taps, pyramid->taps);
  return self;
}

void gst_cl_hog_scanner_free(GstClHogScanner *self) {
  GstClBuffer *buffers[] = {&self->shares, &self->weights, &self->layouts, &self->taps,
                            &self->hits};
  for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++)
    gst_cl_buffer_release(buffers[i]);
  gst_cl_ranker_clear(&self->ranker);
  gst_cl_hog_pyramid_free(self->pyramid);
  g_free(self->options);
  g_free(self);
}

/* Launching */

/* Levels that lie in device memory together, and a grid for each kernel. */
typedef struct {
  guint first, end;
  GstClGrid pixels, blocks, stacks;
} Batch;

static void add_to_grid(const GstClHogScanner *self, GstClGrid *grid, GstClHogPlanes planes) {
  const gsize items = (gsize)planes.pitch / side_by_side(self->queue) * planes.rows;
  *grid = gst_cl_groups(MAX(grid->x, gst_cl_div_up(items, CHUNK)), grid->y + 1, CHUNK);
}

/* Moves on from a batch, at first a zeroed one. Returns FALSE after the last. */
static gboolean next_batch(const GstClHogScanner *self, Batch *batch) {
  *batch = (Batch){batch->end, batch->end};
  for (; batch->end < self->pyramid->layouts->len; batch->end++) {
    const GstClHogLayout *layout = layout_of(self, batch->end);
    if (layout->pixels.start == 0 && batch->end > batch->first)
      break;
    add_to_grid(self, &batch->pixels, layout->pixels);
    add_to_grid(self, &batch->blocks, layout->blocks);
    const cl_int stacks = (cl_int)gst_cl_div_up(layout->windows.rows, self->stack.windows);
    add_to_grid(self, &batch->stacks, (GstClHogPlanes){0, layout->windows.pitch, stacks});
  }
  return batch->end > batch->first;
}

static GstClProgram *program_for(const GstClHogScanner *self, const GstClHogScan *scan) {
  return gst_cl_program(self->queue, "hog/hog.cl", &scan->frame->format, self->options);
}

static void make_blocks(const GstClHogScanner *self, const Batch *batch, const GstClHogScan *scan) {
  const GstClFrame *frame = scan->frame;
  const GstClHogGeometry *g = &self->geometry;
  GstClProgram *program = program_for(self, scan);
  /* The kernel keeps 8 bits after the point of a 16-bit pixel. */
  const gdouble gain = frame->format.bits == 8 ? 1 : 255.0 / 256 / ((1 << scan->bit_depth) - 1);
  gst_cl_launch(program, "resample", batch->pixels, GST_CL_FRAME(frame),
                GST_CL_BUFFER(&self->layouts), GST_CL_INT(batch->first), GST_CL_BUFFER(&self->taps),
                GST_CL_BUFFER(planes_of(self)), GST_CL_FLOAT(gain), GST_CL_INT(g->gamma));
  const GstClHogBlocks blocks = {g->block.x, g->block.y, g->block_stride.y, g->is_signed,
                                 (cl_float)MIN(g->clip, 1)};
  gst_cl_launch(program, "describe", batch->blocks, GST_CL_BUFFER(&self->layouts),
                GST_CL_INT(batch->first), GST_CL_BUFFER(planes_of(self)),
                GST_CL_BUFFER(&self->shares), GST_CL_STRUCT(&blocks));
}

/* The reverse of key_of() in the kernel. */
static GstClHogHit hit_of(const GstClHogScanner *self, const guint32 *key) {
  const guint32 bits = key[0] >> 31 ? key[0] & G_MAXINT32 : ~key[0];
  GstClHogHit hit = {gst_cl_hog_pyramid_window(self->pyramid, &self->geometry, ~key[1])};
  hit.box = gst_cl_hog_level_box(&hit.window, self->pyramid->frame, self->geometry.window);
  memcpy(&hit.score, &bits, sizeof bits);
  return hit;
}

void gst_cl_hog_scanner_enqueue(GstClHogScanner *self, const GstClHogScan *scan) {
  GstClQueue *queue = self->queue;
  const GstClHogStack *stack = &self->stack;
  const GstClHogScoring scoring = {
      stack->blocks.x, stack->blocks.y,          stack->step.x, stack->step.y, stack->windows,
      self->bias,      (cl_float)scan->threshold};
  const gsize windows = MAX(self->pyramid->windows, 1);
  const GstClRanking ranking = gst_cl_ranking(windows, 2, scan->limit, 0, G_MAXUINT64);
  const GstClBuffer *shortlist = gst_cl_ranker_begin(&self->ranker, queue, &ranking);
  gst_cl_buffer_reserve(queue, &self->hits, windows * sizeof(cl_uint2));

  gst_cl_queue_clear(queue, shortlist, SHORTLIST_HEADER * sizeof(cl_uint));
  for (Batch batch = {0}; next_batch(self, &batch);) {
    make_blocks(self, &batch, scan);
    gst_cl_launch(program_for(self, scan), "classify", batch.stacks, GST_CL_BUFFER(&self->layouts),
                  GST_CL_INT(batch.first), GST_CL_BUFFER(planes_of(self)),
                  GST_CL_BUFFER(&self->weights), GST_CL_STRUCT(&scoring), GST_CL_BUFFER(shortlist),
                  GST_CL_BUFFER(&self->hits));
  }
  gst_cl_ranker_end(&self->ranker, queue, &self->hits);
}

GArray *gst_cl_hog_scanner_collect(GstClHogScanner *self, guint slot, guint *total,
                                   GError **error) {
  const guint32 *list = gst_cl_ranker_collect(&self->ranker, self->queue, slot, error);
  if (!list)
    return NULL;
  GArray *hits = g_array_sized_new(FALSE, FALSE, sizeof(GstClHogHit), list[SHORTLIST_LISTED]);
  for (gsize i = 0; i < list[SHORTLIST_LISTED]; i++) {
    const GstClHogHit hit = hit_of(self, list + SHORTLIST_HEADER + 2 * i);
    g_array_append_val(hits, hit);
  }
  *total = list[SHORTLIST_IN_RANGE];
  return hits;
}

static void append_descriptor(const GstClHogGeometry *g, const cl_float *planes,
                              GstClHogPlanes blocks, GArray *descriptors) {
  const gsize length = gst_cl_hog_block_length(g);
  const GstClPair count = gst_cl_hog_window_blocks(g);
  for (gint x = 0; x < count.x; x++)
    for (gint y = 0; y < count.y; y++)
      for (gsize k = 0; k < length; k++)
        g_array_append_vals(descriptors,
                            &planes[blocks.start + (y * length + k) * blocks.pitch + x], 1);
}

gboolean gst_cl_hog_scanner_describe(GstClHogScanner *self, const GstClHogScan *scan,
                                     GArray *descriptors, GError **error) {
  for (Batch batch = {0}; next_batch(self, &batch);) {
    make_blocks(self, &batch, scan);
    const cl_float *planes =
        gst_cl_queue_read(self->queue, planes_of(self), self->pyramid->floats * sizeof(cl_float));
    if (!gst_cl_queue_wait(self->queue, error))
      return FALSE;
    for (guint i = batch.first; i < batch.end; i++)
      append_descriptor(&self->geometry, planes, layout_of(self, i)->blocks, descriptors);
  }
  return TRUE;
}
