/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One job's elements in a bin, behind a converter for the formats that they do not take. Their
 * errors name the line of the job's file. */
#pragma once

#include "job/document.h"

G_DECLARE_FINAL_TYPE(GstClSequence, gst_cl_sequence, GST, CL_SEQUENCE, GstBin)

struct _GstClSequence {
  GstBin parent;
  GstClDocument *document;
  gchar *name;
  GPtrArray *row;      /* as gst_cl_build() gives it */
  GstElement *tracker; /* if the job tracks parts and cuts them out */
  GstPad *sink, *src;

  /* For the owner to set. */
  gchar *revision;
  gint64 ready_since; /* monotonic */
  gboolean is_tried;  /* on a frame */

  GstCaps *accepted; /* by the elements, whatever is downstream */
  GstElement *converter, *demosaic;
  gint is_active;     /* until then, errors are kept in `trouble` and not posted; atomic */
  gboolean is_silent; /* set before its start: it posts no warnings and no element messages */
  gchar *blindness;
  GError *trouble; /* this and the next are under the object lock */
  gboolean has_ended;
  GCond changed;
};

/* Builds the elements, which stay stopped whatever the state of the bin's parent. */
GstClSequence *gst_cl_sequence_new(GstClDocument *document, GError **error);
gboolean gst_cl_sequence_start(GstClSequence *self, GError **error);

/* Sets the "lot" of each element that has one. */
void gst_cl_sequence_set_lot(GstClSequence *self, const gchar *lot);

/* What the elements take without conversion. */
GstCaps *gst_cl_sequence_query_native_caps(GstClSequence *self, GstCaps *filter);

/* Before it is linked: lets the elements prepare for such frames. */
gboolean gst_cl_sequence_set_caps(GstClSequence *self, GstCaps *caps, GError **error);

/* After that, for one that is never linked: sends `frame` through, and throws away what comes out.
 * Fails on an error, and if the settings make an element blind. */
gboolean gst_cl_sequence_try(GstClSequence *self, GstBuffer *frame, GError **error);

/* Waits for the frames that are in queues or in flight. */
void gst_cl_sequence_drain(GstClSequence *self);

/* Ends the elements' stream, but not that of those behind them. Returns whether all came out. */
gboolean gst_cl_sequence_finish(GstClSequence *self);

/* As gst_ghost_pad_set_target(), but no source is asked to negotiate again, which makes a camera
 * restart and lose frames. */
void gst_cl_ghost_pad_retarget(GstPad *ghost, GstPad *target);
