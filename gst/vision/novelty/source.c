/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/source.h"

#include <glib/gstdio.h>

#include "files/wholefile.h"
#include "vision/novelty/sight.h"

#define MOST_NAMED 20

/* Files */

void gst_cl_novelty_source_forget(GstClNoveltySource *self) {
  g_clear_pointer(&self->model, gst_cl_novelty_model_close);
  g_clear_pointer(&self->learner, gst_cl_learner_free);
  gst_cl_network_clear(&self->network);
  g_clear_pointer(&self->file, g_bytes_unref);
  self->learning = self->fitted = self->remarked = FALSE;
}

static void warn_if_still(GstClNoveltySource *self) {
  if (self->taught.header.still)
    g_queue_push_tail(
        &self->warnings,
        g_strdup("The model was taught on nearly identical frames, so it does not know how "
                 "good parts vary, and will reject most. Show it a different part in each."));
}

static gboolean load_model(GstClNoveltySource *self, GError **error) {
  if (!self->model_path)
    return gst_cl_bad_setting(error, "There is no model. Set \"model\", or emit \"learn\".");
  if ((self->file = gst_cl_taught_load(self->model_path, &self->taught, error)))
    warn_if_still(self);
  return self->file != NULL;
}

static const gchar *network_path(const GstClNoveltySource *self) {
  return self->network_path ? self->network_path : g_getenv(GST_CL_NETWORK_VARIABLE);
}

static gboolean load_network(GstClNoveltySource *self, GError **error) {
  if (!self->network_path && self->file) {
    self->network = gst_cl_taught_network(&self->taught, self->file);
    return TRUE;
  }
  const gchar *path = network_path(self);
  if (path && *path)
    return gst_cl_network_load(&self->network, path, error) &&
           (self->network.architecture == gst_cl_taught_architecture() ||
            gst_cl_bad_setting(error, "Network \"%s\" is not a ResNet-18.", path));
  return gst_cl_bad_setting(
      error,
      "Set \"model\" to a taught file or, to learn, set \"network\" or " GST_CL_NETWORK_VARIABLE
      " to an ImageNet ResNet-18, such as model.safetensors of microsoft/resnet-18.");
}

gboolean gst_cl_novelty_source_can_save(const GstClNoveltySource *self, GError **error) {
  if (!self->save_path)
    return TRUE;
  if (!gst_cl_check_writable("Model", self->save_path, error))
    return FALSE;
  const gchar *network = network_path(self);
  GStatBuf read, written;
  return !network || g_stat(network, &read) != 0 || g_stat(self->save_path, &written) != 0 ||
         read.st_dev != written.st_dev || read.st_ino != written.st_ino ||
         gst_cl_bad_setting(error, "Model \"%s\" would overwrite the network.", self->save_path);
}

gboolean gst_cl_novelty_source_start(GstClNoveltySource *self, GError **error) {
  gst_cl_novelty_source_forget(self);
  self->learning = !self->model_path;
  return gst_cl_novelty_source_can_save(self, error) &&
         (self->learning ? load_network(self, error) : load_model(self, error));
}

/* Judging */

gboolean gst_cl_novelty_source_open(GstClNoveltySource *self, const GstClMath *math,
                                    GError **error) {
  if (!self->file && !load_model(self, error))
    return FALSE;
  if (!self->model &&
      !(self->model = gst_cl_novelty_model_open(math, self->file, &self->taught, error)))
    return FALSE;
  /* Streams with one model keep one copy of its file. */
  g_bytes_unref(self->file);
  self->file = g_bytes_ref(self->model->file);
  self->taught = self->model->taught;
  return TRUE;
}

static gboolean fit(GstClNoveltySource *self, const GstClNoveltyStream *stream,
                    const GstClTaught *taught, GError **error) {
  if (self->fitted)
    return TRUE;
  g_autofree gchar *remark = NULL;
  self->sight = stream->sight;
  self->fitted = gst_cl_sight_fit(&self->sight, stream->area, taught, &remark, error);
  if (remark && !self->remarked)
    g_queue_push_tail(&self->warnings, g_strdup(remark));
  self->remarked |= remark != NULL;
  return self->fitted;
}

gboolean gst_cl_novelty_source_fit(GstClNoveltySource *self, const GstClNoveltyStream *stream,
                                   GError **error) {
  return fit(self, stream, &self->taught, error);
}

/* Learning */

void gst_cl_novelty_source_relearn(GstClNoveltySource *self) {
  g_clear_pointer(&self->learner, gst_cl_learner_free);
  self->learning = TRUE;
}

static gboolean begin_learning(GstClNoveltySource *self, const GstClNoveltyStream *stream,
                               GError **error) {
  if (!self->network.weights && !load_network(self, error))
    return FALSE;
  g_autofree gfloat *coverage = gst_cl_sight_coverage(&stream->sight, stream->area);
  self->fitted = self->remarked = FALSE;
  self->learner =
      gst_cl_learner_new(&stream->math, &self->network, &stream->sight, coverage, error);
  gst_cl_network_clear(&self->network);
  return self->learner != NULL;
}

static void warn_of_outliers(GstClNoveltySource *self) {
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

/* No frame in flight uses the old model by now, since each lesson has waited. */
static gboolean end_learning(GstClNoveltySource *self, GError **error) {
  g_autoptr(GstClLearner) learner = g_steal_pointer(&self->learner);
  g_autoptr(GstStructure) report = gst_structure_new_empty("clnovelty-learned");
  g_autoptr(GBytes) file = gst_cl_learner_finish(learner, report, error);
  GstClTaught taught;
  if (!file || !gst_cl_taught_parse(file, "just taught", &taught, error))
    return FALSE;

  const gboolean remarked = self->remarked;
  gst_cl_novelty_source_forget(self);
  self->remarked = remarked;
  self->file = g_steal_pointer(&file);
  self->taught = taught;
  self->report = g_steal_pointer(&report);
  warn_of_outliers(self);
  warn_if_still(self);
  return !self->save_path ||
         gst_cl_write_file("Model", self->save_path, g_bytes_get_data(self->file, NULL),
                           g_bytes_get_size(self->file), error);
}

gboolean gst_cl_novelty_source_learn(GstClNoveltySource *self, const GstClNoveltyStream *stream,
                                     GstClShot shot, GError **error) {
  if ((!self->learner && !begin_learning(self, stream, error)) ||
      !fit(self, stream, gst_cl_learner_get_taught(self->learner), error))
    return FALSE;
  shot.sight = self->sight;
  if (!gst_cl_learner_add(self->learner, &shot, error)) {
    g_clear_pointer(&self->learner, gst_cl_learner_free);
    return FALSE;
  }
  return gst_cl_learner_get_frames(self->learner) < self->learn_frames || end_learning(self, error);
}

gboolean gst_cl_novelty_source_finish(GstClNoveltySource *self, GError **error) {
  const gint frames = self->learner ? gst_cl_learner_get_frames(self->learner) : 0;
  if (frames >= GST_CL_LEAST_LESSONS)
    return end_learning(self, error);
  return !self->save_path ||
         gst_cl_bad_setting(
             error,
             "Model \"%s\" was not written: the stream ended after %d frames to learn "
             "from. It takes at least %d, and 32 are better.",
             self->save_path, frames, GST_CL_LEAST_LESSONS);
}
