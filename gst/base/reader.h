/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that read texts. It has "roi", "match", "lot", "unique" and
 * "history".
 *
 * Subclasses chain up in check() and configure(). */
#pragma once

#include "base/filter.h"
#include "results/match.h"
#include "vision/code/history.h"

typedef struct {
  GstClFilter parent;
  gchar *roi, *match, *lot, *history_path;
  gboolean unique;

  GstVideoRectangle area; /* from configure() */
  GRegex *regex;
  GError *regex_error;
  GstClHistory *history; /* once "unique" has needed it */
} GstClReader;

typedef struct {
  GstClFilterClass parent;
} GstClReaderClass;

#define GST_TYPE_CL_READER (gst_cl_reader_get_type())
GType gst_cl_reader_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClReader, gst_object_unref)

/* Call it for each frame. It makes the result blind if "match" or "unique" cannot be applied. */
void gst_cl_reader_begin(GstClReader *self, GstClResult *result);

/* For a text that was read for certain. Applies "match" to it, and "unique" to `serial`. That and
 * `detection` may be NULL. */
void gst_cl_reader_judge(GstClReader *self, GstClResult *result, GstStructure *detection,
                         const gchar *text, const gchar *serial);
