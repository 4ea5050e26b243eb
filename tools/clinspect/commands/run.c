/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect run: its options. */
#include <gio/gio.h>
#include <math.h>

#include "line/announce.h"

#define DEFAULT_DEADLINE 1
#define MAX_DEADLINE 3600
#define DEFAULT_JOB "/gst/clinspect/surface/" GST_CL_JOB_FILE

typedef struct {
  gchar *job, *source, *detector;
  OutputOptions output;
  gdouble seconds, timeout;
  gdouble deadline; /* NaN unless it is given */
  gboolean strict, trigger;
  gboolean is_relied_on; /* a script or the plant acts on the verdicts */
  const gchar *input;
} Arguments;

static void clear_arguments(Arguments *arguments) {
  g_free(arguments->job);
  g_free(arguments->source);
  g_free(arguments->detector);
  output_clear_options(&arguments->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static ExitStatus parse_arguments(Arguments *to, gchar **argv, Plant *plant, GError **error) {
  const GOptionArg text = G_OPTION_ARG_FILENAME;
  const GOptionEntry entries[] = {
      {"job", 'j', 0, text, &to->job, "A job's folder, such as \"clinspect teach\" writes", "JOB"},
      {"detector", 0, 0, text, &to->detector,
       "In place of a job, such as \"clabsdiff reference=good.png min-area=12\"", "ELEMENTS"},
      {"source", 0, 0, text, &to->source,
       "Any other source, such as \"aravissrc\" for a GigE camera", "ELEMENTS"},
      {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &to->seconds,
       "Stop a camera or video so long after its first frame", "SECONDS"},
      {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &to->timeout,
       "Reopen a camera that sends nothing for so long", "SECONDS"},
      {"trigger", 0, 0, G_OPTION_ARG_NONE, &to->trigger,
       "Inspect a frame only when the PLC or POST /trigger asks for it"},
      {"deadline", 0, 0, G_OPTION_ARG_DOUBLE, &to->deadline,
       "A trigger that has no result after so long is unknown (default: " G_STRINGIFY(
           DEFAULT_DEADLINE) ")",
       "SECONDS"},
      {"strict", 0, 0, G_OPTION_ARG_NONE, &to->strict, "Exit with 3 unless every frame passed"},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "[INPUT]",
      "Inspects video or pictures, and leaves JSON lines and pictures of the rejects.\n\n"
      "INPUT is a camera such as /dev/video0, a video, a picture, a folder of pictures, or a URI.\n"
      "Without one it is the job's source, or a built-in scene. Without a job or a detector, it\n"
      "looks for pits, cracks, stains and holes in a plain surface.\n\n"
      "--help-plant describes --serve, --modbus and --mqtt.",
      "The exit status is 0 if every frame was inspected, whatever was found.\n", entries);
  output_add_options(&to->output, context);
  g_option_context_add_group(context, plant_options(plant));
  const gboolean parsed = cli_parse(context, argv, 1, &to->input, error);
  g_autofree gchar *job_file =
      to->input ? g_build_filename(to->input, GST_CL_JOB_FILE, NULL) : NULL;
  if (job_file && !to->job && !to->detector && g_file_test(job_file, G_FILE_TEST_EXISTS)) {
    g_clear_error(error);
    return cli_misuse(error, "\"%s\" is a job, so put --job before it.", to->input);
  }
  if (!parsed)
    return STATUS_USAGE;
  if (to->input && to->source)
    return cli_misuse(error, "Give an INPUT or a --source, not both.");
  if (to->job && to->detector)
    return cli_misuse(error, "Give a --job or a --detector, not both.");
  if (!(to->seconds >= 0 && to->timeout >= 0))
    return cli_misuse(error, "--%s is %g, but must be 0 or more.",
                      to->seconds >= 0 ? "timeout" : "seconds",
                      to->seconds >= 0 ? to->timeout : to->seconds);
  if (!isnan(to->deadline) && !to->trigger)
    return cli_misuse(error, "--deadline needs --trigger.");
  if (to->deadline <= 0 || to->deadline > MAX_DEADLINE)
    return cli_misuse(error, "--deadline is %g, but must be above 0 and at most %d seconds.",
                      to->deadline, MAX_DEADLINE);
  if (to->trigger && !plant_can_trigger(plant))
    return cli_misuse(error, "--trigger needs --modbus or --serve, by which triggers come.");
  to->is_relied_on = to->strict || plant_is_told(plant);
  if (to->is_relied_on && ((to->source && !*to->source) || (to->detector && !*to->detector)))
    return cli_misuse(error, "--%s is empty. Leave it out to get the default.",
                      to->source && !*to->source ? "source" : "detector");
  return plant_check_options(plant, error) ? STATUS_DONE : STATUS_USAGE;
}

static gboolean is_given(const gchar *text) {
  return text && *text;
}

/* For a run without a job. */
static GstClDocument *choose_detector(const Arguments *arguments, Input *input, GError **error) {
  if (is_given(arguments->detector))
    return gst_cl_document_parse_launch(arguments->detector, arguments->detector, error);
  if (arguments->input || is_given(arguments->source)) {
    g_autoptr(GBytes) text = g_resources_lookup_data(DEFAULT_JOB, 0, NULL);
    return gst_cl_document_parse(NULL, g_bytes_get_data(text, NULL), error);
  }
  g_autofree gchar *detector = input_scene_detector(input, error);
  return detector ? gst_cl_document_parse_launch("brackets on a belt", detector, error) : NULL;
}

static Input *choose_input(const Arguments *arguments, const GstClDocument *job, GError **error) {
  if (arguments->input)
    return input_open(arguments->input, error);
  if (is_given(arguments->source))
    return input_open_elements(arguments->source);
  if (!job)
    return input_open_scene();
  const gchar *source = gst_cl_document_get(job, "job", "source");
  if (is_given(source))
    return input_open_source(source, job->folder, error);
  cli_fail(error, "The job names no source, so give an INPUT or a --source.");
  return NULL;
}

/* An INPUT is a folder that has one for each view. */
static Input *open_view(const Arguments *arguments, const JobSet *job, guint view, GError **error) {
  const gchar *name = job->view_names[view];
  const gchar *source = gst_cl_document_get(job->views[view], "job", "source");
  if (arguments->input) {
    g_autofree gchar *folder = g_build_filename(arguments->input, name, NULL);
    return input_open_pictures(folder, error);
  }
  if (is_given(source) && !arguments->source)
    return input_open_source(source, job->views[view]->folder, error);
  cli_fail(error, "The view \"%s\" needs a source in its own job.ini, and takes no --source.",
           name);
  return NULL;
}

static gboolean open_views(const Arguments *arguments, const JobSet *job, GPtrArray *inputs,
                           GError **error) {
  guint folders = 0, cameras = 0;
  for (guint i = 0; i < job->n_views; i++) {
    Input *input = open_view(arguments, job, i, error);
    if (!input)
      return FALSE;
    g_ptr_array_add(inputs, input);
    folders += input->is_pictures;
    cameras += !input->is_file;
  }
  return folders == job->n_views || (cameras == job->n_views && arguments->trigger) ||
         cli_fail(error, "Nothing tells which of the views' frames show one part. Give all of them "
                         "cameras and add --trigger, or give all of them folders of pictures.");
}

static JobSet *open_job(const Arguments *arguments, GPtrArray *inputs, GError **error) {
  g_autoptr(GstClDocument) document = NULL;
  g_autoptr(JobSet) job = NULL;
  if (arguments->job && !((document = gst_cl_document_load(arguments->job, error)) &&
                          (job = jobset_new(document, error))))
    return NULL;
  if (job && job->view_names)
    return open_views(arguments, job, inputs, error) ? g_steal_pointer(&job) : NULL;
  Input *input = choose_input(arguments, document, error);
  if (!input)
    return NULL;
  g_ptr_array_add(inputs, input);
  if (job)
    return g_steal_pointer(&job);
  if (!(document = choose_detector(arguments, input, error)))
    return NULL;
  document->may_only_measure = !arguments->is_relied_on;
  return jobset_new(document, error);
}

ExitStatus run_main(gchar **argv, GError **error) {
  g_auto(Arguments) arguments = {.seconds = INFINITY, .deadline = NAN};
  g_autoptr(Plant) plant = plant_new();
  if (parse_arguments(&arguments, argv, plant, error) != STATUS_DONE)
    return STATUS_USAGE;
  g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)input_free);
  g_autoptr(JobSet) given = open_job(&arguments, inputs, error);
  if (!given)
    return STATUS_TROUBLE;
  for (guint i = 0; i < inputs->len; i++) {
    Input *input = inputs->pdata[i];
    input->timeout = arguments.timeout;
    input->endless = arguments.job || plant_shows_pictures(plant);
    input->is_asked = arguments.trigger;
  }

  /* The built-in scene is a demonstration, and its video is what there is to see. */
  if (!arguments.job && !arguments.input && !is_given(arguments.source) &&
      !arguments.output.keep_text)
    arguments.output.keep_text = g_strdup("both");
  if (!output_check_options(&arguments.output, inputs->pdata[0], error))
    return STATUS_USAGE;
  g_autoptr(Output) output = output_open(&arguments.output, inputs->pdata[0], plant, error);
  InspectionOptions options = {given,
                               (Input **)inputs->pdata,
                               output,
                               plant,
                               arguments.seconds,
                               arguments.strict,
                               arguments.trigger,
                               isnan(arguments.deadline) ? DEFAULT_DEADLINE : arguments.deadline};
  g_autoptr(JobSet) job = output ? announce_resume(&options, error) : NULL;
  if (!job)
    return STATUS_TROUBLE;
  options.job = job;
  options.plant = g_steal_pointer(&plant);
  const ExitStatus status = arguments.trigger || job->view_names ? triggered_run(&options, error)
                                                                 : inspection_run(&options, error);
  return status == STATUS_REJECTED && !arguments.strict ? STATUS_DONE : status;
}
