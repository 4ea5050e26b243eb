/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers, on a host buffer that goes on untouched, the copy of its luma, or of all its bytes,
 * that is on the device.
 *
 * The meta shares the buffer's memory, so GStreamer gives whoever wants to write to it a new one.
 * The copy is therefore up to date for as long as the buffer has the same memory. */
#pragma once

#include <gst/gst.h>

/* `buffer` is writable, and `copy` is one of our memories. Replaces any earlier copy. */
void gst_cl_buffer_set_device_copy(GstBuffer *buffer, GstMemory *copy);

/* Returns the memory whose device side may hold the buffer's pixels: the up-to-date copy, or the
 * buffer's only memory, or NULL. No reference is added. */
GstMemory *gst_cl_buffer_peek_device_memory(GstBuffer *buffer);

/* Lets a writable buffer be drawn on without a copy of its memory. */
void gst_cl_buffer_drop_device_copy(GstBuffer *buffer);
