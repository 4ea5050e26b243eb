/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the codes in a frame: it tries preparations until enough are read, starting with those that
 * worked last. */
#pragma once

#include "vision/code/decoder.h"
#include "vision/code/prepare.h"

/* Reads names with commas between them; NULL gives the usual ones. Returns 0 on an error. */
guint32 gst_cl_code_formats_parse(const gchar *text, GError **error);

/* A zeroed one is empty. */
typedef struct {
  GstClDecoder decoder;
  GstClPreparer preparer;
  GstVideoRectangle area;
  guint32 formats;
  GArray *preparations; /* in the order in which they are tried */
  guint remembered;     /* how many at its start gave the last codes */
} GstClCodeSearch;

/* With the same area and formats as before, it keeps what it remembers. */
void gst_cl_code_search_configure(GstClCodeSearch *self, GstVideoRectangle area, guint32 formats);

/* Launches every kernel once. */
void gst_cl_code_search_warm_up(GstClCodeSearch *self, GstClQueue *queue, const GstClFrame *frame);

typedef struct {
  GArray *codes; /* in the frame's coordinates, from top to bottom */
  guint attempts;
  gboolean timed_out;
  gboolean has_answer; /* the decoder got through at least one picture */
} GstClCodesFound;

/* Stops at `wanted` codes, or `timeout` microseconds after the remembered preparations were tried.
 * It waits for the queue, because each preparation depends on what the last one gave. */
gboolean gst_cl_code_search_run(GstClCodeSearch *self, GstClQueue *queue, const GstClFrame *frame,
                                guint wanted, gint64 timeout, GstClCodesFound *found,
                                GError **error);

void gst_cl_code_search_clear(GstClCodeSearch *self);
