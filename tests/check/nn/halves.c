/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PoCL's CUDA driver describes a device as NVIDIA's own does, but cannot compile the assembly for
 * its matrix units. Here, any device claims to have them, and refuses that code. */
#include <dlfcn.h>
#include <math.h>

#include "library.h"
#include "nn/search.h"

static guint builds_with_halves;

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data) {
  __typeof__(clBuildProgram) *real = dlsym(RTLD_NEXT, "clBuildProgram");
  const gboolean has_halves = strstr(options, "-DHALVES=1") != NULL;
  builds_with_halves += has_halves;
  return has_halves ? CL_BUILD_PROGRAM_FAILURE
                    : real(program, count, devices, options, notify, data);
}

GST_START_TEST(floats_are_used_if_the_driver_cannot_compile_halves) {
  g_autoptr(GstClQueue) queue = queue_new();
  queue->context->device.nvidia_generation = 8;
  fail_if(gst_cl_math_can_halve(queue->context));
  const guint tried = builds_with_halves;
  fail_unless(tried > 0);
  fail_if(gst_cl_math_can_halve(queue->context));
  fail_unless_equals_int(builds_with_halves, tried);

  const GstClMath math = {queue};
  const gfloat patch[GST_CL_FEATURES] = {3, 4}, square = 25, far = INFINITY;
  g_autofree gfloat *zeros = g_new0(gfloat, GST_CL_BLOCK * GST_CL_FEATURES);
  GstClPatches patches = {0};
  GstClBuffer bank = {0}, packed = {0};
  gst_cl_queue_write(queue, &patches.features, patch, sizeof patch);
  gst_cl_queue_write(queue, &patches.norms, &square, sizeof square);
  gst_cl_queue_write(queue, &patches.nearest, &far, sizeof far);
  gst_cl_queue_write(queue, &bank, zeros, sizeof patch * GST_CL_BLOCK);
  gst_cl_pack_bank(&math, &bank, 0, GST_CL_BLOCK, &packed);
  gst_cl_patches_search(&math, &patches, 0, 1, &packed, GST_CL_BLOCK);
  const gfloat *nearest = gst_cl_queue_read(queue, &patches.nearest, sizeof far);
  fail_unless(gst_cl_queue_wait(queue, NULL) && *nearest == 25);
  gst_cl_patches_release(&patches);
  gst_cl_buffer_release(&bank);
  gst_cl_buffer_release(&packed);
}
GST_END_TEST

SUITE("nn-halves", TEST(floats_are_used_if_the_driver_cannot_compile_halves))
