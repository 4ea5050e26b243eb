/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "setup/display.h"

#include <gst/video/video.h>

#include "chain.h"
#include "cli.h"
#include "job/grey.h"

/* A camera with 12 bits would look black if all 16 were shown. */
static GstSample *narrow(Display *self, GstSample *frame) {
  g_autofree GstClGrey *grey = gst_cl_grey_of(frame);
  if (!grey)
    return NULL;
  for (gint i = 0; i < grey->width * grey->height; i++)
    while (grey->levels[i] >> self->shift > 255)
      self->shift += 2;
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, grey->width, grey->height);
  guint8 *levels = g_malloc0(info.size);
  for (gint y = 0; y < grey->height; y++)
    for (gint x = 0; x < grey->width; x++)
      levels[y * info.stride[0] + x] = gst_cl_grey_at(grey, x, y) >> self->shift;
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(levels, info.size);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

gboolean display_show(Display *self, GstSample *frame, gint longest, JsonObject *answer,
                      GError **error) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(frame)))
    return cli_fail(error, "A frame of this format cannot be shown.");
  const gboolean is_deep = GST_VIDEO_INFO_IS_GRAY(&info) && info.finfo->depth[0] == 16;
  g_autoptr(GstSample) plain = is_deep ? narrow(self, frame) : gst_sample_ref(frame);
  g_autoptr(GstSample) jpeg = plain ? chain_fit(plain, MIN(info.width, longest),
                                                MIN(info.height, longest), "jpegenc quality=95")
                                    : NULL;
  GstMapInfo map;
  if (!jpeg || !gst_buffer_map(gst_sample_get_buffer(jpeg), &map, GST_MAP_READ))
    return cli_fail(error, "A frame of this format cannot be shown.");
  g_autofree gchar *text = g_base64_encode(map.data, map.size);
  gst_buffer_unmap(gst_sample_get_buffer(jpeg), &map);
  g_autofree gchar *url = g_strconcat("data:image/jpeg;base64,", text, NULL);
  json_object_set_string_member(answer, "picture", url);
  json_object_set_int_member(answer, "width", info.width);
  json_object_set_int_member(answer, "height", info.height);
  json_object_set_int_member(answer, "step", is_deep ? 1 << self->shift : 1);
  return TRUE;
}
