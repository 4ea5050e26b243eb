/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/hostframe.h"

#include <string.h>

static gsize row_bytes(const GstVideoInfo *info, guint component) {
  return (gsize)GST_VIDEO_INFO_COMP_WIDTH(info, component) *
         GST_VIDEO_INFO_COMP_PSTRIDE(info, component);
}

/* Bayer has no GstVideoFormat, so sources mark such frames as ENCODED. The meta may have a stride.
 */
static gboolean is_opaque(const GstVideoMeta *meta) {
  return meta &&
         (meta->format == GST_VIDEO_FORMAT_ENCODED || meta->format == GST_VIDEO_FORMAT_UNKNOWN);
}

static gboolean has_layout(const GstVideoMeta *meta) {
  return meta && (!is_opaque(meta) || meta->stride[0] != 0);
}

void gst_cl_host_frame_infer_padding(GstVideoInfo *info, GstBuffer *buffer) {
  const gsize size = gst_buffer_get_size(buffer);
  const gsize rows = info->height;
  const gsize row = row_bytes(info, 0);
  if (size <= row * rows || size > G_MAXINT || has_layout(gst_buffer_get_video_meta(buffer)))
    return;
  /* The last row may lack its padding. Any other excess is data that follows the frame. */
  if (size % rows != 0 && (size - row) % (rows - 1) != 0)
    return;
  info->stride[0] = (gint)(size % rows == 0 ? size / rows : (size - row) / (rows - 1));
  info->size = size;
}

static gboolean is_unpadded(const GstVideoInfo *info, GstBuffer *buffer) {
  const gsize size = gst_buffer_get_size(buffer);
  /* A size that is also a whole number of padded rows could be a cut frame. */
  return !GST_VIDEO_INFO_IS_YUV(info) && size == row_bytes(info, 0) * info->height &&
         size % info->stride[0] != 0 && !has_layout(gst_buffer_get_video_meta(buffer));
}

void gst_cl_host_frame_describe_unpadded(const GstVideoInfo *info, GstBuffer *buffer) {
  gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
  gint strides[GST_VIDEO_MAX_PLANES] = {(gint)row_bytes(info, 0)};
  if (is_unpadded(info, buffer) && !gst_buffer_get_video_meta(buffer))
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(info),
                                   info->width, info->height, 1, offsets, strides);
}

static gboolean plane_is_inside(const GstVideoFrame *frame, guint component) {
  const guint plane = GST_VIDEO_FRAME_COMP_PLANE(frame, component);
  const GstMapInfo *map = &frame->map[frame->meta ? plane : 0];
  const gint64 stride = GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);
  const gint64 row = (gint64)row_bytes(&frame->info, component);
  const gint64 first = (const guint8 *)frame->data[plane] - map->data;
  const gint64 last = first + stride * (GST_VIDEO_FRAME_COMP_HEIGHT(frame, component) - 1);
  return ABS(stride) >= row && MIN(first, last) >= 0 && MAX(first, last) + row <= (gint64)map->size;
}

static gboolean refuse_size(const GstVideoInfo *info, GstBuffer *buffer, GError **error) {
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  g_set_error(
      error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "A buffer of %zu bytes does not hold a %dx%d %s frame with a stride of %d. The source "
      "sent an incomplete frame, or its caps are wrong.",
      gst_buffer_get_size(buffer), info->width, info->height, GST_VIDEO_INFO_NAME(info),
      has_layout(meta) ? meta->stride[0] : info->stride[0]);
  return FALSE;
}

/* gst_video_frame_map() refuses a meta whose format is not the frame's. */
static gboolean map_opaque(GstVideoFrame *frame, const GstVideoInfo *layout, GstBuffer *buffer,
                           GstMapFlags flags) {
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  *frame = (GstVideoFrame){.info = *layout, .buffer = buffer, .id = -1};
  if (!gst_buffer_map(buffer, frame->map, flags))
    return FALSE;
  frame->data[0] = frame->map[0].data + (has_layout(meta) ? meta->offset[0] : 0);
  if (has_layout(meta))
    frame->info.stride[0] = meta->stride[0];
  return TRUE;
}

gboolean gst_cl_host_frame_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                               GstMapFlags flags, GError **error) {
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  const gboolean opaque = is_opaque(meta) && info->finfo->n_planes == 1;
  if (meta && !opaque &&
      (meta->format != GST_VIDEO_INFO_FORMAT(info) || meta->width < (guint)info->width ||
       meta->height < (guint)info->height || meta->n_planes != info->finfo->n_planes)) {
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                "A buffer is marked as %ux%u %s, but the caps say %dx%d %s.", meta->width,
                meta->height, gst_video_format_to_string(meta->format), info->width, info->height,
                GST_VIDEO_INFO_NAME(info));
    return FALSE;
  }

  GstVideoInfo layout = *info;
  if (is_unpadded(info, buffer)) {
    layout.stride[0] = (gint)row_bytes(info, 0);
    layout.size = gst_buffer_get_size(buffer);
  }
  const gsize needed = has_layout(meta) ? meta->offset[info->finfo->n_planes - 1] + 1 : layout.size;
  if (gst_buffer_get_size(buffer) < needed)
    return refuse_size(info, buffer, error);

  flags |= GST_VIDEO_FRAME_MAP_FLAG_NO_REF;
  if (opaque ? !map_opaque(frame, &layout, buffer, flags)
             : !gst_video_frame_map(frame, &layout, buffer, flags)) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                "The memory of a %dx%d frame could not be mapped.", info->width, info->height);
    return FALSE;
  }
  frame->info.width = info->width;
  frame->info.height = info->height;
  for (guint i = 0; i < GST_VIDEO_FRAME_N_COMPONENTS(frame); i++) {
    if (!plane_is_inside(frame, i)) {
      gst_video_frame_unmap(frame);
      return refuse_size(info, buffer, error);
    }
  }
  return TRUE;
}

void gst_cl_host_frame_copy(const GstVideoFrame *frame, const GstVideoInfo *info, guint8 *bytes) {
  gsize copied[GST_VIDEO_MAX_PLANES] = {0}; /* of each row */
  for (guint i = 0; i < GST_VIDEO_INFO_N_COMPONENTS(info); i++) {
    const guint plane = GST_VIDEO_INFO_COMP_PLANE(info, i);
    for (gssize y = 0;
         copied[plane] < row_bytes(info, i) && y < GST_VIDEO_INFO_COMP_HEIGHT(info, i); y++)
      memcpy(bytes + info->offset[plane] + y * info->stride[plane],
             (const guint8 *)frame->data[plane] + y * frame->info.stride[plane],
             row_bytes(info, i));
    copied[plane] = MAX(copied[plane], row_bytes(info, i));
  }
}
