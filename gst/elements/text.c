/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cltext
 *
 * Reads one line of print, such as a date or a lot number (OCR). A frame fails if there is no text,
 * or if a character is doubtful.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cltext model=recogniser.onnx roi=100,200,400,60 ! clreport ! fakesink
 * ]|
 */
#include "base/depth.h"
#include "base/reader.h"
#include "results/fields.h"
#include "vision/text/recogniser.h"

G_DECLARE_FINAL_TYPE(GstClText, gst_cl_text, GST, CL_TEXT, GstClReader)

struct _GstClText {
  GstClReader parent;
  gchar *model, *dictionary, *characters;
  gdouble min_confidence;
  gint bit_depth;

  GstClRecogniser *recogniser;
  GstClResize resize;
  GstClBuffer tensor;
};

G_DEFINE_TYPE(GstClText, gst_cl_text, GST_TYPE_CL_READER)
GST_ELEMENT_REGISTER_DEFINE(cltext, "cltext", GST_RANK_NONE, gst_cl_text_get_type())

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClText *self = GST_CL_TEXT(base);
  GST_CL_TRANSFORM_CLASS(gst_cl_text_parent_class)->setting_applied(base, field, pspec);
  if (field == &self->model || field == &self->dictionary)
    g_clear_pointer(&self->recogniser, gst_cl_recogniser_free);
}

static gboolean load(GstClText *self, GError **error) {
  if (!self->model)
    return gst_cl_bad_setting(error, "Set model to the ONNX file of a PP-OCR recogniser, such as "
                                     "PaddlePaddle/PP-OCRv6_small_rec_onnx on Hugging Face.");
  if (!self->recogniser)
    self->recogniser = gst_cl_recogniser_new(
        self->model, self->dictionary, g_strcmp0(self->parent.parent.device, "cpu") != 0, error);
  return self->recogniser &&
         gst_cl_recogniser_set_alphabet(self->recogniser, self->characters, error);
}

static gboolean check(GstClTransform *base, GError **error) {
  g_clear_pointer(&GST_CL_TEXT(base)->recogniser, gst_cl_recogniser_free);
  return GST_CL_TRANSFORM_CLASS(gst_cl_text_parent_class)->check(base, error) &&
         load(GST_CL_TEXT(base), error);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClText *self = GST_CL_TEXT(filter);
  return ((GstClFilterClass *)gst_cl_text_parent_class)->configure(filter, error) &&
         load(self, error) &&
         gst_cl_recogniser_fit(self->recogniser, self->parent.area, &self->resize, error);
}

static void release(GstClFilter *filter) {
  gst_cl_buffer_release(&GST_CL_TEXT(filter)->tensor);
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClText *self = GST_CL_TEXT(filter);
  *(gfloat **)task->notes = gst_cl_resize_to_tensor(
      task->queue, &self->resize, task->in,
      gst_cl_white_of_frame(filter, task->buffer, self->bit_depth),
      self->recogniser->session->input.sides[1] == 1 ? "G" : "BGR", &self->tensor);
  return TRUE;
}

/* Whether a gap is read as a space varies, and must not make a serial number new. */
static void judge(GstClText *self, GstClResult *result, const gchar *text) {
  g_autoptr(GString) serial = g_string_new(text);
  g_string_replace(serial, " ", "", 0);
  gst_cl_reader_judge(&self->parent, result, NULL, text, serial->str);
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClText *self = GST_CL_TEXT(filter);
  const GstClSession *session = self->recogniser->session;
  gfloat *input = *(gfloat **)task->notes;
  GstClTextLine line;
  g_autoptr(GError) failure = NULL;
  gst_cl_reader_begin(&self->parent, task->result);
  if (!gst_cl_recogniser_read(self->recogniser, input, self->resize.width, &line, &failure)) {
    gst_cl_result_blind(task->result, "%s", failure->message);
    return TRUE;
  }

  g_autofree gchar *text = line.text, *doubt = line.doubt;
  gst_structure_set(task->result->fields, "text", G_TYPE_STRING, text, "confidence", G_TYPE_DOUBLE,
                    *text ? line.confidence : 0, "provider", G_TYPE_STRING, session->provider,
                    NULL);
  const GstVideoRectangle area = self->parent.area;
  gst_cl_fields_set_numbers(task->result->fields, "roi",
                            (gdouble[]){area.x, area.y, area.w, area.h}, 4);
  if (!*text)
    gst_cl_result_break(task->result, "no text could be read");
  else if (line.confidence < self->min_confidence)
    gst_cl_result_break(task->result, "read \"%s\", but %s", text, doubt);
  else
    judge(self, task->result, text);
  return TRUE;
}

static void finalize(GObject *object) {
  g_clear_pointer(&GST_CL_TEXT(object)->recogniser, gst_cl_recogniser_free);
  G_OBJECT_CLASS(gst_cl_text_parent_class)->finalize(object);
}

static void gst_cl_text_init(GstClText *self) {
}

static void gst_cl_text_class_init(GstClTextClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class.parent;
  filter_class->colour_use = GST_CL_COLOUR_IF_ANY;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->collect = collect;
  filter_class->release = release;
  filter_class->notes_size = sizeof(gfloat *);
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  G_OBJECT_CLASS(klass)->finalize = finalize;
  gst_cl_filter_class_add_channel(klass, TRUE);
  gst_cl_analyser_class_set_kind(klass, "text");
  gst_cl_analyser_class_add_fields(klass, "confidence", NULL);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_cl_class_set_usual(klass, "model dictionary match characters");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Text reader", "Filter/Analyzer/Video",
      "Reads and checks a line of print, such as a date (OCR)", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClText, model,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "model", "Model",
                                   "The ONNX file of a PP-OCR recogniser", GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClText, dictionary,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "dictionary", "Dictionary",
                                   "The model's characters, if neither it nor an inference.yml "
                                   "beside it lists them",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClText, characters,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "characters", "Characters",
                                   "The only characters that the text may have, such as \"0-9/\"",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClText, min_confidence,
                 g_param_spec_double("min-confidence", "Minimum confidence",
                                     "A character that is less certain than this fails the frame",
                                     0, 1, 0.8, GST_CL_LIVE));
  gst_cl_install(klass, GstClText, bit_depth, gst_cl_white_param());
}
