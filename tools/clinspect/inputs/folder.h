/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* Adds the paths, from `root`, of the pictures in it and in its subfolders, in the order in which
 * people count. Each file that is skipped is named on standard error. */
gboolean folder_find_pictures(const gchar *root, GPtrArray *names, GError **error);
