/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a frame on the host shows nothing but black or white. Most frames cost one row. */
#pragma once

#include <gst/video/video.h>

typedef enum { GST_CL_NOT_BLANK, GST_CL_BLACK, GST_CL_WHITE } GstClBlankness;

/* All zeros at the start. */
typedef struct {
  gpointer rows;
  gsize size;
  gint last_row; /* where something was last seen, which only makes the search shorter */
} GstClBlank;

/* `bits` are those in use in 16-bit grey, or 0 if that is not known. */
GstClBlankness gst_cl_blank_test(GstClBlank *self, const GstVideoFrame *frame, gint bits);
void gst_cl_blank_clear(GstClBlank *self);
