/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the kernel files that are embedded in the library. */
#pragma once

#include "cl/context.h"

/* Returns kernels/`file` built with `options`. The context owns it, and builds it only once. With a
 * `text` to follow the file's, it is built anew, and is the caller's. A failure's message holds the
 * compiler's log. */
cl_program gst_cl_build_program(GstClContext *context, const gchar *file, const gchar *options,
                                const gchar *text, GError **error);

/* Returns another program with the same code, which is not compiled again. It is the caller's. */
cl_program gst_cl_copy_program(GstClContext *context, cl_program program, GError **error);
