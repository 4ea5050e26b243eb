/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "weights.h"

#include <gst/gst.h>
#include <math.h>
#include <string.h>

#include "scratch.h"

typedef struct {
  GString *index, *data;
  GRand *random;
} Writer;

static void add_tensor(Writer *writer, const gchar *name, const gchar *part, const gchar *shape,
                       gint count, gdouble low, gdouble high) {
  g_string_append_printf(
      writer->index, ",\"%s.%s\":{\"dtype\":\"F32\",\"shape\":[%s],\"data_offsets\":[%zu,%zu]}",
      name, part, shape, writer->data->len, writer->data->len + sizeof(gfloat) * count);
  for (gint i = 0; i < count; i++) {
    const gfloat value = (gfloat)(low + (high - low) * g_rand_int(writer->random) / G_MAXUINT32);
    g_string_append_len(writer->data, (const gchar *)&value, sizeof value);
  }
}

static void add_layer(Writer *writer, const gchar *block, const gchar *filter, const gchar *norm,
                      gint outputs, gint inputs, gint side) {
  g_autofree gchar *filter_name = g_strconcat(block, filter, NULL);
  g_autofree gchar *norm_name = g_strconcat(block, norm, NULL);
  g_autofree gchar *shape = g_strdup_printf("%d,%d,%d,%d", outputs, inputs, side, side);
  g_autofree gchar *length = g_strdup_printf("%d", outputs);
  const gdouble most = sqrt(3.0 / (inputs * side * side));
  add_tensor(writer, filter_name, "weight", shape, outputs * inputs * side * side, -most, most);
  add_tensor(writer, norm_name, "weight", length, outputs, 0.7, 1.4);
  add_tensor(writer, norm_name, "bias", length, outputs, -0.1, 0.1);
  add_tensor(writer, norm_name, "running_mean", length, outputs, -0.1, 0.1);
  add_tensor(writer, norm_name, "running_var", length, outputs, 0.6, 1.5);
}

GString *random_network(void) {
  g_autoptr(GString) index = g_string_new("{\"__metadata__\":{}");
  g_autoptr(GString) data = g_string_new(NULL);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  Writer writer = {index, data, random};
  add_layer(&writer, "", "conv1", "bn1", 64, 3, 7);
  for (gint i = 0, inputs = 64; i < 6; inputs = 64 << i++ / 2) {
    const gint outputs = 64 << i / 2;
    g_autofree gchar *block = g_strdup_printf("layer%d.%d.", i / 2 + 1, i % 2);
    add_layer(&writer, block, "conv1", "bn1", outputs, inputs, 3);
    add_layer(&writer, block, "conv2", "bn2", outputs, outputs, 3);
    if (inputs != outputs)
      add_layer(&writer, block, "downsample.0", "downsample.1", outputs, inputs, 1);
  }

  const guint64 length = g_string_append_c(index, '}')->len;
  GString *file = g_string_new_len((const gchar *)&length, sizeof length);
  return g_string_append_len(g_string_append(file, index->str), data->str, (gssize)data->len);
}

const gchar *network_file(void) {
  g_autoptr(GString) file = random_network();
  return scratch_file("network", file->str, (gssize)file->len);
}

void edit_index(GString *file, const gchar *old, const gchar *replacement) {
  const gchar *found = strstr(file->str + sizeof(guint64), old);
  g_assert_true(found && strlen(old) == strlen(replacement));
  g_string_overwrite(file, found - file->str, replacement);
}

guint8 *first_weight(GString *file) {
  return (guint8 *)file->str + sizeof(guint64) + GST_READ_UINT64_LE(file->str);
}
