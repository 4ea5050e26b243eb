/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/device.h"

#include <CL/cl_ext.h>
#include <string.h>

#define GST_CAT_DEFAULT gst_cl_debug

/* Some drivers set themselves up in the first query and do not survive two threads doing so. */
G_LOCK_DEFINE_STATIC(discovery);

/* The full profile always has them. */
static gboolean has_long_integers(cl_device_id id, const gchar *profile) {
  gchar extensions[16384] = "";
  if (!g_str_equal(profile, "EMBEDDED_PROFILE"))
    return TRUE;
  clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
  return strstr(extensions, "cles_khr_int64") != NULL;
}

gboolean gst_cl_device_describe(GstClDevice *device, cl_device_id id, GError **error) {
  cl_bool available = CL_FALSE;
  cl_bool compiler = CL_FALSE;
  cl_bool little_endian = CL_FALSE;
  cl_bool images = CL_FALSE;
  gchar version[1024] = "";
  gchar profile[64] = "";
  gsize max_items[16] = {0};

  *device = (GstClDevice){.id = id};
  const struct {
    cl_device_info key;
    gsize size;
    gpointer value;
  } queries[] = {
      {CL_DEVICE_NAME, sizeof device->name, device->name},
      {CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &device->platform},
      {CL_DEVICE_TYPE, sizeof device->type, &device->type},
      {CL_DEVICE_VERSION, sizeof version, version},
      {CL_DEVICE_PROFILE, sizeof profile, profile},
      {CL_DEVICE_AVAILABLE, sizeof available, &available},
      {CL_DEVICE_COMPILER_AVAILABLE, sizeof compiler, &compiler},
      {CL_DEVICE_ENDIAN_LITTLE, sizeof little_endian, &little_endian},
      {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof max_items, max_items},
      {CL_DEVICE_LOCAL_MEM_SIZE, sizeof device->local_memory, &device->local_memory},
      {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof device->max_allocation, &device->max_allocation},
      {CL_DEVICE_IMAGE_SUPPORT, sizeof images, &images},
      {CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof(gsize), &device->max_image[0]},
      {CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof(gsize), &device->max_image[1]},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(queries); i++) {
    cl_int status = clGetDeviceInfo(id, queries[i].key, queries[i].size, queries[i].value, NULL);
    if (!gst_cl_check(status, error, "asking a device for its properties"))
      return FALSE;
  }
  g_strstrip(device->name);
  device->max_items[0] = max_items[0];
  device->max_items[1] = max_items[1];
  if (!images)
    device->max_image[0] = device->max_image[1] = 0;
  /* PoCL 7 declares the image functions of OpenCL C 1.2 only under this macro of 3.0. */
  device->build_options = images && strstr(version, "PoCL") ? "-D__opencl_c_images=1" : "";

  const gchar *fault = NULL;
  if (!available)
    fault = "is not available";
  else if (!compiler)
    fault = "has no kernel compiler";
  else if (!little_endian)
    fault = "is big-endian";
  else if (g_str_has_prefix(version, "OpenCL 1.0") || g_str_has_prefix(version, "OpenCL 1.1"))
    fault = "is older than OpenCL 1.2";
  else if (!has_long_integers(id, profile))
    fault = "has no 64-bit integers";
  if (fault)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, "Device \"%s\" %s.",
                device->name, fault);
  return fault == NULL;
}

static gboolean add_platform(GArray *devices, cl_platform_id platform, GError **error) {
  cl_device_id ids[64];
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, G_N_ELEMENTS(ids), ids, &count);
  if (status == CL_DEVICE_NOT_FOUND)
    return TRUE;
  if (!gst_cl_check(status, error, "listing a platform's devices"))
    return FALSE;

  gboolean all_usable = TRUE;
  for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(ids)); i++) {
    GstClDevice device;
    if (gst_cl_device_describe(&device, ids[i], all_usable ? error : NULL))
      g_array_append_val(devices, device);
    else
      all_usable = FALSE;
  }
  return all_usable;
}

/* `skipped` collects the reasons for leaving platforms and devices out. */
static GArray *list_devices(GString *skipped) {
  GArray *devices = g_array_new(FALSE, FALSE, sizeof(GstClDevice));
  g_autoptr(GError) error = NULL;
  cl_platform_id platforms[32];
  cl_uint count = 0;

  G_LOCK(discovery);
  cl_int status = clGetPlatformIDs(G_N_ELEMENTS(platforms), platforms, &count);
  if (status != CL_SUCCESS)
    count = 0;
  if (status != CL_PLATFORM_NOT_FOUND_KHR && !gst_cl_check(status, &error, "listing platforms"))
    g_string_append_printf(skipped, " %s", error->message);
  for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(platforms)); i++) {
    g_clear_error(&error);
    if (!add_platform(devices, platforms[i], &error)) {
      GST_WARNING("skipped: %s", error->message);
      g_string_append_printf(skipped, " %s", error->message);
    }
  }
  G_UNLOCK(discovery);
  return devices;
}

static gboolean parse_index(const gchar *selector, guint64 *index) {
  /* Two digits at most, so that "4090" is part of a name. */
  return g_ascii_string_to_unsigned(selector, 10, 0, 99, index, NULL);
}

gboolean gst_cl_device_matches(const GstClDevice *device, const gchar *selector) {
  if (g_ascii_strcasecmp(selector, "gpu") == 0)
    return (device->type & CL_DEVICE_TYPE_GPU) != 0;
  if (g_ascii_strcasecmp(selector, "cpu") == 0)
    return gst_cl_device_is_cpu(device);
  if (g_ascii_strcasecmp(selector, "auto") == 0)
    return TRUE;
  if (parse_index(selector, NULL))
    return FALSE;

  g_autofree gchar *name = g_ascii_strdown(device->name, -1);
  g_autofree gchar *part = g_ascii_strdown(selector, -1);
  return strstr(name, part) != NULL;
}

static gint preference(const GstClDevice *device) {
  if (device->type & CL_DEVICE_TYPE_GPU)
    return 2;
  return (device->type & CL_DEVICE_TYPE_ACCELERATOR) ? 1 : 0;
}

gboolean gst_cl_device_pick(GstClDevice *device, const gchar *selector, GError **error) {
  g_autoptr(GString) skipped = g_string_new(NULL);
  g_autoptr(GArray) devices = list_devices(skipped);
  if (devices->len == 0) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                "No usable OpenCL device was found.%s Install your GPU's OpenCL driver "
                "(nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or pocl-opencl-icd to "
                "run on the CPU.",
                skipped->str);
    return FALSE;
  }

  guint64 index = G_MAXUINT64;
  parse_index(selector, &index);
  const GstClDevice *best = NULL;
  g_autoptr(GString) names = g_string_new(NULL);
  for (guint i = 0; i < devices->len; i++) {
    const GstClDevice *candidate = &g_array_index(devices, GstClDevice, i);
    g_string_append_printf(names, "%s%u: \"%s\" (%s)", i ? ", " : "", i, candidate->name,
                           (const gchar *[]){"cpu", "accelerator", "gpu"}[preference(candidate)]);
    if ((i == index || gst_cl_device_matches(candidate, selector)) &&
        (!best || preference(candidate) > preference(best)))
      best = candidate;
  }
  if (!best) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                "No OpenCL device matches \"%s\". The devices are %s.%s", selector, names->str,
                skipped->str);
    return FALSE;
  }
  *device = *best;
  return TRUE;
}
