/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/report.h"

#include "cli.h"

static gboolean is_interrupted(gpointer unused) {
  return cli_interrupted();
}

gboolean report_write(GstClLineFile *report, const GString *lines, GError **error) {
  return lines->len == 0 ||
         gst_cl_line_file_write(report, lines, is_interrupted, NULL, error) != GST_FLOW_ERROR;
}

gboolean report_catch_up(GstClLineFile *report, Parts *parts, guint64 part, GError **error) {
  g_autoptr(GString) lines = parts_list_unreported(parts, part);
  return report_write(report, lines, error);
}

gboolean report_is_disk_full(const GError *error) {
  return g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT);
}

/* Searches from the end for the last whole line whose part is at most `highest`. Returns that part,
 * or 0, and sets `rest` to where the lines after it begin. */
static guint64 find_last_line(const gchar *text, gsize length, guint64 highest, gsize *rest) {
  for (const gchar *end = memrchr(text, '\n', length); end;) {
    const gchar *before = memrchr(text, '\n', end - text);
    const gchar *line = before ? before + 1 : text;
    const guint64 part = record_read_part(line, end - line);
    if (part > 0 && part <= highest) {
      *rest = end + 1 - text;
      return part;
    }
    end = before;
  }
  *rest = 0;
  return 0;
}

guint64 report_find_last_part(const gchar *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  const gsize length = file ? g_mapped_file_get_length(file) : 0;
  gsize rest;
  return length ? find_last_line(g_mapped_file_get_contents(file), length, G_MAXUINT64, &rest) : 0;
}

static gboolean reconcile(GstClLineFile *report, const gchar *text, gsize length, Parts *parts,
                          guint64 *last, GError **error) {
  const guint64 stored = parts_get_last(parts);
  gsize rest = 0;
  const guint64 reported = find_last_line(text, length, G_MAXUINT64, &rest);
  if (stored > 0 && reported <= stored) {
    g_autoptr(GError) cause = NULL;
    *last = report_catch_up(report, parts, reported, &cause) ? stored : reported;
    return (!cause && parts_note_reported(parts, &cause)) || report_is_disk_full(cause) ||
           cli_fail(error, "%s", cause->message);
  }
  find_last_line(text, length, stored, &rest);
  if (length > rest)
    cli_say("Reading the parts that " PARTS_FILE " lacks from " REPORT_FILE ".");
  const gboolean imported =
      length == rest || parts_import(parts, text + rest, length - rest, error);
  *last = parts_get_last(parts);
  return imported;
}

GstClLineFile *report_open(const gchar *path, Parts *parts, guint64 *reported, GError **error) {
  GstClLineFile *report = gst_cl_line_file_open(path, TRUE, error);
  g_autoptr(GMappedFile) file = NULL;
  if (!report)
    return NULL;
  const gboolean is_read =
      !g_file_test(path, G_FILE_TEST_IS_REGULAR) || (file = g_mapped_file_new(path, FALSE, error));
  const gsize length = file ? g_mapped_file_get_length(file) : 0;
  if (!is_read || !reconcile(report, length > 0 ? g_mapped_file_get_contents(file) : "", length,
                             parts, reported, error))
    g_clear_pointer(&report, gst_cl_line_file_close);
  return report;
}
