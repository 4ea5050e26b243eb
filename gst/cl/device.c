/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/device.h"

#include <CL/cl_ext.h>
#include <string.h>
#include <sys/statvfs.h>

#define GST_CAT_DEFAULT gst_cl_debug

#define RUSTICL_ADVICE                                                                             \
  "Mesa's rusticl shows a device only with RUSTICL_ENABLE set: to radeonsi for AMD graphics, "     \
  "iris for Intel's, or llvmpipe for the CPU."

/* Some drivers set themselves up in the first query and do not survive two threads doing so. */
G_LOCK_DEFINE_STATIC(discovery);

static gboolean has_extension(cl_device_id id, const gchar *name) {
  gsize size = 0;
  clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
  g_autofree gchar *extensions = g_malloc0(size + 1);
  clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
  return strstr(extensions, name) != NULL;
}

static guint nvidia_generation_of(cl_device_id id) {
  cl_uint major = 0;
  if (has_extension(id, "cl_nv_device_attribute_query"))
    clGetDeviceInfo(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL);
  return major;
}

/* PoCL loads each compiled kernel from its cache as a library, and aborts if it cannot. */
static gboolean has_noexec_pocl_cache(void) {
  g_autofree gchar *usual = g_build_filename(g_get_user_cache_dir(), "pocl", NULL);
  const gchar *named = g_getenv("POCL_CACHE_DIR");
  struct statvfs folder;
  return statvfs(named ? named : usual, &folder) == 0 && (folder.f_flag & ST_NOEXEC);
}

gboolean gst_cl_device_describe(GstClDevice *device, cl_device_id id, GError **error) {
  cl_bool available = CL_FALSE;
  cl_bool compiler = CL_FALSE;
  cl_bool little_endian = CL_FALSE;
  cl_bool images = CL_FALSE;
  cl_bool unified = CL_FALSE;
  cl_uint alignment_bits = 0, units = 0;
  cl_device_fp_config floats = 0;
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
      {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units},
      {CL_DEVICE_LOCAL_MEM_SIZE, sizeof device->local_memory, &device->local_memory},
      {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof device->max_allocation, &device->max_allocation},
      {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified},
      {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits},
      {CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats},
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
  device->shares_memory = unified || gst_cl_device_is_cpu(device);
  device->alignment = MAX(alignment_bits / 8, 1);
  device->compute_units = (gint)MAX(units, 1);
  device->nvidia_generation = nvidia_generation_of(id);
  if (!images)
    device->max_image[0] = device->max_image[1] = 0;
  /* PoCL 7 declares the image functions of OpenCL C 1.2 only under this macro of 3.0. */
  device->build_options = images && strstr(version, "PoCL") ? "-D__opencl_c_images=1" : "";

  const gchar *fault = NULL;
  if (!available)
    fault = "is not available.";
  else if (!compiler)
    fault = "has no kernel compiler.";
  else if (!little_endian)
    fault = "is big-endian.";
  else if (g_str_has_prefix(version, "OpenCL 1.0") || g_str_has_prefix(version, "OpenCL 1.1"))
    fault = strstr(version, "Mesa")
                ? "is driven by Mesa's Clover, which is older than OpenCL 1.2. " RUSTICL_ADVICE
                : "is older than OpenCL 1.2.";
  else if (g_str_equal(profile, "EMBEDDED_PROFILE") && !has_extension(id, "cles_khr_int64"))
    fault = "has no 64-bit integers.";
  else if (!(floats & CL_FP_ROUND_TO_NEAREST))
    fault = "rounds floats towards zero, as the embedded profile allows. Results would be wrong.";
  else if (gst_cl_device_is_cpu(device) && strstr(version, "PoCL") && has_noexec_pocl_cache())
    fault = "cannot run kernels, because PoCL's cache folder is mounted noexec. Set POCL_CACHE_DIR "
            "to a folder that is not. In a systemd unit, add the folder to ExecPaths.";
  if (fault)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, "Device \"%s\" %s",
                device->name, fault);
  return fault == NULL;
}

static void add_fault(GArray *list, const GstClDevice *device, const gchar *fault) {
  const GstClListedDevice entry = {*device, -1, g_strdup(fault)};
  GST_INFO("unusable: %s", fault);
  g_array_append_val(list, entry);
}

static void add_empty_platform(GArray *list, cl_platform_id platform, const GError *error) {
  GstClDevice none = {.platform = platform, .name = "unnamed"};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof none.name, none.name, NULL);
  const gchar *advice = "";
  if (g_str_equal(none.name, "rusticl"))
    advice = " " RUSTICL_ADVICE;
  else if (g_str_equal(none.name, "Clover"))
    advice = " It is older than OpenCL 1.2 in any case.";
  g_autofree gchar *fault = g_strdup_printf("Platform \"%s\" has no device.%s", none.name, advice);
  add_fault(list, &none, error ? error->message : fault);
}

static void add_platform(GArray *list, cl_platform_id platform, gint *usable) {
  g_autoptr(GError) error = NULL;
  cl_device_id ids[64];
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, G_N_ELEMENTS(ids), ids, &count);
  if (status == CL_DEVICE_NOT_FOUND ||
      !gst_cl_check(status, &error, "listing a platform's devices") || count == 0) {
    add_empty_platform(list, platform, error);
    return;
  }

  for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(ids)); i++) {
    GstClListedDevice entry = {0};
    if (gst_cl_device_describe(&entry.device, ids[i], &error)) {
      entry.index = (*usable)++;
      g_array_append_val(list, entry);
    } else {
      add_fault(list, &entry.device, error->message);
      g_clear_error(&error);
    }
  }
}

static void clear_entry(gpointer entry) {
  g_free(((GstClListedDevice *)entry)->fault);
}

GArray *gst_cl_device_list(void) {
  GArray *list = g_array_new(FALSE, FALSE, sizeof(GstClListedDevice));
  g_array_set_clear_func(list, clear_entry);
  g_autoptr(GError) error = NULL;
  cl_platform_id platforms[32];
  cl_uint count = 0;
  gint usable = 0;

  gst_cl_debug_init();
  G_LOCK(discovery);
  cl_int status = clGetPlatformIDs(G_N_ELEMENTS(platforms), platforms, &count);
  if (status != CL_SUCCESS)
    count = 0;
  if (status != CL_PLATFORM_NOT_FOUND_KHR && !gst_cl_check(status, &error, "listing platforms"))
    add_fault(list, &(GstClDevice){.name = "OpenCL loader"}, error->message);
  for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(platforms)); i++)
    add_platform(list, platforms[i], &usable);
  G_UNLOCK(discovery);
  return list;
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

const gchar *gst_cl_device_type_name(const GstClDevice *device) {
  return (const gchar *[]){"cpu", "accelerator", "gpu"}[preference(device)];
}

const gchar *gst_cl_device_selector(const gchar *setting) {
  if (setting && !g_str_equal(setting, "auto"))
    return setting;
  const gchar *selector = g_getenv("GST_CL_DEVICE");
  return selector && *selector ? selector : "auto";
}

gboolean gst_cl_device_pick(GstClDevice *device, const gchar *selector, GError **error) {
  g_autoptr(GArray) list = gst_cl_device_list();
  g_autoptr(GString) names = g_string_new(NULL);
  g_autoptr(GString) faults = g_string_new(NULL);
  guint64 index = G_MAXUINT64;
  parse_index(selector, &index);
  const GstClDevice *best = NULL;
  for (guint i = 0; i < list->len; i++) {
    const GstClListedDevice *entry = &g_array_index(list, GstClListedDevice, i);
    const GstClDevice *candidate = &entry->device;
    if (entry->fault) {
      g_string_append_printf(faults, " %s", entry->fault);
      continue;
    }
    g_string_append_printf(names, "%s%d: \"%s\" (%s)", entry->index ? ", " : "", entry->index,
                           candidate->name, gst_cl_device_type_name(candidate));
    if (((guint64)entry->index == index || gst_cl_device_matches(candidate, selector)) &&
        (!best || preference(candidate) > preference(best)))
      best = candidate;
  }

  if (best)
    *device = *best;
  else if (names->len == 0)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                "No usable OpenCL device was found.%s " GST_CL_DRIVER_ADVICE, faults->str);
  else
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                "No OpenCL device matches \"%s\". The devices are %s.%s", selector, names->str,
                faults->str);
  return best != NULL;
}
