/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that holds some disk space for the store. Given up when the disk fills, it lets parts be
 * written down for a while longer, so that they still outlive a kill. It also lets a line start
 * again on a disk that has filled since it stopped. */
#pragma once

#include <glib.h>

#define RESERVE_WHILE_RUNNING ((guint64)32 << 20)
#define RESERVE_BETWEEN_RUNS ((guint64)256 << 10) /* enough to open the store */

/* Makes it in `folder`, of up to `most` bytes, unless it is there or the disk has little room. */
void reserve_keep(const gchar *folder, guint64 most);

/* Returns whether there was one. */
gboolean reserve_release(const gchar *folder);
