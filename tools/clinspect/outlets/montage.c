/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/montage.h"

#include <gst/video/video.h>

#include "chain.h"

static void forget_part(Montage *self, guint index) {
  g_clear_pointer(&self->parts[index], gst_sample_unref);
  g_clear_pointer(&self->insets[index], gst_sample_unref);
}

void montage_clear(Montage *self) {
  g_clear_pointer(&self->painter, chain_free);
  forget_part(self, 0);
  forget_part(self, 1);
}

void montage_add_part(Montage *self, GstSample *part) {
  forget_part(self, 1);
  self->parts[1] = self->parts[0];
  self->insets[1] = g_steal_pointer(&self->insets[0]);
  g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(gst_sample_get_buffer(part));
  self->parts[0] = gst_sample_new(copy, gst_sample_get_caps(part), NULL, NULL);
}

static void paste(guint8 *pixels, const GstVideoInfo *canvas, GstSample *rgb, gint left, gint top) {
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(rgb)) ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(rgb), GST_MAP_READ))
    return;
  for (gsize y = 0; y < (gsize)MIN(info.height, canvas->height - top); y++)
    memcpy(pixels + (top + y) * canvas->stride[0] + 3 * left,
           (guint8 *)frame.data[0] + y * frame.info.stride[0],
           3 * MIN(info.width, canvas->width - left));
  gst_video_frame_unmap(&frame);
}

GstSample *montage_compose(Montage *self, GstSample *frame, GError **error) {
  if (!self->painter)
    self->painter =
        chain_launch("video/x-raw,format=RGB ! cloverlay show-scores=false ! " CHAIN_EXIT, error);
  g_autoptr(GstSample) belt = self->painter ? chain_process(self->painter, frame, error) : NULL;
  GstVideoInfo camera;
  if (!belt || !gst_video_info_from_caps(&camera, gst_sample_get_caps(belt)))
    return NULL;

  GstVideoInfo canvas;
  gst_video_info_set_format(&canvas, GST_VIDEO_FORMAT_RGB,
                            GST_ROUND_UP_2(camera.width + camera.width / 3), camera.height);
  canvas.fps_n = camera.fps_n;
  canvas.fps_d = camera.fps_d;
  guint8 *pixels = g_malloc0(canvas.size);
  paste(pixels, &canvas, belt, 0, 0);
  for (gint i = 0; i < 2 && self->parts[i]; i++) {
    if (!self->insets[i])
      self->insets[i] = chain_fit(self->parts[i], camera.width / 3, camera.height / 2,
                                  "cloverlay letterbox=false show-verdict=true");
    if (self->insets[i])
      paste(pixels, &canvas, self->insets[i], camera.width, i * camera.height / 2);
  }

  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, canvas.size);
  gst_buffer_copy_into(buffer, gst_sample_get_buffer(frame), GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&canvas);
  return gst_sample_new(buffer, caps, NULL, NULL);
}
