/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* "Learn from these": a worker prepares an update of the running job, which is saved and switched
 * in only once the operator has seen what it changes. It lives on the listener's thread. */
#pragma once

#include "outlets/status.h"
#include "web/http.h"

typedef struct Learning Learning;

Learning *learning_new(Status *status, const gchar *run);
void learning_free(Learning *learning);

/* The update's `number`, and the worker's latest `step` with its fields. `learning` owns it. */
JsonObject *learning_describe(Learning *learning);

/* `action` is "start", or else "apply", "discard" or "undo" with the update's number in `body`. */
void learning_post(Learning *learning, SoupServerMessage *message, const gchar *action,
                   const gchar *body);
