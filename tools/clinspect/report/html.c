/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/html.h"

#include <gio/gio.h>

#include "report/markup.h"
#include "report/plots.h"

#define HEAD                                                                                       \
  "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'>"                                        \
  "<meta name='generator' content='clinspect report'>"
#define OPEN_ROWS 12
#define COUNTS_HEAD "<th>Parts<th>Pass<th>Fail<th>Unknown<th>Yield<th class='bar'>Rejected"
#define CAPABLE 1.33
#define FEW_VALUES 30

gboolean html_is_ours(const gchar *start) {
  return g_str_has_prefix(start, HEAD);
}

/* Rounded down, so that 100% means every part. */
static Numeral format_yield(const Group *group) {
  const guint64 hundredths = 10000 * group->pass / group->parts;
  return numeral_measure((gdouble)hundredths / 100, 0.01);
}

static void put_time(FILE *file, GDateTime *time, const gchar *format) {
  g_autofree gchar *text = g_date_time_format(time, format);
  markup_put(file, "%s", text);
}

/* Tables */

/* A row ends with a bar of the group's fails and unknown parts, which `measure` scales. */
typedef struct {
  const gchar *head;
  void (*put_cells)(FILE *file, const Group *group, const Figures *figures);
  gdouble (*measure)(const Group *group);
} Table;

static void put_counts(FILE *file, const Group *group) {
  markup_put(file, "<td>%s<td>%s<td>%s<td>%s<td><b>%s%%</b>", numeral_count(group->parts).text,
             numeral_count(group->pass).text, numeral_count(group->fail).text,
             numeral_count(group->unknown).text, format_yield(group).text);
}

static void put_hour(FILE *file, const Group *hour, const Figures *figures) {
  fputs("<th>", file);
  put_time(file, hour->start, "%F %R %Z");
  put_counts(file, hour);
}

static void put_named(FILE *file, const Group *group, const Figures *figures) {
  markup_put(file, *group->name ? "<th>%s<td>" : "<th><em>none</em>%s<td>", group->name);
  put_time(file, group->start, "%F %R");
  put_counts(file, group);
}

static void put_reason(FILE *file, const Group *reason, const Figures *figures) {
  markup_put(file, "<th>%s", reason->name);
  if (!g_str_equal(reason->name, reason->example))
    markup_put(file, "<small>such as %s</small>", reason->example);
  markup_put(file, "<td><b>%s</b><td>%.1f%%", numeral_count(reason->parts).text,
             100 * (gdouble)reason->parts / (gdouble)(figures->all.parts - figures->all.pass));
}

static gdouble measure_loss(const Group *group) {
  return 100 - group_get_yield(group);
}

static gdouble measure_parts(const Group *group) {
  return (gdouble)group->parts;
}

static const Table hours_table = {"<th>Hour" COUNTS_HEAD, put_hour, measure_loss};
static const Table lots_table = {"<th>Lot<th>Began" COUNTS_HEAD, put_named, measure_loss};
static const Table jobs_table = {"<th>Job<th>Began" COUNTS_HEAD, put_named, measure_loss};
static const Table reasons_table = {"<th>Reason<th>Parts<th>Of rejects<th class='bar'>", put_reason,
                                    measure_parts};

/* The rows after the first `n_open` are folded away. */
static void put_table(FILE *file, const Table *table, const GPtrArray *groups, guint n_open,
                      const Figures *figures) {
  gdouble longest = 0;
  for (guint i = 0; i < groups->len; i++)
    longest = MAX(longest, table->measure(groups->pdata[i]));
  for (guint i = 0; i < groups->len; i++) {
    const Group *group = groups->pdata[i];
    if (i == n_open)
      fprintf(file, "%s<details><summary>%s%s</summary>", i > 0 ? "</table>" : "",
              i > 0 ? numeral_count(groups->len - i).text : "", i > 0 ? " more" : "As a table");
    if (i == 0 || i == n_open)
      fprintf(file, "<table><thead><tr>%s<tbody>\n", table->head);
    fputs("<tr>", file);
    table->put_cells(file, group, figures);
    fputs("<td class='bar'>", file);
    if (group->pass < group->parts)
      markup_put(file,
                 "<div style='width:%.1f%%'><i class='fail' style='flex:%.0f'></i>"
                 "<i class='unknown' style='flex:%.0f'></i></div>\n",
                 100 * table->measure(group) / longest, (gdouble)group->fail,
                 (gdouble)group->unknown);
  }
  fputs(groups->len > n_open ? "</table></details>\n" : "</table>\n", file);
}

/* Measurements */

static void put_measurement(FILE *file, const Measurement *measurement, gboolean names_job) {
  const Distribution *of = &measurement->distribution;
  const gboolean has_limit = isfinite(of->low) || isfinite(of->high);
  const gdouble cpk = distribution_get_cpk(of);
  markup_put(file, "<figure><figcaption><h3>%s <small>%s%s%s</small></h3>", measurement->name,
             measurement->unit, names_job && *measurement->unit ? " · " : "",
             names_job ? measurement->job : "");
  if (isnan(cpk))
    markup_put(file, "<span class='cpk'>%s</span>", has_limit ? "No Cpk" : "No limits");
  else if (of->count < FEW_VALUES)
    markup_put(file, "<span class='cpk'>Cpk %.2f, from few values</span>", cpk);
  else
    markup_put(file, "<span class='cpk %s'>Cpk %.2f</span>",
               cpk >= CAPABLE ? "capable"
               : cpk >= 1     ? "marginal"
                              : "incapable",
               cpk);
  fputs("</figcaption>", file);

  const gdouble deviation = distribution_get_deviation(of);
  const gdouble step = deviation > 0 ? deviation / 20 : of->has_fractions ? 0.001 : 1;
  const gdouble value_step = of->has_fractions ? step : 1;
  const struct {
    const gchar *name;
    Numeral value;
    gboolean is_shown;
  } items[] = {{"Values", numeral_count(of->count), TRUE},
               {"Mean", numeral_measure(of->mean, step), of->count > 0},
               {"Std. dev.", numeral_measure(deviation, step), of->count > 0},
               {"Least", numeral_measure(of->min, value_step), of->count > 0},
               {"Greatest", numeral_measure(of->max, value_step), of->count > 0},
               {"Too low", numeral_count(of->below), isfinite(of->low)},
               {"Too high", numeral_count(of->above), isfinite(of->high)},
               {"Missing", numeral_count(of->missing), of->missing > 0}};
  if (of->count > 0)
    plot_distribution(file, of);
  fputs("<dl>", file);
  for (guint i = 0; i < G_N_ELEMENTS(items); i++)
    if (items[i].is_shown)
      markup_put(file, "<div><dt>%s<dd>%s</div>", items[i].name, items[i].value.text);
  fputs("</dl></figure>\n", file);
}

static void put_measurements(FILE *file, const Figures *figures) {
  const GPtrArray *all = measurements_list(figures->measurements);
  guint shown = 0;
  for (guint i = 0; i < all->len; i++) {
    if (!measurement_is_used(all->pdata[i]))
      continue;
    if (shown++ == 0)
      fputs("<h2>Measurements</h2><div class='cards'>", file);
    put_measurement(file, all->pdata[i], figures->jobs.list->len > 1);
  }
  if (shown > 0)
    fputs("</div><p class='note'>Cpk is the distance from the mean to the nearer limit, divided by "
          "three standard deviations of all the values, which is also known as Ppk. Rejects are "
          "included, and unknown parts are not. A measurement whose limits were changed is shown "
          "once for each.</p>\n",
          file);
}

/* The page */

static void put_header(FILE *file, const gchar *run, const gchar *selection,
                       const Figures *figures) {
  const Group *all = &figures->all;
  const Group *job = figures->jobs.list->len == 1 ? figures->jobs.list->pdata[0] : NULL;
  markup_put(file, "<title>Inspection report: %s%s</title><h1>%s%s</h1><p class='note'>", run,
             selection, run, selection);
  if (job && *job->name)
    markup_put(file, "%s · ", job->name);
  put_time(file, all->start, "%F %R to ");
  put_time(file, figures->end, "%F %R %Z");
  markup_put(file,
             "</p><dl class='totals'><div><dt>Yield<dd id='yield'>%s%%</div>"
             "<div><dt>Parts<dd id='parts'>%s</div><div><dt><i class='pass'></i>Pass<dd>%s</div>"
             "<div><dt><i class='fail'></i>Fail<dd>%s</div>"
             "<div><dt><i class='unknown'></i>Unknown<dd>%s</div></dl>\n",
             format_yield(all).text, numeral_count(all->parts).text, numeral_count(all->pass).text,
             numeral_count(all->fail).text, numeral_count(all->unknown).text);
  if (figures->damaged > 0)
    markup_put(file, "<p class='warning'>Damaged lines, which are not counted: %s</p>",
               numeral_count(figures->damaged).text);
  if (measurements_overflowed(figures->measurements))
    markup_put(file, "<p class='warning'>Measurements after the first %d are left out.</p>",
               MAX_MEASUREMENTS);
}

void html_write(FILE *file, const gchar *run, const gchar *selection, const Figures *figures) {
  g_autoptr(GBytes) style = g_resources_lookup_data("/gst/clinspect/report/style.css",
                                                    G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
  fprintf(file, HEAD "<meta name='viewport' content='width=device-width'>\n<style>%s</style>",
          (const gchar *)g_bytes_get_data(style, NULL));
  put_header(file, run, selection, figures);

  fputs("<h2>By hour</h2>", file);
  plot_hours(file, figures->hours.list);
  put_table(file, &hours_table, figures->hours.list, 0, figures);
  const GPtrArray *lots = figures->lots.list;
  if (lots->len > 1 || *((Group *)lots->pdata[0])->name) {
    fputs("<h2>By lot</h2>", file);
    put_table(file, &lots_table, lots, OPEN_ROWS, figures);
  }
  if (figures->jobs.list->len > 1) {
    fputs("<h2>By job</h2>", file);
    put_table(file, &jobs_table, figures->jobs.list, OPEN_ROWS, figures);
  }
  if (figures->reasons.list->len > 0) {
    fputs("<h2>Commonest reasons</h2>", file);
    put_table(file, &reasons_table, figures->reasons.list, OPEN_ROWS, figures);
  }
  put_measurements(file, figures);
  fputs("<p class='note'>The yield is the passes' share of all parts. An unknown part could not be "
        "judged, and counts as a reject. A reject can have several reasons.</p></html>\n",
        file);
}
