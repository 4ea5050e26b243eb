/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/colour/colour.h"

#include <math.h>
#include <string.h>

#include "cl/memory/hostframe.h"

gboolean gst_cl_parse_caps(const GstCaps *caps, GstVideoInfo *info, GstClMosaic *mosaic) {
  static const gchar *const orders[] = {NULL, "rggb", "grbg", "gbrg", "bggr"};
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  if (!gst_structure_has_name(fields, "video/x-bayer")) {
    *mosaic = GST_CL_NO_MOSAIC;
    return gst_video_info_from_caps(info, caps);
  }

  *mosaic = GST_CL_BGGR;
  while (*mosaic && g_strcmp0(orders[*mosaic], gst_structure_get_string(fields, "format")) != 0)
    --*mosaic;
  g_autoptr(GstCaps) grey = gst_caps_copy(caps);
  gst_structure_set_name(gst_caps_get_structure(grey, 0), "video/x-raw");
  gst_caps_set_simple(grey, "format", G_TYPE_STRING, "GRAY8", NULL);
  return *mosaic && gst_video_info_from_caps(info, grey);
}

gboolean gst_cl_lacks_colour(GError **error, const gchar *need, const gchar *remedy) {
  g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE,
              "%s, but the frames are grey, so a wrong colour could not be seen. Use a colour "
              "format of the source, or %s.",
              need, remedy);
  return FALSE;
}

gboolean gst_cl_is_lack_of_colour(const GError *error) {
  return g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE);
}

const gchar *gst_cl_channel_name(GstClChannel channel) {
  static const gchar *const names[] = {"auto", "luma",     "red", "green",
                                       "blue", "distance", "all", "components"};
  return names[channel];
}

gboolean gst_cl_parse_color(const gchar *text, cl_uint *color, GError **error) {
  guint64 value = 0;
  if (!text || strlen(text) != 7 || *text != '#' ||
      !g_ascii_string_to_unsigned(text + 1, 16, 0, 0xffffff, &value, NULL))
    return gst_cl_bad_setting(error,
                              "The color is \"%s\". Use # and six hexadecimal digits, such as "
                              "\"#ff8000\", in quotes if a shell reads it.",
                              text ? text : "");
  *color = (cl_uint)value;
  return TRUE;
}

GstClFormat gst_cl_selected_format(const GstVideoInfo *info, GstClMosaic mosaic,
                                   GstClChannel channel, GstClStorage storage) {
  GstClFormat format = gst_cl_luma_format(info, storage);
  format.planes = channel >= GST_CL_CHANNEL_ALL && gst_cl_has_colour(info, mosaic) ? 3 : 1;
  return format;
}

static GstClComponent component_of(const GstVideoInfo *info, guint index) {
  index = MIN(index, GST_VIDEO_INFO_N_COMPONENTS(info) - 1);
  return (GstClComponent){(cl_int)GST_VIDEO_INFO_COMP_OFFSET(info, index),
                          GST_VIDEO_INFO_COMP_STRIDE(info, index),
                          GST_VIDEO_INFO_COMP_PSTRIDE(info, index),
                          (cl_int)info->finfo->w_sub[index], (cl_int)info->finfo->h_sub[index]};
}

static cl_int factor(gdouble value) {
  return (cl_int)lround(value * (1 << GST_CL_YUV_BITS));
}

static GstClPacking packing_of(const GstVideoInfo *info) {
  gdouble kr = 0.299;
  gdouble kb = 0.114;
  gst_video_color_matrix_get_Kr_Kb(info->colorimetry.matrix, &kr, &kb);
  const gboolean full = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  const gdouble chroma = full ? 2 : 2 * 255.0 / 224;
  const gdouble kg = 1 - kr - kb;
  return (GstClPacking){component_of(info, 0),
                        component_of(info, 1),
                        component_of(info, 2),
                        .is_yuv = GST_VIDEO_INFO_IS_YUV(info) != 0,
                        .black = full ? 0 : 16,
                        .y = factor(full ? 1 : 255.0 / 219),
                        .red_v = factor(chroma * (1 - kr)),
                        .green_u = factor(chroma * (1 - kb) * kb / kg),
                        .green_v = factor(chroma * (1 - kr) * kr / kg),
                        .blue_u = factor(chroma * (1 - kb))};
}

static GstClProgram *program_for(GstClQueue *queue, const GstClFrame *frame) {
  return gst_cl_program(queue, "colour/convert.cl", &frame->format, NULL);
}

/* Luma goes up alone, unless the whole frame is on the device already. */
static gboolean is_plain(const GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info,
                         GstClChannel channel) {
  const GstClFormat raw = gst_cl_raw_format(info);
  if (GST_VIDEO_INFO_IS_GRAY(info))
    return TRUE;
  return GST_VIDEO_INFO_IS_YUV(info) && channel == GST_CL_CHANNEL_LUMA &&
         !gst_cl_buffer_peek_frame(buffer, queue->context, &raw);
}

static const GstClFrame *begin_mosaic(GstClUploader *uploader, GstBuffer *buffer,
                                      const GstVideoInfo *info, GError **error) {
  GstVideoInfo layout = *info;
  gst_cl_host_frame_infer_padding(&layout, buffer);
  return gst_cl_uploader_begin(uploader, buffer, &layout, error);
}

const GstClFrame *gst_cl_take_frame(GstClQueue *queue, GstClUploader *uploader, GstBuffer *buffer,
                                    const GstVideoInfo *info, GstClMosaic mosaic,
                                    GstClSelection selection, GstClFrame *converted,
                                    GError **error) {
  if (!mosaic && is_plain(queue, buffer, info, selection.channel))
    return gst_cl_uploader_begin(uploader, buffer, info, error);

  const GstClFrame *in = mosaic ? begin_mosaic(uploader, buffer, info, error)
                                : gst_cl_uploader_begin_raw(uploader, buffer, info, error);
  if (!in)
    return NULL;
  const GstClFormat format =
      gst_cl_selected_format(info, mosaic, selection.channel, queue->storage);
  const GstClFrame *out = gst_cl_frame_reserve(queue, converted, &format);
  const gint last = format.planes - 1;
  if (mosaic) {
    gst_cl_launch(program_for(queue, out), "demosaic", gst_cl_patches_of(queue, &format),
                  GST_CL_FRAME(in), GST_CL_INT((mosaic - 1) % 2), GST_CL_INT((mosaic - 1) / 2),
                  GST_CL_STRUCT(&selection), GST_CL_PLANE(out, 0), GST_CL_PLANE(out, last / 2),
                  GST_CL_PLANE(out, last));
  } else {
    const GstClPacking packing = packing_of(info);
    gst_cl_launch(program_for(queue, out), "unpack", gst_cl_patches_of(queue, &format),
                  GST_CL_STRUCT(in->planes), GST_CL_STRUCT(&packing), GST_CL_STRUCT(&selection),
                  GST_CL_PLANE(out, 0), GST_CL_PLANE(out, last / 2), GST_CL_PLANE(out, last));
  }
  return out;
}

void gst_cl_pack_frame(GstClQueue *queue, const GstClFrame *planes, const GstVideoInfo *info,
                       const GstClFrame *raw) {
  const GstClPacking packing = packing_of(info);
  gst_cl_launch(program_for(queue, planes), "pack", gst_cl_items(info->width, info->height),
                GST_CL_PLANE(planes, 0), GST_CL_PLANE(planes, 1), GST_CL_PLANE(planes, 2),
                GST_CL_STRUCT(&packing), GST_CL_STRUCT(raw->planes));
}
