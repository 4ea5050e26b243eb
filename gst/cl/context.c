/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/context.h"

#include "cl/dispatcher.h"
#include "cl/trial.h"

#define GST_CAT_DEFAULT gst_cl_debug

enum { PROP_DEVICE_NAME = 1, PROP_UPLOADS, PROP_DOWNLOADS };

G_DEFINE_TYPE_WITH_CODE(GstClContext, gst_cl_context, GST_TYPE_OBJECT, gst_cl_debug_init())

static gboolean find_grey_images(GstClContext *self, GError **error) {
  if (self->device.max_image[0] == 0)
    return TRUE;

  cl_image_format formats[512];
  cl_uint count = 0;
  cl_int status = clGetSupportedImageFormats(self->handle, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                             G_N_ELEMENTS(formats), formats, &count);
  if (!gst_cl_check(status, error, "listing image formats"))
    return FALSE;

  gboolean has_8 = FALSE;
  gboolean has_16 = FALSE;
  for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(formats)); i++) {
    if (formats[i].image_channel_order != CL_R)
      continue;
    has_8 |= formats[i].image_channel_data_type == CL_UNSIGNED_INT8;
    has_16 |= formats[i].image_channel_data_type == CL_UNSIGNED_INT16;
  }
  self->has_grey_images = has_8 && has_16;
  return TRUE;
}

/* See kernels/common/nvidia.h. */
static void try_nvidia_images(GstClContext *self) {
  const gchar *options = "-DNVIDIA_IMAGES=1";
  g_autoptr(GError) error = NULL;
  if (gst_cl_try_images(self, options, &error))
    self->device.build_options = options;
  else
    GST_WARNING_OBJECT(self, "images go a pixel at a time, since the faster way failed: %s",
                       error->message);
}

static GstClContext *adopt(cl_context handle, const GstClDevice *device, GError **error) {
  g_autoptr(GstClContext) self = gst_object_ref_sink(g_object_new(GST_TYPE_CL_CONTEXT, NULL));
  self->handle = handle;
  self->device = *device;
  GST_INFO_OBJECT(self, "on \"%s\"", device->name);
  if (!find_grey_images(self, error) ||
      !(self->mapping_queue = gst_cl_context_new_queue(self, error)))
    return NULL;
  if (self->has_grey_images && gst_cl_device_nvidia_generation(device))
    try_nvidia_images(self);
  return g_steal_pointer(&self);
}

GstClContext *gst_cl_context_new_for_device(const GstClDevice *device, GError **error) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)device->platform, 0};
  cl_int status;
  cl_context handle = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
  if (!gst_cl_check(status, error, "creating a context on \"%s\"", device->name))
    return NULL;
  return adopt(handle, device, error);
}

GstClContext *gst_cl_context_new_wrapped(cl_context handle, cl_device_id device, GError **error) {
  GstClDevice description;
  if (!gst_cl_device_describe(&description, device, error) ||
      !gst_cl_check(clRetainContext(handle), error, "retaining the application's context"))
    return NULL;

  GstClContext *self = adopt(handle, &description, error);
  if (self)
    self->wrapped = TRUE;
  return self;
}

cl_command_queue gst_cl_context_new_queue(GstClContext *self, GError **error) {
  gboolean profile = gst_debug_category_get_threshold(gst_cl_profile_debug) >= GST_LEVEL_LOG;
  cl_int status;
  cl_command_queue queue = clCreateCommandQueue(self->handle, self->device.id,
                                                profile ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
  return gst_cl_check(status, error, "creating a command queue") ? queue : NULL;
}

void gst_cl_context_count_transfer(GstClContext *self, GstClDirection direction) {
  GST_OBJECT_LOCK(self);
  self->transfers[direction]++;
  GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClContext *self = GST_CL_CONTEXT(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_DEVICE_NAME)
    g_value_set_string(value, self->device.name);
  else
    g_value_set_uint64(value,
                       self->transfers[id == PROP_UPLOADS ? GST_CL_UPLOAD : GST_CL_DOWNLOAD]);
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  GstClContext *self = GST_CL_CONTEXT(object);
  g_hash_table_unref(self->programs);
  gst_cl_dispatcher_free(self->dispatcher);
  if (self->mapping_queue)
    clReleaseCommandQueue(self->mapping_queue);
  if (self->handle)
    clReleaseContext(self->handle);
  G_OBJECT_CLASS(gst_cl_context_parent_class)->finalize(object);
}

static void release_program(gpointer program) {
  clReleaseProgram(program);
}

static void gst_cl_context_init(GstClContext *self) {
  self->dispatcher = gst_cl_dispatcher_new();
  self->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_program);
}

static void gst_cl_context_class_init(GstClContextClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  object_class->get_property = get_property;
  object_class->finalize = finalize;
  g_object_class_install_property(
      object_class, PROP_DEVICE_NAME,
      g_param_spec_string("device-name", "Device name", "The OpenCL device", NULL, flags));
  g_object_class_install_property(object_class, PROP_UPLOADS,
                                  g_param_spec_uint64("uploads", "Uploads",
                                                      "Frames copied to the device so far", 0,
                                                      G_MAXUINT64, 0, flags));
  g_object_class_install_property(object_class, PROP_DOWNLOADS,
                                  g_param_spec_uint64("downloads", "Downloads",
                                                      "Frames copied to the host so far", 0,
                                                      G_MAXUINT64, 0, flags));
}
