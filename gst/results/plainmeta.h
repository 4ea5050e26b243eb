/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Metas that hold a GstStructure and have no tags. With any tag, videoconvert, videoscale or
 * videocrop would drop them. */
#pragma once

#include <gst/gst.h>

/* Declare it static, with its name. It is registered when it is first used. */
typedef struct {
  const gchar *name;
  GOnce registered;
} GstClPlainMeta;

const GstMetaInfo *gst_cl_plain_meta_get_info(GstClPlainMeta *self);

/* The fields of the buffer's first such meta, or NULL. */
GstStructure *gst_cl_plain_meta_find(GstClPlainMeta *self, GstBuffer *buffer);

/* The same, but a buffer that has none gets one. */
GstStructure *gst_cl_plain_meta_ensure(GstClPlainMeta *self, GstBuffer *writable);
