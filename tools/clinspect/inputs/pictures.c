/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture, or a folder of them: every page is a frame, of its own size. Threads decode the next
 * few files while one is inspected. */
#include "cli.h"
#include "files/originalfile.h"
#include "files/picture.h"
#include "inputs/folder.h"
#include "inputs/input.h"

#define SECONDS_ON_SCREEN 0.4
#define MAX_BYTES_AHEAD (256 << 20)

/* One page, on its way from its file to a frame. */
typedef struct {
  gchar *name, *path;
  GBytes *contents; /* kept while further pages follow */
  guint number, pages;
  GstSample *frame;
  GError *error;
  gchar *warning;
  gboolean is_animated, is_decoded;
} Page;

typedef struct {
  Input input;
  gchar *root;
  GPtrArray *names; /* paths from the root */
  gint64 due;
  gboolean is_rewound; /* so all that there is to say of its files has been said */

  GThreadPool *decoders;
  GQueue pages; /* in order, decoded or not */
  guint next_name;
  gsize largest; /* of the frames so far, in bytes */
  GMutex lock;
  GCond decoded;
} Pictures;

static void free_page(Page *page) {
  g_free(page->name);
  g_free(page->path);
  g_bytes_unref(page->contents);
  g_clear_pointer(&page->frame, gst_sample_unref);
  g_clear_error(&page->error);
  g_free(page->warning);
  g_free(page);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, free_page)

static GstStructure *describe_origin(const Page *page) {
  g_autofree gchar *source = g_utf8_make_valid(page->name, -1);
  g_autofree gchar *file = g_utf8_make_valid(page->path, -1);
  GstStructure *origin = gst_structure_new("origin", "source", G_TYPE_STRING, source, "file",
                                           G_TYPE_STRING, file, NULL);
  if (page->pages > 1)
    gst_structure_set(origin, "page", G_TYPE_UINT, page->number, NULL);
  return origin;
}

/* The elements take colour in 8 bits only. So a picture with more keeps its depth instead, unless
 * the job prefers colour. */
static gboolean prefers_colour(const GstCaps *wanted) {
  if (!wanted || gst_caps_is_empty(wanted) || gst_caps_is_any(wanted))
    return FALSE;
  g_autoptr(GstCaps) first = gst_caps_fixate(gst_caps_copy(wanted));
  const gchar *format = gst_structure_get_string(gst_caps_get_structure(first, 0), "format");
  return format && !g_str_has_prefix(format, "GRAY");
}

static void read_picture(Page *page, const GstCaps *wanted) {
  const GstClPictureRequest request = {
      .role = "Picture", .path = page->path, .page = page->number, .only_samples = TRUE};
  if (!page->contents)
    page->contents = gst_cl_read_file(request.role, page->path, &page->error);
  g_autoptr(GstClPicture) picture =
      page->contents ? gst_cl_picture_decode(page->contents, &request, &page->error) : NULL;
  if (picture) {
    page->pages = picture->pages;
    page->is_animated = picture->animated;
    page->warning = g_steal_pointer(&picture->warning);
    page->frame = gst_cl_picture_to_sample(picture, prefers_colour(wanted), describe_origin(page));
  }
  if (page->number >= page->pages)
    g_clear_pointer(&page->contents, g_bytes_unref);
}

static void decode_page(gpointer data, gpointer pictures) {
  Page *page = data;
  Pictures *self = pictures;
  g_autoptr(GstSample) original =
      page->number == 1 ? gst_cl_original_load(page->path, &page->error) : NULL;
  if (original)
    page->frame = gst_sample_new(gst_sample_get_buffer(original), gst_sample_get_caps(original),
                                 NULL, describe_origin(page));
  else if (!page->error)
    read_picture(page, self->input.wanted);

  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  page->is_decoded = TRUE;
  g_cond_signal(&self->decoded);
}

static Page *start_page(Pictures *self, const gchar *name, const Page *before) {
  Page *page = g_new(Page, 1);
  *page = (Page){g_strdup(name), g_build_filename(self->root, name, NULL), .number = 1};
  if (before) {
    page->contents = g_bytes_ref(before->contents);
    page->number = before->number + 1;
    page->pages = before->pages;
  }
  g_thread_pool_push(self->decoders, page, NULL);
  return page;
}

/* Until a frame has shown how large they are, one file is decoded at a time. */
static void read_ahead(Pictures *self) {
  const guint most =
      self->largest ? CLAMP(MAX_BYTES_AHEAD / self->largest, 1, 2 * g_get_num_processors()) : 1;
  while (self->pages.length < most && self->next_name < self->names->len)
    g_queue_push_tail(&self->pages, start_page(self, self->names->pdata[self->next_name++], NULL));
}

static Page *take_page(Pictures *self) {
  read_ahead(self);
  Page *page = g_queue_pop_head(&self->pages);
  g_mutex_lock(&self->lock);
  while (!page->is_decoded)
    g_cond_wait(&self->decoded, &self->lock);
  g_mutex_unlock(&self->lock);

  if (page->frame)
    self->largest = MAX(self->largest, gst_buffer_get_size(gst_sample_get_buffer(page->frame)));
  if (page->contents)
    g_queue_push_head(&self->pages, start_page(self, page->name, page));
  else
    self->input.done++;
  read_ahead(self);
  return page;
}

static InputEvent next(Input *input, GstSample **frame, GError **error) {
  Pictures *self = (Pictures *)input;
  if (input->done == input->total || input->stopping)
    return INPUT_ENDED;
  if (input->paced && g_get_monotonic_time() < self->due) {
    g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    return INPUT_IDLE;
  }

  g_autoptr(Page) page = take_page(self);
  self->due = g_get_monotonic_time() + MAX(SECONDS_ON_SCREEN, 3.0 / input->total) * G_USEC_PER_SEC;
  input->unreadable += page->error || page->is_animated;
  if (page->error) {
    g_autofree gchar *number = g_strdup_printf(", page %u,", page->number);
    if (!self->is_rewound)
      cli_say("%s%s was not inspected: %s", page->path, page->number > 1 ? number : "",
              page->error->message);
    *frame = gst_sample_new(NULL, NULL, NULL, describe_origin(page));
    g_propagate_error(error, g_steal_pointer(&page->error));
    return INPUT_UNREADABLE;
  }
  if (page->is_animated && !self->is_rewound)
    cli_say("%s was not inspected whole: of an animation, only the first frame is read.",
            page->path);
  else if (page->warning && !self->is_rewound)
    cli_say("%s", page->warning);
  *frame = g_steal_pointer(&page->frame);
  return INPUT_FRAME;
}

void input_rewind_pictures(Input *input) {
  Pictures *self = (Pictures *)input;
  g_assert(input->done == input->total);
  input->done = input->unreadable = self->next_name = 0;
  self->is_rewound = TRUE;
}

static void free_pictures(Input *input) {
  Pictures *self = (Pictures *)input;
  g_thread_pool_free(self->decoders, TRUE, TRUE);
  g_queue_clear_full(&self->pages, (GDestroyNotify)free_page);
  g_free(self->root);
  g_ptr_array_unref(self->names);
  g_free(self);
}

Input *input_open_pictures(const gchar *path, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
    cli_fail(error, "\"%s\" does not exist.", path);
    return NULL;
  }
  Pictures *self = g_new0(Pictures, 1);
  g_autoptr(Input) input = &self->input;
  *input = (Input){next, free_pictures, .is_pictures = TRUE, .is_file = TRUE};
  self->names = g_ptr_array_new_with_free_func(g_free);
  self->decoders = g_thread_pool_new(decode_page, self, (gint)g_get_num_processors(), FALSE, NULL);
  if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
    self->root = g_strdup(path);
    if (!folder_find_pictures(path, self->names, error))
      return NULL;
  } else {
    self->root = strchr(path, '/') ? g_path_get_dirname(path) : g_strdup("");
    g_ptr_array_add(self->names, g_path_get_basename(path));
  }
  input->total = self->names->len;
  if (input->total > 0)
    return g_steal_pointer(&input);
  cli_fail(error, "There are no pictures in \"%s\".", path);
  return NULL;
}
