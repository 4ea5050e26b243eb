/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sources/capturetime.h"

/* A source whose timestamps make a frame older than this has a clock of its own. */
#define MAX_AGE G_TIME_SPAN_MINUTE

static GstStaticCaps capture_time = GST_STATIC_CAPS("timestamp/x-clinspect-capture");

void gst_cl_capture_set_time(GstBuffer *frame, gint64 time) {
  g_autoptr(GstCaps) reference = gst_static_caps_get(&capture_time);
  if (!gst_buffer_get_reference_timestamp_meta(frame, reference))
    gst_buffer_add_reference_timestamp_meta(frame, reference, time * GST_USECOND,
                                            GST_CLOCK_TIME_NONE);
}

gint64 gst_cl_capture_get_time(GstBuffer *frame) {
  g_autoptr(GstCaps) reference = gst_static_caps_get(&capture_time);
  const GstReferenceTimestampMeta *stamp =
      frame ? gst_buffer_get_reference_timestamp_meta(frame, reference) : NULL;
  return stamp ? (gint64)GST_TIME_AS_USECONDS(stamp->timestamp) : g_get_monotonic_time();
}

/* What has to be added to the clock's time. The usual clock is the monotonic one itself: comparing
 * two readings would only add the pause between them. */
static GTimeSpan offset_of(GstClock *clock) {
  GstClockType type = GST_CLOCK_TYPE_OTHER;
  if (G_OBJECT_TYPE(clock) == GST_TYPE_SYSTEM_CLOCK)
    g_object_get(clock, "clock-type", &type, NULL);
  if (type == GST_CLOCK_TYPE_MONOTONIC)
    return 0;
  const gint64 now = g_get_monotonic_time();
  return now - (gint64)GST_TIME_AS_USECONDS(gst_clock_get_time(clock));
}

gint64 gst_cl_capture_time_from_pts(GstBuffer *frame, GstPad *pad) {
  const gint64 now = g_get_monotonic_time();
  g_autoptr(GstClock) clock = gst_element_get_clock(GST_PAD_PARENT(pad));
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment = NULL;
  if (event)
    gst_event_parse_segment(event, &segment);
  const GstClockTime running =
      segment && segment->format == GST_FORMAT_TIME
          ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, frame->pts)
          : GST_CLOCK_TIME_NONE;
  if (!clock || !GST_CLOCK_TIME_IS_VALID(running))
    return now;
  const GstClockTime by_clock = gst_element_get_base_time(GST_PAD_PARENT(pad)) + running;
  const gint64 exposed = (gint64)GST_TIME_AS_USECONDS(by_clock) + offset_of(clock);
  return exposed < now && now - exposed < MAX_AGE ? exposed : now;
}
