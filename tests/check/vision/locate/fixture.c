/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "../novelty/weights.h"
#include "bracket.h"

static GstBuffer *pull(Rig *rig) {
  GstBuffer *buffer = gst_harness_try_pull(rig->harness);
  fail_unless(buffer != NULL);
  return buffer;
}

static void assert_status(GstBuffer *buffer, guint index, const gchar *status, gboolean broken) {
  const GstStructure *result = result_of(buffer, index);
  fail_unless_equals_string(gst_structure_get_string(result, "kind"), "fixture");
  fail_unless_equals_string(gst_structure_get_string(result, "status"), status);
  fail_unless_equals_int(gst_structure_has_field(result, "broken"), broken);
}

GST_START_TEST(a_part_is_resampled_as_plain_loops_do) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint bits = 8; bits <= 16; bits += 8) {
    /* The window reaches beyond the frame. */
    g_autoptr(Rig) rig = rig_new("cllocate model=%s scale=0.1 ! clfixture size=67x45",
                                 model_file(bracket, 0.4, bits));
    for (gint i = 0; i < 5; i++) {
      const Pose truth = {28.4, 30.2, 25 + 83 * i, 0.42};
      g_autoptr(Picture) frame = belt_new(59, 61, bits);
      lay(frame, bracket, truth);
      expose(frame, random, 1.3, 0, 8);
      g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
      g_autoptr(Picture) part = rig_picture(rig, buffer);
      const GstStructure *result = result_of(buffer, 0);
      fail_unless(part->width == 67 && part->height == 45 && part->bits == bits);
      fail_unless_equals_int(count_results(buffer), 1);
      assert_status(buffer, 0, "ok", FALSE);
      assert_number(result, "width", 67);
      assert_pose(result, truth, 0.2, 0.5);
      assert_cut_from(part, frame, pose_of(result));
    }
  }
}
GST_END_TEST

GST_START_TEST(a_good_part_passes_at_any_angle_and_a_spot_is_found) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  const gdouble size = 2;
  const gchar *model = model_file(bracket, size, 8);
  g_autoptr(Rig) rig =
      rig_new("cllocate model=%s ! clfixture ! clabsdiff reference=%s threshold=30 min-area=12",
              model, model);
  for (gint i = 0; i < 24; i++) {
    const Pose truth = {64 * size + g_rand_double(random), 64 * size + g_rand_double(random),
                        0.5 + 15.1 * i, size};
    g_autoptr(Picture) frame = belt_new(130 * size, 130 * size, 8);
    lay(frame, bracket, truth);
    gdouble x = 4, y = -2;
    to_frame(truth, &x, &y);
    for (gint spot = 0; i % 2 && spot < 25; spot++)
      PIXEL(frame, (gint)lround(x) + spot % 5 - 2, (gint)lround(y) + spot / 5 - 2) -= 60;
    expose(frame, random, 1, 0, 3);

    g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
    assert_number(result_of(buffer, 1), "count", i % 2);
    if (i % 2) {
      const GstStructure *spot = detection_of(result_of(buffer, 1), 0);
      fail_unless(hypot(number_of(spot, "cx") + 0.5 - 54 * size,
                        number_of(spot, "cy") + 0.5 - 33 * size) < 1.2);
    }
  }
}
GST_END_TEST

GST_START_TEST(clnovelty_learns_and_judges_parts_that_lie_at_any_angle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(Rig) rig =
      rig_new("cllocate model=%s ! clfixture ! clnovelty network=%s size=48 learn-frames=12",
              model_file(bracket, 1, 8), network_file());
  /* Parts to learn, with empty belts that must not be learned; then spotted and good ones. */
  for (const gchar *kinds = "llelllellllllelsgsg", *kind = kinds; *kind; kind++) {
    const Pose truth = {64 + g_rand_double(random), 64 + g_rand_double(random),
                        47.3 * (kind - kinds), 1};
    g_autoptr(Picture) frame = belt_new(130, 130, 8);
    if (*kind != 'e')
      lay(frame, bracket, truth);
    gdouble x = 4, y = -2;
    to_frame(truth, &x, &y);
    if (*kind == 's')
      picture_fill(frame, lround(x) - 4, lround(y) - 4, 9, 9, 20);
    expose(frame, random, g_rand_double_range(random, 0.97, 1.03), 0, 3);

    g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
    const GstStructure *result = result_of(buffer, 1);
    fail_unless_equals_string(gst_structure_get_string(result, "status"),
                              strchr("le", *kind) ? "learning" : "ok");
    assert_number(result, "count", *kind == 's');
    if (*kind == 's')
      fail_unless(hypot(number_of(detection_of(result, 0), "cx") - 53.5,
                        number_of(detection_of(result, 0), "cy") - 32.5) < 10);
  }
}
GST_END_TEST

GST_START_TEST(each_part_has_its_own_frame_and_its_own_broken_rules) {
  g_autoptr(Picture) frame = belt_new(140, 52, 8);
  const Pose poses[] = {{26.5, 25.5, 5, 0.4}, {80, 26, 60, 0.4}, {124, 25, 0, 0.4}};
  for (guint i = 0; i < 3; i++)
    lay(frame, bracket, poses[i]);
  g_autoptr(Rig) rig =
      rig_new("clminmax ! cllocate model=%s max-detections=4 expect=angle=-10..10 ! clfixture",
              model_file(bracket, 0.4, 8));
  fail_unless_equals_int(rig_push(rig, frame), GST_FLOW_OK);
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 3);
  guint seen = 0;
  for (guint i = 0; i < 3; i++) {
    g_autoptr(GstBuffer) buffer = pull(rig);
    g_autoptr(Picture) part = rig_picture(rig, buffer);
    const GstStructure *result = result_of(buffer, 1);
    const gint which = (gint)(number_of(result, "cx") / 50);
    seen |= 1 << which;
    fail_unless(part->width == 40 && part->height == 28);
    fail_unless_equals_int(count_results(buffer), 2);
    fail_unless_equals_string(gst_structure_get_string(result_of(buffer, 0), "kind"), "minmax");
    fail_if(gst_buffer_get_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
    assert_number(result, "part", i);
    assert_number(result, "parts", 3);
    assert_status(buffer, 1, which == 2 ? "blind" : "ok", which == 1);
    assert_cut_from(part, frame, pose_of(result));
  }
  fail_unless_equals_int(seen, 7);
}
GST_END_TEST

GST_START_TEST(a_part_beyond_max_detections_cannot_cross_a_line_unseen) {
  g_autoptr(Rig) rig = rig_new("cllocate model=%s ! cltrack line=x=70 ! clfixture whole=false",
                               model_file(bracket, 0.4, 8));
  g_autoptr(Picture) entering = belt_new(140, 52, 8), both = belt_new(140, 52, 8);
  lay(entering, bracket, (Pose){100, 26, 0, 0.4});
  lay(entering, bracket, (Pose){17, 26, 0, 0.4});
  fail_unless_equals_int(rig_push(rig, entering), GST_FLOW_OK);
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 0);

  lay(both, bracket, (Pose){110, 26, 0, 0.4});
  lay(both, bracket, (Pose){27, 26, 0, 0.4});
  g_autoptr(GstBuffer) buffer = rig_process(rig, both);
  assert_status(buffer, 0, "blind", FALSE);
  fail_unless(strstr(gst_structure_get_string(result_of(buffer, 0), "why"), "max-detections"));
}
GST_END_TEST

GST_START_TEST(a_part_beyond_max_detections_lets_no_other_pass) {
  static const gchar *const judges[] = {"! clfixture", "expect=score=0.8.."};
  g_autoptr(Picture) one = belt_new(140, 52, 8);
  lay(one, bracket, (Pose){110, 26, 0, 0.4});
  g_autoptr(Picture) both = picture_copy(one);
  lay(both, bracket, (Pose){27, 26, 0, 0.4});
  for (gsize i = 0; i < G_N_ELEMENTS(judges); i++) {
    g_autoptr(Rig) rig = rig_new("cllocate model=%s %s", model_file(bracket, 0.4, 8), judges[i]);
    g_autoptr(GstBuffer) alone = rig_process(rig, one);
    fail_unless_equals_string(gst_structure_get_string(result_of(alone, 0), "status"), "ok");
    assert_blind(rig, both, "max-detections");
  }
}
GST_END_TEST

GST_START_TEST(a_rule_on_an_angle_that_is_not_known_does_not_pass) {
  g_autofree gchar *locate = g_strdup_printf("cllocate model=%s", model_file(dotted_bar, 1, 8));
  const struct {
    const gchar *finder;
    Shape part;
    const gchar *status;
  } cases[] = {{locate, dotted_bar, "ok"},
               {locate, bar, "blind"},
               {"clthreshold high=100 output=input", bar, "blind"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig =
        rig_new("%s ! clfixture size=100x70 expect=angle=-180..180", cases[i].finder);
    g_autoptr(Picture) frame = belt_new(140, 100, 8);
    lay(frame, cases[i].part, (Pose){70, 50, 0, 1});
    g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
    assert_status(buffer, 0, cases[i].status, FALSE);
    fail_unless(i == 0 || strstr(gst_structure_get_string(result_of(buffer, 0), "why"), "angle"));
  }
}
GST_END_TEST

GST_START_TEST(no_part_gives_a_blank_frame_that_fails) {
  const gchar *model = model_file(bracket, 0.4, 8);
  g_autoptr(Picture) belt = belt_new(60, 50, 8), black = picture_new(40, 28, 8, 0);
  g_autoptr(Rig) empty = rig_new("cllocate model=%s expect=count=0.. ! clfixture", model);
  g_autoptr(Rig) alone = rig_new("clfixture size=40x28");
  for (gint i = 0; i < 2; i++) {
    Rig *rig = i ? alone : empty;
    g_autoptr(GstBuffer) buffer = rig_process(rig, belt);
    g_autoptr(Picture) part = rig_picture(rig, buffer);
    assert_same_picture(part, black, "no part");
    assert_status(buffer, 0, "ok", TRUE);
    assert_number(result_of(buffer, 0), "parts", 0);
  }
}
GST_END_TEST

GST_START_TEST(any_detector_supplies_parts) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Picture) frame = picture_noise(random, 70, 40, 8, 0, 100),
                     expected = picture_new(15, 9, 8, 0);
  picture_fill(frame, 20, 10, 7, 5, 200);
  FOR_EACH_PIXEL (expected, x, y)
    PIXEL(expected, x, y) = PIXEL(frame, 16 + x, 8 + y);
  g_autoptr(Rig) rig = rig_new("clthreshold high=150 output=input ! clfixture size=15x9");
  g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
  g_autoptr(Picture) part = rig_picture(rig, buffer);
  assert_same_picture(part, expected, "a region");
  assert_status(buffer, 0, "ok", FALSE);
  assert_number(result_of(buffer, 0), "count", 0);

  /* Parts that were not listed are not inspected. */
  picture_fill(frame, 66, 20, 4, 3, 200);
  rig_set(rig, "max-detections=1");
  g_autoptr(GstBuffer) one_of_two = rig_process(rig, frame);
  assert_status(one_of_two, 0, "blind", FALSE);

  picture_fill(frame, 20, 10, 7, 5, 0);
  g_autoptr(GstBuffer) at_the_edge = rig_process(rig, frame);
  assert_status(at_the_edge, 0, "blind", FALSE);
}
GST_END_TEST

GST_START_TEST(the_size_follows_the_model) {
  g_autoptr(Rig) rig = rig_new("cllocate model=%s ! clfixture", model_file(bracket, 0.4, 8));
  g_autoptr(Picture) frame = belt_new(64, 50, 8);
  lay(frame, bracket, (Pose){31, 24, 7, 0.5});
  g_autoptr(Picture) before = rig_filter(rig, frame);
  fail_unless(before->width == 40 && before->height == 28);

  rig_set(rig, "model=%s", model_file(bracket, 0.5, 8));
  g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
  g_autoptr(Picture) after = rig_picture(rig, buffer);
  fail_unless(after->width == 50 && after->height == 35);
  assert_cut_from(after, frame, pose_of(result_of(buffer, 0)));

  rig_set(rig, "model=missing.png");
  g_autoptr(GstBuffer) blind = rig_process(rig, frame);
  assert_status(blind, 0, "blind", FALSE);
}
GST_END_TEST

GST_START_TEST(a_size_that_is_missing_or_wrong_is_refused) {
  const gchar *const cases[][2] = {{"", "Set size"}, {"size=0x5", "0x5"}, {"size=big", "big"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline = pipeline_new(
        "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=32,height=24 ! clthreshold "
        "output=input ! clfixture %s ! fakesink",
        cases[i][0]);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, cases[i][1], NULL);
  }
}
GST_END_TEST

static guint64 rig_transfers(Rig *rig, const gchar *direction) {
  g_autoptr(GstContext) shared = gst_element_get_context(rig->element, "gst.cl.context");
  return transfers(shared, direction);
}

static Picture *two_parts(gint step) {
  Picture *frame = belt_new(120, 60, 8);
  lay(frame, bracket, (Pose){28.3 + step, 29.5, 40.0 * step, 0.4});
  lay(frame, bracket, (Pose){84.6 + step, 30.2, -25.0 * step, 0.4});
  return frame;
}

GST_START_TEST(parts_stay_on_the_device) {
  const gchar *model = model_file(bracket, 0.4, 8);
  g_autoptr(Rig) rig = rig_new(
      "cllocate model=%s max-detections=2 ! clfixture ! clabsdiff reference=%s output=input", model,
      model);
  g_autoptr(Picture) frame = two_parts(1);
  fail_unless_equals_int(rig_push(rig, frame), GST_FLOW_OK);
  const guint64 uploads = rig_transfers(rig, "uploads"),
                downloads = rig_transfers(rig, "downloads");
  fail_unless_equals_int(rig_push(rig, frame), GST_FLOW_OK);
  fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 4);
  fail_unless(rig_transfers(rig, "uploads") <= uploads + 1);
  fail_unless_equals_int(rig_transfers(rig, "downloads"), downloads);
}
GST_END_TEST

GST_START_TEST(frames_in_flight_change_nothing) {
  const gchar *model = model_file(bracket, 0.4, 8);
  g_autoptr(Rig) plain = rig_new("cllocate model=%s max-detections=2 ! clfixture name=a", model);
  g_autoptr(Rig) flying = rig_new(
      "cllocate model=%s max-detections=2 frames-in-flight=3 ! clfixture name=a frames-in-flight=4",
      model);
  for (gint i = 0; i < 16; i++) {
    g_autoptr(Picture) frame = two_parts(i % 8);
    fail_unless_equals_int(rig_push(i < 8 ? plain : flying, frame), GST_FLOW_OK);
  }
  for (gint i = 0; i < 16; i++) {
    g_autoptr(GstBuffer) expected = pull(plain), actual = gst_harness_pull(flying->harness);
    g_autoptr(Picture) wanted = rig_picture(plain, expected), part = rig_picture(flying, actual);
    fail_unless(gst_structure_is_equal(result_of(actual, 0), result_of(expected, 0)));
    assert_same_picture(part, wanted, "in flight");
  }
}
GST_END_TEST

/* Its red and green have opposite contrast, so its luma has hardly any. */
static GBytes *in_colour(const Picture *grey) {
  GByteArray *rgb = g_byte_array_new();
  FOR_EACH_PIXEL (grey, x, y)
    g_byte_array_append(rgb, (guint8[]){PIXEL(grey, x, y), 200 - PIXEL(grey, x, y) * 51 / 100, 90},
                        3);
  return g_byte_array_free_to_bytes(rgb);
}

static const gchar *save_in_colour(const Picture *grey, const gchar *name, gboolean header) {
  g_autoptr(GBytes) rgb = in_colour(grey);
  g_autoptr(GString) file = g_string_new(NULL);
  if (header)
    g_string_printf(file, "P6 %d %d 255\n", grey->width, grey->height);
  g_string_append_len(file, g_bytes_get_data(rgb, NULL), g_bytes_get_size(rgb));
  return scratch_file(name, file->str, file->len);
}

GST_START_TEST(a_part_is_found_in_one_channel_and_goes_on_in_colour) {
  g_autoptr(Picture) model = model_new(bracket, 0.4, 8), frame = belt_new(52, 52, 8);
  lay(frame, bracket, (Pose){25.5, 26.5, -90, 0.4});
  g_autoptr(GstElement) pipeline = pipeline_new(
      "filesrc location=%s ! rawvideoparse format=rgb width=52 height=52 ! cllocate model=%s "
      "channel=red ! clfixture ! appsink name=end",
      save_in_colour(frame, "frame.rgb", FALSE), save_in_colour(model, "model.ppm", TRUE));
  g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
  fail_unless_equals_int(buffers->len, 1);
  g_autoptr(GBytes) rgb = in_colour(model);
  const guint8 *expected = g_bytes_get_data(rgb, NULL);
  guint8 rgbx[40 * 28][4];
  fail_unless_equals_int(gst_buffer_extract(buffers->pdata[0], 0, rgbx, sizeof rgbx), sizeof rgbx);
  for (gint i = 0; i < 40 * 28; i++)
    for (gint channel = 0; channel < 3; channel++)
      fail_unless(abs(rgbx[i][channel] - expected[3 * i + channel]) <= 1, "pixel %d differs", i);
}
GST_END_TEST

SUITE("fixture", TEST(a_part_is_resampled_as_plain_loops_do),
      TEST(a_good_part_passes_at_any_angle_and_a_spot_is_found),
      TEST(clnovelty_learns_and_judges_parts_that_lie_at_any_angle),
      TEST(each_part_has_its_own_frame_and_its_own_broken_rules),
      TEST(a_part_beyond_max_detections_cannot_cross_a_line_unseen),
      TEST(a_part_beyond_max_detections_lets_no_other_pass),
      TEST(a_rule_on_an_angle_that_is_not_known_does_not_pass),
      TEST(no_part_gives_a_blank_frame_that_fails), TEST(any_detector_supplies_parts),
      TEST(parts_stay_on_the_device), TEST(frames_in_flight_change_nothing),
      TEST(the_size_follows_the_model), TEST(a_size_that_is_missing_or_wrong_is_refused),
      TEST(a_part_is_found_in_one_channel_and_goes_on_in_colour))
