/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scenarios.h"

#include <glib/gstdio.h>
#include <math.h>

#include "hog/expect-hog.h"
#include "models.h"
#include "novelty/weights.h"

#define SOURCE NOISE " num-buffers=" G_STRINGIFY(SCENARIO_FRAMES)
#define AS_RGB "videoconvert ! video/x-raw,format=RGB ! "
#define TWO_TILES "videoscale ! video/x-raw,width=80,height=16 ! "

/* The run that saves part.ref comes before the one that reads it. */
static const Scenario table[] = {
    {"clsobel name=a"},
    {"clanomaly name=a threshold=90 max-detections=4"},
    {"clanomaly name=a radius=4 sigma=0.2 min-width=2 merge-distance=1 min-score=50"},
    {"clthreshold name=a high=240 mask=@mask.pgm max-detections=4"},
    {"clminmax name=a high=200 roi=2,2,9,9 output=stretched"},
    {"clhogdetect name=a model=@model.yml threshold=-1000 grouping=none max-detections=4"},
    {"clabsdiff name=a threshold=200 max-detections=4"},
    {"clabsdiff name=a reference=@good.pgm edge-tolerance=1 align=3 align-tiles=2 normalize=true "
     "max-detections=4 output=input"},
    {"clabsdiff name=a learn-frames=2 save-reference=@part.ref max-detections=4"},
    {"clabsdiff name=a reference=@part.ref sigma=1 max-detections=4"},
    {"clabsdiff name=a max-detections=4 " SOURCE " k0=50 ! " SCENARIO_CAPS " ! a.reference a.",
     .has_threads = TRUE},
    {"clanomaly name=a threshold=90 max-detections=4 frames-in-flight=3"},
    {"clabsdiff name=a threshold=200 max-detections=4 output=input frames-in-flight=2"},
    {AS_RGB "clthreshold name=a channel=distance color=#102030 high=200 max-detections=4"},
    {"clabsdiff name=a learn-frames=1 align=4 flex=4 normalize=true max-detections=4"},
    {"clabsdiff name=a reference=@good.pgm adapt=0.1 edge-tolerance=1 max-detections=4",
     .remembers = TRUE},
    {"videoconvert ! video/x-raw,format=NV12 ! clabsdiff name=a channel=all learn-frames=1 align=2 "
     "max-detections=4"},
    {AS_RGB "clabsdiff name=a reference=@colour.ppm threshold=150 max-detections=4"},
    {"clminmax name=a health=true expect=sharpness=1.5..", .remembers = TRUE},
    {"clkernel name=a source=@map.cl parameters=0.5 threshold=200 max-detections=4 shape=true", 2},
    {"clmeasure name=a line=3.5,5,48,30 mm-per-pixel=0.1 ! clmeasure name=b circle=26,18,7"},
    {"clrectify name=a calibration=@camera.yml ! clmeasure name=b edge=5,18,45,20"},
    {"clthreshold name=b high=1 roi=0,0,20,20 output=input ! clthreshold name=c high=1 "
     "roi=30,9,20,20 output=input ! clgeometry name=a between=b,c expect=distance=31.5.."},
    {"cllocate name=a model=@pattern.pgm angle=20 ! cltrack", 2, .remembers = TRUE},
    {"clthreshold name=b high=250 max-detections=1 output=input ! clfixture name=a size=16x12 ! "
     "clminmax name=c"},
    {"clhealth name=a repeated-frames=unknown ! clweb name=b overlap=8 ! clthreshold name=c "
     "high=254 max-detections=4",
     .remembers = TRUE},
    {"cljob name=a location=@job"},
    {"clnovelty name=a model=@part.model half-precision=false max-detections=4", 29},
    {TWO_TILES "clnovelty name=a model=@tiles.model half-precision=false max-detections=4", 599},
    {"clclassify name=a model=@classes.model half-precision=false accept=odd", 29},
    {"clcode name=a formats=datamatrix timeout=0", 2},
    {"cltext name=a model=@recogniser.onnx roi=2,9,48,24 min-confidence=0.1"},
    {"clinfer name=a model=@detector.onnx threshold=0.1 max-detections=4 frames-in-flight=2"},
    {AS_RGB "clinfer name=a model=@classifier.onnx accept=b"},
    {"clsobel name=b ! clreport name=a location=/dev/null"},
#ifdef HAVE_OVERLAY
    {"clthreshold name=b high=254 max-detections=2 ! cloverlay name=a"},
#endif
    {"clminmax name=a ! queue ! clsobel name=b ! clthreshold name=c high=250 max-detections=4",
     .has_threads = TRUE},
    {NULL}};

/* Files */

static void save_pictures(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Picture) good = picture_noise(random, 53, 37, 8, 60, 200);
  g_autoptr(Picture) mask = picture_noise(random, 53, 37, 8, 0, 9);
  g_autoptr(Picture) pattern = picture_new(24, 20, 8, 40);
  picture_fill(pattern, 5, 4, 14, 6, 220);
  picture_fill(pattern, 5, 4, 5, 12, 220);
  picture_save(pattern, scratch_path("pattern.pgm"));
  picture_save(good, scratch_path("good.pgm"));
  picture_save(mask, scratch_path("mask.pgm"));

  g_autoptr(GString) colour = g_string_new("P6 53 37 255\n");
  for (gint i = 0; i < 3 * 53 * 37; i++)
    g_string_append_c(colour, (gchar)g_rand_int_range(random, 60, 200));
  scratch_file("colour.ppm", colour->str, (gssize)colour->len);
}

static void save_models(void) {
  static const HogShape shape = {{24, 32}, {16, 16}, {8, 8}, {8, 8}, 9, TRUE, FALSE, 4, 0.2};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(HogModel) model = hog_model_random(random, &shape);
  hog_model_save(model, scratch_path("model.yml"));

  find_onnx_runtime();
  save_onnx_model(scratch_path("recogniser.onnx"), 16, 8, "nchw->nwh",
                  (const gchar *[]){"character", "A\nB\nC\nD\nE\nF\nG", NULL});
  save_onnx_model(scratch_path("detector.onnx"), 8, 6, "nchw->nhw",
                  (const gchar *[]){"task", "detect", "names", "{0: a, 1: b}", NULL});
  save_onnx_model(scratch_path("classifier.onnx"), 3, 3, "nchw->nw",
                  (const gchar *[]){"task", "classify", "names", "{0: a, 1: b, 2: c}", NULL});
}

void save_camera(const gchar *name, gint width, gint height) {
  g_autofree gchar *text = g_strdup_printf(
      "image_width: %d\nimage_height: %d\nK: [%d, 0, %d, 0, %d, %d, 0, 0, 1]\nD: [0, 0, 0, 0]\n"
      "plane_rvec: [0, 0, 0]\nplane_tvec_mm: [0, 0, 90]\n",
      width, height, width + height, width / 2, width + height, height / 2);
  scratch_file(name, text, -1);
}

static void save_texts(void) {
  save_camera("camera.yml", 53, 37);
  scratch_file("map.cl",
               "float map(Frame frame, int x, int y, float4 parameters) {\n"
               "  return pixel(frame, x, y) - parameters.x * pixel(frame, x + 1, y);\n}\n",
               -1);
  g_mkdir(scratch_path("job"), 0700);
  scratch_file("job/job.ini",
               "[job]\nversion=1\nblank-frames=good\nrepeated-frames=good\n[spots]\nelement="
               "clthreshold\nhigh=250\nmax-detections=4\n"
               "[light]\nelement=clminmax\nexpect=mean=20.5..\n",
               -1);
}

static gboolean lacks(const gchar *elements, const gchar *name) {
  return strstr(elements, name) && !g_file_test(scratch_path(name), G_FILE_TEST_EXISTS);
}

const gchar *with_files(const gchar *elements) {
  static gchar *folder;
  if (!folder) {
    folder = g_strconcat(scratch_path(""), "/", NULL);
    save_pictures();
    save_models();
    save_texts();
  }
  if (lacks(elements, "network"))
    network_file();
  if (lacks(elements, "dinov2"))
    save_random_dinov2(scratch_path("dinov2"));
  g_autoptr(GString) line = g_string_new(elements);
  g_string_replace(line, "@", folder, 0);
  return g_intern_string(line->str);
}

/* Teaching. It is done on other frames, since the score of one that was taught is nothing but
 * rounding. */

static GstPadProbeReturn name_class(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  const gchar *name = GST_BUFFER_OFFSET(probe->data) % 2 ? "even" : "odd";
  g_object_set(GST_PAD_PARENT(pad), "example", name, NULL);
  return GST_PAD_PROBE_OK;
}

static void teach(gint frames, const gchar *elements) {
  g_autofree gchar *line =
      g_strdup_printf(NOISE " k0=77 kx=9 num-buffers=%d ! " SCENARIO_CAPS " ! %s ! fakesink",
                      frames, with_files(elements));
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
  g_autoptr(GstElement) sorter = gst_bin_get_by_name(GST_BIN(pipeline), "sorter");
  if (sorter)
    gst_pad_add_probe(sorter->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, name_class, NULL, NULL);
  pipeline_run(pipeline);
}

const gchar *with_models(const gchar *elements) {
  if (lacks(elements, "part.model"))
    teach(4, "clnovelty size=16 learn-frames=4 network=@network save-model=@part.model");
  if (lacks(elements, "classes.model"))
    teach(10, "clclassify name=sorter size=16 network=@network save-model=@classes.model");
  if (lacks(elements, "tiles.model"))
    teach(4, TWO_TILES "clnovelty tile=64 learn-frames=4 network=@network:@dinov2 "
                       "save-model=@tiles.model");
  return with_files(elements);
}

/* Scenarios */

const Scenario *scenario_at(guint index) {
  static Scenario ready[G_N_ELEMENTS(table)];
  const gchar *wanted = g_getenv("SCENARIOS");
  gsize row = 0;
  for (; table[row].elements; row++)
    if ((!wanted || g_regex_match_simple(wanted, table[row].elements, 0, 0)) && index-- == 0)
      break;
  if (table[row].elements && !ready[row].elements) {
    ready[row] = table[row];
    ready[row].elements = with_models(table[row].elements);
    ready[row].stride = g_getenv("THOROUGH") ? 1 : MAX(table[row].stride, 1);
  }
  return table[row].elements ? &ready[row] : NULL;
}

void assert_every_element_in(const gchar *elements, const gchar *file) {
  GList *all = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "clinspect");
  fail_unless(all != NULL, "the plugin is not found");
  for (const GList *each = all; each; each = each->next) {
    g_autofree gchar *pattern = g_strdup_printf("(^|! )%s\\b", GST_OBJECT_NAME(each->data));
    fail_unless(g_regex_match_simple(pattern, elements, 0, 0), "Add %s to %s.",
                GST_OBJECT_NAME(each->data), file);
  }
  gst_plugin_feature_list_free(all);
}

void assert_every_element_has_a_scenario(void) {
  g_autoptr(GString) all = g_string_new(NULL);
  for (const Scenario *scenario = table; scenario->elements; scenario++)
    g_string_append_printf(all, " ! %s", scenario->elements);
  assert_every_element_in(all->str, __FILE__);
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

const Outcome *usual_outcome(const gchar *elements) {
  static GData *known;
  if (!g_datalist_get_data(&known, elements)) {
    g_autoptr(GstElement) pipeline = scenario_pipeline(elements, TRUE);
    Outcome *outcome = outcome_of(pipeline);
    fail_if(outcome->error, "%s: %s", elements, outcome->error);
    g_datalist_set_data(&known, elements, outcome);
  }
  return g_datalist_get_data(&known, elements);
}

void outcome_free(Outcome *outcome) {
  g_ptr_array_unref(outcome->frames);
  g_free(outcome->error);
  g_free(outcome);
}

gboolean is_same_frame(const gchar *actual, const gchar *expected) {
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
  return same;
}

void assert_same_frame(const gchar *actual, const gchar *expected, const gchar *what) {
  fail_unless(is_same_frame(actual, expected), "%s: got\n%.1200s\nexpected\n%.1200s", what, actual,
              expected);
}

void assert_no_wrong_frame(const Outcome *actual, const Outcome *expected, const gchar *what) {
  fail_if(expected->error, "%s: %s", what, expected->error);
  fail_unless(expected->frames->len >= SCENARIO_FRAMES, "%s: frames are lost", what);
  fail_unless(actual->error ? actual->frames->len <= expected->frames->len
                            : actual->frames->len == expected->frames->len,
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
