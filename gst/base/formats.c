/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/formats.h"

GstVideoFormat gst_cl_output_format(GstClOutput output, GstVideoFormat input) {
  if (output == GST_CL_OUTPUT_INPUT)
    return input;
  gboolean deep = output == GST_CL_OUTPUT_GREY16 ||
                  (output == GST_CL_OUTPUT_GREY && input == GST_VIDEO_FORMAT_GRAY16_LE);
  return deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8;
}

static GstCaps *change_format(const GstCaps *caps, GstVideoFormat from, GstVideoFormat to) {
  g_autoptr(GstCaps) only = gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                                gst_video_format_to_string(from), NULL);
  GstCaps *changed = gst_caps_make_writable(
      gst_caps_intersect_full((GstCaps *)caps, only, GST_CAPS_INTERSECT_FIRST));
  for (guint i = 0; from != to && i < gst_caps_get_size(changed); i++) {
    GstStructure *structure = gst_caps_get_structure(changed, i);
    gst_structure_set(structure, "format", G_TYPE_STRING, gst_video_format_to_string(to), NULL);
    gst_structure_remove_fields(structure, "colorimetry", "chroma-site", NULL);
  }
  return changed;
}

GstCaps *gst_cl_transform_caps(GstClOutput output, GstPadDirection direction, const GstCaps *caps) {
  g_autoptr(GstStructure) all =
      gst_structure_from_string("all, formats=" GST_CL_INPUT_FORMATS, NULL);
  const GValue *formats = gst_structure_get_value(all, "formats");

  GstCaps *other = gst_caps_new_empty();
  for (guint i = 0; i < gst_value_list_get_size(formats); i++) {
    GstVideoFormat in =
        gst_video_format_from_string(g_value_get_string(gst_value_list_get_value(formats, i)));
    GstVideoFormat out = gst_cl_output_format(output, in);
    other = gst_caps_merge(other, direction == GST_PAD_SINK ? change_format(caps, in, out)
                                                            : change_format(caps, out, in));
  }
  return other;
}
