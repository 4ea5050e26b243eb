/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that holds some disk space for the store. Given up when the disk fills, it lets parts be
 * written down for a while longer, so that they still outlive a kill. */
#pragma once

#include <glib.h>

/* Makes it in `folder`, unless it is there or the disk has little room. */
void reserve_keep(const gchar *folder);

/* Returns whether there was one. */
gboolean reserve_release(const gchar *folder);
