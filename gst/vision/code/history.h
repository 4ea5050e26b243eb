/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The texts that a reader has seen, for "unique". Their file has "CLINSEEN", a 64-bit version, and
 * then the first 8 bytes of each text's SHA-256, oldest first. */
#pragma once

#include <glib.h>

/* At least so many of the latest texts are remembered, and at most twice as many. */
#define GST_CL_HISTORY_TEXTS 1000000

typedef struct GstClHistory GstClHistory;

/* Reads `path`, or creates it. With NULL, the texts are only kept in memory. */
GstClHistory *gst_cl_history_new(const gchar *path, GError **error);
void gst_cl_history_free(GstClHistory *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClHistory, gst_cl_history_free)

/* Replaces the texts in memory with those of a file's contents. `path` is for messages. */
gboolean gst_cl_history_parse(GstClHistory *self, GBytes *bytes, const gchar *path, GError **error);

const gchar *gst_cl_history_get_path(const GstClHistory *self);

/* Notes a text, and returns whether it is new. What a full disk refuses is written with a later
 * text. */
gboolean gst_cl_history_add(GstClHistory *self, const gchar *text);
