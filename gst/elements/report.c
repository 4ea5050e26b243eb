/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clreport
 *
 * Judges each frame by the results on it, writes it down as a line of JSON, and raises an alarm.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clanomaly ! clreport location=results.jsonl debounce=3 ! fakesink
 * ]|
 */
#include "base/transform.h"
#include "files/linefile.h"
#include "results/json.h"
#include "results/result.h"

#define MAX_HELD_GAPS 1000

typedef enum { PASS, FAIL, UNKNOWN } Verdict;
enum { FORWARD_ALL, FORWARD_FAILED, FORWARD_PASSED };

G_DECLARE_FINAL_TYPE(GstClReport, gst_cl_report, GST, CL_REPORT, GstClTransform)

struct _GstClReport {
  GstClTransform parent;
  gchar *location, *source;
  gboolean append;
  gint allowed, debounce, forward;

  GstClLineFile *file;
  gchar *file_location;
  GstVideoInfo info;
  guint64 frame;
  gboolean alarm;
  gint contrary_frames; /* in a row, that speak for changing the alarm */
  GstBuffer *gap_token; /* each GAP event that still exists has a reference */
};

G_DEFINE_TYPE(GstClReport, gst_cl_report, GST_TYPE_CL_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(clreport, "clreport", GST_RANK_NONE, gst_cl_report_get_type())

G_DEFINE_ENUM_TYPE(GstClReportForward, gst_cl_report_forward, {FORWARD_ALL, "Every frame", "all"},
                   {FORWARD_FAILED, "Frames whose verdict is fail", "failed"},
                   {FORWARD_PASSED, "Frames whose verdict is pass", "passed"})

static gboolean follow_location(GstClReport *self, GError **error) {
  if (g_strcmp0(self->location, self->file_location) == 0)
    return TRUE;
  g_clear_pointer(&self->file, gst_cl_line_file_close);
  g_clear_pointer(&self->file_location, g_free);
  if (self->location && !(self->file = gst_cl_line_file_open(self->location, self->append, error)))
    return FALSE;
  self->file_location = g_strdup(self->location);
  return TRUE;
}

static gboolean start(GstBaseTransform *base) {
  GstClReport *self = GST_CL_REPORT(base);
  g_autoptr(GError) error = NULL;
  if (!follow_location(self, &error)) {
    gst_cl_post_error(self, error);
    return FALSE;
  }
  self->frame = 0;
  self->alarm = FALSE;
  self->contrary_frames = 0;
  self->gap_token = gst_buffer_new();
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  GstClReport *self = GST_CL_REPORT(base);
  g_clear_pointer(&self->file, gst_cl_line_file_close);
  g_clear_pointer(&self->file_location, g_free);
  gst_clear_buffer(&self->gap_token);
  return TRUE;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  return gst_video_info_from_caps(&GST_CL_REPORT(base)->info, in);
}

static Verdict judge(const GstClReport *self, GstBuffer *buffer) {
  const guint n_results = gst_cl_buffer_get_n_results(buffer);
  gboolean inspected = n_results > 0;
  gint64 detections = 0;
  for (guint i = 0; i < n_results; i++) {
    const GstStructure *result = gst_cl_buffer_get_result(buffer, i);
    gint count = 0;
    gst_structure_get_int(result, "count", &count);
    detections += count;
    inspected &= g_strcmp0(gst_structure_get_string(result, "status"), "ok") == 0;
  }
  if (detections > self->allowed)
    return FAIL;
  return inspected ? PASS : UNKNOWN;
}

/* Returns whether the alarm changed. */
static gboolean update_alarm(GstClReport *self, Verdict verdict) {
  self->contrary_frames = verdict == (self->alarm ? PASS : FAIL) ? self->contrary_frames + 1 : 0;
  if (self->contrary_frames < self->debounce)
    return FALSE;
  self->alarm = !self->alarm;
  self->contrary_frames = 0;
  return TRUE;
}

static void set_source(const GstClReport *self, GstStructure *fields) {
  g_autofree gchar *text = self->source ? g_utf8_make_valid(self->source, -1) : NULL;
  if (text)
    gst_structure_set(fields, "source", G_TYPE_STRING, text, NULL);
}

static void post_alarm(GstClReport *self, GstBuffer *buffer) {
  GstStructure *fields = gst_structure_new("clinspect-alarm", "alarm", G_TYPE_BOOLEAN, self->alarm,
                                           "frame", G_TYPE_UINT64, self->frame, "timestamp",
                                           G_TYPE_UINT64, GST_BUFFER_PTS(buffer), NULL);
  set_source(self, fields);
  gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
}

static gchar *format_now(void) {
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree gchar *text = g_date_time_format(now, "%FT%T.%f");
  return g_strdup_printf("%.23sZ", text);
}

static GString *describe_frame(const GstClReport *self, GstBuffer *buffer, Verdict verdict) {
  g_autoptr(GstStructure) fields = gst_structure_new_empty("line");
  g_autofree gchar *now = format_now();
  set_source(self, fields);
  gst_structure_set(fields, "frame", G_TYPE_UINT64, self->frame, "pts", G_TYPE_UINT64,
                    GST_BUFFER_PTS(buffer), "time", G_TYPE_STRING, now, "width", G_TYPE_INT,
                    self->info.width, "height", G_TYPE_INT, self->info.height, "verdict",
                    G_TYPE_STRING, ((const gchar *[]){"pass", "fail", "unknown"})[verdict], "alarm",
                    G_TYPE_BOOLEAN, self->alarm, NULL);
  if (!GST_BUFFER_PTS_IS_VALID(buffer))
    gst_structure_set(fields, "pts", G_TYPE_STRING, NULL, NULL);

  GValue results = G_VALUE_INIT;
  gst_value_array_init(&results, 0);
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++) {
    GValue result = G_VALUE_INIT;
    g_value_set_static_boxed(g_value_init(&result, GST_TYPE_STRUCTURE),
                             gst_cl_buffer_get_result(buffer, i));
    gst_value_array_append_and_take_value(&results, &result);
  }
  gst_structure_take_value(fields, "results", &results);
  return gst_cl_json_line(fields);
}

static gboolean is_flushing(gpointer pad) {
  GST_OBJECT_LOCK(pad);
  const gboolean flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

/* Encoders keep every event until their next frame, and the next reject may be days away. So no
 * more gaps are sent while that many are held. */
static void push_gap(GstClReport *self, GstBuffer *buffer) {
  GstBaseTransform *base = GST_BASE_TRANSFORM(self);
  if (GST_MINI_OBJECT_REFCOUNT_VALUE(self->gap_token) > MAX_HELD_GAPS)
    return;

  GstEvent *gap = gst_event_new_gap(GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer)
                                                                    : base->segment.start,
                                    GST_BUFFER_DURATION(buffer));
  gst_mini_object_set_qdata(GST_MINI_OBJECT(gap), g_type_qname(G_OBJECT_TYPE(self)),
                            gst_buffer_ref(self->gap_token), (GDestroyNotify)gst_mini_object_unref);
  gst_pad_push_event(base->srcpad, gap);
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  GstClReport *self = GST_CL_REPORT(base);
  const Verdict verdict = judge(self, buffer);
  if (update_alarm(self, verdict))
    post_alarm(self, buffer);

  GError *error = NULL;
  if (!follow_location(self, &error))
    return gst_cl_transform_fail(self, error);
  if (self->file) {
    g_autoptr(GString) line = describe_frame(self, buffer, verdict);
    GstFlowReturn flow =
        gst_cl_line_file_write(self->file, line, is_flushing, base->sinkpad, &error);
    if (flow != GST_FLOW_OK)
      return error ? gst_cl_transform_fail(self, error) : flow;
  }
  self->frame++;

  if (self->forward == FORWARD_ALL || verdict == (self->forward == FORWARD_FAILED ? FAIL : PASS))
    return GST_FLOW_OK;
  push_gap(self, buffer);
  return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static void gst_cl_report_init(GstClReport *self) {
  gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_cl_report_class_init(GstClReportClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  base_class->start = start;
  base_class->stop = stop;
  base_class->set_caps = set_caps;
  base_class->transform_ip = transform_ip;
  gst_cl_transform_class_add_pads(klass, "video/x-raw(ANY)", "video/x-raw(ANY)");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Inspection report", "Filter/Analyzer/Video",
      "Gives each frame a verdict from the results of the detectors upstream, writes it as a line "
      "of JSON, and posts \"clinspect-alarm\" messages",
      GST_CL_AUTHOR);

  gst_cl_install(klass, GstClReport, location,
                 g_param_spec_string("location", "Location",
                                     "The file for the JSON lines; - is standard output (use "
                                     "gst-launch-1.0 -q), and empty is none. It can be rotated",
                                     "-", GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClReport, append,
                 g_param_spec_boolean("append", "Append",
                                      "Keep the lines that the file already has", TRUE,
                                      GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClReport, source,
                 g_param_spec_string("source", "Source",
                                     "A name for the camera, written in each line and alarm", NULL,
                                     GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClReport, allowed,
                 g_param_spec_int("allowed", "Allowed",
                                  "A frame fails with more detections than this, in all results", 0,
                                  G_MAXINT, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClReport, debounce,
                 g_param_spec_int("debounce", "Debounce",
                                  "The alarm rises after this many failed frames in a row, and "
                                  "clears after as many passed ones",
                                  1, G_MAXINT, 1, GST_CL_LIVE));
  gst_cl_install(klass, GstClReport, forward,
                 g_param_spec_enum("forward", "Forward",
                                   "Which frames go on; the others become GAP events",
                                   gst_cl_report_forward_get_type(), FORWARD_ALL, GST_CL_LIVE));
}
