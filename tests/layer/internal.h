/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <CL/cl.h>

#include "layer.h"

/* The loader's own function of that name. */
#define REAL(name)                                                                                 \
  (__extension__({                                                                                 \
    static gpointer address;                                                                       \
    if (!g_atomic_pointer_get(&address))                                                           \
      g_atomic_pointer_set(&address, find_in_loader(#name));                                       \
    (__typeof__(&(name)))g_atomic_pointer_get(&address);                                           \
  }))
gpointer find_in_loader(const gchar *name);

/* Each counts a call, and returns whether the plan fails it in that way. */
gboolean is_refused(LayerStage stage, const gchar *call);
gboolean fails_late(const gchar *call);

/* Whether the device is NVIDIA's or poses as such, and whether a command has failed there. */
gboolean failures_persist(void);
gboolean has_lasting_fault(void);

/* Returns `object`, which may be NULL. `queue` is given with the event of a command that has not
 * been flushed. */
gpointer census_add(gpointer object, cl_command_queue queue);
void census_retain(gpointer object);
void census_release(gpointer object);
void census_flush(cl_command_queue queue);
gboolean census_is_unflushed(cl_event event);
gboolean census_is_first_poll(cl_event event);
void census_count_build(void);
void census_count_allocation(void);

/* The driver's device behind one that was listed. */
cl_device_id real_device(cl_device_id device);

/* To be called with each new context's device. */
void pose_note_device(cl_device_id device);

/* What is added to a program's `options`. */
const gchar *pose_build_options(const gchar *options);

/* What the posed device answers to these requests. */
cl_int pose_check_buffer(cl_mem_flags flags, gsize size, gconstpointer host);
cl_int pose_check_image(const cl_image_desc *shape);
cl_int pose_check_launch(cl_kernel kernel, cl_uint dimensions, const gsize *group);
