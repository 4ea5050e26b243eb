/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect teach: learns from good parts, and writes a job. */
#include "cli.h"
#include "teach/download.h"
#include "teach/feeding.h"
#include "teach/summary.h"

#define MAX_PICTURES 200
#define UNSET G_MININT

typedef struct {
  gchar *source, *bad, *output, *name, *roi;
  gchar **networks, **sha256;
  gint frames, size, tile, bit_depth;
  gdouble every;
  gboolean fast;
  const gchar *good;
} Arguments;

static void clear_arguments(Arguments *self) {
  gchar *texts[] = {self->source, self->bad, self->output, self->name, self->roi};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_strfreev(self->networks);
  g_strfreev(self->sha256);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static guint count_of(gchar **texts) {
  return texts ? g_strv_length(texts) : 0;
}

/* A number that was not given becomes 0. */
static gboolean check_range(const gchar *option, gint *value, gint least, gint most,
                            GError **error) {
  if (*value == UNSET)
    *value = 0;
  else if (*value < least && most == G_MAXINT)
    return !cli_misuse(error, "%s is %d, but takes %d or more.", option, *value, least);
  else if (*value < least || *value > most)
    return !cli_misuse(error, "%s is %d, but takes %d to %d.", option, *value, least, most);
  return TRUE;
}

static ExitStatus check_arguments(Arguments *self, GError **error) {
  if (!self->good == !self->source)
    return cli_misuse(error, "Give the good parts, or a --source.");
  if (!self->output || !*self->output)
    return cli_misuse(error, "Name the new job's folder with --output.");
  if (!check_range("--frames", &self->frames, GST_CL_TEACHING_LEAST_PARTS, G_MAXINT, error) ||
      !check_range("--size", &self->size, 16, 1024, error) ||
      !check_range("--tile", &self->tile, 64, 1024, error) ||
      !check_range("--bit-depth", &self->bit_depth, 8, 16, error))
    return STATUS_USAGE;
  if (self->size && self->tile)
    return cli_misuse(error, "Give --size or --tile: tiles are not scaled.");
  if (self->every != UNSET && !(self->every >= 0))
    return cli_misuse(error, "--every is %g, but takes 0 or more seconds.", self->every);
  if (self->roi && !g_regex_match_simple("^\\d+(,\\d+){3}\\z", self->roi, G_REGEX_RAW, 0))
    return cli_misuse(error, "--roi is \"%s\", but takes four numbers, such as 0,0,640,400.",
                      self->roi);
  if (count_of(self->networks) > 2 || count_of(self->sha256) > 2)
    return cli_misuse(error, "Give --network and --sha256 at most twice.");
  for (guint i = 0; i < count_of(self->sha256); i++)
    if (!g_regex_match_simple("^[[:xdigit:]]{64}\\z", self->sha256[i], G_REGEX_RAW, 0))
      return cli_misuse(error, "--sha256 takes 64 hexadecimal digits.");
  if (self->name && (!g_utf8_validate(self->name, -1, NULL) || strpbrk(self->name, "\r\n")))
    return cli_misuse(error, "--name takes one line of UTF-8 text.");
  return STATUS_DONE;
}

static ExitStatus parse_arguments(Arguments *to, gchar **argv, GError **error) {
  const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, text, &to->output, "The new job's folder", "JOB"},
      {"bad", 0, 0, text, &to->bad, "Pictures of bad parts, to tighten the limit with", "FOLDER"},
      {"name", 0, 0, text, &to->name, "The job's name (default: its folder's)", "NAME"},
      {"source", 0, 0, text, &to->source, "In place of GOOD, such as \"aravissrc\"", "ELEMENTS"},
      {"frames", 0, 0, G_OPTION_ARG_INT, &to->frames,
       "Learn from at most so many (default: 200 pictures, or 32 frames)", "COUNT"},
      {"every", 0, 0, G_OPTION_ARG_DOUBLE, &to->every,
       "Take a camera's frames at least so far apart (default: 0.5)", "SECONDS"},
      {"roi", 0, 0, text, &to->roi, "Look only at this rectangle", "X,Y,W,H"},
      {"fast", 0, 0, G_OPTION_ARG_NONE, &to->fast,
       "Use ResNet-18 without DINOv2: much faster, but it misses more"},
      {"size", 0, 0, G_OPTION_ARG_INT, &to->size,
       "Work at about SIZE x SIZE pixels: 256, or up to 1024 for small defects", "SIZE"},
      {"tile", 0, 0, G_OPTION_ARG_INT, &to->tile,
       "Work at full resolution, in tiles of so many pixels, such as 448", "PIXELS"},
      {"bit-depth", 0, 0, G_OPTION_ARG_INT, &to->bit_depth,
       "The bits in use in 16-bit frames, such as 12", "BITS"},
      {"network", 0, 0, texts, &to->networks,
       "A ResNet-18 or a DINOv2-small as safetensors; twice for both (default: GST_CL_NETWORK, or "
       "downloads)",
       "FILE"},
      {"sha256", 0, 0, texts, &to->sha256,
       "A download's checksum, if HF_ENDPOINT serves networks of your own: ResNet-18's, and again "
       "for DINOv2",
       "HEX"},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "GOOD --output JOB",
      "Learns what good parts look like, and writes a job that fails whatever is unlike them.\n\n"
      "GOOD is a folder of pictures, a video, a camera such as /dev/video0, or a URI. About 32\n"
      "different good parts are enough.",
      "The exit status is 0 if the job was written and every picture could be read.\n", entries);
  return cli_parse(context, argv, 1, &to->good, error) ? check_arguments(to, error) : STATUS_USAGE;
}

/* Networks */

/* Returns whole paths, as clnovelty takes them. */
static gchar *find_networks(const Arguments *self, GError **error) {
  const gchar *variable = g_getenv("GST_CL_NETWORK");
  g_autofree gchar *named = self->networks ? g_strjoinv(":", self->networks) : g_strdup(variable);
  if (!self->networks && (!named || !*named))
    return download_networks(self->fast, self->sha256, error);
  g_auto(GStrv) paths = g_strsplit(named, ":", g_file_test(named, G_FILE_TEST_EXISTS) ? 1 : -1);
  if (self->fast && *paths)
    return gst_cl_teaching_find_fast_network(paths, error);
  for (gchar **path = paths; *path; path++) {
    g_autofree gchar *given = *path;
    *path = g_canonicalize_filename(given, NULL);
  }
  return g_strjoinv(":", paths);
}

/* Teaching */

static Input *open_good(const Arguments *self, GError **error) {
  return self->good ? input_open(self->good, error) : input_open_elements(self->source);
}

/* A named pipe is a file too. */
static gboolean can_read_twice(const Arguments *self, const Input *good) {
  return good->is_pictures || (good->is_file && (strstr(self->good, "://") ||
                                                 g_file_test(self->good, G_FILE_TEST_IS_REGULAR)));
}

static gboolean tighten(GstClTeaching *teaching, Input *bad, GError **error) {
  g_autoptr(GstClEvaluation) evaluation =
      gst_cl_evaluation_new(gst_cl_teaching_get_document(teaching), NULL, feed_say_warning, error);
  return evaluation && feed_evaluation(evaluation, bad, TRUE, error) &&
         gst_cl_teaching_tighten(teaching, evaluation, error);
}

static gboolean teach(const Arguments *self, const gchar *networks, const Choice *choice,
                      Input *good, Input *bad, GError **error) {
  Progress progress = {choice->most};
  const GstClTeachingOptions options = {
      self->output,
      self->name,
      networks,
      self->roi,
      self->size,
      self->tile,
      self->bit_depth,
      .grey = choice->survey && gst_cl_survey_has_grey(choice->survey),
      .progress = summary_show_progress,
      .warning = feed_say_warning,
      .data = &progress,
  };
  g_autoptr(GstClTeaching) teaching = gst_cl_teaching_new(&options, error);
  if (!teaching || !feed_teaching(teaching, choice, good, error))
    return FALSE;
  progress.frames = gst_cl_teaching_get_report(teaching)->frames->len;
  if (!gst_cl_teaching_learn(teaching, error) || (bad && !tighten(teaching, bad, error)) ||
      !gst_cl_teaching_save(teaching, error))
    return FALSE;
  summary_print(gst_cl_teaching_get_report(teaching), &options);
  return TRUE;
}

ExitStatus teach_main(gchar **argv, GError **error) {
  g_auto(Arguments)
      self = {.frames = UNSET, .size = UNSET, .tile = UNSET, .bit_depth = UNSET, .every = UNSET};
  if (parse_arguments(&self, argv, error) != STATUS_DONE)
    return STATUS_USAGE;
  g_autoptr(Input) good = open_good(&self, error);
  g_autoptr(Input) bad = good && self.bad ? input_open_pictures(self.bad, error) : NULL;
  if (!good || (self.bad && !bad) || !gst_cl_teaching_check_folder(self.output, error))
    return STATUS_TROUBLE;
  g_autofree gchar *networks = find_networks(&self, error);
  if (!networks)
    return STATUS_TROUBLE;

  cli_catch_interrupts();
  const guint usual = good->is_pictures ? MAX_PICTURES : GST_CL_TEACHING_USUAL_PARTS;
  Choice choice = {self.frames ? (guint)self.frames : usual, self.every};
  g_autoptr(GstClSurvey) survey = can_read_twice(&self, good) ? gst_cl_survey_new() : NULL;
  choice.survey = survey;
  g_autoptr(Input) again =
      survey && feed_survey(&choice, good, error) ? open_good(&self, error) : NULL;
  if ((survey && !again) || !teach(&self, networks, &choice, again ? again : good, bad, error))
    return STATUS_TROUBLE;

  const guint unreadable = good->unreadable + (bad ? bad->unreadable : 0);
  return unreadable == 0 || cli_fail(error, "Pictures that could not be read: %u.", unreadable)
             ? STATUS_DONE
             : STATUS_TROUBLE;
}
