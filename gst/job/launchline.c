/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a launch line into a document. gst_parse_launch() cannot be used: it drops a value that is
 * out of range, and does not tell which properties were given. */
#include "cl/error.h"
#include "job/document.h"

/* One of: a link, a property, caps, an element's type. */
#define TOKEN                                                                                      \
  "\\G\\s*+(?:(?<link>!)"                                                                          \
  "|(?<key>@?[\\w-]+)\\s*=\\s*(?<value>\"(?:\\\\.|[^\"])*+\"|'[^']*'|(?:\\\\.|[^\\s!])*+)"         \
  "|(?<caps>[a-z]+/[^!]*)|(?<type>[\\w-]+)(?=[\\s!]|$))"

typedef struct {
  GstClDocument *document;
  gchar *type;
  GPtrArray *properties; /* keys and values in turn */
} Parser;

static gchar *unquote(const gchar *text) {
  const gsize length = strlen(text);
  const gboolean quoted = length > 1 && strchr("\"'", *text) && text[length - 1] == *text;
  GString *plain = g_string_new(NULL);
  for (gsize i = quoted; i < length - quoted; i++)
    g_string_append_c(plain, text[i += text[i] == '\\' && i + 1 < length - quoted]);
  return g_string_free(plain, FALSE);
}

/* Without a name, an element gets its type and a number, as in GStreamer. */
static gchar *name_element(const Parser *self) {
  for (guint i = self->properties->len; i > 0; i -= 2)
    if (g_str_equal(self->properties->pdata[i - 2], "name"))
      return g_strdup(self->properties->pdata[i - 1]);
  for (guint number = 0;; number++) {
    g_autofree gchar *name = g_strdup_printf("%s%u", self->type, number);
    if (!gst_cl_document_find(self->document, name))
      return g_steal_pointer(&name);
  }
}

static gboolean end_element(Parser *self, GError **error) {
  if (!self->type)
    return gst_cl_bad_setting(error, "An element is missing before or after a \"!\".");
  g_autofree gchar *name = name_element(self);
  g_autofree gchar *type = g_steal_pointer(&self->type);
  gboolean done = gst_cl_document_add(self->document, name, NULL, NULL, error) &&
                  gst_cl_document_set(self->document, name, "element", type, error);
  for (guint i = 0; done && i < self->properties->len; i += 2)
    done = g_str_equal(self->properties->pdata[i], "name") ||
           gst_cl_document_set(self->document, name, self->properties->pdata[i],
                               self->properties->pdata[i + 1], error);
  g_ptr_array_set_size(self->properties, 0);
  return done;
}

static gchar *fetch(const GMatchInfo *match, const gchar *name) {
  gint start = -1;
  g_match_info_fetch_named_pos(match, name, &start, NULL);
  return start < 0 ? NULL : g_match_info_fetch_named(match, name);
}

/* Returns whether the token can stand here. */
static gboolean take_token(Parser *self, const GMatchInfo *match) {
  g_autofree gchar *key = fetch(match, "key");
  g_autofree gchar *value = fetch(match, "value");
  g_autofree gchar *caps = fetch(match, "caps");
  if (!key != !self->type)
    return FALSE;
  if (!key)
    self->type = caps ? g_strdup("capsfilter") : fetch(match, "type");
  if (key || caps) {
    g_ptr_array_add(self->properties, g_strdup(key ? key : "caps"));
    g_ptr_array_add(self->properties, key ? unquote(value) : g_strdup(g_strchomp(caps)));
  }
  return TRUE;
}

static gboolean read_line(Parser *self, const gchar *line, GError **error) {
  g_autoptr(GRegex) token = g_regex_new(TOKEN, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  for (gint at = 0; line[at + strspn(line + at, " \t\r\n")];) {
    g_autoptr(GMatchInfo) match = NULL;
    const gboolean found = g_regex_match_full(token, line, -1, at, 0, &match, NULL);
    g_autofree gchar *link = found ? fetch(match, "link") : NULL;
    if (link && !end_element(self, error))
      return FALSE;
    if (!link && !(found && take_token(self, match)))
      return gst_cl_bad_setting(error,
                                "\"%s\" cannot be read. Give elements in a row, without branches, "
                                "such as: clminmax expect=mean=20.. ! clanomaly radius=9",
                                line + at + strspn(line + at, " "));
    g_match_info_fetch_pos(match, 0, NULL, &at);
  }
  return end_element(self, error);
}

GstClDocument *gst_cl_document_parse_launch(const gchar *name, const gchar *line, GError **error) {
  g_autoptr(GstClDocument) document = gst_cl_document_parse(NULL, NULL, NULL);
  g_autoptr(GPtrArray) properties = g_ptr_array_new_with_free_func(g_free);
  Parser parser = {document, NULL, properties};
  const gboolean done =
      gst_cl_document_set(document, "job", "name", name, error) && read_line(&parser, line, error);
  g_free(parser.type);
  return done ? g_steal_pointer(&document) : NULL;
}
