/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/jpeg.h"

#include <gst/video/video.h>

#include "chain.h"
#include "job/grey.h"

static GBytes *encode(GstSample *frame, gint longest_side, const gchar *elements) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(frame)))
    return NULL;
  g_autoptr(GstSample) jpeg =
      chain_fit(frame, MIN(info.width, longest_side), MIN(info.height, longest_side), elements);
  if (!jpeg)
    return NULL;
  gpointer bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup(gst_sample_get_buffer(jpeg), 0, G_MAXSSIZE, &bytes, &size);
  return g_bytes_new_take(bytes, size);
}

GBytes *jpeg_of_results(GstSample *frame, gint longest_side) {
  return encode(frame, longest_side, "cloverlay letterbox=false ! jpegenc");
}

static GstSample *reduce_to_8_bits(GstSample *frame, gint *step) {
  g_autofree GstClGrey *grey = gst_cl_grey_of(frame);
  if (!grey)
    return NULL;
  for (gint i = 0; i < grey->width * grey->height; i++)
    while (grey->levels[i] >= 256 * *step)
      *step *= 4;
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, grey->width, grey->height);
  guint8 *levels = g_malloc0(info.size);
  for (gint y = 0; y < grey->height; y++)
    for (gint x = 0; x < grey->width; x++)
      levels[y * info.stride[0] + x] = gst_cl_grey_at(grey, x, y) / *step;
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(levels, info.size);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

GBytes *jpeg_of_frame(GstSample *frame, gint longest_side, gint *step) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(frame)))
    return NULL;
  const gboolean is_deep = GST_VIDEO_INFO_IS_GRAY(&info) && info.finfo->depth[0] == 16;
  if (!is_deep)
    *step = 1;
  g_autoptr(GstSample) plain = is_deep ? reduce_to_8_bits(frame, step) : gst_sample_ref(frame);
  return plain ? encode(plain, longest_side, "jpegenc quality=95") : NULL;
}
