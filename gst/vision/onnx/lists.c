/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/onnx/lists.h"

#include <yaml.h>

/* libyaml takes time in the square of these. */
#define MOST_BRACKETS_AND_NAMES 1000

static gboolean is_modest(const gchar *text, gsize size) {
  yaml_parser_t parser;
  yaml_token_t token = {0};
  gint count = 0;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (const guchar *)text, size);
  while (count <= MOST_BRACKETS_AND_NAMES && yaml_parser_scan(&parser, &token) &&
         token.type != YAML_STREAM_END_TOKEN) {
    count += token.type == YAML_FLOW_SEQUENCE_START_TOKEN ||
             token.type == YAML_FLOW_MAPPING_START_TOKEN || token.type == YAML_ANCHOR_TOKEN ||
             token.type == YAML_TAG_DIRECTIVE_TOKEN;
    yaml_token_delete(&token);
  }
  yaml_parser_delete(&parser);
  return count <= MOST_BRACKETS_AND_NAMES;
}

static const gchar *text_of(const yaml_node_t *node) {
  return node && node->type == YAML_SCALAR_NODE ? (const gchar *)node->data.scalar.value : NULL;
}

static yaml_node_t *look_up(yaml_document_t *document, const yaml_node_t *node, const gchar *key) {
  if (!node || node->type != YAML_MAPPING_NODE)
    return NULL;
  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
       pair++)
    if (!g_strcmp0(text_of(yaml_document_get_node(document, pair->key)), key))
      return yaml_document_get_node(document, pair->value);
  return NULL;
}

static GStrv texts_of(yaml_document_t *document, const yaml_node_t *node) {
  if (!node || node->type == YAML_SCALAR_NODE)
    return NULL;
  const gboolean is_list = node->type == YAML_SEQUENCE_NODE;
  const gssize count = is_list ? node->data.sequence.items.top - node->data.sequence.items.start
                               : node->data.mapping.pairs.top - node->data.mapping.pairs.start;
  g_autofree const gchar **texts = g_new0(const gchar *, count + 1);
  for (gssize i = 0; i < count; i++) {
    const yaml_node_pair_t *pair = is_list ? NULL : &node->data.mapping.pairs.start[i];
    const gchar *key = pair ? text_of(yaml_document_get_node(document, pair->key)) : NULL;
    guint64 index = i;
    if (pair && !(key && g_ascii_string_to_unsigned(key, 10, 0, count - 1, &index, NULL)))
      return NULL;
    texts[index] = text_of(
        yaml_document_get_node(document, pair ? pair->value : node->data.sequence.items.start[i]));
  }
  return g_strv_length((gchar **)texts) == count ? g_strdupv((gchar **)texts) : NULL;
}

GStrv gst_cl_yaml_get_texts(const gchar *text, gsize size, const gchar *const *path) {
  yaml_parser_t parser;
  yaml_document_t document;
  GStrv texts = NULL;
  if (size == 0 || !is_modest(text, size))
    return NULL;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (const guchar *)text, size);
  if (yaml_parser_load(&parser, &document)) {
    const yaml_node_t *node = yaml_document_get_root_node(&document);
    for (; *path; path++)
      node = look_up(&document, node, *path);
    texts = texts_of(&document, node);
    yaml_document_delete(&document);
  }
  yaml_parser_delete(&parser);
  return texts;
}
