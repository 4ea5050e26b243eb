/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes any GstStructure as JSON, so that an element's own result fields need no code. */
#pragma once

#include <gst/gst.h>

/* Returns one JSON object and a line feed, whatever the locale and the strings' contents. `-` in
 * field names becomes `_`. Whole numbers have no decimal point, and those that are not finite, like
 * NULL strings, become null. Values of other types become their GStreamer text. */
GString *gst_cl_json_line(const GstStructure *structure);
