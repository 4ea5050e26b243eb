/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The characters that a PP-OCR recogniser knows. */
#pragma once

#include "vision/onnx/session.h"

/* Reads them from `file` if that is given, else from the model's metadata, else from the
 * inference.yml beside it. They are in the order of its outputs, after the first, which is blank.
 */
GStrv gst_cl_dictionary_load(const GstClSession *model, const gchar *file, GError **error);
