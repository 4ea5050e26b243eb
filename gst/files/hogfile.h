/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The syntax of model files: OpenCV's XML and YAML, and bare lists of numbers. All three become a
 * flat list of fields, so that what they mean is worked out once, in hogmodel.c.
 *
 * An error's text continues a sentence that begins with the file's name. */
#pragma once

#include <gst/gst.h>

#define GST_CL_HOG_MAX_DEPTH 16
#define GST_CL_HOG_MAX_FIELDS 256
#define GST_CL_HOG_MAX_VALUES (1 << 22)

typedef struct {
  gchar *path;   /* "/svm/kernel/type". Lists add nothing to it, and a bare list has "" */
  GString *text; /* every value under that path, with spaces between */
} GstClHogField;

/* Returns the fields that hold a value, in the file's order. `text[size]` is 0. */
GPtrArray *gst_cl_hog_parse_fields(const gchar *text, gsize size, GError **error);

/* Returns a field's values, which must be finite numbers, as an array of gdouble. */
GArray *gst_cl_hog_parse_numbers(const GstClHogField *field, GError **error);
