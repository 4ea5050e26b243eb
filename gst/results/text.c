/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/text.h"

#include <math.h>
#include <string.h>

static void append_plain(GString *text, gunichar c) {
  if (g_unichar_isspace(c))
    g_string_append_c(text, ' ');
  else if (c == 0x2212) /* the minus sign */
    g_string_append_c(text, '-');
  else if (c >= 0x2018 && c <= 0x201f) /* curly quotes */
    g_string_append_c(text, '"');
  else if (g_unichar_type(c) != G_UNICODE_FORMAT)
    g_string_append_unichar(text, c);
}

gchar *gst_cl_text_tidy(const gchar *text) {
  g_autofree gchar *valid = g_utf8_make_valid(text, -1);
  g_autoptr(GString) plain = g_string_new(NULL);
  for (const gchar *at = valid; *at; at = g_utf8_next_char(at))
    append_plain(plain, g_utf8_get_char(at));

  gchar *start = g_strchug(plain->str);
  for (gchar *at = start; *at; at++)
    if (at[0] == ' ' && (at[1] == '#' || at[1] == ';')) {
      *at = '\0';
      break;
    }
  const gsize length = strlen(g_strchomp(start));
  if (length > 1 && strchr("\"'", *start) && start[length - 1] == *start) {
    start[length - 1] = '\0';
    start++;
  }
  return g_strdup(g_strstrip(start));
}

gboolean gst_cl_text_to_number(const gchar *text, gdouble *number) {
  gchar *end;
  *number = g_ascii_strtod(text, &end);
  return end != text && !*end && isfinite(*number);
}

gboolean gst_cl_text_may_be_thousands(const gchar *text) {
  const gsize digits = strspn(text, "0123456789");
  return digits >= 1 && digits <= 3 && *text != '0' && text[digits] == '.' &&
         strspn(text + digits + 1, "0123456789") == 3 && !text[digits + 4];
}
