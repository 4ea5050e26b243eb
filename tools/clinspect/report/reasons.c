/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/reasons.h"

#define EXPECTED ", expected "
#define IS " is "

/* Past the names of the view and the element, whose digits are no values. */
static const gchar *skip_names(const gchar *text) {
  for (const gchar *end; *(end = text + strcspn(text, ":\"/,")) == ':' && end[1] == ' ';)
    text = end + 2;
  return text;
}

/* Puts an ellipsis for each quotation, and for each number that is not part of a word. */
static void append_masked(GString *kind, const gchar *text) {
  for (const gchar *at = text; *at;) {
    const gchar *quote = *at == '"' ? strrchr(at + 1, '"') : NULL;
    if (quote) {
      g_string_append(kind, "\"…\"");
      at = quote + 1;
    } else if (g_ascii_isdigit(at[*at == '-']) && (at == text || !g_ascii_isalnum(at[-1]))) {
      g_string_append(kind, "…");
      for (at++; g_ascii_isdigit(*at) || (*at && strchr(".x", *at) && g_ascii_isdigit(at[1]));)
        at++;
    } else {
      g_string_append_c(kind, *at++);
    }
  }
}

/* `value` is what follows "is", and `limits` what follows "expected". NULL if it is no number. */
static const gchar *name_side(const gchar *value, const gchar *limits) {
  gchar *end;
  const gdouble number = g_ascii_strtod(value, &end);
  if (end == value || *end)
    return NULL;
  const gboolean has_low = !g_str_has_prefix(limits, "..");
  return has_low && number < g_ascii_strtod(limits, NULL) ? "too low" : "too high";
}

gchar *reason_get_kind(const gchar *reason) {
  static GRegex *ending;
  if (!ending)
    ending = g_regex_new("( of \\d+x\\d+ pixels)?, at -?\\d+,-?\\d+(?:, and \\d+ more)?$",
                         G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  gint length = (gint)strlen(reason);
  if (g_regex_match(ending, reason, 0, &match))
    g_match_info_fetch_pos(match, 0, &length, NULL);
  g_autofree gchar *whole = g_strndup(reason, length);
  /* Before a size there is only the label, whose digits tell one class from another. */
  if (g_match_info_get_match_count(match) > 1)
    return g_steal_pointer(&whole);
  gchar *text = whole + (skip_names(whole) - whole);
  GString *kind = g_string_new_len(whole, text - whole);

  gchar *expected = g_strrstr(text, EXPECTED);
  const gchar *limits = expected ? expected + strlen(EXPECTED) : NULL;
  if (expected)
    *expected = '\0';
  const gchar *is = expected ? strstr(text, IS) : NULL;
  const gchar *side = is ? name_side(is + strlen(IS), limits) : NULL;
  if (side)
    g_string_append_printf(kind, "%.*s" IS "%s", (gint)(is - text), text, side);
  else
    append_masked(kind, text);
  if (limits)
    g_string_append_printf(kind, EXPECTED "%s", limits);

  g_string_replace(kind, ": …% of the limit", ": score is over the limit", 1);
  /* One and several are the same kind. */
  if (g_str_has_suffix(kind->str, "… detection") || g_str_has_suffix(kind->str, "unlisted fault"))
    g_string_append_c(kind, 's');
  return g_string_free(kind, FALSE);
}
