/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The preset files of an element type, in GStreamer's format and folders. */
#pragma once

#include <gst/gst.h>

typedef struct {
  gchar *path;
  GKeyFile *keys;
} GstClPresetFile;

/* Every GstClPresetFile of `type`, in order of precedence: the user's, the application's, those in
 * GST_PRESET_PATH, the system's, the built-in one. A missing file is an empty one. A broken file is
 * an error, since a preset of the same name would otherwise be taken from the next. */
GPtrArray *gst_cl_preset_files_read(GType type, GError **error);

gboolean gst_cl_preset_file_write(const GstClPresetFile *file, GType type, GError **error);
