/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/tasks.h"

#include "web/worker/worker.h"

#define MAX_WAITING 8

typedef struct {
  SoupServerMessage *message;
  const gchar *type;
  GStrv words;
} Task;

struct Tasks {
  GQueue waiting; /* The first is the worker's. */
  GSubprocess *worker;
};

GSubprocess *tasks_spawn(const gchar *const *words, GError **error) {
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                G_SUBPROCESS_FLAGS_INHERIT_FDS);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "/proc/self/exe", WORKER_COMMAND, NULL);
  g_strv_builder_addv(builder, (const gchar **)words);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  return g_subprocess_launcher_spawnv(launcher, (const gchar *const *)command, error);
}

static void task_free(gpointer data) {
  g_autofree Task *task = data;
  g_object_unref(task->message);
  g_strfreev(task->words);
}

static void start_next(Tasks *self);

static void finish(Tasks *self) {
  Task *task = g_queue_pop_head(&self->waiting);
  http_release(task->message);
  task_free(task);
  start_next(self);
}

static void take_answer(GObject *worker, GAsyncResult *result, gpointer data) {
  g_autoptr(GBytes) answer = NULL;
  g_subprocess_communicate_finish(G_SUBPROCESS(worker), result, &answer, NULL, NULL);
  Tasks *self = g_object_get_data(worker, "tasks");
  if (!self)
    return;
  const Task *task = g_queue_peek_head(&self->waiting);
  if (answer && g_subprocess_get_successful(self->worker)) {
    http_reply(task->message, task->type, g_bytes_ref(answer));
  } else {
    g_autofree gchar *cause =
        answer && g_bytes_get_size(answer) > 0
            ? g_utf8_make_valid(g_bytes_get_data(answer, NULL), (gssize)g_bytes_get_size(answer))
            : g_strdup("That did not work. The run's messages may say why.");
    http_refuse(task->message, SOUP_STATUS_CONFLICT, g_strchomp(cause));
  }
  g_clear_object(&self->worker);
  finish(self);
}

static void start_next(Tasks *self) {
  const Task *task = g_queue_peek_head(&self->waiting);
  g_autoptr(GError) error = NULL;
  if (!task || self->worker)
    return;
  if (!(self->worker = tasks_spawn((const gchar *const *)task->words, &error))) {
    http_refuse(task->message, SOUP_STATUS_SERVICE_UNAVAILABLE, error->message);
    finish(self);
    return;
  }
  g_object_set_data(G_OBJECT(self->worker), "tasks", self);
  g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
  g_subprocess_communicate_async(self->worker, nothing, NULL, take_answer, NULL);
}

Tasks *tasks_new(void) {
  return g_new0(Tasks, 1);
}

void tasks_add(Tasks *self, SoupServerMessage *message, const gchar *type,
               const gchar *const *words) {
  if (self->waiting.length == MAX_WAITING) {
    http_refuse(message, SOUP_STATUS_SERVICE_UNAVAILABLE, "Too much is being asked. Try again.");
    return;
  }
  const Task task = {g_object_ref(message), type, g_strdupv((gchar **)words)};
  g_queue_push_tail(&self->waiting, g_memdup2(&task, sizeof task));
  http_hold(message);
  start_next(self);
}

void tasks_free(Tasks *self) {
  if (self->worker) {
    g_object_set_data(G_OBJECT(self->worker), "tasks", NULL);
    g_subprocess_force_exit(self->worker);
    g_object_unref(self->worker);
  }
  g_queue_clear_full(&self->waiting, task_free);
  g_free(self);
}
