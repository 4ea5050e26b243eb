/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/error.h"

#include <CL/cl_ext.h>

GST_DEBUG_CATEGORY(gst_cl_debug);
GST_DEBUG_CATEGORY(gst_cl_profile_debug);

void gst_cl_debug_init(void) {
  GST_DEBUG_CATEGORY_INIT(gst_cl_debug, "clinspect", 0, "OpenCL inspection");
  GST_DEBUG_CATEGORY_INIT(gst_cl_profile_debug, "clprofile", 0,
                          "Device time of every OpenCL command, at level 6");
}

#define NAMED(status)                                                                              \
  case status:                                                                                     \
    return #status

static const gchar *status_name(cl_int status) {
  switch (status) {
    NAMED(CL_DEVICE_NOT_FOUND);
    NAMED(CL_DEVICE_NOT_AVAILABLE);
    NAMED(CL_COMPILER_NOT_AVAILABLE);
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    NAMED(CL_BUILD_PROGRAM_FAILURE);
    NAMED(CL_MAP_FAILURE);
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAMED(CL_INVALID_VALUE);
    NAMED(CL_INVALID_DEVICE);
    NAMED(CL_INVALID_CONTEXT);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_MEM_OBJECT);
    NAMED(CL_INVALID_IMAGE_SIZE);
    NAMED(CL_INVALID_BUILD_OPTIONS);
    NAMED(CL_INVALID_KERNEL_NAME);
    NAMED(CL_INVALID_ARG_INDEX);
    NAMED(CL_INVALID_ARG_VALUE);
    NAMED(CL_INVALID_ARG_SIZE);
    NAMED(CL_INVALID_KERNEL_ARGS);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_WORK_ITEM_SIZE);
    NAMED(CL_INVALID_EVENT);
    NAMED(CL_INVALID_OPERATION);
    NAMED(CL_INVALID_BUFFER_SIZE);
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
    NAMED(CL_PLATFORM_NOT_FOUND_KHR);
  default:
    return "driver error";
  }
}

gboolean gst_cl_check_at(const gchar *file, const gchar *function, gint line, cl_int status,
                         GError **error, const gchar *doing, ...) {
  if (G_LIKELY(status == CL_SUCCESS))
    return TRUE;

  va_list args;
  va_start(args, doing);
  g_autofree gchar *action = g_strdup_vprintf(doing, args);
  va_end(args);
  gst_debug_log(gst_cl_debug, GST_LEVEL_WARNING, file, function, line, NULL, "%s: %s", action,
                status_name(status));
  g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
              "OpenCL failed while %s: %s (%d).", action, status_name(status), status);
  return FALSE;
}

gboolean gst_cl_bad_setting(GError **error, const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_propagate_error(
      error, g_error_new_valist(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, format, args));
  va_end(args);
  return FALSE;
}

void gst_cl_post_error_at(const gchar *file, const gchar *function, gint line, gpointer element,
                          const GError *error) {
  gst_element_message_full(element, GST_MESSAGE_ERROR, error->domain, error->code,
                           g_utf8_make_valid(error->message, -1), NULL, file, function, line);
}
