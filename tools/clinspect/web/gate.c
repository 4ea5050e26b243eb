/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libsoup has no limits of its own on connections or time. So the gate accepts each socket, hands
 * it over, and shuts it down when it must go: libsoup then sees a client that has left. A
 * connection carries one request. */
#include "web/gate.h"

#include <sys/socket.h>

#include "cli.h"

#define MAX_CONNECTIONS 128
#define MAX_BODY_BYTES 1024
#define REQUEST_SECONDS 10
#define HELD "clinspect-held"

typedef struct {
  GSocket *socket;
  GSocketAddress *remote; /* by which a request is known to be this connection's */
  gint64 came;
} Connection;

struct Gate {
  Listener *listener;
  gboolean is_local;
  GTlsCertificate *certificate;

  _Atomic GateBodyLimit body_limit;
  gpointer data;
  SoupServer *server;
  GSource *sweeper;
  GPtrArray *connections; /* oldest first */
};

static void connection_free(gpointer data) {
  Connection *connection = data;
  if (!g_socket_is_closed(connection->socket))
    shutdown(g_socket_get_fd(connection->socket), SHUT_RDWR);
  g_object_unref(connection->socket);
  g_object_unref(connection->remote);
  g_free(connection);
}

static gboolean sweep(gpointer data) {
  GPtrArray *connections = ((Gate *)data)->connections;
  gint64 oldest = g_get_monotonic_time() - REQUEST_SECONDS * G_TIME_SPAN_SECOND;
  for (guint i = connections->len; i-- > 0;) {
    const Connection *connection = connections->pdata[i];
    if (g_socket_is_closed(connection->socket) ||
        (connection->came < oldest && !g_object_get_data(G_OBJECT(connection->remote), HELD)))
      g_ptr_array_remove_index(connections, i);
  }
  return G_SOURCE_CONTINUE;
}

static void admit(GSocket *socket, gpointer data) {
  Gate *gate = data;
  sweep(gate);
  if (gate->connections->len == MAX_CONNECTIONS)
    g_ptr_array_remove_index(gate->connections, 0);
  g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
  g_autoptr(GSocketAddress) local = g_socket_get_local_address(socket, NULL);
  g_autoptr(GSocketAddress) remote = g_socket_get_remote_address(socket, NULL);
  g_autoptr(GIOStream) secured =
      gate->certificate ? g_tls_server_connection_new(G_IO_STREAM(stream), gate->certificate, NULL)
                        : NULL;
  if (!local || !remote || (gate->certificate && !secured))
    return;
  /* Closing a TLS connection writes to it, and must not wait for ever. */
  if (secured)
    g_socket_set_timeout(socket, REQUEST_SECONDS);
  Connection *connection = g_new(Connection, 1);
  *connection = (Connection){g_object_ref(socket), g_object_ref(remote), g_get_monotonic_time()};
  g_ptr_array_add(gate->connections, connection);
  soup_server_accept_iostream(gate->server, secured ? secured : G_IO_STREAM(stream), local, remote,
                              NULL);
}

void gate_reply(SoupServerMessage *message, const gchar *type, GBytes *body) {
  if (!body) {
    gate_refuse(message, SOUP_STATUS_NOT_FOUND, "Not found.");
    return;
  }
  soup_server_message_set_status(message, SOUP_STATUS_OK, NULL);
  soup_message_headers_replace(soup_server_message_get_response_headers(message), "Content-Type",
                               type);
  soup_message_body_append_bytes(soup_server_message_get_response_body(message), body);
  g_bytes_unref(body);
}

void gate_set_body_limit(Gate *gate, GateBodyLimit limit) {
  gate->body_limit = limit;
}

void gate_refuse(SoupServerMessage *message, guint status, const gchar *text) {
  soup_server_message_set_status(message, status, NULL);
  soup_server_message_set_response(message, "text/plain; charset=utf-8", SOUP_MEMORY_COPY, text,
                                   strlen(text));
}

void gate_hold(SoupServerMessage *message) {
  g_object_set_data(G_OBJECT(soup_server_message_get_remote_address(message)), HELD, message);
  soup_server_message_pause(message);
}

void gate_release(SoupServerMessage *message) {
  soup_server_message_unpause(message);
}

/* A web site can point its own name at 127.0.0.1, and so read a page that is meant to be local. */
static gboolean names_this_machine(SoupServerMessage *message) {
  GUri *uri = soup_server_message_get_uri(message);
  const gchar *host = uri ? g_uri_get_host(uri) : NULL;
  return host && (g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0);
}

/* libsoup reads the body of a refused request too, but need not keep it. */
static void on_headers(SoupServerMessage *message, gpointer data) {
  Gate *gate = data;
  SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
  /* A server may answer with the whole, and libsoup gets some ranges wrong. */
  soup_message_headers_remove(headers, "Range");
  const GateBodyLimit limit = gate->body_limit;
  const goffset most = limit ? limit(message, gate->data) : MAX_BODY_BYTES;
  if (soup_message_headers_get_encoding(headers) == SOUP_ENCODING_CHUNKED ||
      soup_message_headers_get_content_length(headers) > most) {
    soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
    g_autofree gchar *text = g_strdup_printf(
        "A request's body must state its length, of at most %" G_GOFFSET_FORMAT " bytes.", most);
    gate_refuse(message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE, text);
  } else if (gate->is_local && !names_this_machine(message)) {
    gate_refuse(message, SOUP_STATUS_FORBIDDEN, "This page is local. Open it as localhost.");
  }
}

static void on_started(SoupServer *server, SoupServerMessage *message, gpointer gate) {
  soup_message_headers_replace(soup_server_message_get_response_headers(message), "Connection",
                               "close");
  g_signal_connect(message, "got-headers", G_CALLBACK(on_headers), gate);
}

GTlsCertificate *gate_load_certificate(const gchar *certificate, const gchar *key, GError **error) {
  if (!g_tls_backend_supports_tls(g_tls_backend_get_default())) {
    cli_fail(error, "HTTPS needs glib-networking. Install that package.");
    return NULL;
  }
  g_autoptr(GError) cause = NULL;
  GTlsCertificate *loaded =
      g_tls_certificate_new_from_files(certificate, key ? key : certificate, &cause);
  if (!loaded)
    cli_fail(error,
             "The certificate \"%s\" with the key in \"%s\" cannot be used: %s. Both must be PEM "
             "files, and the key must have no password.",
             certificate, key ? key : certificate, cause->message);
  return loaded;
}

Gate *gate_new(Listener *listener, SoupServerCallback handler, gpointer data) {
  return gate_new_tls(listener, NULL, handler, data);
}

Gate *gate_new_tls(Listener *listener, GTlsCertificate *certificate, SoupServerCallback handler,
                   gpointer data) {
  Gate *gate = g_new0(Gate, 1);
  gate->listener = listener;
  /* With TLS, the browser itself refuses a name that is not the certificate's. */
  gate->is_local = listener_is_loopback(listener) && !certificate;
  g_set_object(&gate->certificate, certificate);

  gate->data = data;
  gate->connections = g_ptr_array_new_with_free_func(connection_free);
  gate->server = soup_server_new(NULL, NULL);
  soup_server_add_handler(gate->server, NULL, handler, data, NULL);
  g_signal_connect(gate->server, "request-started", G_CALLBACK(on_started), gate);

  gate->sweeper = g_timeout_source_new_seconds(1);
  g_source_set_callback(gate->sweeper, sweep, gate, NULL);
  g_source_attach(gate->sweeper, listener_context(listener));
  listener_start(listener, admit, gate);
  return gate;
}

void gate_free(Gate *gate) {
  g_autoptr(GMainContext) context = g_main_context_ref(listener_context(gate->listener));
  listener_free(gate->listener);

  g_main_context_push_thread_default(context);
  g_source_destroy(gate->sweeper);
  g_source_unref(gate->sweeper);
  while (g_main_context_iteration(context, FALSE)) /* the last answers go out */
    continue;
  g_ptr_array_set_size(gate->connections, 0);
  while (g_main_context_iteration(context, FALSE))
    continue;
  g_object_unref(gate->server);
  g_main_context_pop_thread_default(context);
  g_ptr_array_unref(gate->connections);
  g_clear_object(&gate->certificate);
  g_free(gate);
}
