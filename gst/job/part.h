/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "clinspect/job.h"

/* Takes `frame`, and `line`, which has clreport's fields but for the results. */
GstClPart *gst_cl_part_new(GstSample *frame, GstSample *original, GstStructure *line);
