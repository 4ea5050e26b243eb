/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has pictures read by clinspect-zxing, in a process of its own. */
#pragma once

#include <complex.h>
#include <gst/gst.h>

#include "vision/code/formats.h"
#include "vision/code/protocol.h"

typedef struct {
  gchar *text; /* UTF-8. A NUL in the code is U+2400 here */
  GstClCodeFormat format;
  gboolean is_gs1;
  double complex corners[4];
  gint reads;    /* how many preparations gave this text here */
  guint attempt; /* the last of them */
} GstClDecoded;

/* An array of GstClDecoded that owns their texts. */
GArray *gst_cl_codes_new(void);

/* A zeroed one has no process. */
typedef struct {
  GPid pid;
  gint socket;
} GstClDecoder;

/* Starts the process unless there is one. The error says how to get what is missing. */
gboolean gst_cl_decoder_start(GstClDecoder *self, GError **error);

/* Appends to `codes`. If the process dies or is silent for `patience` microseconds, it is stopped,
 * and the picture has no codes. */
void gst_cl_decoder_read(GstClDecoder *self, const GstClCodeRequest *request, const guint8 *pixels,
                         gint64 patience, GArray *codes);

void gst_cl_decoder_stop(GstClDecoder *self);
