/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The page's slow work is done by this same program in a process of its own, at the lowest
 * priority. So it shares neither a lock nor a driver's threads with the inspection, and cannot take
 * that down. It answers on standard output; if it fails, the answer is the cause. */
#pragma once

#include <glib.h>

#define WORKER_COMMAND "page-worker"

/* `words` are a task's name and its arguments. */
int worker_main(gchar **words, void (*start_gstreamer)(void));

/* The tasks, with their arguments. */

/* RUN VERDICT REASON LOT SINCE UNTIL BEFORE, of which any but the first may be empty */
gboolean worker_search(gchar **arguments, GError **error);
/* RUN: the recent lots and kinds of reason */
gboolean worker_suggest(gchar **arguments, GError **error);
/* RUN PART */
gboolean worker_draw_original(gchar **arguments, GError **error);
/* RUN PART JOB */
gboolean worker_draw_map(gchar **arguments, GError **error);
/* RUN JOB. It writes a line of JSON for each step, and saves once it has read a line. */
gboolean worker_learn(gchar **arguments, GError **error);
/* JOB REVISION: takes back that revision, if it is the one in use. */
gboolean worker_undo(gchar **arguments, GError **error);
