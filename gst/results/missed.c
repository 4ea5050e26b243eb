/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/missed.h"

#include "results/fields.h"
#include "results/result.h"

/* All in periods. A stream is steady while its frames are within STEADY of the beat; a young one,
 * which may only have been lucky, must be closer. An unsteady one needs a LONG_SILENCE. */
#define STEADY 0.25
#define STEADY_PER_INTERVAL 0.03
#define LONG_SILENCE 3.5
#define JITTER_DECAY 0.995

/* Timestamps this close to the beat were computed, and not read from a clock. */
#define EXACT_NS 2

#define LEAST_FRAME_BYTES 4
#define JUDGED "clinspect-judged"

static gdouble period_of(GstEvent *event) {
  GstCaps *caps = NULL;
  gint frames = 0;
  gint seconds = 1;
  gst_event_parse_caps(event, &caps);
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
  return frames > 0 ? (gdouble)GST_SECOND * seconds / frames : 0;
}

GstEvent *gst_cl_gap_new(GstBuffer *frame, const GstSegment *segment) {
  GstEvent *gap =
      gst_event_new_gap(GST_BUFFER_PTS_IS_VALID(frame) ? GST_BUFFER_PTS(frame) : segment->start,
                        GST_BUFFER_DURATION(frame));
  gst_structure_set(gst_event_writable_structure(gap), JUDGED, G_TYPE_BOOLEAN, TRUE, NULL);
  return gap;
}

void gst_cl_missed_note_event(GstClMissed *self, GstEvent *event) {
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_STREAM_START:
  case GST_EVENT_FLUSH_STOP:
    *self = (GstClMissed){.period = self->period};
    break;
  case GST_EVENT_CAPS:
    self->period = period_of(event);
    self->has_previous = FALSE;
    break;
  case GST_EVENT_SEGMENT:
    self->has_previous = FALSE;
    break;
  case GST_EVENT_GAP:
    self->gaps += gst_structure_has_field(gst_event_get_structure(event), JUDGED);
    break;
  default:
    break;
  }
}

/* Each kind of evidence gives the step from the previous frame to this one, or 0 if it cannot tell.
 */

static guint64 step_of_results(GstClMissed *self, GstBuffer *buffer) {
  const GstStructure *meta = gst_cl_buffer_get_meta_fields(buffer);
  const GValue *numbers = meta ? GST_CL_VALUE_OF(meta, "numbers") : NULL;
  guint64 step = 0;
  for (guint i = 0; i < MIN(gst_cl_array_length(numbers), GST_CL_NUMBERED_RESULTS); i++) {
    const GstStructure *result = gst_cl_array_item(GST_CL_VALUE_OF(meta, "results"), i);
    const GValue *name = result ? GST_CL_VALUE_OF(result, "element") : NULL;
    const guint element = name ? g_str_hash(g_value_get_string(name)) : 0;
    const guint64 number = g_value_get_uint64(gst_value_array_get_value(numbers, i));
    if (element == self->results[i].element && number > self->results[i].number)
      step = MAX(step, number - self->results[i].number);
    self->results[i].element = element;
    self->results[i].number = number;
  }
  for (guint i = gst_cl_array_length(numbers); i < GST_CL_NUMBERED_RESULTS; i++)
    self->results[i].element = 0;
  return step;
}

/* File sources and parsers count bytes in the same fields. */
static guint64 step_of_offsets(GstClMissed *self, GstBuffer *buffer) {
  const guint64 offset = GST_BUFFER_OFFSET(buffer);
  if (!self->has_previous || !GST_BUFFER_OFFSET_IS_VALID(buffer) || offset <= self->offset)
    return 0;
  const guint64 step = offset - self->offset;
  self->offsets_count_frames |=
      step < LEAST_FRAME_BYTES || GST_BUFFER_OFFSET_END(buffer) == offset + 1;
  return self->offsets_count_frames ? step : 0;
}

/* A camera that numbers its frames knows better than its clock, since a long exposure or a trigger
 * makes it slower than its caps. videorate numbers what it has left, but its times are exact. */
static guint64 step_of_time(GstClMissed *self, GstBuffer *buffer, gboolean numbered) {
  if (!self->has_previous || self->period == 0 || !GST_BUFFER_PTS_IS_VALID(buffer) ||
      GST_BUFFER_PTS(buffer) <= self->pts)
    return 0;

  /* In a file of variable rate, a frame says that it lasts longer. A duration that does not fit is
   * ignored: aravissrc gives the time since the frame before. */
  const gdouble elapsed = (gdouble)(GST_BUFFER_PTS(buffer) - self->pts);
  const gboolean announced = elapsed > (1 + STEADY) * self->period &&
                             fabs(elapsed - (gdouble)self->duration) < STEADY * self->period;
  const gdouble periods = announced ? 1 : elapsed / self->period;
  const gdouble step = MAX(round(periods), 1);
  const gdouble off_beat = fabs(periods - step);
  self->jitter = MAX(self->jitter * JITTER_DECAY, off_beat);
  self->intervals += self->intervals < G_MAXUINT;

  if (numbered && off_beat * self->period > EXACT_NS)
    return 0;
  const gboolean steady = self->jitter < MIN(STEADY, STEADY_PER_INTERVAL * self->intervals);
  return steady || periods > LONG_SILENCE + (gdouble)self->gaps ? (guint64)step : 0;
}

guint64 gst_cl_missed_count(GstClMissed *self, GstBuffer *buffer) {
  const guint64 by_results = step_of_results(self, buffer);
  const guint64 by_offsets = step_of_offsets(self, buffer);
  const guint64 by_time = step_of_time(self, buffer, by_offsets > 0);
  const guint64 step = MAX(by_results, MAX(by_offsets, by_time));
  const guint64 explained = 1 + self->gaps;

  self->has_previous = TRUE;
  self->pts = GST_BUFFER_PTS(buffer);
  self->duration = GST_BUFFER_DURATION(buffer);
  self->offset = GST_BUFFER_OFFSET(buffer);
  self->gaps = 0;
  return step > explained ? step - explained : 0;
}
