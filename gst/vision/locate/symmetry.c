/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/symmetry.h"

#include "vision/measure/equations.h"
#include "vision/measure/median.h"

/* The agreement on the top level from which the scan may take a turn for no turn. */
#define ALIKE 0.7
/* The score of a check's marks, from -1 to 1, above which a turn needs a further check. */
#define UNDECIDED 0.2
/* Marks that say less than this do not overrule the scan, which has seen the whole part. */
#define MARGIN 0.1
/* A mark's squared difference is at least this many times what noise and edges account for. */
#define SIGNIFICANT 9
/* Pixels' worth of marks: to be more than noise, and for a level to count in full. */
enum { LEAST_WORTH = 2, AMPLE_WORTH = 12 };
enum { MAX_CHECKS = 6, COPIES = 11, MARKS = 192, ROUND_MARKS = 96, FINE_STEPS = 8 };
#define MAX_PIXELS 300000

/* Carries the model's `point`, in pixels from the pivot, to shift + turn * point. */
typedef struct {
  GstClVector shift, turn;
} Motion;

static GstClVector gradient_at(const GstClPattern *self, gint level, Motion motion, GstClVector at,
                               gfloat *cover) {
  const GstClVector to = (self->pivot + motion.shift) / (1 << level) + motion.turn * at;
  const GstClGradientPixel pixel =
      gst_cl_gradients_at(&self->gradients.levels[level], creal(to), cimag(to));
  *cover = pixel.cover;
  return conj(motion.turn) * (pixel.gx + I * pixel.gy);
}

/* Symmetries */

/* Fits the model to itself by Gauss-Newton steps, in which what differs gets no weight. */
static Motion refine(const GstClPattern *self, Motion motion) {
  for (gint round = 4 * self->judged + 3; round >= 0; round--) {
    const gint level = round / 4, count = self->levels[level].count;
    const gdouble radius = self->radius / (1 << level);
    GstClEquations equations = {.unknowns = 3};
    for (gint i = 0; i < count; i += 1 + count / 1000) {
      const GstClLocatePoint *point = gst_cl_pattern_point(self, self->levels[level].first + i);
      const GstClVector at = point->x + I * point->y, slope = point->gx + I * point->gy;
      const GstClVector to = (self->pivot + motion.shift) / (1 << level) + motion.turn * at;
      const GstClGradientPixel seen =
          gst_cl_gradients_at(&self->gradients.levels[level], creal(to), cimag(to));
      const gdouble residual = point->value + self->gradients.mean - seen.value;
      const gdouble unlike =
          gst_cl_square(conj(motion.turn) * (seen.gx + I * seen.gy) - slope) + residual * residual;
      const gdouble trust = (seen.cover > 0.99) / (1 + 8 * unlike / gst_cl_square(slope));
      gst_cl_equations_add(&equations,
                           (gdouble[]){trust * point->gx, trust * point->gy,
                                       trust * gst_cl_cross(at, slope) / radius},
                           trust * residual);
    }
    gdouble change[GST_CL_MAX_UNKNOWNS];
    equations.products[2][2] += 1e-3 * (equations.products[0][0] + equations.products[1][1]);
    if (!gst_cl_equations_solve(&equations, change))
      continue;
    motion.shift += motion.turn * (change[0] + I * change[1]) * (1 << level);
    motion.turn *= cexp(I * change[2] / radius);
  }
  return motion;
}

/* Tries a grid of 5 x 5 shifts round the best so far, and then finer ones while there is hope. */
static gdouble find_shift(const GstClPattern *self, Motion *motion) {
  gdouble best = -1;
  GstClVector shift = 0;
  for (gint parts = 1; parts <= 16 && (parts == 1 || best > 0.5); parts *= 4) {
    const GstClVector middle = shift;
    for (gint y = -2; y <= 2; y++)
      for (gint x = -2; x <= 2; x++) {
        const GstClVector tried = middle + (x + I * y) / parts;
        const gdouble agreement =
            gst_cl_pattern_self_agreement(self, motion->turn, tried) - 0.005 * cabs(tried);
        if (agreement > best)
          best = agreement, shift = tried;
      }
  }
  motion->shift = shift * (1 << self->top);
  return best;
}

/* Refines the motion, and appends it unless it is listed. The first in a list is no motion. */
static void add_symmetry(const GstClPattern *self, GArray *motions, Motion motion) {
  motion = refine(self, motion);
  for (guint i = 0; i < motions->len; i++)
    if (cabs(g_array_index(motions, Motion, i).turn - motion.turn) * self->radius < 1.5)
      return;
  g_array_append_val(motions, motion);
}

static GArray *list_new(void) {
  return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Motion)), &(Motion){0, 1}, 1);
}

static gboolean is_peak(const gdouble *scores, guint count, guint i) {
  return scores[i] > scores[i - 1] && scores[i] >= scores[(i + 1) % count];
}

/* NULL if the model is round: alike at every angle. */
static GArray *list_symmetries(const GstClPattern *self) {
  const gdouble step = self->angle_step / (1 << (self->top - self->judged));
  const guint count = MIN(12 * (guint)ceil(G_PI / 6 / step), 720);
  g_autofree Motion *tried = g_new(Motion, count);
  g_autofree gdouble *scores = g_new(gdouble, count);
  guint alike = 0;
  for (guint i = 0; i < count; i++) {
    tried[i].turn = gst_cl_turn(2 * G_PI * i / count, 1);
    scores[i] = find_shift(self, &tried[i]);
    alike += scores[i] >= ALIKE;
  }
  if (alike > 0.75 * count)
    return NULL;
  GArray *motions = list_new();
  for (guint i = 1; i < count; i++)
    if (scores[i] >= ALIKE && is_peak(scores, count, i))
      add_symmetry(self, motions, tried[i]);
  return motions;
}

/* From the pivot, which a mark draws a little aside. */
static GstClVector find_centre(const GstClPattern *self) {
  gdouble xs[5], ys[5];
  for (gint i = 0; i < 5; i++) {
    Motion motion = {0, gst_cl_turn(G_PI * (4 + i) / 6, 1)};
    find_shift(self, &motion);
    motion = refine(self, motion);
    xs[i] = creal(motion.shift / (1 - motion.turn));
    ys[i] = cimag(motion.shift / (1 - motion.turn));
  }
  return gst_cl_median(xs, 5) + I * gst_cl_median(ys, 5);
}

static Motion turn_about(GstClVector centre, gdouble radians) {
  return (Motion){centre * (1 - gst_cl_turn(radians, 1)), gst_cl_turn(radians, 1)};
}

/* Marks */

/* The median of what the copies have at a pixel. NaN where most of them have no model. */
static GstClVector usual_gradient(const GstClPattern *self, gint level, const Motion *copies,
                                  guint count, GstClVector at) {
  gdouble xs[COPIES], ys[COPIES];
  guint seen = 0;
  for (guint i = 0; i < count; i++) {
    gfloat cover;
    const GstClVector gradient = gradient_at(self, level, copies[i], at, &cover);
    xs[seen] = creal(gradient), ys[seen] = cimag(gradient);
    seen += cover > 0.99;
  }
  return 3 * seen >= count ? gst_cl_median(xs, seen) + I * gst_cl_median(ys, seen) : NAN;
}

static gdouble difference_of(const GstClLocateMark *mark) {
  return gst_cl_square(mark->gx - mark->usual_gx + I * (mark->gy - mark->usual_gy));
}

/* Every pixel of a level as a mark. Its tolerance is what an edge there may differ by, if it is a
 * little out of position or lit from another side. */
static GArray *compare_with_copies(const GstClPattern *self, gint index, const Motion *copies,
                                   guint count) {
  const GstClGradientLevel *level = &self->gradients.levels[index];
  GArray *marks = g_array_new(FALSE, FALSE, sizeof(GstClLocateMark));
  for (gint y = 1; y < level->height - 1; y++)
    for (gint x = 1; x < level->width - 1; x++) {
      const GstClGradientPixel *pixel = &level->pixels[(gsize)y * level->width + x];
      const GstClVector at = x + I * y - self->pivot / (1 << index);
      const GstClVector usual =
          pixel->cover > 0.99 ? usual_gradient(self, index, copies, count, at) : NAN;
      if (isnan(creal(usual)))
        continue;
      gdouble steepest = gst_cl_square(usual);
      const gdouble common = MIN(steepest, gst_cl_square(pixel->gx + I * pixel->gy));
      for (gint i = 0; i < 9; i++) {
        const GstClGradientPixel *near = &pixel[(i / 3 - 1) * level->width + i % 3 - 1];
        steepest = MAX(steepest, gst_cl_square(near->gx + I * near->gy));
      }
      const GstClLocateMark mark = {creal(at),
                                    cimag(at),
                                    pixel->gx,
                                    pixel->gy,
                                    creal(usual),
                                    cimag(usual),
                                    .tolerance = 0.01 * steepest + 0.04 * common,
                                    .level = index};
      g_array_append_val(marks, mark);
    }
  return marks;
}

/* Adds the noise to the tolerances, and weighs each mark from 0 to 1. Returns the sum. A finer
 * level's `noise` is kept if that is less: on a coarse one, most pixels may differ for good reason.
 */
static gdouble weigh_marks(GArray *marks, gdouble *noise) {
  g_autofree gdouble *differences = g_new0(gdouble, marks->len / 7 + 1);
  for (guint i = 0; i < marks->len; i += 7)
    differences[i / 7] = difference_of(&g_array_index(marks, GstClLocateMark, i));
  const gdouble own = 1.5 * gst_cl_median(differences, marks->len / 7 + 1) + 1e-7;
  *noise = MIN(*noise, own);
  gdouble worth = 0;
  for (guint i = 0; i < marks->len; i++) {
    GstClLocateMark *mark = &g_array_index(marks, GstClLocateMark, i);
    mark->tolerance += *noise;
    mark->weight = MAX(1 - SIGNIFICANT * mark->tolerance / (difference_of(mark) + 1e-20), 0);
    worth += mark->weight;
  }
  return worth;
}

/* Appends at most about `wanted` marks, weighted so that the model itself scores `share`. */
static void keep_marks(GstClPattern *self, const GArray *marks, gdouble worth, gdouble wanted,
                       gdouble share) {
  const guint first = self->marks->len;
  const gdouble density = wanted / worth;
  gdouble total = 0;
  for (guint i = 0; i < marks->len; i++) {
    GstClLocateMark mark = g_array_index(marks, GstClLocateMark, i);
    if (gst_cl_dither(lround(floor(mark.x)), lround(floor(mark.y))) >= density * mark.weight)
      continue;
    mark.weight = MAX(mark.weight, 1 / density);
    total += gst_cl_locate_mark_score(mark, mark.gx, mark.gy);
    g_array_append_val(self->marks, mark);
  }
  for (guint i = first; i < self->marks->len; i++)
    g_array_index(self->marks, GstClLocateMark, i).weight *= share / total;
}

/* Level 1 has the small features, and less noise than the frame, which is used only if level 1
 * shows little. Coarser levels join in where they show the marks too, since they forgive a real
 * part for having them a little aside. FALSE if the copies are just like the model. */
static gboolean find_marks(GstClPattern *self, const Motion *copies, guint count, gint wanted,
                           GstClLocateCheck *check) {
  GArray *marks[GST_CL_LOCATE_LEVELS] = {0};
  gdouble worths[GST_CL_LOCATE_LEVELS] = {0}, total = 0;
  gdouble noise = INFINITY;
  for (gint step = 1; step <= self->top + 1; step++) {
    const gint i = step % (self->top + 1);
    const GstClGradientLevel *level = &self->gradients.levels[i];
    if ((i < self->judged && (gsize)level->width * level->height > MAX_PIXELS) ||
        (i == 0 && worths[1] >= AMPLE_WORTH))
      continue;
    marks[i] = compare_with_copies(self, i, copies, count);
    worths[i] = weigh_marks(marks[i], i ? &noise : &(gdouble){INFINITY});
  }
  for (gint i = 0; i <= self->top; i++)
    total += worths[i] < LEAST_WORTH ? 0 : MIN(worths[i], AMPLE_WORTH);

  *check = (GstClLocateCheck){.level = self->judged, .first_mark = self->marks->len};
  for (gint i = 0; i <= self->top; i++) {
    g_autoptr(GArray) level = marks[i];
    if (!level || worths[i] < LEAST_WORTH)
      continue;
    const gdouble share = MIN(worths[i], AMPLE_WORTH) / total;
    keep_marks(self, level, worths[i], share * wanted, share);
    check->level = MIN(check->level, i);
  }
  check->marks = self->marks->len - check->first_mark;
  return check->marks > 0;
}

/* Checks */

/* What the kernel would find if the frame were the model. */
static gdouble score_of(const GstClPattern *self, const GstClLocateCheck *check, Motion motion) {
  gdouble score = 0;
  for (gint i = 0; i < check->marks; i++) {
    const GstClLocateMark mark = g_array_index(self->marks, GstClLocateMark, check->first_mark + i);
    gfloat cover;
    const GstClVector seen = gradient_at(self, mark.level, motion, mark.x + I * mark.y, &cover);
    score += gst_cl_locate_mark_score(mark, creal(seen), cimag(seen));
  }
  return score;
}

static void add_check(GstClPattern *self, GstClLocateCheck check, const Motion *motions,
                      guint count) {
  check.first_symmetry = self->symmetries->len;
  check.symmetries = count;
  g_array_append_val(self->checks, check);
  for (const Motion *motion = motions; motion < motions + count; motion++) {
    const GstClLocateSymmetry symmetry = {creal(motion->shift), cimag(motion->shift),
                                          creal(motion->turn), -cimag(motion->turn)};
    g_array_append_val(self->symmetries, symmetry);
  }
}

/* Two checks: all round in steps of a pixel, and within that step, since the fit cannot turn a disc
 * by a faint mark. Returns the symmetries that are left. */
static GArray *check_round_model(GstClPattern *self) {
  const GstClVector centre = find_centre(self);
  GArray *left = list_new();
  GstClLocateCheck check;
  Motion copies[COPIES], fine[2 * FINE_STEPS + 1];
  /* The golden angle matches no number of teeth. */
  for (gint i = 0; i < COPIES; i++)
    copies[i] = turn_about(centre, (i + 1) * G_PI * (3 - sqrt(5)));
  if (!find_marks(self, copies, COPIES, ROUND_MARKS, &check))
    return left;

  gdouble radius = 4;
  for (guint i = check.first_mark; i < self->marks->len; i++) {
    const GstClLocateMark *mark = &g_array_index(self->marks, GstClLocateMark, i);
    radius = MAX(radius, hypot(mark->x, mark->y) * (1 << (mark->level - check.level)));
  }
  /* Fine teeth need smaller steps, or the right angle could fall between two. */
  guint count = (guint)ceil(2 * G_PI * radius);
  for (gint i = 0; i < 4 && score_of(self, &check, turn_about(centre, G_PI / count)) < 0.7; i++)
    count += count / 2;
  count = MIN(count, GST_CL_LOCATE_MAX_SYMMETRIES);
  const gdouble step = 2 * G_PI / count;
  g_autofree Motion *all = g_new(Motion, count);
  g_autofree gdouble *scores = g_new(gdouble, count);
  for (guint i = 0; i < count; i++) {
    all[i] = turn_about(centre, i * step);
    scores[i] = score_of(self, &check, all[i]);
    check.alike += scores[i] > UNDECIDED;
  }
  for (gint i = 0; i <= 2 * FINE_STEPS; i++)
    fine[i] = turn_about(centre, (i - FINE_STEPS) * step / FINE_STEPS);
  add_check(self, check, all, count);
  check.alike = G_N_ELEMENTS(fine);
  add_check(self, check, fine, G_N_ELEMENTS(fine));

  for (guint i = 1; i < count; i++)
    if (scores[i] > UNDECIDED && is_peak(scores, count, i)) {
      const gdouble rise = scores[i] - scores[i - 1], fall = scores[i] - scores[(i + 1) % count];
      add_symmetry(self, left, turn_about(centre, (i + (rise - fall) / (rise + fall) / 2) * step));
    }
  return left;
}

/* Leaves in `motions` those that the new check does not decide. FALSE if that is all of them. */
static gboolean check_symmetries(GstClPattern *self, GArray *motions) {
  const guint total = motions->len, count = MIN(total - 1, COPIES);
  GstClLocateCheck check;
  Motion copies[COPIES];
  for (guint i = 0; i < count; i++)
    copies[i] = g_array_index(motions, Motion, 1 + i * (total - 1) / count);
  if (count == 0 || !find_marks(self, copies, count, MARKS, &check))
    return FALSE;
  check.margin = MARGIN;
  add_check(self, check, &g_array_index(motions, Motion, 0), total);
  for (guint i = total - 1; i > 0; i--)
    if (score_of(self, &check, g_array_index(motions, Motion, i)) <= UNDECIDED)
      g_array_remove_index(motions, i);
  g_array_index(self->checks, GstClLocateCheck, self->checks->len - 1).alike = motions->len;
  return motions->len < total;
}

void gst_cl_pattern_plan_checks(GstClPattern *self) {
  g_autoptr(GArray) motions = list_symmetries(self);
  if (!motions)
    motions = check_round_model(self);
  while (self->checks->len < MAX_CHECKS && check_symmetries(self, motions))
    continue;
}
