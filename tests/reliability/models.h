/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Models that mean nothing, but whose output depends on every pixel. */
#pragma once

#include <glib.h>

/* Writes a safetensors file of a DINOv2-small with registers and seeded random weights. */
void save_random_dinov2(const gchar *path);

/* Writes an ONNX model that takes 1 x 3 x `height` x `width` floats, adds them up as the Einsum
 * `equation` says, and gives the softmax of that. `metadata` is keys and values, up to a NULL. */
void save_onnx_model(const gchar *path, gint width, gint height, const gchar *equation,
                     const gchar *const *metadata);

/* Names the ONNX Runtime that tools/test has installed, unless GST_CL_ONNXRUNTIME is set. */
void find_onnx_runtime(void);
