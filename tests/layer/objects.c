/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calls that make and release objects. */
#include <dlfcn.h>
#include <string.h>

#include "internal.h"

#define JUNK 0xA5

gpointer find_in_loader(const gchar *name) {
  gpointer loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  gpointer address = loader ? dlsym(loader, name) : NULL;
  if (!address)
    g_error("%s", dlerror());
  return address;
}

/* `objection` is the status that the call has apart from the plan. */
static gboolean may_create(LayerStage stage, const gchar *call, cl_int objection, cl_int *status) {
  const cl_int answer = is_refused(stage, call) ? CL_OUT_OF_RESOURCES : objection;
  if (status)
    *status = answer;
  return answer == CL_SUCCESS;
}

#define CREATE(name, stage, objection, status, ...)                                                \
  (may_create(stage, #name, objection, status) ? census_add(REAL(name)(__VA_ARGS__, status), NULL) \
                                               : NULL)

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status) {
  g_assert_cmpuint(count, ==, 1);
  cl_device_id device = real_device(*devices);
  pose_note_device(device);
  return CREATE(clCreateContext, LAYER_OPENING, 0, status, properties, 1, &device, notify, data);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status) {
  return CREATE(clCreateCommandQueue, LAYER_WORKING, 0, status, context, real_device(device),
                properties);
}

/* Returns junk for new memory to start with, unless the caller brought its contents. */
static gpointer add_junk(cl_mem_flags *flags, gsize size) {
  if (!(*flags & CL_MEM_USE_HOST_PTR))
    census_count_allocation();
  if (*flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) || size == 0)
    return NULL;
  *flags |= CL_MEM_COPY_HOST_PTR;
  return memset(g_malloc(size), JUNK, size);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status) {
  g_autofree gpointer junk = add_junk(&flags, size);
  return CREATE(clCreateBuffer, LAYER_WORKING, pose_check_buffer(flags, size, host), status,
                context, flags, size, junk ? junk : host);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host, cl_int *status) {
  g_assert_cmpuint(format->image_channel_order, ==, CL_R);
  g_autofree gpointer junk =
      add_junk(&flags, sizeof(cl_uint) * shape->image_width * shape->image_height);
  return CREATE(clCreateImage, LAYER_WORKING, pose_check_image(shape), status, context, flags,
                format, shape, junk ? junk : host);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *status) {
  return CREATE(clCreateProgramWithSource, LAYER_BUILDING, 0, status, context, count, texts,
                lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status) {
  cl_device_id device = real_device(*devices);
  return CREATE(clCreateProgramWithBinary, LAYER_BUILDING, 0, status, context, count, &device,
                lengths, binaries, statuses);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info key, size_t room, void *value,
                        size_t *size) {
  return is_refused(LAYER_BUILDING, G_STRFUNC)
             ? CL_OUT_OF_RESOURCES
             : REAL(clGetProgramInfo)(program, key, room, value, size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data) {
  g_autofree gchar *all = g_strconcat(pose_build_options(options), options, NULL);
  census_count_build();
  return is_refused(LAYER_BUILDING, G_STRFUNC)
             ? CL_OUT_OF_RESOURCES
             : REAL(clBuildProgram)(program, 0, NULL, all, notify, data);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info key,
                             size_t room, void *value, size_t *size) {
  return is_refused(LAYER_BUILDING, G_STRFUNC)
             ? CL_OUT_OF_RESOURCES
             : REAL(clGetProgramBuildInfo)(program, real_device(device), key, room, value, size);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
  census_count_build();
  return CREATE(clCreateKernel, LAYER_WORKING, 0, status, program, name);
}

#define COUNTED(Kind, type)                                                                        \
  cl_int clRetain##Kind(type object) {                                                             \
    census_retain(object);                                                                         \
    return REAL(clRetain##Kind)(object);                                                           \
  }                                                                                                \
  cl_int clRelease##Kind(type object) {                                                            \
    census_release(object);                                                                        \
    return REAL(clRelease##Kind)(object);                                                          \
  }

COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
