/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* References, taught models, networks, jobs, revisions and presets, at their limits and beyond
 * them. */
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/presetfile.h"
#include "caps.h"
#include "files/noveltyfile.h"
#include "files/referencefile.h"
#include "files/wholefile.h"
#include "job/snapshot.h"

static gchar *path;

/* The file begins with `head`, and goes on with zeros that take no room. */
static void write_file(gconstpointer head, gsize length, goffset size) {
  g_assert_true(g_file_set_contents_full(path, head, (gssize)length, 0, 0600, NULL));
  g_assert_cmpint(truncate(path, size), ==, 0);
}

static void assert_cause(GError **error, const gchar *cause) {
  g_assert_nonnull(*error);
  if (!strstr((*error)->message, cause))
    g_error("\"%s\" does not say \"%s\"", (*error)->message, cause);
  g_clear_error(error);
}

static void any_file(void) {
  GError *error = NULL;
  write_file("", 0, GST_CL_MAX_FILE_BYTES + 1);
  g_assert_null(gst_cl_read_file("Mask", path, &error));
  assert_cause(&error, "limit of 2 GiB");
  g_assert_null(gst_cl_read_file("Mask", "/dev/zero", &error));
  assert_cause(&error, "not a regular file");
}

static void a_reference_that_claims_gigabytes(void) {
  for (guint32 version = 1; version <= 2; version++) {
    const guint32 file[32] = {0x4E494C43, 0x46455253, version, 16384,
                              16384,      16,         1,       GST_CL_LEARNED_ALL};
    g_autoptr(GBytes) bytes = g_bytes_new(file, sizeof file);
    GError *error = NULL;
    g_assert_true(gst_cl_learned_is_file(bytes));
    g_assert_false(gst_cl_learned_parse(bytes, "name", &(GstClLearned){0}, &error));
    assert_cause(&error, "is cut short");
  }
}

/* The header of format 1, as words. Its limits are 1.0. */
enum { MODEL_WORDS = 20, ACROSS = 9, DOWN = 10, BANK_ROWS = 14 };

static void assert_model_refused(const guint32 *header, goffset size, const gchar *cause) {
  GError *error = NULL;
  write_file(header, sizeof *header * MODEL_WORDS, size);
  g_assert_false(gst_cl_taught_load(path, &(GstClTaught){0}, &error));
  assert_cause(&error, cause);
}

static void a_taught_model(void) {
  guint32 header[MODEL_WORDS] = {0, 0, 1, 64, 64,   0,   0, 64, 64,         8,
                                 8, 3, 0, 0,  4096, 128, 0, 0,  0x3f800000, 0x3f800000};
  memcpy(header, "CLINSNOV", sizeof(guint32[2]));
  assert_model_refused(header, MIB, "is cut short");
  assert_model_refused(header, 256 * MIB, "is corrupt");
  assert_model_refused(header, 256 * MIB + 1, "the limit is 256 MiB");
  header[BANK_ROWS] = 1 << 30;
  assert_model_refused(header, MIB, "size of the bank is impossible");
  header[ACROSS] = header[DOWN] = 1 << 16;
  assert_model_refused(header, MIB, "scaled size is impossible");
}

/* As a tree of JSON values, this index would take many times its size. */
static void a_network_with_an_endless_index(void) {
  for (gsize size = MIB / 4; size <= 64 * MIB; size *= 2) {
    g_autoptr(GString) file = g_string_new("12345678{\"a\":[");
    while (file->len < size - 4)
      g_string_append(file, "0,");
    g_string_append(file, "0]}");
    GST_WRITE_UINT64_LE(file->str, file->len - 8);
    write_file(file->str, file->len, (goffset)file->len);
    GError *error = NULL;
    g_assert_false(gst_cl_network_load(&(GstClNetwork){0}, path, &error));
    assert_cause(&error, path);
  }
}

static void a_job_of(gconstpointer line) {
  g_autoptr(GString) text = g_string_new("[job]\nversion=1\n[first]\n");
  for (gint i = 0; text->len < MIB - 20; i++) {
    g_autofree gchar *number = g_strdup_printf("%d", i);
    g_auto(GStrv) halves = g_strsplit(line, "N", 2);
    g_string_append_printf(text, "%s%s%s\n", halves[0], number, halves[1]);
  }
  GError *error = NULL;
  write_file(text->str, text->len, (goffset)text->len);
  g_assert_null(gst_cl_document_load(path, &error));
  assert_cause(&error, "at most");
  write_file(text->str, text->len, MIB + 1);
  g_assert_null(gst_cl_document_load(path, &error));
  assert_cause(&error, "1 MiB");
}

static void a_job_at_its_limits(void) {
  g_autoptr(GString) text = g_string_new("[job]\n");
  for (gint i = 0; i < 999; i++)
    g_string_append_printf(text, "[%d]\n", i);
  for (gint i = 0; i < 1000; i++)
    g_string_append_printf(text, "k%d=\n", i);
  while (text->len < MIB)
    g_string_append_c(text, '#');
  write_file(text->str, text->len, MIB);
  g_autoptr(GstClDocument) job = gst_cl_document_load(path, NULL);
  g_assert_cmpuint(job->groups->len, ==, 1000);
}

/* Writes `head`, and repeats `item` until the file has `size` bytes. */
static void fill_file(const gchar *folder, const gchar *name, const gchar *head, const gchar *item,
                      gsize size) {
  g_autoptr(GString) text = g_string_new(head);
  while (text->len < size)
    g_string_append(text, item);
  g_autofree gchar *file = g_build_filename(folder, name, NULL);
  g_assert_true(g_file_set_contents_full(file, text->str, (gssize)size, 0, 0600, NULL));
}

static void a_revision(void) {
  const gchar *head = "[revision]\nversion=1\nhash=\nsaved=\nnote=\nexamples=";
  g_autofree gchar *folder = g_dir_make_tmp(NULL, NULL);
  GError *error = NULL;
  fill_file(folder, "revision.ini", head, "good/cap-1-3fa2b81c09de.png;", 16 * MIB);
  g_autoptr(GstClRevision) revision = gst_cl_snapshot_read(folder, NULL);
  g_assert_cmpuint(g_strv_length(revision->examples), >, 590000);
  fill_file(folder, "revision.ini", head, "good/cap-1-3fa2b81c09de.png;", 16 * MIB + 1);
  g_assert_null(gst_cl_snapshot_read(folder, &error));
  assert_cause(&error, "16 MiB");
  gst_cl_remove_tree(folder);
}

static void a_preset_file(void) {
  g_autofree gchar *folder = g_dir_make_tmp(NULL, NULL);
  GError *error = NULL;
  g_setenv("GST_PRESET_PATH", folder, TRUE);
  fill_file(folder, "GObject.prs", "[a]\n", "# .\n", MIB);
  g_autoptr(GPtrArray) files = gst_cl_preset_files_read(G_TYPE_OBJECT, NULL);
  g_assert_nonnull(files);
  fill_file(folder, "GObject.prs", "[a]\n", "# .\n", MIB + 1);
  g_assert_null(gst_cl_preset_files_read(G_TYPE_OBJECT, &error));
  assert_cause(&error, "1 MiB");
  gst_cl_remove_tree(folder);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  cap_memory_and_time();
  g_test_add_func("/file", any_file);
  g_test_add_func("/reference", a_reference_that_claims_gigabytes);
  g_test_add_func("/model", a_taught_model);
  g_test_add_func("/network", a_network_with_an_endless_index);
  g_test_add_data_func("/job/groups", "[N]", a_job_of);
  g_test_add_data_func("/job/keys", "kN=", a_job_of);
  g_test_add_func("/job/whole", a_job_at_its_limits);
  g_test_add_func("/revision", a_revision);
  g_test_add_func("/preset", a_preset_file);
  return run_tests_with_file(&path);
}
