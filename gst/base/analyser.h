/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that give results. It has "expect" and "post-messages", and delivers a
 * frame's result to the buffer's metas and the bus. It needs no device.
 *
 * Subclasses chain up in setting_applied() and check(). */
#pragma once

#include "base/transform.h"
#include "results/result.h"
#include "results/rules.h"
#include "vision/web/seams.h"

typedef struct {
  GstClTransform parent;
  gchar *expect;
  gboolean post_messages;

  GstClRules *rules; /* NULL while `expect` is wrong */
  GError *rules_error;
  guint64 delivered; /* results since the start */
  gboolean blind;    /* the last one was */
  gint has_judged;   /* atomic */
  GstClSeams seams;
} GstClAnalyser;

typedef struct {
  GstClTransformClass parent;
  const gchar *kind; /* NULL for an element that gives no result of its own */
  GstClSubject subject;

  /* Optional. Whether its settings allow a detection; by default, whether its role is to detect.
   * It reads properties and not fields, in any thread. */
  gboolean (*can_detect)(GstClAnalyser *self);
} GstClAnalyserClass;

#define GST_TYPE_CL_ANALYSER (gst_cl_analyser_get_type())
GType gst_cl_analyser_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClAnalyser, gst_object_unref)

/* Declares that the element gives results of `kind`, and adds "expect" and "post-messages". An
 * element that only amends another's result passes NULL. */
void gst_cl_analyser_class_set_kind(gpointer klass, const gchar *kind);

/* The same without "expect", for results that hold no figures. */
void gst_cl_analyser_class_set_kind_without_rules(gpointer klass, const gchar *kind);

/* Adds to the numeric fields that rules may name, of the result and of each detection: names with
 * "-", separated by spaces, or NULL. Those that all results and detections have are known. */
void gst_cl_analyser_class_add_fields(gpointer klass, const gchar *fields,
                                      const gchar *detection_fields);

/* After the kind: detections are never faults, and `expect`, which may be NULL, is the default. */
void gst_cl_analyser_class_want_detections(gpointer klass, const gchar *expect);

/* Whether a rule is about `field`, for figures that are measured only on demand. */
gboolean gst_cl_analyser_expects(gconstpointer self, const gchar *field);

/* Whether a result has been delivered since the start. From then on, a wrong setting must make
 * results blind, and not stop the stream. Any thread. */
gboolean gst_cl_analyser_has_judged(gconstpointer self);

/* An empty result for a frame of this size, or NULL if the class has no kind. */
GstClResult *gst_cl_analyser_new_result(gpointer self, gint width, gint height);

/* Numbers the result, which is used up, attaches it to a writable buffer, applies the rules, warns
 * if blindness begins, and posts the message. Any thread, one frame at a time, while neither the
 * settings nor the segment change. */
void gst_cl_analyser_deliver(gpointer self, GstClResult *result, GstBuffer *buffer);

/* The same for a result that the element has changed through gst_cl_buffer_edit_last_result(). */
void gst_cl_analyser_deliver_amended(gpointer self, GstBuffer *buffer);
