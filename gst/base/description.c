/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/description.h"

/* These are kept by name and not in our classes, so that they can be asked of any element. */
#define CONTENT g_quark_from_static_string("gst-cl-content")
#define ROLE g_quark_from_static_string("gst-cl-role")
#define USUAL g_quark_from_static_string("gst-cl-usual")

GParamSpec *gst_cl_param_spec(GstClContent content, const gchar *name, const gchar *nick,
                              const gchar *blurb, GParamFlags flags) {
  GParamSpec *pspec = g_param_spec_string(name, nick, blurb, NULL, flags);
  g_param_spec_set_qdata(pspec, CONTENT, GINT_TO_POINTER(content));
  return pspec;
}

GstClContent gst_cl_param_get_content(const GParamSpec *pspec) {
  return GPOINTER_TO_INT(g_param_spec_get_qdata((GParamSpec *)pspec, CONTENT));
}

void gst_cl_class_set_role(gpointer klass, GstClRole role) {
  g_type_set_qdata(G_TYPE_FROM_CLASS(klass), ROLE, GINT_TO_POINTER(role));
}

GstClRole gst_cl_element_get_role(GstElement *element) {
  return GPOINTER_TO_INT(g_type_get_qdata(G_OBJECT_TYPE(element), ROLE));
}

void gst_cl_class_set_usual(gpointer klass, const gchar *names) {
  g_type_set_qdata(G_TYPE_FROM_CLASS(klass), USUAL, (gpointer)names);
}

const gchar *gst_cl_element_get_usual(GstElement *element) {
  const gchar *names = g_type_get_qdata(G_OBJECT_TYPE(element), USUAL);
  return names ? names : "";
}
