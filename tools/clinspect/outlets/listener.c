/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/listener.h"

#include "outlets/outlet.h"

#include <gio/gnetworking.h>

#define BACKLOG 64

struct Listener {
  GSocket *socket;
  gchar *address;
  ListenerAccept accept;
  gpointer data;
  GMainContext *context;
  GThread *thread;
  gint stopping; /* atomic */
};

static GSocketAddress *parse_address(const gchar *where, GError **error) {
  const gchar *colon = strrchr(where, ':');
  guint64 port;
  if (colon == where ||
      !g_ascii_string_to_unsigned(colon ? colon + 1 : where, 10, 0, G_MAXUINT16, &port, NULL)) {
    cli_fail(error, "Give a port, such as 8080, or an address and a port, such as 0.0.0.0:8080.");
    return NULL;
  }
  g_autofree gchar *host = !colon            ? g_strdup("localhost")
                           : where[0] == '[' ? g_strndup(where + 1, strcspn(where + 1, "]"))
                                             : g_strndup(where, colon - where);
  GSocketAddress *address = g_inet_socket_address_new_from_string(
      g_str_equal(host, "localhost") ? "127.0.0.1" : host, port);
  if (!address)
    cli_fail(error, "\"%s\" is not an IP address. 0.0.0.0 stands for all of this machine's.", host);
  return address;
}

static GSocket *listen_at(const gchar *where, GError **error) {
  g_autoptr(GSocketAddress) address = parse_address(where, error);
  g_autoptr(GSocket) socket = address
                                  ? g_socket_new(g_socket_address_get_family(address),
                                                 G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, error)
                                  : NULL;
  if (!socket)
    return NULL;
  g_socket_set_blocking(socket, FALSE);
  g_socket_set_listen_backlog(socket, BACKLOG);
  if (!g_socket_bind(socket, address, TRUE, error) || !g_socket_listen(socket, error))
    return NULL;
  return g_steal_pointer(&socket);
}

Listener *listener_new(const gchar *option, const gchar *where, GError **error) {
  g_autoptr(GSocket) socket = listen_at(where, error);
  g_autoptr(GSocketAddress) bound = socket ? g_socket_get_local_address(socket, error) : NULL;
  if (!bound) {
    g_prefix_error(error, "%s %s: ", option, where);
    return NULL;
  }
  Listener *listener = g_new0(Listener, 1);
  listener->socket = g_steal_pointer(&socket);
  listener->address = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
  listener->context = g_main_context_new();
  return listener;
}

const gchar *listener_address(const Listener *listener) {
  return listener->address;
}

GMainContext *listener_context(const Listener *listener) {
  return listener->context;
}

static gboolean on_connection(GSocket *port, GIOCondition condition, gpointer data) {
  Listener *listener = data;
  g_autoptr(GSocket) socket = g_socket_accept(port, NULL, NULL);
  if (!socket) {
    g_usleep(10 * G_TIME_SPAN_MILLISECOND); /* Out of descriptors, this would spin. */
    return G_SOURCE_CONTINUE;
  }
  g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, TRUE, NULL);
  listener->accept(socket, listener->data);
  return G_SOURCE_CONTINUE;
}

static gpointer run(gpointer data) {
  Listener *listener = data;
  g_main_context_push_thread_default(listener->context);
  g_autoptr(GSource) source = g_socket_create_source(listener->socket, G_IO_IN, NULL);
  g_source_set_callback(source, G_SOURCE_FUNC(on_connection), listener, NULL);
  g_source_attach(source, listener->context);
  while (!g_atomic_int_get(&listener->stopping))
    g_main_context_iteration(listener->context, TRUE);
  g_source_destroy(source);
  g_main_context_pop_thread_default(listener->context);
  return NULL;
}

void listener_start(Listener *listener, ListenerAccept accept, gpointer data) {
  listener->accept = accept;
  listener->data = data;
  listener->thread = g_thread_new("listener", run, listener);
}

void listener_free(Listener *listener) {
  g_atomic_int_set(&listener->stopping, TRUE);
  g_main_context_wakeup(listener->context);
  if (listener->thread)
    g_thread_join(listener->thread);
  g_main_context_unref(listener->context);
  g_object_unref(listener->socket);
  g_free(listener->address);
  g_free(listener);
}
