/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cllocate on parts whose poses are known. stages.c checks its stages against plain loops. */
#include <math.h>

#include "bracket.h"

static Pose random_pose(GRand *random, const Picture *frame, gdouble size) {
  const gdouble margin = 58 * size, cx = g_rand_double_range(random, margin, frame->width - margin);
  const gdouble cy = g_rand_double_range(random, margin, frame->height - margin);
  return (Pose){cx, cy, g_rand_double_range(random, -180, 180), size};
}

/* The result for a frame, which must have `count` parts. */
static GstStructure *locate(Rig *rig, const Picture *frame, guint count) {
  g_autoptr(GstBuffer) buffer = rig_process(rig, frame);
  const GstStructure *result = result_of(buffer, 0);
  assert_number(result, "count", count);
  fail_unless_equals_int(array_length(result, "detections"), count);
  return gst_structure_copy(result);
}

GST_START_TEST(poses_are_exact_under_changed_light) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  const gdouble size = 2;
  const gint rounds = 12;
  for (gint bits = 8; bits <= 16; bits += 8) {
    const gdouble range = bits == 8 ? 0 : 0.1;
    g_autoptr(Rig) rig =
        rig_new("cllocate model=%s scale=%s", model_file(bracket, size, bits), range ? "0.1" : "0");
    gdouble pixels = 0, degrees = 0;
    for (gint i = 0; i < rounds; i++) {
      g_autoptr(Picture) frame = belt_new(401, 303, bits);
      const gdouble scale = 1 + range * (2.0 * i / (rounds - 1) - 1);
      const Pose truth = random_pose(random, frame, size * scale);
      lay(frame, bracket, truth);
      expose(frame, random, g_rand_double_range(random, 0.6, 0.9), 0.15, 3);
      g_autoptr(GstStructure) result = locate(rig, frame, 1);
      const Pose pose = pose_of(detection_of(result, 0));
      pixels += pow(hypot(pose.cx - truth.cx, pose.cy - truth.cy), 2) / rounds;
      degrees += pow(degrees_apart(pose.angle, truth.angle), 2) / rounds;
      fail_unless(fabs(pose.scale / scale - 1) <= range / 100, "scale %f, not %f", pose.scale,
                  scale);
      fail_unless(number_of(detection_of(result, 0), "score") > 0.95);
    }
    fail_unless(sqrt(pixels) < 0.02 && sqrt(degrees) < 0.02, "%.4f pixels and %.4f degrees RMS",
                sqrt(pixels), sqrt(degrees));
  }
}
GST_END_TEST

GST_START_TEST(a_detection_has_the_pose_and_the_box) {
  g_autoptr(Rig) rig = rig_new("cllocate model=%s", model_file(bracket, 0.4, 8));
  g_autoptr(Picture) frame = belt_new(60, 56, 8);
  lay(frame, bracket, (Pose){30.5, 27.5, 90, 0.4});
  g_autoptr(GstStructure) result = locate(rig, frame, 1);
  const GstStructure *part = detection_of(result, 0);
  fail_unless_equals_string(gst_structure_get_string(result, "kind"), "location");
  fail_if(gst_structure_has_field(result, "broken"));
  assert_number(result, "model-width", 40);
  assert_number(result, "model-height", 28);
  assert_pose(part, (Pose){30.5, 27.5, 90, 1}, 0.01, 0.03);
  assert_number(part, "scale", 1);
  assert_number(part, "x", 17);
  assert_number(part, "y", 8);
  assert_number(part, "width", 28);
  assert_number(part, "height", 40);
  assert_number(part, "cut", FALSE);

  g_autoptr(Picture) leaving = belt_new(60, 56, 8);
  lay(leaving, bracket, (Pose){15.5, 27.5, 0, 0.4});
  g_autoptr(GstStructure) cut = locate(rig, leaving, 1);
  assert_pose(detection_of(cut, 0), (Pose){15.5, 27.5, 0, 1}, 0.1, 0.3);
  assert_number(detection_of(cut, 0), "x", 0);
  assert_number(detection_of(cut, 0), "width", 36);
  assert_number(detection_of(cut, 0), "cut", TRUE);
}
GST_END_TEST

GST_START_TEST(a_part_is_found_with_a_fifth_covered) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  const gdouble size = 2;
  g_autoptr(Rig) rig = rig_new("cllocate model=%s", model_file(bracket, size, 8));
  for (gint i = 0; i < 18; i++) {
    g_autoptr(Picture) frame = belt_new(320, 280, 8);
    const Pose truth = random_pose(random, frame, size);
    const gdouble left = g_rand_double_range(random, -42, 4), top = i % 2 ? -27 : 3;
    lay(frame, bracket, truth);
    FOR_EACH_PIXEL (frame, column, row) {
      gdouble x = column, y = row;
      to_part(truth, &x, &y);
      if (x > left && x < left + 38 && y > top && y < top + 24)
        PIXEL(frame, column, row) = i % 3 == 2 ? g_rand_int_range(random, 0, 256) : i % 3 * 255;
    }
    expose(frame, random, 0.8, 0, 3);
    g_autoptr(GstStructure) result = locate(rig, frame, 1);
    assert_pose(detection_of(result, 0), truth, 0.1, 0.1);
  }
}
GST_END_TEST

GST_START_TEST(finding_nothing_fails) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  const gdouble size = 1;
  g_autoptr(Rig) rig = rig_new("cllocate model=%s max-detections=4", model_file(bracket, size, 8));
  for (gint i = 0; i < 6; i++) {
    g_autoptr(Picture) frame = belt_new(320, 240, 8);
    if (i == 4)
      lay(frame, washer, (Pose){160, 120, 0, size});
    if (i == 5) /* a ghost of the part */
      lay(frame, bracket, (Pose){160, 120, 0, size});
    expose(frame, random, (gdouble[]){0, 1, 9, 2, 1, 0.04}[i], 0,
           (gdouble[]){0, 3, 0, 50, 3, 0}[i]);
    g_autoptr(GstStructure) result = locate(rig, frame, 0);
    fail_unless_equals_int(array_length(result, "broken"), 1);
  }
}
GST_END_TEST

GST_START_TEST(a_symmetric_part_is_found_once) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  const gdouble size = 1.5;
  for (gint round = 0; round < 2; round++) {
    const Shape shape = round ? washer : bar;
    g_autoptr(Rig) rig =
        rig_new("cllocate model=%s max-detections=8 overlap=1", model_file(shape, size, 8));
    for (gint i = 0; i < 4; i++) {
      g_autoptr(Picture) frame = belt_new(260, 220, 8);
      Pose truth = random_pose(random, frame, size);
      lay(frame, shape, truth);
      expose(frame, random, 1, 0, 2);
      g_autoptr(GstStructure) result = locate(rig, frame, 1);
      if (degrees_apart(number_of(detection_of(result, 0), "angle"), truth.angle) > 90)
        truth.angle += 180;
      assert_pose(detection_of(result, 0), truth, 0.05, round ? 180 : 0.2);
    }
  }
}
GST_END_TEST

GST_START_TEST(a_small_mark_settles_the_angle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  for (gint round = 0; round < 2; round++) {
    const Shape shape = round ? keyed_washer : dotted_bar;
    g_autoptr(Rig) rig = rig_new("cllocate model=%s", model_file(shape, 2.5, 8));
    for (gint i = 0; i < 8; i++) {
      g_autoptr(Picture) frame = belt_new(320, 310, 8);
      const Pose truth = random_pose(random, frame, 2.5);
      lay(frame, shape, truth);
      expose(frame, random, 0.8, 0, 3);
      g_autoptr(GstStructure) result = locate(rig, frame, 1);
      assert_pose(detection_of(result, 0), truth, 0.05, 0.2);
    }
  }
}
GST_END_TEST

static gdouble keyed_gear(gdouble x, gdouble y, gdouble edge) {
  const gdouble radius = hypot(x, y), bore = MIN(radius - 9, MAX(fabs(y) - 1.5, fabs(x - 6) - 6));
  return BELT +
         130 * (blurred(radius - 29 - 2 * cos(24 * atan2(y, x)), edge) - blurred(bore, edge));
}

static gdouble disc_with_flat(gdouble x, gdouble y, gdouble edge) {
  return BELT + 130 * blurred(MAX(hypot(x, y) - 30, x - 28.8), edge);
}

static gdouble disc_with_faint_dot(gdouble x, gdouble y, gdouble edge) {
  return BELT + 130 * blurred(hypot(x, y) - 30, edge) - 16 * blurred(hypot(x - 22, y) - 2, edge);
}

static gdouble chip_with_faint_dot(gdouble x, gdouble y, gdouble edge) {
  return bar(x, y, edge) - 12 * blurred(hypot(x + 32, y + 12) - 2, edge);
}

/* The bolt holes leave six angles, of which a notch picks one. */
static gdouble flange(gdouble x, gdouble y, gdouble edge) {
  const gdouble radius = hypot(x, y), angle = remainder(atan2(y, x), G_PI / 3);
  const gdouble holes = MIN(hypot(radius * cos(angle) - 22, radius * sin(angle)) - 3.5, radius - 9);
  return BELT + 130 * blurred(MAX(radius - 31, -MIN(holes, hypot(x - 29, y - 11) - 1.5)), edge);
}

GST_START_TEST(a_small_feature_decides_at_every_near_symmetry) {
  g_autoptr(GRand) random = g_rand_new_with_seed(10);
  const Shape shapes[] = {keyed_gear, disc_with_flat, disc_with_faint_dot, chip_with_faint_dot,
                          flange};
  for (guint i = 0; i < G_N_ELEMENTS(shapes); i++) {
    g_autoptr(Rig) rig = rig_new("cllocate model=%s max-detections=3 expect=angle=-180..180",
                                 model_file(shapes[i], 2, 8));
    for (gint j = 0; j < 8; j++) {
      if (j == 4)
        rig_set(rig, "scale=0.1");
      g_autoptr(Picture) frame = belt_new(260, 260, 8);
      const Pose truth = random_pose(random, frame, j < 4 ? 2 : 1.84 + 0.1 * (j - 4));
      lay(frame, shapes[i], truth);
      expose(frame, random, 0.8, 0.1, 2);
      g_autoptr(GstStructure) result = locate(rig, frame, 1);
      assert_pose(detection_of(result, 0), truth, 0.1, 1);
      fail_unless_equals_string(gst_structure_get_string(result, "status"), "ok");
    }
  }
}
GST_END_TEST

GST_START_TEST(a_part_turned_beyond_the_search_is_not_found_at_another_angle) {
  g_autoptr(GRand) random = g_rand_new_with_seed(11);
  const struct {
    Shape shape;
    gdouble angle;
    guint count;
  } cases[] = {{chip_with_faint_dot, 4, 1},
               {chip_with_faint_dot, 184, 0},
               {bar, 184, 1},
               {flange, -7, 1},
               {flange, 62, 0},
               {washer, 90, 1}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("cllocate model=%s angle=10", model_file(cases[i].shape, 2, 8));
    g_autoptr(Picture) frame = belt_new(220, 170, 8);
    lay(frame, cases[i].shape, (Pose){110.3, 84.6, cases[i].angle, 2});
    expose(frame, random, 0.9, 0, 2);
    gst_structure_free(locate(rig, frame, cases[i].count));
  }
}
GST_END_TEST

GST_START_TEST(a_rule_on_the_angle_needs_the_mark) {
  g_autoptr(GRand) random = g_rand_new_with_seed(13);
  const struct {
    Shape model, part;
    gint angle;
    const gchar *status;
  } cases[] = {{dotted_bar, dotted_bar, 180, "ok"},
               {dotted_bar, bar, 180, "blind"},
               {dotted_bar, bar, 20, "ok"},
               {bar, bar, 180, "ok"},
               {keyed_washer, keyed_washer, 180, "ok"},
               {keyed_washer, washer, 180, "blind"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("cllocate model=%s angle=%d expect=angle=-180..180",
                                 model_file(cases[i].model, 1, 8), cases[i].angle);
    g_autoptr(Picture) frame = model_new(cases[i].part, 1, 8);
    expose(frame, random, 0.9, 0, 2);
    g_autoptr(GstStructure) result = locate(rig, frame, 1);
    fail_unless_equals_string(gst_structure_get_string(result, "status"), cases[i].status);
  }
}
GST_END_TEST

/* How much of a pixel these cover. */
static gdouble plain_disc(gdouble x, gdouble y, gint radius) {
  return blurred(hypot(x, y) - radius, 1.1);
}

static gdouble nut(gdouble x, gdouble y, gint radius) {
  const gdouble across = MAX(fabs(x), fabs(x) / 2 + fabs(y) * sqrt(0.75));
  return blurred(across - radius, 1.1) - plain_disc(x, y, radius / 2 + 1);
}

static gdouble square_with_hole(gdouble x, gdouble y, gint radius) {
  return blurred(fabs(x) - radius, 1.1) * blurred(fabs(y) - radius, 1.1) -
         plain_disc(x, y, radius / 2);
}

/* A tray of 4 x 4 parts, but for one, which touch in rows that are staggered or not. */
GST_START_TEST(touching_parts_are_all_found_and_none_in_the_gaps) {
  g_autoptr(GRand) random = g_rand_new_with_seed(12);
  static const struct {
    gdouble (*cover)(gdouble x, gdouble y, gint radius);
    gint radius, staggered;
    gint scale; /* per cent */
  } trays[] = {{plain_disc, 7, 1},      {plain_disc, 10, 1}, {plain_disc, 20, 1},
               {plain_disc, 24, 1},     {plain_disc, 36, 1}, {plain_disc, 20, 0},
               {plain_disc, 20, 1, 10}, {nut, 20, 1},        {square_with_hole, 16, 0}};
  for (guint i = 0; i < G_N_ELEMENTS(trays); i++) {
    const gint radius = trays[i].radius, staggered = trays[i].staggered;
    const gint half = radius + (trays[i].cover == nut ? 8 : 4);
    g_autoptr(Picture) model = belt_new(2 * half + 1, 2 * half + 1, 8);
    g_autoptr(Picture) frame = belt_new(9 * radius + 24, 8 * radius + 24, 8);
    FOR_EACH_PIXEL (model, x, y)
      PIXEL(model, x, y) += lround(130 * trays[i].cover(x - half, y - half, radius));
    Pose truth[16];
    for (gint j = 0; j < 16; j++) {
      const div_t slot = div(j, 4);
      truth[j] = (Pose){12.4 + radius * (1 + 2 * slot.rem + slot.quot % 2 * staggered),
                        11.7 + radius * (1 + slot.quot * (staggered ? sqrt(3) : 2))};
      FOR_EACH_PIXEL (frame, x, y)
        if (j != 9)
          PIXEL(frame, x, y) +=
              lround(130 * trays[i].cover(x - truth[j].cx, y - truth[j].cy, radius));
    }
    expose(frame, random, 0.9, 0.1, 2);
    picture_save(model, scratch_path("disc.pgm"));
    g_autoptr(Rig) rig = rig_new("cllocate model=%s max-detections=32 scale=%de-2",
                                 scratch_path("disc.pgm"), trays[i].scale);
    g_autoptr(GstStructure) result = locate(rig, frame, 15);
    for (gint j = 0; j < 16; j++) {
      gint found = 0;
      for (gint k = 0; k < 15; k++) {
        const Pose pose = pose_of(detection_of(result, k));
        found += hypot(pose.cx - truth[j].cx, pose.cy - truth[j].cy) < 0.25;
      }
      fail_unless(found == (j != 9), "part %d of tray %u is found %d times", j, i, found);
    }
  }
}
GST_END_TEST

GST_START_TEST(the_best_of_many_small_parts_come_first) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  const gint across = 12, count = across * 9;
  g_autoptr(Picture) frame = belt_new(36 * across + 6, 36 * count / across + 6, 8);
  g_autofree Pose *truth = g_new(Pose, count);
  for (gint i = 0; i < count; i++) {
    const div_t slot = div(i, across);
    truth[i] = (Pose){20.3 + 36 * slot.rem, 20.6 + 36 * slot.quot, 47 * i, 0.33};
    lay(frame, bracket, truth[i]);
  }
  expose(frame, random, 1, 0, 3);

  g_autoptr(Rig) rig =
      rig_new("cllocate model=%s max-detections=%d", model_file(bracket, 0.33, 8), 2 * count);
  g_autoptr(GstStructure) all = locate(rig, frame, count);
  for (gint i = 0; i < count; i++) {
    const GstStructure *part = detection_of(all, i);
    const gint slot =
        (gint)(number_of(part, "cy") / 36) * across + (gint)(number_of(part, "cx") / 36);
    assert_pose(part, truth[slot], 0.1, 0.5);
    truth[slot].cx = -100;
    fail_if(i && number_of(part, "score") > number_of(detection_of(all, i - 1), "score"));
  }
  g_autoptr(GstStructure) again = locate(rig, frame, count);
  fail_unless(gst_structure_is_equal(all, again));

  rig_set(rig, "max-detections=%d", count / 2);
  g_autoptr(GstStructure) best = locate(rig, frame, count / 2);
  assert_pose(detection_of(best, 0), pose_of(detection_of(all, 0)), 0, 0);
  fail_if(gst_structure_has_field(best, "broken"));

  rig_set(rig, "expect=count=%d", count / 2);
  g_autoptr(GstStructure) too_many = locate(rig, frame, count / 2);
  fail_unless_equals_int(array_length(too_many, "broken"), 1);
}
GST_END_TEST

GST_START_TEST(parts_that_lie_across_each_other_are_both_found) {
  const gdouble size = 2;
  g_autoptr(Picture) frame = belt_new(140 * size, 120 * size, 8);
  lay(frame, hook, (Pose){62 * size, 56 * size, 3, size});
  lay(frame, hook, (Pose){77 * size, 64 * size, 22, size});
  g_autoptr(Rig) rig = rig_new("cllocate model=%s max-detections=5", model_file(hook, size, 8));
  g_autoptr(GstStructure) both = locate(rig, frame, 2);
  const gint first = number_of(detection_of(both, 0), "cx") > 70 * size;
  assert_pose(detection_of(both, first), (Pose){62 * size, 56 * size, 3, 1}, 0.2, 0.3);
  assert_pose(detection_of(both, !first), (Pose){77 * size, 64 * size, 22, 1}, 0.2, 0.3);

  rig_set(rig, "overlap=0.3");
  gst_structure_free(locate(rig, frame, 1));
}
GST_END_TEST

GST_START_TEST(angle_and_roi_limit_the_search) {
  const Pose left = {25.2, 26.7, 0, 0.4}, right = {75.6, 24.1, -40, 0.4};
  g_autoptr(Picture) frame = belt_new(102, 52, 8);
  lay(frame, bracket, left);
  lay(frame, bracket, right);
  g_autoptr(Rig) rig =
      rig_new("cllocate model=%s max-detections=2 angle=40", model_file(bracket, 0.4, 8));
  gst_structure_free(locate(rig, frame, 2));

  rig_set(rig, "roi=49,1,53,50");
  g_autoptr(GstStructure) inside = locate(rig, frame, 1);
  assert_pose(detection_of(inside, 0), right, 0.05, 0.2);
  rig_set(rig, "angle=36");
  gst_structure_free(locate(rig, frame, 0));

  rig_set(rig, "angle=0 roi=0,0,102,52");
  g_autoptr(GstStructure) upright = locate(rig, frame, 1);
  assert_pose(detection_of(upright, 0), left, 0.05, 0);
}
GST_END_TEST

static void save_with_alpha(const Picture *grey, const Picture *alpha, const gchar *path) {
  g_autoptr(GByteArray) rgba = g_byte_array_new();
  FOR_EACH_PIXEL (grey, x, y) {
    const guint8 value = PIXEL(grey, x, y);
    g_byte_array_append(rgba, (guint8[]){value, value, value, PIXEL(alpha, x, y)}, 4);
  }
  write_file(path, (const gchar *)rgba->data, rgba->len);
  g_autoptr(GstElement) pipeline = pipeline_new(
      "filesrc location=%s ! rawvideoparse format=rgba width=%d height=%d ! pngenc ! filesink "
      "location=%s.png",
      path, grey->width, grey->height, path);
  pipeline_run(pipeline);
}

GST_START_TEST(masked_and_transparent_pixels_are_no_part_of_it) {
  g_autoptr(Picture) model = model_new(bracket, 0.6, 8), mask = picture_new(60, 42, 8, 255);
  picture_fill(mask, 36, 0, 24, 42, 0);
  FOR_EACH_PIXEL (model, x, y)
    if (!PIXEL(mask, x, y))
      PIXEL(model, x, y) = (x / 4 + y / 4) % 2 * 255;
  const gchar *grey = scratch_path("chequered.pgm"), *mask_path = scratch_path("mask.pgm");
  picture_save(model, grey);
  picture_save(mask, mask_path);
  save_with_alpha(model, mask, scratch_path("clear"));

  const Pose truth = {37.3, 35.8, 180, 0.6};
  g_autoptr(Picture) frame = belt_new(74, 60, 8);
  lay(frame, bracket, truth);
  g_autoptr(Rig) masked = rig_new("cllocate model=%s model-mask=%s", grey, mask_path);
  g_autoptr(Rig) clear = rig_new("cllocate model=%s", scratch_path("clear.png"));
  for (gint i = 0; i < 2; i++) {
    g_autoptr(GstStructure) result = locate(i ? clear : masked, frame, 1);
    assert_pose(detection_of(result, 0), truth, 0.05, 0.1);
    assert_number(detection_of(result, 0), "width", 36);
    fail_unless(number_of(detection_of(result, 0), "score") > 0.97);
  }
}
GST_END_TEST

/* `settings` must keep the element from starting, or from taking its first frame. */
#define assert_unusable(settings, ...)                                                             \
  G_STMT_START {                                                                                   \
    g_autofree gchar *text = settings;                                                             \
    g_autoptr(GstElement) pipeline = pipeline_new(                                                 \
        "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=120,height=64 ! cllocate %s " \
        "! fakesink",                                                                              \
        text);                                                                                     \
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);                                       \
    assert_error(bus, __VA_ARGS__, NULL);                                                          \
  }                                                                                                \
  G_STMT_END

GST_START_TEST(unusable_models_are_refused) {
  const gchar *large = model_file(bracket, 1, 8), *small = model_file(bracket, 0.4, 8);
  const gchar *flat = scratch_path("flat.pgm"), *black = scratch_path("black.pgm");
  g_autoptr(Picture) belt = belt_new(40, 28, 8), nothing = picture_new(40, 28, 8, 0);
  PIXEL(belt, 9, 9)++;
  picture_save(belt, flat);
  picture_save(nothing, black);

  assert_unusable(g_strdup(""), "no model");
  assert_unusable(g_strdup_printf("model=%s expect=scale=0.99..1.01", small), "scale is 0");
  assert_unusable(g_strdup_printf("model=%s angle=0 expect=angle=-1..1", small), "angle is 0");
  assert_unusable(g_strdup("model=missing.png"), "missing.png");
  assert_unusable(g_strdup_printf("model=%s", flat), flat, "no contrast");
  assert_unusable(g_strdup_printf("model=%s model-mask=%s", small, black), "no contrast");
  assert_unusable(g_strdup_printf("model=%s", large), "100x70", "120x64");
  assert_unusable(g_strdup_printf("model=%s roi=4,4,30,26", small), "40x28", "30x26");
  assert_unusable(g_strdup_printf("model=%s model-mask=%s", large, black), "100x70", "40x28");
}
GST_END_TEST

GST_START_TEST(a_model_that_goes_wrong_while_playing_makes_it_blind) {
  const gchar *good = model_file(bracket, 0.4, 8);
  g_autoptr(Rig) rig = rig_new("cllocate model=%s", good);
  g_autoptr(Picture) frame = model_new(bracket, 0.4, 8);
  gst_structure_free(locate(rig, frame, 1));

  rig_set(rig, "model=%s", model_file(bracket, 1, 8));
  g_autoptr(GstStructure) blind = locate(rig, frame, 0);
  fail_unless_equals_string(gst_structure_get_string(blind, "status"), "blind");

  rig_set(rig, "model=%s", good);
  g_autoptr(GstStructure) mended = locate(rig, frame, 1);
  assert_pose(detection_of(mended, 0), (Pose){19.5, 13.5, 0, 1}, 0.01, 0.03);
  assert_number(detection_of(mended, 0), "cut", FALSE);
}
GST_END_TEST

/* The model is mostly grain, and its few edges are also those of the bar with a bright neighbour.
 */
GST_START_TEST(a_plain_pattern_scores_well_and_beats_one_with_more_in_it) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(Picture) model = picture_noise(random, 60, 44, 8, 140, 160);
  g_autoptr(Picture) frame = picture_noise(random, 200, 70, 8, 140, 160);
  picture_fill(model, 12, 19, 36, 6, 40);
  picture_fill(frame, 30, 30, 36, 6, 40);
  picture_fill(frame, 130, 30, 36, 6, 40);
  picture_fill(frame, 130, 43, 36, 8, 255);
  const gchar *path = scratch_path("plain.pgm");
  picture_save(model, path);
  g_autoptr(Rig) rig = rig_new("cllocate model=%s max-detections=2", path);
  g_autoptr(GstStructure) result = locate(rig, frame, 2);
  const GstStructure *best = detection_of(result, 0), *other = detection_of(result, 1);
  fail_unless(hypot(number_of(best, "cx") - 47.5, number_of(best, "cy") - 32.5) < 0.2);
  fail_unless(number_of(best, "score") > 0.9 &&
                  number_of(other, "score") < number_of(best, "score") - 0.05,
              "scores of %f and %f", number_of(best, "score"), number_of(other, "score"));
}
GST_END_TEST

SUITE("locate", TEST(poses_are_exact_under_changed_light),
      TEST(a_detection_has_the_pose_and_the_box), TEST(a_part_is_found_with_a_fifth_covered),
      TEST(finding_nothing_fails), TEST(a_plain_pattern_scores_well_and_beats_one_with_more_in_it),
      TEST(a_symmetric_part_is_found_once), TEST(a_small_mark_settles_the_angle),
      TEST(a_small_feature_decides_at_every_near_symmetry),
      TEST(a_part_turned_beyond_the_search_is_not_found_at_another_angle),
      TEST(touching_parts_are_all_found_and_none_in_the_gaps),
      TEST(a_rule_on_the_angle_needs_the_mark), TEST(the_best_of_many_small_parts_come_first),
      TEST(parts_that_lie_across_each_other_are_both_found), TEST(angle_and_roi_limit_the_search),
      TEST(masked_and_transparent_pixels_are_no_part_of_it), TEST(unusable_models_are_refused),
      TEST(a_model_that_goes_wrong_while_playing_makes_it_blind))
