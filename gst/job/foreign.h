/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which elements of other plugins a job can hold: filters that give one frame for each. */
#pragma once

#include <gst/gst.h>

/* Why `element`, with its present settings, cannot be in a job, as the rest of a sentence that
 * begins with its type. NULL if it can. */
const gchar *gst_cl_foreign_find_fault(GstElement *element);
