/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/parts.h"

#include "vision/locate/touching.h"

/* A part at the very end of a range is not lost to the error of its measurement. */
#define SPARE_DEGREES 0.5
#define SPARE_SCALE 0.005
#define COVERED_SCORE 0.7
#define TOUCHING_SCORE 0.78
#define UNTOUCHED_SCORE 0.97

/* Four straight cuts add at most four corners to a rectangle; rounding might add more. */
typedef struct {
  gint count;
  GstClVector corners[64];
} Polygon;

static void set_rectangle(Polygon *polygon, const GstClPattern *pattern, GstClPose pose) {
  const GstClVector half = (pattern->width + I * pattern->height) / 2;
  const GstClVector corners[] = {half, -conj(half), -half, conj(half)};
  for (polygon->count = 0; polygon->count < 4; polygon->count++)
    polygon->corners[polygon->count] = pose.centre + pose.turn * corners[polygon->count];
}

/* Keeps what lies to the right of the line from `a` to `b`. */
static void cut(Polygon *polygon, GstClVector a, GstClVector b) {
  const Polygon whole = *polygon;
  polygon->count = 0;
  for (gint i = 0; i < whole.count; i++) {
    const GstClVector from = whole.corners[i], to = whole.corners[(i + 1) % whole.count];
    const gdouble before = gst_cl_cross(b - a, from - a), after = gst_cl_cross(b - a, to - a);
    if (before >= 0)
      polygon->corners[polygon->count++] = from;
    if ((before >= 0) != (after >= 0))
      polygon->corners[polygon->count++] = from + (to - from) * (before / (before - after));
  }
}

static gdouble overlap_of(const GstClPattern *pattern, GstClPose a, GstClPose b) {
  const gdouble area = (gdouble)pattern->width * pattern->height;
  const gdouble squares = gst_cl_dot(a.turn, a.turn) + gst_cl_dot(b.turn, b.turn);
  const GstClVector diagonal = pattern->width + I * pattern->height, apart = a.centre - b.centre;
  if (2 * gst_cl_dot(apart, apart) > squares * gst_cl_dot(diagonal, diagonal))
    return 0;

  Polygon common, other;
  set_rectangle(&common, pattern, a);
  set_rectangle(&other, pattern, b);
  for (gint i = 0; i < 4; i++)
    cut(&common, other.corners[i], other.corners[(i + 1) % 4]);
  gdouble shared = 0;
  for (gint i = 0; i < common.count; i++)
    shared += gst_cl_cross(common.corners[i], common.corners[(i + 1) % common.count]) / 2;
  return shared / (area * squares - shared);
}

/* A match that owes most of its score to a better part's edges is that part again, slid along
 * itself or turned by a symmetry. Parts that only lie across each other both stay. */
static gboolean is_new(const GstClPattern *pattern, const GstClWanted *wanted, const GArray *parts,
                       const GstClPart *part) {
  for (guint i = 0; i < parts->len; i++) {
    const GstClPose better = g_array_index(parts, GstClPart, i).pose;
    const gdouble overlap = overlap_of(pattern, part->pose, better);
    if (overlap > wanted->overlap ||
        (overlap > 0 && !part->alone && gst_cl_pattern_collide(pattern, part->pose, better)) ||
        (overlap > 0.1 &&
         gst_cl_pattern_resemblance(pattern, part->pose, better) > 0.6 * part->score))
      return FALSE;
  }
  return TRUE;
}

static gint greater_first(gdouble a, gdouble b) {
  return (a < b) - (a > b);
}

/* The device lists matches in any order, so equals are settled by their poses. */
static gint by_merit(gconstpointer first, gconstpointer second) {
  const GstClPart *a = first, *b = second;
  return 16 * greater_first(a->alone, b->alone) + 8 * greater_first(a->merit, b->merit) +
         4 * greater_first(cimag(b->pose.centre), cimag(a->pose.centre)) +
         2 * greater_first(creal(b->pose.centre), creal(a->pose.centre)) +
         greater_first(creal(a->pose.turn), creal(b->pose.turn));
}

static gint by_score(gconstpointer a, gconstpointer b) {
  return greater_first(((const GstClPart *)a)->score, ((const GstClPart *)b)->score);
}

/* Noise and the differences between good parts spoil the finest levels, and a look-alike may pass
 * on the coarsest. So two levels count if the model is large enough to have two coarse ones.
 * Edges cannot tell a bar from the arm of a cross, and grey levels cannot bear a cover. So the
 * edges alone bring a match as far as a covered part gets, and the rest needs the grey levels too.
 */
static gdouble score_of(const GstClPattern *pattern, const GstClLocateMatch *match,
                        GstClAttainable attainable) {
  const gdouble agreement =
      pattern->judged >= 2 ? (match->score + match->second) / 2 : match->score;
  const gdouble edges = pow(CLAMP(agreement / attainable.agreement, 0, 1), GST_CL_SCORE_POWER);
  const gdouble unlike = 1 - CLAMP(match->correlation / attainable.correlation, 0, 1);
  return match->score > 0 ? edges - MAX(edges - COVERED_SCORE, 0) * unlike : -1;
}

/* Scores each part beside the others. It drops those that fall short of `least` and would not be
 * found alone, and returns whether there were any. */
static gboolean allow_for_touching(const GstClPattern *pattern, gdouble least, GArray *parts) {
  const guint count = parts->len;
  g_autofree GstClPose *poses = g_new(GstClPose, count);
  for (guint i = 0; i < count; i++)
    poses[i] = g_array_index(parts, GstClPart, i).pose;
  guint kept = 0;
  for (guint i = 0; i < count; i++) {
    GstClPart part = g_array_index(parts, GstClPart, i);
    part.score = score_of(pattern, part.match, (GstClAttainable){1, 1});
    if (part.score < UNTOUCHED_SCORE)
      part.score = MAX(part.score,
                       score_of(pattern, part.match,
                                gst_cl_pattern_attainable(pattern, poses, count, i, part.match)));
    if (part.alone || part.score >= least)
      g_array_index(parts, GstClPart, kept++) = part;
  }
  g_array_set_size(parts, kept);
  return kept < count;
}

GArray *gst_cl_parts_choose(const GstClPattern *pattern, const GstClWanted *wanted,
                            const GstClLocateMatch *matches, gint count) {
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(GstClPart));
  for (const GstClLocateMatch *match = matches; match < matches + count; match++) {
    const gdouble score = score_of(pattern, match, (GstClAttainable){1, 1});
    if (score_of(pattern, match, (GstClAttainable){pattern->least_shown, 0.1}) < wanted->min_score)
      continue;
    GstClVector turn = match->a - I * match->b;
    if (wanted->scale == 0)
      turn /= cabs(turn);
    const GstClVector pivot = wanted->area.x + match->x0 + I * (wanted->area.y + match->y0);
    /* Among packed parts a gap may have as many edges as a part, but it lacks others. */
    const gboolean alone = score >= wanted->min_score;
    const gdouble completeness = match->score / MAX(1 - match->hidden, pattern->least_shown);
    const GstClPart part = {
        {pivot + turn * (gst_cl_pattern_centre(pattern) - pattern->pivot), turn},
        wanted->scale == 0 ? 1 : cabs(turn),
        score,
        alone ? match->merit + match->correlation : match->score + completeness,
        match,
        alone};
    if (fabs(gst_cl_turn_degrees(turn)) <= wanted->angle + SPARE_DEGREES &&
        fabs(part.scale - 1) <= wanted->scale + SPARE_SCALE)
      g_array_append_val(found, part);
  }

  /* Only the finest detail may tell two poses of a part apart, so merit decides between them. */
  g_array_sort(found, by_merit);
  GArray *parts = g_array_new(FALSE, FALSE, sizeof(GstClPart));
  for (guint i = 0; i < found->len; i++)
    if (is_new(pattern, wanted, parts, &g_array_index(found, GstClPart, i)))
      g_array_append_vals(parts, &g_array_index(found, GstClPart, i), 1);
  /* Poor matches in clutter excuse each other a little. So a part that needs its neighbours must
   * score well beside all matches, and then enough beside those that are parts. */
  if (allow_for_touching(pattern, MAX(wanted->min_score, TOUCHING_SCORE), parts))
    allow_for_touching(pattern, wanted->min_score, parts);
  g_array_sort(parts, by_score);
  return parts;
}

GstVideoRectangle gst_cl_part_box(const GstClPattern *pattern, GstClPose pose) {
  gint left = G_MAXINT, top = G_MAXINT, right = G_MININT, bottom = G_MININT;
  for (gint i = 0; i < GST_CL_PATTERN_CORNERS; i++) {
    const GstClVector at = pose.centre + pose.turn * pattern->outline[i];
    const gint x = lround(creal(at)), y = lround(cimag(at));
    left = MIN(left, x), right = MAX(right, x);
    top = MIN(top, y), bottom = MAX(bottom, y);
  }
  return (GstVideoRectangle){left, top, right - left + 1, bottom - top + 1};
}
