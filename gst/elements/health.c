/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clhealth
 *
 * Keeps a black, white or frozen frame from passing: a detector finds no defect in one.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clhealth ! clanomaly ! clreport ! fakesink
 * ]|
 */
#include "base/analyser.h"
#include "base/upstream.h"
#include "cl/memory/hostframe.h"
#include "sources/damage.h"
#include "vision/colour/colour.h"
#include "vision/health/blank.h"
#include "vision/health/frozen.h"

#define CAPS "video/x-raw; video/x-bayer"

enum { FRAMES_UNKNOWN, FRAMES_GOOD, FRAMES_AUTO };

G_DECLARE_FINAL_TYPE(GstClHealth, gst_cl_health, GST, CL_HEALTH, GstClAnalyser)

struct _GstClHealth {
  GstClAnalyser parent;
  gint blank_frames, repeated_frames, bit_depth;

  GstVideoInfo info;
  gboolean has_asked_upstream, has_raw_camera;
  GstClBlank blank;
  GstClFrozen frozen;
};

G_DEFINE_TYPE(GstClHealth, gst_cl_health, GST_TYPE_CL_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE(clhealth, "clhealth", GST_RANK_NONE, gst_cl_health_get_type())

#define UNKNOWN_OR_GOOD                                                                            \
  {FRAMES_UNKNOWN, "They never pass", "unknown"}, {                                                \
    FRAMES_GOOD, "They are judged as any other", "good"                                            \
  }
G_DEFINE_ENUM_TYPE(GstClBlankFrames, gst_cl_blank_frames, UNKNOWN_OR_GOOD)
G_DEFINE_ENUM_TYPE(GstClRepeatedFrames, gst_cl_repeated_frames, UNKNOWN_OR_GOOD,
                   {FRAMES_AUTO, "Unknown if a live camera must have frozen", "auto"})

/* Bayer frames of more than 8 bits, such as rggb12le, lie in memory as 16-bit grey does. */
static gboolean parse_deep_bayer(const GstCaps *caps, GstVideoInfo *info) {
  g_autoptr(GstCaps) grey = gst_caps_copy(caps);
  GstStructure *fields = gst_caps_get_structure(grey, 0);
  const gchar *format = gst_structure_get_string(fields, "format");
  if (!format || !gst_structure_has_name(fields, "video/x-bayer"))
    return FALSE;
  gst_structure_set_name(fields, "video/x-raw");
  gst_structure_set(fields, "format", G_TYPE_STRING,
                    g_str_has_suffix(format, "be") ? "GRAY16_BE" : "GRAY16_LE", NULL);
  return gst_video_info_from_caps(info, grey);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  GstClHealth *self = GST_CL_HEALTH(base);
  self->has_asked_upstream = FALSE;
  self->frozen = (GstClFrozen){0};
  return (gst_cl_parse_caps(in, &self->info, &(GstClMosaic){0}) ||
          parse_deep_bayer(in, &self->info)) &&
         self->info.finfo->unpack_func;
}

static gboolean start(GstBaseTransform *base) {
  g_autoptr(GstObject) top = gst_object_ref(GST_OBJECT(base));
  for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
    gst_object_unref(top);
  if (GST_IS_BIN(top))
    gst_cl_damage_watch(GST_BIN(top));
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  gst_cl_blank_clear(&GST_CL_HEALTH(base)->blank);
  return TRUE;
}

static gboolean is_frozen(GstClHealth *self, const GstVideoFrame *frame) {
  if (self->repeated_frames != FRAMES_AUTO)
    return self->repeated_frames == FRAMES_UNKNOWN && gst_cl_frozen_test(&self->frozen, frame);
  if (!self->has_asked_upstream)
    self->has_raw_camera = gst_cl_pad_has_raw_camera(GST_BASE_TRANSFORM_SINK_PAD(self));
  self->has_asked_upstream = TRUE;
  if (self->has_raw_camera)
    return gst_cl_frozen_test(&self->frozen, frame);
  if (gst_cl_is_live_keyframe(frame->buffer))
    gst_cl_frozen_test(&self->frozen, frame);
  return gst_cl_frozen_keyframes(&self->frozen);
}

/* Clipping takes the noise out of a blank frame, so a good one may well be like the last. */
static const gchar *find_doubt(GstClHealth *self, const GstVideoFrame *frame) {
  const gboolean repeated = is_frozen(self, frame);
  if (self->blank_frames == FRAMES_GOOD && !repeated)
    return NULL;
  const GstClBlankness blankness = gst_cl_blank_test(&self->blank, frame, self->bit_depth);
  if (blankness == GST_CL_NOT_BLANK)
    return repeated ? "The camera is frozen: the frame is exactly the same as the one before."
                    : NULL;
  if (self->blank_frames == FRAMES_GOOD)
    return NULL;
  if (blankness == GST_CL_BLACK && !self->bit_depth && GST_VIDEO_INFO_IS_GRAY(&self->info) &&
      GST_VIDEO_INFO_COMP_DEPTH(&self->info, 0) == 16)
    return "The frame is black. Check the lamp and the lens cap. If good parts look so, give "
           "clhealth the camera's bit-depth, or set blank-frames=good.";
  return blankness == GST_CL_BLACK ? "The frame is black. Check the lamp and the lens cap, or set "
                                     "blank-frames=good if good parts look so."
                                   : "The frame is white. Check the exposure, or set "
                                     "blank-frames=good if good parts look so.";
}

/* The work is done here, so that a sound frame goes on as the same buffer even if it is shared. */
static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *in, GstBuffer **out) {
  GstClHealth *self = GST_CL_HEALTH(base);
  g_autoptr(GError) error = NULL;
  const gchar *doubt = NULL;
  GstVideoFrame frame;
  if (gst_cl_host_frame_map(&frame, &self->info, in, GST_MAP_READ, &error)) {
    doubt = find_doubt(self, &frame);
    gst_video_frame_unmap(&frame);
  } else {
    doubt = error->message;
  }

  *out = !doubt || gst_buffer_is_writable(in) ? in : gst_buffer_copy(in);
  if (!doubt) {
    self->parent.blind = FALSE;
    return GST_FLOW_OK;
  }
  GstClResult *result = gst_cl_analyser_new_result(self, self->info.width, self->info.height);
  gst_cl_result_blind(result, "%s", doubt);
  gst_cl_analyser_deliver(self, result, *out);
  return GST_FLOW_OK;
}

static void gst_cl_health_init(GstClHealth *self) {
  gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_cl_health_class_init(GstClHealthClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  base_class->set_caps = set_caps;
  base_class->start = start;
  base_class->stop = stop;
  base_class->prepare_output_buffer = prepare_output_buffer;
  gst_cl_transform_class_add_pads(klass, CAPS, CAPS);
  gst_cl_analyser_class_set_kind_without_rules(klass, "health");
  gst_cl_class_set_role(klass, GST_CL_ROLE_CHECK);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Camera health check", "Filter/Analyzer/Video",
      "Keeps black, white and frozen frames from passing", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClHealth, blank_frames,
                 g_param_spec_enum("blank-frames", "Blank frames",
                                   "What frames are that show only black or only white",
                                   gst_cl_blank_frames_get_type(), FRAMES_UNKNOWN, GST_CL_LIVE));
  gst_cl_install(klass, GstClHealth, bit_depth,
                 g_param_spec_int("bit-depth", "Bit depth",
                                  "Bits in use in 16-bit frames, which say what is black and "
                                  "white; 0 allows for any depth",
                                  0, 16, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClHealth, repeated_frames,
                 g_param_spec_enum("repeated-frames", "Repeated frames",
                                   "What frames are that equal the one before",
                                   gst_cl_repeated_frames_get_type(), FRAMES_AUTO, GST_CL_LIVE));
}
