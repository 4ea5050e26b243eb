/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "training.h"

#include <unistd.h>

#include "folder.h"
#include "svm.h"
#include "vision/hog/hoggroup.h"

/* A background window that scores below this does not move the classifier. */
#define MARGIN (-1)

/* Views of a crop, in quarters of a cell. The detector's windows will be off centre too. */
static const GstClPair shifts[] = {{0, 0}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};

/* Loads picture `index`. On a terminal, a line counts the pictures until the next one replaces it.
 */
static gboolean load(const Training *self, const GPtrArray *pictures, guint index,
                     gboolean mirrored, GError **error) {
  if (isatty(STDOUT_FILENO))
    g_print("  picture %u of %u\r", index + 1, pictures->len);
  return engine_load(self->engine, ((Picture *)pictures->pdata[index])->path, mirrored, error);
}

static guint count_of(const Training *self, const GArray *descriptors) {
  return descriptors->len / gst_cl_hog_length(&self->model->geometry);
}

/* Each crop is stretched to the window. */
static gboolean describe_crops(const Training *self, const GPtrArray *crops, gboolean mirrored,
                               guint views, GArray *descriptors, GError **error) {
  const GstClHogGeometry *g = &self->model->geometry;
  g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(GstClHogLevel));
  for (gsize i = 0; i < views; i++) {
    const GstClPair shift = {shifts[i].x * g->cell.x / 4, shifts[i].y * g->cell.y / 4};
    g_array_append_vals(windows, &(GstClHogLevel){g->window, 1, shift, {1, 1}}, 1);
  }
  for (guint i = 0; i < crops->len; i++)
    if (!load(self, crops, i, mirrored, error) ||
        !engine_describe(self->engine, self->model, windows, descriptors, error))
      return FALSE;
  return TRUE;
}

/* Background windows */

static gsize windows_in(const GstClHogLevel *level) {
  return (gsize)level->count.x * level->count.y;
}

/* Before there is a model: windows at equal steps through all levels. */
static GArray *spread_windows(const Training *self, guint wanted) {
  const GstClPair stride = self->model->geometry.block_stride;
  g_autoptr(GArray) levels = engine_levels(self->engine, &self->model->geometry);
  gsize total = 0;
  for (guint i = 0; i < levels->len; i++)
    total += windows_in(&g_array_index(levels, GstClHogLevel, i));

  GArray *windows = g_array_new(FALSE, FALSE, sizeof(GstClHogLevel));
  const gsize count = MIN(wanted, total);
  for (gsize i = 0; i < count; i++) {
    const GstClHogLevel *level = &g_array_index(levels, GstClHogLevel, 0);
    gsize number = (2 * i + 1) * total / (2 * count);
    while (number >= windows_in(level))
      number -= windows_in(level++);
    const GstClPair corner = {(gint)(number % level->count.x) * stride.x,
                              (gint)(number / level->count.x) * stride.y};
    g_array_append_vals(windows, &(GstClHogLevel){level->size, level->scale, corner, {1, 1}}, 1);
  }
  return windows;
}

/* The windows that the model likes best, but for those in `taken`, to which they are added. */
static GArray *hard_windows(const Training *self, guint picture, guint wanted, GHashTable *taken,
                            GError **error) {
  g_autoptr(GArray) hits =
      engine_detect(self->engine, self->model, MARGIN, wanted * self->rounds, error);
  if (!hits)
    return NULL;
  GArray *windows = g_array_new(FALSE, FALSE, sizeof(GstClHogLevel));
  for (guint i = 0; i < hits->len && windows->len < wanted; i++) {
    const GstClHogLevel window = g_array_index(hits, GstClHogHit, i).window;
    if (g_hash_table_add(taken, g_strdup_printf("%u %a %d %d", picture, window.scale,
                                                window.first.x, window.first.y)))
      g_array_append_val(windows, window);
  }
  return windows;
}

/* Each picture gives an equal share. `taken` is NULL before there is a model. */
static gboolean describe_backgrounds(const Training *self, const GPtrArray *pictures,
                                     GHashTable *taken, GArray *descriptors, GError **error) {
  const guint share = gst_cl_div_up(self->samples, pictures->len);
  for (guint i = 0; i < pictures->len; i++) {
    if (!load(self, pictures, i, FALSE, error))
      return FALSE;
    g_autoptr(GArray) windows =
        taken ? hard_windows(self, i, share, taken, error) : spread_windows(self, share);
    if (!windows || !engine_describe(self->engine, self->model, windows, descriptors, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean check_memory(const Training *self, gsize objects, gsize backgrounds,
                             GError **error) {
  const gsize windows = objects + (self->samples + backgrounds) * (self->rounds + 1);
  const gsize needed = windows * gst_cl_hog_length(&self->model->geometry) * SVM_BYTES_A_VALUE;
  const gsize installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return needed <= installed ||
         gst_cl_bad_setting(error,
                            "Training may take %zu MiB of memory, but there are %zu MiB. Use a "
                            "smaller --window, --samples or --rounds.",
                            needed >> 20, installed >> 20);
}

gboolean training_learn(const Training *self, const GPtrArray *objects,
                        const GPtrArray *backgrounds, GError **error) {
  g_autoptr(GArray) positives = g_array_new(FALSE, FALSE, sizeof(gfloat));
  g_autoptr(GArray) negatives = g_array_new(FALSE, FALSE, sizeof(gfloat));
  /* About as many as background windows. An odd number of views is balanced. */
  const guint crops = objects->len * (self->mirror ? 2 : 1);
  const guint views = MIN(self->samples / crops | 1, G_N_ELEMENTS(shifts));
  if (!check_memory(self, crops * views, backgrounds->len, error) ||
      !describe_crops(self, objects, FALSE, views, positives, error) ||
      (self->mirror && !describe_crops(self, objects, TRUE, views, positives, error)) ||
      !describe_backgrounds(self, backgrounds, NULL, negatives, error))
    return FALSE;
  g_print("Training on %u object windows and %u background windows\n", count_of(self, positives),
          count_of(self, negatives));
  svm_fit(self->model, positives, negatives, self->cost);

  g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (gint round = 1; round <= self->rounds; round++) {
    const guint before = count_of(self, negatives);
    if (!describe_backgrounds(self, backgrounds, taken, negatives, error))
      return FALSE;
    const guint added = count_of(self, negatives) - before;
    g_print("Round %d of %d: %u hard background windows\n", round, self->rounds, added);
    if (added == 0)
      break;
    svm_fit(self->model, positives, negatives, self->cost);
  }
  return TRUE;
}

/* Measuring */

static guint count_hits(const Training *self, const GArray *descriptors) {
  const gsize length = gst_cl_hog_length(&self->model->geometry);
  guint hits = 0;
  for (gsize first = 0; first < descriptors->len; first += length) {
    gdouble score = self->model->bias;
    for (gsize k = 0; k < length; k++)
      score += self->model->weights[k] * g_array_index(descriptors, gfloat, first + k);
    hits += score > 0;
  }
  return hits;
}

gboolean training_measure(const Training *self, const GPtrArray *objects,
                          const GPtrArray *backgrounds, GError **error) {
  g_autoptr(GArray) descriptors = g_array_new(FALSE, FALSE, sizeof(gfloat));
  if (!describe_crops(self, objects, FALSE, 1, descriptors, error))
    return FALSE;
  const guint found = count_hits(self, descriptors);

  guint wrong = 0;
  for (guint i = 0; i < backgrounds->len; i++) {
    g_autoptr(GArray) hits = NULL;
    if (!load(self, backgrounds, i, FALSE, error) ||
        !(hits = engine_detect(self->engine, self->model, 0, GST_CL_HOG_MAX_GROUPED, error)))
      return FALSE;
    g_autoptr(GArray) groups = gst_cl_hog_group(hits, 0, GST_CL_HOG_OVERLAP, 1);
    wrong += groups->len;
  }

  g_print("Held out: %u of %u objects found, %u false detections in %u backgrounds\n", found,
          objects->len, wrong, backgrounds->len);
  if (objects->len == 0 || backgrounds->len == 0)
    g_print("Too few pictures were held out to measure precision and recall\n");
  else
    g_print("Precision %.3f, recall %.3f\n", (gdouble)found / MAX(found + wrong, 1),
            (gdouble)found / objects->len);
  return TRUE;
}
