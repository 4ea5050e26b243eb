/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/intake.h"

#include <gst/video/video.h>

#include "cl/error.h"
#include "job/survey.h"
#include "results/verdict.h"

static void read_size(GstSample *frame, gint *width, gint *height) {
  gst_structure_get(gst_caps_get_structure(gst_sample_get_caps(frame), 0), "width", G_TYPE_INT,
                    width, "height", G_TYPE_INT, height, NULL);
}

/* Without results, times or `info`. NULL if the frame cannot be read. */
static GstSample *copy_pixels(GstSample *frame) {
  GstBuffer *from = gst_sample_get_buffer(frame);
  GstCaps *caps = gst_sample_get_caps(frame);
  GstVideoInfo info;
  GstVideoFrame in, out;
  if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") ||
      !gst_video_info_from_caps(&info, caps) ||
      !gst_video_frame_map(&in, &info, from, GST_MAP_READ))
    return NULL;
  g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, info.size, NULL);
  g_autoptr(GstCaps) plain = gst_video_info_to_caps(&info);
  gst_buffer_memset(buffer, 0, 0, info.size);
  if (gst_video_frame_map(&out, &info, buffer, GST_MAP_WRITE)) {
    gst_video_frame_copy(&out, &in);
    gst_video_frame_unmap(&out);
  }
  gst_video_frame_unmap(&in);
  return gst_sample_new(buffer, plain, NULL, NULL);
}

static void find_usual_size(GstClIntake *self) {
  g_autofree gchar *own = g_build_filename(self->job->folder, GST_CL_EXAMPLES_FOLDER, NULL);
  const gchar *folders[] = {own, self->draft->examples};
  for (guint i = 0; !self->width && i < G_N_ELEMENTS(folders); i++) {
    g_autoptr(GPtrArray) examples = gst_cl_examples_list(folders[i]);
    guint index = 0;
    while (folders[i] == own && self->replaces_good && index < examples->len &&
           !gst_cl_example_is_bad(examples->pdata[index]))
      index++;
    g_autofree gchar *path =
        index < examples->len ? g_build_filename(folders[i], examples->pdata[index], NULL) : NULL;
    g_autoptr(GstSample) first = path ? gst_cl_example_load(path, 0, NULL) : NULL;
    if (first)
      read_size(first, &self->width, &self->height);
  }
}

static gboolean keep(GstClIntake *self, GstSample *picture, const gchar *name, gboolean is_bad,
                     gboolean is_one_part, GError **error) {
  gint width = 0, height = 0;
  read_size(picture, &width, &height);
  find_usual_size(self);
  if (self->width && !gst_cl_sizes_fit(width, height, self->width, self->height))
    return gst_cl_bad_setting(error, "%s has %dx%d pixels, but the job's examples have %dx%d.",
                              name, width, height, self->width, self->height);
  g_autofree gchar *example =
      gst_cl_example_save(self->draft->examples, picture, name, is_bad, error);
  if (!example)
    return FALSE;
  GstClCorrection *correction = gst_cl_correction_new(name, self->draft->examples, example);
  correction->is_one_part = is_one_part;
  g_ptr_array_add(self->corrections, correction);
  return TRUE;
}

gboolean gst_cl_intake_add(GstClIntake *self, GstSample *frame, const gchar *name, gboolean is_bad,
                           const GstClKeptPart *kept, GError **error) {
  const GstStructure *info = gst_sample_get_info(frame);
  const gboolean is_video = !info || !gst_structure_has_field(info, "file");
  g_autoptr(GstClDocument) cutting = gst_cl_document_for_cutting(self->job, is_video);
  gint width = 0, height = 0;
  read_size(frame, &width, &height);
  find_usual_size(self);
  if (!cutting || (width == self->width && height == self->height))
    return keep(self, frame, name, is_bad, is_bad || kept, error);

  GstClJob **cutter = &self->cutters[is_video];
  /* No part of the video of good parts is tracked on into that of bad ones. */
  if (is_video && is_bad != self->was_bad)
    g_clear_object(cutter);
  self->was_bad = is_bad;
  if (!*cutter && !(*cutter = gst_cl_draft_start_job(self->draft, cutting, NULL, error)))
    return FALSE;
  g_autoptr(GPtrArray) parts = gst_cl_job_inspect(*cutter, frame, error);
  if (!parts) {
    g_prefix_error(error, "%s: ", name);
    return FALSE;
  }
  const gint only = kept ? gst_cl_parts_find_kept(parts, kept) : -1;
  guint taken = 0;
  for (guint i = 0; i < parts->len; i++) {
    GstSample *cut = gst_cl_part_get_frame(parts->pdata[i]);
    if ((kept && (gint)i != only) || gst_cl_buffer_is_doubted(gst_sample_get_buffer(cut)))
      continue;
    if (taken++ > 0 && is_bad && !is_video)
      return gst_cl_bad_setting(error, "%s shows several parts. Which of them is bad is not known.",
                                name);
    g_autoptr(GstSample) pixels = copy_pixels(cut);
    if (!pixels || !keep(self, pixels, name, is_bad, TRUE, error))
      return FALSE;
  }
  if (taken == 0 && !is_video) {
    GstClCorrection *none =
        gst_cl_correction_new(name, self->draft->examples, is_bad ? "bad/" : "good/");
    none->is_left_out = TRUE;
    none->why = g_strdup("no whole part is found in it");
    g_ptr_array_add(self->corrections, none);
  }
  return TRUE;
}

void gst_cl_intake_clear(GstClIntake *self) {
  g_clear_object(&self->cutters[0]);
  g_clear_object(&self->cutters[1]);
  g_clear_pointer(&self->corrections, g_ptr_array_unref);
}
