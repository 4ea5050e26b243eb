/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/maps.h"

#include <gst/video/video.h>
#include <math.h>

#include "chain.h"
#include "inputs/input.h"

#define THUMBNAIL_SIDE 420

struct Maps {
  GstClJob *job;
  gint limit;
  guint parts_to_skip;
  GstSample *map;
};

gchar *maps_make_thumbnail(GstSample *frame) {
  g_autoptr(GstSample) jpeg = chain_fit(frame, THUMBNAIL_SIDE, THUMBNAIL_SIDE,
                                        "cloverlay letterbox=false show-labels=false ! jpegenc");
  if (!jpeg)
    return NULL;
  g_autofree gpointer bytes = NULL;
  gsize size = 0;
  gst_buffer_extract_dup(gst_sample_get_buffer(jpeg), 0, G_MAXSSIZE, &bytes, &size);
  g_autofree gchar *text = g_base64_encode(bytes, size);
  return g_strconcat("data:image/jpeg;base64,", text, NULL);
}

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
  /* Later elements would inspect the map. The gap tells the job that no frame was lost. */
  gst_pad_push_event(
      pad, gst_event_new_gap(GST_BUFFER_PTS_IS_VALID(probe->data) ? GST_BUFFER_PTS(probe->data) : 0,
                             GST_CLOCK_TIME_NONE));
  return GST_PAD_PROBE_DROP;
}

Maps *maps_new(const GstClEvaluation *evaluation) {
  g_autoptr(GstClDocument) document =
      gst_cl_document_copy(gst_cl_job_get_document(evaluation->job));
  GstContext *context = evaluation->context;
  GstClJob *job =
      evaluation->scorer ? gst_cl_job_new_temporary(&context, document, NULL, NULL, NULL) : NULL;
  if (!job)
    return NULL;
  Maps *self = g_new(Maps, 1);
  *self = (Maps){job, evaluation->limit};
  g_autoptr(GstElement) detector =
      gst_bin_get_by_name(gst_cl_job_get_elements(job), GST_OBJECT_NAME(evaluation->scorer));
  gst_util_set_object_arg(G_OBJECT(detector), "output", "map");
  g_autoptr(GstPad) out = gst_element_get_static_pad(detector, "src");
  gst_pad_add_probe(out, GST_PAD_PROBE_TYPE_BUFFER, take_map, self, NULL);
  return self;
}

void maps_free(Maps *self) {
  g_object_unref(self->job);
  g_free(self);
}

gchar *maps_draw(Maps *self, const GstClOutcome *outcome) {
  g_autoptr(Input) input = outcome->picture ? input_open_pictures(outcome->picture, NULL) : NULL;
  if (!input)
    return NULL;
  input->wanted = gst_cl_job_query_native_caps(self->job);
  g_autoptr(GstSample) frame = input_wait(input, NULL);
  for (guint page = 1; frame && page < outcome->page; page++) {
    gst_sample_unref(frame);
    frame = input_wait(input, NULL);
  }
  self->parts_to_skip = outcome->part;
  if (frame && gst_cl_job_push(self->job, frame, NULL))
    gst_cl_job_drain(self->job, NULL);
  g_autoptr(GstSample) map = g_steal_pointer(&self->map);
  return map ? maps_make_thumbnail(map) : NULL;
}
