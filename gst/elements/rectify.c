/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clrectify
 *
 * Takes the lens's distortion and the perspective out of a frame, so that what follows measures in
 * millimetres.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clhealth ! clrectify calibration=camera.yml \
 *     ! clmeasure circle=320,240,50 expect=diameter=24.9..25.1 ! clreport ! fakesink
 * ]|
 */
#include "base/filter.h"
#include "vision/rectify/remap.h"
#include "vision/rectify/scale.h"

G_DECLARE_FINAL_TYPE(GstClRectify, gst_cl_rectify, GST, CL_RECTIFY, GstClFilter)

struct _GstClRectify {
  GstClFilter parent;
  gchar *calibration;
  gdouble zoom;

  GstClRectifiedView view;
  GstClBuffer grid;
};

G_DEFINE_TYPE(GstClRectify, gst_cl_rectify, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clrectify, "clrectify", GST_RANK_NONE, gst_cl_rectify_get_type())

static gboolean load_view(GstClRectify *self, GError **error) {
  GstClCamera camera;
  if (!self->calibration)
    return gst_cl_bad_setting(error, "Set calibration to a camera file. \"clinspect calibrate\" "
                                     "makes one from a picture of a chessboard.");
  if (!gst_cl_camera_load(&camera, self->calibration, error))
    return FALSE;
  if (gst_cl_view_init(&self->view, &camera, self->zoom, error))
    return TRUE;
  g_prefix_error(error, "Calibration \"%s\" ", self->calibration);
  return FALSE;
}

static gboolean check(GstClTransform *base, GError **error) {
  return GST_CL_TRANSFORM_CLASS(gst_cl_rectify_parent_class)->check(base, error) &&
         load_view(GST_CL_RECTIFY(base), error);
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClRectify *self = GST_CL_RECTIFY(filter);
  const GstClCamera *camera = &self->view.camera;
  if (!load_view(self, error))
    return FALSE;
  if (camera->width != filter->info.width || camera->height != filter->info.height)
    return gst_cl_bad_setting(error,
                              "Calibration \"%s\" is for frames of %dx%d, but these are %dx%d. Set "
                              "the camera to that size, or calibrate it again.",
                              self->calibration, camera->width, camera->height, filter->info.width,
                              filter->info.height);
  if (self->view.cropped)
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS,
                        ("The plane of \"%s\" is so slanted that its far end is left out of the "
                         "rectified picture. A zoom under 1 shows more.",
                         self->calibration),
                        (NULL));
  gst_cl_remap_configure(filter->queue, &self->grid, &self->view);
  return TRUE;
}

static void release(GstClFilter *filter) {
  gst_cl_buffer_release(&GST_CL_RECTIFY(filter)->grid);
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  if (gst_cl_scale_of(task->buffer).width)
    return gst_cl_bad_setting(error, "The frame has been rectified already. Use one clrectify.");
  gst_cl_remap(task->queue, &GST_CL_RECTIFY(filter)->grid, task->in, task->out);
  return TRUE;
}

static gboolean collect(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClScale scale = {GST_CL_RECTIFY(filter)->view.mm_per_pixel, filter->info.width,
                            filter->info.height, gst_cl_buffer_get_n_results(task->output), 1};
  gst_cl_scale_attach(&scale, task->output);
  return TRUE;
}

/* Pixels move, so metas that hold positions, such as regions of interest, stay behind. */
static gboolean transform_meta(GstBaseTransform *base, GstBuffer *out, GstMeta *meta,
                               GstBuffer *in) {
  return !gst_meta_api_type_has_tag(meta->info->api, g_quark_from_string(GST_META_TAG_VIDEO_STR));
}

static GstClOutput classify_output(gint value) {
  return GST_CL_OUTPUT_COLOUR;
}

static void gst_cl_rectify_init(GstClRectify *self) {
}

static void gst_cl_rectify_class_init(GstClRectifyClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->classify_output = classify_output;
  filter_class->configure = configure;
  filter_class->enqueue = enqueue;
  filter_class->collect = collect;
  filter_class->release = release;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_BASE_TRANSFORM_CLASS(klass)->transform_meta = transform_meta;
  gst_cl_class_set_role(klass, GST_CL_ROLE_FILTER);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL rectifier", "Filter/Effect/Video",
      "Takes out lens distortion and perspective, for measuring in millimetres", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClRectify, calibration,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "calibration", "Calibration",
                                   "A camera file from clinspect calibrate, OpenCV or ROS",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClRectify, zoom,
                 g_param_spec_double("zoom", "Zoom",
                                     "Magnifies the rectified picture about its middle", 0.25, 8, 1,
                                     GST_CL_CONFIGURED));
}
