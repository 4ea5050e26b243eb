/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Made-up results, for the elements that read them. */
#pragma once

#include "support.h"

/* Adds a result of a `width` by `height` frame, with a detection of score 7 for each box. Returns
 * the result, for further fields. */
GstStructure *add_result(GstBuffer *buffer, gint width, gint height, const gchar *label,
                         const GstVideoRectangle *boxes, gint n_boxes);

/* Sets fields from a text such as "cx=3.5, edges=<1, 2>". */
void add_fields(GstStructure *structure, const gchar *fields);
