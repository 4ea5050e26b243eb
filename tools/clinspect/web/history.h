/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last parts and the last rejects of the running job. */
#pragma once

#include "outlets/status.h"

#include <json-glib/json-glib.h>

typedef struct History History;

History *history_new(void);
void history_free(History *history);

/* Forgets the old job, and finds among `elements` the score and the limit to plot. Any thread. */
void history_set_job(History *history, GstBin *elements);

/* Any thread. */
void history_add(History *history, const Part *part, Record *record);

/* Sets "trend", "rejects" and "latest", and returns that latest part. The page's thread. */
Part history_describe(History *history, JsonObject *state);

/* The `picture` of a recent reject, or NULL. The page's thread. */
gchar *history_find_picture(History *history, guint64 part);
