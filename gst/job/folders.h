/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What drafts and revisions do with files and folders. */
#pragma once

#include <glib.h>

#include "clinspect/api.h"

/* Opens a folder, and locks it against other threads and processes until it is closed. Returns -1
 * if that fails, or if it is locked already and the caller does not `wait`. */
gint gst_cl_lock_folder(const gchar *path, gboolean wait);

/* Links are removed, and not followed. */
GST_CL_API void gst_cl_remove_tree(const gchar *path);

/* Renames, and makes the folders that `to` needs. A file can also go to another disk. */
gboolean gst_cl_move(const gchar *from, const gchar *to, GError **error);

/* These wait until a file or a folder, and for the second all that is in it, is on the disk. They
 * return 0, or an errno. */
gint gst_cl_sync(const gchar *path);
gint gst_cl_sync_tree(const gchar *path);
