/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A long run through every element, which the script beside this file starts. The first tenth of
 * the frames is the warm-up, and the second is what the last is held against. */
#include <sys/resource.h>
#include <unistd.h>

#include "layer.h"
#include "scenarios.h"

#define TENTHS 10
#define IN_FLIGHT 16
#define MAX_MICROSECONDS 100000
#define OVERLAP 8
#define RESULTS 16

/* clfixture replaces the result that cllocate gave and cltrack amended. clnovelty precedes those
 * that break rules, since it does not learn from such frames. */
static const gchar *const stages[][2] = {
    {"clhealth", "blank-frames=good repeated-frames=good"},
    {"clweb", "overlap=" G_STRINGIFY(OVERLAP)},
    {"clrectify", "calibration=@soak.yml"},
    {"clminmax", "high=200 health=true frames-in-flight=2"},
    {"clthreshold", "high=200 output=input shape=true"},
    {"clanomaly", "output=input frames-in-flight=4"},
    {"clabsdiff", "output=input learn-frames=2 adapt=0.05 flex=2"},
    {"clnovelty", "network=@network size=16 learn-frames=8"},
    {"clclassify", "model=@classes.model roi=0,0,40,30"},
    {"clkernel", "source=@map.cl parameters=1 threshold=100"},
    {"clmeasure", "edge=2,20,38,20"},
    {"clgeometry", "between=clthreshold,clmeasure"},
    {"clhogdetect", "model=@model.yml max-levels=1 threshold=-1000 max-detections=2 roi=0,0,40,40"},
    {"clcode", "formats=datamatrix timeout=0 roi=0,0,40,40"},
    {"cltext", "model=@recogniser.onnx roi=0,0,40,20"},
    {"clinfer", "model=@detector.onnx threshold=0.1 max-detections=2"},
    {"cllocate", "model=@pattern.pgm angle=10 roi=0,0,40,40"},
    {"cltrack", ""},
    {"clfixture", ""},
    {"cljob", "location=@job"},
    {"clsobel", ""},
    {"clreport", "location=/dev/null"},
    {"cloverlay", ""}};
#define STAGES G_N_ELEMENTS(stages)

static gint frames = 1000000, width = 64, height = 48, rate;

typedef struct {
  gint64 entered[IN_FLIGHT];
  guint counts[TENTHS][MAX_MICROSECONDS];
} Timer;

typedef struct {
  gint frames, results;
  guint objects; /* the fewest seen, since frames in flight hold some */
  gint64 resident_kib, ended, processor_time;
} Tenth;

static Timer timers[STAGES];
static Tenth tenths[TENTHS];

/* At the end, clweb sends one more frame if a defect lies in the last rows. */
static gboolean is_extra(GstBuffer *buffer) {
  return GST_BUFFER_OFFSET(buffer) >= (guint64)frames;
}

static gint tenth_of(GstBuffer *buffer) {
  return (gint)(GST_BUFFER_OFFSET(buffer) * TENTHS / frames);
}

static GstPadProbeReturn time_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Timer *timer = data;
  const gint64 now = g_get_monotonic_time();
  gint64 *entered = &timer->entered[GST_BUFFER_OFFSET(info->data) % IN_FLIGHT];
  if (GST_PAD_IS_SINK(pad))
    *entered = now;
  else if (!is_extra(info->data))
    timer->counts[tenth_of(info->data)][MIN(now - *entered, MAX_MICROSECONDS - 1)]++;
  return GST_PAD_PROBE_OK;
}

static gint median_of(gsize stage, gint tenth) {
  gint microseconds = 0;
  for (guint seen = 0; 2 * seen < (guint)tenths[tenth].frames; microseconds++)
    seen += timers[stage].counts[tenth][microseconds];
  return microseconds - 1;
}

static gint64 resident_kib(void) {
  g_autofree gchar *text = read_file("/proc/self/statm", NULL);
  return g_ascii_strtoll(strchr(text, ' '), NULL, 10) * getpagesize() / 1024;
}

static gint64 processor_microseconds(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (gint64)GST_TIME_AS_USECONDS(GST_TIMEVAL_TO_TIME(usage.ru_utime) +
                                      GST_TIMEVAL_TO_TIME(usage.ru_stime));
}

static void count_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer data) {
  if (is_extra(buffer))
    return;
  const gint index = tenth_of(buffer);
  Tenth *tenth = &tenths[index];
  const guint objects = layer_live_objects();
  tenth->objects = tenth->frames++ ? MIN(tenth->objects, objects) : objects;
  tenth->results += (gint)count_results(buffer);
  if (tenth->frames < frames / TENTHS)
    return;

  tenth->resident_kib = resident_kib();
  tenth->ended = g_get_monotonic_time();
  tenth->processor_time = processor_microseconds();
  g_print("%9d %9d %9d %7u", tenth->frames, tenth->results, (gint)tenth->resident_kib,
          tenth->objects);
  for (gsize i = 0; i < STAGES; i++)
    g_print(" %*d", (gint)strlen(stages[i][0]), median_of(i, index));
  g_print("\n");
}

static gchar *describe_stages(void) {
  GString *line = g_string_new(NULL);
  for (gsize i = 0; i < STAGES; i++)
    g_string_append_printf(line, " ! queue max-size-buffers=3 ! %s name=%s %s", stages[i][0],
                           stages[i][0], stages[i][1]);
  return g_string_free(line, FALSE);
}

static GstElement *make_pipeline(void) {
  g_autofree gchar *line = describe_stages();
  save_camera("soak.yml", width, height + OVERLAP);
  return pipeline_new("videotestsrc pattern=ball num-buffers=%d is-live=%d ! video/x-raw,"
                      "format=GRAY8,width=%d,height=%d,framerate=%d/1 %s ! "
                      "fakesink name=end signal-handoffs=true",
                      frames, rate > 0, width, height, rate ? rate : 30, with_models(line));
}

static void play(GstElement *pipeline) {
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
      GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state(pipeline, GST_STATE_NULL);

  g_autofree gchar *error = error_text(end);
  fail_if(error, "%s", error);
}

GST_START_TEST(every_element_is_in_the_soak) {
  g_autofree gchar *line = describe_stages();
  assert_every_element_in(line, __FILE__);
}
GST_END_TEST;

GST_START_TEST(every_frame_has_its_results) {
  memset(timers, 0, sizeof timers); /* so that their pages are resident from the start */
  g_autoptr(GstElement) pipeline = make_pipeline();
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "end");
  g_signal_connect(sink, "handoff", G_CALLBACK(count_frame), NULL);
  g_print("A line is a tenth of the run. Under each element is its median time in microseconds.\n"
          "   frames   results  host KiB objects");
  for (gsize i = 0; i < STAGES; i++) {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), stages[i][0]);
    for (GList *pad = element->pads; pad; pad = pad->next)
      gst_pad_add_probe(pad->data, GST_PAD_PROBE_TYPE_BUFFER, time_frame, &timers[i], NULL);
    g_print(" %s", stages[i][0]);
  }
  g_print("\n");
  play(pipeline);

  for (gint i = 0; i < TENTHS; i++) {
    fail_unless_equals_int(tenths[i].frames, frames / TENTHS);
    fail_unless_equals_int(tenths[i].results, RESULTS * tenths[i].frames);
  }
}
GST_END_TEST;

GST_START_TEST(nothing_has_grown) {
  const Tenth *last = &tenths[TENTHS - 1];
  fail_unless(last->frames > 0, "the run has not reached its end");
  const gdouble microseconds = (gdouble)(last->ended - tenths->ended);
  g_print("After the warm-up: %.0f frames a second, using %.2f cores\n",
          1e6 * (frames - tenths->frames) / microseconds,
          (gdouble)(last->processor_time - tenths->processor_time) / microseconds);

  /* Pools grow to the most frames that were ever in flight, which the queues bound. */
  const gint in_flight = 5 * STAGES;
  fail_unless(last->resident_kib - tenths[1].resident_kib <=
                  2048 + width * height / 1024 * in_flight,
              "host memory grows");
  fail_unless(last->objects <= tenths[1].objects + in_flight, "OpenCL objects pile up");
  for (gsize i = 0; i < STAGES; i++)
    fail_unless(median_of(i, TENTHS - 1) <= 2 * median_of(i, 1) + 20, "%s slows down",
                stages[i][0]);
}
GST_END_TEST;

int main(int argc, char **argv) {
  const GOptionEntry entries[] = {
      {"frames", 0, 0, G_OPTION_ARG_INT, &frames, "A multiple of 10", "1000000"},
      {"width", 0, 0, G_OPTION_ARG_INT, &width, "40 or more", "64"},
      {"height", 0, 0, G_OPTION_ARG_INT, &height, "40 or more", "48"},
      {"rate", 0, 0, G_OPTION_ARG_INT, &rate, "Frames a second; 0 is as fast as they go", "0"},
      {NULL}};
  g_autoptr(GOptionContext) options = g_option_context_new(NULL);
  g_autoptr(GError) error = NULL;
  g_option_context_add_main_entries(options, entries, NULL);
  if (!g_option_context_parse(options, &argc, &argv, &error) || frames <= 0 || frames % TENTHS) {
    g_printerr("%s\n", error ? error->message : "--frames must be a multiple of 10.");
    return 2;
  }
  return run_suite("soak", __FILE__,
                   (const NamedTest[]){TEST(every_element_is_in_the_soak),
                                       TEST(every_frame_has_its_results),
                                       TEST(nothing_has_grown),
                                       {NULL}},
                   argc, argv);
}
