/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libsoup has no limits of its own on connections or time. So each socket is accepted here, handed
 * over, and shut down when it must go: libsoup then sees a client that has left. A connection
 * carries one request. */
#include "web/http.h"

#include <sys/socket.h>

#include "cli.h"

#define MAX_CONNECTIONS 128
#define MAX_BODY_BYTES 1024
#define PATIENCE_SECONDS 10
#define POLICY "default-src 'self'; img-src 'self' data:"
#define HOST_NAMES "CLINSPECT_HOST_NAMES"
/* When a connection is closed. It is kept with the client's address, which is the one object of
 * ours that libsoup shows with a request. */
#define DEADLINE "clinspect-deadline"

typedef struct {
  GSocket *socket;
  GSocketAddress *remote;
} Connection;

struct HttpServer {
  Listener *listener;
  HttpOptions options;
  GStrv host_names; /* in lower case */
  SoupServer *soup;
  GSource *sweeper;
  GPtrArray *connections; /* oldest first */
};

/* Connections */

static void connection_free(gpointer data) {
  Connection *connection = data;
  if (!g_socket_is_closed(connection->socket))
    shutdown(g_socket_get_fd(connection->socket), SHUT_RDWR);
  g_object_unref(connection->socket);
  g_object_unref(connection->remote);
  g_free(connection);
}

static void start_deadline(GSocketAddress *remote) {
  const gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
  g_object_set_data_full(G_OBJECT(remote), DEADLINE, g_memdup2(&deadline, sizeof deadline), g_free);
}

static void renew_deadline(SoupServerMessage *message) {
  start_deadline(soup_server_message_get_remote_address(message));
}

static gboolean sweep(gpointer data) {
  GPtrArray *connections = ((HttpServer *)data)->connections;
  for (guint i = connections->len; i-- > 0;) {
    const Connection *connection = connections->pdata[i];
    const gint64 *deadline = g_object_get_data(G_OBJECT(connection->remote), DEADLINE);
    if (g_socket_is_closed(connection->socket) || (deadline && *deadline < g_get_monotonic_time()))
      g_ptr_array_remove_index(connections, i);
  }
  return G_SOURCE_CONTINUE;
}

/* The oldest goes, but rather not one whose answer is being prepared, such as a trigger's. */
static void make_room(GPtrArray *connections) {
  guint i = 0;
  while (i < connections->len &&
         !g_object_get_data(G_OBJECT(((Connection *)connections->pdata[i])->remote), DEADLINE))
    i++;
  g_ptr_array_remove_index(connections, i < connections->len ? i : 0);
}

static void admit(GSocket *socket, gpointer data) {
  HttpServer *self = data;
  GTlsCertificate *certificate = self->options.certificate;
  sweep(self);
  if (self->connections->len == MAX_CONNECTIONS)
    make_room(self->connections);
  g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
  g_autoptr(GSocketAddress) local = g_socket_get_local_address(socket, NULL);
  g_autoptr(GSocketAddress) remote = g_socket_get_remote_address(socket, NULL);
  g_autoptr(GIOStream) secured =
      certificate ? g_tls_server_connection_new(G_IO_STREAM(stream), certificate, NULL) : NULL;
  if (!local || !remote || (certificate && !secured))
    return;
  /* Closing a TLS connection writes to it, and must not wait for ever. */
  if (secured)
    g_socket_set_timeout(socket, PATIENCE_SECONDS);
  start_deadline(remote);
  const Connection connection = {g_object_ref(socket), g_object_ref(remote)};
  g_ptr_array_add(self->connections, g_memdup2(&connection, sizeof connection));
  soup_server_accept_iostream(self->soup, secured ? secured : G_IO_STREAM(stream), local, remote,
                              NULL);
}

void http_hold(SoupServerMessage *message) {
  g_object_set_data(G_OBJECT(soup_server_message_get_remote_address(message)), DEADLINE, NULL);
  soup_server_message_pause(message);
}

void http_release(SoupServerMessage *message) {
  renew_deadline(message);
  soup_server_message_unpause(message);
}

/* Answers */

void http_reply(SoupServerMessage *message, const gchar *type, GBytes *body) {
  if (!body) {
    http_refuse(message, SOUP_STATUS_NOT_FOUND, "Not found.");
    return;
  }
  soup_server_message_set_status(message, SOUP_STATUS_OK, NULL);
  soup_message_headers_replace(soup_server_message_get_response_headers(message), "Content-Type",
                               type);
  soup_message_body_append_bytes(soup_server_message_get_response_body(message), body);
  g_bytes_unref(body);
}

void http_reply_text(SoupServerMessage *message, const gchar *type, gchar *text) {
  http_reply(message, type, g_bytes_new_take(text, strlen(text)));
}

void http_reply_json(SoupServerMessage *message, JsonObject *answer) {
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), answer);
  http_reply_text(message, "application/json", json_to_string(root, FALSE));
}

void http_reply_file(SoupServerMessage *message, const gchar *folder, const gchar *path) {
  g_autofree gchar *resource = g_strconcat("/gst/clinspect/", folder, path, NULL);
  http_reply(message,
             g_str_has_suffix(path, ".html")  ? "text/html; charset=utf-8"
             : g_str_has_suffix(path, ".css") ? "text/css; charset=utf-8"
                                              : "text/javascript; charset=utf-8",
             g_resources_lookup_data(resource, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL));
}

void http_refuse(SoupServerMessage *message, guint status, const gchar *text) {
  http_reply_text(message, "text/plain; charset=utf-8", g_strdup(text));
  soup_server_message_set_status(message, status, NULL);
}

/* Requests */

const gchar *http_get_header(SoupServerMessage *message, const gchar *name) {
  return soup_message_headers_get_one(soup_server_message_get_request_headers(message), name);
}

/* Hashes are compared, so that the time it takes gives nothing of the token away. */
gboolean http_has_token(SoupServerMessage *message, const gchar *token) {
  static const gchar scheme[] = "Bearer ";
  const gchar *header = http_get_header(message, "Authorization");
  if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
    return FALSE;
  g_autofree gchar *given =
      g_compute_checksum_for_string(G_CHECKSUM_SHA256, header + strlen(scheme), -1);
  g_autofree gchar *right = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
  return g_str_equal(given, right);
}

/* A web site can point its own name at this machine, and then read the page from a visitor's
 * browser (DNS rebinding). It cannot do that with an address, with a name that no public DNS
 * serves, or against a certificate. */
static gboolean is_for_this_machine(const HttpServer *self, SoupServerMessage *message) {
  GUri *uri = soup_server_message_get_uri(message);
  g_autofree gchar *host =
      uri && g_uri_get_host(uri) ? g_ascii_strdown(g_uri_get_host(uri), -1) : NULL;
  return host && (self->options.certificate || g_hostname_is_ip_address(host) ||
                  !strchr(host, '.') || g_str_has_suffix(host, ".local") ||
                  g_strv_contains((const gchar *const *)self->host_names, host));
}

static void on_headers(SoupServerMessage *message, gpointer data) {
  const HttpServer *self = data;
  SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
  /* A server may answer with the whole, and libsoup gets some ranges wrong. */
  soup_message_headers_remove(headers, "Range");
  const gchar *method = soup_server_message_get_method(message);
  const goffset most = self->options.limit_body
                           ? self->options.limit_body(message, self->options.data)
                           : MAX_BODY_BYTES;
  if (soup_server_message_get_status(message) != SOUP_STATUS_NONE) {
    /* libsoup has refused it. */
  } else if (soup_message_headers_get_encoding(headers) == SOUP_ENCODING_CHUNKED ||
             soup_message_headers_get_content_length(headers) > most) {
    g_autofree gchar *text = g_strdup_printf(
        "A request's body must state its length, of at most %" G_GOFFSET_FORMAT " bytes.", most);
    http_refuse(message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE, text);
  } else if (!is_for_this_machine(self, message)) {
    http_refuse(message, SOUP_STATUS_FORBIDDEN,
                "This page does not answer to that name. Open it by the machine's IP address, or "
                "start clinspect with the name in " HOST_NAMES ".");
  } else if (method != SOUP_METHOD_GET && method != SOUP_METHOD_HEAD &&
             method != SOUP_METHOD_POST) {
    http_refuse(message, SOUP_STATUS_NOT_IMPLEMENTED, "Only GET, HEAD and POST are answered.");
  } else {
    /* An upload may take as long as it keeps coming. */
    if (soup_message_headers_get_content_length(headers) > MAX_BODY_BYTES)
      g_signal_connect(message, "got-chunk", G_CALLBACK(renew_deadline), NULL);
    return;
  }
  /* libsoup reads the body of a refused request too, but need not keep it. */
  soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
}

static void on_started(SoupServer *soup, SoupServerMessage *message, gpointer data) {
  const HttpServer *self = data;
  SoupMessageHeaders *headers = soup_server_message_get_response_headers(message);
  soup_message_headers_replace(headers, "Connection", "close");
  soup_message_headers_replace(headers, "Cache-Control", "no-store");
  soup_message_headers_replace(headers, "X-Content-Type-Options", "nosniff");
  soup_message_headers_replace(headers, "Content-Security-Policy",
                               self->options.may_be_embedded ? POLICY
                                                             : POLICY "; frame-ancestors 'none'");
  g_signal_connect(message, "got-headers", G_CALLBACK(on_headers), data);
}

/* The server */

GTlsCertificate *http_load_certificate(const gchar *certificate, const gchar *key, GError **error) {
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

HttpServer *http_server_new(Listener *listener, const HttpOptions *options) {
  g_autofree gchar *names = g_ascii_strdown(g_getenv(HOST_NAMES) ? g_getenv(HOST_NAMES) : "", -1);
  HttpServer *self = g_new(HttpServer, 1);
  *self = (HttpServer){listener,
                       *options,
                       g_strsplit_set(names, ", ", -1),
                       soup_server_new(NULL, NULL),
                       g_timeout_source_new_seconds(1),
                       g_ptr_array_new_with_free_func(connection_free)};
  if (options->certificate)
    g_object_ref(options->certificate);
  soup_server_add_handler(self->soup, NULL, options->handler, options->data, NULL);
  g_signal_connect(self->soup, "request-started", G_CALLBACK(on_started), self);
  g_source_set_callback(self->sweeper, sweep, self, NULL);
  g_source_attach(self->sweeper, listener_context(listener));
  listener_start(listener, admit, self);
  return self;
}

void http_server_free(HttpServer *self) {
  g_autoptr(GMainContext) context = g_main_context_ref(listener_context(self->listener));
  listener_free(self->listener);

  g_main_context_push_thread_default(context);
  g_source_destroy(self->sweeper);
  g_source_unref(self->sweeper);
  while (g_main_context_iteration(context, FALSE)) /* the last answers go out */
    continue;
  g_ptr_array_set_size(self->connections, 0);
  while (g_main_context_iteration(context, FALSE))
    continue;
  g_object_unref(self->soup);
  g_main_context_pop_thread_default(context);
  g_ptr_array_unref(self->connections);
  g_clear_object(&self->options.certificate);
  g_strfreev(self->host_names);
  g_free(self);
}
