/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clnovelty learns, passes and says. Random weights see gross faults well enough for that;
 * test_features.py checks the numbers. */
#include <gst/clinspect/clinspect.h>
#include <math.h>

#include "support.h"
#include "weights.h"

#define WIDTH 120
#define HEIGHT 90
#define GROUND 20

/* A bright block on a dark ground. It lies a little differently in each. */
static Picture *part_of_size(guint seed, gint width, gint height) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Picture *picture = picture_noise(random, width, height, 8, GROUND - 5, GROUND + 5);
  picture_fill(picture, width / 4 + g_rand_int_range(random, -2, 3),
               height / 4 + g_rand_int_range(random, -2, 3), width / 3, height / 2,
               g_rand_int_range(random, 90, 100));
  return picture;
}

static Picture *good_part(guint seed) {
  return part_of_size(seed, WIDTH, HEIGHT);
}

static Picture *bad_part(guint seed) {
  Picture *picture = good_part(seed);
  picture_fill(picture, 90, 30, 14, 14, 255);
  return picture;
}

static Picture *flat(gint level) {
  return picture_new(WIDTH, HEIGHT, 8, level);
}

static Rig *learner_new(const gchar *options) {
  static const gchar *path;
  if (!path)
    path = network_file();
  return rig_new("clnovelty network=%s size=48 %s", path, options);
}

/* These take the picture. */
static GstBuffer *show(Rig *rig, Picture *picture) {
  GstBuffer *buffer = rig_process(rig, picture);
  g_free(picture);
  return buffer;
}

static gdouble score_of(Rig *rig, Picture *picture) {
  g_autoptr(GstBuffer) buffer = show(rig, picture);
  return number_of(result_of(buffer, 0), "score");
}

static void assert_field(Rig *rig, Picture *picture, const gchar *field, const gchar *part) {
  g_autoptr(GstBuffer) buffer = show(rig, picture);
  const GstStructure *result = result_of(buffer, count_results(buffer) - 1);
  const gchar *text = gst_structure_get_string(result, field);
  fail_unless(text && strstr(text, part), "%s is %s, without \"%s\"", field, text, part);
  fail_if(gst_cl_buffer_get_verdict(buffer) == GST_CL_VERDICT_PASS);
}

#define teach(rig, picture) assert_field(rig, picture, "status", "learning")
#define assert_why(rig, picture, part) assert_field(rig, picture, "why", part)
#define assert_verdict(rig, picture, expected)                                                     \
  G_STMT_START {                                                                                   \
    g_autoptr(GstBuffer) judged = show(rig, picture);                                              \
    fail_unless_equals_string(gst_cl_verdict_get_name(gst_cl_buffer_get_verdict(judged)),          \
                              expected);                                                           \
  }                                                                                                \
  G_STMT_END

static void teach_good(Rig *rig, guint first, guint count) {
  for (guint i = first; i < first + count; i++)
    teach(rig, good_part(i));
}

static guint count_warnings(Rig *rig, const gchar *part) {
  guint count = 0;
  for (GstMessage *message; (message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_WARNING));) {
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    count += strstr(warning->message, part) != NULL;
    gst_message_unref(message);
  }
  return count;
}

static GstStructure *pop_report(Rig *rig) {
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT);
  fail_unless(message && gst_message_has_name(message, "clnovelty-learned"));
  return gst_structure_copy(gst_message_get_structure(message));
}

static gboolean was_left_out(const GstStructure *report, gint frame) {
  for (guint i = 0; i < array_length(report, "outliers"); i++)
    if (g_value_get_int(array_item(report, "outliers", i)) == frame)
      return g_value_get_double(array_item(report, "scores", frame)) > 100;
  return FALSE;
}

/* What the element that wrote the shared model gave bad_part(100). */
static gdouble first_score;

static const gchar *shared_model(void) {
  static const gchar *path;
  if (!path) {
    g_autoptr(Rig) rig = learner_new("learn-frames=16");
    rig_set(rig, "save-model=%s", path = scratch_path("model"));
    teach_good(rig, 0, 16);
    fail_unless_equals_int(count_warnings(rig, "identical"), 0);
    first_score = score_of(rig, bad_part(100));
  }
  return path;
}

static Rig *judge_new(const gchar *options) {
  return rig_new("clnovelty model=%s %s", shared_model(), options);
}

GST_START_TEST(a_saved_model_passes_good_parts_and_finds_the_fault) {
  g_autoptr(Rig) rig = judge_new("network=/gone");
  guint passed = 0;
  for (guint i = 100; i < 110; i++)
    passed += score_of(rig, good_part(i)) <= 100;
  fail_unless(passed >= 9);

  g_autoptr(GstBuffer) buffer = show(rig, bad_part(100));
  const GstStructure *result = result_of(buffer, 0);
  fail_unless_equals_string(gst_structure_get_string(result, "kind"), "novelty");
  assert_number(result, "score", first_score);
  assert_number(detection_of(result, 0), "score", ceil(first_score));

  rig_set(rig, "threshold=%d", (gint)ceil(first_score));
  assert_verdict(rig, bad_part(100), "pass");
  rig_set(rig, "threshold=%d", (gint)ceil(first_score) - 1);
  g_autoptr(GstBuffer) barely = show(rig, bad_part(100));
  assert_number(result_of(barely, 0), "count", 1);
  const GstStructure *peak = detection_of(result_of(barely, 0), 0);
  fail_unless(hypot(number_of(peak, "cx") - 97, number_of(peak, "cy") - 37) < 25);
}
GST_END_TEST

GST_START_TEST(a_frame_without_the_part_fails) {
  g_autoptr(Rig) rig = judge_new("");
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  assert_verdict(rig, flat(0), "fail");
  assert_verdict(rig, flat(255), "fail");
  assert_verdict(rig, picture_noise(random, WIDTH, HEIGHT, 8, GROUND - 5, GROUND + 5), "fail");
}
GST_END_TEST

GST_START_TEST(what_differs_from_the_teaching_is_never_silent) {
  g_autoptr(Rig) rig = judge_new("");
  g_autoptr(Picture) mask = flat(255);
  const gchar *mask_path = scratch_path("mask.pgm");
  picture_fill(mask, 50, 50, 2, 2, 0);
  picture_save(mask, mask_path);
  assert_verdict(rig, good_part(100), "pass");

  rig_set(rig, "roi=0,0,118,90");
  assert_why(rig, good_part(100), "roi=0,0,120,90");
  rig_set(rig, "roi= mask=%s", mask_path);
  assert_why(rig, good_part(100), "\"mask\"");
  rig_set(rig, "mask= polarity=dark");
  assert_why(rig, bad_part(100), "every level");
  rig_set(rig, "polarity=both model=");
  assert_why(rig, good_part(100), "no model");
  rig_set(rig, "model=%s", shared_model());
  assert_why(rig, part_of_size(100, 90, 90), "120x90");
  assert_verdict(rig, good_part(100), "pass");

  count_warnings(rig, "");
  score_of(rig, part_of_size(100, 240, 180));
  score_of(rig, part_of_size(100, 123, 91));
  fail_unless_equals_int(count_warnings(rig, "scaled to fit"), 1);
  fail_unless(score_of(rig, bad_part(100)) == first_score);

  g_autoptr(Rig) other = rig_new(
      "videoconvert ! video/x-raw,format=RGB ! clnovelty model=%s channel=red", shared_model());
  assert_refused(other, mask, "\"channel\"");
}
GST_END_TEST

GST_START_TEST(one_frame_of_another_shape_is_blind_and_the_stream_goes_on) {
  g_autoptr(Rig) rig = judge_new("");
  assert_verdict(rig, good_part(100), "pass");
  assert_why(rig, part_of_size(100, 90, 90), "120x90");
  assert_verdict(rig, good_part(100), "pass");
  assert_verdict(rig, bad_part(100), "fail");
}
GST_END_TEST

#define COLOUR_SOURCE "videotestsrc num-buffers=%d ! video/x-raw,format=%s,width=120,height=90 "

GST_START_TEST(grey_and_colour_are_not_mixed_up) {
  const gchar *path = scratch_path("colour");
  g_autoptr(GstElement) teaching =
      pipeline_new(COLOUR_SOURCE "! clnovelty model=%s name=it size=32 save-model=%s ! fakesink", 5,
                   "I420", shared_model(), path);
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(teaching), "it");
  g_signal_emit_by_name(element, "learn");
  pipeline_run(teaching);
  g_autoptr(Rig) rig = rig_new("clnovelty model=%s", path);
  g_autoptr(Picture) grey = good_part(0);
  assert_why(rig, g_steal_pointer(&grey), "taught in colour");

  g_autoptr(Rig) coloured =
      rig_new("videoconvert ! video/x-raw,format=RGB ! clnovelty model=%s", shared_model());
  fail_unless(fabs(score_of(coloured, bad_part(100)) / first_score - 1) < 0.01);
  fail_unless_equals_int(count_warnings(coloured, "taught on grey"), 1);
}
GST_END_TEST

GST_START_TEST(bad_and_black_frames_are_named_and_left_out) {
  g_autoptr(Rig) rig = learner_new("learn-frames=16");
  for (guint i = 0; i < 16; i++)
    teach(rig, i < 3 ? flat(1) : i == 7 ? bad_part(i) : good_part(i));
  g_autoptr(GstStructure) report = pop_report(rig);
  assert_number(report, "frames", 16);
  fail_unless(was_left_out(report, 0) && was_left_out(report, 2) && was_left_out(report, 7));
  fail_unless(array_length(report, "outliers") <= 5);
  fail_unless_equals_int(count_warnings(rig, "left out: 0, 1, 2, "), 1);

  g_auto(GValue) scores = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(rig->element), "taught-scores", &scores);
  fail_unless(gst_value_compare(&scores, gst_structure_get_value(report, "scores")) ==
              GST_VALUE_EQUAL);
  assert_verdict(rig, bad_part(7), "fail");
  assert_verdict(rig, flat(1), "fail");
  assert_verdict(rig, good_part(100), "pass");
}
GST_END_TEST

GST_START_TEST(a_still_or_covered_camera_is_announced) {
  const gchar *path = scratch_path("still");
  g_autoptr(Rig) rig = learner_new("learn-frames=4");
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  rig_set(rig, "save-model=%s", path);
  for (guint i = 0; i < 4; i++) {
    Picture *picture = good_part(0);
    FOR_EACH_PIXEL (picture, x, y)
      PIXEL(picture, x, y) += g_rand_int_range(random, -4, 5);
    teach(rig, picture);
  }
  fail_unless_equals_int(count_warnings(rig, "nearly identical"), 1);
  g_autoptr(Rig) later = rig_new("clnovelty model=%s", path);
  assert_verdict(later, good_part(0), "pass");
  fail_unless_equals_int(count_warnings(later, "nearly identical"), 1);

  g_autoptr(Picture) black = flat(2);
  g_signal_emit_by_name(rig->element, "learn");
  for (guint i = 0; i < 3; i++)
    teach(rig, flat(2));
  assert_refused(rig, black, "black or white");
}
GST_END_TEST

GST_START_TEST(flicker_and_loops_do_not_hide_that_frames_repeat) {
  g_autoptr(Rig) rig = learner_new("size=32 learn-frames=6");
  for (guint i = 0; i < 6; i++) {
    Picture *picture = good_part(0);
    FOR_EACH_PIXEL (picture, x, y)
      PIXEL(picture, x, y) = PIXEL(picture, x, y) * (i % 2 ? 200 + 4 * i : 180 - 4 * i) / 100;
    teach(rig, picture);
  }
  fail_unless_equals_int(count_warnings(rig, "nearly identical"), 1);

  g_signal_emit_by_name(rig->element, "learn");
  for (guint i = 0; i < 6; i++) {
    Picture *picture = good_part(i % 3);
    picture_fill(picture, 25 * (gint)(i % 3), 0, 20, 20, 200);
    teach(rig, picture);
  }
  fail_unless_equals_int(count_warnings(rig, "nearly identical"), 1);
}
GST_END_TEST

/* The first batch has parts of one kind, and the later ones of another. */
GST_START_TEST(later_batches_keep_what_earlier_ones_taught) {
  g_autoptr(Rig) rig = learner_new("size=32 learn-frames=1000");
  teach_good(rig, 0, 32);
  teach(rig, part_of_size(32, 122, 91));
  teach_good(rig, 33, 31);
  for (guint i = 64; i < 80; i++) {
    Picture *picture = good_part(i);
    picture_fill(picture, 0, 80, WIDTH, 10, i == 70 ? 255 : 60);
    if (i == 79)
      rig_set(rig, "learn-frames=80");
    teach(rig, picture);
  }
  g_autoptr(GstStructure) report = pop_report(rig);
  assert_number(report, "frames", 80);
  fail_unless(was_left_out(report, 70) && array_length(report, "outliers") <= 16, "%s",
              gst_structure_to_string(report));

  Picture *second_kind = good_part(100);
  picture_fill(second_kind, 0, 80, WIDTH, 10, 60);
  assert_verdict(rig, second_kind, "pass");
  assert_verdict(rig, good_part(100), "pass");
  assert_verdict(rig, bad_part(100), "fail");
}
GST_END_TEST

GST_START_TEST(frames_that_broke_a_rule_are_not_learned) {
  const gchar *path = scratch_path("short");
  g_autoptr(Rig) rig = rig_new("clthreshold high=200 output=input expect=count=0 ! clnovelty "
                               "name=it model=%s size=32 save-model=%s",
                               shared_model(), path);
  g_autoptr(GstElement) element =
      gst_bin_get_by_name(GST_BIN(GST_ELEMENT_PARENT(rig->element)), "it");
  g_signal_emit_by_name(element, "learn");
  for (guint i = 0; i < 6; i++)
    teach(rig, i % 2 ? good_part(i) : bad_part(i));
  gst_harness_push_event(rig->harness, gst_event_new_eos());
  assert_error(rig->bus, path, "after 3 frames", NULL);
  fail_if(g_file_test(path, G_FILE_TEST_EXISTS));
}
GST_END_TEST

static Picture *variant_part(guint seed) {
  Picture *picture = good_part(seed);
  picture_fill(picture, 0, 70, WIDTH, 20, 160);
  return picture;
}

static Picture *faintly_bad_part(guint seed) {
  Picture *picture = good_part(seed);
  picture_fill(picture, 100, 10, 4, 4, GROUND + 20);
  return picture;
}

GST_START_TEST(examples_stick_and_a_good_one_undoes_no_bad_one) {
  const gchar *path = scratch_path("updated");
  g_autoptr(Rig) rig = judge_new("");
  assert_verdict(rig, variant_part(200), "fail");
  assert_verdict(rig, faintly_bad_part(1), "pass");
  rig_set(rig, "save-model=%s example=bad", path);
  teach(rig, faintly_bad_part(1));
  teach(rig, bad_part(200));
  rig_set(rig, "example=good");
  for (guint i = 200; i < 206; i++)
    teach(rig, variant_part(i));
  teach(rig, bad_part(201));
  rig_set(rig, "example=none");
  assert_verdict(rig, variant_part(200), "pass");

  g_autoptr(Rig) later = rig_new("clnovelty model=%s", path);
  for (guint i = 200; i < 206; i++)
    assert_verdict(later, variant_part(i), "pass");
  assert_verdict(later, faintly_bad_part(1), "fail");
  assert_verdict(later, bad_part(200), "fail");
  assert_verdict(later, bad_part(201), "pass");
  guint passed = 0;
  for (guint i = 100; i < 110; i++)
    passed += score_of(later, good_part(i)) <= 100;
  fail_unless(passed >= 8, "%u", passed);
}
GST_END_TEST

GST_START_TEST(examples_that_are_known_take_no_room_and_heed_the_threshold) {
  const gchar *path = scratch_path("same");
  gsize sizes[2] = {0};
  for (gint round = 0; round < 2; round++) {
    g_autoptr(Rig) rig = rig_new("clnovelty model=%s save-model=%s threshold=70 example=bad",
                                 round ? path : shared_model(), path);
    for (gint i = 0; i < 1 + 9 * round; i++)
      teach(rig, bad_part(100));
    rig_set(rig, "example=good");
    teach(rig, variant_part(200));
    teach(rig, good_part(100));
    gst_harness_push_event(rig->harness, gst_event_new_eos());
    g_free(read_file(path, &sizes[round]));
  }
  fail_unless_equals_uint64(sizes[0], sizes[1]);
  g_autoptr(Rig) rig = rig_new("clnovelty model=%s threshold=70", path);
  assert_verdict(rig, good_part(100), "pass");
}
GST_END_TEST

GST_START_TEST(settings_are_tried_before_they_apply) {
  g_autoptr(Rig) rig = judge_new("");
  g_autoptr(Rig) learner = learner_new("");
  g_autoptr(GstStructure) roi = gst_structure_from_string("s, roi=(string)\"0,0,60,90\"", NULL);
  g_autoptr(GstStructure) threshold = gst_structure_from_string("s, threshold=120", NULL);
  assert_verdict(rig, good_part(100), "pass");
  fail_if(gst_cl_element_apply(rig->element, roi, NULL));
  assert_verdict(rig, good_part(100), "pass");
  teach_good(learner, 0, 1);
  fail_unless(gst_cl_element_apply(learner->element, threshold, NULL));
}
GST_END_TEST

GST_START_TEST(frames_in_flight_score_the_same) {
  g_autoptr(Rig) plain = judge_new("");
  g_autoptr(Rig) rig = judge_new("frames-in-flight=3");
  for (guint i = 0; i < 5; i++) {
    g_autoptr(Picture) picture = bad_part(i);
    fail_unless(rig_push(rig, picture) == GST_FLOW_OK);
  }
  for (guint i = 0; i < 5; i++) {
    g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
    assert_number(result_of(buffer, 0), "score", score_of(plain, bad_part(i)));
  }
}
GST_END_TEST

#ifdef HAVE_OVERLAY
GST_START_TEST(the_heat_map_lies_over_the_fault) {
  g_autoptr(Rig) rig = judge_new("! cloverlay show-heat=true");
  rig_set(rig, "min-area=%d threshold=%d", WIDTH * HEIGHT / 2, (gint)first_score);
  g_autoptr(Picture) before = bad_part(100);
  g_autoptr(Picture) after = rig_filter(rig, before);
  fail_unless(PIXEL(after, 106, 37) > PIXEL(before, 106, 37) + 40);
  for (gint y = 0; y < HEIGHT; y++)
    fail_unless(3 * abs(PIXEL(after, 10, y) - PIXEL(before, 10, y)) <
                PIXEL(after, 106, 37) - PIXEL(before, 106, 37));
}
GST_END_TEST
#define HEAT_TEST TEST(the_heat_map_lies_over_the_fault),
#else
#define HEAT_TEST
#endif

SUITE("novelty", TEST(a_saved_model_passes_good_parts_and_finds_the_fault),
      TEST(a_frame_without_the_part_fails), TEST(what_differs_from_the_teaching_is_never_silent),
      TEST(one_frame_of_another_shape_is_blind_and_the_stream_goes_on),
      TEST(grey_and_colour_are_not_mixed_up), TEST(bad_and_black_frames_are_named_and_left_out),
      TEST(a_still_or_covered_camera_is_announced),
      TEST(flicker_and_loops_do_not_hide_that_frames_repeat),
      TEST(later_batches_keep_what_earlier_ones_taught),
      TEST(frames_that_broke_a_rule_are_not_learned), TEST(settings_are_tried_before_they_apply),
      TEST(examples_stick_and_a_good_one_undoes_no_bad_one),
      TEST(examples_that_are_known_take_no_room_and_heed_the_threshold),
      HEAT_TEST TEST(frames_in_flight_score_the_same))
