/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>

#include "files/linefile.h"
#include "outlets/montage.h"
#include "outlets/viewer.h"
#include "results/fields.h"
#include "results/json.h"
#include "store/evidence.h"
#include "store/recorder.h"

struct Output {
  OutputOptions options;
  Input *input;
  Plant *plant;
  gchar *folder, *report_path;
  gboolean made_folder;
  gint folder_lock;
  GstClLineFile *report;
  Evidence *evidence;
  Recorder recorder;
  Viewer *viewer;
  Montage montage;

  GMutex lock; /* frames may come out on another thread than they go in */
  gchar *job;
  gboolean is_belt;
  gdouble gap;
  GQueue expected; /* the origins of pictures that have not come out */
  guint64 pushed, lines, withheld, verdicts[3];
  guint64 resultless, blind, missed, gaps, dropped;
  GError *failure;
};

/* The folder */

static gchar *make_dated_folder(void) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree gchar *dated = g_date_time_format(now, "inspection/%Y-%m-%d-%H%M%S");
  gchar *folder = g_strdup(dated);
  g_mkdir("inspection", 0777);
  for (guint number = 2; g_mkdir(folder, 0777) != 0 && errno == EEXIST; number++) {
    g_free(folder);
    folder = g_strdup_printf("%s-%u", dated, number);
  }
  return folder;
}

static gboolean take_folder(Output *self, GError **error) {
  if (g_mkdir_with_parents(self->folder, 0777) != 0 ||
      (self->folder_lock = open(self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
    return cli_fail(error, "The folder \"%s\" cannot be made: %s.", self->folder,
                    g_strerror(errno));
  if (flock(self->folder_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return cli_fail(error, "Another inspection is writing to \"%s\".", self->folder);
  GStatBuf earlier;
  if (!self->options.append && g_stat(self->report_path, &earlier) == 0 && earlier.st_size > 0)
    return cli_fail(error,
                    "\"%s\" holds an earlier inspection. Choose another --output, or add to it "
                    "with --append.",
                    self->folder);
  self->report = gst_cl_line_file_open(self->report_path, TRUE, error);
  return self->report != NULL;
}

Output *output_open(const OutputOptions *options, Input *input, Plant *plant, GError **error) {
  g_autoptr(Output) self = g_new(Output, 1);
  *self = (Output){*options, input, plant, .folder_lock = -1};
  self->made_folder = !options->folder || !g_file_test(options->folder, G_FILE_TEST_EXISTS);
  self->folder = options->folder ? g_strdup(options->folder) : make_dated_folder();
  self->report_path = g_build_filename(self->folder, "results.jsonl", NULL);
  if (!take_folder(self, error))
    return NULL;
  self->recorder.folder = self->folder;
  self->evidence = evidence_new(self->folder, options->max_disk);
  if (options->append)
    evidence_adopt_earlier(self->evidence);
  self->viewer = viewer_new(options->window, plant);
  return g_steal_pointer(&self);
}

void output_free(Output *self) {
  g_clear_pointer(&self->viewer, viewer_free);
  if (self->evidence)
    evidence_close(self->evidence, NULL);
  recorder_close(&self->recorder, NULL);
  montage_clear(&self->montage);
  /* A run that could not start leaves nothing. */
  if (self->report && self->pushed == 0 && self->made_folder) {
    g_unlink(self->report_path);
    g_rmdir(self->folder);
  }
  g_clear_pointer(&self->report, gst_cl_line_file_close);
  if (self->folder_lock >= 0)
    close(self->folder_lock);
  g_queue_clear_full(&self->expected, (GDestroyNotify)gst_structure_free);
  g_clear_error(&self->failure);
  g_free(self->recorder.first_path);
  g_free(self->folder);
  g_free(self->report_path);
  g_free(self->job);
  g_free(self);
}

const gchar *output_get_report(Output *self) {
  return self->report_path;
}

gboolean output_is_watched(Output *self) {
  return self->viewer && viewer_is_open(self->viewer);
}

/* Frames */

void output_set_job(Output *self, const gchar *name, gboolean is_belt) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  montage_clear(&self->montage);
  self->is_belt = is_belt;
  g_free(self->job);
  self->job = g_strdup(name);
}

void output_note_gap(Output *self, gdouble seconds) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->gap += seconds;
  self->gaps++;
}

gboolean output_expect(Output *self, GstSample *frame, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->pushed++;
  if (gst_sample_get_info(frame))
    g_queue_push_tail(&self->expected, gst_structure_copy(gst_sample_get_info(frame)));
  return !self->failure || cli_fail(error, "%s", self->failure->message);
}

static gint compare_origins(gconstpointer a, gconstpointer b) {
  return gst_structure_is_equal(a, b) ? 0 : 1;
}

/* The pictures that went in before `last`, or all if that is NULL, will not come out any more. */
static void give_up_before(Output *self, const GList *last) {
  while (self->expected.head != last) {
    g_autoptr(GstStructure) origin = g_queue_pop_head(&self->expected);
    cli_say("%s was not inspected: the detector dropped it.",
            gst_structure_get_string(origin, "file"));
    self->dropped++;
  }
}

static void tick_off(Output *self, const GstStructure *origin) {
  const GList *place =
      origin ? g_queue_find_custom(&self->expected, origin, compare_origins) : NULL;
  if (!place)
    return;
  give_up_before(self, place);
  gst_structure_free(g_queue_pop_head(&self->expected));
}

static guint64 missed_before(const GstStructure *line) {
  const gdouble missed = GST_CL_NUMBER_OF(line, "missed");
  return missed > 0 ? (guint64)missed : 0;
}

static void count(Output *self, const GstStructure *line, GstClVerdict verdict) {
  self->verdicts[verdict]++;
  self->missed += missed_before(line);

  const GValue *results = gst_structure_get_value(line, "results");
  gboolean blind = FALSE;
  for (guint i = 0; i < gst_value_array_get_size(results); i++) {
    const GstStructure *result = gst_value_get_structure(gst_value_array_get_value(results, i));
    blind |= g_strcmp0(gst_structure_get_string(result, "status"), "blind") == 0;
  }
  self->blind += blind && verdict == GST_CL_VERDICT_UNKNOWN;
  self->resultless += gst_value_array_get_size(results) == 0;
}

static gchar *save_picture(Output *self, GstSample *frame, GstClVerdict verdict) {
  const GstStructure *origin = gst_sample_get_info(frame);
  if (origin && self->options.keep_annotated)
    return evidence_save_copy(self->evidence, frame, gst_structure_get_string(origin, "source"));
  if (verdict == GST_CL_VERDICT_FAIL && self->options.keep_rejects)
    return evidence_save_reject(self->evidence, frame, self->lines, self->input->is_file);
  return NULL;
}

static void copy_fields(GstStructure *to, const GstStructure *from) {
  for (gint i = 0; from && i < gst_structure_n_fields(from); i++) {
    const gchar *name = gst_structure_nth_field_name(from, i);
    if (!gst_structure_has_field(to, name) && !g_str_equal(name, "results"))
      gst_structure_set_value(to, name, gst_structure_get_value(from, name));
  }
}

/* Frames are numbered by the run, since each job's clreport starts at 0. */
static GString *complete_line(Output *self, const GstStructure *line, const GstStructure *origin,
                              const gchar *picture) {
  g_autoptr(GstStructure) fields = gst_structure_new_empty("line");
  copy_fields(fields, origin);
  copy_fields(fields, line);
  gst_structure_set(fields, "frame", G_TYPE_UINT64, self->lines, "job", G_TYPE_STRING, self->job,
                    NULL);
  if (picture)
    gst_structure_set(fields, "picture", G_TYPE_STRING, picture, NULL);
  if (self->gap > 0)
    gst_structure_set(fields, "gap", G_TYPE_DOUBLE, ceil(self->gap * 1000) / 1000, NULL);
  self->gap = 0;
  gst_structure_set_value(fields, "results", gst_structure_get_value(line, "results"));
  return gst_cl_json_line(fields);
}

static gboolean is_interrupted(gpointer unused) {
  return cli_interrupted();
}

static gboolean is_recorded(const Output *self) {
  return self->options.keep_annotated && !self->input->is_pictures;
}

static void show(Output *self, GstSample *frame) {
  if (self->viewer)
    viewer_show(self->viewer, frame);
  if (is_recorded(self))
    recorder_add(&self->recorder, frame, &self->failure);
}

void output_take(GstSample *frame, const GstStructure *line, gpointer output) {
  Output *self = output;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  tick_off(self, gst_sample_get_info(frame));
  self->withheld += !line;
  if (!line || self->failure)
    return;

  const GstClVerdict verdict = gst_cl_buffer_get_verdict(gst_sample_get_buffer(frame));
  count(self, line, verdict);
  g_autofree gchar *picture = save_picture(self, frame, verdict);
  g_autoptr(GString) text = complete_line(self, line, gst_sample_get_info(frame),
                                          verdict == GST_CL_VERDICT_FAIL ? picture : NULL);
  self->lines++;
  if (gst_cl_line_file_write(self->report, text, is_interrupted, NULL, &self->failure) !=
      GST_FLOW_OK)
    return;
  plant_add_line(self->plant, verdict, missed_before(line), text->str);
  if (!self->is_belt)
    show(self, frame);
  else if (is_recorded(self) || output_is_watched(self))
    montage_add_part(&self->montage, frame);
}

void output_show_belt(GstSample *frame, const GstStructure *line, gpointer output) {
  Output *self = output;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (self->failure || !(is_recorded(self) || output_is_watched(self)))
    return;
  g_autoptr(GstSample) composed = montage_compose(&self->montage, frame, &self->failure);
  if (composed)
    show(self, composed);
}

/* The end */

static void print_summary(const Output *self) {
  cli_end_progress();
  printf("%s: %" G_GUINT64_FORMAT " (%" G_GUINT64_FORMAT " pass, %" G_GUINT64_FORMAT
         " fail, %" G_GUINT64_FORMAT " unknown)\n",
         self->is_belt ? "Parts" : "Frames", self->lines, self->verdicts[GST_CL_VERDICT_PASS],
         self->verdicts[GST_CL_VERDICT_FAIL], self->verdicts[GST_CL_VERDICT_UNKNOWN]);
  if (self->withheld > 0 && !self->is_belt)
    printf("Held back by the detector, without a line: %" G_GUINT64_FORMAT "\n", self->withheld);
  printf("Results: %s\n", self->report_path);
  g_autofree gchar *copies = g_build_filename(self->folder, "annotated", NULL);
  g_autofree gchar *rejects = g_build_filename(self->folder, "rejects", NULL);
  if (self->recorder.first_path ||
      (self->input->is_pictures && g_file_test(copies, G_FILE_TEST_IS_DIR)))
    printf("Annotated: %s\n", self->recorder.first_path ? self->recorder.first_path : copies);
  if (g_file_test(rejects, G_FILE_TEST_IS_DIR))
    printf("Rejects: %s\n", rejects);
}

static gboolean check_completeness(Output *self, GError **error) {
  const guint64 answered = self->lines + self->withheld;
  const struct {
    guint64 count;
    const gchar *what;
  } lacks[] = {
      {self->input->unreadable, "Pictures that could not be read"},
      {self->resultless, "Frames that no element inspected"},
      {self->blind, "Frames that could not be judged"},
      {MAX(self->dropped, self->pushed - MIN(self->pushed, answered)),
       "Frames that the detector dropped"},
      {self->missed, "Frames that were lost"},
      {self->gaps, "Times that the camera dropped out"},
  };
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(lacks); i++)
    if (lacks[i].count > 0)
      g_string_append_printf(text, " %s: %" G_GUINT64_FORMAT ".", lacks[i].what, lacks[i].count);
  if (text->len > 0)
    return cli_fail(error, "%s", text->str + 1);
  return self->pushed > 0 || cli_fail(error, "The input gave no frame.");
}

ExitStatus output_close(Output *self, GError **error) {
  g_clear_pointer(&self->viewer, viewer_free);
  recorder_close(&self->recorder, self->failure ? NULL : &self->failure);
  evidence_close(g_steal_pointer(&self->evidence), self->failure ? NULL : &self->failure);
  if (error)
    give_up_before(self, NULL);
  if (self->lines + self->withheld > 0)
    print_summary(self);
  if (self->failure) {
    g_propagate_error(error, g_steal_pointer(&self->failure));
    return STATUS_TROUBLE;
  }
  if (!check_completeness(self, error))
    return STATUS_TROUBLE;
  return self->verdicts[GST_CL_VERDICT_PASS] == self->lines && self->lines > 0 ? STATUS_DONE
                                                                               : STATUS_REJECTED;
}
