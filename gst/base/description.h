/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element says of itself and of its properties, so that jobs and forms need not guess from
 * names. */
#pragma once

#include <gst/gst.h>

/* What a text property holds. From GST_CL_HOLDS_NUMBERS on, the element gets it tidied. */
typedef enum {
  GST_CL_HOLDS_TEXT,
  GST_CL_HOLDS_FILE,        /* to read */
  GST_CL_HOLDS_FILES,       /* to read, separated by ":" */
  GST_CL_HOLDS_OUTPUT_FILE, /* to write */
  GST_CL_HOLDS_NUMBERS,     /* other than the following */
  GST_CL_HOLDS_RECTANGLE,
  GST_CL_HOLDS_LINE,
  GST_CL_HOLDS_CIRCLE,
  GST_CL_HOLDS_COLOUR,
  GST_CL_HOLDS_RULES,
} GstClContent;

/* A text property that is unset by default. */
GParamSpec *gst_cl_param_spec(GstClContent content, const gchar *name, const gchar *nick,
                              const gchar *blurb, GParamFlags flags);

/* GST_CL_HOLDS_TEXT for any property that was not made so. */
GstClContent gst_cl_param_get_content(const GParamSpec *pspec);

/* What an element does. Another plugin's has no role. */
typedef enum {
  GST_CL_ROLE_NONE,
  GST_CL_ROLE_FILTER,  /* gives a new frame, and judges nothing */
  GST_CL_ROLE_DETECT,  /* its detections can fail a part */
  GST_CL_ROLE_MEASURE, /* it fails a part only by limits that the user sets */
  GST_CL_ROLE_TRACK,   /* follows parts from frame to frame */
  GST_CL_ROLE_CUT_OUT, /* gives a frame for each part */
  GST_CL_ROLE_REPORT,  /* gives the verdict */
  GST_CL_ROLE_DRAW,
  GST_CL_ROLE_CHECK, /* keeps frames that show nothing from passing, and fails none */
} GstClRole;

void gst_cl_class_set_role(gpointer klass, GstClRole role);
GstClRole gst_cl_element_get_role(GstElement *element);

/* The few properties that most users set, most important first, with spaces between them. Forms
 * show these first. `names` must last. An element that names none has "". */
void gst_cl_class_set_usual(gpointer klass, const gchar *names);
const gchar *gst_cl_element_get_usual(GstElement *element);

/* Whether a chain of elements, in pipeline order and with their present settings, could fail a
 * part. What depends on the stream shows later, as blind results. */
gboolean gst_cl_elements_can_fail(GstElement *const *chain, guint count);
