/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/batch.h"

#include <math.h>

/* About one good part in 25 is over the limit, and leaving it out would reject all that are like
 * it. So a part is left out only above this score, or above 100 if several frames show it. */
#define CLEARLY_BAD 120
/* Repeats are rare if there is at most one for so many parts. A suspect's score is then brought to
 * just over the limit, by no more than so many points. */
#define PARTS_FOR_A_REPEAT 10
#define SUSPECT_SCORE 103
#define MOST_TIGHTENING 6
/* Leaving a bad part out can uncover another with the same fault. */
#define MAX_ROUNDS 5
/* For the progress: the expected work, as a multiple of the first round's. */
#define LIKELY_WORK 1.15
/* A way of mirroring is used if it raises no network's mean patch distance by more than this many
 * standard deviations. It is given up early if the first frames are far above that. */
#define MIRROR_SHIFT 0.7F
#define HOPELESS_SHIFT 2.0F
#define FIRST_FRAMES 5
/* Fewer parts do not show whether mirrored ones are like them. */
#define PARTS_TO_MIRROR 12

typedef struct {
  GstClLearning *learning;
  gint networks, count;
  GstClExample *examples; /* its own */
  GstClDuplicates duplicates;
  guint64 left_out;
  guint64 mirrored[GST_CL_MIRRORS]; /* as gst_cl_branch_pick() takes them */
} Batch;

static gboolean has_frame(guint64 frames, gint frame) {
  return (frames & GST_CL_FRAME_BIT(frame)) != 0;
}

/* With tiles, a frame's thumbnail has the middle tile below it, whose texture tells parts apart.
 * They lie in `buffer`'s copy on the host. */
static gboolean make_thumbnails(GstClLearning *learning, const GstClCrop *frames, gint count,
                                GstClBuffer *buffer, GstClThumbnails *thumbnails, GError **error) {
  GstClQueue *queue = learning->math.queue;
  const GstClTiler *tiler = &learning->branches[0].tiler;
  const gint across = tiler->gathering.x.count,
             middle = tiler->gathering.y.count / 2 * across + across / 2;
  const gint pixels = tiler->patches * (tiler->tiles > 1 ? 2 : 1);
  const gsize size = sizeof(cl_float4) * pixels * count;
  gst_cl_buffer_reserve(queue, buffer, size);
  for (gint i = 0; i < count; i++) {
    gst_cl_extractor_set_picture(&tiler->extractor, 0, &frames[i]);
    gst_cl_extractor_thumbnail(&tiler->extractor, 0, buffer, i * pixels);
    if (tiler->tiles > 1) {
      gst_cl_tiler_show(tiler, &frames[i], middle);
      gst_cl_extractor_thumbnail(&tiler->extractor, 0, buffer, i * pixels + tiler->patches);
    }
  }
  *thumbnails = (GstClThumbnails){gst_cl_queue_read(queue, buffer, size), count, pixels};
  return gst_cl_queue_wait(queue, error);
}

/* For each pixel of a thumbnail, the coverage of the map's cell at its centre; 0 in a tile. */
static gfloat *thumbnail_coverage(const GstClTaught *taught, gint pixels) {
  const GstClGeometry *map = &taught->header.geometry;
  const GstClTaughtShape *shape = &taught->header.shapes[0];
  gfloat *coverage = g_new0(gfloat, pixels);
  for (gint y = 0; y < shape->down; y++)
    for (gint x = 0; x < shape->across; x++)
      coverage[y * shape->across + x] =
          taught->coverage[(2 * y + 1) * map->down / (2 * shape->down) * map->across +
                           (2 * x + 1) * map->across / (2 * shape->across)];
  return coverage;
}

static void plan_round(const Batch *self) {
  for (gint n = 0; n < self->networks; n++)
    self->learning->work.planned += gst_cl_branch_round_cost(&self->learning->branches[n],
                                                             self->learning->mirrors * self->count);
}

static gboolean pick(Batch *self, GError **error) {
  for (gint n = 0; n < self->networks; n++)
    if (!gst_cl_branch_pick(&self->learning->branches[n], self->left_out, self->mirrored, error))
      return FALSE;
  return TRUE;
}

/* A frame keeps its earlier distances if no other part is left to score it against. */
static gboolean score_frame(Batch *self, gint frame, GError **error) {
  const guint64 held = self->duplicates.groups[frame] | self->left_out;
  GstClExample example = self->examples[frame];
  for (gint n = 0; n < self->networks; n++) {
    GstClBranch *branch = &self->learning->branches[n];
    gfloat *distances = example.distances[n];
    if (!gst_cl_branch_score(branch, frame, 0, 0, held, &distances[GST_CL_PATCH_DISTANCE], error))
      return FALSE;
    for (gint kind = GST_CL_MAX_DISTANCE; kind <= GST_CL_MEAN_DISTANCE; kind++)
      distances[kind] = gst_cl_branch_global_distance(branch, kind, frame, held);
    if (!isfinite(distances[GST_CL_PATCH_DISTANCE] + distances[GST_CL_MAX_DISTANCE]))
      return TRUE;
  }
  example.scored = TRUE;
  self->examples[frame] = example;
  return TRUE;
}

static GstClLimits fit_limits(const Batch *self) {
  gfloat least[GST_CL_MAX_NETWORKS] = {0};
  for (gint n = 0; n < self->networks; n++)
    least[n] = self->learning->branches[n].least_distance;
  return gst_cl_examples_fit_limits(self->learning->examples, &self->learning->taught, least);
}

/* A suspect part has to fail, in other pictures of it too. */
static void set_limits(Batch *self) {
  const GArray *examples = self->learning->examples;
  GstClLimits limits = fit_limits(self);
  for (guint i = 0; i < examples->len; i++) {
    const GstClExample *example = &g_array_index(examples, GstClExample, i);
    if (example->is_suspect) {
      const gdouble lacking =
          SUSPECT_SCORE - gst_cl_example_score(example, &limits, self->networks);
      limits.margin -= (gfloat)(CLAMP(lacking, 0, MOST_TIGHTENING) / 100 / GST_CL_SCORE_SLOPE);
    }
  }
  self->learning->taught.header.limits = limits;
}

static gboolean score(Batch *self, GError **error) {
  GstClLearning *learning = self->learning;
  const gint first = (gint)learning->examples->len - self->count;
  for (gint frame = 0; frame < self->count; frame++) {
    self->examples[frame].part = first + __builtin_ctzll(self->duplicates.groups[frame]);
    if (!has_frame(self->duplicates.blank, frame) && !score_frame(self, frame, error))
      return FALSE;
  }
  set_limits(self);
  return TRUE;
}

static gboolean begins_a_part(const Batch *self, gint frame) {
  return __builtin_ctzll(self->duplicates.groups[frame]) == frame;
}

static gboolean is_repeated(const Batch *self, gint frame) {
  return begins_a_part(self, frame) && self->duplicates.groups[frame] != GST_CL_FRAME_BIT(frame);
}

static gboolean are_repeats_rare(const Batch *self) {
  gint repeated = 0;
  for (gint i = 0; i < self->count; i++)
    repeated += is_repeated(self, i);
  return repeated * PARTS_FOR_A_REPEAT <= self->duplicates.parts;
}

/* A part near the limit raises it enough to pass. So one that was shown again and again, as few
 * others were, is held to the limits that the others would give alone. If it fails, those stay. */
static void find_suspects(Batch *self) {
  for (gint i = 0; i < self->count; i++) {
    GstClExample *example = &self->examples[i];
    if (!example->scored || example->is_suspect || !is_repeated(self, i))
      continue;
    example->is_suspect = TRUE;
    const GstClLimits without = fit_limits(self);
    example->is_suspect =
        gst_cl_examples_count_parts(self->learning->examples) >= GST_CL_LEAST_PARTS &&
        gst_cl_example_score(example, &without, self->networks) > 100;
  }
  set_limits(self);
}

/* Returns whether it found further bad parts. */
static gboolean leave_out(Batch *self) {
  const GstClLearning *learning = self->learning;
  const guint64 before = self->left_out;
  if (gst_cl_examples_count_parts(learning->examples) < GST_CL_LEAST_PARTS)
    return FALSE;
  if (are_repeats_rare(self))
    find_suspects(self);
  guint64 after = before;
  for (gint i = 0; i < self->count; i++) {
    const guint64 group = self->duplicates.groups[i];
    if (self->examples[i].is_suspect ||
        (self->examples[i].scored &&
         gst_cl_example_score(&self->examples[i], &learning->taught.header.limits, self->networks) >
             (group == GST_CL_FRAME_BIT(i) ? CLEARLY_BAD : 100)))
      after |= group;
  }
  if (__builtin_popcountll(after) < self->count || learning->branches[0].known > 0)
    self->left_out = after;
  return self->left_out != before;
}

/* Clears the bits in `accepted` of those frames whose mirrored copy one network would not pass, or
 * all of them if it tells the copies from the frames. */
static gboolean try_mirror(Batch *self, gint network, GstClTurn turn, guint64 *accepted,
                           GError **error) {
  GstClLearning *learning = self->learning;
  GstClBranch *branch = &learning->branches[network];
  const GstClLimits *limits = &learning->taught.header.limits;
  const GstClNorm *norm = &limits->norms[network];
  const gdouble cost = gst_cl_branch_mirror_cost(branch);
  gfloat shifts = 0;
  gint tried = 0;
  learning->work.planned += FIRST_FRAMES * cost;
  for (gint i = 0; i < self->count; i++) {
    if (has_frame(self->left_out, i) || !self->examples[i].scored) {
      *accepted &= ~GST_CL_FRAME_BIT(i);
      continue;
    }
    gfloat distance = 0;
    if (!gst_cl_branch_score(branch, i, turn, learning->mirrors + 1,
                             self->duplicates.groups[i] | self->left_out, &distance, error))
      return FALSE;
    const gfloat own = self->examples[i].distances[network][GST_CL_PATCH_DISTANCE];
    const gfloat deviations = gst_cl_norm_deviations(norm, GST_CL_PATCH_DISTANCE, distance);
    shifts += deviations - gst_cl_norm_deviations(norm, GST_CL_PATCH_DISTANCE, own);
    if (isnan(distance) || deviations > limits->margin)
      *accepted &= ~GST_CL_FRAME_BIT(i);
    if (++tried >= FIRST_FRAMES && shifts > HOPELESS_SHIFT * (gfloat)tried)
      break;
    learning->work.planned += tried == FIRST_FRAMES ? (self->count - 1 - i) * cost : 0;
  }
  *accepted = shifts <= MIRROR_SHIFT * (gfloat)tried ? *accepted : 0;
  return TRUE;
}

/* A copy is learned only if it would pass without any, so none lets a wrong-handed part pass. */
static gboolean add_mirrors(Batch *self, GError **error) {
  for (gint turn = 1; turn <= GST_CL_MIRRORS; turn++) {
    guint64 accepted = G_MAXUINT64 >> (GST_CL_MAX_BATCH - self->count);
    for (gint n = 0; n < self->networks && accepted; n++)
      if (!try_mirror(self, n, turn, &accepted, error))
        return FALSE;
    if (accepted)
      self->mirrored[self->learning->mirrors++] = accepted;
  }
  return TRUE;
}

/* Returns whether that changed anything. */
static gboolean regroup(Batch *self) {
  GstClDuplicates *duplicates = &self->duplicates;
  gboolean changed = FALSE;
  for (gint i = 0; i < self->count; i++) {
    if (has_frame(self->left_out, i))
      continue;
    changed |= duplicates->groups[i] != duplicates->later_groups[i];
    duplicates->groups[i] = duplicates->later_groups[i];
  }
  return changed;
}

static gboolean fit(Batch *self, const GstClThumbnails *thumbnails, gboolean may_mirror,
                    GError **error) {
  GstClLearning *learning = self->learning;
  plan_round(self);
  learning->work.planned *= LIKELY_WORK;
  if (!pick(self, error))
    return FALSE;
  gst_cl_find_duplicates(&self->duplicates, thumbnails, &learning->branches[self->networks - 1]);
  if (!score(self, error))
    return FALSE;

  gboolean again = leave_out(self);
  again |= regroup(self);
  if (may_mirror && self->duplicates.parts >= PARTS_TO_MIRROR && !add_mirrors(self, error))
    return FALSE;
  again |= learning->mirrors > 0;
  for (gint round = 2; again; round++) {
    plan_round(self);
    if (!pick(self, error) || !score(self, error))
      return FALSE;
    again = round < MAX_ROUNDS && leave_out(self);
  }
  return TRUE;
}

static gboolean has_room_for_mirrors(const GstClLearning *learning, const GstClCrop *frames,
                                     gint count) {
  gboolean has_room = !frames->mask;
  for (gint n = 0; n < learning->taught.header.networks; n++) {
    const GstClTiler *tiler = &learning->branches[n].tiler;
    has_room &=
        tiler->tiles == 1 && (1 + GST_CL_MIRRORS) * count * tiler->patches <= GST_CL_MAX_KEPT_ROWS;
  }
  return has_room;
}

static gboolean learn(Batch *self, const GstClCrop *frames, const GstClThumbnails *thumbnails,
                      gboolean may_mirror, GError **error) {
  GstClLearning *learning = self->learning;
  g_autofree gfloat *coverage = thumbnail_coverage(&learning->taught, thumbnails->pixels);
  /* Black frames, as from a camera that is starting, would vouch for one another. */
  self->left_out = self->duplicates.blank = gst_cl_find_blank_frames(thumbnails, coverage);
  learning->blank += __builtin_popcountll(self->left_out);
  learning->has_colour |= gst_cl_thumbnails_have_colour(thumbnails);
  if (__builtin_popcountll(self->left_out) == self->count)
    return TRUE;

  may_mirror &= has_room_for_mirrors(learning, frames, self->count);
  for (gint n = 0; n < self->networks; n++)
    gst_cl_branch_begin_batch(&learning->branches[n], frames, self->count, may_mirror);
  if (!fit(self, thumbnails, may_mirror, error))
    return FALSE;
  for (gint n = 0; n < self->networks; n++)
    gst_cl_branch_end_batch(&learning->branches[n], self->left_out);
  learning->parts += self->duplicates.parts;
  learning->still += self->duplicates.still;
  return TRUE;
}

gboolean gst_cl_learn_batch(GstClLearning *learning, const GstClCrop *frames, gint count,
                            gboolean may_mirror, GError **error) {
  const guint first = learning->examples->len;
  g_array_set_size(learning->examples, first + count);
  Batch self = {learning, learning->taught.header.networks, count,
                &g_array_index(learning->examples, GstClExample, first)};
  learning->work.done = learning->work.planned = 0;

  GstClBuffer buffer = {0};
  GstClThumbnails thumbnails;
  const gboolean learned = make_thumbnails(learning, frames, count, &buffer, &thumbnails, error) &&
                           learn(&self, frames, &thumbnails, may_mirror, error);
  gst_cl_buffer_release(&buffer);
  for (gint i = 0; i < count; i++)
    self.examples[i].left_out = has_frame(self.left_out, i);
  return learned;
}
