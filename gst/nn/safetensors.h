/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads tensors of floats from a safetensors file: a length, a JSON index, and the data. Errors are
 * causes, such as "is cut short", for the caller to put after the file's name. */
#pragma once

#include <gst/gst.h>

typedef struct GstClTensors GstClTensors;

GstClTensors *gst_cl_tensors_parse(GBytes *bytes, GError **error);
void gst_cl_tensors_free(GstClTensors *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClTensors, gst_cl_tensors_free)

gboolean gst_cl_tensors_have(const GstClTensors *self, const gchar *name);

/* The values, all finite, of a tensor that must have the sides in `shape`, which ends with 0. It
 * may be stored as F32, F16 or BF16. Free with g_free(). */
gfloat *gst_cl_tensors_read(const GstClTensors *self, const gchar *name, const gint *shape,
                            GError **error);
