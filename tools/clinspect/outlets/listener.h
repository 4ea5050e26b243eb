/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A TCP port, with a thread that accepts its connections. */
#pragma once

#include <gio/gio.h>

typedef struct Listener Listener;

/* Runs on the listener's thread. Take a reference to keep the socket. */
typedef void (*ListenerAccept)(GSocket *socket, gpointer data);

/* `where` is [ADDRESS:]PORT, and `option` names it in errors. */
Listener *listener_new(const gchar *option, const gchar *where, GError **error);

/* ADDRESS:PORT as it was bound, so with the port that the system chose for 0. */
const gchar *listener_address(const Listener *listener);

/* The thread iterates this context, and has it as its default. */
GMainContext *listener_context(const Listener *listener);

void listener_start(Listener *listener, ListenerAccept accept, gpointer data);

/* Ends the thread and closes the port. */
void listener_free(Listener *listener);
