/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calls that describe platforms and devices. */
#include <string.h>

#include "internal.h"

#define PLATFORM_NOT_FOUND (-1001)
#define NVIDIA_EXTENSION "cl_nv_device_attribute_query"
#define COMPUTE_CAPABILITY_MAJOR_NV 0x4000
#define EMPTY_PLATFORM ((cl_platform_id)&pose)

/* No device's address is odd. */
#define TWIN_BIT ((guintptr)1)

static struct {
  gsize gpu, integrated, clover, round_to_zero, twin, no_images, no_grey_images, no_compiler,
      no_long, empty_platform, no_platform, unoptimised, other_make;
  gsize nvidia, group, local, image, allocation;
} pose;

/* Of the device that was opened last. */
static gint is_nvidia, is_pocl;

static gboolean poses_as_gpu(void) {
  return pose.gpu || pose.integrated || pose.nvidia;
}

void layer_pose(const gchar *words) {
  static const struct {
    const gchar *name;
    gsize *value;
  } known[] = {{"gpu", &pose.gpu},
               {"integrated", &pose.integrated},
               {"clover", &pose.clover},
               {"round-to-zero", &pose.round_to_zero},
               {"twin", &pose.twin},
               {"no-images", &pose.no_images},
               {"no-grey-images", &pose.no_grey_images},
               {"no-compiler", &pose.no_compiler},
               {"no-long", &pose.no_long},
               {"empty-platform", &pose.empty_platform},
               {"no-platform", &pose.no_platform},
               {"unoptimised", &pose.unoptimised},
               {"nvidia", &pose.nvidia},
               {"other-make", &pose.other_make},
               {"group", &pose.group},
               {"local", &pose.local},
               {"image", &pose.image},
               {"allocation", &pose.allocation}};
  memset(&pose, 0, sizeof pose);
  g_auto(GStrv) list = g_strsplit(words, " ", -1);
  for (GStrv word = list; *word; word++) {
    g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
    gsize i = 0;
    while (i < G_N_ELEMENTS(known) && g_strcmp0(known[i].name, parts[0]) != 0)
      i++;
    if (i == G_N_ELEMENTS(known))
      g_error("\"%s\" is no pose", *word);
    else
      *known[i].value = parts[1] ? g_ascii_strtoull(parts[1], NULL, 10) : TRUE;
  }
  /* PoCL would compile each kernel again for each size of work-group. */
  g_setenv("POCL_WORK_GROUP_SPECIALIZATION", poses_as_gpu() ? "0" : "1", TRUE);
}

static void __attribute__((constructor)) take_first_pose(void) {
  layer_pose(g_getenv("CL_LAYER_POSE") ? g_getenv("CL_LAYER_POSE") : "");
}

static gboolean device_says(cl_device_id device, cl_device_info key, const gchar *words) {
  gchar text[16384] = "";
  REAL(clGetDeviceInfo)(device, key, sizeof text, text, NULL);
  return strstr(text, words) != NULL;
}

void pose_note_device(cl_device_id device) {
  g_atomic_int_set(&is_nvidia, device_says(device, CL_DEVICE_EXTENSIONS, NVIDIA_EXTENSION));
  g_atomic_int_set(&is_pocl, device_says(device, CL_DEVICE_VERSION, "PoCL"));
}

gboolean failures_persist(void) {
  return pose.nvidia || g_atomic_int_get(&is_nvidia);
}

/* The networks' kernels are those that are told about HALVES. */
const gchar *pose_build_options(const gchar *options) {
  return pose.unoptimised && g_atomic_int_get(&is_pocl) && !(options && strstr(options, "HALVES"))
             ? "-cl-opt-disable "
             : "";
}

cl_device_id real_device(cl_device_id device) {
  return (cl_device_id)((guintptr)device & ~TWIN_BIT);
}

static cl_int give_list(gconstpointer all, cl_uint count, gpointer list, cl_uint room,
                        cl_uint *total) {
  if (list)
    memcpy(list, all, MIN(count, room) * sizeof(gpointer));
  if (total)
    *total = count;
  return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *total) {
  if (is_refused(LAYER_OPENING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  cl_platform_id all[17] = {EMPTY_PLATFORM};
  cl_uint count = 0;
  const cl_int status = pose.no_platform
                            ? PLATFORM_NOT_FOUND
                            : REAL(clGetPlatformIDs)(16, all + pose.empty_platform, &count);
  return status ? status : give_list(all, count + pose.empty_platform, platforms, room, total);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info key, size_t room, void *value,
                         size_t *size) {
  if (platform != EMPTY_PLATFORM)
    return REAL(clGetPlatformInfo)(platform, key, room, value, size);
  g_strlcpy(value, "rusticl", room);
  return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *total) {
  if (is_refused(LAYER_OPENING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  if (platform == EMPTY_PLATFORM)
    return CL_DEVICE_NOT_FOUND;
  cl_device_id all[32];
  cl_uint count = 0;
  const cl_int status = REAL(clGetDeviceIDs)(platform, type, 16, all, &count);
  for (cl_uint i = 0; i < count; i++)
    all[count + i] = (cl_device_id)((guintptr)all[i] | TWIN_BIT);
  return status ? status : give_list(all, pose.twin ? 2 * count : count, devices, room, total);
}

static void lower(gpointer value, gsize limit) {
  G_STATIC_ASSERT(sizeof(gsize) == sizeof(cl_ulong));
  if (limit)
    *(gsize *)value = MIN(*(gsize *)value, limit);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t room, void *value,
                       size_t *size) {
  if (is_refused(LAYER_OPENING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  if (pose.nvidia && key == COMPUTE_CAPABILITY_MAJOR_NV) {
    *(cl_uint *)value = pose.nvidia;
    return CL_SUCCESS;
  }
  const cl_int status = REAL(clGetDeviceInfo)(real_device(device), key, room, value, size);
  if (status != CL_SUCCESS || !value)
    return status;

  const gboolean twin = device != real_device(device);
  const gboolean gpu = twin || poses_as_gpu();
  if (key == CL_DEVICE_NAME && twin)
    g_strlcpy(value, "Twin", room);
  else if (key == CL_DEVICE_TYPE && gpu)
    *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  else if (key == CL_DEVICE_HOST_UNIFIED_MEMORY && gpu)
    *(cl_bool *)value = pose.integrated && !twin;
  else if (key == CL_DEVICE_EXTENSIONS && pose.other_make)
    g_strlcpy(value, "", room);
  else if (key == CL_DEVICE_EXTENSIONS && pose.nvidia)
    g_strlcpy(value, NVIDIA_EXTENSION, room);
  else if (key == CL_DEVICE_VERSION && pose.clover)
    g_strlcpy(value, "OpenCL 1.1 Mesa 22.3.6", room);
  else if (key == CL_DEVICE_SINGLE_FP_CONFIG && pose.round_to_zero)
    *(cl_device_fp_config *)value = CL_FP_ROUND_TO_ZERO;
  else if ((key == CL_DEVICE_IMAGE_SUPPORT && pose.no_images) ||
           (key == CL_DEVICE_COMPILER_AVAILABLE && pose.no_compiler))
    *(cl_bool *)value = CL_FALSE;
  else if (key == CL_DEVICE_PROFILE && pose.no_long)
    g_strlcpy(value, "EMBEDDED_PROFILE", room);
  else if (key == CL_DEVICE_MAX_WORK_GROUP_SIZE)
    lower(value, pose.group);
  else if (key == CL_DEVICE_LOCAL_MEM_SIZE)
    lower(value, pose.local);
  else if (key == CL_DEVICE_IMAGE2D_MAX_WIDTH || key == CL_DEVICE_IMAGE2D_MAX_HEIGHT)
    lower(value, pose.image);
  else if (key == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
    lower(value, pose.allocation);
  for (gint i = 0; key == CL_DEVICE_MAX_WORK_ITEM_SIZES && i < 3; i++)
    lower((gsize *)value + i, pose.group);
  return CL_SUCCESS;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *total) {
  if (is_refused(LAYER_OPENING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  cl_uint count = 0;
  const cl_int status =
      REAL(clGetSupportedImageFormats)(context, flags, type, room, formats, &count);
  for (cl_uint i = 0; pose.no_grey_images && i < MIN(count, room); i++)
    formats[i].image_channel_order = CL_RGBA;
  if (total)
    *total = count;
  return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info key, size_t room, void *value,
                                size_t *size) {
  if (is_refused(LAYER_WORKING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  const cl_int status =
      REAL(clGetKernelWorkGroupInfo)(kernel, real_device(device), key, room, value, size);
  if (status == CL_SUCCESS && value && key == CL_KERNEL_WORK_GROUP_SIZE)
    lower(value, pose.group);
  return status;
}

cl_int pose_check_buffer(cl_mem_flags flags, gsize size, gconstpointer host) {
  if (pose.integrated && flags & CL_MEM_USE_HOST_PTR && ((guintptr)host | size) % 64)
    return CL_INVALID_HOST_PTR;
  return pose.allocation && size > pose.allocation ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
}

cl_int pose_check_image(const cl_image_desc *shape) {
  if (pose.no_images || pose.no_grey_images)
    return CL_IMAGE_FORMAT_NOT_SUPPORTED;
  return pose.image && MAX(shape->image_width, shape->image_height) > pose.image
             ? CL_INVALID_IMAGE_SIZE
             : CL_SUCCESS;
}

cl_int pose_check_launch(cl_kernel kernel, cl_uint dimensions, const gsize *group) {
  gsize items = 1;
  for (cl_uint i = 0; group && i < dimensions; i++)
    items *= group[i];
  if (pose.group && items > pose.group)
    return CL_INVALID_WORK_GROUP_SIZE;

  cl_ulong local = 0;
  const cl_kernel_work_group_info key = CL_KERNEL_LOCAL_MEM_SIZE;
  if (pose.local)
    REAL(clGetKernelWorkGroupInfo)(kernel, NULL, key, sizeof local, &local, NULL);
  return local > pose.local ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}
