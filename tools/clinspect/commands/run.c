/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect run: its options. */
#include <gio/gio.h>
#include <math.h>

#include "line/inspection.h"

#define DEFAULT_JOB "/gst/clinspect/surface/" GST_CL_JOB_FILE

typedef struct {
  gchar *job, *source, *detector;
  OutputOptions output;
  gdouble seconds, timeout;
  gboolean strict;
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

ExitStatus run_main(gchar **argv, GError **error) {
  g_auto(Arguments) arguments = {.seconds = INFINITY};
  g_autoptr(Plant) plant = plant_new();
  if (parse_arguments(&arguments, argv, plant, error) != STATUS_DONE)
    return STATUS_USAGE;
  g_autoptr(GstClDocument) job = arguments.job ? gst_cl_document_load(arguments.job, error) : NULL;
  g_autoptr(Input) input = job || !arguments.job ? choose_input(&arguments, job, error) : NULL;
  if (!input || (!job && !(job = choose_detector(&arguments, input, error))))
    return STATUS_TROUBLE;
  job->may_only_measure = !arguments.job && !arguments.is_relied_on;
  input->timeout = arguments.timeout;
  input->endless = arguments.job || plant_shows_pictures(plant);

  /* The built-in scene is a demonstration, and its video is what there is to see. */
  if (!arguments.job && !arguments.input && !is_given(arguments.source) &&
      !arguments.output.keep_text)
    arguments.output.keep_text = g_strdup("both");
  if (!output_check_options(&arguments.output, input, error))
    return STATUS_USAGE;
  g_autoptr(Output) output = output_open(&arguments.output, input, plant, error);
  if (!output)
    return STATUS_TROUBLE;
  const ExitStatus status =
      inspection_run(&(InspectionOptions){job, input, output, g_steal_pointer(&plant),
                                          arguments.seconds, arguments.strict},
                     error);
  return status == STATUS_REJECTED && !arguments.strict ? STATUS_DONE : status;
}
