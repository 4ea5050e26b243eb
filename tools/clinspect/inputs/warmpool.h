/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer pool that hands out the buffer that came back last, which is still in the processor's
 * cache. GStreamer's go round all that they ever needed, so one backlog slows every later frame. */
#pragma once

#include <gst/gst.h>

/* It has no limit, and is not yet active. `caps` and `allocator` may be NULL. */
GstBufferPool *warm_pool_new(GstCaps *caps, gsize size, GstAllocator *allocator);

GType warm_pool_get_type(void);
