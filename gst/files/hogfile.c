/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/hogfile.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

#include "files/wholefile.h"

#define MAX_PATH_LENGTH 1024
#define MAX_NUMBER_LENGTH 64
#define BASE64_HEADER 24
#define SPACES " \t\r\n"
#define SEPARATORS SPACES ",;[](){}\""

typedef struct {
  GPtrArray *fields;
  GstClHogField *current; /* the field of `path`, once it has been looked up */
  GString *path;
  gsize parent_length[GST_CL_HOG_MAX_DEPTH];
  guint depth;
  guint items;
} Reader;

static gboolean count_item(guint *items, GError **error) {
  return ++*items <= GST_CL_HOG_MAX_VALUES ||
         gst_cl_refuse_file(error, "has more than the limit of %d values.", GST_CL_HOG_MAX_VALUES);
}

/* Collecting fields */

static void free_field(gpointer data) {
  GstClHogField *field = data;
  g_free(field->path);
  g_string_free(field->text, TRUE);
  g_free(field);
}

/* `name` is NULL for a level that adds nothing to the path. */
static gboolean enter(Reader *reader, const gchar *name, GError **error) {
  if (reader->depth == GST_CL_HOG_MAX_DEPTH)
    return gst_cl_refuse_file(error, "is nested deeper than the limit of %d levels.",
                              GST_CL_HOG_MAX_DEPTH);
  reader->parent_length[reader->depth++] = reader->path->len;
  if (!name)
    return TRUE;
  if (reader->path->len + strlen(name) >= MAX_PATH_LENGTH)
    return gst_cl_refuse_file(error, "has a name longer than the limit of %d bytes.",
                              MAX_PATH_LENGTH);
  g_string_append(g_string_append_c(reader->path, '/'), name);
  reader->current = NULL;
  return TRUE;
}

static void leave(Reader *reader) {
  const gsize length = reader->parent_length[--reader->depth];
  if (length != reader->path->len)
    reader->current = NULL;
  g_string_truncate(reader->path, length);
}

/* OpenCV's base64 begins with the type of its numbers, such as "1f", padded with spaces. */
static gboolean is_base64(const gchar *text) {
  return g_strstr_len(text + strspn(text, SPACES), 40, "ICAgICAgICAgICAg") != NULL;
}

static gdouble base64_number(const guint8 *bytes, gchar type) {
  if (type == 'i')
    return (gint32)GST_READ_UINT32_LE(bytes);
  return type == 'f' ? GST_READ_FLOAT_LE(bytes) : GST_READ_DOUBLE_LE(bytes);
}

static gboolean add_base64(Reader *reader, const gchar *text, GError **error) {
  const gchar *prefix = "$base64$"; /* in JSON */
  text += g_str_has_prefix(text, prefix) ? strlen(prefix) : 0;
  const gsize length = strlen(text);
  g_autofree guint8 *bytes = g_malloc(length / 4 * 3 + 3);
  gint left_over = 0;
  const gsize size = g_base64_decode_step(text, length, bytes, &left_over, &(guint){0});
  g_autofree gchar *header = g_strchomp(g_strndup((const gchar *)bytes, MIN(size, BASE64_HEADER)));
  const gchar *type = header + strspn(header, "0123456789");
  const gsize step = *type == 'd' ? 8 : 4;
  if (left_over || size < BASE64_HEADER || strlen(type) != 1 || !strchr("ifd", *type) ||
      (size - BASE64_HEADER) % step)
    return gst_cl_refuse_file(error,
                              "has base64 that is cut short, or is not of integers or floats.");

  for (gsize at = BASE64_HEADER; at < size; at += step) {
    gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (!count_item(&reader->items, error))
      return FALSE;
    g_ascii_dtostr(digits, sizeof digits, base64_number(bytes + at, *type));
    g_string_append_c(g_string_append(reader->current->text, digits), ' ');
  }
  return TRUE;
}

static gboolean add_value(Reader *reader, const gchar *text, GError **error) {
  if (!text[strspn(text, SPACES)])
    return TRUE;

  for (guint i = 0; i < reader->fields->len && !reader->current; i++) {
    GstClHogField *field = reader->fields->pdata[i];
    if (g_str_equal(field->path, reader->path->str))
      reader->current = field;
    else if (i % 16 == 15 && !count_item(&reader->items, error)) /* searching takes time too */
      return FALSE;
  }
  if (!reader->current) {
    if (reader->fields->len == GST_CL_HOG_MAX_FIELDS)
      return gst_cl_refuse_file(error, "has more than the limit of %d fields.",
                                GST_CL_HOG_MAX_FIELDS);
    reader->current = g_new(GstClHogField, 1);
    *reader->current = (GstClHogField){g_strdup(reader->path->str), g_string_new(NULL)};
    g_ptr_array_add(reader->fields, reader->current);
  }
  if (is_base64(text))
    return add_base64(reader, text, error);
  g_string_append_c(g_string_append(reader->current->text, text), ' ');
  return TRUE;
}

/* XML */

static void start_element(GMarkupParseContext *context, const gchar *name, const gchar **keys,
                          const gchar **values, gpointer data, GError **error) {
  Reader *reader = data;
  if (count_item(&reader->items, error))
    enter(reader, g_str_equal(name, "_") ? NULL : name, error);
}

static void end_element(GMarkupParseContext *context, const gchar *name, gpointer reader,
                        GError **error) {
  leave(reader);
}

static void element_text(GMarkupParseContext *context, const gchar *text, gsize size,
                         gpointer reader, GError **error) {
  g_autofree gchar *terminated = g_strndup(text, size);
  add_value(reader, terminated, error);
}

static gboolean read_xml(Reader *reader, const gchar *text, GError **error) {
  static const GMarkupParser parser = {start_element, end_element, element_text};
  g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, reader, NULL);
  g_autoptr(GError) failure = NULL;
  if (g_markup_parse_context_parse(context, text, -1, &failure) &&
      g_markup_parse_context_end_parse(context, &failure))
    return TRUE;
  if (failure->domain == G_MARKUP_ERROR)
    return gst_cl_refuse_file(error, "is cut short or is not valid XML: %.200s.", failure->message);
  return gst_cl_refuse_file(error, "%s", failure->message);
}

/* YAML */

typedef enum { IN_LIST, BEFORE_KEY, BEFORE_VALUE } Place;

/* OpenCV writes { type:LINEAR }, which in YAML is one key without a value. */
static gboolean enter_key(Reader *reader, const gchar *key, GError **error) {
  g_auto(GStrv) parts = g_strsplit(key, ":", 2);
  return enter(reader, parts[0], error) &&
         (!parts[0] || !parts[1] || add_value(reader, parts[1], error));
}

/* `places` says where each open level stands. A key is a level, which its value closes. */
static gboolean take_event(Reader *reader, const yaml_event_t *event, Place *places,
                           GError **error) {
  switch (event->type) {
  case YAML_ALIAS_EVENT:
    return gst_cl_refuse_file(error, "has a YAML alias, which OpenCV does not write.");
  case YAML_SEQUENCE_START_EVENT:
  case YAML_MAPPING_START_EVENT:
    if (!enter(reader, NULL, error))
      return FALSE;
    places[reader->depth] = event->type == YAML_MAPPING_START_EVENT ? BEFORE_KEY : IN_LIST;
    return TRUE;
  case YAML_SEQUENCE_END_EVENT:
  case YAML_MAPPING_END_EVENT:
    if (places[reader->depth] == BEFORE_VALUE)
      return gst_cl_refuse_file(error, "has a YAML key that is not a name.");
    leave(reader);
    break;
  case YAML_SCALAR_EVENT:
    if (places[reader->depth] == BEFORE_KEY) {
      if (!enter_key(reader, (const gchar *)event->data.scalar.value, error))
        return FALSE;
      places[reader->depth] = BEFORE_VALUE;
      return TRUE;
    }
    if (!add_value(reader, (const gchar *)event->data.scalar.value, error))
      return FALSE;
    break;
  default:
    return TRUE;
  }
  if (places[reader->depth] == BEFORE_VALUE)
    leave(reader);
  return TRUE;
}

static gboolean read_yaml(Reader *reader, const gchar *text, GError **error) {
  /* The time that libyaml takes grows with the square of their number. */
  if (strstr(text, "%TAG"))
    return gst_cl_refuse_file(error, "has a %%TAG directive, which OpenCV does not write.");
  /* OpenCV's "%YAML:1.0" is not YAML. Its line break stays, so line numbers are right. */
  if (g_str_has_prefix(text, "%YAML"))
    text += strcspn(text, "\r\n");

  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (const guchar *)text, strlen(text));
  Place places[GST_CL_HOG_MAX_DEPTH + 1] = {IN_LIST};
  gboolean valid = TRUE;
  for (gboolean more = TRUE; more && valid;) {
    yaml_event_t event;
    if (!yaml_parser_parse(&parser, &event)) {
      valid = gst_cl_refuse_file(error, "is cut short or is not valid YAML: %s, at line %zu.",
                                 parser.problem, parser.problem_mark.line + 1);
      break;
    }
    valid = count_item(&reader->items, error) && take_event(reader, &event, places, error);
    more = event.type != YAML_DOCUMENT_END_EVENT && event.type != YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
  return valid;
}

/* Any syntax */

static const gchar *skip_to_content(const gchar *text, const gchar *separators) {
  for (text += strspn(text, separators); *text == '#'; text += strspn(text, separators))
    text += strcspn(text, "\r\n");
  return text;
}

static gboolean read_text(Reader *reader, const gchar *text, GError **error) {
  const gchar *first = skip_to_content(text, SPACES);
  if (*first == '<')
    return read_xml(reader, first, error);

  const gchar *word = skip_to_content(text, SEPARATORS);
  if (g_str_has_prefix(first, "%YAML") || g_str_has_prefix(first, "---") ||
      word[strcspn(word, ":#\r\n")] == ':')
    return read_yaml(reader, *first == '%' ? first : text, error);

  if (!strchr(word, '.') && strchr(word, ','))
    return gst_cl_refuse_file(error, "has commas but no decimal point. Write 0.5, not 0,5.");
  return add_value(reader, word, error);
}

GPtrArray *gst_cl_hog_parse_fields(const gchar *text, gsize size, GError **error) {
  if (strlen(text) != size) {
    gst_cl_refuse_file(error, "is not plain text. Unpack it, or save it as UTF-8.");
    return NULL;
  }
  if (g_str_has_prefix(text, "\xEF\xBB\xBF"))
    text += 3;

  g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(free_field);
  g_autoptr(GString) path = g_string_new(NULL);
  Reader reader = {.fields = fields, .path = path};
  return read_text(&reader, text, error) ? g_steal_pointer(&fields) : NULL;
}

GArray *gst_cl_hog_parse_numbers(const GstClHogField *field, GError **error) {
  g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(gdouble));
  guint count = 0;
  for (const gchar *word = field->text->str; *(word = skip_to_content(word, SEPARATORS));) {
    const gsize length = strcspn(word, SEPARATORS);
    gchar *end = (gchar *)word;
    const gdouble number = length <= MAX_NUMBER_LENGTH ? g_ascii_strtod(word, &end) : NAN;
    if (!count_item(&count, error))
      return NULL;
    /* Lists that were copied from C source have 0.5f. */
    if (!isfinite(number) || end == word || end + (*end == 'f') != word + length) {
      gst_cl_refuse_file(error, "has \"%.*s\" as value %u of %s, which is not a finite number.",
                         (gint)MIN(length, 24), word, count,
                         *field->path ? strrchr(field->path, '/') + 1 : "its list");
      return NULL;
    }
    g_array_append_val(numbers, number);
    word += length;
  }
  return g_steal_pointer(&numbers);
}
