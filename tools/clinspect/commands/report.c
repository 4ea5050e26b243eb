/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect report: the yield, the reasons and the measurements of a run. */
#include "commands/report.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "files/wholefile.h"
#include "report/csv.h"
#include "report/html.h"
#include "store/record.h"

#define SPREADSHEET_ROWS 1048576

typedef struct {
  const gchar *run;
  gchar *lot, *since, *until, *output;
  gboolean parts, decimal_comma, is_csv;
} Options;

static void options_clear(Options *options) {
  g_free(options->lot);
  g_free(options->since);
  g_free(options->until);
  g_free(options->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Sets `utc` to the time as a line has it. A date alone is the start of that day, or its end. */
static gboolean parse_time(const gchar *text, gboolean is_end, gchar **utc, GError **error) {
  if (!text)
    return TRUE;
  g_autoptr(GRegex) form = g_regex_new(
      "^(\\d{4}-\\d\\d-\\d\\d)(?:[T ](\\d\\d:\\d\\d)(:\\d\\d(?:\\.\\d+)?)?(Z|[-+][\\d:]+)?)?$",
      G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autoptr(GDateTime) time = NULL;
  g_autoptr(GTimeZone) local = g_time_zone_new_local();
  if (g_regex_match(form, text, 0, &match)) {
    const gboolean is_day = g_match_info_get_match_count(match) == 2;
    g_autofree gchar *seconds = g_match_info_fetch(match, 3);
    g_autofree gchar *whole =
        g_match_info_expand_references(match,
                                       is_day                ? "\\1T00:00:00"
                                       : seconds && *seconds ? "\\0"
                                                             : "\\1T\\2:00\\4",
                                       NULL);
    g_autoptr(GDateTime) given = g_date_time_new_from_iso8601(whole, local);
    time = !given             ? NULL
           : is_day && is_end ? g_date_time_add_days(given, 1)
                              : g_date_time_ref(given);
  }
  if (!time)
    return cli_fail(error,
                    "--%s is \"%s\", which is no time. Write 2026-03-31 or \"2026-03-31 14:00\".",
                    is_end ? "until" : "since", text);
  *utc = record_format_time(
      MAX(0, g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time)));
  return TRUE;
}

static gboolean check_output(const Options *options, GError **error) {
  const gchar *path = options->output;
  GStatBuf status;
  if (g_lstat(path, &status) != 0)
    return gst_cl_check_writable("Report", path, error);
  gchar start[512] = "";
  FILE *file = S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
  const gboolean is_ours = file && fread(start, 1, sizeof start - 1, file) > 0 &&
                           (options->is_csv ? csv_is_ours : html_is_ours)(start);
  g_clear_pointer(&file, fclose);
  return is_ours ||
         cli_fail(error,
                  "\"%s\" exists, and clinspect report did not write it. Choose another --output.",
                  path);
}

/* Such as ", lot L7, since 2026-03-31". */
static gchar *describe_selection(const Options *options) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (options->lot)
    g_string_append_printf(text, *options->lot ? ", lot %s" : ", without a lot%s", options->lot);
  if (options->since)
    g_string_append_printf(text, ", since %s", options->since);
  if (options->until)
    g_string_append_printf(text, ", until %s", options->until);
  return g_utf8_make_valid(text->str, -1);
}

static gboolean compose(FILE *file, const Options *options, const Figures *figures, Reader *reader,
                        GError **error) {
  if (options->parts)
    return csv_write_parts(file, options->decimal_comma, figures, reader, error);
  if (options->is_csv) {
    csv_write_figures(file, options->decimal_comma, figures);
    return TRUE;
  }
  g_autofree gchar *folder = g_canonicalize_filename(options->run, NULL);
  g_autofree gchar *name = g_filename_display_basename(folder);
  g_autofree gchar *selection = describe_selection(options);
  html_write(file, name, selection, figures);
  return TRUE;
}

static gboolean refuse_saving(const Options *options, GError **error) {
  return cli_fail(error, "Report \"%s\" cannot be saved: %s.", options->output, g_strerror(errno));
}

/* The file can be too large to hold in memory, so it grows beside the one that it replaces. */
static gboolean save(const Options *options, const Figures *figures, Reader *reader,
                     GError **error) {
  g_autofree gchar *draft = g_strconcat(options->output, ".XXXXXX", NULL);
  const gint descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0)
    return refuse_saving(options, error);
  FILE *file = fdopen(descriptor, "wb");
  const gboolean saved = compose(file, options, figures, reader, error) &&
                         check_output(options, error) &&
                         ((fflush(file) == 0 && !ferror(file) && fsync(descriptor) == 0 &&
                           g_rename(draft, options->output) == 0) ||
                          refuse_saving(options, error));
  fclose(file);
  if (!saved)
    g_unlink(draft);
  return saved;
}

static gboolean report(const Options *options, Selection selection, GError **error) {
  cli_catch_interrupts();
  g_autoptr(Reader) reader = reader_open(options->run, selection, error);
  g_autoptr(Figures) figures = reader ? figures_gather(reader, error) : NULL;
  if (!figures)
    return FALSE;
  const Group *all = &figures->all;
  if (figures->damaged > 0)
    cli_say("Damaged lines, which are not counted: %" G_GUINT64_FORMAT ".", figures->damaged);
  if (measurements_overflowed(figures->measurements))
    cli_say("Measurements after the first %d are left out.", MAX_MEASUREMENTS);
  if (all->parts == 0) {
    g_autofree gchar *asked = describe_selection(options);
    return cli_fail(error, "There is no part in \"%s\"%s. Nothing was written.", options->run,
                    asked);
  }
  if (!save(options, figures, reader, error))
    return FALSE;
  cli_end_progress();
  printf("Parts: %" G_GUINT64_FORMAT " (%" G_GUINT64_FORMAT " pass, %" G_GUINT64_FORMAT
         " fail, %" G_GUINT64_FORMAT " unknown)\nReport: %s\n",
         all->parts, all->pass, all->fail, all->unknown, options->output);
  if (options->parts && all->parts >= SPREADSHEET_ROWS)
    cli_say("A spreadsheet shows only the first %d rows. Choose fewer parts with --lot or --since.",
            SPREADSHEET_ROWS);
  return TRUE;
}

ExitStatus report_main(gchar **argv, GError **error) {
  g_auto(Options) options = {0};
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
       "A page with plots, or a table for a spreadsheet", "FILE.html|FILE.csv"},
      {"lot", 0, 0, G_OPTION_ARG_FILENAME, &options.lot, "Only the parts of this lot", "TEXT"},
      {"since", 0, 0, G_OPTION_ARG_FILENAME, &options.since, "Only parts from this time on",
       "TIME"},
      {"until", 0, 0, G_OPTION_ARG_FILENAME, &options.until, "Only parts before this time", "TIME"},
      {"parts", 0, 0, G_OPTION_ARG_NONE, &options.parts, "CSV: a row for each part"},
      {"decimal-comma", 0, 0, G_OPTION_ARG_NONE, &options.decimal_comma,
       "CSV: write 4,5 for 4.5, and semicolons between cells"},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "RUN --output FILE",
      "Gives the yield by hour and by lot, the commonest reasons, and each measurement's\n"
      "distribution with its limits and Cpk. RUN is the output folder of clinspect run.",
      "A TIME is local, as in \"2026-03-31 14:00\". A date alone includes that whole day.\n",
      entries);
  if (!cli_parse(context, argv, 1, &options.run, error))
    return STATUS_USAGE;
  if (!options.run || !options.output)
    return cli_misuse(error, "Give a RUN's folder, and --output FILE.html or FILE.csv.");
  g_autofree gchar *name = g_ascii_strdown(options.output, -1);
  options.is_csv = g_str_has_suffix(name, ".csv");
  if (!options.is_csv && !g_str_has_suffix(name, ".html") && !g_str_has_suffix(name, ".htm"))
    return cli_misuse(error, "--output is \"%s\". Its name must end in .html or .csv.",
                      options.output);
  if (!options.is_csv && (options.parts || options.decimal_comma))
    return cli_misuse(error, "--parts and --decimal-comma need an --output that ends in .csv.");

  g_autofree gchar *since = NULL;
  g_autofree gchar *until = NULL;
  if (!parse_time(options.since, FALSE, &since, error) ||
      !parse_time(options.until, TRUE, &until, error) || !check_output(&options, error))
    return STATUS_USAGE;
  if (since && until && strcmp(since, until) >= 0)
    return cli_misuse(error, "--since %s is not before --until %s.", options.since, options.until);
  return report(&options, (Selection){options.lot, since, until}, error) ? STATUS_DONE
                                                                         : STATUS_TROUBLE;
}
