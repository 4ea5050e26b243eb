/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the OpenCL devices that can run our kernels, and picks one from a user's selector. */
#pragma once

#include "cl/error.h"

typedef struct {
  cl_device_id id;
  cl_platform_id platform;
  cl_device_type type;
  gchar name[256];
  gsize max_items[2]; /* of a work-group, along x and y */
  cl_ulong local_memory;
  cl_ulong max_allocation;
  gsize max_image[2];     /* 0 without image support */
  gboolean shares_memory; /* with the host, as a CPU and integrated graphics do */
  gsize alignment;        /* in bytes, of the start of a buffer */
  gint compute_units;
  guint nvidia_generation; /* the major number of its compute capability; 0 for other makes */
  const gchar *build_options;
} GstClDevice;

/* Fills `device` from the driver. Fails if it cannot run OpenCL C 1.2 kernels. */
gboolean gst_cl_device_describe(GstClDevice *device, cl_device_id id, GError **error);

/* A device, or a platform that has none. */
typedef struct {
  GstClDevice device; /* of a platform, `id` is NULL and `name` is the platform's */
  gint index;         /* as a selector; -1 if it is unusable */
  gchar *fault;       /* why it is unusable, and what to install or set. NULL if it is usable */
} GstClListedDevice;

/* Returns all that the drivers offer, usable or not, as GstClListedDevice. It may be empty. */
GArray *gst_cl_device_list(void);

/* What to install when no device is usable. */
#define GST_CL_DRIVER_ADVICE                                                                       \
  "Install your GPU's OpenCL driver (nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or " \
  "pocl-opencl-icd to run on the CPU."

/* "gpu", "accelerator" or "cpu". */
const gchar *gst_cl_device_type_name(const GstClDevice *device);

/* `setting`, unless that is NULL or "auto". Then it is GST_CL_DEVICE, or else "auto". */
const gchar *gst_cl_device_selector(const gchar *setting);

/* `selector` is "auto", "gpu", "cpu", an index, or part of a name in any case. */
gboolean gst_cl_device_pick(GstClDevice *device, const gchar *selector, GError **error);

/* Whether `device` is of the type, or has the name, that `selector` asks for. */
gboolean gst_cl_device_matches(const GstClDevice *device, const gchar *selector);

static inline gboolean gst_cl_device_is_cpu(const GstClDevice *device) {
  return (device->type & CL_DEVICE_TYPE_CPU) != 0;
}
