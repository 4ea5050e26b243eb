/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/source.h"

static void switch_to(GstClSource *self, GstClSourceKind kind) {
  self->kind = kind;
  gst_cl_reference_forget(&self->reference);
  g_clear_pointer(&self->partner, gst_sample_unref);
}

static void drop_learned(GstClSource *self) {
  g_free((gpointer)self->learned.sums);
  self->learned.sums = NULL;
}

void gst_cl_source_setting_applied(GstClSource *self, gconstpointer field) {
  if (field == &self->path && !self->path && self->kind == GST_CL_SOURCE_FILE)
    self->was_unset = TRUE;
  if (field == &self->path && (self->path || self->has_path))
    switch_to(self, GST_CL_SOURCE_UNDECIDED);
  if (field == &self->path) {
    self->has_path = self->path != NULL;
    self->file_colour = (GstClFileColour){0};
  }
  if (field == &self->learn_frames && self->learn_frames && self->kind == GST_CL_SOURCE_FRAMES) {
    drop_learned(self);
    switch_to(self, GST_CL_SOURCE_LEARNING);
  }
}

GstClSelection gst_cl_source_choose_channel(GstClSource *self, const GstVideoInfo *info,
                                            GstClMosaic mosaic) {
  const gboolean colour = gst_cl_has_colour(info, mosaic);
  const gboolean undecided = self->kind == GST_CL_SOURCE_UNDECIDED;
  if (self->kind == GST_CL_SOURCE_FILE || (undecided && self->path)) {
    if (undecided || self->file_colour.selection.channel == GST_CL_CHANNEL_AUTO)
      self->file_colour = gst_cl_reference_file_colour(self->path, info->width, info->height);
    return self->file_colour.nearly_grey && !colour ? (GstClSelection){GST_CL_CHANNEL_LUMA}
                                                    : self->file_colour.selection;
  }
  if (self->kind != GST_CL_SOURCE_LEARNING && !(undecided && self->learn_frames))
    return (GstClSelection){GST_CL_CHANNEL_AUTO};
  return self->learned.sums ? gst_cl_learned_selection(&self->learned)
                            : (GstClSelection){colour ? GST_CL_CHANNEL_ALL : GST_CL_CHANNEL_LUMA};
}

gboolean gst_cl_source_configure(GstClSource *self, const GstClStream *stream, GError **error) {
  const GstClLearned view = gst_cl_stream_describe(stream);
  if (!gst_cl_learned_fits(&self->view, stream, "", "", NULL))
    switch_to(self, self->kind == GST_CL_SOURCE_FILE ? GST_CL_SOURCE_UNDECIDED : self->kind);
  self->view = view;
  self->stream = *stream;

  if (self->kind == GST_CL_SOURCE_UNDECIDED && self->path) {
    if (!gst_cl_reference_load(&self->reference, stream, self->path, &self->warning, error))
      return FALSE;
    self->kind = GST_CL_SOURCE_FILE;
  }
  if (self->kind == GST_CL_SOURCE_UNDECIDED)
    switch_to(self, self->learn_frames ? GST_CL_SOURCE_LEARNING : GST_CL_SOURCE_FRAMES);
  if (self->kind == GST_CL_SOURCE_LEARNING && self->learned.sums &&
      self->reference.state == GST_CL_REFERENCE_EMPTY &&
      gst_cl_learned_fits(&self->learned, stream, "", "", NULL))
    gst_cl_reference_set_sums(&self->reference, stream->queue, &stream->format, &self->learned);
  return TRUE;
}

/* Learning */

void gst_cl_source_relearn(GstClSource *self) {
  drop_learned(self);
  g_clear_pointer(&self->saved_to, g_free);
  switch_to(self, GST_CL_SOURCE_LEARNING);
}

gboolean gst_cl_source_is_set_aside(const GstClSource *self, GError **why) {
  return self->kind == GST_CL_SOURCE_LEARNING && self->learned.sums &&
         !gst_cl_learned_fits(
             &self->learned, &self->stream, "The reference",
             "It is kept for frames that fit it. The \"learn\" signal replaces it.", why);
}

gboolean gst_cl_source_count_frame(GstClSource *self, GError **error) {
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

gboolean gst_cl_source_pair(GstClSource *self, GstSample *partner, GError **error) {
  if (self->kind != GST_CL_SOURCE_FRAMES)
    return gst_cl_bad_setting(error,
                              "There are two references: the reference pad, and %s. Use one.",
                              self->kind == GST_CL_SOURCE_FILE ? "a reference file" : "learning");
  if (partner && partner == self->partner)
    return TRUE;

  gst_cl_source_forget_frame(self);
  if (!partner)
    return TRUE;
  if (!gst_cl_intake_take(&self->intakes[self->stream.queue->slot], &self->reference, &self->stream,
                          partner, &self->converted, error))
    return FALSE;
  self->partner = gst_sample_ref(partner);
  return TRUE;
}

void gst_cl_source_forget_frame(GstClSource *self) {
  if (self->kind == GST_CL_SOURCE_FRAMES)
    switch_to(self, GST_CL_SOURCE_FRAMES);
}

/* Ending */

void gst_cl_source_release(GstClSource *self, GstClQueue *queue) {
  switch_to(self, self->kind == GST_CL_SOURCE_LEARNING ? self->kind : GST_CL_SOURCE_UNDECIDED);
  gst_cl_reference_clear(&self->reference, queue);
  gst_cl_frame_release(queue, &self->converted);
  for (guint i = 0; i < G_N_ELEMENTS(self->intakes); i++)
    gst_cl_intake_clear(&self->intakes[i]);
}

void gst_cl_source_stop(GstClSource *self) {
  drop_learned(self);
  switch_to(self, GST_CL_SOURCE_UNDECIDED);
  g_clear_pointer(&self->warning, g_free);
  self->was_unset = FALSE;
}

void gst_cl_source_finalize(GstClSource *self) {
  g_clear_pointer(&self->saved_to, g_free);
}
