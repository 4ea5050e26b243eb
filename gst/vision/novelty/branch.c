/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/branch.h"

#include <math.h>
#include <string.h>

#define GROUP 256
/* Rows that are merged into the bank at once, where a batch's features are not kept. */
#define MERGED_ROWS 65536
/* A network that sees up to this many pixels of a frame gets half of the largest bank. */
#define FEW_PIXELS (320 * 320)
/* Of the length of a max-pooled descriptor. */
#define LEAST_DISTANCE 0.01F

void gst_cl_branch_init(GstClBranch *self, const GstClMath *math, const GstClTaught *taught,
                        gint network, GstClWork *work) {
  const GstClArchitecture *architecture = taught->networks[network].architecture;
  gst_cl_network_upload(&taught->networks[network], math, &self->weights);
  gst_cl_tiler_prepare(&self->tiler, math, taught, network);
  const gint patches = self->tiler.patches;
  const gdouble pixels = pow(architecture->patch_side, 2) * patches * self->tiler.tiles;
  gst_cl_bank_init(&self->bank, math, patches, GST_CL_MAX_BANK / (pixels > FEW_PIXELS ? 1 : 2));

  self->work = work;
  self->network_cost = (gdouble)architecture->floats * patches;
  self->search_cost = (gdouble)self->bank.size * GST_CL_FEATURES * patches;
  self->map_size = gst_cl_geometry_map_size(&taught->header.geometry);
  gst_cl_queue_write(math->queue, &self->coverage, taught->coverage,
                     sizeof(gfloat) * self->map_size);
  gst_cl_buffer_reserve(math->queue, &self->distances, sizeof(gfloat) * self->map_size);
  gst_cl_buffer_reserve(math->queue, &self->batch_descriptors, sizeof self->own);
  gst_cl_buffer_reserve(math->queue, &self->result, sizeof(gfloat));
}

void gst_cl_branch_release(GstClBranch *self) {
  gst_cl_tiler_release(&self->tiler);
  gst_cl_bank_release(&self->bank);
  GstClBuffer *buffers[] = {&self->weights, &self->coverage, &self->distances,
                            &self->batch_descriptors, &self->result};
  for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++)
    gst_cl_buffer_release(buffers[i]);
}

/* Global descriptors */

static gint deep_of(const GstClBranch *self) {
  return self->tiler.gathering.deep;
}

static const gfloat *own_descriptor(const GstClBranch *self, gint frame) {
  return self->own + (gsize)frame * GST_CL_MAX_DESCRIPTOR;
}

static gsize known_offset(const GstClBranch *self, gint index) {
  return (gsize)index * 2 * deep_of(self);
}

static gfloat distance_of(const GstClBranch *self, GstClDistance kind, const gfloat *a,
                          const gfloat *b) {
  const gint first = kind == GST_CL_MEAN_DISTANCE ? deep_of(self) : 0;
  gfloat sum = 0;
  for (gint i = first; i < first + deep_of(self); i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sqrtf(sum);
}

static gfloat nearest_known(const GstClBranch *self, GstClDistance kind, gint frame, gint *index) {
  gfloat least = INFINITY;
  for (gint i = 0; i < self->known; i++) {
    const gfloat distance = distance_of(self, kind, own_descriptor(self, frame),
                                        self->descriptors + known_offset(self, i));
    *index = distance < least ? i : *index;
    least = fminf(least, distance);
  }
  return least;
}

gfloat gst_cl_branch_distance_between(const GstClBranch *self, GstClDistance kind, gint a, gint b) {
  return distance_of(self, kind, own_descriptor(self, a), own_descriptor(self, b));
}

gfloat gst_cl_branch_global_distance(const GstClBranch *self, GstClDistance kind, gint frame,
                                     guint64 held) {
  gfloat least = nearest_known(self, kind, frame, &(gint){0});
  for (gint other = 0; other < self->count; other++)
    if (!(held & GST_CL_FRAME_BIT(other)))
      least = fminf(least, gst_cl_branch_distance_between(self, kind, frame, other));
  return least;
}

/* Batches */

void gst_cl_branch_begin_batch(GstClBranch *self, const GstClCrop *frames, gint count,
                               gboolean mirrors) {
  const GstClTiler *tiler = &self->tiler;
  self->frames = frames;
  self->count = count;
  self->is_described = FALSE;
  self->keeps_features = (gint64)count * tiler->tiles * tiler->patches <= GST_CL_MAX_KEPT_ROWS;
  gst_cl_bank_reserve(&self->bank, self->keeps_features
                                       ? count * tiler->tiles * (mirrors ? 1 + GST_CL_MIRRORS : 1)
                                       : MERGED_ROWS / tiler->patches + tiler->chunk);
}

/* Once the known descriptors are full, a new one replaces the nearest. */
void gst_cl_branch_end_batch(GstClBranch *self, guint64 left_out) {
  for (gint frame = 0; frame < self->count; frame++) {
    if (left_out & GST_CL_FRAME_BIT(frame))
      continue;
    gint index = 0;
    if (self->known < GST_CL_MAX_DESCRIPTORS)
      index = self->known++;
    else
      nearest_known(self, GST_CL_MAX_DISTANCE, frame, &index);
    memcpy(self->descriptors + known_offset(self, index), own_descriptor(self, frame),
           sizeof(gfloat) * 2 * deep_of(self));
  }
  gst_cl_bank_end_batch(&self->bank);
}

gdouble gst_cl_branch_round_cost(const GstClBranch *self, gint copies) {
  const gint passes = self->keeps_features ? !self->is_described : 2;
  return self->count * self->tiler.tiles * (passes * self->network_cost + 2 * self->search_cost) +
         copies * self->search_cost;
}

gdouble gst_cl_branch_mirror_cost(const GstClBranch *self) {
  return self->network_cost + self->search_cost;
}

static gboolean advance(GstClBranch *self, gdouble cost, GError **error) {
  self->work->done += cost;
  return gst_cl_queue_wait(self->bank.math.queue, error) &&
         self->work->report(self->work->data, error);
}

static gboolean describe(GstClBranch *self, gint frame, GstClTurn turn, gint tile, gint slot,
                         GError **error) {
  GstClCrop crop = self->frames[frame];
  crop.turn = turn;
  const gint count = gst_cl_tiler_show(&self->tiler, &crop, tile);
  gst_cl_extractor_run(&self->tiler.extractor, &self->weights, count, &self->bank.slots,
                       slot * self->tiler.patches);
  return advance(self, count * self->network_cost, error);
}

static void gather(GstClBranch *self, gint frame, gint tile, gint slot) {
  gst_cl_tiler_gather(&self->tiler, tile, &self->bank.slots, slot * self->tiler.patches,
                      &(GstClFrameResults){&self->distances, &self->batch_descriptors, 0,
                                           frame * GST_CL_MAX_DESCRIPTOR});
}

/* Empties `owners`, which has one for each slot that is filled. */
static gboolean merge(GstClBranch *self, GArray *owners, GError **error) {
  const gint count = (gint)owners->len;
  const gboolean merged = gst_cl_bank_merge(&self->bank, (const gint *)owners->data, count, error);
  g_array_set_size(owners, 0);
  return merged && advance(self, count * self->search_cost, error);
}

/* Fills the slots after those that `owners` has with a frame's tiles. */
static gboolean add_frame(GstClBranch *self, gint frame, gint owner, GArray *owners,
                          GError **error) {
  const GstClTiler *tiler = &self->tiler;
  for (gint tile = 0; tile < tiler->tiles; tile += tiler->chunk) {
    if (!self->keeps_features && (gint)owners->len >= MERGED_ROWS / tiler->patches &&
        !merge(self, owners, error))
      return FALSE;
    if (!self->keeps_features || !self->is_described) {
      if (!describe(self, frame, 0, tile, (gint)owners->len, error))
        return FALSE;
      gather(self, frame, tile, (gint)owners->len);
    }
    for (gint i = 0; i < gst_cl_tiler_count(tiler, tile); i++)
      g_array_append_val(owners, owner);
  }
  return TRUE;
}

static gboolean fetch_descriptors(GstClBranch *self, gint typical, GError **error) {
  GstClQueue *queue = self->bank.math.queue;
  const gsize size = sizeof(gfloat) * GST_CL_MAX_DESCRIPTOR * self->count;
  const gfloat *descriptors = gst_cl_queue_read(queue, &self->batch_descriptors, size);
  if (!gst_cl_queue_wait(queue, error))
    return FALSE;
  memcpy(self->own, descriptors, size);
  self->is_described = TRUE;
  self->least_distance =
      LEAST_DISTANCE * distance_of(self, GST_CL_MAX_DISTANCE, own_descriptor(self, typical),
                                   (const gfloat[GST_CL_MAX_DESCRIPTOR]){0});
  return TRUE;
}

gboolean gst_cl_branch_pick(GstClBranch *self, guint64 left_out, const guint64 *mirrored,
                            GError **error) {
  g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(gint));
  gint last = 0;
  gst_cl_bank_restart(&self->bank);
  for (gint frame = 0; frame < self->count; frame++) {
    const gboolean is_used = !(left_out & GST_CL_FRAME_BIT(frame));
    last = is_used ? frame : last;
    if ((is_used || self->keeps_features) &&
        !add_frame(self, frame, is_used ? frame : -1, owners, error))
      return FALSE;
  }
  for (gint way = 0; way < GST_CL_MIRRORS && mirrored[way]; way++) {
    for (gint frame = 0; frame < self->count; frame++) {
      const gint owner = mirrored[way] & ~left_out & GST_CL_FRAME_BIT(frame) ? frame : -1;
      g_array_append_val(owners, owner);
    }
  }
  return merge(self, owners, error) && (self->is_described || fetch_descriptors(self, last, error));
}

gboolean gst_cl_branch_score(GstClBranch *self, gint frame, GstClTurn turn, gint copy, guint64 held,
                             gfloat *distance, GError **error) {
  const GstClTiler *tiler = &self->tiler;
  const GstClMath *math = &self->bank.math;
  *distance = NAN;
  if (!gst_cl_bank_hold_out(&self->bank, held))
    return TRUE;
  for (gint tile = 0; tile < tiler->tiles; tile += tiler->chunk) {
    const gint slot = self->keeps_features ? (copy * self->count + frame) * tiler->tiles + tile : 0;
    if ((turn || !self->keeps_features) && !describe(self, frame, turn, tile, slot, error))
      return FALSE;
    gst_cl_bank_search(&self->bank, slot, gst_cl_tiler_count(tiler, tile));
    gather(self, frame, tile, slot);
  }
  const GstClRating rating = {
      .networks = 1, .across = self->map_size, .down = 1, .top = {tiler->top}};
  gst_cl_launch(gst_cl_math_program(math, "novelty/rating.cl", NULL), "patch_distance",
                gst_cl_groups(1, 1, GROUP), GST_CL_BUFFER(&self->distances),
                GST_CL_BUFFER(&self->coverage), GST_CL_STRUCT(&rating),
                GST_CL_BUFFER(&self->result), GST_CL_LOCAL((gsize)GST_CL_RATING_BYTES * GROUP));
  const gfloat *result = gst_cl_queue_read(math->queue, &self->result, sizeof(gfloat));
  if (!advance(self, tiler->tiles * self->search_cost, error))
    return FALSE;
  *distance = *result;
  return TRUE;
}
