/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/learning.h"

#include <signal.h>

#include "web/tasks.h"

struct Learning {
  Status *status;
  gchar *run, *job;
  guint number; /* differs for each update, so that nobody applies one that they have not seen */
  JsonObject *state;
  GSubprocess *worker;
  GDataInputStream *lines; /* the worker's, until it ends */
};

static void set_step(Learning *self, const gchar *step, const gchar *why) {
  g_clear_pointer(&self->state, json_object_unref);
  self->state = json_object_new();
  json_object_set_string_member(self->state, "step", step);
  json_object_set_string_member(self->state, "why", why);
}

static gboolean is_at(Learning *self, const gchar *step) {
  return g_str_equal(json_object_get_string_member_with_default(self->state, "step", ""), step);
}

static gboolean has_changes(Learning *self) {
  return json_object_get_boolean_member_with_default(self->state, "has_changes", FALSE);
}

static gboolean is_busy(Learning *self) {
  return is_at(self, "learning") || is_at(self, "saving") || has_changes(self);
}

/* Without its input, a worker saves nothing. The signal cuts its learning short. */
static void dismiss_worker(Learning *self) {
  if (!self->worker)
    return;
  if (is_at(self, "learning"))
    g_subprocess_send_signal(self->worker, SIGTERM);
  g_output_stream_close(g_subprocess_get_stdin_pipe(self->worker), NULL, NULL);
  g_object_set_data(G_OBJECT(self->lines), "learning", NULL);
  g_clear_object(&self->lines);
  g_clear_object(&self->worker);
}

static void take_line(GObject *lines, GAsyncResult *result, gpointer unused) {
  g_autofree gchar *line =
      g_data_input_stream_read_line_finish_utf8(G_DATA_INPUT_STREAM(lines), result, NULL, NULL);
  Learning *self = g_object_get_data(lines, "learning");
  if (!self)
    return;
  if (!line) {
    if (is_busy(self))
      set_step(self, "failed", "The learning ended early. There may be too little memory.");
    dismiss_worker(self);
    return;
  }
  g_autoptr(JsonNode) step = *line == '{' ? json_from_string(line, NULL) : NULL;
  if (step) {
    json_object_unref(self->state);
    self->state = json_node_dup_object(step);
  } else {
    set_step(self, "failed", line);
  }
  if (is_at(self, "saved") || is_at(self, "undone"))
    status_reload_job(self->status, self->job);
  g_data_input_stream_read_line_async(self->lines, G_PRIORITY_DEFAULT, NULL, take_line, NULL);
}

static void start_worker(Learning *self, const gchar *step, const gchar *const *words) {
  g_autoptr(GError) error = NULL;
  dismiss_worker(self);
  if (!(self->worker = tasks_spawn(words, &error))) {
    set_step(self, "failed", error->message);
    return;
  }
  set_step(self, step, NULL);
  self->lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(self->worker));
  g_object_set_data(G_OBJECT(self->lines), "learning", self);
  g_data_input_stream_read_line_async(self->lines, G_PRIORITY_DEFAULT, NULL, take_line, NULL);
}

/* These return why not, or NULL. */

static const gchar *start(Learning *self) {
  if (is_busy(self))
    return "An update is under way. Finish or discard it first.";
  g_free(self->job);
  if (!(self->job = status_dup_job_folder(self->status)))
    return "Only a job that was taught can learn, and this run has none.";
  self->number++;
  start_worker(self, "learning", (const gchar *[]){"learn", self->run, self->job, NULL});
  return NULL;
}

static const gchar *act(Learning *self, const gchar *action) {
  if (g_str_equal(action, "apply") && has_changes(self)) {
    g_output_stream_write(g_subprocess_get_stdin_pipe(self->worker), "\n", 1, NULL, NULL);
    set_step(self, "saving", NULL);
  } else if (g_str_equal(action, "discard") && !is_at(self, "saving") && !is_at(self, "saved")) {
    dismiss_worker(self);
    set_step(self, "idle", NULL);
  } else if (g_str_equal(action, "undo") && is_at(self, "saved")) {
    g_autofree gchar *revision =
        g_strdup_printf("%" G_GINT64_FORMAT, json_object_get_int_member(self->state, "revision"));
    start_worker(self, "saving", (const gchar *[]){"undo", self->job, revision, NULL});
  } else {
    return "That cannot be done now.";
  }
  return NULL;
}

void learning_post(Learning *self, SoupServerMessage *message, const gchar *action,
                   const gchar *body) {
  const gchar *refusal = g_str_equal(action, "start") ? start(self)
                         : g_ascii_strtoull(body, NULL, 10) == self->number
                             ? act(self, action)
                             : "That update is gone.";
  if (refusal)
    http_refuse(message, SOUP_STATUS_CONFLICT, refusal);
  else
    soup_server_message_set_status(message, SOUP_STATUS_ACCEPTED, NULL);
}

JsonObject *learning_describe(Learning *self) {
  json_object_set_int_member(self->state, "number", self->number);
  return self->state;
}

Learning *learning_new(Status *status, const gchar *run) {
  Learning *self = g_new(Learning, 1);
  *self = (Learning){status, g_strdup(run), .number = g_random_int_range(0, G_MAXINT32)};
  set_step(self, "idle", NULL);
  return self;
}

void learning_free(Learning *self) {
  dismiss_worker(self);
  json_object_unref(self->state);
  g_free(self->run);
  g_free(self->job);
  g_free(self);
}
