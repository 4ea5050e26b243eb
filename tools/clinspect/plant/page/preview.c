/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "preview.h"

#include <gst/video/video.h>
#include <stdio.h>

#include <jpeglib.h>

#define LONGEST_SIDE 1280
#define QUALITY 85

struct Preview {
  GMutex lock;
  GstSample *picture;
  guint serial;

  GBytes *jpeg;
  guint jpeg_serial;
};

Preview *preview_new(void) {
  Preview *preview = g_new0(Preview, 1);
  g_mutex_init(&preview->lock);
  return preview;
}

void preview_free(Preview *preview) {
  g_clear_pointer(&preview->picture, gst_sample_unref);
  g_clear_pointer(&preview->jpeg, g_bytes_unref);
  g_mutex_clear(&preview->lock);
  g_free(preview);
}

static void replace(Preview *preview, GstSample *picture) {
  g_mutex_lock(&preview->lock);
  GstSample *old = preview->picture;
  preview->picture = picture;
  preview->serial++;
  g_mutex_unlock(&preview->lock);
  g_clear_pointer(&old, gst_sample_unref);
}

/* A copy, since the buffer may be one of the few that a camera has. */
void preview_offer(Preview *preview, GstSample *picture) {
  g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(gst_sample_get_buffer(picture));
  if (copy)
    replace(preview, gst_sample_new(copy, gst_sample_get_caps(picture), NULL, NULL));
}

void preview_forget(Preview *preview) {
  replace(preview, NULL);
}

guint preview_serial(Preview *preview) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&preview->lock);
  return preview->picture ? preview->serial : 0;
}

static GBytes *compress(const GstVideoFrame *rgb) {
  struct jpeg_error_mgr errors;
  struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
  unsigned char *bytes = NULL;
  unsigned long size = 0;
  jpeg_create_compress(&jpeg);
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = GST_VIDEO_FRAME_WIDTH(rgb);
  jpeg.image_height = GST_VIDEO_FRAME_HEIGHT(rgb);
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, QUALITY, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  while (jpeg.next_scanline < jpeg.image_height) {
    JSAMPROW row = (JSAMPROW)GST_VIDEO_FRAME_PLANE_DATA(rgb, 0) +
                   (gsize)jpeg.next_scanline * GST_VIDEO_FRAME_PLANE_STRIDE(rgb, 0);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return g_bytes_new_with_free_func(bytes, size, free, bytes);
}

static GBytes *encode(GstSample *picture) {
  GstVideoInfo from, to;
  GstVideoFrame source, rgb;
  if (!gst_video_info_from_caps(&from, gst_sample_get_caps(picture)) ||
      !gst_video_frame_map(&source, &from, gst_sample_get_buffer(picture), GST_MAP_READ))
    return NULL;
  gdouble scale = MIN(1, (gdouble)LONGEST_SIDE / MAX(from.width, from.height));
  gst_video_info_set_format(&to, GST_VIDEO_FORMAT_RGB, MAX(1, from.width * scale + 0.5),
                            MAX(1, from.height * scale + 0.5));
  to.fps_n = from.fps_n;
  to.fps_d = from.fps_d;
  to.interlace_mode = from.interlace_mode;

  GBytes *jpeg = NULL;
  g_autoptr(GstBuffer) small = gst_buffer_new_allocate(NULL, to.size, NULL);
  GstVideoConverter *converter = gst_video_converter_new(
      &from, &to,
      gst_structure_new("settings", GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD,
                        GST_TYPE_VIDEO_RESAMPLER_METHOD, GST_VIDEO_RESAMPLER_METHOD_LINEAR, NULL));
  if (converter && gst_video_frame_map(&rgb, &to, small, GST_MAP_READWRITE)) {
    gst_video_converter_frame(converter, &source, &rgb);
    jpeg = compress(&rgb);
    gst_video_frame_unmap(&rgb);
  }
  g_clear_pointer(&converter, gst_video_converter_free);
  gst_video_frame_unmap(&source);
  return jpeg;
}

GBytes *preview_encode(Preview *preview) {
  g_mutex_lock(&preview->lock);
  g_autoptr(GstSample) picture = preview->picture ? gst_sample_ref(preview->picture) : NULL;
  guint serial = preview->serial;
  g_mutex_unlock(&preview->lock);

  if (serial != preview->jpeg_serial) {
    g_clear_pointer(&preview->jpeg, g_bytes_unref);
    preview->jpeg = picture ? encode(picture) : NULL;
    preview->jpeg_serial = serial;
  }
  return preview->jpeg ? g_bytes_ref(preview->jpeg) : NULL;
}
