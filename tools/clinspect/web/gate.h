/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands before the page's server, and bounds what clients can take: connections, time and bytes.
 * It lives on the listener's thread. */
#pragma once

#include "outlets/listener.h"

#include <libsoup/soup.h>

typedef struct Gate Gate;

/* Starts the listener, and takes it over. `handler` gets each request that is within the limits. */
Gate *gate_new(Listener *listener, SoupServerCallback handler, gpointer data);
void gate_free(Gate *gate);

/* Answers with one plain sentence. */
void gate_refuse(SoupServerMessage *message, guint status, const gchar *text);

/* The answer comes later, however long that takes: set it, and then release the message. */
void gate_hold(SoupServerMessage *message);
void gate_release(SoupServerMessage *message);
