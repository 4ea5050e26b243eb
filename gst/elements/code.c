/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clcode
 *
 * Reads barcodes, Data Matrix and QR codes. A frame without one fails.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clcode formats=datamatrix unique=true ! clreport ! fakesink
 * ]|
 */
#include "base/reader.h"
#include "results/fields.h"
#include "vision/code/gs1.h"
#include "vision/code/search.h"

#define MOST_CODES 255 /* in one picture, for zxing-cpp */

G_DECLARE_FINAL_TYPE(GstClCode, gst_cl_code, GST, CL_CODE, GstClReader)

struct _GstClCode {
  GstClReader parent;
  gchar *formats;
  gint timeout;

  GstClCodeSearch search;
};

G_DEFINE_TYPE(GstClCode, gst_cl_code, GST_TYPE_CL_READER)
GST_ELEMENT_REGISTER_DEFINE(clcode, "clcode", GST_RANK_NONE, gst_cl_code_get_type())

static gboolean check(GstClTransform *base, GError **error) {
  GstClDecoder decoder = {0};
  const gboolean works = GST_CL_TRANSFORM_CLASS(gst_cl_code_parent_class)->check(base, error) &&
                         gst_cl_code_formats_parse(GST_CL_CODE(base)->formats, error) &&
                         gst_cl_decoder_start(&decoder, error);
  gst_cl_decoder_stop(&decoder);
  return works;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClCode *self = GST_CL_CODE(filter);
  const guint32 formats = gst_cl_code_formats_parse(self->formats, error);
  if (!formats || !((GstClFilterClass *)gst_cl_code_parent_class)->configure(filter, error))
    return FALSE;
  gst_cl_code_search_configure(&self->search, self->parent.area, formats);
  return gst_cl_decoder_start(&self->search.decoder, error);
}

static void release(GstClFilter *filter) {
  gst_cl_code_search_clear(&GST_CL_CODE(filter)->search);
}

static gboolean warm_up(GstClFilter *filter, GstClTask *task, GError **error) {
  gst_cl_code_search_warm_up(&GST_CL_CODE(filter)->search, task->queue, task->in);
  return TRUE;
}

/* The fewest codes, but at least one, that the rules allow. If they allow only none, that is 1. */
static guint count_wanted(const GstClRules *rules) {
  for (guint count = 1; rules && count <= MOST_CODES; count++)
    if (gst_cl_rules_hold_throughout(rules, "count", count, count))
      return count;
  return 1;
}

static GstVideoRectangle box_around(const GstClDecoded *code, GstVideoRectangle area) {
  gint left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
  for (gint i = 0; i < 4; i++) {
    const gint x = CLAMP((gint)lround(creal(code->corners[i])), area.x, area.x + area.w - 1);
    const gint y = CLAMP((gint)lround(cimag(code->corners[i])), area.y, area.y + area.h - 1);
    left = MIN(left, x), right = MAX(right, x);
    top = MIN(top, y), bottom = MAX(bottom, y);
  }
  return (GstVideoRectangle){left, top, right - left + 1, bottom - top + 1};
}

/* A label may carry its number in two formats. Twice in one format, it is on two parts. */
static gboolean is_second_format(const GArray *codes, const GstClDecoded *code) {
  gboolean is_known = FALSE;
  for (const GstClDecoded *other = (const GstClDecoded *)codes->data; other < code; other++) {
    if (g_str_equal(other->text, code->text) && other->format == code->format)
      return FALSE;
    is_known |= g_str_equal(other->text, code->text);
  }
  return is_known;
}

static void add_code(GstClReader *reader, GstClResult *result, const GArray *codes, guint index) {
  const GstClDecoded *code = &g_array_index(codes, GstClDecoded, index);
  const gchar *format = gst_cl_code_format_name(code->format);
  const double complex *at = code->corners, centre = (at[0] + at[1] + at[2] + at[3]) / 4;
  const gdouble angle = -carg(at[1] - at[0] + at[2] - at[3]) * 180 / G_PI;
  GstStructure *detection =
      gst_cl_result_add_detection(result, format, box_around(code, reader->area), 1, 1);
  gst_structure_set(detection, "text", G_TYPE_STRING, code->text, "format", G_TYPE_STRING, format,
                    "cx", G_TYPE_DOUBLE, creal(centre), "cy", G_TYPE_DOUBLE, cimag(centre), "angle",
                    G_TYPE_DOUBLE, angle <= -180 ? 180 : angle, NULL);
  for (gint i = 0; i < 4; i++)
    gst_cl_fields_append(
        detection, GST_CL_FIELD("corners"),
        gst_cl_numbers_init(&(GValue)G_VALUE_INIT, (gdouble[]){creal(at[i]), cimag(at[i])}, 2));
  g_autoptr(GstStructure) gs1 = code->is_gs1 ? gst_cl_gs1_parse(code->text) : NULL;
  if (gs1)
    gst_structure_set(detection, "gs1", GST_TYPE_STRUCTURE, gs1, NULL);
  gst_cl_reader_judge(reader, result, detection, code->text,
                      is_second_format(codes, code) ? NULL : code->text);
}

/* All the work is done here, since the device and the decoder take turns. */
static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  GstClCode *self = GST_CL_CODE(filter);
  GstClCodesFound found;
  if (!gst_cl_code_search_run(&self->search, task->queue, task->in,
                              count_wanted(filter->parent.rules),
                              self->timeout * G_TIME_SPAN_MILLISECOND, &found, error))
    return FALSE;

  g_autoptr(GArray) codes = found.codes;
  gst_cl_reader_begin(&self->parent, task->result);
  gst_structure_set(task->result->fields, "attempts", G_TYPE_INT, found.attempts, NULL);
  if (found.timed_out)
    gst_structure_set(task->result->fields, "timed-out", G_TYPE_BOOLEAN, TRUE, NULL);
  for (guint i = 0; i < codes->len; i++)
    add_code(&self->parent, task->result, codes, i);

  const GstClRules *rules = filter->parent.rules;
  if (!found.has_answer)
    gst_cl_result_blind(task->result, "zxing-cpp crashed or hung on every attempt.");
  else if (codes->len == 0 && !(rules && gst_cl_rules_hold_throughout(rules, "count", 0, 0)))
    gst_cl_result_break(task->result, "no code could be read%s",
                        found.timed_out ? " before the timeout" : "");
  return TRUE;
}

static void gst_cl_code_init(GstClCode *self) {
}

static void gst_cl_code_class_init(GstClCodeClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class.parent;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->warm_up = warm_up;
  filter_class->release = release;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_filter_class_add_channel(klass, FALSE);
  gst_cl_analyser_class_set_kind(klass, "code");
  gst_cl_analyser_class_add_fields(klass, "attempts", "cx cy angle");
  gst_cl_analyser_class_want_detections(klass, "count=1..");
  gst_cl_class_set_role(klass, GST_CL_ROLE_MEASURE);
  gst_cl_class_set_usual(klass, "match formats");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Code reader", "Filter/Analyzer/Video",
      "Reads and checks barcodes, Data Matrix and QR codes", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClCode, formats,
                 gst_cl_param_spec(GST_CL_HOLDS_TEXT, "formats", "Formats",
                                   "The kinds of code to read, such as \"datamatrix,ean13\"; by "
                                   "default the common ones",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClCode, timeout,
                 g_param_spec_int("timeout", "Timeout",
                                  "Milliseconds to go on trying, after the preparation that worked "
                                  "last has failed",
                                  0, 60000, 1000, GST_CL_LIVE));
}
