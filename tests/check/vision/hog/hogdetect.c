/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "expect-hog.h"
#include "support.h"

#define EVERY_WINDOW "grouping=none threshold=-1000 max-detections=100000"
#define TOLERANCE 0.002

/* These two share their kernels. */
static const HogShape small = {{24, 32}, {16, 16}, {8, 8}, {8, 8}, 9, TRUE, FALSE, 4, 0.2};
static const HogShape upright = {{64, 128}, {16, 16}, {8, 8}, {8, 8}, 9, TRUE, FALSE, 4, 0.2};

static Rig *rig_with(const HogModel *model, const gchar *settings) {
  static gint serial;
  g_autofree gchar *name = g_strdup_printf("model-%d", serial++);
  const gchar *path = scratch_path(name);
  hog_model_save(model, path);
  return rig_new("clhogdetect model=%s %s", path, settings);
}

static GstStructure *inspect(Rig *rig, const Picture *picture) {
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  return gst_structure_copy(result_of(buffer, 0));
}

static guint length_of(const GstStructure *result) {
  return array_length(result, "detections");
}

static gdouble score_of(const GstStructure *result, guint index) {
  return number_of(detection_of(result, index), "score");
}

static GstVideoRectangle box_of(const GstStructure *result, guint index) {
  const GstStructure *found = detection_of(result, index);
  return (GstVideoRectangle){(gint)number_of(found, "x"), (gint)number_of(found, "y"),
                             (gint)number_of(found, "width"), (gint)number_of(found, "height")};
}

static gboolean same_detection(const GstStructure *a, guint in_a, const GstStructure *b,
                               guint in_b) {
  const GstVideoRectangle boxes[2] = {box_of(a, in_a), box_of(b, in_b)};
  return memcmp(&boxes[0], &boxes[1], sizeof boxes[0]) == 0 &&
         score_of(a, in_a) == score_of(b, in_b);
}

/* Returns how many windows a level has, each of which must be in the result with its score. */
static guint assert_level(const GstStructure *result, const HogModel *model, const Picture *picture,
                          gint white, gdouble scale, const gint stride[2]) {
  g_autoptr(Picture) level = picture_resized(picture, (gint)lrint(picture->width / scale),
                                             (gint)lrint(picture->height / scale));
  const gint *window = model->shape.window;
  GstVideoRectangle box = {0, 0, MIN((gint)lrint(window[0] * scale), picture->width),
                           MIN((gint)lrint(window[1] * scale), picture->height)};
  guint count = 0;
  for (gint y = 0; y + window[1] <= level->height; y += stride[1])
    for (gint x = 0; x + window[0] <= level->width; x += stride[0], count++) {
      box.x = MIN((gint)lrint(x * scale), picture->width - box.w);
      box.y = MIN((gint)lrint(y * scale), picture->height - box.h);
      guint i = 0;
      while (memcmp(&box, (GstVideoRectangle[]){box_of(result, i)}, sizeof box) != 0)
        i++;
      const gdouble expected = hog_score(model, level, white, x, y);
      fail_unless(fabs(score_of(result, i) - expected) < TOLERANCE,
                  "%d,%d at scale %g has %g, expected %g", x, y, scale, score_of(result, i),
                  expected);
    }
  return count;
}

static void assert_best_first(const GstStructure *result) {
  for (guint i = 1; i < length_of(result); i++)
    fail_unless(score_of(result, i - 1) >= score_of(result, i));
}

GST_START_TEST(scores_match_the_definition) {
  const HogShape shapes[] = {
      small,
      {{16, 20}, {16, 8}, {8, 3}, {8, 4}, 9, FALSE, TRUE, 2.5, 0.35},
      {{15, 9}, {9, 5}, {3, 2}, {3, 5}, 4, TRUE, TRUE, 3, 0.2},
      {{19, 12}, {12, 12}, {7, 1}, {4, 4}, 11, FALSE, FALSE, 100, 2},
  };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (guint i = 0; i < G_N_ELEMENTS(shapes); i++) {
    const HogShape *shape = &shapes[i];
    g_autoptr(HogModel) model = hog_model_random(random, shape);
    g_autoptr(Rig) rig = rig_with(model, EVERY_WINDOW " max-levels=1");
    for (gint round = 0; round < scaled(4, 1); round++) {
      const gint stride[2] = {shape->block_stride[0] * (1 + round % 2),
                              shape->block_stride[1] * (1 + round)};
      g_autoptr(Picture) picture =
          picture_noise(random, shape->window[0] + g_rand_int_range(random, 0, scaled(200, 12)),
                        shape->window[1] + g_rand_int_range(random, 0, scaled(30, 4)), 8, 0,
                        round == 1 ? 3 : 255);
      picture_fill(picture, 5, 4, 20, 9, 255);
      rig->padding = g_rand_int_range(random, 0, 9);
      rig_set(rig, "stride=%dx%d", stride[0], stride[1]);
      g_autoptr(GstStructure) result = inspect(rig, picture);
      fail_unless_equals_int(assert_level(result, model, picture, 255, 1, stride),
                             length_of(result));
      assert_best_first(result);
    }
  }
}
GST_END_TEST

GST_START_TEST(every_level_is_scanned) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(HogModel) model = hog_model_random(random, &small);
  g_autoptr(Picture) picture = picture_noise(random, scaled(171, 37), scaled(90, 43), 8, 0, 255);
  g_autoptr(Rig) rig = rig_with(model, EVERY_WINDOW " scale-step=1.3");
  for (gint levels = 64; levels > 1; levels /= scaled(32, 64)) {
    rig_set(rig, "max-levels=%d", levels);
    g_autoptr(GstStructure) result = inspect(rig, picture);
    guint count = 0;
    for (gint i = 0; i < MIN(levels, 5); i++)
      count += assert_level(result, model, picture, 255, pow(1.3, i), small.block_stride);
    fail_unless_equals_int(length_of(result), count);
  }
}
GST_END_TEST

GST_START_TEST(sixteen_bits_are_scaled_by_bit_depth) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(HogModel) model = hog_model_random(random, &small);
  g_autoptr(Rig) rig = rig_with(model, EVERY_WINDOW " scale-step=1.2 max-levels=2");
  for (gint depth = 16; depth >= scaled(12, 16); depth -= 4) {
    const gint white = (1 << depth) - 1;
    /* Contrast this low makes the scores depend on the scale. */
    g_autoptr(Picture) picture = picture_noise(random, 33, 40, 16, white - white / 20, white);
    rig_set(rig, "bit-depth=%d", depth == 16 ? depth : 0);
    g_autoptr(GstStructure) result = inspect(rig, picture);
    fail_unless_equals_int(assert_level(result, model, picture, white, 1, small.block_stride), 4);
    if (depth == 16)
      fail_unless_equals_int(assert_level(result, model, picture, white, 1.2, small.block_stride),
                             1);
  }
}
GST_END_TEST

GST_START_TEST(only_windows_that_fit_are_scanned) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(HogModel) model = hog_model_random(random, scaled(TRUE, FALSE) ? &upright : &small);
  const gint *window = model->shape.window;
  const gint cases[][3] = {{window[0] + 13, window[1] - 27, 0},
                           {window[0] - 1, window[1], 0},
                           {window[0], window[1], 1},
                           {1, 1, 0}};
  g_autoptr(Rig) rig = rig_with(model, "threshold=-1000");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) picture = picture_noise(random, cases[i][0], cases[i][1], 8, 0, 255);
    g_autoptr(GstStructure) result = inspect(rig, picture);
    assert_number(result, "hits", cases[i][2]);
    assert_number(result, "count", cases[i][2]);
    fail_unless_equals_string(gst_structure_get_string(result, "status"),
                              cases[i][2] ? "ok" : "blind");
  }

  g_autoptr(Picture) picture = picture_noise(random, window[0], window[1], 8, 0, 255);
  rig_set(rig, "min-hits=2");
  assert_blind(rig, picture, "min-hits is 2, but only 1 window");
  rig_set(rig, "min-hits=1 threshold=1e6");
  assert_blind(rig, picture, "cannot score above");
}
GST_END_TEST

GST_START_TEST(a_list_has_a_bias_or_not) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(HogModel) model = hog_model_random(random, &upright);
  g_autoptr(Picture) picture = picture_noise(random, 64, 128, 8, 0, 255);
  g_autoptr(Rig) rig = rig_new("clhogdetect threshold=-1000");
  const gchar *path = scratch_path("list");
  for (gint count = 3781; count >= 3780; count--) {
    hog_model_save_list(model, count, path);
    model->shape.gamma = count == 3781;
    rig_set(rig, "model=%s gamma=%s", path, model->shape.gamma ? "true" : "false");
    g_autoptr(GstStructure) result = inspect(rig, picture);
    assert_level(result, model, picture, 255, 1, upright.block_stride);
    model->weights[3780] = 0;
  }

  hog_model_save_list(model, 1621, scratch_path("short"));
  rig_set(rig, "model=%s", scratch_path("short"));
  assert_blind(rig, picture, "1621 weights, but a 64x128 window needs 3780");
  g_autoptr(Rig) wrong = rig_new("clhogdetect model=%s", scratch_path("short"));
  assert_refused(wrong, picture, scratch_path("short"), "1621", "3780");
  g_autoptr(Rig) fitting = rig_new(
      "clhogdetect " EVERY_WINDOW " max-levels=1 window=48x80 model=%s", scratch_path("short"));
  g_autoptr(GstStructure) result = inspect(fitting, picture);
  assert_number(result, "count", 3 * 7);
}
GST_END_TEST

GST_START_TEST(limits_only_remove_hits) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  g_autoptr(HogModel) model = hog_model_random(random, &small);
  g_autoptr(Picture) picture = picture_noise(random, scaled(230, 50), scaled(120, 50), 8, 0, 255);
  g_autoptr(Rig) rig = rig_with(model, EVERY_WINDOW " scale-step=1.2");
  g_autoptr(GstStructure) all = inspect(rig, picture);

  const gdouble threshold = score_of(all, length_of(all) * 9 / 10);
  const gint right = picture->width - 3;
  g_object_set(rig->element, "threshold", threshold, NULL);
  rig_set(rig, "roi=7,5,%d,%d min-size=25 max-size=45x0", right - 7, picture->height - 5);
  g_autoptr(GstStructure) some = inspect(rig, picture);
  guint count = 0;
  for (guint i = 0; i < length_of(all); i++) {
    const GstVideoRectangle box = box_of(all, i);
    if (score_of(all, i) > threshold && box.x >= 7 && box.y >= 5 && box.x + box.w <= right &&
        box.w >= 25 && box.w <= 45)
      fail_unless(same_detection(all, i, some, count++));
  }
  fail_unless(count > 0);
  fail_unless_equals_int(length_of(some), count);
}
GST_END_TEST

GST_START_TEST(the_best_are_kept_when_every_window_hits) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  const HogShape tiny = {{9, 5}, {9, 5}, {3, 1}, {3, 5}, 4, TRUE, TRUE, 3, 0.2};
  g_autoptr(HogModel) model = hog_model_random(random, &tiny);
  g_autoptr(Picture) picture = picture_noise(random, scaled(306, 96), scaled(204, 24), 8, 0, 255);
  g_autoptr(Rig) rig =
      rig_with(model, "grouping=none threshold=-1000 max-levels=1 max-detections=10");
  g_autoptr(GstStructure) best = inspect(rig, picture);
  assert_number(best, "count", scaled(100 * 200, 30 * 20));
  assert_number(best, "truncated", TRUE);
  fail_unless_equals_int(length_of(best), 10);

  gint better = 0;
  for (gint y = 0; y + 5 <= picture->height; y++)
    for (gint x = 0; x + 9 <= picture->width; x += 3)
      better += hog_score(model, picture, 255, x, y) > score_of(best, 9) + TOLERANCE;
  fail_unless(better <= 9);

  rig_set(rig, "grouping=nms");
  g_autoptr(GstStructure) grouped = inspect(rig, picture);
  assert_number(grouped, "hits", number_of(best, "count"));
  assert_number(grouped, "truncated", TRUE);
  fail_unless_equals_int(length_of(grouped), 10);

  /* All scores are the same on a blank frame. */
  picture_fill(picture, 0, 0, picture->width, picture->height, 90);
  rig_set(rig, "grouping=none");
  g_autoptr(GstStructure) tied = inspect(rig, picture);
  for (gint i = 0; i < 10; i++)
    fail_unless(box_of(tied, i).x == 3 * i && box_of(tied, i).y == 0);
}
GST_END_TEST

static gint shared_area(GstVideoRectangle a, GstVideoRectangle b) {
  return MAX(MIN(a.x + a.w, b.x + b.w) - MAX(a.x, b.x), 0) *
         MAX(MIN(a.y + a.h, b.y + b.h) - MAX(a.y, b.y), 0);
}

GST_START_TEST(groups_neither_overlap_nor_nest) {
  g_autoptr(GRand) random = g_rand_new_with_seed(8);
  g_autoptr(HogModel) model = hog_model_random(random, &small);
  g_autoptr(Picture) picture = picture_noise(random, scaled(300, 40), scaled(200, 36), 8, 0, 255);
  g_autoptr(Rig) rig = rig_with(model, EVERY_WINDOW " scale-step=1.2 label=bolt class-id=7");
  g_autoptr(GstStructure) all = inspect(rig, picture);
  g_object_set(rig->element, "threshold", score_of(all, length_of(all) / scaled(20, 2)), NULL);

  for (gint least = 1; least <= scaled(3, 1); least++) {
    const gdouble overlap = 0.15 * least;
    rig_set(rig, "grouping=nms min-hits=%d", least);
    g_object_set(rig->element, "overlap", overlap, NULL);
    g_autoptr(GstStructure) result = inspect(rig, picture);
    fail_unless(length_of(result) > 0);
    assert_number(result, "truncated", FALSE);
    assert_best_first(result);
    for (guint i = 0; i < length_of(result); i++) {
      const GstVideoRectangle a = box_of(result, i);
      fail_unless(a.x >= 0 && a.y >= 0 && a.x + a.w <= picture->width &&
                  a.y + a.h <= picture->height);
      fail_unless(number_of(detection_of(result, i), "hits") >= least);
      assert_number(detection_of(result, i), "class-id", 7);
      fail_unless_equals_string(gst_structure_get_string(detection_of(result, i), "label"), "bolt");
      for (guint k = 0; k < i; k++) {
        const GstVideoRectangle b = box_of(result, k);
        const gint shared = shared_area(a, b);
        fail_if(shared > overlap * (a.w * a.h + b.w * b.h - shared));
        fail_if(shared > 0.7 * MIN(a.w * a.h, b.w * b.h));
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(a_group_has_a_weighted_box_and_the_best_score) {
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(HogModel) model = hog_model_random(random, &small);
  g_autoptr(Picture) picture = picture_noise(random, 32, 32, 8, 0, 255);
  g_autoptr(Rig) rig = rig_with(model, "threshold=-1000 max-levels=1 min-hits=2");
  g_autoptr(GstStructure) result = inspect(rig, picture);
  const gdouble left = hog_score(model, picture, 255, 0, 0);
  const gdouble right = hog_score(model, picture, 255, 8, 0);
  assert_number(result, "count", 1);
  assert_number(detection_of(result, 0), "x", 4);
  assert_number(detection_of(result, 0), "width", 24);
  fail_unless(fabs(score_of(result, 0) - fmax(left, right)) < TOLERANCE);

  /* One hit clears this threshold by three times as much as the other. */
  g_object_set(rig->element, "threshold", fmin(left, right) - fabs(left - right) / 2, NULL);
  g_autoptr(GstStructure) uneven = inspect(rig, picture);
  assert_number(detection_of(uneven, 0), "x", left > right ? 2 : 6);

  rig_set(rig, "min-hits=3");
  g_autoptr(GstStructure) none = inspect(rig, picture);
  assert_number(none, "count", 0);
}
GST_END_TEST

typedef struct {
  Rig *rig;
  const Picture *picture;
  GstStructure *first;
} Repeater;

static gpointer count_differences(gpointer data) {
  const Repeater *repeater = data;
  gint differences = 0;
  for (gint i = 0; i < scaled(1000, 1); i++) {
    g_autoptr(GstStructure) result = inspect(repeater->rig, repeater->picture);
    differences += !gst_structure_is_equal(result, repeater->first);
  }
  return GINT_TO_POINTER(differences);
}

GST_START_TEST(two_models_at_once_repeat_exactly) {
  g_autoptr(GRand) random = g_rand_new_with_seed(10);
  g_autoptr(Picture) picture = picture_noise(random, scaled(56, 32), scaled(48, 32), 8, 0, 255);
  Repeater repeaters[2];
  for (gint i = 0; i < 2; i++) {
    g_autoptr(HogModel) model = hog_model_random(random, &small);
    Rig *rig =
        rig_with(model, i ? "threshold=-1000 scale-step=1.2" : EVERY_WINDOW " scale-step=1.2");
    repeaters[i] = (Repeater){rig, picture, inspect(rig, picture)};
    fail_unless(length_of(repeaters[i].first) > 0);
  }

  /* Oclgrind runs one kernel at a time, and is not thread-safe. */
  GThread *other =
      scaled(TRUE, FALSE) ? g_thread_new("other", count_differences, &repeaters[1]) : NULL;
  fail_if(count_differences(&repeaters[0]));
  fail_if(other ? g_thread_join(other) : count_differences(&repeaters[1]));
  for (gint i = 0; i < 2; i++) {
    rig_free(repeaters[i].rig);
    gst_structure_free(repeaters[i].first);
  }
}
GST_END_TEST

GST_START_TEST(bad_settings_name_their_cause) {
  const gchar *cases[][3] = {
      {"stride=12", "12x12", "8x8"},
      {"stride=8x4", "8x4", "8x8"},
      {"stride=wide", "stride", "wide"},
      {"window=64x", "window", "64x"},
      {"min-size=-3", "min-size", "-3"},
      {"min-size=100", "no window", "24x32"},
      {"max-size=20", "no window", "24x32"},
      {"roi=0,0,23,32", "no window", "24x32"},
      {"roi=0,0,33,32", "roi", "32x32"},
      {"model=", "no model", "clinspect-train"},
      {"model=/no/such.yml", "/no/such.yml", "cannot be read"},
  };
  g_autoptr(GRand) random = g_rand_new_with_seed(11);
  g_autoptr(HogModel) model = hog_model_random(random, &small);
  g_autoptr(Picture) picture = picture_new(32, 32, 8, 0);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_with(model, "");
    rig_set(rig, "%s", cases[i][0]);
    assert_refused(rig, picture, cases[i][1], cases[i][2]);
  }
}
GST_END_TEST

SUITE("hogdetect", TEST(scores_match_the_definition), TEST(every_level_is_scanned),
      TEST(sixteen_bits_are_scaled_by_bit_depth), TEST(only_windows_that_fit_are_scanned),
      TEST(a_list_has_a_bias_or_not), TEST(limits_only_remove_hits),
      TEST(the_best_are_kept_when_every_window_hits), TEST(groups_neither_overlap_nor_nest),
      TEST(a_group_has_a_weighted_box_and_the_best_score), TEST(two_models_at_once_repeat_exactly),
      TEST(bad_settings_name_their_cause))
