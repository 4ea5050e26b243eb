/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a growing report line by line, through its rotations, and keeps a bookmark beside it. */
#pragma once

#include "outlets/mqtt/outbox.h"

/* Starts at the bookmark, or without one at the report's first line. The report need not exist. */
Outbox *follower_new(const gchar *report, GError **error);
