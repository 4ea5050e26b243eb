/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/snapshot.h"

#include <glib/gstdio.h>

#include "base/description.h"
#include "files/wholefile.h"
#include "job/builder.h"

#define RECORD "revision.ini"
#define GROUP "revision"
#define RECORD_VERSION 1
#define MAX_RECORD_MIB 16
#define MAX_COPY_MIB 64

gchar *gst_cl_document_hash(const GstClDocument *document, GError **error) {
  g_autoptr(GstElement) bin = gst_object_ref_sink(gst_bin_new(NULL));
  g_autoptr(GPtrArray) row = gst_cl_build(document, GST_BIN(bin), error);
  return row ? gst_cl_compute_revision(row) : NULL;
}

/* The files that a job names */

typedef struct {
  const gchar *group, *key;
  gchar *path;
  const gchar *name; /* the end of `path`, from the job's folder */
} NamedFile;

static void clear_named_file(gpointer file) {
  g_free(((NamedFile *)file)->path);
}

/* Of NamedFile: those in the job's folder. `document` may be NULL. */
static GArray *list_files(const GstClDocument *document) {
  GArray *files = g_array_new(FALSE, FALSE, sizeof(NamedFile));
  g_array_set_clear_func(files, clear_named_file);
  for (guint i = 0; document && i < document->groups->len; i++) {
    const GstClGroup *group = document->groups->pdata[i];
    const GstClSetting *type = gst_cl_group_find(group, "element");
    g_autofree gchar *factory = type ? g_ascii_strdown(type->value, -1) : NULL;
    g_autoptr(GstElement) element = factory ? gst_element_factory_make(factory, NULL) : NULL;
    if (element)
      gst_object_ref_sink(element);
    for (guint k = 0; element && k < group->settings->len; k++) {
      const GstClSetting *setting = group->settings->pdata[k];
      GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), setting->key);
      g_autofree gchar *path = gst_cl_document_resolve_path(document, setting->value);
      const gsize length = strlen(document->folder);
      if (!pspec || gst_cl_param_get_content(pspec) != GST_CL_HOLDS_FILE ||
          !g_str_has_prefix(path, document->folder) || path[length] != '/')
        continue;
      NamedFile file = {group->name, setting->key, g_strdup(path)};
      file.name = file.path + length + 1;
      g_array_append_val(files, file);
    }
  }
  return files;
}

static gboolean is_model(const NamedFile *file) {
  return g_str_has_suffix(file->name, ".model");
}

static GBytes *read_copyable(const gchar *path) {
  return gst_cl_read_small_file("", path, MAX_COPY_MIB, NULL);
}

static gboolean are_equal(const gchar *a, const gchar *b) {
  g_autoptr(GBytes) first = read_copyable(a), second = read_copyable(b);
  return first && second && g_bytes_equal(first, second);
}

static gboolean write_bytes(const gchar *path, gconstpointer data, gsize size, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(path);
  g_mkdir_with_parents(folder, 0777);
  return gst_cl_write_file("The revision", path, data, size, error);
}

/* A file that cannot be read is left out. */
static gboolean copy_file(const gchar *from, const gchar *to, GError **error) {
  g_autoptr(GBytes) bytes = read_copyable(from);
  return !bytes || write_bytes(to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

/* `name` in the job's folder, or else the like of it with a number from `number` on. */
static gchar *find_unused_name(const GstClDocument *document, const gchar *name, guint number) {
  const gchar *dot = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);
  for (gchar *candidate = g_strdup(name);; number++) {
    g_autofree gchar *path = g_build_filename(document->folder, candidate, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
      return candidate;
    g_free(candidate);
    candidate = g_strdup_printf("%.*s-%u%s", (gint)(dot - name), name, number, dot);
  }
}

gboolean gst_cl_snapshot_adopt(GstClDocument *document, const GstClDraft *draft, guint number,
                               GHashTable *moved, GError **error) {
  g_autoptr(GArray) files = list_files(document);
  for (guint i = 0; i < files->len; i++) {
    const NamedFile *file = &g_array_index(files, NamedFile, i);
    if (!g_str_has_prefix(file->name, draft->name))
      continue;
    g_autofree gchar *name = find_unused_name(document, strrchr(file->name, '/') + 1, number);
    g_autofree gchar *path = g_build_filename(document->folder, name, NULL);
    if (!gst_cl_move(file->path, path, error))
      return FALSE;
    g_hash_table_insert(moved, g_steal_pointer(&path), g_strdup(file->path));
    for (guint k = files->len; k-- > i;) {
      const NamedFile *same = &g_array_index(files, NamedFile, k);
      if (g_str_equal(same->path, file->path) &&
          !gst_cl_document_set(document, same->group, same->key, name, error))
        return FALSE;
      if (k > i && g_str_equal(same->path, file->path))
        g_array_remove_index(files, k);
    }
  }
  return TRUE;
}

/* The folder */

void gst_cl_revision_free(GstClRevision *self) {
  g_free(self->hash);
  g_free(self->saved);
  g_free(self->note);
  g_strfreev(self->examples);
  g_free(self);
}

GstClRevision *gst_cl_snapshot_read(const gchar *folder, GError **error) {
  g_autofree gchar *path = g_build_filename(folder, RECORD, NULL);
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("The revision", path, MAX_RECORD_MIB, error);
  g_autoptr(GKeyFile) record = g_key_file_new();
  if (!bytes) {
    g_prefix_error(error, "Restore the folder \"%s\" from a copy, or remove it. ", folder);
    return NULL;
  }
  g_key_file_load_from_bytes(record, bytes, G_KEY_FILE_NONE, NULL);
  g_autoptr(GstClRevision) self = g_new(GstClRevision, 1);
  *self = (GstClRevision){g_key_file_get_integer(record, GROUP, "number", NULL),
                          g_key_file_get_integer(record, GROUP, "parent", NULL),
                          g_key_file_get_string(record, GROUP, "hash", NULL),
                          g_key_file_get_string(record, GROUP, "saved", NULL),
                          g_key_file_get_string(record, GROUP, "note", NULL),
                          g_key_file_get_string_list(record, GROUP, "examples", NULL, NULL)};
  if (g_key_file_get_integer(record, GROUP, "version", NULL) == RECORD_VERSION && self->hash &&
      self->saved && self->note && self->examples)
    return g_steal_pointer(&self);
  gst_cl_refuse_file(error,
                     "The revision \"%s\" is damaged, or not of version %d. Use the clinspect that "
                     "wrote it, or remove its folder.",
                     path, RECORD_VERSION);
  return NULL;
}

gboolean gst_cl_snapshot_write(const gchar *folder, const gchar *job, const gchar *text,
                               const GstClRevision *revision, GError **error) {
  g_autoptr(GstClDocument) document = gst_cl_document_parse(job, text, NULL);
  g_autoptr(GArray) files = list_files(document);
  for (guint i = 0; i < files->len; i++) {
    const NamedFile *file = &g_array_index(files, NamedFile, i);
    g_autofree gchar *copy = g_build_filename(folder, "files", file->name, NULL);
    if (!is_model(file) && !copy_file(file->path, copy, error))
      return FALSE;
  }
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree gchar *saved = g_date_time_format(now, "%FT%TZ");
  g_autoptr(GKeyFile) record = g_key_file_new();
  g_key_file_set_integer(record, GROUP, "version", RECORD_VERSION);
  g_key_file_set_uint64(record, GROUP, "number", revision->number);
  g_key_file_set_uint64(record, GROUP, "parent", revision->parent);
  g_key_file_set_string(record, GROUP, "hash", revision->hash);
  g_key_file_set_string(record, GROUP, "saved", saved);
  g_key_file_set_string(record, GROUP, "note", revision->note);
  g_key_file_set_string_list(record, GROUP, "examples", (const gchar *const *)revision->examples,
                             g_strv_length(revision->examples));
  g_autofree gchar *data = g_key_file_to_data(record, NULL, NULL);
  g_autofree gchar *text_path = g_build_filename(folder, GST_CL_JOB_FILE, NULL);
  g_autofree gchar *record_path = g_build_filename(folder, RECORD, NULL);
  if (strlen(data) > MAX_RECORD_MIB << 20)
    return gst_cl_refuse_file(error, "The job has %u examples, whose names take more than %d MiB.",
                              g_strv_length(revision->examples), MAX_RECORD_MIB);
  return write_bytes(text_path, text, strlen(text), error) &&
         write_bytes(record_path, data, strlen(data), error);
}

void gst_cl_snapshot_remove(const gchar *folder) {
  g_autofree gchar *record = g_build_filename(folder, RECORD, NULL);
  g_unlink(record);
  gst_cl_remove_tree(folder);
}

static GstClDocument *load_document(const gchar *folder, const gchar *job, GError **error) {
  g_autoptr(GstClDocument) kept = gst_cl_document_load(folder, error);
  g_autofree gchar *text = kept ? gst_cl_document_to_text(kept) : NULL;
  return text ? gst_cl_document_parse(job, text, error) : NULL;
}

static gboolean has_text(const gchar *folder, const gchar *job) {
  g_autofree gchar *path = g_build_filename(folder, GST_CL_JOB_FILE, NULL);
  return are_equal(path, job);
}

/* Returns the path of the snapshot's copy of a file, if it has one that differs. */
static gchar *find_other_copy(const gchar *folder, const NamedFile *file) {
  g_autofree gchar *copy = g_build_filename(folder, "files", file->name, NULL);
  return g_file_test(copy, G_FILE_TEST_EXISTS) && !are_equal(copy, file->path)
             ? g_steal_pointer(&copy)
             : NULL;
}

gboolean gst_cl_snapshot_is_current(const gchar *folder, const gchar *job) {
  g_autoptr(GstClDocument) document = load_document(folder, job, NULL);
  g_autoptr(GArray) files = list_files(document);
  for (guint i = 0; i < files->len; i++) {
    g_autofree gchar *copy = find_other_copy(folder, &g_array_index(files, NamedFile, i));
    if (copy)
      return FALSE;
  }
  return has_text(folder, job);
}

GStrv gst_cl_snapshot_list_models(const gchar *folder, const gchar *job) {
  g_autoptr(GstClDocument) document = load_document(folder, job, NULL);
  g_autoptr(GArray) files = list_files(document);
  g_autoptr(GStrvBuilder) models = g_strv_builder_new();
  for (guint i = 0; i < files->len; i++)
    if (is_model(&g_array_index(files, NamedFile, i)))
      g_strv_builder_add(models, g_array_index(files, NamedFile, i).path);
  return g_strv_builder_end(models);
}

GstClDocument *gst_cl_snapshot_restore(const gchar *folder, const gchar *job, guint number,
                                       GError **error) {
  g_autoptr(GstClDocument) document = load_document(folder, job, error);
  g_autoptr(GArray) files = list_files(document);
  for (guint i = 0; i < files->len; i++) {
    const NamedFile *file = &g_array_index(files, NamedFile, i);
    g_autofree gchar *copy = find_other_copy(folder, file);
    g_autofree gchar *name = copy ? find_unused_name(document, file->name, number) : NULL;
    g_autofree gchar *path = copy ? g_build_filename(document->folder, name, NULL) : NULL;
    if (copy && (!copy_file(copy, path, error) ||
                 !gst_cl_document_set(document, file->group, file->key, name, error)))
      return NULL;
  }
  return g_steal_pointer(&document);
}
