/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands before the page's server, and bounds what clients can take: connections, time and bytes.
 * It lives on the listener's thread. */
#pragma once

#include "outlets/listener.h"

#include <libsoup/soup.h>

typedef struct Gate Gate;

/* Starts the listener, and takes it over. `handler` gets each request that is within the limits. */
Gate *gate_new(Listener *listener, SoupServerCallback handler, gpointer data);

/* The same by HTTPS, unless `certificate` is NULL. */
Gate *gate_new_tls(Listener *listener, GTlsCertificate *certificate, SoupServerCallback handler,
                   gpointer data);

/* From PEM files. Without `key`, that is in the certificate's file. */
GTlsCertificate *gate_load_certificate(const gchar *certificate, const gchar *key, GError **error);

void gate_free(Gate *gate);

/* Takes `body`, which is NULL if there is no such thing. */
void gate_reply(SoupServerMessage *message, const gchar *type, GBytes *body);

/* From now on `limit`, which gets the handler's data, says from a request's headers how many bytes
 * its body may have. Without it, that is 1024. */
typedef goffset (*GateBodyLimit)(SoupServerMessage *message, gpointer data);
void gate_set_body_limit(Gate *gate, GateBodyLimit limit);

/* Answers with one plain sentence. */
void gate_refuse(SoupServerMessage *message, guint status, const gchar *text);

/* The answer comes later, however long that takes: set it, and then release the message. */
void gate_hold(SoupServerMessage *message);
void gate_release(SoupServerMessage *message);
