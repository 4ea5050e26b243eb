/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/value.h"

#include "cl/error.h"
#include "results/text.h"

typedef struct {
  gdouble least, most;
  gboolean whole;
} Range;

#define RANGE_OF(TYPE, is_whole)                                                                   \
  if (G_IS_PARAM_SPEC_##TYPE(pspec)) {                                                             \
    *range = (Range){(gdouble)G_PARAM_SPEC_##TYPE(pspec)->minimum,                                 \
                     (gdouble)G_PARAM_SPEC_##TYPE(pspec)->maximum, is_whole};                      \
    return TRUE;                                                                                   \
  }

/* Returns whether the property is a number. */
static gboolean get_range(GParamSpec *pspec, Range *range) {
  RANGE_OF(INT, TRUE)
  RANGE_OF(UINT, TRUE)
  RANGE_OF(INT64, TRUE)
  RANGE_OF(UINT64, TRUE)
  RANGE_OF(FLOAT, FALSE)
  RANGE_OF(DOUBLE, FALSE)
  return FALSE;
}

static gchar *describe_values(GParamSpec *pspec) {
  Range range;
  if (get_range(pspec, &range)) {
    gchar least[G_ASCII_DTOSTR_BUF_SIZE], most[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup_printf("%s from %s to %s",
                           range.whole ? "a whole number" : "a number, with a point for decimals,",
                           g_ascii_formatd(least, sizeof least, "%.10g", range.least),
                           g_ascii_formatd(most, sizeof most, "%.10g", range.most));
  }
  if (!G_IS_PARAM_SPEC_ENUM(pspec))
    return g_strdup(G_IS_PARAM_SPEC_BOOLEAN(pspec) ? "true or false"
                                                   : g_type_name(pspec->value_type));
  GString *text = g_string_new("one of:");
  for (const GEnumValue *v = G_PARAM_SPEC_ENUM(pspec)->enum_class->values; v->value_nick; v++)
    g_string_append_printf(text, " %s", v->value_nick);
  return g_string_free(text, FALSE);
}

static gboolean refuse(GParamSpec *pspec, const gchar *text, const gchar *hint, GError **error) {
  g_autofree gchar *values = describe_values(pspec);
  return gst_cl_bad_setting(error, "\"%s\" is \"%s\", but must be %s%s.", pspec->name, text, values,
                            hint);
}

/* Numbers are decimal, where GStreamer would take 025 for 21. 3.0 is whole, and 3.5 is not cut. */
static gboolean parse_number(GParamSpec *pspec, Range range, const gchar *text, GValue *value,
                             GError **error) {
  gdouble number;
  if (range.whole && (gst_cl_text_may_be_thousands(text) || strpbrk(text, ", '")))
    return refuse(pspec, text, ", with no point, comma or space in it", error);
  if (!gst_cl_text_to_number(text, &number) || number < range.least || number > range.most)
    return refuse(pspec, text, "", error);

  g_auto(GValue) typed = G_VALUE_INIT;
  g_auto(GValue) kept = G_VALUE_INIT;
  g_value_set_double(g_value_init(&typed, G_TYPE_DOUBLE), number);
  g_value_transform(&typed, value);
  g_value_transform(value, g_value_init(&kept, G_TYPE_DOUBLE));
  return !range.whole || g_value_get_double(&kept) == number || refuse(pspec, text, "", error);
}

gboolean gst_cl_param_parse(GParamSpec *pspec, const gchar *text, GValue *value, GError **error) {
  g_value_init(value, pspec->value_type);
  if (G_VALUE_HOLDS_STRING(value)) {
    g_value_set_string(value, text);
    return TRUE;
  }

  Range range;
  g_autofree gchar *tidy = gst_cl_text_tidy(text);
  if (get_range(pspec, &range))
    return parse_number(pspec, range, tidy, value, error);
  g_autofree gchar *lower = g_ascii_strdown(tidy, -1);
  const gboolean is_word = G_VALUE_HOLDS_ENUM(value) || G_VALUE_HOLDS_BOOLEAN(value);
  const gboolean parsed = *tidy && ((is_word && gst_value_deserialize(value, lower)) ||
                                    gst_value_deserialize(value, is_word ? tidy : text));
  return (parsed && !g_param_value_validate(pspec, value)) || refuse(pspec, tidy, "", error);
}

gboolean gst_cl_param_check(GParamSpec *pspec, const GValue *value, GError **error) {
  Range range;
  g_auto(GValue) number = G_VALUE_INIT;
  if (!get_range(pspec, &range) || !g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE)))
    return TRUE;
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];
  const gdouble given = g_value_get_double(&number);
  return (given >= range.least && given <= range.most) ||
         refuse(pspec, g_ascii_formatd(text, sizeof text, "%.10g", given), "", error);
}

static void unchecked_class_init(GParamSpecClass *klass) {
  klass->value_validate = NULL;
  klass->value_is_valid = NULL;
}

static gpointer new_unchecked(GParamSpec *like) {
  static GMutex lock;
  GTypeQuery parent;
  g_type_query(G_PARAM_SPEC_TYPE(like), &parent);
  g_autofree gchar *name = g_strconcat("GstClUnchecked", parent.type_name, NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  if (!g_type_from_name(name))
    g_type_register_static_simple(parent.type, name, parent.class_size,
                                  (GClassInitFunc)(GCallback)unchecked_class_init,
                                  parent.instance_size, NULL, 0);
  return g_param_spec_internal(g_type_from_name(name), like->name, g_param_spec_get_nick(like),
                               g_param_spec_get_blurb(like), like->flags);
}

#define COPY_IF(TYPE, Name)                                                                        \
  if (G_IS_PARAM_SPEC_##TYPE(pspec)) {                                                             \
    GParamSpec##Name *copy = new_unchecked(pspec);                                                 \
    copy->minimum = G_PARAM_SPEC_##TYPE(pspec)->minimum;                                           \
    copy->maximum = G_PARAM_SPEC_##TYPE(pspec)->maximum;                                           \
    copy->default_value = G_PARAM_SPEC_##TYPE(pspec)->default_value;                               \
    g_param_spec_sink(pspec);                                                                      \
    return G_PARAM_SPEC(copy);                                                                     \
  }

GParamSpec *gst_cl_param_let_all_through(GParamSpec *pspec) {
  COPY_IF(INT, Int)
  COPY_IF(UINT, UInt)
  COPY_IF(DOUBLE, Double)
  return pspec;
}
