/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file is known by the SHA-256 of its first line, which stays the same when it is renamed. The
 * bookmark holds ["HASH", OFFSET], and is dated like that file: if the file is gone, the date still
 * tells the copies that came after it from those that came before. */
#include "outlets/mqtt/follower.h"

#include "outlets/outlet.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <json-glib/json-glib.h>

#define MAX_LINES 100
#define NANOSECONDS G_GINT64_CONSTANT(1000000000)

typedef struct {
  gchar hash[65]; /* empty before the first line */
  goffset offset;
  gint64 modified;
} Position;

typedef struct {
  Outbox outbox;
  gchar *report;
  gchar *bookmark;
  Position position;
  gboolean moved;
  GPtrArray *lines;
  GArray *ends; /* for each line, the Position after it */
  gchar *complaint;
} Follower;

/* The report or a rotated copy. It is held open, so it may be renamed at any moment. */
typedef struct {
  gchar *path;
  GDataInputStream *stream;
  Position start;
  goffset size;
  gboolean compressed;
} ReportFile;

static void report_file_free(ReportFile *report) {
  g_free(report->path);
  g_clear_object(&report->stream);
  g_free(report);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportFile, report_file_free)

static gint64 modified_at(const GStatBuf *facts) {
  return facts->st_mtim.tv_sec * NANOSECONDS + facts->st_mtim.tv_nsec;
}

/* The follower tries again and again, so it names each trouble once. */
static void complain(Follower *follower, const GError *error) {
  if (g_strcmp0(follower->complaint, error->message) != 0)
    cli_say("%s", error->message);
  g_free(follower->complaint);
  follower->complaint = g_strdup(error->message);
}

static gboolean load_bookmark(Follower *follower, GError **error) {
  GStatBuf facts;
  if (g_stat(follower->bookmark, &facts) != 0) {
    follower->position.modified = g_get_real_time() * 1000;
    return TRUE;
  }
  g_autofree gchar *text = NULL;
  if (!g_file_get_contents(follower->bookmark, &text, NULL, error))
    return FALSE;

  g_autoptr(JsonNode) root = json_from_string(text, NULL);
  JsonArray *pair = root && JSON_NODE_HOLDS_ARRAY(root) ? json_node_get_array(root) : NULL;
  if (!pair || json_array_get_length(pair) != 2 ||
      json_node_get_value_type(json_array_get_element(pair, 0)) != G_TYPE_STRING ||
      json_node_get_value_type(json_array_get_element(pair, 1)) != G_TYPE_INT64 ||
      json_array_get_int_element(pair, 1) < 0) {
    cli_fail(error, "The bookmark \"%s\" is damaged. Delete it to send the report again.",
             follower->bookmark);
    return FALSE;
  }
  g_strlcpy(follower->position.hash, json_array_get_string_element(pair, 0),
            sizeof follower->position.hash);
  follower->position.offset = json_array_get_int_element(pair, 1);
  follower->position.modified = modified_at(&facts);
  return TRUE;
}

static gboolean save(Outbox *outbox) {
  Follower *follower = (Follower *)outbox;
  if (!follower->moved)
    return FALSE;
  const Position *position = &follower->position;
  g_autofree gchar *text =
      g_strdup_printf("[\"%s\", %" G_GOFFSET_FORMAT "]\n", position->hash, position->offset);
  g_autoptr(GError) error = NULL;
  if (!g_file_set_contents_full(follower->bookmark, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                &error)) {
    g_autoptr(GError) steady = NULL; /* GLib's message names a new temporary file each time. */
    cli_fail(&steady, "The bookmark \"%s\" cannot be written%s", follower->bookmark,
             strrchr(error->message, ':'));
    complain(follower, steady);
    return TRUE;
  }
  struct timespec date = {position->modified / NANOSECONDS, position->modified % NANOSECONDS};
  utimensat(AT_FDCWD, follower->bookmark, (struct timespec[]){date, date}, 0);
  follower->moved = FALSE;
  return TRUE;
}

static void free_follower(Outbox *outbox) {
  Follower *follower = (Follower *)outbox;
  g_free(follower->report);
  g_free(follower->bookmark);
  g_free(follower->complaint);
  g_ptr_array_unref(follower->lines);
  g_array_unref(follower->ends);
  g_free(follower);
}

/* NULL if there is no such file, or if it has no whole line yet. */
static ReportFile *report_file_open(Follower *follower, const gchar *path) {
  g_autoptr(GFile) file = g_file_new_for_path(path);
  g_autoptr(GError) error = NULL;
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return NULL;
  g_autoptr(GFileInputStream) raw = g_file_read(file, NULL, &error);
  g_autoptr(GFileInfo) facts =
      raw ? g_file_input_stream_query_info(raw, "standard::size,time::*", NULL, &error) : NULL;
  if (!facts) {
    if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
      complain(follower, error);
    return NULL;
  }

  g_autoptr(ReportFile) report = g_new0(ReportFile, 1);
  report->path = g_strdup(path);
  report->size = g_file_info_get_size(facts);
  report->start.modified =
      g_file_info_get_attribute_uint64(facts, G_FILE_ATTRIBUTE_TIME_MODIFIED) * NANOSECONDS +
      g_file_info_get_attribute_uint32(facts, G_FILE_ATTRIBUTE_TIME_MODIFIED_NSEC);
  report->compressed = g_str_has_suffix(path, ".gz");
  g_autoptr(GInputStream) plain = g_object_ref(G_INPUT_STREAM(raw));
  if (report->compressed) {
    g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
    g_object_unref(plain);
    plain = g_converter_input_stream_new(G_INPUT_STREAM(raw), G_CONVERTER(gzip));
  }
  report->stream = g_data_input_stream_new(plain);

  gsize length;
  g_autofree gchar *first = g_data_input_stream_read_line(report->stream, &length, NULL, NULL);
  if (!first || (!report->compressed && (goffset)length >= report->size) ||
      (first[0] != '{' && !g_str_equal(path, follower->report)))
    return NULL;
  first[length] = '\n';
  g_autofree gchar *hash =
      g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)first, length + 1);
  g_strlcpy(report->start.hash, hash, sizeof report->start.hash);
  return g_steal_pointer(&report);
}

static gboolean is_whole(const gchar *line, gsize length) {
  g_autoptr(JsonParser) parser = json_parser_new_immutable();
  return json_parser_load_from_data(parser, line, length, NULL) && json_parser_get_root(parser);
}

static void pass_to(Follower *follower, const Position *position) {
  follower->position = *position;
  follower->moved = TRUE;
}

/* Takes lines from `offset` on. An unfinished last line is left for later, unless `is_closed`. */
static void read_lines(Follower *follower, ReportFile *report, goffset offset, gboolean is_closed) {
  Position end = report->start;
  end.offset = offset;
  if (!g_seekable_seek(G_SEEKABLE(report->stream), offset, G_SEEK_SET, NULL, NULL))
    return;
  while (follower->lines->len < MAX_LINES && end.offset < report->size) {
    gsize length;
    g_autofree gchar *line = g_data_input_stream_read_line(report->stream, &length, NULL, NULL);
    if (!line || (end.offset + (goffset)length >= report->size && !is_closed))
      return;
    end.offset = MIN(end.offset + (goffset)length + 1, report->size);

    if (is_whole(line, length)) {
      g_ptr_array_add(follower->lines, g_strchomp(g_steal_pointer(&line)));
      g_array_append_val(follower->ends, end);
      continue;
    }
    g_autofree gchar *start = g_utf8_make_valid(line, MIN(length, 60));
    if (*g_strchomp(start) || length > 1)
      cli_say("left out a line that was cut short: %s", start);
    if (follower->lines->len > 0)
      g_array_index(follower->ends, Position, follower->ends->len - 1) = end;
    else
      pass_to(follower, &end);
  }
}

static gint by_age(gconstpointer a, gconstpointer b) {
  const ReportFile *first = *(ReportFile *const *)a, *second = *(ReportFile *const *)b;
  if (first->start.modified != second->start.modified)
    return first->start.modified < second->start.modified ? -1 : 1;
  return strverscmp(second->path, first->path); /* .2 is older than .1 */
}

static gboolean has_hash(gconstpointer report, gconstpointer hash) {
  return g_str_equal(((const ReportFile *)report)->start.hash, hash);
}

static gboolean is_better(const ReportFile *copy, const ReportFile *other) {
  if (copy->compressed != other->compressed)
    return other->compressed;
  return copy->size != other->size ? copy->size > other->size : by_age(&copy, &other) < 0;
}

/* The rotated copies, oldest first. Of several that begin alike, such as a backup, one counts. */
static GPtrArray *open_copies(Follower *follower, const ReportFile *report) {
  g_autofree gchar *folder = g_path_get_dirname(follower->report);
  g_autofree gchar *stem = g_path_get_basename(follower->report);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  GPtrArray *copies = g_ptr_array_new_with_free_func((GDestroyNotify)report_file_free);
  for (const gchar *name; listing && (name = g_dir_read_name(listing));) {
    if (!g_str_has_prefix(name, stem) || strspn(name + strlen(stem), ".-") == 0)
      continue;
    g_autofree gchar *path = g_build_filename(folder, name, NULL);
    g_autoptr(ReportFile) copy = report_file_open(follower, path);
    if (!copy || (report && has_hash(report, copy->start.hash)))
      continue;
    guint other;
    if (g_ptr_array_find_with_equal_func(copies, copy->start.hash, has_hash, &other)) {
      if (!is_better(copy, copies->pdata[other]))
        continue;
      g_ptr_array_remove_index(copies, other);
    }
    g_ptr_array_add(copies, g_steal_pointer(&copy));
  }
  g_ptr_array_sort(copies, by_age);
  return copies;
}

static gboolean are_same(const GPtrArray *copies, const GPtrArray *others) {
  gboolean same = copies->len == others->len;
  for (guint i = 0; same && i < copies->len; i++)
    same = has_hash(copies->pdata[i], ((ReportFile *)others->pdata[i])->start.hash);
  return same;
}

static void read_on(Follower *follower) {
  const Position position = follower->position;
  /* The report is opened first: once it has a line, the copies before it have all of theirs. */
  g_autoptr(ReportFile) report = report_file_open(follower, follower->report);
  if (report && has_hash(report, position.hash)) {
    read_lines(follower, report, position.offset <= report->size ? position.offset : 0, FALSE);
    return;
  }

  /* A listing can miss a copy that is renamed meanwhile, so two must agree. */
  g_autoptr(GPtrArray) copies = NULL;
  for (gboolean settled = FALSE; !settled;) {
    g_autoptr(GPtrArray) before = g_steal_pointer(&copies);
    copies = open_copies(follower, report);
    settled = before && are_same(before, copies);
  }
  guint own = 0;
  gboolean found = g_ptr_array_find_with_equal_func(copies, position.hash, has_hash, &own);
  gboolean compressed = found && ((ReportFile *)copies->pdata[own])->compressed;
  for (guint i = compressed ? 0 : own; i < copies->len && follower->lines->len == 0; i++) {
    ReportFile *copy = copies->pdata[i];
    if (!copy->compressed && (found || copy->start.modified >= position.modified))
      read_lines(follower, copy, found && i == own ? position.offset : 0,
                 report || i + 1 < copies->len);
  }
  if (report && follower->lines->len == 0)
    read_lines(follower, report, 0, FALSE);

  if ((!found || compressed) && position.hash[0] && follower->lines->len > 0)
    cli_say("The file at the bookmark was compressed, deleted or replaced. Any lines that it "
            "still had are not sent.");
}

static guint peek(Outbox *outbox, const gchar *const **lines) {
  Follower *follower = (Follower *)outbox;
  if (follower->lines->len == 0)
    read_on(follower);
  *lines = (const gchar *const *)follower->lines->pdata;
  return follower->lines->len;
}

static void advance(Outbox *outbox, guint count) {
  Follower *follower = (Follower *)outbox;
  if (count == 0)
    return;
  pass_to(follower, &g_array_index(follower->ends, Position, count - 1));
  g_ptr_array_remove_range(follower->lines, 0, count);
  g_array_remove_range(follower->ends, 0, count);
}

Outbox *follower_new(const gchar *report, GError **error) {
  if (g_file_test(report, G_FILE_TEST_EXISTS) && !g_file_test(report, G_FILE_TEST_IS_REGULAR)) {
    cli_fail(error, "\"%s\" is not a plain file. Name a report, such as results.jsonl.", report);
    return NULL;
  }
  g_autofree gchar *folder = g_path_get_dirname(report);
  g_autofree gchar *name = g_path_get_basename(report);
  Follower *follower = g_new0(Follower, 1);
  follower->outbox = (Outbox){peek, advance, save, free_follower};
  follower->report = g_strdup(report);
  follower->bookmark = g_strdup_printf("%s/.%s.sent", folder, name);
  follower->lines = g_ptr_array_new_with_free_func(g_free);
  follower->ends = g_array_new(FALSE, FALSE, sizeof(Position));
  if (load_bookmark(follower, error))
    return &follower->outbox;
  free_follower(&follower->outbox);
  return NULL;
}
