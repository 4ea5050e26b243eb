/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/apply.h"

GParamSpec *gst_cl_find_setting(GstClTransform *self, const gchar *name) {
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(self), name);
  const gboolean is_setting = pspec && (pspec->flags & G_PARAM_WRITABLE) &&
                              g_type_is_a(pspec->owner_type, GST_TYPE_CL_TRANSFORM);
  return is_setting ? pspec : NULL;
}
