/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one element found in one frame, and the metas that carry it downstream.
 *
 * Results are GstStructures from the start, so that the meta, the bus message and the JSON line all
 * show an element's own fields without knowing them. docs/results.md lists the fields. */
#pragma once

#include <gst/video/video.h>

#include "clinspect/clinspect.h"

typedef struct {
  GstStructure *fields;  /* elements add their own */
  GPtrArray *detections; /* of GstStructure */
  guint count;           /* the true total, if more were found than added */
  gboolean learning;     /* there was nothing to compare the frame with */
} GstClResult;

/* Registers the meta. Any thread, any number of times. */
void gst_cl_result_register_meta(void);

GstClResult *gst_cl_result_new(const gchar *element, const gchar *kind, gint width, gint height);
void gst_cl_result_free(GstClResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClResult, gst_cl_result_free)

/* `confidence` is from 0 to 1, and a NULL `label` means the result's kind. Returns the detection,
 * which the result owns, for further fields. */
GstStructure *gst_cl_result_add_detection(GstClResult *result, const gchar *label,
                                          GstVideoRectangle box, gdouble score, gdouble confidence);

/* Adds the result, which is used up, to every carrier on a writable buffer. Returns it as the
 * buffer holds it. */
const GstStructure *gst_cl_result_attach(GstClResult *result, GstBuffer *buffer);
