/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/plots.h"

#include "report/markup.h"

#define MAX_BARS 200
#define SECONDS_AN_HOUR 3600

/* A plot's area in SVG units, and the values at its bottom and top. */
typedef struct {
  gdouble left, right, top, bottom;
  gdouble least, most;
} Panel;

static gdouble y_of(const Panel *panel, gdouble value) {
  return panel->bottom -
         (panel->bottom - panel->top) * (value - panel->least) / (panel->most - panel->least);
}

/* Widens the panel's values to whole steps, and draws a line at each. */
static void draw_grid(FILE *file, Panel *panel, gdouble least_step, const gchar *unit) {
  const gdouble step = round_step(MAX(least_step, (panel->most - panel->least) / 4));
  panel->least = floor(panel->least / step) * step;
  panel->most = ceil(panel->most / step - 1e-9) * step;
  for (gint i = 0; i <= lround((panel->most - panel->least) / step); i++) {
    const gdouble value = panel->least + i * step;
    markup_put(
        file,
        "<path class='grid' d='M%.1f %.1fH%.1f'/>"
        "<text x='%.1f' y='%.1f' text-anchor='end'>%s%s</text>",
        panel->left, y_of(panel, value), panel->right, panel->left - 8, y_of(panel, value) + 4,
        (step < 1 ? numeral_measure(value, step) : numeral_count(llround(value))).text, unit);
  }
}

/* A stack of the counts, by verdict. None is too thin to see, so that one reject shows among a
 * million passes. */
static void draw_bar(FILE *file, const Panel *panel, gdouble x, gdouble width, guint64 pass,
                     guint64 fail, guint64 unknown) {
  static const gchar *const classes[] = {"pass", "fail", "unknown"};
  const guint64 counts[] = {pass, fail, unknown};
  gdouble top = panel->bottom;
  for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
    if (counts[i] == 0)
      continue;
    const gdouble height = MAX(1.5, panel->bottom - y_of(panel, (gdouble)counts[i]));
    top -= height;
    markup_put(file, "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f'/>", classes[i],
               x + 0.08 * width, top, 0.84 * width, height);
  }
}

/* Hours */

static gint64 hours_between(const Group *first, const Group *later) {
  return (g_date_time_to_unix(later->start) - g_date_time_to_unix(first->start)) / SECONDS_AN_HOUR;
}

static gint64 choose_multiple(gint64 least) {
  static const gint64 steps[] = {1, 2, 3, 4, 6, 12};
  for (guint i = 0; i < G_N_ELEMENTS(steps); i++)
    if (least <= steps[i])
      return steps[i];
  return (least + 23) / 24 * 24;
}

static void draw_times(FILE *file, const Panel *panel, GDateTime *start, gint64 n_hours,
                       gdouble hour_width) {
  const gint64 step = choose_multiple((n_hours + 11) / 12);
  const gint64 first = (24 - g_date_time_get_hour(start)) % MIN(step, 24);
  g_autofree gchar *last_day = NULL;
  for (gint64 hour = first; hour < n_hours; hour += step) {
    g_autoptr(GDateTime) later = g_date_time_add_hours(start, (gint)hour);
    g_autoptr(GDateTime) time = g_date_time_to_local(later);
    g_autofree gchar *clock = g_date_time_format(time, "%R");
    gchar *day = g_date_time_format(time, "%F");
    markup_put(file,
               "<text transform='translate(%.1f %.1f)' text-anchor='middle'>%s"
               "<tspan x='0' dy='16'>%s</tspan></text>",
               panel->left + ((gdouble)hour + 0.5) * hour_width, panel->bottom + 18, clock,
               g_strcmp0(day, last_day) == 0 ? "" : day);
    g_free(last_day);
    last_day = day;
  }
}

void plot_hours(FILE *file, const GPtrArray *hours) {
  const Group *first = hours->pdata[0];
  const gint64 n_hours = hours_between(first, hours->pdata[hours->len - 1]) + 1;
  const gint64 hours_a_bar = choose_multiple((n_hours + MAX_BARS - 1) / MAX_BARS);
  const gint n_bars = (gint)((n_hours + hours_a_bar - 1) / hours_a_bar);
  Group bars[MAX_BARS] = {{0}};
  for (guint i = 0; i < hours->len; i++) {
    const Group *hour = hours->pdata[i];
    Group *bar = &bars[hours_between(first, hour) / hours_a_bar];
    *bar = (Group){bar->name ? bar->name : hour->name, .parts = bar->parts + hour->parts,
                   bar->pass + hour->pass, bar->fail + hour->fail, bar->unknown + hour->unknown};
  }
  Panel yield = {70, 1020, 24, 134, 99, 100};
  Panel parts = {70, 1020, 172, 262, 0, 1};
  for (gint i = 0; i < n_bars; i++) {
    yield.least = fmin(yield.least, group_get_yield(&bars[i]));
    parts.most = MAX(parts.most, (gdouble)bars[i].parts);
  }

  markup_put(file,
             "<svg viewBox='0 0 1040 302' role='img' aria-label='Yield and parts by hour'>"
             "<text class='name' x='70' y='12'>Yield</text><text class='name' x='70' y='160'>"
             "Parts in %s hour%s</text>",
             hours_a_bar > 1 ? numeral_count(hours_a_bar).text : "each",
             hours_a_bar > 1 ? "s" : "");
  draw_grid(file, &yield, 0, "%");
  draw_grid(file, &parts, 1, "");
  const gdouble width = (parts.right - parts.left) / MAX(n_bars, 8);
  draw_times(file, &parts, first->start, n_hours, width / (gdouble)hours_a_bar);
  for (gint i = 0; i < n_bars; i++) {
    const Group *bar = &bars[i];
    if (bar->parts == 0)
      continue;
    const gdouble x = parts.left + i * width, y = y_of(&yield, group_get_yield(bar));
    markup_put(file, "<g><title>%s: %s pass, %s fail, %s unknown</title>", bar->name,
               numeral_count(bar->pass).text, numeral_count(bar->fail).text,
               numeral_count(bar->unknown).text);
    draw_bar(file, &parts, x, width, bar->pass, bar->fail, bar->unknown);
    if (i > 0 && bars[i - 1].parts > 0)
      markup_put(file, "<path class='trend' d='M%.1f %.1fL%.1f %.1f'/>", x - width / 2,
                 y_of(&yield, group_get_yield(&bars[i - 1])), x + width / 2, y);
    markup_put(file, "<circle cx='%.1f' cy='%.1f' r='%.1f'/></g>\n", x + width / 2, y,
               MIN(3.5, width / 2));
  }
  fputs("</svg>\n", file);
}

/* Distributions */

static gdouble x_of(const Panel *panel, const Distribution *of, gdouble value) {
  return panel->left + (panel->right - panel->left) * (value - of->start) / (of->n_bins * of->step);
}

/* A limit beyond the plot has only its label, with an arrow. */
static void draw_limit(FILE *file, const Panel *panel, const Distribution *of, gboolean is_high) {
  const gdouble limit = is_high ? of->high : of->low;
  if (!isfinite(limit) || (is_high && limit == of->low))
    return;
  const gdouble x = x_of(panel, of, limit);
  const gboolean is_inside = x >= panel->left && x <= panel->right;
  if (is_inside)
    markup_put(file, "<path class='limit' d='M%.1f %.1fV%.1f'/>", x, panel->top - 8, panel->bottom);
  markup_put(file, "<text class='limit' x='%.1f' y='%.1f' text-anchor='middle'>%s%s %.9g%s</text>",
             CLAMP(x, panel->left, panel->right), panel->top - 13, x < panel->left ? "← " : "",
             of->low == of->high ? "exactly"
             : is_high           ? "max"
                                 : "min",
             limit, x > panel->right ? " →" : "");
}

void plot_distribution(FILE *file, const Distribution *of) {
  Panel panel = {60, 455, 28, 150, 0, 1};
  for (guint i = 0; i < of->n_bins; i++)
    panel.most = MAX(panel.most, (gdouble)of->bins[i]);
  fputs("<svg viewBox='0 0 500 174' role='img' aria-label='Histogram'>", file);
  draw_grid(file, &panel, 1, "");

  const gdouble width = (panel.right - panel.left) / of->n_bins;
  for (guint i = 0; i < of->n_bins; i++) {
    const guint64 inside = of->bins[i] - of->bins_outside[i];
    if (of->bins[i] == 0)
      continue;
    markup_put(file, "<g><title>%s</title>", numeral_count(of->bins[i]).text);
    draw_bar(file, &panel, panel.left + i * width, width, inside, of->bins_outside[i], 0);
    fputs("</g>", file);
  }

  const gdouble span = of->n_bins * of->step;
  const gdouble step = round_step(MAX(of->step, span / 7));
  for (gint i = 0; i < 8; i++) {
    const gdouble value = (ceil(of->start / step) + i) * step;
    if (value <= of->start + span)
      markup_put(file, "<text x='%.1f' y='%.1f' text-anchor='middle'>%s</text>",
                 x_of(&panel, of, value), panel.bottom + 18, numeral_measure(value, step).text);
  }
  draw_limit(file, &panel, of, FALSE);
  draw_limit(file, &panel, of, TRUE);
  fputs("</svg>\n", file);
}
