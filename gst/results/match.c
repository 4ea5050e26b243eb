/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/match.h"

#include "cl/error.h"

#define LOT "${lot}"

GRegex *gst_cl_match_new(const gchar *pattern, const gchar *lot, GError **error) {
  if (!lot && strstr(pattern, LOT)) {
    gst_cl_bad_setting(error, "match uses " LOT ", and no lot is set. Set the lot.");
    return NULL;
  }
  /* Numbers mean the same in any mode of the expression, which an escaped space does not. */
  g_autoptr(GString) literal = g_string_new("(?:");
  g_autofree gchar *valid_lot = g_utf8_make_valid(lot ? lot : "", -1);
  for (const gchar *at = valid_lot; *at; at = g_utf8_next_char(at))
    g_string_append_printf(literal, "\\x{%x}", g_utf8_get_char(at));
  g_autoptr(GString) text = g_string_new(pattern);
  g_string_replace(text, LOT, g_string_append_c(literal, ')')->str, 0);
  if (strstr(text->str, "${") || strstr(pattern, "$lot")) {
    gst_cl_bad_setting(error, "match is \"%s\". The only variable is " LOT ".", pattern);
    return NULL;
  }

  /* It must be valid by itself, or a stray bracket could undo the anchors. */
  g_autoptr(GError) cause = NULL;
  g_autoptr(GRegex) alone = g_regex_new(text->str, 0, 0, &cause);
  g_autofree gchar *anchored = g_strdup_printf("\\A(?:%s)\\z", text->str);
  GRegex *regex = alone ? g_regex_new(anchored, G_REGEX_DOTALL, 0, &cause) : NULL;
  if (!regex)
    gst_cl_bad_setting(error, "match is not a valid regular expression. %s", cause->message);
  return regex;
}

gchar *gst_cl_text_for_display(const gchar *text, glong most) {
  g_autofree gchar *valid = g_utf8_make_valid(text, -1);
  GString *shown = g_string_new(NULL);
  const gchar *at = valid;
  for (; *at && most > 0; at = g_utf8_next_char(at), most--) {
    const gunichar c = g_utf8_get_char(at);
    if (g_unichar_isprint(c))
      g_string_append_unichar(shown, c);
    else
      g_string_append_printf(shown, "<%02X>", c);
  }
  return g_string_free(g_string_append(shown, *at ? "..." : ""), FALSE);
}
