/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "models.h"

#include <glob.h>
#include <string.h>

#include "scratch.h"

#define WIDTH 384
#define BLOCKS 9

typedef struct {
  GString *index;
  GArray *floats;
  guint32 random;
} Tensors;

/* `shape` has commas between its sides. The values lie within `reach` of `mean`. */
static void add_tensor(Tensors *self, const gchar *prefix, const gchar *name, const gchar *shape,
                       gfloat mean, gfloat reach) {
  g_auto(GStrv) sides = g_strsplit(shape, ",", -1);
  guint count = 1;
  for (GStrv side = sides; *side; side++)
    count *= g_ascii_strtoull(*side, NULL, 10);
  const guint start = self->floats->len;
  g_string_append_printf(self->index,
                         ",\"%s%s\":{\"dtype\":\"F32\",\"shape\":[%s],\"data_offsets\":[%u,%u]}",
                         prefix, name, shape, 4 * start, 4 * (start + count));
  gfloat *values = &g_array_index(g_array_set_size(self->floats, start + count), gfloat, start);
  /* GRand would take ten times as long for the 17 million. */
  for (guint i = 0; i < count; i++) {
    self->random = self->random * 1664525 + 1013904223;
    values[i] = mean + reach * ((gfloat)self->random * 0x1p-31F - 1);
  }
}

static void add_layer(Tensors *self, const gchar *block, const gchar *name, gint outputs,
                      gint inputs) {
  g_autofree gchar *prefix = g_strconcat(block, name, NULL);
  g_autofree gchar *shape = g_strdup_printf("%d,%d", outputs, inputs);
  g_autofree gchar *length = g_strdup_printf("%d", outputs);
  add_tensor(self, prefix, ".weight", shape, 0, 0.08F);
  add_tensor(self, prefix, ".bias", length, 0, 0.2F);
}

static void add_block(Tensors *self, gint number) {
  g_autofree gchar *block = g_strdup_printf("encoder.layer.%d.", number);
  add_layer(self, block, "attention.attention.query", WIDTH, WIDTH);
  add_layer(self, block, "attention.attention.key", WIDTH, WIDTH);
  add_layer(self, block, "attention.attention.value", WIDTH, WIDTH);
  add_layer(self, block, "attention.output.dense", WIDTH, WIDTH);
  add_layer(self, block, "mlp.fc1", 4 * WIDTH, WIDTH);
  add_layer(self, block, "mlp.fc2", WIDTH, 4 * WIDTH);
  add_tensor(self, block, "norm1.weight", "384", 1, 0.3F);
  add_tensor(self, block, "norm2.weight", "384", 1, 0.3F);
  add_tensor(self, block, "norm1.bias", "384", 0, 0.2F);
  add_tensor(self, block, "norm2.bias", "384", 0, 0.2F);
  add_tensor(self, block, "layer_scale1.lambda1", "384", 0.2F, 0.1F);
  add_tensor(self, block, "layer_scale2.lambda1", "384", 0.2F, 0.1F);
}

void save_random_dinov2(const gchar *path) {
  g_autoptr(GString) file = g_string_new("{\"__metadata__\":{}");
  g_autoptr(GArray) floats = g_array_new(FALSE, FALSE, sizeof(gfloat));
  Tensors tensors = {file, floats, 1};
  add_tensor(&tensors, "embeddings.", "patch_embeddings.projection.weight", "384,3,14,14", 0, 0.1F);
  add_tensor(&tensors, "embeddings.", "patch_embeddings.projection.bias", "384", 0, 0.2F);
  add_tensor(&tensors, "embeddings.", "position_embeddings", "1,1370,384", 0, 0.3F);
  add_tensor(&tensors, "embeddings.", "cls_token", "1,1,384", 0, 1);
  add_tensor(&tensors, "embeddings.", "register_tokens", "1,4,384", 0, 1);
  for (gint i = 0; i < BLOCKS; i++)
    add_block(&tensors, i);

  const guint64 length = g_string_append_c(file, '}')->len;
  g_string_prepend_len(file, (const gchar *)&length, sizeof length);
  g_string_append_len(file, floats->data, (gssize)(sizeof(gfloat) * floats->len));
  write_file(path, file->str, (gssize)file->len);
}

/* Protocol buffers. Each of these appends a field, whose number is from onnx.proto, to a message or
 * to NULL for a new one, and returns the message. */

static GString *varint(GString *message, guint value) {
  message = message ? message : g_string_new(NULL);
  for (; value > 127; value >>= 7)
    g_string_append_c(message, (gchar)(value | 128));
  return g_string_append_c(message, (gchar)value);
}

static GString *number(GString *message, guint field, guint value) {
  return varint(varint(message, field << 3), value);
}

/* Frees `value`. */
static GString *nested(GString *message, guint field, GString *value) {
  g_autoptr(GString) bytes = value;
  return g_string_append_len(varint(varint(message, field << 3 | 2), bytes->len), bytes->str,
                             (gssize)bytes->len);
}

static GString *text(GString *message, guint field, const gchar *value) {
  return nested(message, field, g_string_new(value));
}

static GString *node(const gchar *input, const gchar *output, const gchar *operation) {
  return text(text(text(NULL, 1, input), 2, output), 4, operation);
}

/* With no `shape`, the runtime infers it. */
static GString *float_tensor(const gchar *name, GString *shape) {
  GString *type = number(NULL, 1, 1);
  return nested(text(NULL, 1, name), 2, nested(NULL, 1, shape ? nested(type, 2, shape) : type));
}

void save_onnx_model(const gchar *path, gint width, gint height, const gchar *equation,
                     const gchar *const *metadata) {
  enum { IR_VERSION = 1, GRAPH = 7, OPSET = 8, METADATA = 14 };
  enum { NODE = 1, NAME = 2, INPUT = 11, OUTPUT = 12 };
  enum { ATTRIBUTE = 5, STRING_TYPE = 3 };
  const gint sides[] = {1, 3, height, width};
  GString *shape = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS(sides); i++)
    shape = nested(shape, 1, number(NULL, 1, sides[i]));

  GString *attribute = number(text(text(NULL, 1, "equation"), 4, equation), 20, STRING_TYPE);
  GString *graph = text(NULL, NAME, "model");
  nested(graph, NODE, nested(node("images", "sums", "Einsum"), ATTRIBUTE, attribute));
  nested(graph, NODE, node("sums", "output0", "Softmax"));
  nested(graph, INPUT, float_tensor("images", shape));
  nested(graph, OUTPUT, float_tensor("output0", NULL));

  g_autoptr(GString) model = nested(number(NULL, IR_VERSION, 8), GRAPH, graph);
  nested(model, OPSET, number(NULL, 2, 13));
  for (; *metadata; metadata += 2)
    nested(model, METADATA, text(text(NULL, 1, metadata[0]), 2, metadata[1]));
  write_file(path, model->str, (gssize)model->len);
}

void find_onnx_runtime(void) {
  g_autofree gchar *pattern =
      g_build_filename(g_getenv("SOURCE_ROOT") ? g_getenv("SOURCE_ROOT") : ".",
                       "build/onnxruntime-*/onnxruntime/capi/libonnxruntime.so.*", NULL);
  glob_t found;
  if (glob(pattern, 0, NULL, &found) == 0)
    g_setenv("GST_CL_ONNXRUNTIME", found.gl_pathv[found.gl_pathc - 1], FALSE);
  globfree(&found);
}
