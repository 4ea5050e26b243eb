/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/code/search.h"

#include "cl/error.h"
#include "results/text.h"

static guint32 bit_of(const gchar *name) {
  for (gint i = 0; i < GST_CL_CODE_FORMATS; i++)
    if (!g_ascii_strcasecmp(g_ascii_strcasecmp(name, "qr") ? name : "qrcode",
                            gst_cl_code_format_name(i)))
      return 1U << i;
  return 0;
}

guint32 gst_cl_code_formats_parse(const gchar *text, GError **error) {
  g_autofree gchar *tidy = gst_cl_text_tidy(text ? text : "");
  g_autoptr(GString) plain = g_string_new(tidy);
  for (const gchar *filler = " -_"; *filler; filler++)
    g_string_replace(plain, (gchar[]){*filler, 0}, "", 0);
  g_auto(GStrv) names = g_strsplit_set(plain->str, ",+|", -1);
  guint32 formats = 0;
  for (gchar **name = names; *name; name++) {
    formats |= bit_of(*name);
    if (!**name || bit_of(*name))
      continue;
    g_autoptr(GString) known = g_string_new(NULL);
    for (gint i = 0; i < GST_CL_CODE_FORMATS; i++)
      g_string_append_printf(known, "%s%s", i ? ", " : "", gst_cl_code_format_name(i));
    return gst_cl_bad_setting(error, "formats has \"%s\". Use some of these, with commas: %s.",
                              *name, known->str);
  }
  return formats ? formats : GST_CL_USUAL_CODES;
}
