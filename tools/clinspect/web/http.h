/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HTTP server under both pages. It bounds what clients can take (connections, time and bytes),
 * and keeps other web sites out. It lives on the listener's thread. */
#pragma once

#include "outlets/listener.h"

#include <json-glib/json-glib.h>
#include <libsoup/soup.h>

typedef struct HttpServer HttpServer;

typedef struct {
  /* Gets each GET, HEAD and POST that is within the limits. */
  SoupServerCallback handler;
  /* Says from a request's headers how many bytes its body may have. Without it, that is 1024. */
  goffset (*limit_body)(SoupServerMessage *message, gpointer data);
  gpointer data;
  GTlsCertificate *certificate; /* for HTTPS, or NULL */
  gboolean may_be_embedded;     /* another site may show the page in a frame */
} HttpOptions;

/* Starts the listener, and takes it over. */
HttpServer *http_server_new(Listener *listener, const HttpOptions *options);
void http_server_free(HttpServer *server);

/* From PEM files. Without `key`, that is in the certificate's file. */
GTlsCertificate *http_load_certificate(const gchar *certificate, const gchar *key, GError **error);

/* Requests */

/* NULL if the request has no such header. */
const gchar *http_get_header(SoupServerMessage *message, const gchar *name);

/* Whether the request has "Authorization: Bearer `token`". */
gboolean http_has_token(SoupServerMessage *message, const gchar *token);

/* Answers */

/* Takes `body`. NULL means that there is no such thing. */
void http_reply(SoupServerMessage *message, const gchar *type, GBytes *body);

/* Takes `text`. */
void http_reply_text(SoupServerMessage *message, const gchar *type, gchar *text);

void http_reply_json(SoupServerMessage *message, JsonObject *answer);

/* With a file that is built into the program. `folder` is "web" or "setup", and `path` begins with
 * a slash. */
void http_reply_file(SoupServerMessage *message, const gchar *folder, const gchar *path);

/* With one plain sentence. */
void http_refuse(SoupServerMessage *message, guint status, const gchar *text);

/* The answer comes later, however long that takes: set it, and then release the message. */
void http_hold(SoupServerMessage *message);
void http_release(SoupServerMessage *message);
