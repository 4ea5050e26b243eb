/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/maps.h"

#include <gst/video/video.h>
#include <math.h>

struct Maps {
  Station *station;
  gint limit;
  guint parts_to_skip;
  GstSample *map;
};

static void colour(gdouble share, guint8 rgb[3]) {
  rgb[0] = share > 1 ? 255 : 255 * pow(share, 8);
  rgb[1] = share > 1 ? 220 * MAX(0, 1 - (share - 1) * 3) : 255 * pow(share, 5);
  rgb[2] = share > 1 ? 0 : 255 * pow(share, 2);
}

static GstSample *paint(const GstVideoFrame *map, gint limit) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGB, map->info.width, map->info.height);
  guint8 *pixels = g_malloc0(info.size);
  for (gsize y = 0; y < (gsize)info.height; y++) {
    const guint8 *row = (const guint8 *)map->data[0] + y * map->info.stride[0];
    for (gsize x = 0; x < (gsize)info.width; x++) {
      const guint value = map->info.finfo->bits == 8 ? row[x] : GST_READ_UINT16_LE(row + 2 * x);
      colour(value / (limit + 0.5), pixels + y * info.stride[0] + 3 * x);
    }
  }
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, info.size);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  return gst_sample_new(buffer, caps, NULL, NULL);
}

static GstPadProbeReturn take_map(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Maps *self = data;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  GstVideoInfo info;
  GstVideoFrame map;
  if (self->parts_to_skip-- == 0 && gst_video_info_from_caps(&info, caps) &&
      gst_video_frame_map(&map, &info, probe->data, GST_MAP_READ)) {
    self->map = paint(&map, self->limit);
    gst_video_frame_unmap(&map);
  }
  return GST_PAD_PROBE_DROP;
}

Maps *maps_new(const Trial *trial) {
  Station *station =
      trial->scorer ? station_new(station_get_job(trial->station), NULL, NULL, NULL) : NULL;
  if (!station)
    return NULL;
  Maps *self = g_new(Maps, 1);
  *self = (Maps){station, trial->limit};
  g_autoptr(GstElement) detector =
      gst_bin_get_by_name(station_get_elements(station), GST_OBJECT_NAME(trial->scorer));
  gst_util_set_object_arg(G_OBJECT(detector), "output", "map");
  g_autoptr(GstPad) out = gst_element_get_static_pad(detector, "src");
  gst_pad_add_probe(out, GST_PAD_PROBE_TYPE_BUFFER, take_map, self, NULL);
  return self;
}

void maps_free(Maps *self) {
  station_free(self->station);
  g_free(self);
}

gchar *maps_draw(Maps *self, const Outcome *outcome) {
  g_autoptr(Input) input = input_open_pictures(outcome->file, NULL);
  if (!input)
    return NULL;
  input->wanted = station_get_native_caps(self->station);
  g_autoptr(GstSample) frame = input_wait(input, NULL);
  for (guint page = 1; frame && page < outcome->page; page++) {
    gst_sample_unref(frame);
    frame = input_wait(input, NULL);
  }
  self->parts_to_skip = outcome->part;
  if (frame && station_push(self->station, frame, NULL))
    station_drain(self->station, NULL);
  g_autoptr(GstSample) map = g_steal_pointer(&self->map);
  return map ? trial_make_thumbnail(map) : NULL;
}
