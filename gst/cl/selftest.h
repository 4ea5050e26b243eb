/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tries a way of reading and writing images before any frame depends on it. NVIDIA does not promise
 * that its OpenCL hands an image to inline assembly, and a driver that did not might read black,
 * which a detector would pass. */
#pragma once

#include "cl/context.h"

/* Fails unless a kernel that is built with `options` runs, and gives the right pixels. */
gboolean gst_cl_selftest_images(GstClContext *context, const gchar *options, GError **error);

/* Call before the first program on images. It lets NVIDIA's use kernels/common/nvidia.h, if that
 * passes the test, which runs once for a context. */
void gst_cl_choose_image_access(GstClContext *context);
