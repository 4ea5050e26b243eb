/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a reference comes from, and how long it lasts: a file, learning, another stream, or the
 * previous frame. Only the user replaces what was learned, since the frames that happen to come
 * next may be rejects. */
#pragma once

#include "vision/reference/intake.h"

typedef enum {
  GST_CL_SOURCE_UNDECIDED, /* until the next configure */
  GST_CL_SOURCE_FRAMES,    /* the previous one, or the other stream's */
  GST_CL_SOURCE_FILE,
  GST_CL_SOURCE_LEARNING,
} GstClSourceKind;

/* A zeroed one is ready. */
typedef struct {
  gchar *path, *save_path; /* these three are the owner's to set */
  gint learn_frames;

  GstClSourceKind kind;
  GstClReference reference;
  gchar *warning;     /* for the owner to take */
  gboolean was_unset; /* a file was, in this run. The previous frame is no substitute for it */

  /* private */
  GstClStream stream;
  GstClLearned view;    /* what the reference on the device was made for */
  GstClLearned learned; /* on the host, where it outlasts a queue. Its sums are NULL until then */
  gchar *saved_to;      /* since learning was last asked for */
  gboolean has_path;
  GstClFileColour file_colour; /* its channel is GST_CL_CHANNEL_AUTO until it is needed */
  GstClIntake intakes[GST_CL_MAX_SLOTS];
  GstClFrame converted;
  GstSample *partner; /* that the reference is a copy of */
} GstClSource;

/* Call when `path` or `learn_frames` has been set. A file is then read again. */
void gst_cl_source_setting_applied(GstClSource *self, gconstpointer field);

/* What channel=auto means for a stream: a reference that has colour is compared in colour. It stays
 * GST_CL_CHANNEL_AUTO if the reference is the previous frame or another stream's. */
GstClSelection gst_cl_source_choose_channel(GstClSource *self, const GstVideoInfo *info,
                                            GstClMosaic mosaic);

gboolean gst_cl_source_configure(GstClSource *self, const GstClStream *stream, GError **error);

/* Drops the reference, whatever it was, and learns anew. */
void gst_cl_source_relearn(GstClSource *self);

/* Whether there is a learned reference, which is for other frames. The error then says so. */
gboolean gst_cl_source_is_set_aside(const GstClSource *self, GError **why);

static inline gboolean gst_cl_source_is_learning(const GstClSource *self) {
  return self->kind == GST_CL_SOURCE_LEARNING && !self->learned.sums;
}

/* Call after each frame that was learned. After the last one it waits, and may save the file. */
gboolean gst_cl_source_count_frame(GstClSource *self, GError **error);

/* Makes the other stream's frame the reference, or with NULL nothing. */
gboolean gst_cl_source_pair(GstClSource *self, GstSample *partner, GError **error);

/* Forgets the previous frame or the other stream's, if that is the reference. */
void gst_cl_source_forget_frame(GstClSource *self);

/* For the end of the queue, of the stream, and of the source. Each comes after the one before. */
void gst_cl_source_release(GstClSource *self, GstClQueue *queue);
void gst_cl_source_stop(GstClSource *self);
void gst_cl_source_finalize(GstClSource *self);
