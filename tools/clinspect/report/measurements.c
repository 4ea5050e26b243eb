/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/measurements.h"

#define MAX_REMEMBERED 4096

/* What is shown even without a rule. */
static const struct {
  const gchar *kind, *field;
} main_figures[] = {
    {"measurement", "distance"}, {"measurement", "diameter"}, {"measurement", "roundness"},
    {"geometry", "distance"},    {"geometry", "angle"},       {"novelty", "score"},
    {"minmax", "mean"},
};

/* What decides which measurements a result has. */
typedef struct {
  const gchar *job, *revision, *view, *element, *kind, *unit;
} Origin;

typedef struct {
  gchar *path; /* in the result, or in each detection */
  Measurement *measurement;
} Field;

struct Measurements {
  sqlite3_stmt *views, *results, *head, *value, *detections, *limits;
  GPtrArray *list;
  GHashTable *by_identity;
  GHashTable *fields; /* an array of Field for each Origin */
  GString *key;
  gboolean overflowed;
};

static void measurement_free(gpointer data) {
  g_autofree Measurement *measurement = data;
  g_free(measurement->job);
  g_free(measurement->name);
  g_free(measurement->unit);
}

static void field_clear(gpointer field) {
  g_free(((Field *)field)->path);
}

Measurements *measurements_new(Reader *reader) {
  sqlite3 *database = reader_get_database(reader);
  Measurements *self = g_new(Measurements, 1);
  *self = (Measurements){
      query_new(database, "SELECT value, value ->> '$.name', value ->> '$.revision' "
                          "FROM json_each(?1, '$.views')"),
      query_new(database, "SELECT value FROM json_each(?1, '$.results')"),
      query_new(database, "SELECT ?1 ->> '$.element', ?1 ->> '$.kind', ?1 ->> '$.unit', "
                          "?1 ->> '$.status' = 'ok'"),
      query_new(database, "SELECT ?1 ->> ?2"),
      query_new(database, "SELECT value ->> ?2 FROM json_each(?1, '$.detections')"),
      /* Where several rules are about one field, all of them have to hold. */
      query_new(database, "SELECT value ->> 'field', value ->> 'of_detections', "
                          "max(value ->> 'low'), min(value ->> 'high') "
                          "FROM revisions, json_each(limits) WHERE revision = ?1 AND "
                          "value ->> 'element' = ?2 GROUP BY 1, 2 ORDER BY min(key)"),
      g_ptr_array_new_with_free_func(measurement_free),
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
      g_string_new(NULL)};
  return self;
}

void measurements_free(Measurements *self) {
  sqlite3_stmt *queries[] = {self->views, self->results,    self->head,
                             self->value, self->detections, self->limits};
  for (guint i = 0; i < G_N_ELEMENTS(queries); i++)
    sqlite3_finalize(queries[i]);
  g_hash_table_unref(self->fields);
  g_hash_table_unref(self->by_identity);
  g_ptr_array_unref(self->list);
  g_string_free(self->key, TRUE);
  g_free(self);
}

const GPtrArray *measurements_list(Measurements *self) {
  return self->list;
}

gboolean measurements_overflowed(Measurements *self) {
  return self->overflowed;
}

gboolean measurement_is_used(const Measurement *measurement) {
  const Distribution *values = &measurement->distribution;
  return values->count > 0 || isfinite(values->low) || isfinite(values->high);
}

/* Which measurements a result has */

static const gchar *unit_of(const Origin *origin, const gchar *field) {
  static const gchar *const lengths[] = {"distance", "diameter", "roundness", "dx", "dy", NULL};
  if (g_str_equal(origin->kind, "novelty") && g_str_equal(field, "score"))
    return "%";
  return g_str_equal(field, "angle") ? "°" : g_strv_contains(lengths, field) ? origin->unit : "";
}

static void add_field(Measurements *self, GArray *fields, const Origin *origin, const gchar *field,
                      gboolean of_detections, gdouble low, gdouble high) {
  g_autofree gchar *name = g_strconcat(origin->view, *origin->view ? "." : "", origin->element,
                                       of_detections ? ".detection." : ".", field, NULL);
  for (guint i = 0; i < fields->len; i++)
    if (g_str_equal(g_array_index(fields, Field, i).measurement->name, name))
      return;
  const gchar *unit = unit_of(origin, field);
  g_autofree gchar *identity =
      g_strdup_printf("%s\n%s\n%s\n%a %a", origin->job, name, unit, low, high);
  Measurement *measurement = g_hash_table_lookup(self->by_identity, identity);
  if (!measurement && self->list->len == MAX_MEASUREMENTS) {
    self->overflowed = TRUE;
    return;
  }
  if (!measurement) {
    measurement = g_new(Measurement, 1);
    *measurement = (Measurement){self->list->len,
                                 g_utf8_make_valid(origin->job, -1),
                                 g_utf8_make_valid(name, -1),
                                 g_utf8_make_valid(unit, -1),
                                 of_detections,
                                 {fmax(low, -INFINITY), fmin(high, INFINITY)}};
    g_ptr_array_add(self->list, measurement);
    g_hash_table_insert(self->by_identity, g_steal_pointer(&identity), measurement);
  }
  g_array_append_vals(fields, &(Field){g_strconcat("$.", field, NULL), measurement}, 1);
}

static const GArray *find_fields(Measurements *self, const Origin *origin) {
  const gchar *parts[] = {origin->job,     origin->revision, origin->view,
                          origin->element, origin->kind,     origin->unit};
  g_string_truncate(self->key, 0);
  for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
    g_string_append_c(g_string_append(self->key, parts[i]), '\n');
  GArray *fields = g_hash_table_lookup(self->fields, self->key->str);
  if (fields)
    return fields;

  fields = g_array_new(FALSE, FALSE, sizeof(Field));
  g_array_set_clear_func(fields, field_clear);
  sqlite3_stmt *limits = self->limits; /* NULL without a store */
  if (limits)
    query_start(limits, origin->revision, origin->element);
  while (limits && query_next(limits))
    add_field(self, fields, origin, query_text(limits, 0), sqlite3_column_int(limits, 1),
              query_number(limits, 2), query_number(limits, 3));
  for (guint i = 0; i < G_N_ELEMENTS(main_figures); i++)
    if (g_str_equal(origin->kind, main_figures[i].kind))
      add_field(self, fields, origin, main_figures[i].field, FALSE, NAN, NAN);
  if (g_hash_table_size(self->fields) == MAX_REMEMBERED)
    g_hash_table_remove_all(self->fields);
  g_hash_table_insert(self->fields, g_strdup(self->key->str), fields);
  return fields;
}

/* Their values */

static void read_results(Measurements *self, const gchar *json, Origin origin, TakeValue take,
                         gpointer data) {
  for (query_start(self->results, json, NULL); query_next(self->results);) {
    const gchar *result = query_text(self->results, 0);
    if (!query_next(query_start(self->head, result, NULL)) || !sqlite3_column_int(self->head, 3))
      continue;
    origin.element = query_text(self->head, 0);
    origin.kind = query_text(self->head, 1);
    origin.unit = query_text(self->head, 2);
    const GArray *fields = find_fields(self, &origin);
    for (guint i = 0; i < fields->len; i++) {
      const Field *field = &g_array_index(fields, Field, i);
      sqlite3_stmt *values = field->measurement->of_detections ? self->detections : self->value;
      for (query_start(values, result, field->path); query_next(values);)
        take(field->measurement, query_number(values, 0), data);
    }
  }
}

void measurements_read(Measurements *self, const Entry *entry, TakeValue take, gpointer data) {
  if (entry->verdict == GST_CL_VERDICT_UNKNOWN)
    return;
  if (!entry->has_views) {
    read_results(self, entry->line, (Origin){entry->job, entry->revision, ""}, take, data);
    return;
  }
  for (query_start(self->views, entry->line, NULL); query_next(self->views);)
    read_results(self, query_text(self->views, 0),
                 (Origin){entry->job, query_text(self->views, 2), query_text(self->views, 1)}, take,
                 data);
}
