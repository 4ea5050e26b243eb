/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cltrack
 *
 * Follows the detections of the last result from frame to frame, gives each a number that lasts,
 * and counts those that pass a line. It reads no pixels and needs no device.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clhealth ! clthreshold high=128 output=input ! cltrack line=x=320 \
 *     ! clfixture size=200x200 ! clreport ! fakesink
 * ]|
 */
#include "base/analyser.h"
#include "base/numbers.h"
#include "results/fields.h"
#include "results/outage.h"
#include "vision/track/tracker.h"
#include "vision/track/watch.h"

/* An outage that comes back within so many frames, with no part in between, is still the same. */
#define OUTAGE_PAUSE 30

G_DECLARE_FINAL_TYPE(GstClTrack, gst_cl_track, GST, CL_TRACK, GstClAnalyser)

struct _GstClTrack {
  GstClAnalyser parent;
  gchar *line;
  gdouble max_distance;
  gint patience;

  GstClTracker *tracker;
  GstClTrackerSettings settings;
  gboolean line_is_read;
  gint size[2]; /* that the last result refers to; written under the object lock */
  GArray *detections;
  GstClockTime last_time, last_duration;
  gint outage_cover; /* frames for which the last crossing still stands for any outage */
  gboolean warned_of_loss;
};

G_DEFINE_TYPE(GstClTrack, gst_cl_track, GST_TYPE_CL_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE(cltrack, "cltrack", GST_RANK_NONE, gst_cl_track_get_type())

/* Settings */

/* A `size` of 0 is not known yet. */
static gboolean read_line(GstClTrack *self, const gint size[2], GError **error) {
  self->settings.normal = 0;
  if (!self->line)
    return TRUE;

  g_auto(GStrv) parts = g_strsplit(self->line, "=", 2);
  const gint axis = g_str_equal(g_strstrip(parts[0]), "y");
  gdouble position;
  if ((!axis && !g_str_equal(parts[0], "x")) || !parts[1] ||
      !gst_cl_parse_numbers(parts[1], &position, 1))
    return gst_cl_bad_setting(
        error, "The line is \"%s\". Use x=N for an upright line, or y=N for a level one.",
        self->line);
  if (size[axis] && (position <= 0 || position >= size[axis] - 1))
    return gst_cl_bad_setting(
        error, "The line \"%s\" is not inside the %dx%d frame, so nothing could cross it.",
        self->line, size[0], size[1]);
  self->settings.normal = axis ? I : 1;
  self->settings.line = position;
  return TRUE;
}

static gboolean check(GstClTransform *base, GError **error) {
  return GST_CL_TRANSFORM_CLASS(gst_cl_track_parent_class)->check(base, error) &&
         read_line(GST_CL_TRACK(base), (gint[]){0, 0}, error);
}

static gboolean try_out(GstClTransform *copy, GstClTransform *original, GError **error) {
  GST_OBJECT_LOCK(original);
  const gint size[2] = {GST_CL_TRACK(original)->size[0], GST_CL_TRACK(original)->size[1]};
  GST_OBJECT_UNLOCK(original);
  return read_line(GST_CL_TRACK(copy), size, error);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GST_CL_TRANSFORM_CLASS(gst_cl_track_parent_class)->setting_applied(base, field, pspec);
  GST_CL_TRACK(base)->line_is_read = FALSE;
}

static void adopt_size(GstClTrack *self, gint width, gint height) {
  if (width == self->size[0] && height == self->size[1])
    return;
  GST_OBJECT_LOCK(self);
  self->size[0] = width;
  self->size[1] = height;
  GST_OBJECT_UNLOCK(self);
  self->settings.size = CMPLX(width, height);
  self->line_is_read = FALSE;
}

/* Frames */

/* More than 1 where timestamps show that frames were dropped. */
static gdouble count_steps(GstClTrack *self, GstBuffer *buffer) {
  const GstClockTime time = GST_BUFFER_PTS(buffer);
  gdouble steps = 1;
  if (GST_CLOCK_TIME_IS_VALID(time) && time > self->last_time && self->last_duration > 0)
    steps = round((gdouble)(time - self->last_time) / (gdouble)self->last_duration);
  self->last_time = time;
  self->last_duration = GST_BUFFER_DURATION(buffer);
  return MAX(steps, 1);
}

static GstClBox box_of(const GstStructure *detection) {
  const GstClVector low = CMPLX(GST_CL_NUMBER_OF(detection, "x"), GST_CL_NUMBER_OF(detection, "y"));
  const GstClVector size =
      CMPLX(GST_CL_NUMBER_OF(detection, "width"), GST_CL_NUMBER_OF(detection, "height"));
  const gdouble cx = GST_CL_NUMBER_OF(detection, "cx"), cy = GST_CL_NUMBER_OF(detection, "cy");
  return (GstClBox){isfinite(cx + cy) ? CMPLX(cx, cy) : low + (size - CMPLX(1, 1)) / 2, low,
                    low + size};
}

static void follow_detections(GstClTrack *self, GstBuffer *buffer, GstStructure *result) {
  const guint count =
      self->line && gst_cl_frame_is_misleading(buffer) ? 0 : gst_cl_result_get_n_detections(result);
  GstClTrackedDetection *tracked = (gpointer)g_array_set_size(self->detections, count)->data;
  for (guint i = 0; i < count; i++)
    tracked[i].box = box_of(gst_cl_result_get_detection(result, i));
  self->settings.max_distance = self->max_distance;
  self->settings.patience = self->patience;
  gst_cl_tracker_update(self->tracker, &self->settings, tracked, count, count_steps(self, buffer));

  for (guint i = 0; i < count; i++) {
    GstStructure *detection = gst_cl_result_edit_detection(result, i);
    gst_cl_fields_set(detection, GST_CL_FIELD("track"), G_TYPE_INT, tracked[i].track, NULL);
    if (self->line)
      gst_cl_fields_set(detection, GST_CL_FIELD("crossed"), G_TYPE_BOOLEAN, tracked[i].crossed,
                        NULL);
  }
  const GstClTrackerCounts counts = gst_cl_tracker_get_counts(self->tracker);
  gst_cl_fields_set(result, GST_CL_FIELD("total"), G_TYPE_INT,
                    self->line ? counts.crossed : counts.tracks, NULL);
}

/* The line */

static void add_crossing(GstStructure *result, const GstClCrossing *crossing) {
  GstStructure *fields = gst_structure_new("crossing", "total", G_TYPE_INT, crossing->total, NULL);
  if (crossing->track)
    gst_structure_set(fields, "track", G_TYPE_INT, crossing->track, NULL);
  if (crossing->why)
    gst_structure_set(fields, "why", G_TYPE_STRING, crossing->why, NULL);
  GValue value = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), fields);
  gst_cl_fields_append(result, GST_CL_FIELD("crossings"), &value);
}

static void report_crossings(GstClTrack *self, GstStructure *result) {
  GArray *crossings = gst_cl_tracker_get_crossings(self->tracker);
  const gint lost = gst_cl_tracker_get_counts(self->tracker).lost;
  for (guint i = 0; i < crossings->len; i++) {
    const GstClCrossing *crossing = &g_array_index(crossings, GstClCrossing, i);
    /* An outage's own line stands for all parts that were never seen. */
    if (crossing->track || !GST_CL_VALUE_OF(result, GST_CL_OUTAGE))
      add_crossing(result, crossing);
    if (!crossing->why)
      self->outage_cover = 0;
  }
  g_array_set_size(crossings, 0);
  gst_cl_fields_set(result, GST_CL_FIELD("lost"), G_TYPE_INT, lost, NULL);
  if (lost && !self->warned_of_loss)
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("A part was not seen to cross the line, and is not in the total. The "
                         "result's \"lost\" counts such parts."),
                        (NULL));
  self->warned_of_loss = lost > 0;
}

/* One crossing, when it begins, stands for all the parts that an outage may hide. */
static void report_outage(GstClTrack *self, GstBuffer *buffer, GstStructure *result, gint total) {
  g_autofree gchar *found = gst_cl_find_outage(buffer);
  const gchar *cause = found ? found : gst_cl_tracker_get_ambiguity(self->tracker);
  if (!cause) {
    self->outage_cover = MAX(self->outage_cover - 1, 0);
    return;
  }
  gst_structure_set(result, GST_CL_OUTAGE, G_TYPE_STRING, cause, NULL);
  if (self->outage_cover == 0) {
    g_autofree gchar *why = g_strconcat("Parts may cross the line unseen. ", cause, NULL);
    add_crossing(result, &(GstClCrossing){.total = total, .why = why});
  }
}

static void report_line(GstClTrack *self, GstBuffer *buffer, GstStructure *result,
                        gint total_before) {
  gst_cl_fields_set(result,
                    self->settings.normal == I ? GST_CL_FIELD("line-y") : GST_CL_FIELD("line-x"),
                    G_TYPE_DOUBLE, self->settings.line, NULL);
  if (GST_CL_NUMBER_OF(result, "count") > gst_cl_result_get_n_detections(result) ||
      GST_CL_NUMBER_OF(result, "unlisted") > 0)
    gst_cl_mark_blind(result, "The detector lists only some of what it found, so a part could "
                              "cross the line unseen. Raise its max-detections.");
  if (GST_CL_VALUE_OF(result, "lost")) /* from an earlier line */
    gst_structure_remove_fields(result, "crossings", GST_CL_OUTAGE, NULL);
  report_outage(self, buffer, result, total_before);
  report_crossings(self, result);
  if (GST_CL_VALUE_OF(result, GST_CL_OUTAGE))
    self->outage_cover = OUTAGE_PAUSE;
}

/* The stream */

static GstFlowReturn submit_input_buffer(GstBaseTransform *base, gboolean discont,
                                         GstBuffer *buffer) {
  return GST_BASE_TRANSFORM_CLASS(gst_cl_track_parent_class)
      ->submit_input_buffer(base, discont, gst_cl_buffer_adopt_detections(buffer, base->sinkpad));
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  GstClTrack *self = GST_CL_TRACK(base);
  GstStructure *result = gst_cl_buffer_edit_last_result(buffer);
  g_autoptr(GError) error = NULL;
  if (result) {
    adopt_size(self, (gint)GST_CL_NUMBER_OF(result, "width"),
               (gint)GST_CL_NUMBER_OF(result, "height"));
    self->line_is_read = self->line_is_read || read_line(self, self->size, &error);
  } else {
    gst_cl_bad_setting(&error, "The frame has no result to follow. Put a detector, such as "
                               "cllocate or clthreshold, before cltrack.");
  }
  if (error && !gst_cl_analyser_has_judged(self))
    return gst_cl_transform_fail(self, g_steal_pointer(&error));
  if (!result)
    return GST_FLOW_OK;

  const gint total_before = gst_cl_tracker_get_counts(self->tracker).crossed;
  follow_detections(self, buffer, result);
  if (error)
    gst_cl_mark_blind(result, "%s", error->message);
  else if (self->line)
    report_line(self, buffer, result, total_before);
  gst_cl_analyser_deliver_amended(self, buffer);
  return GST_FLOW_OK;
}

static void send_last_crossings(GstClTrack *self) {
  gst_cl_tracker_finish(self->tracker);
  if (gst_cl_tracker_get_crossings(self->tracker)->len == 0)
    return;
  GstStructure *fields =
      gst_structure_new(GST_CL_LAST_CROSSINGS, "pts", G_TYPE_UINT64, self->last_time, "duration",
                        G_TYPE_UINT64, self->last_duration, NULL);
  report_crossings(self, fields);
  gst_pad_push_event(GST_BASE_TRANSFORM_SRC_PAD(self),
                     gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, fields));
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClTrack *self = GST_CL_TRACK(base);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP && self->tracker) {
    gst_cl_tracker_interrupt(self->tracker);
    self->last_time = GST_CLOCK_TIME_NONE;
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
    send_last_crossings(self);
  }
  return GST_BASE_TRANSFORM_CLASS(gst_cl_track_parent_class)->sink_event(base, event);
}

static void take_over(GstClTrack *self, GstClTrack *old) {
  g_return_if_fail(self->tracker && old && old->tracker);
  GstClTracker *unused = self->tracker;
  self->tracker = old->tracker;
  old->tracker = unused;
  self->last_time = old->last_time;
  self->last_duration = old->last_duration;
  self->outage_cover = old->outage_cover;
  self->warned_of_loss = old->warned_of_loss;
}

static gboolean start(GstBaseTransform *base) {
  GstClTrack *self = GST_CL_TRACK(base);
  self->tracker = gst_cl_tracker_new();
  self->detections = g_array_new(FALSE, FALSE, sizeof(GstClTrackedDetection));
  self->last_time = GST_CLOCK_TIME_NONE;
  self->outage_cover = 0;
  self->warned_of_loss = FALSE;
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  GstClTrack *self = GST_CL_TRACK(base);
  adopt_size(self, 0, 0);
  g_clear_pointer(&self->tracker, gst_cl_tracker_free);
  g_clear_pointer(&self->detections, g_array_unref);
  return TRUE;
}

/* As a passthrough, it leaves the choice of memory to its neighbours and never copies pixels. */
static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *in, GstBuffer **out) {
  *out = gst_buffer_is_writable(in) ? in : gst_buffer_copy(in);
  return GST_FLOW_OK;
}

static void gst_cl_track_init(GstClTrack *self) {
  gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_cl_track_class_init(GstClTrackClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  base_class->start = start;
  base_class->stop = stop;
  base_class->sink_event = sink_event;
  base_class->prepare_output_buffer = prepare_output_buffer;
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->transform_ip = transform_ip;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->try_out = try_out;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  gst_cl_transform_class_add_pads(klass, "video/x-raw(ANY); video/x-bayer",
                                  "video/x-raw(ANY); video/x-bayer");
  gst_cl_analyser_class_set_kind(klass, NULL);
  gst_cl_analyser_class_add_fields(klass, "total lost", "track cx cy");
  gst_cl_class_set_role(klass, GST_CL_ROLE_TRACK);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Part tracker", "Filter/Analyzer/Video",
      "Follows detections from frame to frame, and counts those that pass a line", GST_CL_AUTHOR);

  /* Goes on with the tracks and counts of another cltrack, whose place this one takes in the
   * stream. Both must be started, and no frame may be on its way through either. */
  g_signal_new_class_handler("take-over", G_TYPE_FROM_CLASS(klass),
                             G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(take_over), NULL, NULL,
                             NULL, G_TYPE_NONE, 1, G_TYPE_FROM_CLASS(klass));

  gst_cl_install(klass, GstClTrack, line,
                 g_param_spec_string("line", "Line",
                                     "x=N or y=N: a part is counted when its centre passes it",
                                     NULL, GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClTrack, max_distance,
                 g_param_spec_double("max-distance", "Maximum distance",
                                     "How many pixels a part may be from where it is expected; 0 "
                                     "adapts to its size and speed",
                                     0, 1e6, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClTrack, patience,
                 g_param_spec_int("patience", "Patience",
                                  "A part keeps its number while unseen for up to this many frames",
                                  0, 1000, 5, GST_CL_LIVE));
}
