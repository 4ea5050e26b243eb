/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs workers for the page: see worker/worker.h. It lives on the listener's thread. */
#pragma once

#include "web/http.h"

/* Its standard input and output are pipes. `words` end with NULL. */
GSubprocess *tasks_spawn(const gchar *const *words, GError **error);

/* Requests that workers answer, one at a time. */
typedef struct Tasks Tasks;

Tasks *tasks_new(void);
void tasks_add(Tasks *tasks, SoupServerMessage *message, const gchar *type,
               const gchar *const *words);

/* Ends the worker. Call it once the context is no longer iterated. */
void tasks_free(Tasks *tasks);
