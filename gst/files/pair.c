/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/pair.h"

#include "cl/error.h"
#include "cl/memory/frame.h"

gboolean gst_cl_pair_parse(GstClPair *pair, const gchar *name, const gchar *text, GError **error) {
  g_auto(GStrv) parts = g_strsplit_set(text ? text : "", "xX", 2);
  gint64 x = 0;
  gint64 y = 0;
  if (!parts[0] ||
      !g_ascii_string_to_signed(g_strstrip(parts[0]), 10, 0, GST_CL_MAX_SIDE, &x, NULL) ||
      !g_ascii_string_to_signed(g_strstrip(parts[parts[1] ? 1 : 0]), 10, 0, GST_CL_MAX_SIDE, &y,
                                NULL))
    return gst_cl_bad_setting(error, "The %s is \"%s\". Write N or WxH, in pixels up to %d.", name,
                              text ? text : "", GST_CL_MAX_SIDE);
  *pair = (GstClPair){(gint)x, (gint)y};
  return TRUE;
}
