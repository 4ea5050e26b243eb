/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/history.h"

#include "base/description.h"
#include "results/fields.h"

#define TREND_LENGTH 120
#define REJECTS_KEPT 100 /* more than are listed, so that one stays while it is looked at */
#define REJECTS_LISTED 12

typedef struct {
  GQueue parts, rejects; /* of records */
  Part latest;
  GHashTable *limits; /* of the detectors that have one, by their names */
} Recent;

struct History {
  GMutex lock;
  Recent recent;
};

static void recent_clear(Recent *recent) {
  g_queue_clear_full(&recent->parts, (GDestroyNotify)record_unref);
  g_queue_clear_full(&recent->rejects, (GDestroyNotify)record_unref);
  g_clear_pointer(&recent->limits, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recent, recent_clear)

History *history_new(void) {
  History *history = g_new0(History, 1);
  g_mutex_init(&history->lock);
  return history;
}

void history_free(History *history) {
  recent_clear(&history->recent);
  g_mutex_clear(&history->lock);
  g_free(history);
}

static gboolean read_number(GObject *element, const gchar *name, gdouble *number) {
  GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  if (!property || !g_value_type_transformable(property->value_type, G_TYPE_DOUBLE))
    return FALSE;
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(element, name, g_value_init(&value, G_TYPE_DOUBLE));
  *number = g_value_get_double(&value);
  return TRUE;
}

static void note_limit(const GValue *item, gpointer limits) {
  GstElement *element = g_value_get_object(item);
  gdouble limit, min_score;
  if (gst_cl_element_get_role(element) != GST_CL_ROLE_DETECT ||
      !read_number(G_OBJECT(element), "threshold", &limit))
    return;
  if (read_number(G_OBJECT(element), "min-score", &min_score))
    limit = MAX(limit, min_score);
  g_hash_table_insert(limits, gst_element_get_name(element), g_memdup2(&limit, sizeof limit));
}

void history_set_job(History *history, GstBin *elements) {
  Recent fresh = {.limits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
  g_autoptr(GstIterator) all = gst_bin_iterate_recurse(elements);
  gst_iterator_foreach(all, note_limit, fresh.limits);
  g_mutex_lock(&history->lock);
  Recent old = history->recent;
  history->recent = fresh;
  g_mutex_unlock(&history->lock);
  recent_clear(&old);
}

static void keep(GQueue *queue, Record *record, guint limit) {
  g_queue_push_tail(queue, record_ref(record));
  if (queue->length > limit)
    record_unref(g_queue_pop_head(queue));
}

void history_add(History *history, const Part *part, Record *record) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  history->recent.latest = *part;
  keep(&history->recent.parts, record, TREND_LENGTH);
  if (record->verdict != GST_CL_VERDICT_PASS)
    keep(&history->recent.rejects, record, REJECTS_KEPT);
}

static void copy_record(gpointer record, gpointer queue) {
  g_queue_push_tail(queue, record_ref(record));
}

static Recent copy_recent(History *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  Recent *recent = &history->recent;
  Recent copy = {.latest = recent->latest,
                 .limits = recent->limits ? g_hash_table_ref(recent->limits) : NULL};
  g_queue_foreach(&recent->parts, copy_record, &copy.parts);
  g_queue_foreach(&recent->rejects, copy_record, &copy.rejects);
  return copy;
}

static const GstStructure *view_of(const Record *record, guint index) {
  return gst_cl_array_item(GST_CL_VALUE_OF(record->line, "views"), index);
}

/* Of the first view, if there are views. */
static const GstStructure *result_of(const Record *record, guint index) {
  const GstStructure *view = view_of(record, 0);
  return gst_cl_array_item(GST_CL_VALUE_OF(view ? view : record->line, "results"), index);
}

/* The result's own score, or else its best detection's. */
static gdouble best_score(const GstStructure *result) {
  if (isfinite(GST_CL_NUMBER_OF(result, "score")))
    return GST_CL_NUMBER_OF(result, "score");
  gdouble best = 0;
  const GstStructure *detection;
  for (guint i = 0; (detection = gst_cl_result_get_detection(result, i)); i++)
    best = fmax(best, GST_CL_NUMBER_OF(detection, "score"));
  return isfinite(best) ? best : 0;
}

/* The last detector with a limit, but rather one that scores clean frames too. Without any, NULL.
 */
static const gchar *choose_element(const Recent *recent) {
  const gchar *chosen = NULL;
  const GstStructure *result;
  for (GList *link = recent->parts.tail; link; link = link->prev)
    for (guint i = 0; (result = result_of(link->data, i)); i++) {
      const gchar *element = gst_structure_get_string(result, "element");
      if (!element || !g_hash_table_contains(recent->limits, element))
        continue;
      if (GST_CL_VALUE_OF(result, "score"))
        return element;
      chosen = element;
    }
  return chosen;
}

static gdouble score_of(const Record *record, const gchar *element) {
  gdouble count = 0;
  const GstStructure *result;
  for (guint i = 0; (result = result_of(record, i)); i++) {
    if (!element)
      count += fmax(0, GST_CL_NUMBER_OF(result, "count"));
    else if (g_strcmp0(gst_structure_get_string(result, "element"), element) == 0)
      return best_score(result);
  }
  return count;
}

static JsonObject *describe_part(const Record *record) {
  JsonObject *part = json_object_new();
  JsonArray *reasons = json_array_new();
  const GValue *texts = GST_CL_VALUE_OF(record->line, "reasons");
  for (guint i = 0; i < gst_cl_array_length(texts); i++) {
    g_autofree gchar *valid =
        g_utf8_make_valid(g_value_get_string(gst_value_array_get_value(texts, i)), -1);
    json_array_add_string_element(reasons, valid);
  }
  g_autofree gchar *time = record_format_time(record->captured);
  json_object_set_int_member(part, "part", (gint64)record->part);
  json_object_set_string_member(part, "time", time);
  json_object_set_array_member(part, "reasons", reasons);
  json_object_set_string_member(part, "picture", record->picture);
  JsonArray *verdicts = json_array_new();
  const GstStructure *view;
  for (guint i = 0; (view = view_of(record, i)); i++)
    json_array_add_string_element(verdicts, gst_structure_get_string(view, "verdict"));
  json_object_set_array_member(part, "views", verdicts);
  if (record->origin)
    json_object_set_string_member(part, "file", gst_structure_get_string(record->origin, "file"));
  return part;
}

static JsonObject *describe_trend(const Recent *recent) {
  const gchar *element = choose_element(recent);
  JsonObject *trend = json_object_new();
  JsonArray *scores = json_array_new(), *verdicts = json_array_new();
  for (GList *link = recent->parts.head; link; link = link->next) {
    const Record *record = link->data;
    json_array_add_double_element(scores, score_of(record, element));
    json_array_add_string_element(verdicts, gst_cl_verdict_get_name(record->verdict));
  }
  if (element) {
    json_object_set_string_member(trend, "element", element);
    json_object_set_double_member(trend, "limit",
                                  *(gdouble *)g_hash_table_lookup(recent->limits, element));
  }
  json_object_set_int_member(trend, "length", TREND_LENGTH);
  json_object_set_array_member(trend, "scores", scores);
  json_object_set_array_member(trend, "verdicts", verdicts);
  return trend;
}

Part history_describe(History *history, JsonObject *state) {
  g_auto(Recent) recent = copy_recent(history);
  json_object_set_object_member(state, "trend", describe_trend(&recent));
  if (recent.parts.tail)
    json_object_set_object_member(state, "latest", describe_part(recent.parts.tail->data));

  JsonArray *rejects = json_array_new();
  for (GList *link = recent.rejects.tail; link && json_array_get_length(rejects) < REJECTS_LISTED;
       link = link->prev)
    json_array_add_object_element(rejects, describe_part(link->data));
  json_object_set_array_member(state, "rejects", rejects);
  return recent.latest;
}

gchar *history_find_picture(History *history, guint64 part) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  for (GList *link = history->recent.rejects.tail; link; link = link->prev) {
    const Record *record = link->data;
    if (record->part == part)
      return g_strdup(record->picture);
  }
  return NULL;
}
