/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clabsdiff in colour. */
#include "parts.h"

typedef struct {
  Picture *planes[3];
} Colour;

static void colour_clear(Colour *colour) {
  for (gint i = 0; i < 3; i++)
    g_free(colour->planes[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Colour, colour_clear)

static Colour noise(GRand *random, gint width, gint height) {
  Colour colour;
  for (gint i = 0; i < 3; i++)
    colour.planes[i] = picture_noise(random, width, height, 8, 30, 220);
  return colour;
}

static void fill(Colour *colour, gint x, gint y, gint width, gint height, guint rgb) {
  for (gint i = 0; i < 3; i++)
    picture_fill(colour->planes[i], x, y, width, height, (gint)(rgb >> (16 - 8 * i) & 255));
}

static const gchar *save(const Colour *colour) {
  const Picture *red = colour->planes[0];
  g_autoptr(GString) file = g_string_new(NULL);
  g_string_printf(file, "P6 %d %d 255\n", red->width, red->height);
  FOR_EACH_PIXEL (red, x, y)
    for (gint i = 0; i < 3; i++)
      g_string_append_c(file, (gchar)PIXEL(colour->planes[i], x, y));
  return scratch_file("good.ppm", file->str, (gssize)file->len);
}

/* As BGRx, or through a Bayer filter. */
static GstFlowReturn push(Rig *rig, const Colour *colour, gboolean bayer) {
  const Picture *red = colour->planes[0];
  g_autofree gchar *caps = g_strdup_printf(
      "%s,width=%d,height=%d,framerate=0/1",
      bayer ? "video/x-bayer,format=rggb" : "video/x-raw,format=BGRx", red->width, red->height);
  if (!gst_pad_has_current_caps(rig->harness->srcpad))
    gst_harness_set_src_caps_str(rig->harness, caps);
  const gsize stride = bayer ? GST_ROUND_UP_4(red->width) : 4 * red->width;
  guint8 *data = g_malloc0(stride * red->height);
  FOR_EACH_PIXEL (red, x, y)
    for (gint i = 0; i < (bayer ? 1 : 3); i++)
      data[y * stride + (bayer ? x : 4 * x + 2 - i)] =
          PIXEL(colour->planes[bayer ? x % 2 + y % 2 : i], x, y);
  return gst_harness_push(rig->harness, gst_buffer_new_wrapped(data, stride * red->height));
}

static GstBuffer *process(Rig *rig, const Colour *colour, gboolean bayer) {
  fail_unless_equals_int(push(rig, colour, bayer), GST_FLOW_OK);
  return gst_harness_pull(rig->harness);
}

static void assert_colour_result(Rig *rig, const Colour *in, const gchar *status, gint count) {
  g_autoptr(GstBuffer) buffer = process(rig, in, FALSE);
  fail_unless_equals_string(gst_structure_get_string(result_of(buffer, 0), "status"), status);
  assert_number(result_of(buffer, 0), "count", count);
}

typedef struct {
  gint first, last; /* plane */
  gint sign;        /* of the deviations that count, or 0 */
  gint tolerance, right, down;
} Way;

/* The band runs between two frames. */
static void assert_map(Rig *rig, const Colour *in, const Colour *one, const Colour *other,
                       Way way) {
  g_autoptr(Picture) expected = picture_new(in->planes[0]->width, in->planes[0]->height, 8, 0);
  FOR_EACH_PIXEL (expected, x, y) {
    const gint u = x - way.right;
    const gint v = y - way.down;
    for (gint i = way.first; i <= way.last && u >= 0 && v >= 0; i++) {
      gint low = 255;
      gint high = 0;
      for (gint row = v - way.tolerance; row <= v + way.tolerance; row++)
        for (gint column = u - way.tolerance; column <= u + way.tolerance; column++) {
          const gint a = picture_at(one->planes[i], column, row);
          const gint b = picture_at(other->planes[i], column, row);
          low = MIN(low, MIN(a, b));
          high = MAX(high, MAX(a, b));
        }
      const gint off = PIXEL(in->planes[i], x, y) - CLAMP(PIXEL(in->planes[i], x, y), low, high);
      PIXEL(expected, x, y) = MAX(PIXEL(expected, x, y), way.sign ? way.sign * off : ABS(off));
    }
  }
  g_autoptr(GstBuffer) buffer = process(rig, in, FALSE);
  g_autoptr(Picture) actual = rig_picture(rig, buffer);
  assert_same_picture(actual, expected, "the map");
}

GST_START_TEST(the_map_is_the_largest_of_the_channels) {
  static const gchar *const polarities[] = {"dark", "both", "bright"};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_auto(Colour) good = noise(random, scaled(83, 19), scaled(37, 5));
  g_autoptr(Rig) file = rig_new("clabsdiff channel=all reference=%s", save(&good));
  for (gint i = 0; i < scaled(6, 4); i++) {
    g_auto(Colour) in = noise(random, good.planes[0]->width, good.planes[0]->height);
    const Way way = {0, 2, i % 3 - 1, i / 3};
    g_autoptr(Rig) previous = rig_new("clabsdiff channel=all");
    assert_colour_result(previous, &good, "learning", 0);
    for (gint j = 0; j < 2; j++) {
      rig_set(j ? file : previous, "polarity=%s edge-tolerance=%d", polarities[i % 3],
              way.tolerance);
      assert_map(j ? file : previous, &in, &good, &good, way);
    }
  }
}
GST_END_TEST;

GST_START_TEST(a_picture_is_reduced_as_the_stream_is) {
  static const gchar *const channels[] = {"red", "green", "blue", "luma", "distance color=#40c080"};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_auto(Colour) good = noise(random, 21, 6);
  g_auto(Colour) in = noise(random, 21, 6);
  g_autoptr(Rig) rig = rig_new("clabsdiff channel=all threshold=0 reference=%s", save(&good));
  for (gint i = 0; i < (gint)G_N_ELEMENTS(channels); i++) {
    rig_set(rig, "channel=%s", channels[i]);
    assert_colour_result(rig, &good, "ok", 0);
    if (i < 3)
      assert_map(rig, &in, &good, &good, (Way){i, i});
  }
}
GST_END_TEST;

GST_START_TEST(a_second_stream_is_reduced_as_the_stream_is) {
  static const gchar *const cases[][3] = {
      {"auto", "video/x-raw,format=RGB", "video/x-raw,format=BGRx"},
      {"blue", "video/x-raw,format=I420", "video/x-raw,format=I420"},
      {"all", "video/x-bayer,format=grbg", "video/x-bayer,format=grbg"}};
  for (gint i = 0; i < 2 * (gint)G_N_ELEMENTS(cases); i++) {
    const gchar *const *c = cases[i / 2];
    g_autoptr(GstElement) pipeline =
        pipeline_new("videotestsrc num-buffers=3 pattern=red ! %s,width=20,height=6 ! clabsdiff "
                     "name=diff channel=%s "
                     "frames-in-flight=2 ! appsink name=end videotestsrc pattern=%s ! "
                     "%s,width=20,height=6 ! diff.reference",
                     c[1], c[0], i % 2 ? "blue" : "red", c[2]);
    g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
    fail_unless_equals_string(gst_structure_get_string(result_of(buffers->pdata[2], 0), "status"),
                              "ok");
    assert_number(result_of(buffers->pdata[2], 0), "flagged-pixels", i % 2 * 20 * 6);
  }
}
GST_END_TEST;

GST_START_TEST(all_planes_have_one_shift) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_auto(Colour) good = noise(random, scaled(90, 24), scaled(50, 20));
  picture_fill(good.planes[1], 0, 0, 90, 50, 100);
  g_auto(Colour) in = {{part_moved(good.planes[0], 2, 1), part_moved(good.planes[1], 2, 1),
                        part_moved(good.planes[2], 2, 1)}};
  g_autoptr(Rig) rig =
      rig_new("clabsdiff channel=all align=2 flex=2 reference=%s roi=6,6,12,8", save(&good));
  assert_colour_result(rig, &in, "ok", 0);
  fill(&in, 10, 8, 3, 3, 0x00ff00);
  assert_colour_result(rig, &in, "ok", 1);
  rig_set(rig, "flex=0");
  assert_map(rig, &in, &good, &good, (Way){0, 2, .right = 2, .down = 1});
}
GST_END_TEST;

/* Both colours have a luma of 105. */
GST_START_TEST(another_colour_of_the_same_brightness_fails) {
  static const gchar *const settings[] = {"channel=luma", "", "channel=all normalize=true",
                                          "channel=all shadows=true adapt=0.1"};
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_auto(Colour) cap = noise(random, 24, 16);
  for (gint i = 0; i < 2 * (gint)G_N_ELEMENTS(settings); i++) {
    g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=1 min-width=3 %s", settings[i / 2]);
    fill(&cap, 0, 0, 24, 16, 0x965555);
    gst_buffer_unref(process(rig, &cap, i % 2));
    for (gint whole = 0; whole < 2; whole++) {
      fill(&cap, whole ? 0 : 6, whole ? 0 : 4, whole ? 24 : 8, whole ? 16 : 8, 0x506e96);
      g_autoptr(GstBuffer) buffer = process(rig, &cap, i % 2);
      assert_number(result_of(buffer, 0), "count", i >= 2);
    }
  }
}
GST_END_TEST;

/* A sharp disc on grey. Its two colours have a luma of 105. */
static Colour cap_of(guint rgb) {
  Colour cap = {
      {picture_new(24, 16, 8, 180), picture_new(24, 16, 8, 180), picture_new(24, 16, 8, 180)}};
  FOR_EACH_PIXEL (cap.planes[0], x, y)
    if ((x - 11) * (x - 11) + (y - 7) * (y - 7) < 40)
      fill(&cap, x, y, 1, 1, rgb);
  return cap;
}
#define RED_CAP 0xe63434
#define BLUE_CAP 0x286df0

GST_START_TEST(a_colour_picture_is_compared_in_colour_in_any_format) {
  static const gchar *const formats[] = {"I420", "YUY2", "NV12,colorimetry=bt709", "Y444", "RGB"};
  g_auto(Colour) good = cap_of(RED_CAP);
  g_auto(Colour) bad = cap_of(BLUE_CAP);
  for (gint i = 0; i <= scaled(G_N_ELEMENTS(formats), 0); i++) {
    const gboolean bayer = i == G_N_ELEMENTS(formats);
    g_autoptr(Rig) rig =
        bayer ? rig_new("clabsdiff reference=%s", save(&good))
              : rig_new("videoconvert ! video/x-raw,format=%s ! clabsdiff reference=%s", formats[i],
                        save(&good));
    for (gint wrong = 0; wrong < 2; wrong++) {
      g_autoptr(GstBuffer) buffer = process(rig, wrong ? &bad : &good, bayer);
      fail_unless_equals_string(gst_structure_get_string(result_of(buffer, 0), "status"), "ok");
      fail_unless(number_of(result_of(buffer, 0), "count") == wrong, "format %d, cap %d", i, wrong);
    }
  }
}
GST_END_TEST;

GST_START_TEST(a_colour_picture_of_16_bits_is_reduced) {
  g_auto(Colour) good = cap_of(RED_CAP);
  g_auto(Colour) bad = cap_of(BLUE_CAP);
  g_autoptr(GString) file = g_string_new("P3 24 16 65535\n");
  FOR_EACH_PIXEL (good.planes[0], x, y)
    for (gint i = 0; i < 3; i++)
      g_string_append_printf(file, "%d\n", 257 * PIXEL(good.planes[i], x, y));
  g_autoptr(Rig) rig =
      rig_new("clabsdiff threshold=0 reference=%s", scratch_file("deep.ppm", file->str, -1));
  assert_colour_result(rig, &good, "ok", 0);
  assert_colour_result(rig, &bad, "ok", 1);
}
GST_END_TEST;

GST_START_TEST(a_colour_reference_cannot_judge_grey_frames) {
  g_auto(Colour) good = cap_of(RED_CAP);
  g_autoptr(Picture) grey = picture_copy(good.planes[1]);
  FOR_EACH_PIXEL (grey, x, y)
    PIXEL(grey, x, y) = PIXEL(grey, x, y) == 180 ? 180 : 105;
  g_autoptr(Rig) file = rig_new("clabsdiff reference=%s", save(&good));
  assert_blind(file, grey, "The reference is in colour");
  rig_set(file, "channel=luma");
  assert_result(file, grey, "ok", 0);

  g_autoptr(Rig) learner = rig_new("clabsdiff learn-frames=1");
  assert_colour_result(learner, &good, "learning", 0);
  assert_blind(learner, grey, "The reference is in colour");

  g_auto(Colour) tinted = cap_of(0x6b6968);
  g_autoptr(Rig) saved_as_colour = rig_new("clabsdiff reference=%s", save(&tinted));
  assert_result(saved_as_colour, grey, "ok", 0);
}
GST_END_TEST;

GST_START_TEST(colour_is_learned_in_place_of_a_grey_file) {
  g_auto(Colour) good = cap_of(RED_CAP);
  g_auto(Colour) bad = cap_of(BLUE_CAP);
  g_auto(Colour) grey = cap_of(0x696969);
  g_autoptr(Rig) rig = rig_with_reference(grey.planes[0], "");
  assert_colour_result(rig, &good, "ok", 0);
  g_signal_emit_by_name(rig->element, "learn");
  assert_colour_result(rig, &good, "learning", 0);
  assert_colour_result(rig, &good, "ok", 0);
  assert_colour_result(rig, &bad, "ok", 1);
}
GST_END_TEST;

/* With two frames and sigma=1, the band runs from one to the other. */
GST_START_TEST(what_is_learned_keeps_its_channel) {
  static const struct {
    const gchar *channel, *rival;
    guint32 view, planes;
  } cases[] = {{"all", "green", 5, 3},
               {"red", "blue", 1, 1},
               {"luma", "all", 0, 1},
               {"distance color=#102030", "distance color=#102031", 0x10203004, 1}};
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_auto(Colour) one = noise(random, 19, 5);
  g_auto(Colour) other = noise(random, 19, 5);
  g_auto(Colour) in = noise(random, 19, 5);
  const gchar *path = scratch_path("colour.ref");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) learner = rig_new(
        "clabsdiff learn-frames=2 sigma=1 channel=%s save-reference=%s", cases[i].channel, path);
    assert_colour_result(learner, &one, "learning", 0);
    assert_colour_result(learner, &other, "learning", 0);
    rig_set(learner, "channel=%s", cases[i].rival);
    assert_colour_result(learner, &one, "blind", 0);
    rig_set(learner, "channel=%s", cases[i].channel);
    assert_colour_result(learner, &one, "ok", 0);

    gsize size = 0;
    g_autofree gchar *data = read_file(path, &size);
    fail_unless_equals_int(GST_READ_UINT32_LE(data + 8), 2);
    fail_unless_equals_int(GST_READ_UINT32_LE(data + 28), cases[i].view);
    fail_unless_equals_int(size, 64 + 12 * 19 * 5 * cases[i].planes);

    g_autoptr(Rig) loader = rig_new("clabsdiff sigma=1 reference=%s", path);
    assert_colour_result(loader, &other, "ok", 0);
    if (i < 2)
      assert_map(loader, &in, &one, &other, (Way){0, i ? 0 : 2});
    g_autoptr(Rig) rival = rig_new("clabsdiff channel=%s reference=%s", cases[i].rival, path);
    g_autoptr(GstCaps) caps =
        gst_caps_from_string("video/x-raw,format=BGRx,width=19,height=5,framerate=0/1");
    gst_harness_push_event(rival->harness, gst_event_new_caps(caps));
    assert_error(rival->bus, "was learned with channel=", cases[i].channel, cases[i].rival, NULL);
  }
}
GST_END_TEST;

SUITE("absdiff-channels", TEST(the_map_is_the_largest_of_the_channels),
      TEST(a_picture_is_reduced_as_the_stream_is),
      TEST(a_second_stream_is_reduced_as_the_stream_is), TEST(all_planes_have_one_shift),
      TEST(another_colour_of_the_same_brightness_fails),
      TEST(a_colour_picture_is_compared_in_colour_in_any_format),
      TEST(a_colour_picture_of_16_bits_is_reduced),
      TEST(a_colour_reference_cannot_judge_grey_frames),
      TEST(colour_is_learned_in_place_of_a_grey_file), TEST(what_is_learned_keeps_its_channel))
