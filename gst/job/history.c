/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One rename changes a job: that of the next job.ini over the present one. Before it, the job's new
 * files are there under new names, and the revision is in revisions/pending. After it, the examples
 * are moved and the revision gets its number. So whoever finds a pending revision removes it if the
 * next job.ini is still there, and completes it if not. */
#include "job/history.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "cl/error.h"
#include "files/wholefile.h"
#include "job/snapshot.h"

#define PENDING "pending"
#define NEXT_FILE ".next-" GST_CL_JOB_FILE
#define FORGOTTEN "forgotten"
#define UNUSED "unused-examples"

typedef struct {
  GstClDocument *location; /* an empty one, for its folder and file */
  gchar *file, *next_file, *folder, *examples, *pending;
  GPtrArray *revisions;
  gint lock;
  gboolean is_changed; /* job.ini has been replaced */
} History;

static void close_history(History *self) {
  if (self->location && self->lock >= 0)
    close(self->lock);
  g_clear_pointer(&self->location, gst_cl_document_unref);
  g_clear_pointer(&self->revisions, g_ptr_array_unref);
  g_free(self->file);
  g_free(self->next_file);
  g_free(self->folder);
  g_free(self->examples);
  g_free(self->pending);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, close_history)

static gchar *folder_of(const History *self, guint number) {
  return g_strdup_printf("%s/%u", self->folder, number);
}

static GstClRevision *last_of(const History *self) {
  return self->revisions->len ? self->revisions->pdata[self->revisions->len - 1] : NULL;
}

/* Moves the examples that are `listed` if they are `wanted`, and else all the others. */
static gboolean move_examples(const gchar *from, const gchar *to, GStrv listed, gboolean wanted,
                              GError **error) {
  g_autoptr(GHashTable) set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (; listed && *listed; listed++)
    g_hash_table_add(set, gst_cl_example_dup_key(*listed));
  g_autoptr(GPtrArray) examples = gst_cl_examples_list(from);
  for (guint i = 0; i < examples->len; i++) {
    g_autofree gchar *source = g_build_filename(from, examples->pdata[i], NULL);
    g_autofree gchar *target = g_build_filename(to, examples->pdata[i], NULL);
    g_autofree gchar *key = gst_cl_example_dup_key(examples->pdata[i]);
    if (g_hash_table_contains(set, key) == wanted && !gst_cl_move(source, target, error))
      return FALSE;
  }
  return TRUE;
}

static void discard_pending(const History *self) {
  gst_cl_snapshot_remove(self->pending);
  if (!g_file_test(self->pending, G_FILE_TEST_EXISTS))
    g_unlink(self->next_file);
  if (self->revisions->len == 0)
    g_rmdir(self->folder);
}

static gboolean settle_pending(History *self, GError **error) {
  g_autoptr(GstClRevision) revision = gst_cl_snapshot_read(self->pending, NULL);
  if (!revision || g_file_test(self->next_file, G_FILE_TEST_EXISTS)) {
    discard_pending(self);
    return TRUE;
  }
  g_autofree gchar *added = g_build_filename(self->pending, GST_CL_EXAMPLES_FOLDER, NULL);
  g_autofree gchar *unused = g_build_filename(self->folder, UNUSED, NULL);
  g_autofree gchar *folder = folder_of(self, revision->number);
  if (!move_examples(added, self->examples, NULL, FALSE, error) ||
      !move_examples(self->examples, unused, revision->examples, FALSE, error) ||
      !move_examples(unused, self->examples, revision->examples, TRUE, error))
    return FALSE;
  gst_cl_remove_tree(added);
  if (!gst_cl_move(self->pending, folder, error))
    return FALSE;
  g_ptr_array_add(self->revisions, g_steal_pointer(&revision));
  return TRUE;
}

static gint compare_numbers(gconstpointer a, gconstpointer b) {
  return (gint)(*(GstClRevision *const *)a)->number - (gint)(*(GstClRevision *const *)b)->number;
}

static gboolean open_history(History *self, const gchar *job, GError **error) {
  GstClDocument *location = gst_cl_document_parse(job, NULL, error);
  g_autofree gchar *name = g_path_get_basename(location->file);
  *self = (History){location,
                    g_build_filename(location->folder, name, NULL),
                    g_build_filename(location->folder, NEXT_FILE, NULL),
                    g_build_filename(location->folder, "revisions", NULL),
                    g_build_filename(location->folder, GST_CL_EXAMPLES_FOLDER, NULL),
                    g_build_filename(location->folder, "revisions", PENDING, NULL),
                    g_ptr_array_new_with_free_func((GDestroyNotify)gst_cl_revision_free),
                    gst_cl_lock_folder(location->folder, TRUE)};
  if (self->lock < 0)
    return gst_cl_bad_setting(error, "There is no job \"%s\".", job);
  if (!g_str_equal(name, GST_CL_JOB_FILE))
    return gst_cl_bad_setting(error, "Only a job in a folder of its own, as " GST_CL_JOB_FILE
                                     ", can have revisions.");
  g_autoptr(GDir) dir = g_dir_open(self->folder, 0, NULL);
  for (const gchar *entry; dir && (entry = g_dir_read_name(dir));) {
    guint64 number;
    if (!g_ascii_string_to_unsigned(entry, 10, 1, G_MAXINT, &number, NULL))
      continue;
    g_autofree gchar *folder = folder_of(self, (guint)number);
    GstClRevision *revision = gst_cl_snapshot_read(folder, error);
    if (!revision)
      return FALSE;
    revision->number = (guint)number;
    g_ptr_array_add(self->revisions, revision);
  }
  g_ptr_array_sort(self->revisions, compare_numbers);
  if (!settle_pending(self, error))
    return FALSE;
  g_autofree gchar *last = last_of(self) ? folder_of(self, last_of(self)->number) : NULL;
  if (last)
    last_of(self)->is_current = gst_cl_snapshot_is_current(last, self->file);
  return TRUE;
}

/* Saving */

/* Writes the pending revision, and makes `text` the job's. `added` is a folder, or NULL. */
static gboolean commit(History *self, const gchar *text, GstClRevision revision, const gchar *added,
                       gboolean replaces, GError **error) {
  g_autofree gchar *examples = g_build_filename(self->pending, GST_CL_EXAMPLES_FOLDER, NULL);
  revision.number = last_of(self) ? last_of(self)->number + 1 : 1;
  const gboolean is_written =
      (!replaces || gst_cl_write_file("The job", self->next_file, text, strlen(text), error)) &&
      (!added || move_examples(added, examples, NULL, FALSE, error)) &&
      gst_cl_snapshot_write(self->pending, self->file, text, &revision, error) &&
      (!replaces || gst_cl_move(self->next_file, self->file, error));
  if (!is_written) {
    discard_pending(self);
    return FALSE;
  }
  self->is_changed = replaces;
  gst_cl_sync(self->location->folder);
  if (settle_pending(self, error))
    return TRUE;
  if (replaces)
    g_prefix_error(error,
                   "The job is changed, but its revision is not complete. \"clinspect revert "
                   "--list\" completes it once this is mended: ");
  return FALSE;
}

static GStrv list_examples(const History *self, const GstClDraft *draft) {
  g_autoptr(GPtrArray) all = gst_cl_examples_list(self->examples);
  g_autoptr(GPtrArray) added = draft ? gst_cl_examples_list(draft->examples) : g_ptr_array_new();
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  for (guint i = 0; i < all->len; i++)
    if (!g_ptr_array_find_with_equal_func(added, all->pdata[i], g_str_equal, NULL) &&
        !(draft &&
          g_ptr_array_find_with_equal_func(draft->retired, all->pdata[i], g_str_equal, NULL)))
      g_strv_builder_add(kept, all->pdata[i]);
  for (guint i = 0; i < added->len; i++)
    g_strv_builder_add(kept, added->pdata[i]);
  return g_strv_builder_end(kept);
}

/* Saves edits by hand as a revision, even if they have broken the job, which is when one most wants
 * to go back. */
static gboolean keep_edits(History *self, GError **error) {
  const GstClRevision *last = last_of(self);
  if ((last && last->is_current) || !g_file_test(self->file, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autofree gchar *text = NULL;
  g_autoptr(GstClDocument) job = gst_cl_document_load(self->file, NULL);
  g_autofree gchar *hash = job ? gst_cl_document_hash(job, NULL) : NULL;
  g_auto(GStrv) examples = list_examples(self, NULL);
  const GstClRevision edits = {.parent = last ? last->number : 0,
                               .hash = hash ? hash : "",
                               .note = last ? "Edited by hand" : "As it was found",
                               .examples = examples};
  return g_file_get_contents(self->file, &text, NULL, error) &&
         commit(self, text, edits, NULL, FALSE, error);
}

/* Forgets the oldest revisions, and the models that only they used. */
static void prune(History *self) {
  while (self->revisions->len > GST_CL_MAX_REVISIONS) {
    g_autoptr(GHashTable) models = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree gchar *oldest = folder_of(self, ((GstClRevision *)*self->revisions->pdata)->number);
    for (guint i = 0; i < self->revisions->len; i++) {
      g_autofree gchar *folder =
          folder_of(self, ((GstClRevision *)self->revisions->pdata[i])->number);
      g_auto(GStrv) used = gst_cl_snapshot_list_models(folder, self->file);
      for (gchar **path = used; *path; path++)
        i == 0 ? g_hash_table_add(models, g_strdup(*path)) : g_hash_table_remove(models, *path);
    }
    /* In one step, since half a revision could not be read. */
    g_autofree gchar *forgotten = g_build_filename(self->folder, FORGOTTEN, NULL);
    gst_cl_remove_tree(forgotten);
    if (!gst_cl_move(oldest, forgotten, NULL))
      return;
    gst_cl_remove_tree(forgotten);
    g_ptr_array_remove_index(self->revisions, 0);
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(models, NULL);
    for (gpointer *path = paths; *path; path++)
      g_unlink(*path);
  }
}

static gboolean check_unchanged(const History *self, const GstClDocument *base, GError **error) {
  g_autoptr(GstClDocument) present = base ? gst_cl_document_load(self->file, NULL) : NULL;
  g_autofree gchar *now = present ? gst_cl_document_to_text(present) : NULL;
  g_autofree gchar *then = base ? gst_cl_document_to_text(base) : NULL;
  return (base ? g_strcmp0(now, then) == 0 : !g_file_test(self->file, G_FILE_TEST_EXISTS)) ||
         gst_cl_bad_setting(error,
                            "\"%s\" was changed by someone else in the meantime, so nothing was "
                            "saved. Begin again from the job as it is now.",
                            self->location->file);
}

static gpointer sync_tree(gpointer folder) {
  return GINT_TO_POINTER(gst_cl_sync_tree(folder));
}

/* The draft's files go to the disk meanwhile. */
static gchar *hash_and_sync(const GstClDocument *document, const GstClDraft *draft,
                            GError **error) {
  GThread *syncer = draft ? g_thread_new("sync-draft", sync_tree, draft->folder) : NULL;
  g_autofree gchar *hash = gst_cl_document_hash(document, error);
  const gint failure = syncer ? GPOINTER_TO_INT(g_thread_join(syncer)) : 0;
  if (!hash || !failure)
    return g_steal_pointer(&hash);
  gst_cl_bad_setting(error, "\"%s\" cannot be saved: %s.", document->folder, g_strerror(failure));
  return NULL;
}

static void move_back(gpointer path, gpointer old_path, gpointer unused) {
  gst_cl_move(path, old_path, NULL);
}

guint gst_cl_history_save(GstClDocument *document, const GstClDocument *base,
                          const GstClDraft *draft, const gchar *note, GError **error) {
  g_auto(History) self = {NULL};
  g_autofree gchar *file = g_path_get_basename(document->file);
  g_autofree gchar *path = g_build_filename(document->folder, file, NULL);
  g_autofree gchar *hash = hash_and_sync(document, draft, error);
  if (!hash || !open_history(&self, path, error) || !check_unchanged(&self, base, error) ||
      !keep_edits(&self, error))
    return 0;
  const guint parent = last_of(&self) ? last_of(&self)->number : 0;
  g_autoptr(GHashTable) moved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  const gboolean has_files =
      !draft || gst_cl_snapshot_adopt(document, draft, parent + 1, moved, error);
  g_autofree gchar *text = gst_cl_document_to_text(document);
  g_auto(GStrv) examples = list_examples(&self, draft);
  const GstClRevision revision = {
      .parent = parent, .hash = hash, .note = (gchar *)note, .examples = examples};
  if (has_files && commit(&self, text, revision, draft ? draft->examples : NULL, TRUE, error)) {
    prune(&self);
    return parent + 1;
  }
  if (!self.is_changed)
    g_hash_table_foreach(moved, move_back, NULL);
  return 0;
}

/* Going back */

GPtrArray *gst_cl_history_list(const gchar *job, GError **error) {
  g_auto(History) self = {NULL};
  if (!open_history(&self, job, error))
    return NULL;
  if (self.revisions->len || g_file_test(self.file, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&self.revisions);
  gst_cl_bad_setting(error, "There is no job \"%s\".", job);
  return NULL;
}

GstClDocument *gst_cl_history_load(const gchar *job, GError **error) {
  g_auto(History) self = {NULL};
  return open_history(&self, job, error) ? gst_cl_document_load(job, error) : NULL;
}

static const GstClRevision *find_target(const History *self, const gchar *which, GError **error) {
  const GstClRevision *last = last_of(self);
  guint64 number = !last || which ? 0 : last->is_current ? last->parent : last->number;
  if (which)
    g_ascii_string_to_unsigned(which, 10, 1, G_MAXINT, &number, NULL);
  for (guint i = self->revisions->len; i-- > 0;) {
    const GstClRevision *revision = self->revisions->pdata[i];
    if (revision->number == number ||
        (which && strlen(which) >= 6 && g_str_has_prefix(revision->hash, which)))
      return revision;
  }
  if (which)
    gst_cl_bad_setting(error, "The job has no revision \"%s\".", which);
  else
    gst_cl_bad_setting(error, "The job has no earlier revision.");
  return NULL;
}

guint gst_cl_history_revert(const gchar *job, const gchar *which, GError **error) {
  g_auto(History) self = {NULL};
  const GstClRevision *target =
      open_history(&self, job, error) ? find_target(&self, which, error) : NULL;
  if (!target)
    return 0;
  const guint number = target->number;
  g_autofree gchar *folder = folder_of(&self, number);
  g_autoptr(GstClDocument) old = gst_cl_snapshot_restore(folder, self.file, number, error);
  g_autofree gchar *hash = old ? gst_cl_document_hash(old, error) : NULL;
  if (hash && *target->hash && !g_str_equal(hash, target->hash))
    return gst_cl_bad_setting(
        error,
        "Revision %u cannot be brought back as it was: a model, a preset, or a "
        "file that is large or outside the job's folder has changed since. "
        "Its settings are in \"%s\".",
        number, folder);
  if (!hash) {
    g_prefix_error(error, "Revision %u cannot be brought back. ", number);
    return 0;
  }
  g_autofree gchar *text = gst_cl_document_to_text(old);
  g_autofree gchar *note = g_strdup_printf("Back to revision %u", number);
  const GstClRevision revision = {
      .parent = target->parent, .hash = hash, .note = note, .examples = target->examples};
  if (!keep_edits(&self, error) || !commit(&self, text, revision, NULL, TRUE, error))
    return 0;
  prune(&self);
  return number;
}
