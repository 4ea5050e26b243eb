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
  guint64 number;        /* from 1 in each run of its element, or 0 */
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

/* Says why the frame could not be judged, in a sentence for the user. The first cause is kept. */
#define gst_cl_result_blind(result, ...) gst_cl_mark_blind((result)->fields, __VA_ARGS__)

/* Fails the frame by a rule of the element's own, with a phrase such as "no edge". */
#define gst_cl_result_break(result, ...) gst_cl_mark_broken((result)->fields, __VA_ARGS__)

/* Says that its faults are more than specks, so that no report's "allowed" forgives them. */
#define gst_cl_result_mark_extensive(result)                                                       \
  gst_structure_set((result)->fields, "extensive", G_TYPE_BOOLEAN, TRUE, NULL)

/* Does that for regions that cover a tenth of the inspected `pixels`, or for one that reaches half
 * way across the inspected rectangle. */
void gst_cl_result_weigh_regions(GstClResult *result, GstVideoRectangle inspected, gsize pixels);

/* Blind and broken, for a result that is attached already. */
void gst_cl_mark_blind(GstStructure *result, const gchar *format, ...) G_GNUC_PRINTF(2, 3);
void gst_cl_mark_broken(GstStructure *result, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Blind, and it is not even known whether the detections are faults, so they fail nothing. */
void gst_cl_mark_unjudged(GstStructure *result, const gchar *why);

/* Blind, and the frame is only a placeholder, as for a part that was lost. What later elements find
 * in it counts for nothing. */
void gst_cl_mark_unusable(GstStructure *result, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Gives the result of a part the rules that its own `detection` broke, which may be NULL, and those
 * that `result` broke as a whole, but not those of the other detections. */
void gst_cl_result_inherit_broken(GstClResult *part, const GstStructure *result,
                                  const GstStructure *detection);

/* The first listed detection that has broken `rule`, a text from the result's "broken", or NULL. */
const GstStructure *gst_cl_result_find_culprit(const GstStructure *result, const gchar *rule);

gboolean gst_cl_result_is_kind(const GstStructure *result, const gchar *kind);

/* Whether it is neither blind nor learning. */
gboolean gst_cl_result_is_ok(const GstStructure *result);

/* A rectangle that is turned about its centre. */
typedef struct {
  gdouble cx, cy, width, height, angle;
} GstClOutline;

/* Whether the detection has one: it is a located part, or a region with a shape. */
gboolean gst_cl_detection_get_outline(const GstStructure *result, const GstStructure *detection,
                                      GstClOutline *outline);

/* Adds the result, which is used up, to the metas of a writable buffer. Returns it as the
 * buffer holds it. */
GstStructure *gst_cl_result_attach(GstClResult *result, GstBuffer *buffer);

/* Takes the objects that another plugin's detector has put into the analytics meta as a result of
 * the element that owns `sink`, of kind "external", unless that was done before. An empty meta
 * gives an empty result if the buffer has none. Takes the buffer, and returns it or a copy. Without
 * the "analytics" feature it does nothing. */
GstBuffer *gst_cl_buffer_adopt_detections(GstBuffer *buffer, GstPad *sink);

/* The structure of the results' meta, or NULL. Beside "results" it has their "numbers", which are
 * kept apart so that equal frames have equal results. */
GstStructure *gst_cl_buffer_get_meta_fields(GstBuffer *buffer);

/* The last result of a writable buffer, or NULL. Fields may be set on it and on its detections. */
GstStructure *gst_cl_buffer_edit_last_result(GstBuffer *buffer);
#define gst_cl_result_edit_detection(result, index)                                                \
  ((GstStructure *)gst_cl_result_get_detection(result, index))

/* Brings the region and analytics metas up to date with a result's edited detections. */
void gst_cl_buffer_refresh_carriers(GstBuffer *buffer, const GstStructure *result);

/* Gives a new frame, cut from `from`, the first `count` of its results. Their coordinates stay
 * those of `from`, so they get no region or analytics meta. */
void gst_cl_buffer_inherit_results(GstBuffer *buffer, GstBuffer *from, guint count);
