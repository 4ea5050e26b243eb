/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstMemory with a host side and a device side. Each is allocated when it is first needed, and
 * pixels come to the host only when someone maps them. Thread-safe.
 *
 * Elements wait for their kernels before they push a buffer, so the device side of a memory that
 * arrives is complete, and no events travel with it.
 *
 * Freed memories go back to their allocator. A pool drops every buffer that was shared when it came
 * back, as after a tee, and that must not cost a device allocation. */
#pragma once

#include <gst/video/video.h>

#include "cl/queue.h"

/* Makes memories for frames of `format` with the default stride; or, if that is NULL, pinned
 * memories of any size with no device side. Failures to map are posted as errors of `owner`. */
GstAllocator *gst_cl_allocator_new(GstClContext *context, const GstClFormat *format,
                                   GstElement *owner);

/* Returns the device side for a kernel or an upload to overwrite whole. The host side becomes
 * stale. */
const GstClFrame *gst_cl_memory_overwrite(GstMemory *memory, GError **error);

/* If the allocator's last frames were all mapped, and it saves time, adds this one's download to
 * the commands that write it, and returns TRUE. Call gst_cl_memory_arrived() when they have run. */
gboolean gst_cl_memory_read_ahead(GstMemory *memory, GstClQueue *queue);
void gst_cl_memory_arrived(GstMemory *memory);

/* Returns the device side if `memory` is ours and that side is up to date, else NULL. `context`, if
 * not NULL, receives the context that it is in, without a reference. */
const GstClFrame *gst_cl_memory_peek(GstMemory *memory, GstClContext **context);
