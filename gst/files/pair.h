/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A size, a step or a position in pixels. */
#pragma once

#include <glib.h>

typedef struct {
  gint x, y;
} GstClPair;

/* Reads "N" or "WxH". `name` is the setting's, for the error. */
gboolean gst_cl_pair_parse(GstClPair *pair, const gchar *name, const gchar *text, GError **error);
