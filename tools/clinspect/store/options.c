/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/options.h"

#include <math.h>

#include "cli.h"

#define CAMERA_MAX_DISK "10G"
#define DEFAULT_SAMPLE "100"

void output_add_options(OutputOptions *to, GOptionContext *context) {
  const GOptionArg text = G_OPTION_ARG_FILENAME;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, text, &to->folder, "Default: inspection/DATE-TIME", "FOLDER"},
      {"append", 0, 0, G_OPTION_ARG_NONE, &to->append, "Add to an earlier run in that folder"},
      {"keep", 0, 0, text, &to->keep_text, "rejects (the default), annotated, both or none",
       "WHAT"},
      {"sample", 0, 0, text, &to->sample_text,
       "Keep the original of one pass in so many (default: " DEFAULT_SAMPLE "; 0 is none)",
       "COUNT"},
      {"max-disk", 0, 0, text, &to->max_disk_text,
       "Delete the oldest pictures beyond this, such as 500M (default for a "
       "camera: " CAMERA_MAX_DISK "; 0 is no limit)",
       "SIZE"},
      {"no-window", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &to->window,
       "Even if there is a display"},
      G_OPTION_ENTRY_NULL,
  };
  to->window = TRUE;
  g_option_context_add_main_entries(context, entries, NULL);
}

static gboolean parse_size(const gchar *text, guint64 *bytes) {
  static const gchar units[] = "KMGT";
  gchar *rest;
  gdouble size = g_ascii_strtod(text, &rest);
  if (rest == text || !g_regex_match_simple("^ ?([KMGT](i?B)?)?$", rest, G_REGEX_CASELESS, 0))
    return FALSE;
  rest += *rest == ' ';
  if (*rest)
    size *= pow(strchr(rest, 'i') ? 1024 : 1000, strchr(units, g_ascii_toupper(*rest)) - units + 1);
  if (!(size == 0 || (size >= 1000 && size < 1e18)))
    return FALSE;
  *bytes = (guint64)size;
  return TRUE;
}

gboolean output_check_options(OutputOptions *options, const Input *input, GError **error) {
  const gchar *keep = options->keep_text ? options->keep_text : "rejects";
  const gchar *sample = options->sample_text ? options->sample_text : DEFAULT_SAMPLE;
  const gchar *size = options->max_disk_text ? options->max_disk_text
                      : input->is_file       ? "0"
                                             : CAMERA_MAX_DISK;
  options->keep_annotated = g_str_equal(keep, "annotated") || g_str_equal(keep, "both");
  options->keep_rejects = g_str_equal(keep, "rejects") || g_str_equal(keep, "both");
  options->keep_originals = options->keep_annotated || options->keep_rejects;
  if (options->append && !options->folder)
    return !cli_misuse(error, "--append needs --output.");
  if (options->folder && !*options->folder)
    return !cli_misuse(error, "--output has to name a folder.");
  if (!options->keep_originals && !g_str_equal(keep, "none"))
    return !cli_misuse(error, "--keep is \"%s\". Use rejects, annotated, both or none.", keep);
  if (!parse_size(size, &options->max_disk))
    return !cli_misuse(error, "--max-disk is \"%s\". Use a size such as 500M or 20G, or 0.", size);
  if (!g_ascii_string_to_unsigned(sample, 10, 0, G_MAXUINT64, &options->sample, NULL))
    return !cli_misuse(error, "--sample is \"%s\". Use a whole number such as 100, or 0.", sample);

  g_autoptr(GstElementFactory) overlay = gst_element_factory_find("cloverlay");
  if (!overlay) {
    if (options->keep_originals)
      cli_say("This build has no cloverlay, so no annotated pictures are kept or shown.");
    options->keep_annotated = options->keep_rejects = options->window = FALSE;
  }
  return TRUE;
}

void output_clear_options(OutputOptions *options) {
  g_free(options->folder);
  g_free(options->keep_text);
  g_free(options->max_disk_text);
  g_free(options->sample_text);
}
