/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/duplicates.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "vision/measure/median.h"
#include "vision/novelty/limits.h"

/* As shares of white: what is as good as black or white, and what noise can change in a thumbnail.
 */
#define BLANK_MARGIN 0.03F
#define STILL_MARGIN 0.016F
#define LEAST_CHROMA 1e-3F
#define MOST_FLICKER 1.5F
/* Two frames show one part that has moved a little if they are nearer than this share of the median
 * distance from a part to its nearest neighbour. Where those distances vary widely, the share is
 * lower: (median / upper quartile) to the power of MOVED_STEPS. */
#define MOVED_SHARE 0.6F
#define MOVED_STEPS 3.5F
/* Of the least distance that counts: the very same picture. */
#define COPY_SHARE 0.01F
#define FEW_PARTS 8
#define LARGE_GROUP 3
#define COMMON_ONE_IN 5

static gint count_of(guint64 frames) {
  return __builtin_popcountll(frames);
}

static gboolean is_first_of(guint64 group, gint frame) {
  return __builtin_ctzll(group) == frame;
}

gboolean gst_cl_thumbnails_have_colour(const GstClThumbnails *thumbnails) {
  for (gint i = 0; i < thumbnails->frames * thumbnails->pixels; i++) {
    const gfloat *rgb = thumbnails->colours[i].s;
    if (fmaxf(fabsf(rgb[0] - rgb[1]), fabsf(rgb[2] - rgb[1])) > LEAST_CHROMA)
      return TRUE;
  }
  return FALSE;
}

guint64 gst_cl_find_blank_frames(const GstClThumbnails *thumbnails, const gfloat *coverage) {
  guint64 blank = 0;
  for (gint frame = 0; frame < thumbnails->frames; frame++) {
    gfloat low = INFINITY, high = -INFINITY;
    for (gint i = 0; i < thumbnails->pixels; i++) {
      for (gint c = 0; c < 3 && coverage[i] == 1; c++) {
        low = fminf(low, thumbnails->colours[frame * thumbnails->pixels + i].s[c]);
        high = fmaxf(high, thumbnails->colours[frame * thumbnails->pixels + i].s[c]);
      }
    }
    if (low <= high && (high < BLANK_MARGIN || low > 1 - BLANK_MARGIN / 4))
      blank |= GST_CL_FRAME_BIT(frame);
  }
  return blank;
}

static gfloat light_of(const cl_float4 *colours, gint pixels) {
  gfloat sum = FLT_MIN;
  for (gint i = 0; i < pixels; i++)
    sum += colours[i].s[0] + colours[i].s[1] + colours[i].s[2];
  return sum;
}

/* Whether two thumbnails are the same, but for noise and a lamp that flickers. */
static gboolean look_alike(const cl_float4 *a, const cl_float4 *b, gint pixels) {
  const gfloat ratio = light_of(a, pixels) / light_of(b, pixels);
  const gfloat gain = fminf(fmaxf(ratio, 1 / MOST_FLICKER), MOST_FLICKER);
  for (gint i = 0; i < 3 * pixels; i++)
    if (fabsf(a[i / 3].s[i % 3] - gain * b[i / 3].s[i % 3]) > STILL_MARGIN)
      return FALSE;
  return TRUE;
}

static void join(guint64 *groups, gint frames, gint a, gint b) {
  const guint64 both = groups[a] | groups[b];
  for (gint i = 0; i < frames; i++)
    groups[i] = both & GST_CL_FRAME_BIT(i) ? both : groups[i];
}

static void join_nearer_than(guint64 *groups, gint frames, guint64 blank, const GstClBranch *branch,
                             gfloat max_limit, gfloat mean_limit) {
  for (gint a = 0; a < frames; a++)
    for (gint b = 0; b < a; b++)
      if (!(blank & (GST_CL_FRAME_BIT(a) | GST_CL_FRAME_BIT(b))) &&
          gst_cl_branch_distance_between(branch, GST_CL_MAX_DISTANCE, a, b) < max_limit &&
          gst_cl_branch_distance_between(branch, GST_CL_MEAN_DISTANCE, a, b) < mean_limit)
        join(groups, frames, a, b);
}

/* Far under the usual distance from a group to the nearest other one; 0 if there are few. */
static gfloat moved_distance(const guint64 *groups, gint frames, guint64 blank,
                             const GstClBranch *branch) {
  gdouble nearest[GST_CL_MAX_BATCH];
  gint count = 0;
  for (gint i = 0; i < frames; i++)
    if (is_first_of(groups[i], i) && !(blank & groups[i]))
      nearest[count++] =
          gst_cl_branch_global_distance(branch, GST_CL_MEAN_DISTANCE, i, groups[i] | blank);
  qsort(nearest, count, sizeof *nearest, gst_cl_compare_doubles);
  if (count < FEW_PARTS)
    return 0;
  const gdouble median = nearest[count / 2], step = median / fmax(nearest[3 * count / 4], FLT_MIN);
  return (gfloat)(median * fmin(MOVED_SHARE, pow(step, MOVED_STEPS)));
}

void gst_cl_find_duplicates(GstClDuplicates *self, const GstClThumbnails *thumbnails,
                            const GstClBranch *branch) {
  const gint frames = thumbnails->frames, pixels = thumbnails->pixels;
  guint64 copies[GST_CL_MAX_BATCH] = {0}, *groups = self->groups;
  for (gint i = 0; i < frames; i++)
    copies[i] = GST_CL_FRAME_BIT(i);
  const gfloat rounding = COPY_SHARE * branch->least_distance;
  join_nearer_than(copies, frames, self->blank, branch, rounding, rounding);
  memcpy(groups, copies, sizeof copies);
  for (gint a = 0; a < frames; a++)
    for (gint b = 0; b < a && is_first_of(groups[a], a); b++)
      if (!(self->blank & (groups[a] | groups[b])) && is_first_of(groups[b], b) &&
          look_alike(thumbnails->colours + a * pixels, thumbnails->colours + b * pixels, pixels))
        join(groups, frames, a, b);
  join_nearer_than(groups, frames, self->blank, branch, INFINITY,
                   moved_distance(groups, frames, self->blank, branch));

  self->parts = self->still = 0;
  for (gint i = 0; i < frames; i++)
    self->parts += is_first_of(groups[i], i) && !(self->blank & groups[i]);

  /* A few large groups are the variants of parts that hardly vary. Scored against the other
   * variants alone, they would loosen the limit, and one that fills much of the batch is no
   * outlier. */
  const gint shown = frames - count_of(self->blank);
  const gboolean are_variants = self->parts < GST_CL_LEAST_PARTS ||
                                (self->parts < FEW_PARTS && shown >= LARGE_GROUP * self->parts);
  for (gint i = 0; i < frames; i++) {
    const gint size = count_of(groups[i]);
    const gboolean is_common = (are_variants ? COMMON_ONE_IN : 2) * size > shown;
    const gboolean is_split = is_common || (are_variants && self->parts >= GST_CL_LEAST_PARTS);
    self->still += is_split && size > 1;
    self->later_groups[i] = is_split ? copies[i] : groups[i];
    groups[i] = is_common ? copies[i] : groups[i];
  }
}
