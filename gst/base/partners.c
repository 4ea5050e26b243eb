/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/partners.h"

#include "cl/memory/memory.h"

#define MAX_JITTER (20 * GST_MSECOND)

void gst_cl_partners_advance(GstClPartners *self) {
  g_autofree GstClPartner *next = g_queue_pop_head(&self->coming);
  g_clear_pointer(&self->current.sample, gst_sample_unref);
  self->current = *next;
}

void gst_cl_partners_forget(GstClPartners *self) {
  while (self->coming.length)
    gst_cl_partners_advance(self);
  g_clear_pointer(&self->current.sample, gst_sample_unref);
  self->current.start = self->current.end = GST_CLOCK_TIME_NONE;
}

/* Our device memories come from pools without a limit. Any other may be one of a camera's few. */
GstSample *gst_cl_partner_sample(GstBuffer *buffer, GstCaps *caps) {
  g_autoptr(GstBuffer) given = buffer;
  const gboolean ours =
      gst_buffer_n_memory(given) == 1 && gst_cl_memory_peek(gst_buffer_peek_memory(given, 0), NULL);
  g_autoptr(GstBuffer) kept = ours ? gst_buffer_ref(given) : gst_buffer_new();
  if (!ours &&
      !gst_buffer_copy_into(
          kept, given, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_META | GST_BUFFER_COPY_DEEP, 0, -1))
    return NULL;
  return caps ? gst_sample_new(kept, caps, NULL, NULL) : NULL;
}

/* A camera's durations are nominal, and its next frame may start a little early. */
static GstClockTime sure_end(const GstSegment *segment, GstClockTime start, GstClockTime duration) {
  if (!GST_CLOCK_TIME_IS_VALID(start))
    return start;
  const GstClockTime length = GST_CLOCK_TIME_IS_VALID(duration)
                                  ? (GstClockTime)((gdouble)duration / ABS(segment->rate))
                                  : 1;
  return start + MAX(length - MIN(length / 4, MAX_JITTER), 1);
}

void gst_cl_partners_add(GstClPartners *self, GstSample *sample, const GstSegment *segment,
                         GstClockTime time, GstClockTime duration) {
  const GstClockTime start = gst_cl_running_time(segment, time);
  const GstClPartner partner = {sample, start, sure_end(segment, start, duration)};
  GstClPartner *last = self->coming.length ? g_queue_peek_tail(&self->coming) : &self->current;
  if (sample)
    g_queue_push_tail(&self->coming, g_memdup2(&partner, sizeof partner));
  else if (GST_CLOCK_TIME_IS_VALID(start))
    last->end = partner.end;
}

gboolean gst_cl_partners_find(GstClPartners *self, GstClockTime time) {
  for (const GstClPartner *next; (next = g_queue_peek_head(&self->coming));) {
    const gboolean timed = GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(next->start);
    if (timed && next->start > time)
      return TRUE;
    gst_cl_partners_advance(self);
    if (!timed)
      return TRUE;
  }
  return GST_CLOCK_TIME_IS_VALID(self->current.end) && time < self->current.end;
}
