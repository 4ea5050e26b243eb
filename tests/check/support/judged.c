/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "judged.h"

void assert_judged(Rig *rig, const Picture *picture, const gchar *pattern) {
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  g_auto(GStrv) reasons = gst_cl_buffer_get_reasons(buffer);
  g_autoptr(GString) text =
      g_string_new(gst_cl_verdict_get_name(gst_cl_buffer_get_verdict(buffer)));
  for (gchar **reason = reasons; *reason; reason++)
    g_string_append_printf(text, " | %s", *reason);
  fail_unless(g_pattern_match_simple(pattern, text->str), "\"%s\" is not \"%s\"", text->str,
              pattern);
}
