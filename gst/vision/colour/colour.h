/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a stream's frames into the planes that an element inspects, on the device. */
#pragma once

#include "cl/memory/upload.h"
#include "kernels/colour/params.h"

#define GST_CL_RGB_FORMATS "RGBx, BGRx, RGB, BGR"
#define GST_CL_BAYER_FORMATS "rggb, grbg, gbrg, bggr"

/* Less one, the values are x + 2y of the red pixel. */
typedef enum {
  GST_CL_NO_MOSAIC,
  GST_CL_RGGB,
  GST_CL_GRBG,
  GST_CL_GBRG,
  GST_CL_BGGR,
} GstClMosaic;

/* As gst_video_info_from_caps(). A Bayer frame lies in memory as a GRAY8 one does. */
gboolean gst_cl_parse_caps(const GstCaps *caps, GstVideoInfo *info, GstClMosaic *mosaic);

static inline gboolean gst_cl_has_colour(const GstVideoInfo *info, GstClMosaic mosaic) {
  return mosaic || !GST_VIDEO_INFO_IS_GRAY(info);
}

/* Sets the error for grey frames where colour is needed, and returns FALSE. It makes results blind,
 * and never stops the stream. `need` is a clause such as "The reference is in colour", and `remedy`
 * the alternative to a colour source. */
gboolean gst_cl_lacks_colour(GError **error, const gchar *need, const gchar *remedy);
gboolean gst_cl_is_lack_of_colour(const GError *error);

/* As the "channel" property names it. */
const gchar *gst_cl_channel_name(GstClChannel channel);

/* Reads "#rrggbb". */
gboolean gst_cl_parse_color(const gchar *text, cl_uint *color, GError **error);

/* The format of the frames that gst_cl_take_frame() gives. A grey stream has one plane. */
GstClFormat gst_cl_selected_format(const GstVideoInfo *info, GstClMosaic mosaic,
                                   GstClChannel channel, GstClStorage storage);

/* Begins the uploader, and returns the selected planes: the uploader's frame, or else `converted`,
 * which the caller owns and all its frames may share. The channel is not GST_CL_CHANNEL_AUTO. */
const GstClFrame *gst_cl_take_frame(GstClQueue *queue, GstClUploader *uploader, GstBuffer *buffer,
                                    const GstVideoInfo *info, GstClMosaic mosaic,
                                    GstClSelection selection, GstClFrame *converted,
                                    GError **error);

/* Writes three planes into `raw`, a frame of `info`: Y444 or RGBx. */
void gst_cl_pack_frame(GstClQueue *queue, const GstClFrame *planes, const GstVideoInfo *info,
                       const GstClFrame *raw);
