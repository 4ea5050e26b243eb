/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames of a second stream, and which of them goes with a moment of the main one: the last
 * that starts no later in running time or, without timestamps, the next. It has no lock. */
#pragma once

#include <gst/gst.h>

typedef struct {
  GstSample *sample;
  GstClockTime start, end; /* running times; no other partner is expected before the end */
} GstClPartner;

typedef struct {
  GstClPartner current;
  GQueue coming;
} GstClPartners;

/* Empties them. A zeroed struct needs this first. */
void gst_cl_partners_forget(GstClPartners *self);

/* Takes the buffer. It keeps none of upstream's memory, unless that is on our device. */
GstSample *gst_cl_partner_sample(GstBuffer *buffer, GstCaps *caps);

/* Takes the sample. With NULL, the last frame holds for this time: a gap. */
void gst_cl_partners_add(GstClPartners *self, GstSample *sample, const GstSegment *segment,
                         GstClockTime time, GstClockTime duration);

/* Makes the first that is coming the current one. */
void gst_cl_partners_advance(GstClPartners *self);

/* Advances to the partner for a running time. Returns whether no better one can come. */
gboolean gst_cl_partners_find(GstClPartners *self, GstClockTime time);

static inline GstClockTime gst_cl_running_time(const GstSegment *segment, GstClockTime time) {
  return segment->format == GST_FORMAT_TIME
             ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, time)
             : GST_CLOCK_TIME_NONE;
}
