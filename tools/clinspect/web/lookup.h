/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a run's store through a connection of its own, which keeps no writer waiting. */
#pragma once

#include "store/database.h"
#include "store/query.h"

/* `run` is an absolute path. If the store cannot be opened, each query fails. */
sqlite3 *lookup_open(const gchar *run);

/* One part's `column`, which may be an SQL expression. NULL if there is none. */
gchar *lookup_part(const gchar *run, guint64 part, const gchar *column);
