/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a text that was read must be like: the "match" property. */
#pragma once

#include <gst/gst.h>

/* Compiles a regular expression that a whole text must match. ${lot} in it stands for `lot`, taken
 * literally, and is an error without one. */
GRegex *gst_cl_match_new(const gchar *pattern, const gchar *lot, GError **error);

/* For a reason or a caption: at most `most` characters, with a visible sign for each control
 * character. */
gchar *gst_cl_text_for_display(const gchar *text, glong most);
