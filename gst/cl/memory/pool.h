/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

/* Makes `allocator`, and a pool of it for frames of `size` bytes, the first choice in an allocation
 * query. The pool has at least `more` buffers beyond those that downstream asked for. */
gboolean gst_cl_offer_pool(GstQuery *query, GstAllocator *allocator, gsize size, guint more);
