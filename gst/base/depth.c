/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/depth.h"

#include "base/upstream.h"
#include "cl/memory/hostframe.h"

#define LEAST_BITS 10

GParamSpec *gst_cl_depth_param(void) {
  return g_param_spec_int("bit-depth", "Bit depth",
                          "Bits in use in 16-bit frames, to tell limits that nothing could exceed; "
                          "0 takes it from the highest level so far",
                          0, 16, 0, GST_CL_LIVE);
}

static gint apparent_bits(const GstClDepth *self) {
  return self->bits ? self->bits
                    : MAX(GST_ROUND_UP_2((gint)g_bit_storage(self->seen_bits)), LEAST_BITS);
}

static void note_levels(GstClDepth *self, const GstVideoInfo *info, GstBuffer *buffer) {
  GstVideoFrame frame;
  if (!gst_cl_host_frame_map(&frame, info, buffer, GST_MAP_READ, NULL))
    return;
  const gint high_byte = GST_VIDEO_FORMAT_INFO_IS_LE(info->finfo) != 0;
  guint8 seen = 0;
  for (gssize y = 0; y < info->height; y++) {
    const guint8 *row = (const guint8 *)frame.data[0] + y * frame.info.stride[0];
    for (gsize x = 0; x < (gsize)info->width; x++)
      seen |= row[2 * x + high_byte];
  }
  self->seen_bits |= seen << 8;
  gst_video_frame_unmap(&frame);
}

/* A frame that one of our elements has computed, such as a map, is low when all is well. */
static gboolean is_computed(const GstClFilter *filter) {
  return gst_cl_pad_has_computed_levels(((const GstBaseTransform *)filter)->sinkpad);
}

void gst_cl_depth_require(GstClDepth *self, GstClFilter *filter, GstClTask *task,
                          const gchar *setting, gint level) {
  const gint white = gst_cl_filter_highest_level(filter);
  if (level > white)
    gst_cl_result_blind(gst_cl_task_status(task),
                        "No frame could break %s: the highest level is %d.", setting, white);
  if (!filter->parent.delivered)
    self->seen_bits = 0;
  if (level > white || level < 1 << apparent_bits(self) || filter->format.bits != 16)
    return;

  if (!self->bits && is_computed(filter))
    return;
  if (!self->bits)
    note_levels(self, &filter->info, task->buffer);
  const gint bits = apparent_bits(self);
  if (level >= 1 << bits)
    gst_cl_result_blind(gst_cl_task_status(task),
                        "No frame could break %s: the data has %d bits%s, so its highest level is "
                        "%d. Lower the limit, or set bit-depth if the camera has more.",
                        setting, bits, self->bits ? "" : " so far", (1 << bits) - 1);
}

gint gst_cl_depth_of_frame(const GstClFilter *filter, GstBuffer *buffer) {
  GstClDepth depth = {0};
  if (filter->format.bits != 16 || is_computed(filter))
    return filter->format.bits;
  note_levels(&depth, &filter->info, buffer);
  return apparent_bits(&depth);
}

GParamSpec *gst_cl_white_param(void) {
  return g_param_spec_int("bit-depth", "Bit depth",
                          "Bits in use in 16-bit frames: with 12, white is 4095; 0 takes it from "
                          "each frame's levels",
                          0, 16, 0, GST_CL_LIVE);
}

gint gst_cl_white_of_frame(const GstClFilter *filter, GstBuffer *buffer, gint bit_depth) {
  return (1 << (bit_depth ? CLAMP(bit_depth, 8, filter->format.bits)
                          : gst_cl_depth_of_frame(filter, buffer))) -
         1;
}
