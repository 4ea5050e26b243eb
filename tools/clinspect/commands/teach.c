/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect teach: learns from good parts, and writes a job. */
#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "cli.h"
#include "clinspect/clinspect.h"
#include "results/fields.h"
#include "teach/limits.h"
#include "teach/network.h"
#include "teach/trial.h"

#define MODEL_FILE "good-parts.model"
#define MIN_PARTS 4
#define MAX_PICTURES 200
#define STREAM_FRAMES 32
#define CAMERA_INTERVAL 0.5

typedef struct {
  gchar *source, *bad, *output, *name, *network, *sha256, *roi;
  gint frames, size, bit_depth;
  gdouble every;
  const gchar *good;

  gchar *job_path, *model_path;
  GArray *healths, *scores; /* of the frames that were taught */
  GPtrArray *names;
  gchar *rules;
  gint threshold;
} Lesson;

static void clear_lesson(Lesson *self) {
  gchar *texts[] = {self->source, self->bad, self->output,   self->name,       self->network,
                    self->sha256, self->roi, self->job_path, self->model_path, self->rules};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_array_unref(self->healths);
  g_array_unref(self->scores);
  g_ptr_array_unref(self->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lesson, clear_lesson)

static ExitStatus parse_arguments(Lesson *to, gchar **argv, GError **error) {
  const GOptionArg text = G_OPTION_ARG_FILENAME;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, text, &to->output, "The new job's folder", "JOB"},
      {"bad", 0, 0, text, &to->bad, "Pictures of bad parts, to place the limit with", "FOLDER"},
      {"name", 0, 0, text, &to->name, "The job's name (default: its folder's)", "NAME"},
      {"source", 0, 0, text, &to->source, "In place of GOOD, such as \"aravissrc\"", "ELEMENTS"},
      {"frames", 0, 0, G_OPTION_ARG_INT, &to->frames,
       "Learn from at most so many (default: 200 pictures, or 32 frames)", "COUNT"},
      {"every", 0, 0, G_OPTION_ARG_DOUBLE, &to->every,
       "Take a camera's frames at least so far apart (default: 0.5)", "SECONDS"},
      {"roi", 0, 0, text, &to->roi, "Look only at this rectangle", "X,Y,W,H"},
      {"size", 0, 0, G_OPTION_ARG_INT, &to->size,
       "Work at about SIZE x SIZE pixels: 256, or up to 1024 for small defects", "SIZE"},
      {"bit-depth", 0, 0, G_OPTION_ARG_INT, &to->bit_depth,
       "The bits in use in 16-bit frames, such as 12", "BITS"},
      {"network", 0, 0, text, &to->network,
       "A ResNet-18 as safetensors (default: GST_CL_NETWORK, or a download)", "FILE"},
      {"sha256", 0, 0, text, &to->sha256,
       "The download's checksum, if HF_ENDPOINT serves a network of your own", "HEX"},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "GOOD --output JOB",
      "Learns what good parts look like, and writes a job that fails whatever is unlike them.\n\n"
      "GOOD is a folder of pictures, a video, a camera such as /dev/video0, or a URI. About 32\n"
      "different good parts are enough.",
      "The exit status is 0 if the job was written and every picture could be read.\n", entries);
  if (!cli_parse(context, argv, 1, &to->good, error))
    return STATUS_USAGE;
  if (!to->good == !to->source)
    return cli_misuse(error, "Give the good parts, or a --source.");
  if (!to->output || !*to->output)
    return cli_misuse(error, "Name the new job's folder with --output.");
  if (to->frames != 0 && to->frames < MIN_PARTS)
    return cli_misuse(error, "--frames is %d, but takes %d or more.", to->frames, MIN_PARTS);
  if (to->roi && !g_regex_match_simple("^\\d+(,\\d+){3}\\z", to->roi, G_REGEX_RAW, 0))
    return cli_misuse(error, "--roi is \"%s\", but takes four numbers, such as 0,0,640,400.",
                      to->roi);
  if (to->sha256 && !g_regex_match_simple("^[[:xdigit:]]{64}\\z", to->sha256, G_REGEX_RAW, 0))
    return cli_misuse(error, "--sha256 takes 64 hexadecimal digits.");
  if (to->name && (!g_utf8_validate(to->name, -1, NULL) || strpbrk(to->name, "\r\n")))
    return cli_misuse(error, "--name takes one line of UTF-8 text.");
  return STATUS_DONE;
}

/* Learning */

static void add_common_settings(const Lesson *self, GString *text, const gchar *separator) {
  if (self->roi)
    g_string_append_printf(text, "roi=%s%s", self->roi, separator);
  if (self->bit_depth)
    g_string_append_printf(text, "bit-depth=%d%s", self->bit_depth, separator);
}

static void note_health(GstSample *frame, const GstStructure *line, gpointer data) {
  const GstStructure *result =
      line ? gst_cl_buffer_get_result(gst_sample_get_buffer(frame), 0) : NULL;
  if (!result)
    return;
  const Health health = {GST_CL_NUMBER_OF(result, "mean"), GST_CL_NUMBER_OF(result, "stddev"),
                         GST_CL_NUMBER_OF(result, "sharpness"), GST_CL_NUMBER_OF(result, "clipped"),
                         GST_CL_NUMBER_OF(result, "max")};
  g_array_append_val(((Lesson *)data)->healths, health);
}

static Station *start_learning(Lesson *self, GError **error) {
  g_autofree gchar *network = cli_quote(self->network);
  g_autofree gchar *model = cli_quote(self->model_path);
  g_autoptr(GString) elements = g_string_new("clminmax name=light channel=luma health=true ");
  add_common_settings(self, elements, " ");
  g_string_append_printf(elements,
                         "! clnovelty name=novelty network=%s save-model=%s learn-frames=%d ",
                         network, model, self->frames);
  add_common_settings(self, elements, " ");
  if (self->size)
    g_string_append_printf(elements, "size=%d", self->size);
  g_autoptr(Job) job = job_from_detector(NULL, elements->str);
  return station_new(job, note_health, self, error);
}

/* The frames are spread over a long video or a large folder, and over time for a camera. */
static gboolean is_wanted(const Lesson *self, const Input *input, GstSample *frame,
                          GstClockTime *last) {
  if (input->total > (input->is_pictures ? (guint64)self->frames : 0))
    return (gdouble)input->done / input->total >= (gdouble)self->names->len / self->frames;
  const GstClockTime time = GST_BUFFER_PTS(gst_sample_get_buffer(frame));
  const gdouble every = self->every >= 0 ? self->every : input->is_camera ? CAMERA_INTERVAL : 0;
  if (self->names->len > 0 && GST_CLOCK_TIME_IS_VALID(time) && time >= *last &&
      time - *last < every * GST_SECOND)
    return FALSE;
  *last = time;
  return TRUE;
}

static gboolean show_good_parts(Lesson *self, Input *input, Station *station, GError **error) {
  g_autoptr(GError) cause = NULL;
  GstClockTime last = 0;
  for (guint seen = 0; self->names->len < (guint)self->frames; seen++) {
    g_autoptr(GstSample) frame = input_wait(input, &cause);
    if (!frame)
      break;
    if (!is_wanted(self, input, frame, &last))
      continue;
    const GstStructure *origin = gst_sample_get_info(frame);
    gchar *name = origin ? g_strdup(gst_structure_get_string(origin, "file"))
                         : g_strdup_printf("Frame %u", seen);
    g_ptr_array_add(self->names, name);
    cli_progress("Learning", self->names->len,
                 input->is_pictures ? MIN(input->total, (guint)self->frames) : (guint)self->frames);
    /* Without their times, since the frames in between were left out on purpose. */
    g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(frame));
    buffer->pts = buffer->offset = GST_CLOCK_TIME_NONE;
    g_autoptr(GstSample) bare = gst_sample_new(buffer, gst_sample_get_caps(frame), NULL, NULL);
    if (!station_push(station, bare, error)) {
      g_prefix_error(error, "%s: ", name);
      return FALSE;
    }
  }
  if (cause)
    return cli_fail(error, "%s", cause->message);
  if (self->names->len < MIN_PARTS)
    return cli_fail(error, "It takes at least %d good parts, and 32 are better. There were %u.",
                    MIN_PARTS, self->names->len);
  return station_finish(station, error);
}

static gboolean learn(Lesson *self, Input *input, GError **error) {
  g_autoptr(Station) station = start_learning(self, error);
  if (!station)
    return FALSE;
  input->wanted = station_get_native_caps(station);
  if (!show_good_parts(self, input, station, error))
    return FALSE;

  g_autoptr(GstElement) novelty = gst_bin_get_by_name(station_get_elements(station), "novelty");
  g_auto(GValue) scores = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(novelty), "taught-scores", &scores);
  for (guint i = 0; i < gst_value_array_get_size(&scores); i++) {
    const gdouble score = g_value_get_double(gst_value_array_get_value(&scores, i));
    g_array_append_val(self->scores, score);
  }
  if (self->scores->len != self->names->len)
    return cli_fail(error,
                    "Only %u of the %u frames could be learned from. They need one shape, "
                    "and all or none need colour.",
                    self->scores->len, self->names->len);
  self->rules = limits_on_health(self->healths);
  return self->rules || cli_fail(error, "The pictures show nothing. Check the lamp and the lens.");
}

/* The job */

static gboolean write_job(const Lesson *self, GError **error) {
  g_autofree gchar *whole = g_canonicalize_filename(self->output, NULL);
  g_autofree gchar *folder = g_strdelimit(g_filename_display_basename(whole), "\r\n", ' ');
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text,
                  "# Taught from %u good parts. \"man clinspect\" describes this file.\n"
                  "[job]\nversion=%d\nname=%s\n\n"
                  "# Fails a frame that is too dark, too bright, washed out or out of focus.\n"
                  "[light]\nelement=clminmax\nchannel=luma\nexpect=%s\n",
                  self->names->len, JOB_VERSION, self->name ? self->name : folder, self->rules);
  add_common_settings(self, text, "\n");
  g_string_append_printf(
      text,
      "\n# Lower the threshold to miss fewer faults, or raise it to reject fewer "
      "good parts.\n[novelty]\nelement=clnovelty\nmodel=" MODEL_FILE "\nthreshold=%d\n",
      self->threshold);
  add_common_settings(self, text, "\n");
  return g_file_set_contents(self->job_path, text->str, (gssize)text->len, error);
}

static guint count_above(const GArray *scores, gint limit) {
  guint count = 0;
  for (guint i = 0; i < scores->len; i++)
    count += g_array_index(scores, gdouble, i) > limit;
  return count;
}

static gboolean place_limit(Lesson *self, Input *bad, GError **error) {
  g_autoptr(Job) job = job_load(self->output, error);
  g_autoptr(Trial) trial = job ? trial_new(job, FALSE, error) : NULL;
  if (!trial || !trial_add(trial, bad, TRUE, error))
    return FALSE;
  g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(gdouble));
  for (guint i = 0; i < trial->outcomes->len; i++)
    if (g_array_index(trial->outcomes, Outcome, i).has_score)
      g_array_append_val(scores, g_array_index(trial->outcomes, Outcome, i).score);
  if (scores->len == 0)
    return cli_fail(error, "No picture in \"%s\" could be scored.", self->bad);

  self->threshold = limit_between(self->scores, scores);
  cli_end_progress();
  printf("The threshold is %d. It rejects %u of the %u good parts, and misses %u of the %u bad.\n",
         self->threshold, count_above(self->scores, self->threshold), self->scores->len,
         scores->len - count_above(scores, self->threshold), scores->len);
  if (count_above(scores, self->threshold) <= scores->len / 2)
    cli_say(
        "Warning: this job would let most such bad parts pass. Try a larger --size or a tighter "
        "--roi, or light that shows the faults.");
  return write_job(self, error);
}

static void print_summary(const Lesson *self) {
  gdouble brightest = 0;
  cli_end_progress();
  for (guint i = 0; i < self->scores->len; i++) {
    brightest = MAX(brightest, g_array_index(self->healths, Health, i).max);
    if (g_array_index(self->scores, gdouble, i) > MAX(100, self->threshold))
      printf("%s is unlike the others, with a score of %.0f. Is it a good part?\n",
             (gchar *)self->names->pdata[i], g_array_index(self->scores, gdouble, i));
  }
  if (!self->bit_depth && brightest > 255 && brightest < 4096)
    puts("No pixel is above 4095. If the camera has 10 or 12 bits, teach again with --bit-depth.");
  g_autofree gchar *job = g_shell_quote(self->output);
  printf("Taught from %u good parts: %s\nTry it on others: clinspect check %s --good FOLDER --bad "
         "FOLDER\n",
         self->names->len, self->job_path, job);
}

static gboolean find_network(Lesson *self, GError **error) {
  const gchar *named = g_getenv("GST_CL_NETWORK");
  if (!self->network)
    self->network = named && *named ? g_strdup(named) : network_fetch(self->sha256, error);
  return self->network != NULL;
}

static gboolean teach(Lesson *self, Input *good, Input *bad, GError **error) {
  if (g_file_test(self->job_path, G_FILE_TEST_EXISTS) ||
      g_file_test(self->model_path, G_FILE_TEST_EXISTS))
    return cli_fail(error, "\"%s\" holds a job already. Choose another --output.", self->output);
  if (!find_network(self, error))
    return FALSE;
  const gboolean is_new = !g_file_test(self->output, G_FILE_TEST_EXISTS);
  if (g_mkdir_with_parents(self->output, 0777) != 0)
    return cli_fail(error, "The folder \"%s\" cannot be made: %s.", self->output,
                    g_strerror(errno));

  cli_catch_interrupts();
  if (learn(self, good, error) && write_job(self, error) && (!bad || place_limit(self, bad, error)))
    return TRUE;
  g_unlink(self->job_path);
  g_unlink(self->model_path);
  if (is_new)
    g_rmdir(self->output);
  return FALSE;
}

ExitStatus teach_main(gchar **argv, GError **error) {
  g_auto(Lesson) lesson = {.every = -1,
                           .threshold = 100,
                           .healths = g_array_new(FALSE, FALSE, sizeof(Health)),
                           .scores = g_array_new(FALSE, FALSE, sizeof(gdouble)),
                           .names = g_ptr_array_new_with_free_func(g_free)};
  if (parse_arguments(&lesson, argv, error) != STATUS_DONE)
    return STATUS_USAGE;
  g_autoptr(Input) good =
      lesson.good ? input_open(lesson.good, error) : input_open_elements(lesson.source);
  g_autoptr(Input) bad = good && lesson.bad ? input_open_pictures(lesson.bad, error) : NULL;
  if (!good || (lesson.bad && !bad))
    return STATUS_TROUBLE;
  if (lesson.frames == 0)
    lesson.frames = good->is_pictures ? MAX_PICTURES : STREAM_FRAMES;
  lesson.job_path = g_build_filename(lesson.output, JOB_FILE, NULL);
  lesson.model_path = g_build_filename(lesson.output, MODEL_FILE, NULL);
  if (!teach(&lesson, good, bad, error))
    return STATUS_TROUBLE;

  print_summary(&lesson);
  const guint unreadable = good->unreadable + (bad ? bad->unreadable : 0);
  return unreadable == 0 || cli_fail(error, "Pictures that could not be read: %u.", unreadable)
             ? STATUS_DONE
             : STATUS_TROUBLE;
}
