/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a line of text with a PP-OCR recognition model. That gives a probability for each
 * character, and for none, at each step along the line (CTC). */
#pragma once

#include "vision/onnx/session.h"
#include "vision/resize/resize.h"

typedef struct {
  GstClSession *session;
  gint height;
  GPtrArray *symbols; /* the text of each output; "" for the first, which is blank */
  guint *counts_as;   /* for each output: itself, the one that it looks like, or G_MAXUINT */
} GstClRecogniser;

/* It runs the model once, and refuses one of any other kind. `dictionary` may be NULL. */
GstClRecogniser *gst_cl_recogniser_new(const gchar *path, const gchar *dictionary,
                                       gboolean may_use_gpu, GError **error);
void gst_cl_recogniser_free(GstClRecogniser *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClRecogniser, gst_cl_recogniser_free)

/* Limits it to `characters`, in which 0-9, A-Z and the like are ranges; with NULL, to none. */
gboolean gst_cl_recogniser_set_alphabet(GstClRecogniser *self, const gchar *characters,
                                        GError **error);

/* How `area` becomes the model's input. */
gboolean gst_cl_recogniser_fit(const GstClRecogniser *self, GstVideoRectangle area,
                               GstClResize *resize, GError **error);

typedef struct {
  gchar *text;
  gdouble confidence; /* of the least certain character, or of there being none at some step */
  gchar *doubt;       /* what was seen there, for a reason */
} GstClTextLine;

/* The caller frees the line's texts. */
gboolean gst_cl_recogniser_read(GstClRecogniser *self, gfloat *input, gint width,
                                GstClTextLine *line, GError **error);
