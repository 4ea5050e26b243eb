/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* Whether the file is an AVI, an Ogg or a transport stream whose end is missing. Their demuxers do
 * not show that: they take the duration from the frames that they find. `path` may be NULL. */
gboolean video_file_is_cut(const gchar *path);
