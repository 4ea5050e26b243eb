/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* POST /trigger, whose answer waits for the part's line. */
#pragma once

#include "outlets/status.h"
#include "web/http.h"

typedef struct TriggerRoute TriggerRoute;

/* `context` is the one that the server runs in. Free the route after the server. */
TriggerRoute *trigger_route_new(Status *status, GMainContext *context);
void trigger_route_free(TriggerRoute *route);

/* The server's thread. `body` is the trigger's number, or empty. */
void trigger_route_post(TriggerRoute *route, SoupServerMessage *message, const gchar *body);

/* The journal's thread. */
void trigger_route_add_part(TriggerRoute *route, Record *record);
