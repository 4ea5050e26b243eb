/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Structure fields by name, for code that runs for every detection.
 *
 * Before GStreamer 1.26, each use of a name looks its quark up under a lock that the whole process
 * shares, and many streams then queue for that lock. GST_CL_FIELD() looks a literal up once. */
#pragma once

#include <gst/gst.h>
#include <math.h>

#if GST_CHECK_VERSION(1, 26, 0)

typedef const gchar *GstClField;
#define GST_CL_FIELD(name) (name)
#define gst_cl_field_of_interned(name) (name)
#define gst_cl_fields_new gst_structure_new_static_str
#define gst_cl_fields_set gst_structure_set_static_str
#define gst_cl_fields_take gst_structure_take_value_static_str
#define gst_cl_fields_get gst_structure_get_value

#else

typedef GQuark GstClField;
#define gst_cl_field_of_interned g_quark_from_static_string
#define GST_CL_FIELD(name)                                                                         \
  __extension__({                                                                                  \
    static gsize quark;                                                                            \
    if (g_once_init_enter(&quark))                                                                 \
      g_once_init_leave(&quark, g_quark_from_static_string(name));                                 \
    (GQuark) quark;                                                                                \
  })
#define gst_cl_fields_new gst_structure_new_id
#define gst_cl_fields_set gst_structure_id_set
#define gst_cl_fields_take gst_structure_id_take_value
#define gst_cl_fields_get gst_structure_id_get_value

#endif

/* The GValue of the field with this literal name, or NULL. */
#define GST_CL_VALUE_OF(structure, name) gst_cl_fields_get(structure, GST_CL_FIELD(name))

/* NaN if `value` is NULL or no number. */
static inline gdouble gst_cl_number(const GValue *value) {
  switch (value ? G_VALUE_TYPE(value) : G_TYPE_INVALID) {
  case G_TYPE_INT:
    return g_value_get_int(value);
  case G_TYPE_UINT:
    return g_value_get_uint(value);
  case G_TYPE_INT64:
    return (gdouble)g_value_get_int64(value);
  case G_TYPE_UINT64:
    return (gdouble)g_value_get_uint64(value);
  case G_TYPE_FLOAT:
    return g_value_get_float(value);
  case G_TYPE_DOUBLE:
    return g_value_get_double(value);
  default:
    return NAN;
  }
}

#define GST_CL_NUMBER_OF(structure, name) gst_cl_number(GST_CL_VALUE_OF(structure, name))

/* 0 if `array` is NULL or no array. */
static inline guint gst_cl_array_length(const GValue *array) {
  return array && G_VALUE_TYPE(array) == GST_TYPE_ARRAY ? gst_value_array_get_size(array) : 0;
}

/* A structure from an array of them, or NULL past its end. */
static inline const GstStructure *gst_cl_array_item(const GValue *array, guint index) {
  return index < gst_cl_array_length(array)
             ? gst_value_get_structure(gst_value_array_get_value(array, index))
             : NULL;
}

/* Takes `value` into the array `field`, which is made if there is none. */
static inline void gst_cl_fields_append(GstStructure *structure, GstClField field, GValue *value) {
  GValue fresh = G_VALUE_INIT;
  GValue *array = (GValue *)gst_cl_fields_get(structure, field);
  gst_value_array_append_and_take_value(array ? array : gst_value_array_init(&fresh, 2), value);
  if (!array)
    gst_cl_fields_take(structure, field, &fresh);
}

/* Makes `array` a list of numbers, and returns it. */
static inline GValue *gst_cl_numbers_init(GValue *array, const gdouble *numbers, guint count) {
  gst_value_array_init(array, count);
  for (guint i = 0; i < count; i++) {
    GValue number = G_VALUE_INIT;
    g_value_set_double(g_value_init(&number, G_TYPE_DOUBLE), numbers[i]);
    gst_value_array_append_and_take_value(array, &number);
  }
  return array;
}

static inline void gst_cl_fields_set_numbers(GstStructure *structure, const gchar *field,
                                             const gdouble *numbers, guint count) {
  gst_structure_take_value(structure, field,
                           gst_cl_numbers_init(&(GValue)G_VALUE_INIT, numbers, count));
}
