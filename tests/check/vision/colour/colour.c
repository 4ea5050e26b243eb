/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* "channel", and the formats that it lets in. */
#include <math.h>

#include "support.h"

/* With nothing acceptable but 0, its map is the channel itself. */
#define SHOW "clthreshold high=0 output=map detect=false color=#20c080"
static const gint wanted[3] = {0x20, 0xc0, 0x80};
static const gchar *const channels[] = {"red", "green", "blue", "distance", "luma"};

typedef struct {
  GstCaps *caps;
  GstBuffer *buffer;
  Picture *planes[4]; /* R, G, B, and the luma of a YUV frame */
} Frame;

static void frame_clear(Frame *frame) {
  gst_caps_unref(frame->caps);
  gst_buffer_unref(frame->buffer);
  for (gint i = 0; i < 4; i++)
    g_free(frame->planes[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frame, frame_clear)

static guint8 *random_bytes(GRand *random, gsize size) {
  guint8 *bytes = g_malloc(size);
  for (gsize i = 0; i < size; i++)
    bytes[i] = g_rand_int(random);
  return bytes;
}

/* The standard's formula, in doubles. */
static void yuv_to_rgb(const GstVideoInfo *info, gint *levels) {
  const gboolean hd = info->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709;
  const gboolean full = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  const gdouble kr = hd ? 0.2126 : 0.299;
  const gdouble kb = hd ? 0.0722 : 0.114;
  const gdouble y = full ? levels[0] / 255.0 : (levels[0] - 16) / 219.0;
  const gdouble r = y + 2 * (1 - kr) * (levels[2] - 128) / (full ? 255 : 224);
  const gdouble b = y + 2 * (1 - kb) * (levels[1] - 128) / (full ? 255 : 224);
  const gdouble rgb[] = {r, (y - kr * r - kb * b) / (1 - kr - kb), b};
  for (gint i = 0; i < 3; i++)
    levels[i] = (gint)CLAMP(lround(255 * rgb[i]), 0, 255);
}

/* With `padding` bytes after each row, and a meta that says so. */
static Frame raw_frame(GRand *random, const gchar *format, const gchar *colorimetry, gint width,
                       gint height, gint padding) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(format), width, height);
  if (colorimetry)
    gst_video_colorimetry_from_string(&info.colorimetry, colorimetry);
  Frame frame = {gst_video_info_to_caps(&info)};
  for (guint i = 0; padding && i < GST_VIDEO_INFO_N_PLANES(&info); i++) {
    info.offset[i] = i ? info.size : 0;
    info.stride[i] += padding;
    info.size = info.offset[i] + (gsize)info.stride[i] * height;
  }
  guint8 *bytes = random_bytes(random, info.size);
  frame.buffer = gst_buffer_new_wrapped(bytes, info.size);
  gst_buffer_add_video_meta_full(frame.buffer, 0, GST_VIDEO_INFO_FORMAT(&info), width, height,
                                 GST_VIDEO_INFO_N_PLANES(&info), info.offset, info.stride);

  for (gint i = 0; i < 3 + (colorimetry != NULL); i++)
    frame.planes[i] = picture_new(width, height, 8, 0);
  FOR_EACH_PIXEL (frame.planes[0], x, y) {
    gint levels[3];
    for (gint i = 0; i < 3; i++)
      levels[i] = bytes[GST_VIDEO_INFO_COMP_OFFSET(&info, i) +
                        (y >> info.finfo->h_sub[i]) * GST_VIDEO_INFO_COMP_STRIDE(&info, i) +
                        (x >> info.finfo->w_sub[i]) * GST_VIDEO_INFO_COMP_PSTRIDE(&info, i)];
    if (colorimetry) {
      PIXEL(frame.planes[3], x, y) = levels[0];
      yuv_to_rgb(&info, levels);
    }
    for (gint i = 0; i < 3; i++)
      PIXEL(frame.planes[i], x, y) = levels[i];
  }
  return frame;
}

static gint mirrored(gint position, gint length) {
  return position < 0 ? 1 : position < length ? position : length - 2;
}

/* Each colour is the pixel's own, or the rounded mean of that colour among its eight neighbours. */
static Frame bayer_frame(GRand *random, const gchar *order, gint width, gint height, gint stride) {
  guint8 *bytes = random_bytes(random, (gsize)stride * height);
  Frame frame = {gst_caps_new_simple("video/x-bayer", "format", G_TYPE_STRING, order, "width",
                                     G_TYPE_INT, width, "height", G_TYPE_INT, height, "framerate",
                                     GST_TYPE_FRACTION, 0, 1, NULL),
                 gst_buffer_new_wrapped(bytes, (gsize)stride * height)};
  for (gint i = 0; i < 3; i++) {
    frame.planes[i] = picture_new(width, height, 8, 0);
    FOR_EACH_PIXEL (frame.planes[i], x, y) {
      const gint reach = order[y % 2 * 2 + x % 2] != "rgb"[i];
      gint sum = 0;
      gint count = 0;
      for (gint v = y - reach; v <= y + reach; v++)
        for (gint u = x - reach; u <= x + reach; u++)
          if (order[(v & 1) * 2 + (u & 1)] == "rgb"[i]) {
            sum += bytes[mirrored(v, height) * stride + mirrored(u, width)];
            count++;
          }
      PIXEL(frame.planes[i], x, y) = (2 * sum + count) / (2 * count);
    }
  }
  return frame;
}

static gint expected_level(const Frame *frame, gint channel, gint x, gint y) {
  gint rgb[3];
  gint distance = 0;
  for (gint i = 0; i < 3; i++) {
    rgb[i] = PIXEL(frame->planes[i], x, y);
    distance = MAX(distance, ABS(rgb[i] - wanted[i]));
  }
  if (channel < 4)
    return channel < 3 ? rgb[channel] : distance;
  return frame->planes[3] ? PIXEL(frame->planes[3], x, y)
                          : (gint)floor(0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2] + 0.50001);
}

static GstBuffer *process(Rig *rig, const Frame *frame) {
  gst_harness_set_src_caps(rig->harness, gst_caps_ref(frame->caps));
  fail_unless_equals_int(gst_harness_push(rig->harness, gst_buffer_ref(frame->buffer)),
                         GST_FLOW_OK);
  return gst_harness_pull(rig->harness);
}

/* From YUV, a level within a hundredth of a tie may round the other way. */
static void check_channels(Rig *rig, const Frame *frame, const gchar *what) {
  for (gint channel = 0; channel < 5; channel++) {
    rig_set(rig, "channel=%s", channels[channel]);
    g_autoptr(GstBuffer) buffer = process(rig, frame);
    g_autoptr(Picture) out = rig_picture(rig, buffer);
    gint off = 0;
    FOR_EACH_PIXEL (out, x, y) {
      const gint error = ABS(PIXEL(out, x, y) - expected_level(frame, channel, x, y));
      fail_unless(error <= (frame->planes[3] && channel < 4), "%s, %s: %d off at %d,%d", what,
                  channels[channel], error, x, y);
      off += error;
    }
    fail_unless(off <= 1 + out->width * out->height / 100, "%s: %d pixels are off", what, off);
  }
}

GST_START_TEST(rgb_and_yuv_give_each_channel) {
  static const gchar *const formats[][2] = {{"RGB"},
                                            {"YUY2", "bt601"},
                                            {"BGR"},
                                            {"RGBx"},
                                            {"BGRx"},
                                            {"NV12", "bt709"},
                                            {"I420", "1:4:0:0"},
                                            {"Y42B", "bt601"},
                                            {"Y444", "bt709"},
                                            {"UYVY", "bt709"}};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Rig) rig = rig_new(SHOW " channel=luma");
  for (gint i = 0; i < scaled(2 * G_N_ELEMENTS(formats), 3); i++) {
    g_auto(Frame) frame = raw_frame(random, formats[i / 2][0], formats[i / 2][1],
                                    scaled(70, 18) + i % 2, scaled(20, 3) + i % 2, i % 2 * 5);
    check_channels(rig, &frame, formats[i / 2][0]);
  }
}
GST_END_TEST;

GST_START_TEST(each_bayer_order_is_interpolated) {
  static const gchar *const orders[] = {"rggb", "grbg", "gbrg", "bggr"};
  static const gint sizes[][3] = {{18, 6, 20}, {2, 2, 4}, {70, 37, 70}, {33, 18, 36}};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new(SHOW " channel=luma");
  for (gint i = 0; i < scaled(16, 2); i++) {
    const gint *size = sizes[i / 4];
    g_auto(Frame) frame = bayer_frame(random, orders[i % 4], size[0], size[1], size[2]);
    check_channels(rig, &frame, orders[i % 4]);
  }
}
GST_END_TEST;

/* The stride is in a meta, or only in the buffer's size; a meta's format may be ENCODED. */
GST_START_TEST(bayer_rows_may_have_any_padding) {
  static const struct {
    gint stride, cut;
    GstVideoFormat meta;
    gint meta_stride, offset;
  } cases[] = {{32},
               {19},
               {64, .cut = 64 - 18},
               {32, 0, GST_VIDEO_FORMAT_ENCODED, 32, 7},
               {32, 0, GST_VIDEO_FORMAT_ENCODED},
               {18, 0, GST_VIDEO_FORMAT_ENCODED},
               {32, 0, GST_VIDEO_FORMAT_GRAY8, 32}};
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(Rig) rig = rig_new("clminmax ! " SHOW " channel=green");
  for (gint i = 0; i < scaled(G_N_ELEMENTS(cases), 4); i++) {
    g_auto(Frame) frame = bayer_frame(random, "grbg", 18, 7, cases[i].stride);
    gst_buffer_set_size(frame.buffer, 7 * cases[i].stride - cases[i].cut);
    if (cases[i].offset)
      gst_buffer_prepend_memory(frame.buffer, gst_allocator_alloc(NULL, cases[i].offset, NULL));
    if (cases[i].meta)
      gst_buffer_add_video_meta_full(frame.buffer, 0, cases[i].meta, 18, 7,
                                     cases[i].meta_stride > 0, (gsize[4]){cases[i].offset},
                                     (gint[4]){cases[i].meta_stride});
    g_autoptr(GstBuffer) buffer = process(rig, &frame);
    g_autoptr(Picture) out = rig_picture(rig, buffer);
    g_autofree gchar *what = g_strdup_printf("case %d", i);
    assert_same_picture(out, frame.planes[1], what);
  }

  g_auto(Frame) cut = bayer_frame(random, "grbg", 18, 7, 20);
  gst_buffer_add_video_meta_full(cut.buffer, 0, GST_VIDEO_FORMAT_ENCODED, 18, 7, 1, (gsize[4]){0},
                                 (gint[4]){32});
  fail_unless_equals_int(gst_harness_push(rig->harness, gst_buffer_ref(cut.buffer)),
                         GST_FLOW_ERROR);
  assert_error(rig->bus, "140 bytes", "stride of 32", NULL);
}
GST_END_TEST;

static gboolean takes(Rig *rig, const gchar *format) {
  g_autofree gchar *text = g_strconcat(format, ",width=8,height=8,framerate=0/1", NULL);
  g_autoptr(GstCaps) caps = gst_caps_from_string(text);
  g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
  const gboolean accepted = gst_pad_peer_query_accept_caps(rig->harness->srcpad, caps);
  fail_unless_equals_int(gst_caps_can_intersect(offered, caps), accepted);
  return accepted;
}

GST_START_TEST(every_element_takes_rgb_and_bayer) {
  static const gchar *const elements[] = {"clanomaly", "clabsdiff",   "clthreshold",
                                          "clminmax",  "clhogdetect", "clsobel"};
  for (gsize i = 0; i < G_N_ELEMENTS(elements); i++) {
    g_autoptr(Rig) rig = rig_new("%s", elements[i]);
    fail_unless(takes(rig, "video/x-raw,format=NV12"));
    fail_unless(takes(rig, "video/x-raw,format=BGR"));
    fail_unless(takes(rig, "video/x-bayer,format=grbg"));
  }
}
GST_END_TEST;

GST_START_TEST(a_source_that_has_both_gives_colour_to_whoever_needs_it) {
  static const gchar *const cases[][2] = {
      {"clthreshold high=9 output=input", "GRAY8"},
      {"clthreshold high=9 color=#ff0000", "RGB"},
      {"clthreshold high=9 channel=red output=input ! clminmax", "RGB"},
      {"clminmax ! queue ! clthreshold high=9 channel=red", "RGB"},
      {"clabsdiff learn-frames=1", "RGB"},
      {"clabsdiff reference=COLOUR", "RGB"},
      {"clabsdiff reference=COLOUR channel=luma", "GRAY8"},
      {"clabsdiff reference=GREY", "GRAY8"}};
  for (gint i = 0; i < scaled(G_N_ELEMENTS(cases), 2); i++) {
    g_autoptr(GString) chain = g_string_new(cases[i][0]);
    g_string_replace(chain, "COLOUR", scratch_file("colour.ppm", "P6 1 1 255\n z ", -1), 0);
    g_string_replace(chain, "GREY", scratch_file("grey.pgm", "P5 1 1 255\nz", -1), 0);
    g_autoptr(GstElement) pipeline =
        pipeline_new("videotestsrc name=camera num-buffers=1 ! video/x-raw,format={GRAY8,RGB},"
                     "width=1,height=1 ! %s ! appsink name=end",
                     chain->str);
    g_autoptr(GstElement) camera = gst_bin_get_by_name(GST_BIN(pipeline), "camera");
    g_autoptr(GstElement) end = gst_bin_get_by_name(GST_BIN(pipeline), "end");
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    fail_unless(gst_element_get_state(end, NULL, NULL, 300 * GST_SECOND) ==
                GST_STATE_CHANGE_SUCCESS);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(camera->srcpads->data);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    const gchar *format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
    fail_unless(g_str_equal(format, cases[i][1]), "%s got %s", cases[i][0], format);
  }
}
GST_END_TEST;

/* Both colours have a luma of 76. */
GST_START_TEST(a_patch_of_another_colour_and_the_same_brightness_fails) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_auto(Frame) frame = raw_frame(random, "RGBx", NULL, 24, 8, 0);
  for (gsize i = 0; i < 24 * 8; i++)
    gst_buffer_fill(frame.buffer, 4 * i, i % 24 < 5 ? "\x00\x50\xff" : "\xff\x00\x00", 3);
  g_autoptr(Rig) rig = rig_new("clthreshold channel=luma low=74 high=78 output=input ! clthreshold "
                               "channel=distance color=#ff0000 high=30 output=input");
  g_autoptr(GstBuffer) out = process(rig, &frame);
  assert_number(result_of(out, 0), "count", 0);
  assert_number(result_of(out, 1), "count", 1);
  assert_number(detection_of(result_of(out, 1), 0), "area", 5 * 8);
  fail_unless(gst_buffer_peek_memory(out, 0) == gst_buffer_peek_memory(frame.buffer, 0));
}
GST_END_TEST;

GST_START_TEST(needing_colour_and_getting_grey_is_blind) {
  static const gchar *const needs[] = {"clthreshold high=9 channel=red", "clminmax color=#ff0000",
                                       "clabsdiff channel=all", "clsobel channel=blue"};
  for (gsize i = 0; i < 2 * G_N_ELEMENTS(needs); i++) {
    g_autoptr(Picture) grey = picture_new(9, 4, i % 2 ? 16 : 8, 0);
    g_autoptr(Rig) rig = rig_new("%s", needs[i / 2]);
    assert_blind(rig, grey, "the frames are grey");
  }

  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_auto(Frame) frame = raw_frame(random, "RGB", NULL, 9, 4, 0);
  g_autoptr(Picture) grey = picture_new(9, 4, 8, 0);
  g_autoptr(Rig) rig = rig_new(SHOW);
  assert_blind(rig, grey, "\"color\" is set");
  g_autoptr(GstBuffer) buffer = process(rig, &frame);
  g_autoptr(Picture) out = rig_picture(rig, buffer);
  FOR_EACH_PIXEL (out, x, y)
    fail_unless_equals_int(PIXEL(out, x, y), expected_level(&frame, 3, x, y));
}
GST_END_TEST;

GST_START_TEST(a_wrong_color_is_refused) {
  g_autoptr(Picture) grey = picture_new(9, 4, 8, 77);
  static const gchar *const cases[][2] = {
      {"", "six hexadecimal digits"}, {"color=red", "\"red\""}, {"color=#12345g", "#12345g"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) wrong = rig_new("clthreshold high=9 channel=distance %s", cases[i][0]);
    assert_refused(wrong, grey, cases[i][1]);
  }
}
GST_END_TEST;

SUITE("colour", TEST(rgb_and_yuv_give_each_channel), TEST(each_bayer_order_is_interpolated),
      TEST(bayer_rows_may_have_any_padding), TEST(every_element_takes_rgb_and_bayer),
      TEST(a_source_that_has_both_gives_colour_to_whoever_needs_it),
      TEST(a_patch_of_another_colour_and_the_same_brightness_fails),
      TEST(needing_colour_and_getting_grey_is_blind), TEST(a_wrong_color_is_refused))
