/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The networks' global descriptors of a frame, which clnovelty leaves on the buffer for a
 * clclassify behind it. */
#pragma once

#include "files/noveltyfile.h"
#include "nn/extractor.h"

/* A custom downstream query, which succeeds if some element has use for them. */
#define GST_CL_DESCRIPTORS_QUERY "GstClDescriptorsWanted"

/* For each network: max-pooled features, then mean-pooled ones. */
typedef gfloat GstClDescriptors[GST_CL_MAX_NETWORKS][GST_CL_MAX_DESCRIPTOR];

gboolean gst_cl_descriptors_are_wanted(GstPad *src);

/* A hash of all that they depend on: the networks, their grids, and which pixels they are shown. */
guint64 gst_cl_descriptors_key(const GstClTaught *layout, const GstClCrop *roi, GstBuffer *input);

void gst_cl_descriptors_attach(const gfloat *descriptors, guint64 key, GstBuffer *writable);

/* NULL if the buffer has none with that key. */
const gfloat *gst_cl_descriptors_find(GstBuffer *buffer, guint64 key);
