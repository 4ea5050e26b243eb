/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/code/gs1.h"

#define SEPARATOR "\x1d"

/* By an identifier's first two digits: how many digits it has, and the length of its data if the
 * GS1 General Specifications fix that. Other data ends at a separator. */
typedef struct {
  gint first, last;
  gsize digits, length;
} Prefixes;

static const Prefixes table[] = {
    {0, 0, 2, 18}, {1, 3, 2, 14}, {10, 10, 2},     {11, 19, 2, 6}, {20, 20, 2, 2},
    {21, 22, 2},   {23, 25, 3},   {30, 30, 2},     {31, 36, 4, 6}, {37, 37, 2},
    {39, 39, 4},   {40, 40, 3},   {41, 41, 3, 13}, {42, 42, 3},    {43, 43, 4},
    {70, 70, 4},   {71, 71, 3},   {72, 72, 4},     {80, 82, 4},    {90, 99, 2},
};

static const Prefixes *look_up(const gchar *field) {
  const gsize digits = strspn(field, "0123456789");
  const gint prefix = digits < 2 ? -1 : 10 * (field[0] - '0') + field[1] - '0';
  for (gsize i = 0; i < G_N_ELEMENTS(table); i++)
    if (prefix >= table[i].first && prefix <= table[i].last && digits >= table[i].digits)
      return &table[i];
  return NULL;
}

GstStructure *gst_cl_gs1_parse(const gchar *text) {
  g_autoptr(GstStructure) fields = gst_structure_new_empty("gs1");
  while (*(text += strspn(text, SEPARATOR))) {
    const Prefixes *kind = g_str_is_ascii(text) ? look_up(text) : NULL;
    if (!kind)
      return NULL;
    const gsize available = strcspn(text + kind->digits, SEPARATOR);
    const gsize length = kind->length ? kind->length : available;
    if (length == 0 || length > available)
      return NULL;
    g_autofree gchar *identifier = g_strndup(text, kind->digits);
    g_autofree gchar *data = g_strndup(text + kind->digits, length);
    const gchar *earlier = gst_structure_get_string(fields, identifier);
    if (earlier && !g_str_equal(earlier, data))
      return NULL;
    gst_structure_set(fields, identifier, G_TYPE_STRING, data, NULL);
    text += kind->digits + length;
  }
  return g_steal_pointer(&fields);
}

gchar *gst_cl_gs1_remove_brackets(const gchar *text) {
  g_auto(GStrv) parts = g_regex_split_simple("\\(([0-9]{2,4})\\)", text, 0, 0);
  GString *plain = g_string_new(parts[0]);
  for (gchar **field = parts + 1; *parts && field[0] && field[1]; field += 2) {
    const Prefixes *kind = look_up(field[0]);
    g_string_append_printf(plain, "%s%s%s", field[0], field[1],
                           field[2] && !(kind && kind->length) ? SEPARATOR : "");
  }
  return g_string_free(plain, FALSE);
}
