/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/figures.h"

#include <glib/gstdio.h>

#include "cli.h"
#include "report/reasons.h"

#define OTHERS "(all others)"

typedef struct {
  Figures *figures;
  FILE *values; /* a temporary file, in which they wait for the histograms */
  GDateTime *minute;
  Group *hour; /* of that minute */
} Gathering;

typedef struct {
  guint64 measurement;
  gdouble value;
} Value;

/* Groups */

static void group_free(gpointer data) {
  g_autofree Group *group = data;
  g_free(group->name);
  g_free(group->example);
  g_clear_pointer(&group->start, g_date_time_unref);
}

static Group *find_group(Groups *groups, const gchar *name, guint most) {
  Group *group = g_hash_table_lookup(groups->by_name, name);
  if (!group && groups->list->len >= most)
    group = g_hash_table_lookup(groups->by_name, name = OTHERS);
  if (!group) {
    group = g_new0(Group, 1);
    group->name = g_utf8_make_valid(name, -1);
    g_ptr_array_add(groups->list, group);
    g_hash_table_insert(groups->by_name, g_strdup(name), group);
  }
  return group;
}

static void set_time(GDateTime **time, GDateTime *value) {
  g_clear_pointer(time, g_date_time_unref);
  *time = g_date_time_ref(value);
}

static void count(Group *group, const Entry *entry) {
  group->parts++;
  group->pass += entry->verdict == GST_CL_VERDICT_PASS;
  group->fail += entry->verdict == GST_CL_VERDICT_FAIL;
  group->unknown += entry->verdict == GST_CL_VERDICT_UNKNOWN;
  if (!group->start || g_date_time_compare(entry->minute, group->start) < 0)
    set_time(&group->start, entry->minute);
}

gdouble group_get_yield(const Group *group) {
  return 100 * (gdouble)group->pass / (gdouble)group->parts;
}

/* Its name has the offset from UTC, since an hour comes twice when the clocks go back. */
static Group *find_hour(Figures *figures, GDateTime *minute) {
  g_autofree gchar *name = g_date_time_format(minute, "%F %H:00%:z");
  Group *hour = find_group(&figures->hours, name, G_MAXUINT);
  if (!hour->start)
    hour->start = g_date_time_add_minutes(minute, -g_date_time_get_minute(minute));
  return hour;
}

/* A part counts once for each kind of reason that it has. */
static void count_reasons(Figures *figures, const Entry *entry) {
  g_autoptr(GPtrArray) counted = g_ptr_array_new();
  for (guint i = 0; i < entry->reasons->len; i++) {
    g_autofree gchar *kind = reason_get_kind(entry->reasons->pdata[i]);
    Group *group = find_group(&figures->reasons, kind, MAX_GROUPS);
    if (g_ptr_array_find(counted, group, NULL))
      continue;
    g_ptr_array_add(counted, group);
    count(group, entry);
    if (!group->example)
      group->example = g_strdup(entry->reasons->pdata[i]);
  }
}

/* Parts */

static void take_value(Measurement *measurement, gdouble value, gpointer values) {
  if (!isfinite(value)) {
    measurement->distribution.missing++;
    return;
  }
  distribution_add(&measurement->distribution, value);
  fwrite(&(Value){measurement->index, value}, sizeof(Value), 1, values);
}

static void take_part(const Entry *entry, gpointer data) {
  Gathering *self = data;
  Figures *figures = self->figures;
  if (self->minute != entry->minute) {
    set_time(&self->minute, entry->minute);
    self->hour = find_hour(figures, entry->minute);
    if (!figures->end || g_date_time_compare(entry->minute, figures->end) > 0)
      set_time(&figures->end, entry->minute);
  }
  count(&figures->all, entry);
  count(self->hour, entry);
  count(find_group(&figures->lots, entry->lot, MAX_GROUPS), entry);
  count(find_group(&figures->jobs, entry->job, MAX_GROUPS), entry);
  if (entry->reasons->len > 0)
    count_reasons(figures, entry);
  measurements_read(figures->measurements, entry, take_value, self->values);
}

static gboolean fill_histograms(const GPtrArray *measurements, FILE *values) {
  for (guint i = 0; i < measurements->len; i++) {
    Distribution *distribution = &((Measurement *)measurements->pdata[i])->distribution;
    if (distribution->count > 0)
      distribution_choose_bins(distribution);
  }
  if (fseek(values, 0, SEEK_SET) != 0)
    return FALSE;
  for (Value next; fread(&next, sizeof next, 1, values) == 1;)
    distribution_add_to_bin(&((Measurement *)measurements->pdata[next.measurement])->distribution,
                            next.value);
  return !ferror(values);
}

static FILE *open_temporary_file(GError **error) {
  g_autofree gchar *path = NULL;
  const gint file = g_file_open_tmp("clinspect-XXXXXX", &path, error);
  if (file < 0)
    return NULL;
  g_unlink(path);
  return fdopen(file, "w+b");
}

static gint earliest_first(gconstpointer a, gconstpointer b) {
  return g_date_time_compare((*(Group *const *)a)->start, (*(Group *const *)b)->start);
}

static gint commonest_first(gconstpointer a, gconstpointer b) {
  const guint64 first = (*(Group *const *)a)->parts, second = (*(Group *const *)b)->parts;
  return (first < second) - (first > second);
}

static Groups groups_new(void) {
  return (Groups){g_ptr_array_new_with_free_func(group_free),
                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

Figures *figures_gather(Reader *reader, GError **error) {
  g_autoptr(Figures) figures = g_new(Figures, 1);
  *figures = (Figures){.hours = groups_new(),
                       .lots = groups_new(),
                       .jobs = groups_new(),
                       .reasons = groups_new(),
                       .measurements = measurements_new(reader)};
  Gathering self = {figures, open_temporary_file(error)};
  const gboolean done =
      self.values && reader_read(reader, take_part, &self, error) &&
      (fill_histograms(measurements_list(figures->measurements), self.values) ||
       cli_fail(error,
                "A temporary file in %s cannot be written: %s. Set TMPDIR to another folder.",
                g_get_tmp_dir(), g_strerror(errno)));
  g_clear_pointer(&self.values, fclose);
  g_clear_pointer(&self.minute, g_date_time_unref);
  figures->damaged = reader_count_damaged(reader);
  g_ptr_array_sort(figures->hours.list, earliest_first);
  g_ptr_array_sort(figures->reasons.list, commonest_first);
  return done ? g_steal_pointer(&figures) : NULL;
}

void figures_free(Figures *self) {
  Groups *all[] = {&self->hours, &self->lots, &self->jobs, &self->reasons};
  for (guint i = 0; i < G_N_ELEMENTS(all); i++) {
    g_hash_table_unref(all[i]->by_name);
    g_ptr_array_unref(all[i]->list);
  }
  g_clear_pointer(&self->all.start, g_date_time_unref);
  g_clear_pointer(&self->end, g_date_time_unref);
  measurements_free(self->measurements);
  g_free(self);
}
