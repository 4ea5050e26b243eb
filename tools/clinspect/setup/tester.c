/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/tester.h"

#include "cli.h"
#include "job/examples.h"
#include "setup/catalogue.h"

static void clear_job(struct BuiltJob *kept) {
  g_clear_pointer(&kept->text, g_free);
  g_clear_object(&kept->job);
  g_clear_error(&kept->error);
}

void tester_clear(Tester *self) {
  for (guint i = 0; i < 4; i++)
    clear_job(&self->jobs[i / 2][i % 2]);
}

static gboolean unset(GstClDocument *job, const gchar *group, const GstClSetting *setting,
                      gconstpointer unused, GError **error) {
  return gst_cl_document_set(job, group, setting->key, NULL, error);
}

/* Trying writes no file, and may see one serial number any number of times. */
static GstClJob *get_job(struct BuiltJob *kept, GstClDocument *document, GError **error) {
  g_autofree gchar *text = gst_cl_document_to_text(document);
  if (g_strcmp0(text, kept->text) != 0) {
    g_autoptr(GstClJob) old = g_steal_pointer(&kept->job); /* it keeps the device open meanwhile */
    clear_job(kept);
    g_autoptr(GstClDocument) copy = gst_cl_document_copy(document);
    copy->may_only_measure = TRUE;
    catalogue_visit(copy, GST_CL_HOLDS_OUTPUT_FILE, unset, NULL, NULL);
    for (guint i = 0; i < copy->groups->len; i++)
      gst_cl_document_set(copy, ((GstClGroup *)copy->groups->pdata[i])->name, "unique", NULL, NULL);
    kept->text = g_steal_pointer(&text);
    kept->job = gst_cl_job_new(copy, NULL, NULL, &kept->error);
  }
  if (kept->error)
    g_propagate_error(error, g_error_copy(kept->error));
  return kept->job;
}

static GstPadProbeReturn catch_frame(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  GstSample **view = data;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  if (!*view)
    *view = gst_sample_new(probe->data, caps, NULL, NULL);
  return GST_PAD_PROBE_OK;
}

static GPtrArray *inspect(GstClJob *job, GstSample *picture, const gchar *group, GstSample **view,
                          GError **error) {
  g_autoptr(GstElement) element =
      group ? gst_bin_get_by_name(gst_cl_job_get_elements(job), group) : NULL;
  g_autoptr(GstPad) pad = element ? gst_element_get_static_pad(element, "sink") : NULL;
  const gulong probe =
      pad ? gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, catch_frame, view, NULL) : 0;
  GPtrArray *parts = gst_cl_job_inspect(job, picture, error);
  if (probe)
    gst_pad_remove_probe(pad, probe);
  if (!*view && parts && parts->len > 0)
    *view = gst_sample_ref(gst_cl_part_get_frame(parts->pdata[0]));
  return parts;
}

/* Returns a copy of the job with its first `count` groups, and with [job]. */
static GstClDocument *copy_start(const GstClDocument *job, guint count) {
  GstClDocument *start = gst_cl_document_copy(job);
  for (guint i = job->groups->len; i-- > count;)
    if (job->groups->pdata[i] != gst_cl_document_find(job, "job"))
      g_ptr_array_remove_index(start->groups, i);
  return start;
}

/* A tool that does not start is mended by drawing, so its picture is needed all the more. */
static void view_without(struct BuiltJob *kept, const GstClDocument *job, GstSample *picture,
                         const gchar *group, GstSample **view) {
  guint index = 0;
  if (!g_ptr_array_find(job->groups, gst_cl_document_find(job, group), &index))
    return;
  g_autoptr(GstClDocument) before = copy_start(job, index);
  GstClJob *shorter = get_job(kept, before, NULL);
  g_autoptr(GPtrArray) parts = shorter ? inspect(shorter, picture, NULL, view, NULL) : NULL;
}

static JsonArray *describe_parts(const GPtrArray *parts) {
  JsonArray *lines = parts ? json_array_new() : NULL;
  for (guint i = 0; parts && i < parts->len; i++) {
    g_autofree gchar *line = gst_cl_part_to_json(parts->pdata[i]);
    json_array_add_element(lines, json_from_string(line, NULL));
  }
  return lines;
}

JsonArray *tester_measure(Tester *self, const GstClDocument *job, GstSample *example,
                          const gchar *group, GError **error) {
  g_autoptr(GstClDocument) whole = gst_cl_document_for_examples(job);
  guint index = whole->groups->len;
  g_ptr_array_find(whole->groups, gst_cl_document_find(whole, group), &index);
  g_autoptr(GstClDocument) needed = copy_start(whole, index + 1);
  for (guint i = index; i-- > 0;) {
    const GstClGroup *earlier = whole->groups->pdata[i];
    if ((gst_cl_group_is(earlier, "clnovelty") || gst_cl_group_is(earlier, "clclassify")) &&
        !gst_cl_document_get(whole, earlier->name, "output"))
      gst_cl_document_remove(needed, earlier->name);
  }
  GstClJob *built = get_job(&self->jobs[0][1], needed, error);
  g_autoptr(GPtrArray) parts = built ? gst_cl_job_inspect(built, example, error) : NULL;
  return describe_parts(parts);
}

GstSample *tester_cut_out(Tester *self, const GstClDocument *job, GstSample *frame,
                          GError **error) {
  g_autoptr(GstClDocument) cutting = gst_cl_document_for_cutting(job, FALSE);
  if (!cutting)
    return gst_sample_ref(frame);
  GstClJob *built = get_job(&self->jobs[1][1], cutting, error);
  g_autoptr(GPtrArray) parts = built ? gst_cl_job_inspect(built, frame, error) : NULL;
  for (guint i = parts ? parts->len : 0; i-- > 0;)
    if (gst_cl_part_get_verdict(parts->pdata[i]) != GST_CL_VERDICT_PASS)
      g_ptr_array_remove_index(parts, i);
  if (!parts)
    return NULL;
  if (parts->len != 1) {
    cli_fail(error, "An example on a belt needs one part wholly in view, and this picture has %u.",
             parts->len);
    return NULL;
  }
  /* Without the frame's `info`, which would name the whole picture's file. */
  GstSample *part = gst_cl_part_get_frame(parts->pdata[0]);
  return gst_sample_new(gst_sample_get_buffer(part), gst_sample_get_caps(part), NULL, NULL);
}

JsonArray *tester_try(Tester *self, const GstClDocument *job, GstSample *picture,
                      gboolean is_example, const gchar *group, GstSample **view, GError **error) {
  g_autoptr(GstClDocument) document =
      is_example ? gst_cl_document_for_examples(job) : gst_cl_document_for_pictures(job);
  struct BuiltJob *kept = self->jobs[!is_example && gst_cl_document_is_belt(job)];
  GstClJob *built = get_job(&kept[0], document, error);
  g_autoptr(GPtrArray) parts = built ? inspect(built, picture, group, view, error) : NULL;
  if (!*view && !parts)
    view_without(&kept[1], document, picture, group, view);
  if (!*view)
    *view = gst_sample_ref(picture);
  return describe_parts(parts);
}
