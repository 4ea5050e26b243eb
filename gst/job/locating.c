/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A few typical pictures each give a pattern, and the one that is found best in the others wins. So
 * a flawed or badly lit part does not become the pattern. */
#include "job/locating.h"

#include <math.h>

#include "cl/error.h"
#include "job/silhouette.h"
#include "results/fields.h"

#define PICTURES 16
#define CANDIDATES 3
#define FIND "find"
#define UPRIGHT "upright"
/* Around the part: pixels that are matched, and a share of its length that is inspected. */
#define RIM 4
#define MARGIN 0.04
#define LEAST_SCORE 0.4
#define USUAL_SCORE 0.7

typedef struct {
  const GstClCorrection *picture;
  GstClGrey *grey;
  GstClSilhouette *silhouette;
  gint oddness;
} Candidate;

static void clear_candidate(gpointer data) {
  g_free(((Candidate *)data)->grey);
  gst_cl_silhouette_free(((Candidate *)data)->silhouette);
}

static gint compare_oddness(gconstpointer a, gconstpointer b) {
  return ((const Candidate *)a)->oddness - ((const Candidate *)b)->oddness;
}

/* The most typical in area come first. */
static GArray *list_candidates(const GPtrArray *good) {
  GArray *all = g_array_new(FALSE, FALSE, sizeof(Candidate));
  g_array_set_clear_func(all, clear_candidate);
  const guint count = MIN(good->len, PICTURES);
  for (guint i = 0; i < count; i++) {
    Candidate one = {good->pdata[i * good->len / count]};
    g_autoptr(GstSample) picture = gst_cl_example_load(one.picture->path, 0, NULL);
    if (!picture || !(one.grey = gst_cl_grey_of(picture)))
      continue;
    one.silhouette = gst_cl_silhouette_new(one.grey, NULL, 0);
    one.oddness = one.silhouette->area;
    g_array_append_val(all, one);
    if (one.silhouette->area == 0)
      g_array_set_size(all, all->len - 1);
  }
  g_array_sort(all, compare_oddness);
  const gint usual = all->len ? g_array_index(all, Candidate, all->len / 2).oddness : 0;
  for (guint i = 0; i < all->len; i++) {
    Candidate *one = &g_array_index(all, Candidate, i);
    one->oddness = ABS(one->oddness - usual);
  }
  g_array_sort(all, compare_oddness);
  return all;
}

static guint16 interpolate(const GstClGrey *grey, gdouble x, gdouble y) {
  const gint left = (gint)floor(x), top = (gint)floor(y);
  gdouble sum = 0;
  for (gint v = top; v < top + 2; v++)
    for (gint u = left; u < left + 2; u++)
      sum += gst_cl_grey_at(grey, u, v) * (1 - fabs(x - u)) * (1 - fabs(y - v));
  return (guint16)lround(sum);
}

static gboolean write_pattern(const Candidate *from, const GstClDraft *draft, GError **error) {
  const GstClTurnedBox box = gst_cl_silhouette_box(from->silhouette);
  const gdouble margin = 2 * (RIM + MARGIN * fmax(box.width, box.height));
  const gint width = GST_ROUND_UP_2((gint)(box.width + margin));
  const gint height = GST_ROUND_UP_2((gint)(box.height + margin));
  g_autofree GstClGrey *pattern = gst_cl_grey_new(width, height, from->grey->is_deep);
  g_autofree GstClGrey *mask = gst_cl_grey_new(width, height, FALSE);
  for (gint row = 0; row < height; row++)
    for (gint column = 0; column < width; column++) {
      const gdouble u = column - (width - 1) / 2.0, v = row - (height - 1) / 2.0;
      const gdouble x = box.x + cos(box.angle) * u - sin(box.angle) * v;
      const gdouble y = box.y + sin(box.angle) * u + cos(box.angle) * v;
      pattern->levels[row * width + column] = interpolate(from->grey, x, y);
      mask->levels[row * width + column] =
          gst_cl_silhouette_is_near(from->silhouette, x, y, RIM) ? 255 : 0;
    }
  g_autofree gchar *pattern_path = g_build_filename(draft->folder, "pattern.tif", NULL);
  g_autofree gchar *mask_path = g_build_filename(draft->folder, "pattern-mask.tif", NULL);
  return gst_cl_grey_save(pattern, pattern_path, error) && gst_cl_grey_save(mask, mask_path, error);
}

static gboolean add_locator(GstClDocument *job, const gchar *before, const GstClDraft *draft,
                            gdouble min_score, GError **error) {
  g_autofree gchar *pattern = gst_cl_draft_name(draft, "pattern.tif");
  g_autofree gchar *mask = gst_cl_draft_name(draft, "pattern-mask.tif");
  gchar score[G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd(score, sizeof score, "%.2f", min_score);
  return gst_cl_document_add(job, FIND, "Finds the part, and fails a frame without one.", before,
                             error) &&
         gst_cl_document_set(job, FIND, "element", "cllocate", error) &&
         gst_cl_document_set(job, FIND, "model", pattern, error) &&
         gst_cl_document_set(job, FIND, "model-mask", mask, error) &&
         /* A long part can match a second time, the other way round. */
         gst_cl_document_set(job, FIND, "overlap", "0.3", error) &&
         gst_cl_document_set(job, FIND, "min-score", score, error);
}

/* Fills `scores`, in thousandths, with how well the draft's pattern is found in each picture. */
static gboolean try_pattern(const GstClDocument *job, const GArray *pictures, GstClDraft *draft,
                            guint16 *scores, GError **error) {
  g_autoptr(GstClDocument) locating = gst_cl_document_parse(job->folder, NULL, error);
  g_autoptr(GstClJob) locator = add_locator(locating, NULL, draft, LEAST_SCORE, error)
                                    ? gst_cl_draft_start_job(draft, locating, NULL, error)
                                    : NULL;
  for (guint i = 0; locator && i < pictures->len; i++) {
    g_autoptr(GPtrArray) parts =
        gst_cl_correction_inspect(g_array_index(pictures, Candidate, i).picture, locator, error);
    if (!parts)
      return FALSE;
    const GstStructure *result = gst_cl_part_find_result(parts->pdata[0], FIND);
    scores[i] = gst_cl_result_get_n_detections(result) > 0
                    ? 1000 * GST_CL_NUMBER_OF(gst_cl_result_get_detection(result, 0), "score")
                    : 0;
  }
  return locator != NULL;
}

gboolean gst_cl_add_locating(GstClDocument *job, const gchar *before, const GPtrArray *good,
                             GstClDraft *draft, GError **error) {
  g_autoptr(GArray) candidates = list_candidates(good);
  const Candidate *best = NULL;
  gdouble best_score = 0;
  for (guint i = 0; i < MIN(candidates->len, CANDIDATES); i++) {
    const Candidate *candidate = &g_array_index(candidates, Candidate, i);
    guint16 scores[PICTURES];
    if (!write_pattern(candidate, draft, error) ||
        !try_pattern(job, candidates, draft, scores, error))
      return FALSE;
    const gdouble low = gst_cl_levels_quantile(scores, candidates->len, 0.1) / 1000.0;
    best = low > best_score ? candidate : best;
    best_score = MAX(best_score, low);
  }
  if (!best || 2 * candidates->len < MIN(good->len, PICTURES))
    return gst_cl_bad_setting(error,
                              "No part was found that the pictures have in common. Each must show "
                              "one whole part on a plain background. Or write a job with a pattern "
                              "of your own, and teach that with --job.");
  /* On a belt, neighbours reach into the picture, and clfixture takes the one in its middle. */
  const gboolean is_belt = gst_cl_document_find(job, "cut") != NULL;
  return write_pattern(best, draft, error) &&
         add_locator(job, before, draft, CLAMP(0.8 * best_score, LEAST_SCORE, USUAL_SCORE),
                     error) &&
         gst_cl_document_set(job, FIND, "max-detections", is_belt ? "4" : NULL, error) &&
         gst_cl_document_add(job, UPRIGHT, "What follows sees the part as the pattern shows it.",
                             before, error) &&
         gst_cl_document_set(job, UPRIGHT, "element", "clfixture", error);
}
