/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cloverlay
 *
 * Draws a frame's results on it: detections, tracks, measurements, and if asked its verdict.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clanomaly output=input ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "base/formats.h"
#include "base/transform.h"
#include "cl/memory/copymeta.h"
#include "cl/memory/hostframe.h"
#include "draw/painter.h"

G_DECLARE_FINAL_TYPE(GstClOverlay, gst_cl_overlay, GST, CL_OVERLAY, GstClTransform)

struct _GstClOverlay {
  GstClTransform parent;
  GstClStyle style;
  GstVideoInfo info;
};

G_DEFINE_TYPE(GstClOverlay, gst_cl_overlay, GST_TYPE_CL_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(cloverlay, "cloverlay", GST_RANK_NONE, gst_cl_overlay_get_type())

/* A clean frame goes on as the same buffer, even if it is shared. */
static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *in, GstBuffer **out) {
  const gboolean draws = gst_cl_painter_has_work(&GST_CL_OVERLAY(base)->style, in);
  *out = draws && !gst_buffer_is_writable(in) ? gst_buffer_copy(in) : in;
  return GST_FLOW_OK;
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  const GstClOverlay *self = GST_CL_OVERLAY(base);
  if (!gst_cl_painter_has_work(&self->style, buffer))
    return GST_FLOW_OK;

  GstVideoFrame frame;
  GError *error = NULL;
  gst_cl_buffer_drop_device_copy(buffer);
  if (!gst_cl_host_frame_map(&frame, &self->info, buffer, GST_MAP_READWRITE, &error))
    return gst_cl_transform_fail(base, error);
  gst_cl_painter_draw(&self->style, buffer, &frame);
  gst_video_frame_unmap(&frame);
  return GST_FLOW_OK;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  return gst_video_info_from_caps(&GST_CL_OVERLAY(base)->info, in);
}

static void gst_cl_overlay_init(GstClOverlay *self) {
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_cl_overlay_class_init(GstClOverlayClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  base_class->set_caps = set_caps;
  base_class->prepare_output_buffer = prepare_output_buffer;
  base_class->transform_ip = transform_ip;
  gst_cl_transform_class_add_pads(klass, GST_CL_VIDEO_CAPS(GST_CL_CANVAS_FORMATS),
                                  GST_CL_VIDEO_CAPS(GST_CL_CANVAS_FORMATS));
  gst_cl_class_set_role(klass, GST_CL_ROLE_DRAW);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Inspection overlay", "Filter/Editor/Video",
      "Draws the detections, measurements and verdict of the elements upstream", GST_CL_AUTHOR);

  gst_cl_install(
      klass, GstClOverlay, style.color,
      g_param_spec_uint("color", "Color",
                        "The colour of faults, as 0xRRGGBB. On grey frames they are white", 0,
                        0xffffff, 0xff3020, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClOverlay, style.wanted_color,
      g_param_spec_uint("wanted-color", "Wanted color",
                        "The colour of wanted parts and measurements that keep their rules", 0,
                        0xffffff, 0x20e050, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.line_width,
                 g_param_spec_int("line-width", "Line width",
                                  "In pixels; 0 suits it to the frame's height", 0, 256, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.font_size,
                 g_param_spec_int("font-size", "Font size",
                                  "In pixels; 0 suits it to the frame's height", 0, 1024, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.show_labels,
                 g_param_spec_boolean("show-labels", "Show labels",
                                      "Write labels, track numbers and the names of measurements",
                                      TRUE, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.show_scores,
                 g_param_spec_boolean("show-scores", "Show scores",
                                      "Write scores and measured values", TRUE, GST_CL_LIVE));
  gst_cl_install(
      klass, GstClOverlay, style.show_verdict,
      g_param_spec_boolean("show-verdict", "Show verdict",
                           "Write the frame's verdict and its reasons in the top left corner",
                           FALSE, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.show_heat,
                 g_param_spec_boolean("show-heat", "Show heat",
                                      "Lay clnovelty's map over the frame, as a heat map", FALSE,
                                      GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.bit_depth,
                 g_param_spec_int("bit-depth", "Bit depth",
                                  "Bits in use in GRAY16_LE frames: with 12, white is 4095", 8, 16,
                                  16, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, style.letterbox,
                 g_param_spec_boolean("letterbox", "Letterbox",
                                      "A frame scaled to another shape has borders, as videoscale "
                                      "adds by default; false if it was stretched",
                                      TRUE, GST_CL_LIVE));
}
