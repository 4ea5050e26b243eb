/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limits that a run stores with each revision of its job. */
#pragma once

#include <gst/gst.h>

/* A JSON array with an object for each rule of the elements, and for clnovelty's threshold:
 * "element", "field" as the report spells it, "of_detections", and "low" and "high" or null. */
gchar *limits_describe(GstBin *elements);
