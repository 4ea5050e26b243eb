/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "judged.h"

#define BLACK "unknown | health: The frame is black.*"
#define WHITE "unknown | health: The frame is white.*"
#define FROZEN "unknown | health: The camera is frozen*"
#define SOUND "unknown | no element has inspected the frame"

/* What a sensor of `depth` bits gives, moved up by `shift`, with stuck pixels of both kinds. */
static Picture *exposure(GRand *random, gint depth, gint shift, gdouble level, gdouble noise) {
  const gint white = (1 << depth) - 1;
  Picture *picture = picture_new(161, 120, depth > 8 ? 16 : 8, 0);
  FOR_EACH_PIXEL (picture, x, y) {
    const gint value = (gint)lround(level + noise * gaussian(random));
    PIXEL(picture, x, y) = CLAMP(value, 0, white) << shift;
  }
  for (gint i = 0; i < 20; i++)
    picture_fill(picture, 8 * i + 1, 37 * i % 120, 1 + (i < 2), 1 + (i < 2),
                 i % 2 * white << shift);
  return picture;
}

GST_START_TEST(black_and_white_frames_are_doubted_at_every_depth) {
  const struct {
    gint depth, shift;
    gdouble level, noise;
    const gchar *judged;
  } cases[] = {
      {8, 0, 0, 0, BLACK},       {8, 0, 4, 2, BLACK},      {8, 0, 14, 6, BLACK},
      {8, 0, 255, 0, WHITE},     {8, 0, 252, 4, WHITE},    {8, 0, 26, 2, SOUND},
      {8, 0, 238, 2, SOUND},     {10, 0, 40, 6, BLACK},    {10, 0, 1023, 4, WHITE},
      {10, 0, 500, 20, SOUND},   {12, 0, 240, 15, BLACK},  {12, 0, 4095, 10, WHITE},
      {12, 4, 240, 15, BLACK},   {12, 4, 4095, 10, WHITE}, {12, 4, 900, 15, SOUND},
      {14, 0, 16383, 0, WHITE},  {16, 0, 600, 500, BLACK}, {16, 0, 65535, 300, WHITE},
      {16, 0, 800, 10, SOUND},   {16, 0, 3000, 0, SOUND},  {16, 0, 4050, 20, SOUND},
      {16, 0, 16000, 20, SOUND},
  };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Rig) rig = rig_new("clhealth name=health repeated-frames=good");
  rig->padding = 6;
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) picture =
        exposure(random, cases[i].depth, cases[i].shift, cases[i].level, cases[i].noise);
    assert_judged(rig, picture, cases[i].judged);
  }
}
GST_END_TEST

GST_START_TEST(a_known_depth_tells_a_dim_scene_from_a_black_level) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(Picture) dim = exposure(random, 10, 0, 200, 5), dark = exposure(random, 10, 0, 64, 3);
  g_autoptr(Rig) rig = rig_new("clhealth name=health repeated-frames=good");
  assert_judged(rig, dim, BLACK "bit-depth*");
  rig_set(rig, "bit-depth=10");
  assert_judged(rig, dim, SOUND);
  assert_judged(rig, dark, BLACK);
  rig_set(rig, "bit-depth=12");
  assert_judged(rig, dim, BLACK);
}
GST_END_TEST

GST_START_TEST(a_small_part_anywhere_makes_a_frame_sound) {
  const gint parts[][4] = {{0, 0, 3, 3}, {158, 117, 3, 3}, {70, 90, 12, 1}, {30, 11, 1, 12}};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clhealth name=health");
  for (gsize i = 0; i < 3 * G_N_ELEMENTS(parts); i++) {
    const gint *part = parts[i / 3];
    g_autoptr(Picture) picture = exposure(random, i % 3 == 2 ? 12 : 8, 0, i % 3 == 1 ? 255 : 5, 2);
    picture_fill(picture, part[0], part[1], part[2], part[3], 150);
    assert_judged(rig, picture, SOUND);
  }
}
GST_END_TEST

static guint count_doubted(const gchar *elements) {
  g_autoptr(GstElement) pipeline =
      pipeline_new("%s ! clhealth ! appsink name=end sync=false", elements);
  g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
  guint count = 0;
  fail_unless(buffers->len > 0);
  for (guint i = 0; i < buffers->len; i++)
    count += gst_cl_buffer_get_n_results(buffers->pdata[i]);
  return count;
}

GST_START_TEST(every_format_is_read) {
  const gchar *formats[] = {"raw,format=I420",      "raw,format=NV12",  "raw,format=YUY2",
                            "raw,format=P010_10LE", "raw,format=v210",  "raw,format=RGB",
                            "raw,format=BGRx",      "raw,format=RGB16", "bayer,format=rggb"};
  const gchar *patterns[] = {"black", "white", "ball", "blue"};
  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
    for (gsize j = 0; j < G_N_ELEMENTS(patterns); j++) {
      g_autofree gchar *source =
          g_strdup_printf("videotestsrc num-buffers=1 pattern=%s ! video/x-%s,width=96,height=64",
                          patterns[j], formats[i]);
      fail_unless(count_doubted(source) == (j < 2), "%s", source);
    }
}
GST_END_TEST

GST_START_TEST(any_repeat_is_frozen_and_any_change_is_not) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Rig) rig = rig_new("clhealth name=health repeated-frames=unknown");
  for (gint live = 1; live <= 5; live++) {
    g_autoptr(Picture) picture = NULL;
    for (gint i = 0; i < live; i++) {
      g_free(picture);
      picture = exposure(random, 8, 0, 100, 1);
      assert_judged(rig, picture, SOUND);
    }
    assert_judged(rig, picture, FROZEN);
    assert_judged(rig, picture, FROZEN);
    PIXEL(picture, 160, 119) ^= 1;
    assert_judged(rig, picture, SOUND);
  }
  fail_unless_equals_int(take_warnings(rig->bus, "frozen"), 5);
}
GST_END_TEST

#define STILL "videotestsrc num-buffers=3 pattern=smpte75 "
#define SMALL " ! video/x-raw,width=64,height=48,framerate=1000/1"

GST_START_TEST(a_file_or_a_compressed_still_scene_is_not_frozen) {
  fail_unless_equals_int(count_doubted(STILL "is-live=true" SMALL " ! queue"), 2);
  fail_unless_equals_int(count_doubted(STILL SMALL), 0);
  fail_unless_equals_int(count_doubted(STILL "is-live=true" SMALL " ! jpegenc ! decodebin ! queue"),
                         0);
}
GST_END_TEST

GST_START_TEST(a_compressing_camera_is_frozen_once_its_noise_stops) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(Rig) rig = rig_new("jpegenc ! jpegdec ! clhealth name=health");
  g_autoptr(Picture) picture = NULL;
  for (gint i = 0; i < 12; i++) {
    g_free(picture);
    picture = exposure(random, 8, 0, 100, 3);
    assert_judged(rig, picture, SOUND);
  }
  assert_judged(rig, picture, SOUND);
  assert_judged(rig, picture, FROZEN);
  assert_judged(rig, picture, FROZEN);
  g_autoptr(Picture) fresh = exposure(random, 8, 0, 100, 3);
  assert_judged(rig, fresh, SOUND);
}
GST_END_TEST

GST_START_TEST(what_videorate_repeats_does_not_pass) {
  g_autoptr(GstElement) pipeline = pipeline_new(
      "videotestsrc num-buffers=4 ! video/x-raw,format=GRAY8,width=64,height=48,framerate=10/1 "
      "! videorate ! video/x-raw,framerate=20/1 ! clhealth ! clminmax ! appsink name=end "
      "sync=false");
  g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
  guint passed = 0;
  for (guint i = 0; i < buffers->len; i++)
    passed += gst_cl_buffer_get_verdict(buffers->pdata[i]) == GST_CL_VERDICT_PASS;
  fail_unless(buffers->len >= 7);
  fail_unless_equals_int(passed, 4);
}
GST_END_TEST

GST_START_TEST(blank_frames_can_be_good_even_if_they_repeat) {
  g_autoptr(Picture) sheet = picture_new(64, 48, 8, 0);
  g_autoptr(Rig) rig = rig_new("clhealth name=health blank-frames=good repeated-frames=unknown "
                               "! clthreshold name=holes high=100");
  assert_judged(rig, sheet, "pass");
  assert_judged(rig, sheet, "pass");
  PIXEL(sheet, 5, 5) = 200;
  assert_judged(rig, sheet, "fail | holes: *");
}
GST_END_TEST

GST_START_TEST(a_doubt_hides_no_fault_and_nothing_learns_from_its_frame) {
  g_autoptr(Picture) black = picture_new(64, 48, 8, 2);
  g_autoptr(Picture) good = picture_new(64, 48, 8, 120);
  g_autoptr(Rig) rig =
      rig_new("clhealth name=health repeated-frames=good ! clabsdiff name=it learn-frames=1");
  assert_judged(rig, black, "unknown | health: The frame is black.* | it: still learning");
  assert_judged(rig, good, "unknown | it: still learning");
  assert_judged(rig, good, "pass");
  assert_judged(rig, black, "fail | health: The frame is black.* | it: *");
}
GST_END_TEST

SUITE("health", TEST(black_and_white_frames_are_doubted_at_every_depth),
      TEST(a_known_depth_tells_a_dim_scene_from_a_black_level),
      TEST(a_small_part_anywhere_makes_a_frame_sound), TEST(every_format_is_read),
      TEST(any_repeat_is_frozen_and_any_change_is_not),
      TEST(a_file_or_a_compressed_still_scene_is_not_frozen),
      TEST(a_compressing_camera_is_frozen_once_its_noise_stops),
      TEST(what_videorate_repeats_does_not_pass),
      TEST(blank_frames_can_be_good_even_if_they_repeat),
      TEST(a_doubt_hides_no_fault_and_nothing_learns_from_its_frame))
