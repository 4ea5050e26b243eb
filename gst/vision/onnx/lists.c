/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/onnx/lists.h"

#include <yaml.h>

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
  g_auto(GStrv) texts = g_new0(gchar *, count + 1);
  for (gssize i = 0; i < count; i++) {
    const gint item =
        is_list ? node->data.sequence.items.start[i] : node->data.mapping.pairs.start[i].value;
    if (!(texts[i] = g_strdup(text_of(yaml_document_get_node(document, item)))))
      return NULL;
  }
  return g_steal_pointer(&texts);
}

GStrv gst_cl_yaml_get_texts(const gchar *text, gsize size, const gchar *const *path) {
  yaml_parser_t parser;
  yaml_document_t document;
  GStrv texts = NULL;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (const guchar *)(text ? text : ""), size);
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
