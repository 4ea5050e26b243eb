/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/trigger.h"

struct TriggerRoute {
  Status *status;
  GMainContext *context;
  GHashTable *paused; /* messages, by their tickets. The server's thread has it */
};

typedef struct {
  TriggerRoute *route;
  Record *record;
} Answer;

void trigger_route_post(TriggerRoute *self, SoupServerMessage *message, const gchar *body) {
  g_autofree gchar *text = g_strstrip(g_strdup(body));
  guint64 number = 0;
  if (*text && !g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &number, NULL)) {
    http_refuse(message, SOUP_STATUS_BAD_REQUEST, "Send a number from 1 to 65535, or nothing.");
    return;
  }
  const guint64 ticket = status_trigger(self->status, number, FALSE, &(gboolean){FALSE});
  if (ticket == 0) {
    http_refuse(message, SOUP_STATUS_CONFLICT,
                "No trigger is taken: the run lacks --trigger, or has ended.");
    return;
  }
  g_hash_table_insert(self->paused, g_memdup2(&ticket, sizeof ticket), g_object_ref(message));
  http_hold(message);
}

static gboolean send_answer(gpointer data) {
  const Answer *answer = data;
  GHashTable *paused = answer->route->paused;
  SoupServerMessage *message = g_hash_table_lookup(paused, &answer->record->ticket);
  if (!message)
    return G_SOURCE_REMOVE;
  g_autofree gchar *json = record_to_json(answer->record);
  GString *line = g_string_new(NULL);
  record_append_line(answer->record, json, line);
  http_reply_text(message, "application/json", g_string_free(line, FALSE));
  http_release(message);
  g_hash_table_remove(paused, &answer->record->ticket);
  return G_SOURCE_REMOVE;
}

static void free_answer(gpointer data) {
  Answer *answer = data;
  record_unref(answer->record);
  g_free(answer);
}

void trigger_route_add_part(TriggerRoute *self, Record *record) {
  if (record->ticket == 0)
    return;
  const Answer answer = {self, record_ref(record)};
  g_autoptr(GSource) source = g_idle_source_new();
  g_source_set_callback(source, send_answer, g_memdup2(&answer, sizeof answer), free_answer);
  g_source_attach(source, self->context);
}

TriggerRoute *trigger_route_new(Status *status, GMainContext *context) {
  TriggerRoute *self = g_new(TriggerRoute, 1);
  *self = (TriggerRoute){
      status, context, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_object_unref)};
  return self;
}

void trigger_route_free(TriggerRoute *self) {
  g_hash_table_unref(self->paused);
  g_free(self);
}
