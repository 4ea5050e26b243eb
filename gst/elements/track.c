/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cltrack
 *
 * Follows the detections of the last result from frame to frame, gives each a number that lasts,
 * and counts those that pass a line. It reads no pixels and needs no device.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clthreshold high=128 output=input ! cltrack line=x=320 ! clreport \
 *     ! fakesink
 * ]|
 */
#include "base/analyser.h"
#include "base/numbers.h"
#include "results/fields.h"
#include "vision/track/tracker.h"

G_DECLARE_FINAL_TYPE(GstClTrack, gst_cl_track, GST, CL_TRACK, GstClAnalyser)

struct _GstClTrack {
  GstClAnalyser parent;
  gchar *line;
  gdouble max_distance;
  gint patience;

  GstClTracker tracker;
  GstClTrackerSettings settings;
  gboolean line_is_read;
  gint size[2]; /* that the last result refers to; written under the object lock */
  GArray *sightings;
  GstClockTime last_time, last_duration;
};

G_DEFINE_TYPE(GstClTrack, gst_cl_track, GST_TYPE_CL_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE(cltrack, "cltrack", GST_RANK_NONE, gst_cl_track_get_type())

/* Settings */

/* A `size` of 0 is not known yet. */
static gboolean read_line(GstClTrack *self, const gint size[2], GError **error) {
  self->settings.axis = -1;
  if (!self->line)
    return TRUE;

  g_auto(GStrv) parts = g_strsplit(self->line, "=", 2);
  const gint axis = g_str_equal(g_strstrip(parts[0]), "y");
  gdouble place;
  if ((!axis && !g_str_equal(parts[0], "x")) || !parts[1] ||
      !gst_cl_parse_numbers(parts[1], &place, 1))
    return gst_cl_bad_setting(
        error, "The line is \"%s\". Use x=N for an upright line, or y=N for a level one.",
        self->line);
  if (size[axis] && (place <= 0 || place >= size[axis] - 1))
    return gst_cl_bad_setting(
        error, "The line \"%s\" is not inside the %dx%d frame, so nothing could cross it.",
        self->line, size[0], size[1]);
  self->settings.axis = axis;
  self->settings.line = place;
  return TRUE;
}

static gboolean check(GstClTransform *base, GError **error) {
  return GST_CL_TRANSFORM_CLASS(gst_cl_track_parent_class)->check(base, error) &&
         read_line(GST_CL_TRACK(base), (gint[]){0, 0}, error);
}

static gboolean try_out(GstClTransform *twin, GstClTransform *original, GError **error) {
  GST_OBJECT_LOCK(original);
  const gint size[2] = {GST_CL_TRACK(original)->size[0], GST_CL_TRACK(original)->size[1]};
  GST_OBJECT_UNLOCK(original);
  return read_line(GST_CL_TRACK(twin), size, error);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GST_CL_TRANSFORM_CLASS(gst_cl_track_parent_class)->setting_applied(base, field, pspec);
  GST_CL_TRACK(base)->line_is_read = FALSE;
}

static void adopt_size(GstClTrack *self, gint width, gint height) {
  if (width == self->size[0] && height == self->size[1])
    return;
  GST_OBJECT_LOCK(self);
  self->size[0] = self->settings.size[0] = width;
  self->size[1] = self->settings.size[1] = height;
  GST_OBJECT_UNLOCK(self);
  gst_cl_tracker_interrupt(&self->tracker);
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

static GstClSighting sighting_of(const GstStructure *detection) {
  const gdouble x = GST_CL_NUMBER_OF(detection, "x");
  const gdouble y = GST_CL_NUMBER_OF(detection, "y");
  GstClSighting sighting = {
      .centre = {GST_CL_NUMBER_OF(detection, "cx"), GST_CL_NUMBER_OF(detection, "cy")},
      .low = {x, y},
      .high = {x + GST_CL_NUMBER_OF(detection, "width"),
               y + GST_CL_NUMBER_OF(detection, "height")}};
  for (gint axis = 0; axis < 2; axis++)
    if (isnan(sighting.centre[axis]))
      sighting.centre[axis] = (sighting.low[axis] + sighting.high[axis] - 1) / 2;
  return sighting;
}

static void follow_detections(GstClTrack *self, GstStructure *result, gdouble steps) {
  const guint count = gst_cl_result_get_n_detections(result);
  GstClSighting *sightings = (gpointer)g_array_set_size(self->sightings, count)->data;
  for (guint i = 0; i < count; i++)
    sightings[i] = sighting_of(gst_cl_result_get_detection(result, i));
  self->settings.max_distance = self->max_distance;
  self->settings.patience = self->patience;
  gst_cl_tracker_update(&self->tracker, &self->settings, sightings, count, steps);

  for (guint i = 0; i < count; i++) {
    GstStructure *detection = gst_cl_result_edit_detection(result, i);
    gst_cl_fields_set(detection, GST_CL_FIELD("track"), G_TYPE_INT, sightings[i].track, NULL);
    if (self->line)
      gst_cl_fields_set(detection, GST_CL_FIELD("crossed"), G_TYPE_BOOLEAN, sightings[i].crossed,
                        NULL);
  }
  gst_cl_fields_set(result, GST_CL_FIELD("total"), G_TYPE_INT,
                    self->line ? self->tracker.crossings : self->tracker.last_track, NULL);
}

static void report_line(GstClTrack *self, GstStructure *result, gint lost_before) {
  gst_cl_fields_set(result, self->settings.axis ? GST_CL_FIELD("line-y") : GST_CL_FIELD("line-x"),
                    G_TYPE_DOUBLE, self->settings.line, GST_CL_FIELD("lost"), G_TYPE_INT,
                    self->tracker.lost, NULL);
  if (GST_CL_NUMBER_OF(result, "count") > self->sightings->len ||
      GST_CL_NUMBER_OF(result, "unlisted") > 0)
    gst_cl_mark_blind(result, "The detector lists only some of what it found, so a part could "
                              "cross the line unseen. Raise its max-detections.");
  if (self->tracker.lost && !lost_before)
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("A part was lost from sight before the line, and is not in the total. "
                         "The result's \"lost\" counts such parts."),
                        (NULL));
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

  const gint lost_before = self->tracker.lost;
  follow_detections(self, result, count_steps(self, buffer));
  if (error)
    gst_cl_mark_blind(result, "%s", error->message);
  else if (self->line)
    report_line(self, result, lost_before);
  gst_cl_analyser_deliver_amended(self, buffer);
  return GST_FLOW_OK;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    gst_cl_tracker_interrupt(&GST_CL_TRACK(base)->tracker);
  return GST_BASE_TRANSFORM_CLASS(gst_cl_track_parent_class)->sink_event(base, event);
}

static gboolean start(GstBaseTransform *base) {
  GstClTrack *self = GST_CL_TRACK(base);
  self->sightings = g_array_new(FALSE, FALSE, sizeof(GstClSighting));
  self->last_time = GST_CLOCK_TIME_NONE;
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  GstClTrack *self = GST_CL_TRACK(base);
  adopt_size(self, 0, 0);
  gst_cl_tracker_clear(&self->tracker);
  g_clear_pointer(&self->sightings, g_array_unref);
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
