/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A term that the corners do not call for fits their noise, and bends the picture beyond the board.
 * So several lens models are fitted, and Schwarz's criterion picks one. */
#include "fit.h"

#include "cli.h"

#define LEAST_COVERAGE 0.1
#define FOLDING_PENALTY 1.25
#define MOST_ODDNESS 25
#define MOST_RMS 1.0
#define LEAST_RMS 0.01 /* a better fit than this is no evidence */

#define USUAL (FIT_FOCAL | FIT_K2 | FIT_CENTRE)
static const guint models[] = {
    USUAL | FIT_ASPECT | FIT_TANGENTIAL,
    USUAL | FIT_ASPECT | FIT_TANGENTIAL | FIT_K3,
    USUAL | FIT_TANGENTIAL,
    USUAL | FIT_ASPECT,
    USUAL | FIT_K3,
    USUAL,
    FIT_FOCAL | FIT_CENTRE,
    FIT_FOCAL | FIT_K2,
    FIT_FOCAL,
    FIT_K2,
    0,
};
/* With so many boards, only the first two models are tried, unless neither can be used. */
#define MANY_BOARDS 5

static gdouble cost_of(gdouble rms, guint model, guint corners) {
  const gint terms =
      __builtin_popcount(model) + __builtin_popcount(model & (FIT_CENTRE | FIT_TANGENTIAL));
  return 4 * corners * log(fmax(rms, LEAST_RMS)) + terms * log(2 * corners);
}

/* In most lenses k2 is within twice the square of k1. A larger one takes more evidence. */
static gdouble oddness_of(const GstClCamera *camera) {
  const gdouble usual = 2 * camera->lens[0] * camera->lens[0] + 1e-12;
  return fmin(pow(camera->lens[1] / usual, 2), MOST_ODDNESS);
}

/* A model that folds within the frame loses its corners, so one that does not may fit worse. */
static gboolean choose_model(const Boards *boards, Fit *best, GstClRectifiedView *best_view) {
  gdouble least = INFINITY;
  for (guint i = 0; i < G_N_ELEMENTS(models); i++) {
    if (i >= 2 && boards->paths->len >= MANY_BOARDS && isfinite(least) && !best_view->folds)
      break;
    Fit fit = {{boards->width, boards->height}};
    GstClRectifiedView view;
    if (!chessboard_fit(&g_array_index(boards->corners, Corner, 0), boards->paths->len,
                        boards->size, boards->square, models[i], &fit) ||
        !gst_cl_view_init(&view, &fit.camera, 1, NULL))
      continue;
    const gdouble cost =
        cost_of(fit.rms * (view.folds ? FOLDING_PENALTY : 1), models[i], boards->corners->len) +
        oddness_of(&fit.camera);
    if (cost < least)
      least = cost, *best = fit, *best_view = view;
  }
  return isfinite(least);
}

gboolean fit_camera(const Boards *boards, Fit *fit, GstClRectifiedView *view, GError **error) {
  const gdouble coverage = boards_coverage(boards);
  if (coverage < LEAST_COVERAGE)
    return cli_fail(error,
                    "The board is too small: it covers %.0f%% of the picture, which says little of "
                    "the rest. Use one that fills the view, or add pictures of it in each corner.",
                    100 * coverage);
  if (!choose_model(boards, fit, view))
    return cli_fail(error, "No camera fits the board. It must be flat, have square squares, and "
                           "be tilted by less than 75 degrees in the first picture.");
  return fit->worst_rms <= MOST_RMS ||
         cli_fail(error,
                  "The corners of \"%s\" are %.2f pixels from where the best camera puts them, and "
                  "%g is the most. Is the board bent, or was the zoom or the focus changed?",
                  (const gchar *)boards->paths->pdata[fit->worst], fit->worst_rms, MOST_RMS);
}
