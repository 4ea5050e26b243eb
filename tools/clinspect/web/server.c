/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --serve. Browsers poll, so nothing is ever queued for one that is slow. No part of a URL is ever
 * used as a path on disk: a reject's picture is asked for by its part's number. */
#include "outlets/outlet.h"
#include "web/history.h"
#include "web/http.h"
#include "web/metrics.h"
#include "web/preview.h"
#include "web/review.h"
#include "web/trigger.h"

#define REJECTS "/rejects/"
#define STATE_LIFE (100 * G_TIME_SPAN_MILLISECOND)
#define MAX_PREVIEWS 64
#define WRONG_TOKENS_A_MINUTE 10

typedef struct {
  Outlet outlet;
  Status *status;
  gchar *token; /* NULL if nothing may be changed */
  History *history;
  Preview *previews[MAX_PREVIEWS]; /* one for each view */
  Review *review;
  TriggerRoute *triggers;
  HttpServer *http;

  /* The rest is the listener's thread's. */
  GBytes *state;
  gint64 state_expires;
  guint wrong_tokens;
  gint64 wrong_tokens_expire;
} Page;

static GBytes *take_text(gchar *text) {
  return g_bytes_new_take(text, strlen(text));
}

/* A job without views has one, which has no name. */
static JsonArray *describe_views(Page *page, GStrv names) {
  JsonArray *views = json_array_new();
  for (guint i = 0; i < MIN(names ? g_strv_length(names) : 1, MAX_PREVIEWS); i++) {
    JsonObject *view = json_object_new();
    json_object_set_string_member(view, "name", names ? names[i] : NULL);
    json_object_set_int_member(view, "picture", preview_serial(page->previews[i]));
    json_array_add_object_element(views, view);
  }
  return views;
}

static GBytes *describe_state(Page *page) {
  static const gchar *const states[] = {
      [PLANT_STARTING] = "starting", [PLANT_RUNNING] = "running", [PLANT_NO_CAMERA] = "no-camera",
      [PLANT_STOPPED] = "stopped",   [PLANT_BLIND] = "blind",     [PLANT_HUNG] = "hung"};
  g_autoptr(JsonObject) state = json_object_new();
  Part shown = history_describe(page->history, state);
  g_auto(Snapshot) now = status_read(page->status);
  json_object_set_string_member(state, "state",
                                now.stale && now.state != PLANT_HUNG ? "stale" : states[now.state]);
  json_object_set_string_member(state, "why", now.why);
  json_object_set_int_member(state, "silence",
                             (g_get_monotonic_time() - now.heard) / G_USEC_PER_SEC);
  gboolean is_current = status_is_current(page->status, &now, &now.latest) &&
                        status_is_current(page->status, &now, &shown);
  json_object_set_string_member(state, "verdict",
                                is_current ? gst_cl_verdict_get_name(shown.verdict) : NULL);
  json_object_set_string_member(state, "job", now.job);
  json_object_set_string_member(state, "lot", now.lot);
  json_object_set_boolean_member(state, "changing_job", now.changing_job);
  json_object_set_string_member(state, "refusal", now.refusal);
  json_object_set_boolean_member(state, "has_token", page->token != NULL);
  json_object_set_boolean_member(state, "disk_full", now.is_disk_full);
  json_object_set_boolean_member(state, "triggered", now.is_triggered);
  json_object_set_boolean_member(state, "trigger_ready", now.is_trigger_ready);
  json_object_set_array_member(state, "views", describe_views(page, now.views));
  json_object_set_int_member(state, "run", status_run_number(page->status));
  json_object_set_int_member(state, "missed", now.missed);

  JsonObject *counts = json_object_new();
  for (GstClVerdict verdict = 0; verdict < N_VERDICTS; verdict++)
    json_object_set_int_member(counts, gst_cl_verdict_get_name(verdict), now.counts[verdict]);
  json_object_set_object_member(state, "counts", counts);
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), state);
  return take_text(json_to_string(root, FALSE));
}

/* All browsers share it for a moment, so twenty cost little more than one. */
static GBytes *get_state(Page *page) {
  if (g_get_monotonic_time() >= page->state_expires) {
    g_clear_pointer(&page->state, g_bytes_unref);
    page->state = describe_state(page);
    page->state_expires = g_get_monotonic_time() + STATE_LIFE;
  }
  return g_bytes_ref(page->state);
}

static GBytes *get_jobs(Page *page) {
  g_auto(GStrv) names = status_list_jobs(page->status);
  g_autoptr(JsonArray) list = json_array_new();
  for (gchar **name = names; *name; name++)
    json_array_add_string_element(list, *name);
  g_autoptr(JsonNode) root = json_node_init_array(json_node_alloc(), list);
  return take_text(json_to_string(root, FALSE));
}

static void send_reject(Page *page, SoupServerMessage *message, const gchar *number) {
  guint64 part = 0;
  g_ascii_string_to_unsigned(number, 10, 1, G_MAXUINT64, &part, NULL);
  g_autofree gchar *picture = history_find_picture(page->history, part);
  review_send_picture(page->review, message, picture);
}

/* Without a name, the first view's. */
static GBytes *get_live(Page *page, const gchar *name) {
  g_auto(Snapshot) now = status_read(page->status);
  for (guint i = 0; name && now.views && now.views[i] && i < MAX_PREVIEWS; i++)
    if (g_str_equal(name, now.views[i]))
      return preview_encode(page->previews[i]);
  return name ? NULL : preview_encode(page->previews[0]);
}

static void get(Page *page, SoupServerMessage *message, const gchar *path, GHashTable *query) {
  if (g_str_equal(path, "/")) {
    http_reply_file(message, "web", "/index.html");
  } else if (g_str_equal(path, "/parts")) {
    http_reply_file(message, "web", "/review.html");
  } else if (g_regex_match_simple("^/\\w+\\.(css|js)$", path, G_REGEX_RAW, 0)) {
    http_reply_file(message, "web", path);
  } else if (g_str_has_prefix(path, REVIEW)) {
    review_get(page->review, message, path + strlen(REVIEW), query);
  } else if (g_str_equal(path, "/state")) {
    http_reply(message, "application/json", get_state(page));
  } else if (g_str_equal(path, "/jobs")) {
    http_reply(message, "application/json", get_jobs(page));
  } else if (g_str_equal(path, "/live")) {
    http_reply(message, "image/jpeg",
               get_live(page, query ? g_hash_table_lookup(query, "view") : NULL));
  } else if (g_str_has_prefix(path, REJECTS)) {
    send_reject(page, message, path + strlen(REJECTS));
  } else if (g_str_equal(path, "/metrics")) {
    g_auto(Snapshot) now = status_read(page->status);
    http_reply_text(message, "text/plain; version=0.0.4; charset=utf-8", metrics_format(&now));
  } else {
    http_reply(message, NULL, NULL);
  }
}

static gboolean has_token(Page *page, SoupServerMessage *message) {
  if (g_get_monotonic_time() >= page->wrong_tokens_expire) {
    page->wrong_tokens = 0;
    page->wrong_tokens_expire = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
  }

  if (!page->token) {
    http_refuse(message, SOUP_STATUS_FORBIDDEN,
                "Changes are off. Start clinspect with CLINSPECT_TOKEN set.");
  } else if (page->wrong_tokens >= WRONG_TOKENS_A_MINUTE) {
    http_refuse(message, 429, "Too many wrong tokens. Wait a minute.");
  } else if (!http_has_token(message, page->token)) {
    page->wrong_tokens += http_get_header(message, "Authorization") != NULL;
    http_refuse(message, SOUP_STATUS_FORBIDDEN, "The token is wrong.");
  } else {
    return TRUE;
  }
  return FALSE;
}

static void change_lot(Page *page, SoupServerMessage *message, const gchar *lot) {
  g_autoptr(GError) error = NULL;
  if (status_set_lot(page->status, lot, &error))
    soup_server_message_set_status(message, SOUP_STATUS_NO_CONTENT, NULL);
  else
    http_refuse(message, SOUP_STATUS_BAD_REQUEST, error->message);
}

static void change_job(Page *page, SoupServerMessage *message, const gchar *name) {
  if (status_ask_for_job(page->status, name))
    soup_server_message_set_status(message, SOUP_STATUS_ACCEPTED, NULL);
  else
    http_refuse(message, SOUP_STATUS_NOT_FOUND, "There is no such job.");
}

static void post(Page *page, SoupServerMessage *message, const gchar *path) {
  if (!has_token(page, message))
    return;
  page->state_expires = 0;
  SoupMessageBody *body = soup_server_message_get_request_body(message);
  g_autofree gchar *text = g_strndup(body->data ? body->data : "", body->length);
  if (g_str_equal(path, "/job")) {
    change_job(page, message, text);
  } else if (g_str_equal(path, "/lot")) {
    change_lot(page, message, text);
  } else if (g_str_equal(path, "/trigger")) {
    trigger_route_post(page->triggers, message, text);
  } else if (g_str_has_prefix(path, REVIEW)) {
    review_post(page->review, message, path + strlen(REVIEW), text);
  } else if (g_str_equal(path, "/reset")) {
    status_reset_counts(page->status);
    soup_server_message_set_status(message, SOUP_STATUS_NO_CONTENT, NULL);
  } else {
    http_reply(message, NULL, NULL);
  }
}

static void on_request(SoupServer *server, SoupServerMessage *message, const char *path,
                       GHashTable *query, gpointer page) {
  if (soup_server_message_get_method(message) == SOUP_METHOD_POST)
    post(page, message, path);
  else
    get(page, message, path, query);
}

static void set_job(Outlet *outlet, GstBin *elements) {
  history_set_job(((Page *)outlet)->history, elements);
  for (guint i = 0; i < MAX_PREVIEWS; i++)
    preview_forget(((Page *)outlet)->previews[i]);
}

static void add_part(Outlet *outlet, const Part *part, Record *record) {
  history_add(((Page *)outlet)->history, part, record);
  trigger_route_add_part(((Page *)outlet)->triggers, record);
}

static void add_picture(Outlet *outlet, guint view, GstSample *picture) {
  if (view < MAX_PREVIEWS)
    preview_offer(((Page *)outlet)->previews[view], picture);
}

static void page_close(Outlet *outlet) {
  g_autofree Page *page = (Page *)outlet;
  http_server_free(page->http);
  trigger_route_free(page->triggers);
  history_free(page->history);
  for (guint i = 0; i < MAX_PREVIEWS; i++)
    preview_free(page->previews[i]);
  g_clear_pointer(&page->state, g_bytes_unref);
  review_free(page->review);
  g_free(page->token);
}

Outlet *page_open(const PlantSettings *settings, Status *status, GError **error) {
  const gchar *token = g_getenv("CLINSPECT_TOKEN");
  if (token && !g_regex_match_simple("^[!-~]*\\z", token, G_REGEX_RAW, 0)) {
    cli_fail(error, "CLINSPECT_TOKEN may hold only ASCII letters, digits and punctuation.");
    return NULL;
  }
  g_autofree gchar *named = g_path_get_dirname(settings->report);
  g_autofree gchar *folder = realpath(named, NULL);
  if (!folder) {
    cli_fail(error, "\"%s\": %s", named, g_strerror(errno));
    return NULL;
  }
  g_autoptr(GTlsCertificate) certificate = NULL;
  if (settings->tls_certificate &&
      !(certificate = http_load_certificate(settings->tls_certificate, settings->tls_key, error)))
    return NULL;
  Listener *listener = listener_new("--serve", settings->serve, error);
  if (!listener)
    return NULL;

  Page *page = g_new(Page, 1);
  *page = (Page){{set_job, add_part, add_picture, page_close},
                 .status = status,
                 .review = review_new(status, folder),
                 .token = token && *token ? g_strdup(token) : NULL,
                 .history = history_new(),
                 .triggers = trigger_route_new(status, listener_context(listener))};
  for (guint i = 0; i < MAX_PREVIEWS; i++)
    page->previews[i] = preview_new();
  page->http =
      http_server_new(listener, &(HttpOptions){on_request, .data = page, .certificate = certificate,
                                               .may_be_embedded = TRUE});
  cli_say("The operator's page is at %s://%s/", certificate ? "https" : "http",
          listener_address(listener));
  return &page->outlet;
}
