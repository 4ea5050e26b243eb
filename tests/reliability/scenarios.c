/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scenarios.h"

#include <math.h>

#include "hog/expect-hog.h"
#include "novelty/weights.h"

#define SOURCE NOISE " num-buffers=" G_STRINGIFY(SCENARIO_FRAMES)

static void save_files(void) {
  static const HogShape shape = {{24, 32}, {16, 16}, {8, 8}, {8, 8}, 9, TRUE, FALSE, 4, 0.2};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(HogModel) model = hog_model_random(random, &shape);
  g_autoptr(Picture) good = picture_noise(random, 53, 37, 8, 60, 200);
  g_autoptr(Picture) mask = picture_noise(random, 53, 37, 8, 0, 9);
  g_autoptr(Picture) pattern = picture_new(24, 20, 8, 40);
  picture_fill(pattern, 5, 4, 14, 6, 220);
  picture_fill(pattern, 5, 4, 5, 12, 220);
  picture_save(pattern, scratch_path("pattern.pgm"));
  hog_model_save(model, scratch_path("model.yml"));
  picture_save(good, scratch_path("good.pgm"));
  picture_save(mask, scratch_path("mask.pgm"));

  network_file();
  scratch_file("camera.yml",
               "image_width: 53\nimage_height: 37\nK: [60, 0, 26, 0, 60, 18, 0, 0, 1]\n"
               "D: [0, 0, 0, 0]\nplane_rvec: [0, 0, 0]\nplane_tvec_mm: [0, 0, 90]\n",
               -1);
  scratch_file("map.cl",
               "float map(Frame frame, int x, int y, float4 parameters) {\n"
               "  return pixel(frame, x, y) - parameters.x * pixel(frame, x + 1, y);\n}\n",
               -1);
}

const gchar *teaching_scenario(void) {
  static gchar *line;
  if (!line)
    line = g_strdup_printf("clnovelty name=a size=16 learn-frames=4 network=%s save-model=%s",
                           scratch_path("network"), scratch_path("part.model"));
  return line;
}

static GstPadProbeReturn name_class(GstPad *pad, GstPadProbeInfo *probe, gpointer count) {
  g_object_set(GST_PAD_PARENT(pad), "example", ++*(gint *)count % 2 ? "odd" : "even", NULL);
  return GST_PAD_PROBE_OK;
}

static void teach_classes(void) {
  g_autofree gchar *line =
      g_strdup_printf(NOISE " k0=77 kx=9 num-buffers=10 ! " SCENARIO_CAPS
                            " ! clclassify name=a size=16 network=%s save-model=%s ! fakesink",
                      scratch_path("network"), scratch_path("classes.model"));
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "a");
  gint count = 0;
  gst_pad_add_probe(element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, name_class, &count, NULL);
  pipeline_run(pipeline);
}

const gchar *const *taught_scenarios(void) {
  const gchar *const *all = scenarios();
  if (!g_file_test(scratch_path("part.model"), G_FILE_TEST_EXISTS)) {
    /* On other frames: the score of one that was taught is nothing but rounding. */
    g_autofree gchar *line = g_strconcat(NOISE " k0=77 kx=9 num-buffers=4 ! " SCENARIO_CAPS " ! ",
                                         teaching_scenario(), " ! fakesink", NULL);
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
    pipeline_run(pipeline);
    teach_classes();
  }
  return all;
}

guint scenario_thinning(const gchar *elements) {
  if (g_getenv("THOROUGH"))
    return 1;
  /* Each run of these reads a network, or builds a program or a pattern. */
  if (strstr(elements, ".model"))
    return 29;
  if (strstr(elements, "clkernel") || strstr(elements, "cllocate"))
    return 5;
#ifdef __SANITIZE_ADDRESS__
  return 3;
#else
  return 1;
#endif
}

const gchar *const *scenarios(void) {
  /* A @ is the scratch folder. The run that saves part.ref comes before the one that reads it. */
  static const gchar *const lines[] = {
      "clsobel name=a",
      "clanomaly name=a threshold=90 max-detections=4",
      "clanomaly name=a radius=4 sigma=0.2 min-width=2 merge-distance=1 min-score=50",
      "clthreshold name=a high=240 mask=@mask.pgm max-detections=4",
      "clminmax name=a high=200 roi=2,2,9,9 output=stretched",
      "clhogdetect name=a model=@model.yml threshold=-1000 grouping=none max-detections=4",
      "clabsdiff name=a threshold=200 max-detections=4",
      ("clabsdiff name=a reference=@good.pgm edge-tolerance=1 align=3 align-tiles=2 "
       "normalize=true max-detections=4 output=input"),
      "clabsdiff name=a learn-frames=2 save-reference=@part.ref max-detections=4",
      "clabsdiff name=a reference=@part.ref sigma=1 max-detections=4",
      ("clabsdiff name=a max-detections=4 " SOURCE " k0=50 ! " SCENARIO_CAPS " ! a.reference a."),
      "clanomaly name=a threshold=90 max-detections=4 frames-in-flight=3",
      "clabsdiff name=a threshold=200 max-detections=4 output=input frames-in-flight=2",
      ("videoconvert ! video/x-raw,format=RGB ! clthreshold name=a channel=distance color=#102030 "
       "high=200 max-detections=4"),
      "clabsdiff name=a learn-frames=1 align=4 flex=4 normalize=true max-detections=4",
      "clabsdiff name=a reference=@good.pgm adapt=0.1 edge-tolerance=1 max-detections=4",
      ("videoconvert ! video/x-raw,format=NV12 ! clabsdiff name=a channel=all learn-frames=1 "
       "align=2 max-detections=4"),
      "clminmax name=a health=true expect=sharpness=1.5..",
      "clkernel name=a source=@map.cl parameters=0.5 threshold=200 max-detections=4 shape=true",
      "clmeasure name=a line=3.5,5,48,30 mm-per-pixel=0.1 ! clmeasure name=b circle=26,18,7",
      "clrectify name=a calibration=@camera.yml ! clmeasure name=b edge=5,18,45,20",
      "cllocate name=a model=@pattern.pgm angle=20 ! cltrack",
      ("clthreshold name=b high=250 max-detections=1 output=input ! clfixture name=a size=16x12 ! "
       "clminmax name=c"),
      "clnovelty name=a model=@part.model half-precision=false max-detections=4",
      "clclassify name=a model=@classes.model half-precision=false accept=odd",
      "clcode name=a formats=datamatrix timeout=0",
      "clminmax name=a ! queue ! clsobel name=b ! clthreshold name=c high=250 max-detections=4",
  };
  static gchar *complete[G_N_ELEMENTS(lines) + 1];
  if (!complete[0]) {
    save_files();
    g_autofree gchar *folder = g_strconcat(scratch_path(""), "/", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
      g_auto(GStrv) parts = g_strsplit(lines[i], "@", -1);
      complete[i] = g_strjoinv(folder, parts);
    }
  }
  return (const gchar *const *)complete;
}

GstElement *scenario_pipeline(const gchar *elements, gboolean share) {
  g_autofree gchar *line = g_strconcat(SOURCE " ! capsfilter name=mode caps=" SCENARIO_CAPS " ! ",
                                       elements, " ! fakesink name=end signal-handoffs=true", NULL);
  return share ? pipeline_new("%s", line) : gst_object_ref_sink(gst_parse_launch(line, NULL));
}

void scenario_set_length(GstElement *pipeline, gint frames) {
  for (GList *child = GST_BIN_CHILDREN(pipeline); child; child = child->next)
    if (GST_OBJECT_FLAG_IS_SET(child->data, GST_ELEMENT_FLAG_SOURCE))
      g_object_set(child->data, "num-buffers", frames, NULL);
}

gchar *describe_frame(GstBuffer *buffer, const GstCaps *caps) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
    return NULL;
  g_autoptr(Picture) picture = picture_from_buffer(buffer, caps);
  gst_buffer_unmap(buffer, &map);

  guint32 hash = 0;
  FOR_EACH_PIXEL (picture, x, y)
    hash = hash * 31 + PIXEL(picture, x, y);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "pixels %u", hash);
  for (guint i = 0; i < count_results(buffer); i++) {
    g_autofree gchar *result = gst_structure_serialize(result_of(buffer, i), 0);
    g_string_append_printf(text, " %s", result);
  }
  return g_string_free(text, FALSE);
}

static void note_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Outcome *outcome) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_ptr_array_add(outcome->frames, describe_frame(buffer, caps));
}

Outcome *outcome_of(GstElement *pipeline) {
  Outcome *outcome = g_new0(Outcome, 1);
  outcome->frames = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "end");
  const gulong handler = g_signal_connect(sink, "handoff", G_CALLBACK(note_frame), outcome);
  g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
  g_signal_handler_disconnect(sink, handler);

  outcome->error = pop_error(bus);
  return outcome;
}

void outcome_free(Outcome *outcome) {
  g_ptr_array_unref(outcome->frames);
  g_free(outcome->error);
  g_free(outcome);
}

void assert_same_frame(const gchar *actual, const gchar *expected, const gchar *what) {
  gchar *a = (gchar *)actual;
  gchar *b = (gchar *)expected;
  gboolean same = TRUE;
  while (same && (*a || *b)) {
    if (!g_ascii_isdigit(*a) || !g_ascii_isdigit(*b)) {
      same = *a++ == *b++;
      continue;
    }
    /* The last digits of a sum of floats depend on how the work was cut. */
    const gdouble value = g_ascii_strtod(b, &b);
    same = fabs(g_ascii_strtod(a, &a) - value) < 0.001 + (value == floor(value) ? 0 : value * 3e-5);
  }
  fail_unless(same, "%s: got\n%.1200s\nexpected\n%.1200s", what, actual, expected);
}

void assert_no_wrong_frame(const Outcome *actual, const Outcome *expected, const gchar *what) {
  fail_if(expected->error, "%s: %s", what, expected->error);
  fail_unless_equals_int(expected->frames->len, SCENARIO_FRAMES);
  fail_unless(actual->error ? actual->frames->len <= SCENARIO_FRAMES
                            : actual->frames->len == SCENARIO_FRAMES,
              "%s: %u frames", what, actual->frames->len);
  for (guint i = 0; i < actual->frames->len; i++) {
    fail_unless(actual->frames->pdata[i] || actual->error, "%s: a map failed in silence", what);
    if (actual->frames->pdata[i])
      assert_same_frame(actual->frames->pdata[i], expected->frames->pdata[i], what);
  }
}

void assert_outcome(GstElement *pipeline, const Outcome *expected, const gchar *what) {
  g_autoptr(Outcome) actual = outcome_of(pipeline);
  fail_if(actual->error, "%s: %s", what, actual->error);
  assert_no_wrong_frame(actual, expected, what);
}
