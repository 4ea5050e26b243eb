/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/state.h"

#include "files/wholefile.h"
#include "vision/novelty/geometry.h"

#define MOST_NAMED 20

/* Files */

void gst_cl_novelty_state_forget(GstClNoveltyState *self) {
  g_clear_pointer(&self->model, gst_cl_novelty_model_close);
  g_clear_pointer(&self->learner, gst_cl_learner_free);
  g_clear_pointer(&self->update, gst_cl_update_free);
  gst_cl_taught_clear(&self->plan);
  gst_cl_taught_clear(&self->taught);
  self->learning = self->fitted = self->remarked = FALSE;
}

static void warn_if_still(GstClNoveltyState *self) {
  if (self->taught.header.still)
    g_queue_push_tail(
        &self->warnings,
        g_strdup("The model was taught on nearly identical frames, so it does not know how "
                 "good parts vary, and will reject most. Show it a different part in each."));
}

static gboolean load_model(GstClNoveltyState *self, GError **error) {
  if (!self->model_path)
    return gst_cl_bad_setting(error, "There is no model. Set \"model\", or emit \"learn\".");
  if (!gst_cl_taught_load(self->model_path, &self->taught, error))
    return FALSE;
  warn_if_still(self);
  return TRUE;
}

static gboolean load_networks(GstClNoveltyState *self, GError **error) {
  GstClTaught *plan = &self->plan;
  if (!self->network_path && self->taught.file) {
    plan->header.networks = self->taught.header.networks;
    for (gint i = 0; i < plan->header.networks; i++)
      plan->networks[i] = gst_cl_network_ref(&self->taught.networks[i]);
    return TRUE;
  }
  return gst_cl_networks_load(self->network_path, plan, error);
}

gboolean gst_cl_novelty_state_check(const GstClNoveltyState *self, GError **error) {
  return gst_cl_networks_check_learning(self->network_path, self->tile, self->save_path, error);
}

gboolean gst_cl_novelty_state_start(GstClNoveltyState *self, GError **error) {
  gst_cl_novelty_state_forget(self);
  self->learning = !self->model_path;
  return gst_cl_novelty_state_check(self, error) &&
         (self->learning ? load_networks(self, error) : load_model(self, error));
}

static gboolean save(const GstClNoveltyState *self, GError **error) {
  GBytes *file = self->taught.file;
  return !self->save_path ||
         gst_cl_write_file("Model", self->save_path, g_bytes_get_data(file, NULL),
                           g_bytes_get_size(file), error);
}

/* Judging */

gboolean gst_cl_novelty_state_open(GstClNoveltyState *self, const GstClMath *math, GError **error) {
  if (!self->taught.file && !load_model(self, error))
    return FALSE;
  return self->model || (self->model = gst_cl_novelty_model_open(math, &self->taught, error));
}

static gboolean fit(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                    const GstClTaught *taught, GError **error) {
  if (self->fitted)
    return TRUE;
  g_autofree gchar *remark = NULL;
  self->geometry = stream->geometry;
  self->fitted = gst_cl_geometry_fit(&self->geometry, stream->area, taught, &remark, error);
  if (remark && !self->remarked)
    g_queue_push_tail(&self->warnings, g_strdup(remark));
  self->remarked |= remark != NULL;
  return self->fitted;
}

gboolean gst_cl_novelty_state_fit(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                                  GError **error) {
  const gint tile = self->taught.header.tile;
  if (self->tile && self->tile != tile)
    return gst_cl_bad_setting(error,
                              "\"tile\" is %d, but the model was taught with %d. Leave it out, or "
                              "teach it again.",
                              self->tile, tile);
  return fit(self, stream, &self->taught, error);
}

/* Learning */

void gst_cl_novelty_state_relearn(GstClNoveltyState *self) {
  g_clear_pointer(&self->learner, gst_cl_learner_free);
  self->learning = TRUE;
}

static gboolean begin_learning(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                               GError **error) {
  if (!self->plan.header.networks && !load_networks(self, error))
    return FALSE;
  self->plan.header.geometry = stream->geometry;
  self->plan.header.tile = self->tile;
  self->fitted = self->remarked = FALSE;
  self->learner = gst_cl_learner_new(&stream->math, &self->plan, self->size, stream->area,
                                     self->progress, self->progress_data, error);
  gst_cl_taught_clear(&self->plan);
  return self->learner != NULL;
}

static void warn_of_outliers(GstClNoveltyState *self) {
  const GValue *outliers = gst_structure_get_value(self->report, "outliers");
  const guint count = gst_value_array_get_size(outliers);
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; i < MIN(count, MOST_NAMED); i++)
    g_string_append_printf(list, "%s%d", i ? ", " : "",
                           g_value_get_int(gst_value_array_get_value(outliers, i)));
  if (count)
    g_queue_push_tail(
        &self->warnings,
        g_strdup_printf("Of the %d frames to learn from, counted from 0, these stand out and were "
                        "left out: %s%s. If they show good parts, teach more that are like them.",
                        self->taught.header.frames, list->str,
                        count > MOST_NAMED ? " and more" : ""));
}

/* No frame in flight uses the old model by now, since learning has waited for each. */
static gboolean end_learning(GstClNoveltyState *self, GError **error) {
  g_autoptr(GstClLearner) learner = g_steal_pointer(&self->learner);
  g_autoptr(GstStructure) report = gst_structure_new_empty("clnovelty-learned");
  GstClTaught taught = {0};
  if (!gst_cl_learner_finish(learner, &taught, report, error))
    return FALSE;

  const gboolean remarked = self->remarked;
  gst_cl_novelty_state_forget(self);
  self->remarked = remarked;
  self->taught = taught;
  self->report = g_steal_pointer(&report);
  warn_of_outliers(self);
  warn_if_still(self);
  return save(self, error);
}

gboolean gst_cl_novelty_state_learn(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                                    GstClCrop roi, GError **error) {
  if ((!self->learner && !begin_learning(self, stream, error)) ||
      !fit(self, stream, gst_cl_learner_get_draft(self->learner), error))
    return FALSE;
  roi.grey = self->geometry.planes == 1;
  if (!gst_cl_learner_add(self->learner, &roi, stream->area, error)) {
    g_clear_pointer(&self->learner, gst_cl_learner_free);
    return FALSE;
  }
  return gst_cl_learner_get_frames(self->learner) < self->learn_frames || end_learning(self, error);
}

/* Examples */

static gboolean adopt_update(GstClNoveltyState *self, GError **error) {
  g_autoptr(GstClUpdate) update = g_steal_pointer(&self->update);
  GstClTaught taught = {0};
  if (!gst_cl_update_finish(update, &taught, error))
    return FALSE;
  g_clear_pointer(&self->model, gst_cl_novelty_model_close);
  gst_cl_taught_clear(&self->taught);
  self->taught = taught;
  return TRUE;
}

gboolean gst_cl_novelty_state_add(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                                  GstClScorer *scorer, const GstClCrop *roi, GstClExampleKind kind,
                                  gint threshold, GError **error) {
  if (self->update && gst_cl_update_get_kind(self->update) != kind &&
      !(adopt_update(self, error) && gst_cl_novelty_state_open(self, &stream->math, error)))
    return FALSE;
  return (self->update || (self->update = gst_cl_update_new(&self->taught, kind, error))) &&
         gst_cl_update_add(self->update, scorer, self->model, roi, threshold, error);
}

gboolean gst_cl_novelty_state_apply(GstClNoveltyState *self, GError **error) {
  return !self->update || (adopt_update(self, error) && save(self, error));
}

gboolean gst_cl_novelty_state_finish(GstClNoveltyState *self, GError **error) {
  if (!self->learning)
    return self->update || !self->taught.file ? gst_cl_novelty_state_apply(self, error)
                                              : save(self, error);
  const gint frames = self->learner ? gst_cl_learner_get_frames(self->learner) : 0;
  if (frames >= GST_CL_LEAST_PARTS)
    return end_learning(self, error);
  return !self->save_path ||
         gst_cl_bad_setting(
             error,
             "Model \"%s\" was not written: the stream ended after %d frames to learn "
             "from. It takes at least %d, and 32 are better.",
             self->save_path, frames, GST_CL_LEAST_PARTS);
}
