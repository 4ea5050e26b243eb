/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a reference comes from, and how long it lasts: a file, learning, another stream, or the
 * previous frame. Only the user replaces what was learned, since the frames that happen to come
 * next may be rejects. */
#pragma once

#include "vision/reference/import.h"

typedef enum {
  GST_CL_PROVIDER_UNDECIDED, /* until the next configure */
  GST_CL_PROVIDER_FRAMES,    /* the previous one, or the other stream's */
  GST_CL_PROVIDER_FILE,
  GST_CL_PROVIDER_LEARNING,
} GstClProviderKind;

/* A zeroed one is ready. */
typedef struct {
  gchar *path, *save_path; /* these three are the owner's to set */
  gint learn_frames;

  GstClProviderKind kind;
  GstClReference reference;
  gchar *warning;     /* for the owner to take */
  gboolean was_unset; /* a file was, in this run. The previous frame is no substitute for it */

  /* private */
  GstClStream stream;
  GstClLearned view;    /* the size, depth and channel of the reference on the device */
  GstClLearned learned; /* on the host, where it outlasts a queue. Its sums are NULL until then */
  gchar *saved_to;      /* since learning was last asked for */
  gboolean has_path;
  GstClFileColour file_colour; /* its channel is GST_CL_CHANNEL_AUTO until it is needed */
  GstClImporter importers[GST_CL_MAX_SLOTS];
  GstClFrame converted;
  GstSample *partner; /* that the reference is a copy of */
} GstClProvider;

/* Call when `path` or `learn_frames` has been set. A file is then read again. */
void gst_cl_provider_setting_applied(GstClProvider *self, gconstpointer field);

/* What channel=auto means for a stream: a reference that has colour is compared in colour. It stays
 * GST_CL_CHANNEL_AUTO if the reference is the previous frame or another stream's. */
GstClSelection gst_cl_provider_choose_channel(GstClProvider *self, const GstVideoInfo *info,
                                              GstClMosaic mosaic);

gboolean gst_cl_provider_configure(GstClProvider *self, const GstClStream *stream, GError **error);

/* Drops the reference, whatever it was, and learns anew. */
void gst_cl_provider_relearn(GstClProvider *self);

/* Whether there is a learned reference, which is for other frames. The error then says so. */
gboolean gst_cl_provider_is_set_aside(const GstClProvider *self, GError **why);

static inline gboolean gst_cl_provider_is_learning(const GstClProvider *self) {
  return self->kind == GST_CL_PROVIDER_LEARNING && !self->learned.sums;
}

/* Call after each frame that was learned. After the last one it waits, and may save the file. */
gboolean gst_cl_provider_count_frame(GstClProvider *self, GError **error);

/* Makes the other stream's frame the reference, or with NULL nothing. */
gboolean gst_cl_provider_pair(GstClProvider *self, GstSample *partner, GError **error);

/* Forgets the previous frame or the other stream's, if that is the reference. */
void gst_cl_provider_forget_frame(GstClProvider *self);

/* Call these in this order: when the queue is freed, when the stream stops, and when the owner is
 * finalized. */
void gst_cl_provider_release(GstClProvider *self, GstClQueue *queue);
void gst_cl_provider_stop(GstClProvider *self);
void gst_cl_provider_finalize(GstClProvider *self);
