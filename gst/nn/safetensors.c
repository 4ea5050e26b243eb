/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/safetensors.h"

#include <json-glib/json-glib.h>
#include <math.h>
#include <string.h>

#include "files/wholefile.h"

#define LENGTH_BYTES 8
#define MAX_INDEX_BYTES (1 << 20)
/* The JSON parser recurses without a limit. A tensor takes three brackets. */
#define MAX_BRACKETS 3000

struct GstClTensors {
  JsonParser *index;
  GBytes *data;
};

static gboolean parse(GstClTensors *self, GBytes *bytes, GError **error) {
  gsize size = 0;
  const gchar *data = g_bytes_get_data(bytes, &size);
  if (size <= LENGTH_BYTES)
    return gst_cl_refuse_file(error, "is cut short: it has only %zu bytes", size);
  const guint64 length = GST_READ_UINT64_LE(data);
  const gchar *text = data + LENGTH_BYTES;
  if (*text != '{' || length < 2 || length > MAX_INDEX_BYTES)
    return gst_cl_refuse_file(error, "is not a safetensors file");
  if (length > size - LENGTH_BYTES)
    return gst_cl_refuse_file(error,
                              "is cut short: it has %zu bytes, and its index alone takes %zu", size,
                              (gsize)length);

  gsize brackets = 0;
  for (gsize i = 0; i < length; i++)
    brackets += text[i] == '[' || text[i] == '{';
  if (brackets > MAX_BRACKETS)
    return gst_cl_refuse_file(error, "has more than %d tensors", MAX_BRACKETS / 3);
  if (!json_parser_load_from_data(self->index, text, (gssize)length, NULL) ||
      !json_parser_get_root(self->index) ||
      !JSON_NODE_HOLDS_OBJECT(json_parser_get_root(self->index)))
    return gst_cl_refuse_file(error, "is corrupt: its index is not JSON");
  self->data = g_bytes_new_from_bytes(bytes, LENGTH_BYTES + length, size - LENGTH_BYTES - length);
  return TRUE;
}

static JsonNode *member(JsonNode *node, const gchar *name) {
  return node && JSON_NODE_HOLDS_OBJECT(node)
             ? json_object_get_member(json_node_get_object(node), name)
             : NULL;
}

static guint length_of(JsonNode *list) {
  return list && JSON_NODE_HOLDS_ARRAY(list) ? json_array_get_length(json_node_get_array(list)) : 0;
}

/* Negative if it is no whole number, or not there. */
static gint64 number_at(JsonNode *list, guint index) {
  JsonNode *node =
      index < length_of(list) ? json_array_get_element(json_node_get_array(list), index) : NULL;
  return node && json_node_get_value_type(node) == G_TYPE_INT64 ? json_node_get_int(node) : -1;
}

static JsonNode *field(const GstClTensors *self, const gchar *tensor, const gchar *name) {
  return member(member(json_parser_get_root(self->index), tensor), name);
}

/* Also of the tensors that nobody reads: a download that broke off is not to be trusted. */
static gboolean check_ends(const GstClTensors *self, GError **error) {
  g_autoptr(GList) names =
      json_object_get_members(json_node_get_object(json_parser_get_root(self->index)));
  gint64 end = 0;
  for (const GList *name = names; name; name = name->next)
    end = MAX(end, number_at(field(self, name->data, "data_offsets"), 1));
  return (guint64)end <= g_bytes_get_size(self->data) ||
         gst_cl_refuse_file(error,
                            "is cut short: it has %zu of its tensors' %" G_GINT64_FORMAT " bytes",
                            g_bytes_get_size(self->data), end);
}

GstClTensors *gst_cl_tensors_parse(GBytes *bytes, GError **error) {
  g_autoptr(GstClTensors) self = g_new0(GstClTensors, 1);
  self->index = json_parser_new();
  return parse(self, bytes, error) && check_ends(self, error) ? g_steal_pointer(&self) : NULL;
}

void gst_cl_tensors_free(GstClTensors *self) {
  g_object_unref(self->index);
  g_clear_pointer(&self->data, g_bytes_unref);
  g_free(self);
}

gboolean gst_cl_tensors_have(const GstClTensors *self, const gchar *name) {
  return member(json_parser_get_root(self->index), name) != NULL;
}

/* Returns the number of values, or 0. */
static gsize check_shape(JsonNode *found, const gchar *name, const gint *shape, GError **error) {
  g_autoptr(GString) has = g_string_new(NULL);
  g_autoptr(GString) needs = g_string_new(NULL);
  gsize count = 1;
  for (guint i = 0; i < MIN(length_of(found), 8); i++)
    g_string_append_printf(has, "%s%" G_GINT64_FORMAT, i ? "x" : "", number_at(found, i));
  for (guint i = 0; shape[i]; count *= shape[i++])
    g_string_append_printf(needs, "%s%d", i ? "x" : "", shape[i]);
  if (g_string_equal(has, needs))
    return count;
  gst_cl_refuse_file(error, "has \"%s\" in the shape [%s], not [%s]", name, has->str, needs->str);
  return 0;
}

/* The format does not promise that a tensor is aligned. */
static gfloat from_single(const guint8 *data) {
  gfloat value;
  memcpy(&value, data, sizeof value);
  return GFLOAT_FROM_LE(value);
}

static gfloat from_brain(const guint8 *data) {
  return from_single((const guint8[]){0, 0, data[0], data[1]});
}

static gfloat from_half(const guint8 *data) {
  const gint bits = data[0] | data[1] << 8;
  const gint exponent = bits >> 10 & 31;
  const gint mantissa = (bits & 1023) + (exponent ? 1024 : 0);
  const gfloat value = exponent == 31 ? INFINITY : ldexpf((gfloat)mantissa, MAX(exponent, 1) - 25);
  return bits >> 15 ? -value : value;
}

typedef struct {
  const gchar *name;
  gsize bytes;
  gfloat (*read)(const guint8 *data);
} Type;

static const Type *find_type(JsonNode *node, const gchar *name, GError **error) {
  static const Type types[] = {
      {"F32", 4, from_single}, {"F16", 2, from_half}, {"BF16", 2, from_brain}};
  for (gsize i = 0; node && i < G_N_ELEMENTS(types); i++)
    if (g_strcmp0(json_node_get_string(node), types[i].name) == 0)
      return &types[i];
  gst_cl_refuse_file(error, "has \"%s\" in a type other than F32, F16 and BF16", name);
  return NULL;
}

gfloat *gst_cl_tensors_read(const GstClTensors *self, const gchar *name, const gint *shape,
                            GError **error) {
  if (!gst_cl_tensors_have(self, name)) {
    gst_cl_refuse_file(error, "has no tensor \"%s\"", name);
    return NULL;
  }
  const gsize count = check_shape(field(self, name, "shape"), name, shape, error);
  const Type *type = count ? find_type(field(self, name, "dtype"), name, error) : NULL;
  if (!type)
    return NULL;
  const gint64 begin = number_at(field(self, name, "data_offsets"), 0);
  const gint64 end = number_at(field(self, name, "data_offsets"), 1);
  if (begin < 0 || end < begin || (guint64)(end - begin) != count * type->bytes) {
    gst_cl_refuse_file(error, "is corrupt: the offsets of \"%s\" do not fit its shape", name);
    return NULL;
  }

  const guint8 *data = (const guint8 *)g_bytes_get_data(self->data, NULL) + begin;
  g_autofree gfloat *values = g_new(gfloat, count);
  for (gsize i = 0; i < count; i++) {
    values[i] = type->read(data + i * type->bytes);
    if (!isfinite(values[i])) {
      gst_cl_refuse_file(error, "is corrupt: value %zu of \"%s\" is not finite", i, name);
      return NULL;
    }
  }
  return g_steal_pointer(&values);
}
