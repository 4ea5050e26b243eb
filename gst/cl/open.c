/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/open.h"

#include "cl/dispatcher.h"

#define GST_CAT_DEFAULT gst_cl_debug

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

static GstClContext *adopt(cl_context handle, const GstClDevice *device, GError **error) {
  g_autoptr(GstClContext) self = gst_object_ref_sink(g_object_new(GST_TYPE_CL_CONTEXT, NULL));
  self->handle = handle;
  self->device = *device;
  self->dispatcher = gst_cl_dispatcher_new();
  self->free_dispatcher = gst_cl_dispatcher_free;
  GST_INFO_OBJECT(self, "on \"%s\"", device->name);
  if (!find_grey_images(self, error) ||
      !(self->mapping_queue = gst_cl_context_new_queue(self, error)))
    return NULL;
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
