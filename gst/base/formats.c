/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/formats.h"

/* A media type and one of its formats. */
typedef struct {
  const gchar *media, *format;
} Kind;

GstVideoFormat gst_cl_grey_output(GstClOutput output, guint bits) {
  const gboolean deep =
      output == GST_CL_OUTPUT_GREY16 || (output != GST_CL_OUTPUT_GREY8 && bits == 16);
  return deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8;
}

static GstCaps *change_kind(const GstCaps *caps, Kind from, Kind to, gboolean same_colours) {
  g_autoptr(GstCaps) only =
      gst_caps_new_simple(from.media, "format", G_TYPE_STRING, from.format, NULL);
  GstCaps *changed = gst_caps_make_writable(
      gst_caps_intersect_full((GstCaps *)caps, only, GST_CAPS_INTERSECT_FIRST));
  for (guint i = 0; !g_str_equal(from.format, to.format) && i < gst_caps_get_size(changed); i++) {
    GstStructure *structure = gst_caps_get_structure(changed, i);
    gst_structure_set_name(structure, to.media);
    gst_structure_set(structure, "format", G_TYPE_STRING, to.format, NULL);
    gst_structure_remove_fields(structure, "chroma-site", same_colours ? NULL : "colorimetry",
                                NULL);
  }
  return changed;
}

static GstCaps *add_way(GstCaps *other, const GstCaps *caps, GstPadDirection direction, Kind in,
                        Kind out, gboolean same_colours) {
  return gst_caps_merge(other, direction == GST_PAD_SINK
                                   ? change_kind(caps, in, out, same_colours)
                                   : change_kind(caps, out, in, same_colours));
}

static GstCaps *add_input(GstCaps *other, GstClOutput output, const GstCaps *caps,
                          GstPadDirection direction, Kind in) {
  if (output == GST_CL_OUTPUT_INPUT)
    return add_way(other, caps, direction, in, in, TRUE);

  const GstVideoFormatInfo *layout = gst_video_format_get_info(
      g_str_equal(in.media, "video/x-raw") ? gst_video_format_from_string(in.format)
                                           : GST_VIDEO_FORMAT_RGB);
  const gboolean yuv = GST_VIDEO_FORMAT_INFO_IS_YUV(layout) != 0;
  if (output == GST_CL_OUTPUT_COLOUR && !GST_VIDEO_FORMAT_INFO_IS_GRAY(layout))
    other = add_way(other, caps, direction, in, (Kind){"video/x-raw", yuv ? "Y444" : "RGBx"}, yuv);
  const Kind grey = {"video/x-raw",
                     gst_video_format_to_string(gst_cl_grey_output(output, layout->bits))};
  return add_way(other, caps, direction, in, grey, FALSE);
}

GstCaps *gst_cl_transform_caps(GstClOutput output, const GstCaps *inputs, GstPadDirection direction,
                               const GstCaps *caps) {
  GstCaps *other = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(inputs); i++) {
    const GstStructure *media = gst_caps_get_structure(inputs, i);
    const GValue *formats = gst_structure_get_value(media, "format");
    for (guint j = 0; j < gst_value_list_get_size(formats); j++)
      other = add_input(other, output, caps, direction,
                        (Kind){gst_structure_get_name(media),
                               g_value_get_string(gst_value_list_get_value(formats, j))});
  }
  return other;
}

GstCaps *gst_cl_caps_colour_first(GstCaps *caps) {
  static GstStaticCaps formats = GST_STATIC_CAPS("video/x-raw, format = { " GST_CL_YUV_FORMATS
                                                 ", " GST_CL_RGB_FORMATS " }; video/x-bayer");
  g_autoptr(GstCaps) colour = gst_static_caps_get(&formats);
  return gst_caps_merge(gst_caps_intersect_full(caps, colour, GST_CAPS_INTERSECT_FIRST),
                        gst_caps_ref(caps));
}

void gst_cl_caps_set_size(GstCaps *caps, gint width, gint height) {
  if (width)
    gst_caps_set_simple(caps, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
  else
    gst_caps_set_simple(caps, "width", GST_TYPE_INT_RANGE, 1, GST_CL_MAX_SIDE, "height",
                        GST_TYPE_INT_RANGE, 1, GST_CL_MAX_SIDE, NULL);
}
