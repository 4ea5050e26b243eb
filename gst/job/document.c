/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GKeyFile would do, but that it names no lines, and silently merges groups and keys that come
 * twice: a copied zone would take the place of the first. */
#include "job/document.h"

#include <stdlib.h>

#include "cl/error.h"
#include "files/wholefile.h"

#define MAX_FILE_MIB 1
#define MAX_ENTRIES 1000 /* groups in a job, and keys in a group */

static void free_setting(gpointer data) {
  g_autofree GstClSetting *setting = data;
  g_free(setting->key);
  g_free(setting->value);
  g_free(setting->above);
  g_free(setting->text);
  g_free(setting->after);
}

static void free_group(gpointer data) {
  g_autofree GstClGroup *group = data;
  g_free(group->name);
  g_free(group->above);
  g_free(group->text);
  g_ptr_array_unref(group->settings);
}

static void clear_document(gpointer data) {
  GstClDocument *self = data;
  g_free(self->file);
  g_free(self->folder);
  g_free(self->tail);
  g_ptr_array_unref(self->groups);
}

GstClDocument *gst_cl_document_ref(GstClDocument *self) {
  return g_atomic_rc_box_acquire(self);
}

void gst_cl_document_unref(GstClDocument *self) {
  g_atomic_rc_box_release_full(self, clear_document);
}

gboolean gst_cl_document_fail(const GstClDocument *self, guint line, GError **error,
                              const gchar *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree gchar *text = g_strdup_vprintf(format, values);
  va_end(values);
  g_autofree gchar *whole = !self->file ? g_strdup(text)
                            : line      ? g_strdup_printf("%s, line %u: %s", self->file, line, text)
                                        : g_strdup_printf("%s: %s", self->file, text);
  /* A path can be any bytes, but Python takes only UTF-8 for an error. */
  g_autofree gchar *valid = g_utf8_make_valid(whole, -1);
  return gst_cl_bad_setting(error, "%s", valid);
}

/* Looking up */

GstClGroup *gst_cl_document_find(const GstClDocument *self, const gchar *group) {
  for (guint i = 0; group && i < self->groups->len; i++)
    if (g_ascii_strcasecmp(((GstClGroup *)self->groups->pdata[i])->name, group) == 0)
      return self->groups->pdata[i];
  return NULL;
}

static gchar *normalise_key(const gchar *typed) {
  return g_strdelimit(g_ascii_strdown(typed + strspn(typed, "@"), -1), "_ ", '-');
}

GstClSetting *gst_cl_group_find(const GstClGroup *group, const gchar *key) {
  g_autofree gchar *normal = normalise_key(key);
  for (guint i = 0; group && i < group->settings->len; i++)
    if (g_str_equal(((GstClSetting *)group->settings->pdata[i])->key, normal))
      return group->settings->pdata[i];
  return NULL;
}

gboolean gst_cl_group_is(const GstClGroup *group, const gchar *element) {
  const GstClSetting *type = gst_cl_group_find(group, "element");
  return type && g_ascii_strcasecmp(type->value, element) == 0;
}

const gchar *gst_cl_document_get(const GstClDocument *self, const gchar *group, const gchar *key) {
  const GstClSetting *setting = gst_cl_group_find(gst_cl_document_find(self, group), key);
  return setting ? setting->value : NULL;
}

GStrv gst_cl_document_dup_list(const GstClDocument *self, const gchar *key) {
  const gchar *list = gst_cl_document_get(self, "job", key);
  g_auto(GStrv) pieces = g_strsplit_set(list ? list : "", ", \t", -1);
  g_autoptr(GStrvBuilder) items = g_strv_builder_new();
  for (gchar **piece = pieces; *piece; piece++)
    if (**piece)
      g_strv_builder_add(items, *piece);
  return g_strv_builder_end(items);
}

gboolean gst_cl_document_check_values(const GstClDocument *self, GStrv values, const gchar *prefix,
                                      GError **error) {
  if (g_strv_length(values) > GST_CL_JOB_MAX_VALUES)
    return gst_cl_document_fail(self, 0, error, "\"values\" names %u numbers, and %d is the most.",
                                g_strv_length(values), GST_CL_JOB_MAX_VALUES);
  for (gchar **value = values; *value; value++) {
    if (g_ascii_strncasecmp(*value, prefix, strlen(prefix)) != 0)
      continue;
    const gchar *name = *value + strlen(prefix);
    const gchar *dot = strrchr(name, '.');
    g_autofree gchar *element = g_strndup(name, dot ? dot - name : 0);
    if (!dot || !dot[1] || !gst_cl_document_get(self, element, "element"))
      return gst_cl_document_fail(
          self, 0, error,
          "\"values\" has \"%s\", which is not the name of one of the job's "
          "elements, a dot and a field, such as %sbore.diameter.",
          *value, prefix);
  }
  return TRUE;
}

gchar *gst_cl_document_dup_name(const GstClDocument *self) {
  const gchar *name = gst_cl_document_get(self, "job", "name");
  return name && *name ? g_utf8_make_valid(name, -1) : g_filename_display_basename(self->folder);
}

gchar *gst_cl_document_resolve_path(const GstClDocument *self, const gchar *typed) {
  g_autofree gchar *literal = g_canonicalize_filename(typed, self->folder);
  g_autofree gchar *slashed = g_strdelimit(g_strdup(typed), "\\", '/');
  return !self->file || g_file_test(literal, G_FILE_TEST_EXISTS)
             ? g_steal_pointer(&literal)
             : g_canonicalize_filename(slashed, self->folder);
}

/* Reading */

static GstClGroup *add_group(GstClDocument *self, const gchar *name, guint line, gint index,
                             GError **error) {
  if (!*name || g_str_has_prefix(name, "clinspect-") || strpbrk(name, "\r\n") ||
      !g_utf8_validate(name, -1, NULL)) {
    gst_cl_document_fail(self, line, error, "[%s] cannot be a group's name.", name);
  } else if (self->groups->len == MAX_ENTRIES) {
    gst_cl_document_fail(self, line, error, "A job has at most %d groups.", MAX_ENTRIES);
  } else if (gst_cl_document_find(self, name)) {
    gst_cl_document_fail(self, line, error,
                         "There is a [%s] already. Give each group its own name.", name);
  } else {
    GstClGroup *group = g_new(GstClGroup, 1);
    *group = (GstClGroup){g_strdup(name), line,
                          .settings = g_ptr_array_new_with_free_func(free_setting)};
    g_ptr_array_insert(self->groups, index, group);
    return group;
  }
  return NULL;
}

static GstClSetting *add_setting(GstClDocument *self, GstClGroup *group, const gchar *key,
                                 guint line, GError **error) {
  if (group->settings->len == MAX_ENTRIES) {
    gst_cl_document_fail(self, line, error, "A group has at most %d keys.", MAX_ENTRIES);
    return NULL;
  }
  GstClSetting *setting = g_new(GstClSetting, 1);
  *setting = (GstClSetting){normalise_key(key), .line = line};
  g_ptr_array_add(group->settings, setting);
  return setting;
}

/* Word processors and web pages leave no-break spaces. */
static gchar *normalise_spaces(const gchar *text) {
  GString *plain = g_string_new(text);
  g_string_replace(plain, "\u00a0", " ", 0);
  g_string_replace(plain, "\u202f", " ", 0);
  return g_strstrip(g_string_free(plain, FALSE));
}

static gboolean is_comment_mark(const gchar *start, const gchar *at) {
  return (*at == '#' || *at == ';') && (at == start || g_ascii_isspace(at[-1])) &&
         (!at[1] || g_ascii_isspace(at[1]));
}

/* Returns the value that `text` gives, and sets `after` to the comment that follows it. */
static gchar *split_value(const gchar *text, gchar **after) {
  static const gchar *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
  const gchar *inner = text, *closing = NULL;
  for (guint i = 0; !closing && i < G_N_ELEMENTS(quotes); i++)
    if (g_str_has_prefix(text, quotes[i][0]))
      closing = strstr(inner = text + strlen(quotes[i][0]), quotes[i][1]);

  const gchar *end = closing ? closing : text;
  for (gboolean quoted = closing && *closing == '"';
       *end && (quoted || !is_comment_mark(text, end));)
    quoted ^= *end++ == '"';
  *after = g_strconcat(*end ? " " : "", end, NULL);
  g_autofree gchar *whole = g_strchomp(g_strndup(text, end - text));
  const gboolean is_quoted = closing && g_utf8_next_char(closing) == text + strlen(whole);
  return is_quoted ? g_strndup(inner, closing - inner) : g_steal_pointer(&whole);
}

static gboolean parse_line(GstClDocument *self, const gchar *raw, guint line, GString *above,
                           GError **error) {
  g_autofree gchar *text = normalise_spaces(raw);
  if (!*text || *text == '#' || *text == ';') {
    g_string_append_printf(above, "%s\n", raw);
    return TRUE;
  }
  if (!g_utf8_validate(text, -1, NULL))
    return gst_cl_document_fail(self, line, error,
                                "This is not UTF-8 text. Save the file as UTF-8.");
  g_auto(GStrv) heading = g_regex_split_simple("^\\[(.*?)\\](?:\\s*+[#;].*)?$", text, 0, 0);
  if (g_strv_length(heading) > 1) {
    GstClGroup *group = add_group(self, g_strstrip(heading[1]), line, -1, error);
    if (!group)
      return FALSE;
    group->above = g_strdup(above->str);
    group->text = g_strdup(raw);
    g_string_truncate(above, 0);
    return TRUE;
  }

  gchar *equals = strchr(text, '=');
  if (!equals || equals == text)
    return gst_cl_document_fail(self, line, error, "\"%s\" is neither [group] nor key=value.",
                                text);
  *equals = '\0';
  g_strchomp(text);
  if (self->groups->len == 0)
    return gst_cl_document_fail(self, line, error, "\"%s\" comes before the first [group].", text);
  GstClGroup *group = self->groups->pdata[self->groups->len - 1];
  GstClSetting *setting = gst_cl_group_find(group, text);
  if (setting)
    return gst_cl_document_fail(self, line, error, "[%s] has \"%s\" already, on line %u.",
                                group->name, setting->key, setting->line);
  if (!(setting = add_setting(self, group, text, line, error)))
    return FALSE;
  setting->value = split_value(g_strchug(equals + 1), &setting->after);
  setting->above = g_strdup(above->str);
  setting->text = g_strdup(raw);
  g_string_truncate(above, 0);
  return TRUE;
}

static gboolean read_text(GstClDocument *self, const gchar *text, GError **error) {
  g_auto(GStrv) lines = g_regex_split_simple(
      "\r\n?|\n", text + (g_str_has_prefix(text, "\ufeff") ? 3 : 0), G_REGEX_RAW, 0);
  g_autoptr(GString) above = g_string_new(NULL);
  for (guint i = 0; lines[i] && (*lines[i] || lines[i + 1]); i++)
    if (!parse_line(self, lines[i], i + 1, above, error))
      return FALSE;
  self->tail = g_strdup(above->str);

  const GstClGroup *header = gst_cl_document_find(self, "job");
  const GstClSetting *version = gst_cl_group_find(header, "version");
  if (!header)
    return gst_cl_document_fail(self, 1, error, "A job begins with [job] and version=%d.",
                                GST_CL_JOB_VERSION);
  return !version ||
         g_ascii_string_to_signed(version->value, 10, 1, GST_CL_JOB_VERSION, NULL, NULL) ||
         gst_cl_document_fail(self, version->line, error,
                              "The job has version \"%s\", and this clinspect reads version %d.",
                              version->value, GST_CL_JOB_VERSION);
}

/* The folder is resolved once, so a link to it that is changed later cannot mix two jobs' files. */
static GstClDocument *new_document(const gchar *path) {
  GstClDocument *self = g_atomic_rc_box_new0(GstClDocument);
  self->groups = g_ptr_array_new_with_free_func(free_group);
  const gboolean is_file =
      !path || (g_file_test(path, G_FILE_TEST_EXISTS) ? !g_file_test(path, G_FILE_TEST_IS_DIR)
                                                      : g_str_has_suffix(path, ".ini"));
  self->file = is_file ? g_strdup(path) : g_build_filename(path, GST_CL_JOB_FILE, NULL);
  g_autofree gchar *folder = g_path_get_dirname(path ? self->file : "");
  if (!(self->folder = realpath(folder, NULL)))
    self->folder = g_canonicalize_filename(folder, NULL);
  return self;
}

static gchar *resolve_file(const GstClDocument *self) {
  g_autofree gchar *name = g_path_get_basename(self->file);
  return g_build_filename(self->folder, name, NULL);
}

GstClDocument *gst_cl_document_parse(const gchar *path, const gchar *text, GError **error) {
  g_autoptr(GstClDocument) self = new_document(path);
  return read_text(self, text ? text : "[job]\nversion=" G_STRINGIFY(GST_CL_JOB_VERSION), error)
             ? g_steal_pointer(&self)
             : NULL;
}

GstClDocument *gst_cl_document_load(const gchar *path, GError **error) {
  g_autoptr(GstClDocument) self = new_document(path);
  g_autofree gchar *file = resolve_file(self);
  if (!*path || !g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
    g_autofree gchar *name = g_filename_display_name(path);
    gst_cl_bad_setting(error, "There is no job \"%s\". A job is a folder with a %s.", name,
                       GST_CL_JOB_FILE);
    return NULL;
  }
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("The job", file, MAX_FILE_MIB, error);
  if (!bytes)
    return NULL;
  const gsize size = g_bytes_get_size(bytes);
  g_autofree gchar *text = g_strndup(size ? g_bytes_get_data(bytes, NULL) : "", size);
  const gboolean is_read =
      strlen(text) == size
          ? read_text(self, text, error)
          : gst_cl_document_fail(self, 1, error,
                                 "This is not UTF-8 text, but perhaps UTF-16. Save it as UTF-8.");
  return is_read ? g_steal_pointer(&self) : NULL;
}

/* Editing */

gboolean gst_cl_document_add(GstClDocument *self, const gchar *group, const gchar *comment,
                             const gchar *before, GError **error) {
  if (self->file &&
      (strchr(group, ']') || g_regex_match_simple("^\\s|\\s$", group, G_REGEX_RAW, 0)))
    return gst_cl_document_fail(self, 0, error, "[%s] cannot be a group's name.", group);
  guint index = self->groups->len;
  g_ptr_array_find(self->groups, gst_cl_document_find(self, before), &index);
  GstClGroup *added = add_group(self, group, 0, (gint)index, error);
  if (!added)
    return FALSE;
  GString *above = g_string_new("\n");
  g_auto(GStrv) lines = g_strsplit_set(comment ? comment : "", "\r\n", -1);
  for (gchar **line = lines; *line; line++)
    g_string_append_printf(above, "# %s\n", *line);
  added->above = g_string_free(above, FALSE);
  added->text = g_strdup_printf("[%s]", group);
  return TRUE;
}

void gst_cl_document_remove(GstClDocument *self, const gchar *group) {
  g_ptr_array_remove(self->groups, gst_cl_document_find(self, group));
}

/* Returns the line that is read back as `value`, or NULL if there is none. */
static gchar *format_setting(const GstClSetting *setting) {
  static const gchar *const quotes[] = {"", "\"", "'"};
  if (strpbrk(setting->value, "\r\n") || !g_utf8_validate(setting->value, -1, NULL))
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS(quotes); i++) {
    g_autofree gchar *text =
        g_strconcat(quotes[i], setting->value, quotes[i], setting->after, NULL);
    g_autofree gchar *plain = normalise_spaces(text);
    g_autofree gchar *after = NULL;
    g_autofree gchar *value = split_value(plain, &after);
    if (g_str_equal(value, setting->value))
      return g_strconcat(setting->key, "=", text, NULL);
  }
  return NULL;
}

gboolean gst_cl_document_set(GstClDocument *self, const gchar *group, const gchar *key,
                             const gchar *value, GError **error) {
  GstClGroup *found = gst_cl_document_find(self, group);
  GstClSetting *setting = gst_cl_group_find(found, key);
  if (!found)
    return gst_cl_document_fail(self, 0, error, "There is no [%s].", group);
  if (!value) {
    g_ptr_array_remove(found->settings, setting);
    return TRUE;
  }
  if (setting && g_str_equal(setting->value, value))
    return TRUE;

  /* A launch line is never saved, so its values can be any bytes, as file names can. */
  g_autofree gchar *text = format_setting(
      &(GstClSetting){(gchar *)key, (gchar *)value, .after = setting ? setting->after : ""});
  if (!g_regex_match_simple("^@?[\\w-]+\\z", key, G_REGEX_RAW, 0) || (!text && self->file))
    return gst_cl_document_fail(self, 0, error, "%s=%s cannot be written as one line of [%s].", key,
                                value, group);
  if (!setting) {
    if (!(setting = add_setting(self, found, key, 0, error)))
      return FALSE;
    setting->above = g_strdup("");
    setting->after = g_strdup("");
  }
  g_free(setting->value);
  g_free(setting->text);
  setting->value = g_strdup(value);
  setting->text = text ? g_steal_pointer(&text) : g_strdup("");
  return TRUE;
}

gboolean gst_cl_document_set_number(GstClDocument *self, const gchar *group, const gchar *key,
                                    gint value, GError **error) {
  g_autofree gchar *text = g_strdup_printf("%d", value);
  return !value || gst_cl_document_set(self, group, key, text, error);
}

gchar *gst_cl_document_to_text(const GstClDocument *self) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < self->groups->len; i++) {
    const GstClGroup *group = self->groups->pdata[i];
    g_string_append_printf(text, "%s%s\n", group->above, group->text);
    for (guint k = 0; k < group->settings->len; k++) {
      const GstClSetting *setting = group->settings->pdata[k];
      g_string_append_printf(text, "%s%s\n", setting->above, setting->text);
    }
  }
  return g_string_free(g_string_append(text, self->tail), FALSE);
}

static gpointer copy_setting(gconstpointer data, gpointer unused) {
  const GstClSetting *from = data;
  const GstClSetting copy = {g_strdup(from->key),   g_strdup(from->value), from->line,
                             g_strdup(from->above), g_strdup(from->text),  g_strdup(from->after)};
  return g_memdup2(&copy, sizeof copy);
}

static gpointer copy_group(gconstpointer data, gpointer unused) {
  const GstClGroup *from = data;
  const GstClGroup copy = {g_strdup(from->name), from->line, g_strdup(from->above),
                           g_strdup(from->text),
                           g_ptr_array_copy(from->settings, copy_setting, NULL)};
  return g_memdup2(&copy, sizeof copy);
}

GstClDocument *gst_cl_document_copy(const GstClDocument *self) {
  GstClDocument copy = {g_strdup(self->file), g_strdup(self->folder),
                        g_ptr_array_copy(self->groups, copy_group, NULL), g_strdup(self->tail),
                        self->may_only_measure};
  return g_atomic_rc_box_dup(sizeof copy, &copy);
}

gboolean gst_cl_document_save(const GstClDocument *self, GError **error) {
  g_return_val_if_fail(self->file, FALSE);
  g_autofree gchar *text = gst_cl_document_to_text(self);
  g_autofree gchar *file = resolve_file(self);
  if (strlen(text) > MAX_FILE_MIB << 20)
    return gst_cl_document_fail(self, 0, error, "A job's file has at most %d MiB.", MAX_FILE_MIB);
  return gst_cl_write_file("The job", file, text, strlen(text), error);
}
