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
#include <errno.h>
#include <unistd.h>

#include "base/transform.h"
#include "files/linefile.h"
#include "results/fields.h"
#include "results/json.h"
#include "results/missed.h"
#include "results/result.h"
#include "results/verdict.h"

#define CAPS "video/x-raw(ANY); video/x-bayer"
#define MAX_HELD_GAPS 1000
#define LOSS_WARNING_INTERVAL (10 * G_TIME_SPAN_SECOND)

enum { FORWARD_ALL, FORWARD_FAILED, FORWARD_PASSED };

G_DECLARE_FINAL_TYPE(GstClReport, gst_cl_report, GST, CL_REPORT, GstClTransform)

struct _GstClReport {
  GstClTransform parent;
  gchar *location, *source;
  gboolean append;
  gint allowed, debounce, forward;

  GstClLineFile *file;
  gchar *file_location;
  gchar *doubt; /* why `location` is not that file */
  gint width, height;
  guint64 frame;
  GstClMissed missed;
  gint64 next_loss_warning;
  gboolean alarm;
  gint contrary_frames; /* in a row, that speak for changing the alarm */
  GstBuffer *gap_token; /* each GAP event that still exists has a reference */
};

G_DEFINE_TYPE(GstClReport, gst_cl_report, GST_TYPE_CL_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(clreport, "clreport", GST_RANK_NONE, gst_cl_report_get_type())

G_DEFINE_ENUM_TYPE(GstClReportForward, gst_cl_report_forward, {FORWARD_ALL, "Every frame", "all"},
                   {FORWARD_FAILED, "Frames whose verdict is fail", "failed"},
                   {FORWARD_PASSED, "Frames whose verdict is pass", "passed"})

static guint line_signal;

#define PARENT(type) ((type *)gst_cl_report_parent_class)

/* The file */

/* Opening it could empty it, or end a pipe's reader. */
static gboolean check(GstClTransform *base, GError **error) {
  const gchar *location = GST_CL_REPORT(base)->location;
  if (!location || g_str_equal(location, "-"))
    return TRUE;
  g_autofree gchar *folder = g_path_get_dirname(location);
  if (g_file_test(location, G_FILE_TEST_IS_DIR))
    errno = EISDIR;
  else if (access(location, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK) == 0))
    return TRUE;
  const gchar *cause = g_strerror(errno);
  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
              "The report \"%s\" cannot be written: %s.", location, cause);
  return FALSE;
}

static void close_file(GstClReport *self) {
  g_clear_pointer(&self->file, gst_cl_line_file_close);
  g_clear_pointer(&self->file_location, g_free);
}

static gboolean follow_location(GstClReport *self, GError **error) {
  GstClLineFile *file = NULL;
  if (g_strcmp0(self->location, self->file_location) == 0)
    return TRUE;
  if (self->location && !(file = gst_cl_line_file_open(self->location, self->append, error)))
    return FALSE;
  close_file(self);
  self->file = file;
  self->file_location = g_strdup(self->location);
  return TRUE;
}

/* Until a new location can be opened, lines go to the old one, and no frame passes. */
static void follow_location_or_doubt(GstClReport *self) {
  g_autoptr(GError) error = NULL;
  if (follow_location(self, &error)) {
    g_clear_pointer(&self->doubt, g_free);
    return;
  }
  g_autofree gchar *name = gst_element_get_name(self);
  g_autofree gchar *cause = g_utf8_make_valid(error->message, -1);
  if (!self->doubt)
    GST_ELEMENT_WARNING(self, RESOURCE, OPEN_WRITE, ("No frame will pass: %s", cause), (NULL));
  g_free(self->doubt);
  g_autofree gchar *doubt = g_strdup_printf("%s: %s", name, cause);
  self->doubt = g_utf8_make_valid(doubt, -1);
}

/* The stream */

static gboolean start(GstBaseTransform *base) {
  GstClReport *self = GST_CL_REPORT(base);
  g_autoptr(GError) error = NULL;
  if (!follow_location(self, &error)) {
    gst_cl_post_error(self, error);
    return FALSE;
  }
  self->frame = 0;
  self->missed = (GstClMissed){0};
  self->next_loss_warning = 0;
  self->alarm = FALSE;
  self->contrary_frames = 0;
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  GstClReport *self = GST_CL_REPORT(base);
  close_file(self);
  g_clear_pointer(&self->doubt, g_free);
  return TRUE;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  GstClReport *self = GST_CL_REPORT(base);
  return gst_structure_get(gst_caps_get_structure(in, 0), "width", G_TYPE_INT, &self->width,
                           "height", G_TYPE_INT, &self->height, NULL);
}

/* Encoders keep every event until their next frame, and the next reject may be days away. So no
 * more gaps are sent while that many are held. */
static void push_gap(GstClReport *self, GstEvent *taken) {
  g_autoptr(GstEvent) gap = taken;
  if (GST_MINI_OBJECT_REFCOUNT_VALUE(self->gap_token) > MAX_HELD_GAPS)
    return;
  gst_mini_object_set_qdata(GST_MINI_OBJECT(gap), g_type_qname(G_OBJECT_TYPE(self)),
                            gst_buffer_ref(self->gap_token), (GDestroyNotify)gst_mini_object_unref);
  gst_pad_push_event(GST_BASE_TRANSFORM_SRC_PAD(self), g_steal_pointer(&gap));
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClReport *self = GST_CL_REPORT(base);
  gst_cl_missed_note_event(&self->missed, event);
  if (GST_EVENT_TYPE(event) != GST_EVENT_GAP)
    return PARENT(GstBaseTransformClass)->sink_event(base, event);
  push_gap(self, gst_event_make_writable(event));
  return TRUE;
}

/* Frames */

static guint64 count_missed(GstClReport *self, GstBuffer *buffer) {
  const guint64 missed = gst_cl_missed_count(&self->missed, buffer);
  if (missed > 0 && g_get_monotonic_time() >= self->next_loss_warning) {
    self->next_loss_warning = g_get_monotonic_time() + LOSS_WARNING_INTERVAL;
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("Frames are being missed, and have no verdict: %" G_GUINT64_FORMAT
                         " before frame %" G_GUINT64_FORMAT ".",
                         missed, self->frame),
                        (NULL));
  }
  return missed;
}

/* Returns whether the alarm changed. */
static gboolean update_alarm(GstClReport *self, GstClVerdict verdict) {
  const GstClVerdict contrary = self->alarm ? GST_CL_VERDICT_PASS : GST_CL_VERDICT_FAIL;
  self->contrary_frames = verdict == contrary ? self->contrary_frames + 1 : 0;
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

static void set_reasons(GstStructure *fields, GstBuffer *buffer) {
  g_autofree gchar **reasons = gst_cl_buffer_get_reasons(buffer);
  for (gchar **reason = reasons; *reason; reason++) {
    GValue text = G_VALUE_INIT;
    g_value_take_string(g_value_init(&text, G_TYPE_STRING), *reason);
    gst_cl_fields_append(fields, GST_CL_FIELD("reasons"), &text);
  }
}

/* It borrows the buffer's results. */
static GstStructure *describe_frame(const GstClReport *self, GstBuffer *buffer,
                                    GstClVerdict verdict, guint64 missed) {
  GstStructure *fields = gst_structure_new_empty("line");
  g_autofree gchar *now = format_now();
  set_source(self, fields);
  gst_structure_set(fields, "frame", G_TYPE_UINT64, self->frame, "pts", G_TYPE_UINT64,
                    GST_BUFFER_PTS(buffer), "time", G_TYPE_STRING, now, "width", G_TYPE_INT,
                    self->width, "height", G_TYPE_INT, self->height, "verdict", G_TYPE_STRING,
                    gst_cl_verdict_get_name(verdict), "alarm", G_TYPE_BOOLEAN, self->alarm, NULL);
  if (!GST_BUFFER_PTS_IS_VALID(buffer))
    gst_structure_set(fields, "pts", G_TYPE_STRING, NULL, NULL);
  if (missed > 0)
    gst_structure_set(fields, "missed", G_TYPE_UINT64, missed, NULL);
  set_reasons(fields, buffer);

  GValue results = G_VALUE_INIT;
  gst_value_array_init(&results, 0);
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++) {
    GValue result = G_VALUE_INIT;
    g_value_set_static_boxed(g_value_init(&result, GST_TYPE_STRUCTURE),
                             gst_cl_buffer_get_result(buffer, i));
    gst_value_array_append_and_take_value(&results, &result);
  }
  gst_structure_take_value(fields, "results", &results);
  return fields;
}

static gboolean is_flushing(gpointer pad) {
  GST_OBJECT_LOCK(pad);
  const gboolean flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

static GstFlowReturn report(GstClReport *self, GstBuffer *buffer, GstClVerdict verdict,
                            guint64 missed) {
  if (!self->file && !g_signal_has_handler_pending(self, line_signal, 0, FALSE))
    return GST_FLOW_OK;
  g_autoptr(GstStructure) fields = describe_frame(self, buffer, verdict, missed);
  if (self->file) {
    GError *error = NULL;
    g_autoptr(GString) line = gst_cl_json_line(fields);
    const GstFlowReturn flow = gst_cl_line_file_write(self->file, line, is_flushing,
                                                      GST_BASE_TRANSFORM_SINK_PAD(self), &error);
    if (flow != GST_FLOW_OK)
      return error ? gst_cl_transform_fail(self, error) : flow;
  }
  g_signal_emit(self, line_signal, 0, fields);
  return GST_FLOW_OK;
}

/* With the usual policy, a frame goes on as the same buffer, even if it is shared. */
static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *in, GstBuffer **out) {
  GstClReport *self = GST_CL_REPORT(base);
  follow_location_or_doubt(self);
  *out = in;
  if (!gst_cl_buffer_has_policy(in, self->allowed, self->doubt)) {
    *out = gst_buffer_is_writable(in) ? in : gst_buffer_copy(in);
    gst_cl_buffer_set_policy(*out, self->allowed, self->doubt);
  }
  return GST_FLOW_OK;
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  GstClReport *self = GST_CL_REPORT(base);
  const GstClVerdict verdict = gst_cl_buffer_get_verdict(buffer);
  if (update_alarm(self, verdict))
    post_alarm(self, buffer);
  const GstFlowReturn flow = report(self, buffer, verdict, count_missed(self, buffer));
  if (flow != GST_FLOW_OK)
    return flow;
  self->frame++;

  if (self->forward == FORWARD_ALL ||
      verdict == (self->forward == FORWARD_FAILED ? GST_CL_VERDICT_FAIL : GST_CL_VERDICT_PASS))
    return GST_FLOW_OK;
  push_gap(self, gst_cl_gap_new(buffer, &base->segment));
  return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static void finalize(GObject *object) {
  gst_buffer_unref(GST_CL_REPORT(object)->gap_token);
  PARENT(GObjectClass)->finalize(object);
}

static void gst_cl_report_init(GstClReport *self) {
  self->gap_token = gst_buffer_new();
  gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_cl_report_class_init(GstClReportClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  G_OBJECT_CLASS(klass)->finalize = finalize;
  base_class->start = start;
  base_class->stop = stop;
  base_class->set_caps = set_caps;
  base_class->sink_event = sink_event;
  base_class->prepare_output_buffer = prepare_output_buffer;
  klass->parent_class.check = check;
  base_class->transform_ip = transform_ip;
  gst_cl_transform_class_add_pads(klass, CAPS, CAPS);
  gst_cl_class_set_role(klass, GST_CL_ROLE_REPORT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Inspection report", "Filter/Analyzer/Video",
      "Gives each frame a verdict from the results of the detectors upstream, writes it as a line "
      "of JSON, and posts \"clinspect-alarm\" messages",
      GST_CL_AUTHOR);

  /* Each frame's line as a structure, in the streaming thread, before the frame goes on. */
  line_signal = g_signal_new("line", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                             NULL, G_TYPE_NONE, 1, GST_TYPE_STRUCTURE | G_SIGNAL_TYPE_STATIC_SCOPE);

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
                                  "Forgive this many small faults, in all results together", 0,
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
