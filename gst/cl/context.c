/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/context.h"

enum { PROP_DEVICE_NAME = 1, PROP_UPLOADS, PROP_DOWNLOADS };

G_DEFINE_TYPE_WITH_CODE(GstClContext, gst_cl_context, GST_TYPE_OBJECT, gst_cl_debug_init())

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
  if (self->dispatcher)
    self->free_dispatcher(self->dispatcher);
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
  self->image_options = "";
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
