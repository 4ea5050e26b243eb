/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/provider.h"

static void switch_to(GstClProvider *self, GstClProviderKind kind) {
  self->kind = kind;
  gst_cl_reference_forget(&self->reference);
  g_clear_pointer(&self->partner, gst_sample_unref);
}

static void drop_learned(GstClProvider *self) {
  g_free((gpointer)self->learned.sums);
  self->learned.sums = NULL;
}

void gst_cl_provider_setting_applied(GstClProvider *self, gconstpointer field) {
  if (field == &self->path && !self->path && self->kind == GST_CL_PROVIDER_FILE)
    self->was_unset = TRUE;
  if (field == &self->path && (self->path || self->has_path))
    switch_to(self, GST_CL_PROVIDER_UNDECIDED);
  if (field == &self->path) {
    self->has_path = self->path != NULL;
    self->file_colour = (GstClFileColour){0};
  }
  if (field == &self->learn_frames && self->learn_frames && self->kind == GST_CL_PROVIDER_FRAMES) {
    drop_learned(self);
    switch_to(self, GST_CL_PROVIDER_LEARNING);
  }
}

GstClSelection gst_cl_provider_choose_channel(GstClProvider *self, const GstVideoInfo *info,
                                              GstClMosaic mosaic) {
  const gboolean colour = gst_cl_has_colour(info, mosaic);
  const gboolean undecided = self->kind == GST_CL_PROVIDER_UNDECIDED;
  if (self->kind == GST_CL_PROVIDER_FILE || (undecided && self->path)) {
    if (undecided || self->file_colour.selection.channel == GST_CL_CHANNEL_AUTO)
      self->file_colour = gst_cl_reference_file_colour(self->path, info->width, info->height);
    return self->file_colour.nearly_grey && !colour ? (GstClSelection){GST_CL_CHANNEL_LUMA}
                                                    : self->file_colour.selection;
  }
  if (self->kind != GST_CL_PROVIDER_LEARNING && !(undecided && self->learn_frames))
    return (GstClSelection){GST_CL_CHANNEL_AUTO};
  return self->learned.sums ? gst_cl_learned_selection(&self->learned)
                            : (GstClSelection){colour ? GST_CL_CHANNEL_ALL : GST_CL_CHANNEL_LUMA};
}

gboolean gst_cl_provider_configure(GstClProvider *self, const GstClStream *stream, GError **error) {
  const GstClLearned view = gst_cl_stream_describe(stream);
  if (!gst_cl_learned_fits(&self->view, stream, "", "", NULL))
    switch_to(self, self->kind == GST_CL_PROVIDER_FILE ? GST_CL_PROVIDER_UNDECIDED : self->kind);
  self->view = view;
  self->stream = *stream;

  if (self->kind == GST_CL_PROVIDER_UNDECIDED && self->path) {
    if (!gst_cl_reference_load(&self->reference, stream, self->path, &self->warning, error))
      return FALSE;
    self->kind = GST_CL_PROVIDER_FILE;
  }
  if (self->kind == GST_CL_PROVIDER_UNDECIDED)
    switch_to(self, self->learn_frames ? GST_CL_PROVIDER_LEARNING : GST_CL_PROVIDER_FRAMES);
  if (self->kind == GST_CL_PROVIDER_LEARNING && self->learned.sums &&
      self->reference.state == GST_CL_REFERENCE_EMPTY &&
      gst_cl_learned_fits(&self->learned, stream, "", "", NULL))
    gst_cl_reference_set_sums(&self->reference, stream->queue, &stream->format, &self->learned);
  return TRUE;
}

/* Learning */

void gst_cl_provider_relearn(GstClProvider *self) {
  drop_learned(self);
  g_clear_pointer(&self->saved_to, g_free);
  switch_to(self, GST_CL_PROVIDER_LEARNING);
}

gboolean gst_cl_provider_is_set_aside(const GstClProvider *self, GError **why) {
  return self->kind == GST_CL_PROVIDER_LEARNING && self->learned.sums &&
         !gst_cl_learned_fits(
             &self->learned, &self->stream, "The reference",
             "It is kept for frames that fit it. The \"learn\" signal replaces it.", why);
}

gboolean gst_cl_provider_count_frame(GstClProvider *self, GError **error) {
  GstClReference *reference = &self->reference;
  if (reference->frames < self->learn_frames)
    return TRUE;

  gst_cl_reference_finish(reference);
  self->learned = self->view;
  self->learned.frames = reference->frames;
  if (!(self->learned.sums = gst_cl_reference_get_sums(reference, self->stream.queue, error)))
    return FALSE;
  if (!self->save_path)
    return TRUE;
  if (g_strcmp0(self->saved_to, self->save_path) == 0) {
    self->warning = g_strdup_printf("The reference was learned again after a stop. \"%s\" keeps "
                                    "the first one; the \"learn\" signal would replace it.",
                                    self->save_path);
    return TRUE;
  }
  if (!gst_cl_learned_save(&self->learned, self->save_path, error))
    return FALSE;
  g_free(self->saved_to);
  self->saved_to = g_strdup(self->save_path);
  return TRUE;
}

/* Frames */

gboolean gst_cl_provider_pair(GstClProvider *self, GstSample *partner, GError **error) {
  if (self->kind != GST_CL_PROVIDER_FRAMES)
    return gst_cl_bad_setting(error,
                              "There are two references: the reference pad, and %s. Use one.",
                              self->kind == GST_CL_PROVIDER_FILE ? "a reference file" : "learning");
  if (partner && partner == self->partner)
    return TRUE;

  gst_cl_provider_forget_frame(self);
  if (!partner)
    return TRUE;
  if (!gst_cl_importer_take(&self->importers[self->stream.queue->slot], &self->reference,
                            &self->stream, partner, &self->converted, error))
    return FALSE;
  self->partner = gst_sample_ref(partner);
  return TRUE;
}

void gst_cl_provider_forget_frame(GstClProvider *self) {
  if (self->kind == GST_CL_PROVIDER_FRAMES)
    switch_to(self, GST_CL_PROVIDER_FRAMES);
}

/* Ending */

void gst_cl_provider_release(GstClProvider *self, GstClQueue *queue) {
  switch_to(self, self->kind == GST_CL_PROVIDER_LEARNING ? self->kind : GST_CL_PROVIDER_UNDECIDED);
  gst_cl_reference_clear(&self->reference, queue);
  gst_cl_frame_release(queue, &self->converted);
  for (guint i = 0; i < G_N_ELEMENTS(self->importers); i++)
    gst_cl_importer_clear(&self->importers[i]);
}

void gst_cl_provider_stop(GstClProvider *self) {
  drop_learned(self);
  switch_to(self, GST_CL_PROVIDER_UNDECIDED);
  g_clear_pointer(&self->warning, g_free);
  self->was_unset = FALSE;
}

void gst_cl_provider_finalize(GstClProvider *self) {
  g_clear_pointer(&self->saved_to, g_free);
}
