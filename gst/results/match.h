/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a text that was read must be like: the "match" and "unique" properties. */
#pragma once

#include <gst/gst.h>

/* Compiles a regular expression that a whole text must match. ${lot} in it stands for `lot`, taken
 * literally, and is an error without one. */
GRegex *gst_cl_match_new(const gchar *pattern, const gchar *lot, GError **error);

/* The latest texts. A zeroed one is empty. */
typedef struct {
  GHashTable *recent, *older;
} GstClSeen;

/* Notes a text, and returns whether it is new. */
gboolean gst_cl_seen_add(GstClSeen *self, const gchar *text);
void gst_cl_seen_clear(GstClSeen *self);

/* For a reason or a caption: at most `most` characters, with a visible sign for each control
 * character. */
gchar *gst_cl_text_for_display(const gchar *text, glong most);
