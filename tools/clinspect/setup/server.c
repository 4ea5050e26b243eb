/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The listener's thread checks the token, and serves the page's files and the progress. It hands
 * all other requests to the main thread, which may take minutes over one. */
#include "setup/server.h"

#include <unistd.h>

#include "cli.h"
#include "web/http.h"

#define MAX_UPLOAD_MIB 64
#define MAX_TOTAL_GIB 4
#define MAX_EDIT_KIB 64
#define TOKEN_BYTES 16

typedef struct {
  Setup *setup;
  const gchar *token;
  GAsyncQueue *tasks;
  guint64 uploaded; /* the listener's thread's */

  GMutex lock;
  gchar *doing;
  guint done, total;
  gboolean is_cancelled;
} Server;

typedef struct {
  SoupServerMessage *message; /* for the listener's thread alone */
  const Action *action;
  Request request;
  guint status;
} Task;

/* The main thread */

static gboolean note_progress(const gchar *doing, guint done, guint total, gpointer data) {
  Server *self = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_free(self->doing);
  self->doing = g_strdup(doing);
  self->done = done;
  self->total = total;
  self->is_cancelled &= doing != NULL;
  return !self->is_cancelled && !cli_interrupted();
}

static void run_task(Server *self, Task *task) {
  g_autoptr(GError) error = NULL;
  g_autofree gchar *version = g_strdup_printf("%u", self->setup->workspace->version);
  if (task->action->changes &&
      g_strcmp0(g_hash_table_lookup(task->request.query, "version"), version) != 0) {
    task->status = SOUP_STATUS_CONFLICT;
    cli_fail(&error, "The job was changed on another page, so this was not done. The page now "
                     "shows that change.");
  } else if (!task->action->run(self->setup, &task->request, &error)) {
    task->status = SOUP_STATUS_BAD_REQUEST;
  }
  note_progress(NULL, 0, 0, self);
  g_autofree gchar *text = error ? g_utf8_make_valid(error->message, -1) : NULL;
  if (text)
    json_object_set_string_member(task->request.answer, "error", text);
  if (task->action->changes)
    actions_describe(self->setup, task->request.answer);
}

/* The listener's thread */

static void task_free(gpointer data) {
  g_autofree Task *task = data;
  g_object_unref(task->message);
  g_hash_table_unref(task->request.query);
  g_bytes_unref(task->request.body);
  json_object_unref(task->request.answer);
}

static gboolean answer_task(gpointer data) {
  const Task *task = data;
  http_reply_json(task->message, task->request.answer);
  soup_server_message_set_status(task->message, task->status, NULL);
  http_release(task->message);
  return G_SOURCE_REMOVE;
}

static goffset limit_body(SoupServerMessage *message, gpointer data) {
  const Server *self = data;
  GUri *uri = soup_server_message_get_uri(message);
  const gboolean is_upload =
      uri && g_strv_contains((const gchar *[]){"/example", "/file", NULL}, g_uri_get_path(uri));
  return is_upload && http_has_token(message, self->token) ? MAX_UPLOAD_MIB << 20
                                                           : MAX_EDIT_KIB << 10;
}

static void send_progress(Server *self, SoupServerMessage *message, gboolean cancel) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_autoptr(JsonObject) answer = json_object_new();
  self->is_cancelled |= cancel && self->doing;
  json_object_set_string_member(answer, "doing", self->doing);
  json_object_set_int_member(answer, "done", self->done);
  json_object_set_int_member(answer, "total", self->total);
  http_reply_json(message, answer);
}

static void hand_over(Server *self, SoupServerMessage *message, const Action *action,
                      GHashTable *query) {
  SoupMessageBody *body = soup_server_message_get_request_body(message);
  self->uploaded += body->length;
  if (body->length > MAX_EDIT_KIB << 10 && self->uploaded > (guint64)MAX_TOTAL_GIB << 30) {
    http_refuse(message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
                G_STRINGIFY(MAX_TOTAL_GIB) " GiB have been uploaded. Save the job, and start "
                                           "clinspect setup again.");
    return;
  }
  Task *task = g_new(Task, 1);
  *task = (Task){g_object_ref(message),
                 action,
                 {query ? g_hash_table_ref(query) : g_hash_table_new(g_str_hash, g_str_equal),
                  soup_message_body_flatten(body), json_object_new()},
                 SOUP_STATUS_OK};
  http_hold(message);
  g_async_queue_push(self->tasks, task);
}

static void on_request(SoupServer *server, SoupServerMessage *message, const char *path,
                       GHashTable *query, gpointer data) {
  Server *self = data;
  const gboolean is_post = soup_server_message_get_method(message) == SOUP_METHOD_POST;
  const Action *action = actions_find(path);
  if (g_str_equal(path, "/page.css")) /* The colours and the buttons are the operator's page's. */
    http_reply_file(message, "web", path);
  else if (!action && !g_str_equal(path, "/progress"))
    http_reply_file(message, "setup", g_str_equal(path, "/") ? "/index.html" : path);
  else if (!http_has_token(message, self->token))
    http_refuse(
        message, SOUP_STATUS_FORBIDDEN,
        "The token is missing or wrong. Open the address that clinspect setup has printed.");
  else if (!action)
    send_progress(self, message, is_post);
  else if (action->changes != is_post)
    http_refuse(message, SOUP_STATUS_METHOD_NOT_ALLOWED, "Changes are POSTs, and all else GETs.");
  else
    hand_over(self, message, action, query);
}

gboolean setup_serve(Setup *setup, guint port, GError **error) {
  guint8 secret[TOKEN_BYTES];
  if (getentropy(secret, sizeof secret) != 0)
    return cli_fail(error, "No token could be made: %s.", g_strerror(errno));
  g_autofree gchar *token = g_compute_checksum_for_data(G_CHECKSUM_SHA256, secret, sizeof secret);
  token[2 * sizeof secret] = '\0';
  g_autofree gchar *where = g_strdup_printf("%u", port);
  Listener *listener = listener_new("--port", where, error);
  if (!listener)
    return FALSE;

  Server self = {setup, token, g_async_queue_new_full(task_free)};
  g_mutex_init(&self.lock);
  setup->learning.observer = (GstClObserver){note_progress, .data = &self};
  HttpServer *http = http_server_new(listener, &(HttpOptions){on_request, limit_body, &self});
  cli_say("The setup page is at http://%s/#%s", listener_address(listener), token);
  while (!cli_interrupted()) {
    Task *task = g_async_queue_timeout_pop(self.tasks, 200 * G_TIME_SPAN_MILLISECOND);
    if (!task)
      continue;
    run_task(&self, task);
    g_autoptr(GSource) source = g_idle_source_new();
    g_source_set_callback(source, answer_task, task, task_free);
    g_source_attach(source, listener_context(listener));
  }
  http_server_free(http);
  g_async_queue_unref(self.tasks);
  g_mutex_clear(&self.lock);
  return TRUE;
}
