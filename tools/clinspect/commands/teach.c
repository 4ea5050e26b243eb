/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect teach: learns from good parts, and writes a job. */
#include "cli.h"
#include "teach/download.h"
#include "teach/feeding.h"
#include "teach/summary.h"
#include "teach/updating.h"

#define MAX_PICTURES 200
#define UNSET G_MININT

typedef struct {
  gchar *source, *bad, *output, *name, *roi, *job, *update, *more_good, *run, *belt, *classes;
  gchar **networks, **sha256;
  gint frames, size, tile, bit_depth;
  gdouble every;
  gboolean fast, locate;
  const gchar *good;
} Arguments;

static void clear_arguments(Arguments *self) {
  gchar *texts[] = {self->source, self->bad,  self->output, self->name,
                    self->roi,    self->job,  self->update, self->more_good,
                    self->run,    self->belt, self->classes};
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

static ExitStatus check_update(const Arguments *self, GError **error) {
  const gint numbers[] = {self->frames, self->size, self->tile, self->bit_depth};
  gboolean has_others = self->good || self->source || self->output || self->name || self->roi ||
                        self->job || self->belt || self->classes || self->locate || self->fast ||
                        self->networks || self->every != UNSET;
  for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
    has_others |= numbers[i] != UNSET;
  return has_others || (!self->more_good && !self->bad && !self->run)
             ? cli_misuse(error, "--update takes one or more of --good, --bad and --run, and "
                                 "nothing else.")
             : STATUS_DONE;
}

static ExitStatus check_choices(const Arguments *self, GError **error) {
  const gboolean has_good = self->good || self->source;
  if (self->more_good || self->run)
    return cli_misuse(error, "--good and --run go with --update.");
  if ((self->good && self->source) || (!has_good && !self->classes))
    return cli_misuse(error, "Give the good parts, or a --source.");
  if (!has_good && (self->bad || self->locate || self->belt))
    return cli_misuse(error, "--bad, --locate and --belt need good parts too.");
  if (self->job && (self->output || self->name || self->roi || self->locate || self->belt ||
                    self->bit_depth != UNSET))
    return cli_misuse(error, "A --job is taught where it is, with its own settings. Leave out "
                             "--output, --name, --roi, --bit-depth, --locate and --belt.");
  if (!self->job && (!self->output || !*self->output))
    return cli_misuse(error, "Name the new job's folder with --output.");
  if (self->belt && !g_regex_match_simple("^[xy]=\\d+\\z", self->belt, G_REGEX_RAW, 0))
    return cli_misuse(error, "--belt is \"%s\", but takes a line, such as x=320 or y=240.",
                      self->belt);
  return STATUS_DONE;
}

static ExitStatus check_arguments(Arguments *self, GError **error) {
  if (self->update)
    return check_update(self, error);
  if (check_choices(self, error) != STATUS_DONE)
    return STATUS_USAGE;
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
      {"bad", 0, 0, text, &to->bad, "Bad parts, to learn from as well", "FOLDER"},
      {"locate", 0, 0, G_OPTION_ARG_NONE, &to->locate, "Find the part at any position and angle"},
      {"belt", 0, 0, text, &to->belt, "Judge each thing on a belt once, as it crosses this line",
       "x=N|y=N"},
      {"classes", 0, 0, text, &to->classes,
       "A subfolder for each class: the kinds of reject, or without GOOD, of part", "FOLDER"},
      {"job", 0, 0, text, &to->job, "In place of --output: teach this job's learning elements",
       "JOB"},
      {"update", 0, 0, text, &to->update, "Add --good, --bad or --run to this taught job", "JOB"},
      {"good", 0, 0, text, &to->more_good, "With --update: more good parts", "FOLDER"},
      {"run", 0, 0, text, &to->run, "With --update: a run, for its labelled parts", "FOLDER"},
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
      "GOOD --output JOB\n  clinspect teach --update JOB [--good FOLDER] [--bad FOLDER] [--run "
      "FOLDER]",
      "Learns what good parts look like, and writes a job that fails whatever is unlike them.\n\n"
      "GOOD is a folder of pictures, a video, a camera such as /dev/video0, or a URI. About 32\n"
      "different good parts are enough.",
      "The exit status is 0 if the job was written and every picture could be read.\n", entries);
  return cli_parse(context, argv, 1, &to->good, error) ? check_arguments(to, error) : STATUS_USAGE;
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

typedef struct {
  GstClTeaching *teaching;
  const gchar *class_name; /* NULL for bad parts */
} Target;

static gboolean add_frame(GstSample *frame, const gchar *name, gpointer data, GError **error) {
  const Target *to = data;
  return to->class_name
             ? gst_cl_teaching_add_class(to->teaching, frame, name, to->class_name, error)
             : gst_cl_teaching_add(to->teaching, frame, name, TRUE, error);
}

/* The inputs, which are all opened before anything is learned. */
typedef struct {
  Input *good, *bad;
  GPtrArray *class_names, *classes;
  Choice choice;
  GstClBeltSurvey *belt;
  guint unreadable;
} Inputs;

static void close_inputs(Inputs *self) {
  g_clear_pointer(&self->good, input_free);
  g_clear_pointer(&self->bad, input_free);
  g_clear_pointer(&self->class_names, g_ptr_array_unref);
  g_clear_pointer(&self->classes, g_ptr_array_unref);
  g_clear_pointer(&self->choice.survey, gst_cl_survey_free);
  g_clear_pointer(&self->belt, gst_cl_belt_survey_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, close_inputs)

static gboolean open_inputs(const Arguments *self, Inputs *inputs, GError **error) {
  inputs->classes = g_ptr_array_new_with_free_func((GDestroyNotify)input_free);
  if (((self->good || self->source) && !(inputs->good = open_good(self, error))) ||
      (self->bad && !(inputs->bad = feed_open_files(self->bad, error))) ||
      (self->classes && !(inputs->class_names = feed_list_classes(self->classes, error))))
    return FALSE;
  for (guint i = 0; self->classes && i < inputs->class_names->len; i++) {
    g_autofree gchar *path = g_build_filename(self->classes, inputs->class_names->pdata[i], NULL);
    Input *pictures = input_open_pictures(path, error);
    if (!pictures)
      return FALSE;
    g_ptr_array_add(inputs->classes, pictures);
  }
  return TRUE;
}

/* Reads the good parts a first time, where that helps. A belt needs every frame afterwards. */
static gboolean survey(const Arguments *self, gboolean is_belt, Inputs *inputs, GError **error) {
  const guint usual = inputs->good->is_pictures || (is_belt && inputs->good->is_file)
                          ? MAX_PICTURES
                          : GST_CL_TEACHING_USUAL_PARTS;
  const gboolean reads_twice = can_read_twice(self, inputs->good);
  inputs->choice = (Choice){self->frames ? (guint)self->frames : usual, is_belt ? 0 : self->every};
  if (self->belt) {
    if (!feed_belt_survey(inputs->belt = gst_cl_belt_survey_new(), inputs->good, error))
      return FALSE;
  } else if (reads_twice && !is_belt) {
    inputs->choice.survey = gst_cl_survey_new();
    if (!feed_survey(&inputs->choice, inputs->good, error))
      return FALSE;
  } else {
    return TRUE;
  }
  inputs->unreadable = inputs->good->unreadable;
  if (inputs->good->is_pictures) {
    input_rewind_pictures(inputs->good);
    return TRUE;
  }
  input_free(inputs->good);
  return (inputs->good = open_good(self, error)) != NULL;
}

static gboolean feed(GstClTeaching *teaching, Inputs *inputs, GError **error) {
  if (inputs->good &&
      (!feed_teaching(teaching, &inputs->choice, inputs->good, error) ||
       (inputs->bad && !feed_all(inputs->bad, add_frame, &(Target){teaching}, error)) ||
       !gst_cl_teaching_learn(teaching, error)))
    return FALSE;
  inputs->unreadable += inputs->bad ? inputs->bad->unreadable : 0;
  for (guint i = 0; i < inputs->classes->len; i++) {
    Input *pictures = inputs->classes->pdata[i];
    if (!feed_all(pictures, add_frame, &(Target){teaching, inputs->class_names->pdata[i]}, error))
      return FALSE;
    inputs->unreadable += pictures->unreadable;
  }
  return TRUE;
}

static gboolean teach(const Arguments *self, Inputs *inputs, GError **error) {
  g_autoptr(GstClDocument) job = self->job ? gst_cl_document_load(self->job, error) : NULL;
  if (self->job ? !job : !gst_cl_teaching_check_folder(self->output, error))
    return FALSE;
  const gboolean needs_networks = !job || self->classes || gst_cl_learning_needs_networks(job);
  g_autofree gchar *networks =
      needs_networks ? download_find_networks(self->networks, self->fast, self->sha256, error)
                     : NULL;
  cli_catch_interrupts();
  if ((needs_networks && !networks) ||
      (inputs->good &&
       !survey(self, self->belt || (job && gst_cl_document_is_belt(job)), inputs, error)))
    return FALSE;

  const GstClSurvey *seen = inputs->choice.survey;
  const GstClTeachingOptions options = {
      job ? self->job : self->output,
      {networks, self->size, self->tile, .grey = seen && gst_cl_survey_has_grey(seen)},
      .has_good = inputs->good != NULL,
      .has_classes = self->classes != NULL,
      .has_job = job != NULL,
      .name = self->name,
      .roi = self->roi,
      .bit_depth = self->bit_depth,
      .locate = self->locate,
      .belt = inputs->belt,
      .line = self->belt,
      .observer = {summary_show_progress, feed_say_warning,
                   &(Progress){.is_camera = inputs->good && !seen}},
      .left_out = summary_show_left_out,
  };
  g_autoptr(GstClTeaching) teaching = gst_cl_teaching_new(&options, error);
  if (!teaching || !feed(teaching, inputs, error) || !gst_cl_teaching_save(teaching, error))
    return FALSE;
  summary_print(gst_cl_teaching_get_report(teaching), &options);
  return TRUE;
}

ExitStatus teach_main(gchar **argv, GError **error) {
  g_auto(Arguments)
      self = {.frames = UNSET, .size = UNSET, .tile = UNSET, .bit_depth = UNSET, .every = UNSET};
  if (parse_arguments(&self, argv, error) != STATUS_DONE)
    return STATUS_USAGE;
  if (self.update)
    return update_job(self.update, self.more_good, self.bad, self.run, error);
  g_auto(Inputs) inputs = {NULL};
  return open_inputs(&self, &inputs, error) && teach(&self, &inputs, error) &&
                 (inputs.unreadable == 0 ||
                  cli_fail(error, "Pictures that could not be read: %u.", inputs.unreadable))
             ? STATUS_DONE
             : STATUS_TROUBLE;
}
