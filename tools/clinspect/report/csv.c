/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/csv.h"

/* Without it, Excel does not read the file as UTF-8. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FIGURES_HEAD                                                                               \
  "\"table\",\"name\",\"parts\",\"pass\",\"fail\",\"unknown\",\"yield_percent\",\"utc_offset\","   \
  "\"job\",\"unit\",\"values\",\"low\",\"high\",\"missing\",\"below\",\"above\",\"mean\","         \
  "\"stddev\",\"min\",\"max\",\"cpk\""
#define FIGURES_COLUMNS 21
#define JOB_COLUMN 8
#define PARTS_HEAD                                                                                 \
  "\"part\",\"captured\",\"utc_offset\",\"lot\",\"job\",\"revision\",\"verdict\",\"reasons\""

typedef struct {
  FILE *file;
  gboolean decimal_comma;
  guint cells; /* in this row so far */
} Sheet;

/* Cells */

static void put(Sheet *self, const gchar *cell) {
  if (self->cells++ > 0)
    fputc(self->decimal_comma ? ';' : ',', self->file);
  fputs(cell, self->file);
}

static void put_number(Sheet *self, gdouble number) {
  gchar text[G_ASCII_DTOSTR_BUF_SIZE] = "";
  if (isfinite(number))
    g_ascii_formatd(text, sizeof text, "%.12g", number);
  put(self, self->decimal_comma ? g_strdelimit(text, ".", ',') : text);
}

static void put_numbers(Sheet *self, const gdouble *numbers, guint count) {
  for (guint i = 0; i < count; i++)
    put_number(self, numbers[i]);
}

#define MONTH "(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)"

/* Whether a spreadsheet would run it as a formula, or change it: 007 into 7, 3-4 or MAR26 into a
 * date. A whole number that it shows as it is needs none. */
static gboolean needs_apostrophe(const gchar *text) {
  static GRegex *changed;
  if (!changed)
    changed = g_regex_new("^(?![1-9]\\d{0,10}\\z) *([-=+@'\t\r\n]|(true|false)$"
                          "|(?![a-z])(?=.*\\d)[-+\\d .,:/e%()$]+$"
                          "|" MONTH "[-/ .]?\\d+$|\\d+[-/ .]?" MONTH "[-/ .\\d]*$)",
                          G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
  return g_regex_match(changed, text, 0, NULL);
}

static void put_text(Sheet *self, const gchar *text) {
  g_autofree gchar *valid = g_utf8_make_valid(text, -1);
  put(self, !*text ? "" : needs_apostrophe(text) ? "\"'" : "\"");
  for (const gchar *at = valid; *at; at++) {
    if (*at == '"')
      putc_unlocked('"', self->file);
    putc_unlocked(*at, self->file);
  }
  if (*text)
    fputc('"', self->file);
}

static void skip_to(Sheet *self, guint column) {
  while (self->cells < column)
    put(self, "");
}

static void end_row(Sheet *self, guint columns) {
  skip_to(self, columns);
  fputs("\r\n", self->file);
  self->cells = 0;
}

static void put_head(Sheet *self, const gchar *head) {
  g_autofree gchar *text = g_strconcat(BYTE_ORDER_MARK, head, NULL);
  put(self, self->decimal_comma ? g_strdelimit(text, ",", ';') : text);
}

/* A spreadsheet drops the headings' quotes when it saves, so a user's edits are never replaced. */
gboolean csv_is_ours(const gchar *start) {
  g_autofree gchar *text = g_strdelimit(g_strdup(start), ";", ',');
  return g_str_has_prefix(text, BYTE_ORDER_MARK FIGURES_HEAD) ||
         g_str_has_prefix(text, BYTE_ORDER_MARK PARTS_HEAD);
}

static gdouble hours_from_utc(GDateTime *time) {
  return (gdouble)g_date_time_get_utc_offset(time) / G_TIME_SPAN_HOUR;
}

/* The figures */

static void put_group(Sheet *self, const gchar *table, const Group *group) {
  const gboolean is_hour = g_str_equal(table, "hour");
  g_autofree gchar *hour = is_hour ? g_date_time_format(group->start, "%F %R") : NULL;
  put(self, table);
  if (is_hour)
    put(self, hour);
  else
    put_text(self, group->name ? group->name : "");
  const gdouble numbers[] = {(gdouble)group->parts,
                             (gdouble)group->pass,
                             (gdouble)group->fail,
                             (gdouble)group->unknown,
                             g_str_equal(table, "reason") ? NAN : group_get_yield(group),
                             is_hour ? hours_from_utc(group->start) : NAN};
  put_numbers(self, numbers, G_N_ELEMENTS(numbers));
  end_row(self, FIGURES_COLUMNS);
}

static void put_groups(Sheet *self, const gchar *table, const Groups *groups) {
  for (guint i = 0; i < groups->list->len; i++)
    put_group(self, table, groups->list->pdata[i]);
}

static void put_measured(Sheet *self, const gchar *table, const Measurement *measurement,
                         const gdouble *numbers, guint count) {
  put(self, table);
  put_text(self, measurement->name);
  skip_to(self, JOB_COLUMN);
  put_text(self, measurement->job);
  put_text(self, measurement->unit);
  put_numbers(self, numbers, count);
  end_row(self, FIGURES_COLUMNS);
}

static void put_measurement(Sheet *self, const Measurement *measurement) {
  const Distribution *of = &measurement->distribution;
  const gboolean any = of->count > 0;
  const gdouble numbers[] = {(gdouble)of->count,
                             of->low,
                             of->high,
                             (gdouble)of->missing,
                             (gdouble)of->below,
                             (gdouble)of->above,
                             any ? of->mean : NAN,
                             distribution_get_deviation(of),
                             any ? of->min : NAN,
                             any ? of->max : NAN,
                             distribution_get_cpk(of)};
  put_measured(self, "measurement", measurement, numbers, G_N_ELEMENTS(numbers));
  for (guint i = 0; i < of->n_bins; i++) {
    const gdouble bin[] = {(gdouble)of->bins[i], i > 0 ? of->start + i * of->step : NAN,
                           i + 1 < of->n_bins ? of->start + (i + 1) * of->step : NAN};
    put_measured(self, "bin", measurement, bin, G_N_ELEMENTS(bin));
  }
}

void csv_write_figures(FILE *file, gboolean decimal_comma, const Figures *figures) {
  Sheet self = {file, decimal_comma};
  put_head(&self, FIGURES_HEAD);
  end_row(&self, 0);
  put_group(&self, "total", &figures->all);
  if (figures->damaged > 0) {
    put(&self, "damaged");
    put(&self, "");
    put_number(&self, (gdouble)figures->damaged);
    end_row(&self, FIGURES_COLUMNS);
  }
  put_groups(&self, "job", &figures->jobs);
  put_groups(&self, "lot", &figures->lots);
  put_groups(&self, "hour", &figures->hours);
  put_groups(&self, "reason", &figures->reasons);
  const GPtrArray *measurements = measurements_list(figures->measurements);
  for (guint i = 0; i < measurements->len; i++)
    if (measurement_is_used(measurements->pdata[i]))
      put_measurement(&self, measurements->pdata[i]);
}

/* The parts */

typedef struct {
  Sheet sheet;
  Measurements *measurements;
  guint columns[MAX_MEASUREMENTS]; /* of each measurement, among the values */
  guint n_values;
  gdouble values[2 * MAX_MEASUREMENTS];
} PartsSheet;

/* Measurements of one name and unit share a column, whatever their job and limits. One of
 * detections has two, for its least and its greatest value in the part. */
static void put_measurement_heads(PartsSheet *self) {
  g_autoptr(GHashTable) columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  const GPtrArray *measurements = measurements_list(self->measurements);
  for (guint i = 0; i < measurements->len; i++) {
    const Measurement *one = measurements->pdata[i];
    if (!measurement_is_used(one))
      continue;
    gchar *title = g_strdup_printf(*one->unit ? "%s (%s)" : "%s%s", one->name, one->unit);
    const guint *known = g_hash_table_lookup(columns, title);
    self->columns[i] = known ? *known : self->n_values;
    for (gint end = 0; !known && end <= one->of_detections; end++, self->n_values++) {
      g_autofree gchar *head = g_strconcat(title,
                                           !one->of_detections ? ""
                                           : end               ? " max"
                                                               : " min",
                                           NULL);
      put_text(&self->sheet, head);
    }
    g_hash_table_insert(columns, title, &self->columns[i]);
  }
}

static void take_value(Measurement *measurement, gdouble value, gpointer data) {
  PartsSheet *self = data;
  gdouble *cells = &self->values[self->columns[measurement->index]];
  cells[0] = fmin(cells[0], value);
  if (measurement->of_detections)
    cells[1] = fmax(cells[1], value);
}

static void put_part(const Entry *entry, gpointer data) {
  PartsSheet *self = data;
  Sheet *sheet = &self->sheet;
  gint year, month, day;
  g_date_time_get_ymd(entry->minute, &year, &month, &day);
  const gchar *seconds = strrchr(entry->captured, ':') + 1;
  gchar captured[64];
  g_snprintf(captured, sizeof captured, "%04d-%02d-%02d %02d:%02d:%.*s", year, month, day,
             g_date_time_get_hour(entry->minute), g_date_time_get_minute(entry->minute),
             (gint)strspn(seconds, "0123456789."), seconds);
  g_autoptr(GString) reasons = g_string_new(NULL);
  for (guint i = 0; i < entry->reasons->len; i++)
    g_string_append(g_string_append(reasons, i > 0 ? " | " : ""), entry->reasons->pdata[i]);

  put_number(sheet, (gdouble)entry->part);
  put(sheet, sheet->decimal_comma ? g_strdelimit(captured, ".", ',') : captured);
  put_number(sheet, hours_from_utc(entry->minute));
  put_text(sheet, entry->lot);
  put_text(sheet, entry->job);
  put_text(sheet, entry->revision);
  put(sheet, gst_cl_verdict_get_name(entry->verdict));
  put_text(sheet, reasons->str);
  for (guint i = 0; i < self->n_values; i++)
    self->values[i] = NAN;
  measurements_read(self->measurements, entry, take_value, self);
  put_numbers(sheet, self->values, self->n_values);
  end_row(sheet, 0);
}

gboolean csv_write_parts(FILE *file, gboolean decimal_comma, const Figures *figures, Reader *reader,
                         GError **error) {
  g_autofree PartsSheet *self = g_new0(PartsSheet, 1);
  self->sheet = (Sheet){file, decimal_comma};
  self->measurements = figures->measurements;
  put_head(&self->sheet, PARTS_HEAD);
  put_measurement_heads(self);
  end_row(&self->sheet, 0);
  return reader_read(reader, put_part, self, error);
}
