/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/mqtt/outbox.h"

#include "outlets/mqtt/follower.h"
#include "store/report.h"

#define OUTLET "mqtt"
#define MAX_LINES 100

typedef struct {
  Outbox outbox;
  Parts *parts; /* a connection of its own, since the forwarder can outlive the run's */
  guint64 sent, saved;
  GPtrArray *lines;
  GArray *numbers;
} Stored;

static guint peek(Outbox *outbox, const gchar *const **lines) {
  Stored *self = (Stored *)outbox;
  if (self->lines->len == 0)
    outbox->is_damaged =
        !parts_list_lines(self->parts, self->sent, MAX_LINES, self->lines, self->numbers);
  *lines = (const gchar *const *)self->lines->pdata;
  return self->lines->len;
}

static void advance(Outbox *outbox, guint count) {
  Stored *self = (Stored *)outbox;
  if (count == 0)
    return;
  self->sent = g_array_index(self->numbers, guint64, count - 1);
  g_ptr_array_remove_range(self->lines, 0, count);
  g_array_remove_range(self->numbers, 0, count);
}

static gboolean save(Outbox *outbox) {
  Stored *self = (Stored *)outbox;
  if (self->sent == self->saved)
    return FALSE;
  parts_set_delivered(self->parts, OUTLET, (gint64)self->sent);
  self->saved = self->sent;
  return TRUE;
}

static void free_stored(Outbox *outbox) {
  g_autofree Stored *self = (Stored *)outbox;
  parts_close(self->parts);
  g_ptr_array_unref(self->lines);
  g_array_unref(self->numbers);
}

/* The last part that the report's bookmark has passed. It is negative if lines are left that are
 * older than the store, which only the report can give. */
static gboolean read_bookmark(const gchar *report, Parts *parts, gint64 *sent, GError **error) {
  Outbox *file = follower_new(report, error);
  if (!file)
    return FALSE;
  const gchar *const *lines;
  *sent = (gint64)parts_get_last(parts);
  for (guint count; (count = file->peek(file, &lines)) > 0; file->advance(file, count)) {
    const guint64 part = record_read_part(lines[0], strlen(lines[0]));
    if (part > 0 && *sent == (gint64)parts_get_last(parts)) {
      *sent = (gint64)part - 1;
      break;
    }
    *sent -= count;
  }
  file->free(file);
  return TRUE;
}

Outbox *outbox_open(const gchar *report, gboolean is_own, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(report);
  g_autofree gchar *name = g_path_get_basename(report);
  g_autofree gchar *store = g_build_filename(folder, PARTS_FILE, NULL);
  if (!g_str_equal(name, REPORT_FILE) || !g_file_test(store, G_FILE_TEST_EXISTS))
    return follower_new(report, error);
  Parts *parts = parts_open(folder, error);
  if (!parts)
    return NULL;
  gint64 sent = parts_get_delivered(parts, OUTLET);
  const gboolean is_read = sent >= 0 || !is_own || read_bookmark(report, parts, &sent, error);
  if (!is_read || sent < 0) {
    parts_close(parts);
    return is_read ? follower_new(report, error) : NULL;
  }
  parts_set_delivered(parts, OUTLET, sent);
  Stored *self = g_new(Stored, 1);
  *self = (Stored){{peek, advance, save, free_stored},
                   parts,
                   sent,
                   sent,
                   g_ptr_array_new_with_free_func(g_free),
                   g_array_new(FALSE, FALSE, sizeof(guint64))};
  return &self->outbox;
}
