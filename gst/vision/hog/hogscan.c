/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/hog/hogscan.h"

#include <math.h>
#include <string.h>

#include "vision/regions/rank.h"

/* Items of a work-group. */
#define CHUNK 128

static gint abreast_of(const GstClQueue *queue) {
  return queue->serial ? queue->span : 1;
}

static const GstClHogLayout *layout_of(const GstClHogScanner *self, guint level) {
  return &g_array_index(self->pyramid->layouts, GstClHogLayout, level);
}

/* A buffer that an earlier request has given its size. */
static GstClBuffer *buffer_of(const GstClHogScanner *self, const gchar *name) {
  return gst_cl_queue_buffer(self->queue, name, 0);
}

static GstClBuffer *planes_of(const GstClHogScanner *self) {
  return gst_cl_queue_buffer(self->queue, GST_CL_SCRATCH, self->pyramid->floats * sizeof(cl_float));
}

/* Preparing */

static void upload(GstClQueue *queue, const gchar *name, gconstpointer data, gsize size) {
  if (size > 0)
    gst_cl_queue_write(queue, gst_cl_queue_buffer(queue, name, size), data, size);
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

static void upload_weights(GstClQueue *queue, const GstClHogModel *model, GstClHogStack stack) {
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
  upload(queue, "hog weights", stacked, count * sizeof *stacked);
}

GstClHogScanner *gst_cl_hog_scanner_new(GstClQueue *queue, const GstClHogModel *model,
                                        GstClPair frame, GArray *levels, GstClPair stride,
                                        GError **error) {
  const GstClHogGeometry *g = &model->geometry;
  GstClHogPyramid *pyramid =
      gst_cl_hog_pyramid_new(g, frame, levels, stride, abreast_of(queue), error);
  if (!pyramid)
    return NULL;

  g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(cl_float));
  add_shares(shares, g->block.x, g->cell.x, gst_cl_hog_sigma(g));
  add_shares(shares, g->block.y, g->cell.y, gst_cl_hog_sigma(g));
  upload(queue, "hog shares", shares->data, shares->len * sizeof(cl_float));
  const GstClHogStack stack = stack_windows(g, stride);
  upload_weights(queue, model, stack);
  upload(queue, "hog layouts", pyramid->layouts->data, levels->len * sizeof(GstClHogLayout));
  upload(queue, "hog taps", pyramid->taps->data, pyramid->taps->len * sizeof(cl_int));

  const GstClPair cells = gst_cl_hog_block_cells(g);
  GstClHogScanner *self = g_new(GstClHogScanner, 1);
  *self = (GstClHogScanner){
      queue,
      *g,
      pyramid,
      stack,
      model->bias,
      g_strdup_printf("-DABREAST=%d -DCHUNK=%d -DSTRIDE=%d -DCELLS_X=%d -DCELLS_Y=%d -DBINS=%d",
                      abreast_of(queue), CHUNK, g->block_stride.x, cells.x, cells.y, g->bins)};
  return self;
}

void gst_cl_hog_scanner_free(GstClHogScanner *self) {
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
  const gsize items = (gsize)planes.pitch / abreast_of(self->queue) * planes.rows;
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

static void make_blocks(const GstClHogScanner *self, const Batch *batch, const GstClHogScan *scan) {
  const GstClFrame *frame = scan->frame;
  const GstClHogGeometry *g = &self->geometry;
  GstClProgram *program = gst_cl_queue_program(self->queue, "hog/hog.cl", self->options);
  /* The kernel keeps 8 bits after the point of a 16-bit pixel. */
  const gdouble gain = frame->format.bits == 8 ? 1 : 255.0 / 256 / ((1 << scan->bit_depth) - 1);
  gst_cl_launch(program, "resample", batch->pixels, GST_CL_FRAME(frame),
                GST_CL_BUFFER(buffer_of(self, "hog layouts")), GST_CL_INT(batch->first),
                GST_CL_BUFFER(buffer_of(self, "hog taps")), GST_CL_BUFFER(planes_of(self)),
                GST_CL_FLOAT(gain), GST_CL_INT(g->gamma));
  gst_cl_launch(program, "describe", batch->blocks, GST_CL_BUFFER(buffer_of(self, "hog layouts")),
                GST_CL_INT(batch->first), GST_CL_BUFFER(planes_of(self)),
                GST_CL_BUFFER(buffer_of(self, "hog shares")),
                GST_CL_INT4(g->block.x, g->block.y, g->block_stride.x, g->block_stride.y),
                GST_CL_INT(g->is_signed), GST_CL_FLOAT(MIN(g->clip, 1)));
}

/* The reverse of key_of() in the kernel. */
static GstClHogHit hit_of(const GstClHogScanner *self, const guint32 *key) {
  const guint32 bits = key[0] >> 31 ? key[0] & G_MAXINT32 : ~key[0];
  GstClHogHit hit = {gst_cl_hog_pyramid_window(self->pyramid, &self->geometry, ~key[1])};
  hit.box = gst_cl_hog_level_box(&hit.window, self->pyramid->frame, self->geometry.window);
  memcpy(&hit.score, &bits, sizeof bits);
  return hit;
}

GArray *gst_cl_hog_scanner_detect(GstClHogScanner *self, const GstClHogScan *scan, guint *total,
                                  GError **error) {
  GstClQueue *queue = self->queue;
  const GstClHogStack stack = self->stack;
  const gsize windows = MAX(self->pyramid->windows, 1);
  const GstClRanking ranking = {
      .records = gst_cl_queue_buffer(queue, "hog hits", windows * sizeof(cl_uint2)),
      .max_records = windows,
      .words = 2,
      .high = G_MAXUINT64,
      .limit = scan->limit,
      .rehearsal = scan->rehearsal};
  GstClBuffer *board = gst_cl_rank_board(queue, &ranking);

  gst_cl_queue_clear(queue, board, GST_CL_BOARD_HEADER * sizeof(cl_uint));
  for (Batch batch = {0}; next_batch(self, &batch);) {
    make_blocks(self, &batch, scan);
    gst_cl_launch(
        gst_cl_queue_program(queue, "hog/hog.cl", self->options), "classify", batch.stacks,
        GST_CL_BUFFER(buffer_of(self, "hog layouts")), GST_CL_INT(batch.first),
        GST_CL_BUFFER(planes_of(self)), GST_CL_BUFFER(buffer_of(self, "hog weights")),
        GST_CL_INT4(stack.blocks.x, stack.blocks.y, stack.step.x, stack.step.y),
        GST_CL_INT(stack.windows), GST_CL_FLOAT(self->bias), GST_CL_FLOAT(scan->threshold),
        GST_CL_BUFFER(board), GST_CL_BUFFER(ranking.records));
  }

  GstClRanked ranked;
  if (!gst_cl_rank(queue, &ranking, &ranked, error))
    return NULL;
  GArray *hits = g_array_sized_new(FALSE, FALSE, sizeof(GstClHogHit), ranked.kept);
  for (gsize i = 0; i < ranked.kept; i++) {
    const GstClHogHit hit = hit_of(self, ranked.records + 2 * i);
    g_array_append_val(hits, hit);
  }
  *total = ranked.total;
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
