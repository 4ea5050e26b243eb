/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a growing report line by line, through its rotations, and keeps a bookmark beside it. */
#pragma once

#include <glib.h>

typedef struct Follower Follower;

/* Starts at the bookmark, or without one at the report's first line. The report need not exist. */
Follower *follower_new(const gchar *report, GError **error);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* Points `lines` at the next lines, without their ends, and returns how many there are. They stay
 * in memory, and are returned again, until follower_advance() has passed them. */
guint follower_peek(Follower *follower, const gchar *const **lines);
void follower_advance(Follower *follower, guint count);

/* Writes the bookmark, if it has moved, and returns whether it had. */
gboolean follower_save(Follower *follower);
