/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "web/review.h"

#include "store/labels.h"
#include "web/learning.h"
#include "web/lookup.h"
#include "web/tasks.h"

#define JSON "application/json"
#define JPEG "image/jpeg"

struct Review {
  Status *status;
  gchar *run;
  Tasks *searches, *pictures; /* apart, since a map can take seconds */
  Learning *learning;
};

Review *review_new(Status *status, const gchar *run) {
  Review *self = g_new(Review, 1);
  *self = (Review){status, g_build_filename(run, "/", NULL), tasks_new(), tasks_new(),
                   learning_new(status, run)};
  return self;
}

void review_free(Review *self) {
  tasks_free(self->searches);
  tasks_free(self->pictures);
  learning_free(self->learning);
  g_free(self->run);
  g_free(self);
}

void review_send_picture(Review *self, SoupServerMessage *message, const gchar *picture) {
  g_autofree gchar *named = picture ? g_build_filename(self->run, picture, NULL) : NULL;
  g_autofree gchar *path = named ? realpath(named, NULL) : NULL;
  g_autoptr(GMappedFile) file = NULL;
  if (path && g_str_has_prefix(path, self->run) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    file = g_mapped_file_new(path, FALSE, NULL);
  http_reply(message, file && g_str_has_suffix(path, ".png") ? "image/png" : JPEG,
             file ? g_mapped_file_get_bytes(file) : NULL);
}

static const gchar *field(GHashTable *query, const gchar *name) {
  const gchar *value = query ? g_hash_table_lookup(query, name) : NULL;
  return value ? value : "";
}

void review_get(Review *self, SoupServerMessage *message, const gchar *name, GHashTable *query) {
  const gchar *part = field(query, "part");
  if (g_str_equal(name, "picture")) {
    g_autofree gchar *picture = lookup_part(self->run, g_ascii_strtoull(part, NULL, 10), "picture");
    review_send_picture(self, message, picture);
  } else if (!http_get_header(message, "X-Requested-With")) {
    /* The others start work. A browser lets no other site send a header of its choice. */
    http_refuse(message, SOUP_STATUS_FORBIDDEN, "Only the page itself may ask for this.");
  } else if (g_str_equal(name, "parts")) {
    tasks_add(self->searches, message, JSON,
              (const gchar *[]){"search", self->run, field(query, "verdict"),
                                field(query, "reason"), field(query, "lot"), field(query, "since"),
                                field(query, "until"), field(query, "before"), NULL});
  } else if (g_str_equal(name, "suggestions")) {
    tasks_add(self->searches, message, JSON, (const gchar *[]){"suggest", self->run, NULL});
  } else if (g_str_equal(name, "original")) {
    tasks_add(self->pictures, message, JPEG, (const gchar *[]){"original", self->run, part, NULL});
  } else if (g_str_equal(name, "map")) {
    g_autofree gchar *job = status_dup_job_folder(self->status);
    if (job)
      tasks_add(self->pictures, message, JPEG,
                (const gchar *[]){"map", self->run, part, job, NULL});
    else
      http_refuse(message, SOUP_STATUS_CONFLICT, "A map needs a run with --job.");
  } else if (g_str_equal(name, "update")) {
    http_reply_json(message, learning_describe(self->learning));
  } else {
    http_reply(message, NULL, NULL);
  }
}

void review_post(Review *self, SoupServerMessage *message, const gchar *name, const gchar *body) {
  if (!g_strv_contains((const gchar *[]){"good", "bad", "unlabel", NULL}, name)) {
    learning_post(self->learning, message, name, body);
    return;
  }
  guint64 part = 0;
  g_ascii_string_to_unsigned(body, 10, 1, G_MAXINT64, &part, NULL);
  g_autoptr(GError) error = NULL;
  if (labels_set(self->run, part, g_str_equal(name, "unlabel") ? NULL : name, &error))
    soup_server_message_set_status(message, SOUP_STATUS_NO_CONTENT, NULL);
  else
    http_refuse(message, SOUP_STATUS_CONFLICT, error->message);
}
