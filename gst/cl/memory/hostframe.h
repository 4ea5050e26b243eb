/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps video buffers that come from anywhere, trusting nothing about their size. */
#pragma once

#include <gst/video/video.h>

/* Like gst_video_frame_map(), but checks that every row of every plane lies in the buffer, and
 * takes no reference to it. Undo with gst_video_frame_unmap(). */
gboolean gst_cl_host_frame_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                               GstMapFlags flags, GError **error);

/* Sources pad Bayer rows as they like, and often have no GstVideoMeta to say so. If the buffer's
 * size shows such padding, this gives its stride to `info`, which has one plane. */
void gst_cl_host_frame_infer_padding(GstVideoInfo *info, GstBuffer *buffer);

/* Copies the frame to `bytes`, with the offsets and strides of `info`. */
void gst_cl_host_frame_copy(const GstVideoFrame *frame, const GstVideoInfo *info, guint8 *bytes);

/* Machine-vision sources send grey and RGB frames whose rows are not padded to four bytes, with no
 * GstVideoMeta to say so. The function above reads those; this one adds the meta to a writable
 * buffer, so that other elements can too. */
void gst_cl_host_frame_describe_unpadded(const GstVideoInfo *info, GstBuffer *buffer);
