/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/history.h"

#define TREND_LENGTH 120
#define REJECTS_KEPT 100 /* more than are listed, so that one stays while it is looked at */
#define REJECTS_LISTED 12

typedef struct {
  Part part;
  gchar *line; /* until it is parsed into the rest */
  gdouble score;
  JsonNode *summary;
} Entry;

typedef struct {
  GQueue lines;
  GQueue rejects;
  gchar *element; /* whose scores are plotted; without one, the numbers of detections are */
  gdouble limit;
} Recent;

struct History {
  GMutex lock;
  Recent recent;
};

static void entry_clear(gpointer data) {
  Entry *entry = data;
  g_free(entry->line);
  g_clear_pointer(&entry->summary, json_node_unref);
}

static void entry_unref(gpointer entry) {
  g_atomic_rc_box_release_full(entry, entry_clear);
}

static void recent_clear(Recent *recent) {
  g_queue_clear_full(&recent->lines, entry_unref);
  g_queue_clear_full(&recent->rejects, entry_unref);
  g_clear_pointer(&recent->element, g_free);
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

/* clnovelty scores clean frames too, so it is preferred to any other detector with a threshold. */
static void consider_element(const GValue *item, gpointer data) {
  Recent *recent = data;
  GstElement *element = g_value_get_object(item);
  GstElementFactory *factory = gst_element_get_factory(element);
  const gchar *type = factory ? GST_OBJECT_NAME(factory) : "";
  gdouble threshold, min_score;
  if (!g_str_has_prefix(type, "cl") || (recent->element && !g_str_equal(type, "clnovelty")) ||
      !read_number(G_OBJECT(element), "threshold", &threshold))
    return;
  g_free(recent->element);
  recent->element = gst_element_get_name(element);
  recent->limit = read_number(G_OBJECT(element), "min-score", &min_score)
                      ? MAX(threshold, min_score)
                      : threshold;
}

void history_set_job(History *history, GstBin *elements) {
  Recent fresh = {0};
  g_autoptr(GstIterator) all = gst_bin_iterate_recurse(elements);
  gst_iterator_foreach(all, consider_element, &fresh);
  g_mutex_lock(&history->lock);
  Recent old = history->recent;
  history->recent = fresh;
  g_mutex_unlock(&history->lock);
  recent_clear(&old);
}

static void keep(GQueue *queue, Entry *entry, guint limit) {
  g_queue_push_tail(queue, g_atomic_rc_box_acquire(entry));
  if (queue->length > limit)
    entry_unref(g_queue_pop_head(queue));
}

void history_add(History *history, const Part *part, const gchar *line) {
  Entry *entry = g_atomic_rc_box_new(Entry);
  *entry = (Entry){*part, g_strdup(line)};
  g_mutex_lock(&history->lock);
  keep(&history->recent.lines, entry, TREND_LENGTH);
  if (part->verdict == GST_CL_VERDICT_FAIL)
    keep(&history->recent.rejects, entry, REJECTS_KEPT);
  g_mutex_unlock(&history->lock);
  entry_unref(entry);
}

static void copy_entry(gpointer entry, gpointer queue) {
  g_queue_push_tail(queue, g_atomic_rc_box_acquire(entry));
}

static Recent copy_recent(History *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  Recent copy = {.element = g_strdup(history->recent.element), .limit = history->recent.limit};
  g_queue_foreach(&history->recent.lines, copy_entry, &copy.lines);
  g_queue_foreach(&history->recent.rejects, copy_entry, &copy.rejects);
  return copy;
}

static gdouble best_detection(JsonObject *result) {
  JsonArray *detections = json_object_get_array_member(result, "detections");
  gdouble best = 0;
  for (guint i = 0; i < json_array_get_length(detections); i++) {
    JsonObject *detection = json_array_get_object_element(detections, i);
    gdouble score = json_object_get_double_member_with_default(detection, "score", 0);
    best = MAX(best, score);
  }
  return best;
}

static gdouble score_of(JsonArray *results, const gchar *element) {
  gdouble count = 0;
  for (guint i = 0; i < json_array_get_length(results); i++) {
    JsonObject *result = json_array_get_object_element(results, i);
    if (!element)
      count += json_object_get_int_member_with_default(result, "count", 0);
    else if (g_str_equal(json_object_get_string_member_with_default(result, "element", ""),
                         element))
      return json_object_get_double_member_with_default(result, "score", best_detection(result));
  }
  return count;
}

/* Each label once, in the order of the detections. */
static JsonArray *labels_of(JsonArray *results) {
  JsonArray *labels = json_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < json_array_get_length(results); i++) {
    JsonObject *result = json_array_get_object_element(results, i);
    JsonArray *detections = json_object_get_array_member(result, "detections");
    if (json_object_get_boolean_member_with_default(result, "wanted", FALSE))
      continue;
    for (guint j = 0; j < json_array_get_length(detections); j++) {
      const gchar *label = json_object_get_string_member_with_default(
          json_array_get_object_element(detections, j), "label", "");
      if (*label && g_hash_table_add(seen, (gpointer)label))
        json_array_add_string_element(labels, label);
    }
  }
  return labels;
}

static Entry *parsed(Entry *entry, const gchar *element) {
  if (entry->summary)
    return entry;
  g_autofree gchar *text = g_steal_pointer(&entry->line);
  g_autoptr(JsonNode) root = json_from_string(text, NULL);
  g_autoptr(JsonObject) summary = json_object_new();
  json_object_set_int_member(summary, "part", entry->part.number);
  if (root) {
    JsonObject *line = json_node_get_object(root);
    JsonArray *results = json_object_get_array_member(line, "results");
    entry->score = score_of(results, element);
    json_object_set_array_member(summary, "labels", labels_of(results));
    static const gchar *const fields[] = {"time", "reasons", "file", "picture"};
    for (guint i = 0; i < G_N_ELEMENTS(fields); i++)
      if (json_object_has_member(line, fields[i]))
        json_object_set_member(summary, fields[i], json_object_dup_member(line, fields[i]));
  }
  entry->summary = json_node_init_object(json_node_alloc(), summary);
  return entry;
}

static JsonObject *describe_trend(Recent *recent) {
  JsonObject *trend = json_object_new();
  JsonArray *scores = json_array_new(), *verdicts = json_array_new();
  for (GList *link = recent->lines.head; link; link = link->next) {
    const Entry *entry = parsed(link->data, recent->element);
    json_array_add_double_element(scores, entry->score);
    json_array_add_string_element(verdicts, gst_cl_verdict_get_name(entry->part.verdict));
  }
  if (recent->element) {
    json_object_set_string_member(trend, "element", recent->element);
    json_object_set_double_member(trend, "limit", recent->limit);
  }
  json_object_set_int_member(trend, "length", TREND_LENGTH);
  json_object_set_array_member(trend, "scores", scores);
  json_object_set_array_member(trend, "verdicts", verdicts);
  return trend;
}

Part history_describe(History *history, JsonObject *state) {
  g_auto(Recent) recent = copy_recent(history);
  json_object_set_object_member(state, "trend", describe_trend(&recent));

  const Entry *latest = g_queue_peek_tail(&recent.lines);
  if (latest)
    json_object_set_member(state, "latest", json_node_copy(latest->summary));

  JsonArray *rejects = json_array_new();
  for (GList *link = recent.rejects.tail; link && json_array_get_length(rejects) < REJECTS_LISTED;
       link = link->prev)
    json_array_add_element(rejects, json_node_copy(parsed(link->data, recent.element)->summary));
  json_object_set_array_member(state, "rejects", rejects);
  return latest ? latest->part : (Part){0};
}

gchar *history_find_picture(History *history, guint64 part) {
  g_auto(Recent) recent = copy_recent(history);
  for (GList *link = recent.rejects.tail; link; link = link->prev) {
    Entry *entry = link->data;
    if (entry->part.number == part)
      return g_strdup(json_object_get_string_member_with_default(
          json_node_get_object(parsed(entry, recent.element)->summary), "picture", NULL));
  }
  return NULL;
}
