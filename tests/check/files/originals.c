/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Originals hold every sample of a frame, in every format. */
#include "files/originalfile.h"
#include "support.h"

#define WIDTH 46
#define HEIGHT 10

/* With `padding`, its rows are longer than its caps say, as those of decoders and cameras are. */
static GstBuffer *noise(const GstVideoInfo *plain, guint padding) {
  GstVideoInfo info = *plain;
  if (padding > 0)
    gst_video_info_align(&info, &(GstVideoAlignment){.padding_right = padding, .padding_top = 4});
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  guint8 *bytes = g_malloc(info.size);
  for (gsize i = 0; i < info.size; i++)
    bytes[i] = g_rand_int(random);
  GstBuffer *buffer = gst_buffer_new_wrapped(bytes, info.size);
  if (padding > 0)
    gst_buffer_add_video_meta_full(buffer, 0, info.finfo->format, WIDTH, HEIGHT,
                                   info.finfo->n_planes, info.offset, info.stride);
  return buffer;
}

/* GStreamer's own reading of the pixels. */
static GBytes *unpack(GstBuffer *buffer, const GstVideoInfo *info) {
  GstVideoFrame frame;
  fail_unless(gst_video_frame_map(&frame, info, buffer, GST_MAP_READ));
  guint64(*rows)[WIDTH + 8] = g_malloc0(HEIGHT * sizeof *rows);
  for (gint y = 0; y < HEIGHT; y++) {
    info->finfo->unpack_func(info->finfo, 0, rows[y], frame.data, frame.info.stride, 0, y, WIDTH);
    /* It takes the unused byte of RGBx for alpha. */
    for (gint x = 0; x < WIDTH && info->finfo->unpack_format == GST_VIDEO_FORMAT_ARGB &&
                     !GST_VIDEO_INFO_HAS_ALPHA(info);
         x++)
      ((guint8 *)rows[y])[4 * x] = 0;
  }
  gst_video_frame_unmap(&frame);
  return g_bytes_new_take(rows, HEIGHT * sizeof *rows);
}

static void check_format(GstVideoFormat format, guint padding) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, format, WIDTH, HEIGHT);
  info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  g_autoptr(GstBuffer) buffer = noise(&info, padding);
  g_autoptr(GstSample) frame = gst_sample_new(buffer, caps, NULL, NULL);
  const gchar *path = scratch_path("frame.tif");
  fail_unless(gst_cl_original_save(frame, path, NULL), "%s", info.finfo->name);

  g_autoptr(GstSample) loaded = gst_cl_original_load(path, NULL);
  fail_unless(loaded && gst_caps_is_equal(caps, gst_sample_get_caps(loaded)), "%s",
              info.finfo->name);
  g_autoptr(GBytes) before = unpack(buffer, &info);
  g_autoptr(GBytes) after = unpack(gst_sample_get_buffer(loaded), &info);
  fail_unless(g_bytes_equal(before, after), "%s, padded by %u", info.finfo->name, padding);
}

GST_START_TEST(every_raw_format_comes_back_the_same) {
  guint count = 0;
  const GstVideoFormat *formats = gst_video_formats_raw(&count);
  fail_unless(count > 100);
  for (guint i = 0; i < count; i++) {
    const GstVideoFormatInfo *format = gst_video_format_get_info(formats[i]);
    check_format(formats[i], 0);
    if (!GST_VIDEO_FORMAT_INFO_IS_TILED(format) && !GST_VIDEO_FORMAT_INFO_HAS_PALETTE(format))
      check_format(formats[i], 50);
  }
}
GST_END_TEST;

GST_START_TEST(a_changed_original_is_refused_and_another_file_is_left_alone) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  g_autoptr(GstBuffer) buffer = noise(&info, 0);
  g_autoptr(GstSample) frame = gst_sample_new(buffer, caps, NULL, NULL);
  const gchar *path = scratch_path("frame.tif");
  static const gchar *const changes[][3] = {{"width=(int)46", "width=(int)48", "edited"},
                                            {"GRAY8", "GRAY9", "does not describe"},
                                            {"original 1", "original 2", "later release"},
                                            {"clinspect", "Clinspect", NULL}};
  for (guint i = 0; i < G_N_ELEMENTS(changes); i++) {
    fail_unless(gst_cl_original_save(frame, path, NULL));
    gsize size = 0;
    g_autofree gchar *bytes = read_file(path, &size);
    const gsize length = strlen(changes[i][0]);
    memcpy(memmem(bytes, size, changes[i][0], length), changes[i][1], length);
    write_file(path, bytes, (gssize)size);
    g_autoptr(GError) error = NULL;
    fail_if(gst_cl_original_load(path, &error));
    fail_unless(changes[i][2] ? error && strstr(error->message, changes[i][2]) : !error);
  }
}
GST_END_TEST;

SUITE("originals", TEST(every_raw_format_comes_back_the_same),
      TEST(a_changed_original_is_refused_and_another_file_is_left_alone))
