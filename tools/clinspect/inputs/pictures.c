/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture, or a folder of them: every page is a frame, of its own size. */
#include <math.h>

#include "cli.h"
#include "files/picture.h"
#include "inputs/input.h"

#define SECONDS_ON_SCREEN 0.4

typedef struct {
  Input input;
  gchar *root;
  GPtrArray *names; /* paths from the root */
  GBytes *contents; /* of the file whose pages are being read */
  guint page, pages;
  gint64 due;
} Pictures;

static GPtrArray *list_folder(const gchar *folder, GError **error) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
  if (!listing)
    return NULL;
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (const gchar *name; (name = g_dir_read_name(listing));)
    g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, cli_compare_names);
  return names;
}

static const gchar *reason_to_skip(const gchar *folder, const gchar *name, const gchar *path) {
  g_autofree gchar *report = g_build_filename(folder, "results.jsonl", NULL);
  if (*name == '.')
    return "it is hidden";
  if (!g_file_test(path, G_FILE_TEST_IS_DIR))
    return gst_cl_is_picture_name(name) ? NULL : "its name is not a picture's";
  if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
    return "it is a link to a folder";
  if ((g_str_equal(name, "annotated") || g_str_equal(name, "rejects")) &&
      g_file_test(report, G_FILE_TEST_EXISTS))
    return "it holds an earlier inspection's pictures";
  return NULL;
}

static gboolean find_pictures(Pictures *self, const gchar *below, GError **error) {
  g_autofree gchar *folder = g_build_filename(self->root, below, NULL);
  g_autoptr(GPtrArray) names = list_folder(folder, error);
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree gchar *name = g_build_filename(below, names->pdata[i], NULL);
    g_autofree gchar *path = g_build_filename(self->root, name, NULL);
    const gchar *reason = reason_to_skip(folder, names->pdata[i], path);
    if (reason)
      cli_say("%s is skipped: %s.", path, reason);
    else if (!g_file_test(path, G_FILE_TEST_IS_DIR))
      g_ptr_array_add(self->names, g_steal_pointer(&name));
    else if (!find_pictures(self, name, error))
      return FALSE;
  }
  return names != NULL;
}

/* A job that sees only brightness gets the grey levels that a reference made from the same file
 * has. The chroma beside them is for the annotated copy. */
static GstVideoFormat choose_format(const GstClPicture *picture, const GstCaps *wanted) {
  g_autoptr(GstCaps) rgb = gst_caps_from_string("video/x-raw,format=RGB");
  if (gst_cl_picture_has_colour(picture) && wanted && gst_caps_can_intersect(wanted, rgb))
    return GST_VIDEO_FORMAT_RGB;
  if (picture->bits == 16)
    return GST_VIDEO_FORMAT_GRAY16_LE;
  return gst_cl_picture_has_colour(picture) ? GST_VIDEO_FORMAT_Y444 : GST_VIDEO_FORMAT_GRAY8;
}

static guint8 *row_of(GstVideoFrame *frame, guint plane, gint y) {
  return (guint8 *)frame->data[plane] + (gsize)y * frame->info.stride[plane];
}

static void fill_row(const GstClPicture *picture, gconstpointer grey, GstVideoFrame *frame,
                     gint y) {
  guint8 *row = row_of(frame, 0, y);
  for (gsize x = 0, at = (gsize)y * picture->width; x < (gsize)picture->width; x++, at++) {
    const gsize first = at * picture->channels;
    if (GST_VIDEO_INFO_IS_RGB(&frame->info)) {
      for (gsize i = 0; i < 3; i++)
        row[3 * x + i] =
            gst_cl_picture_get(picture, picture->samples, first + i) * 255 / picture->white;
      continue;
    }
    const gint luma = (gint)gst_cl_picture_get(picture, grey, at);
    if (picture->bits == 16) {
      GST_WRITE_UINT16_LE(row + 2 * x, luma);
      continue;
    }
    row[x] = luma;
    if (GST_VIDEO_INFO_IS_YUV(&frame->info)) {
      const guint8 *rgb = (const guint8 *)picture->samples + first;
      row_of(frame, 1, y)[x] = CLAMP(lround(128 + (rgb[2] - luma) / 1.772), 0, 255);
      row_of(frame, 2, y)[x] = CLAMP(lround(128 + (rgb[0] - luma) / 1.402), 0, 255);
    }
  }
}

static GstSample *make_frame(GstClPicture *picture, const GstCaps *wanted, GstStructure *origin) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, choose_format(picture, wanted), picture->width, picture->height);
  if (GST_VIDEO_INFO_IS_YUV(&info))
    gst_video_colorimetry_from_string(&info.colorimetry, "1:4:0:0");
  g_autofree gpointer grey =
      GST_VIDEO_INFO_IS_RGB(&info) ? NULL : gst_cl_picture_grey(picture, NULL);
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(g_malloc0(info.size), info.size);
  GstVideoFrame frame;
  gst_video_frame_map(&frame, &info, buffer, GST_MAP_WRITE);
  for (gint y = 0; y < picture->height; y++)
    fill_row(picture, grey, &frame, y);
  gst_video_frame_unmap(&frame);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  return gst_sample_new(buffer, caps, NULL, origin);
}

static GstSample *read_page(Pictures *self, const gchar *name, const gchar *path, GError **error) {
  if (!self->contents && !(self->contents = gst_cl_read_file("Picture", path, error)))
    return NULL;
  const GstClPictureRequest request = {.role = "Picture", .path = path, .page = self->page};
  g_autoptr(GstClPicture) picture = gst_cl_picture_decode(self->contents, &request, error);
  if (!picture)
    return NULL;
  self->pages = picture->pages;

  g_autofree gchar *source = g_utf8_make_valid(name, -1);
  g_autofree gchar *file = g_utf8_make_valid(path, -1);
  GstStructure *origin = gst_structure_new("origin", "source", G_TYPE_STRING, source, "file",
                                           G_TYPE_STRING, file, NULL);
  if (picture->pages > 1)
    gst_structure_set(origin, "page", G_TYPE_UINT, self->page, NULL);
  GstSample *frame = make_frame(picture, self->input.wanted, origin);
  if (picture->animated) {
    cli_say("%s was not inspected whole: of an animation, only the first frame is read.", path);
    self->input.unreadable++;
  } else if (picture->warning) {
    cli_say("%s", picture->warning);
  }
  return frame;
}

static InputEvent next(Input *input, GstSample **frame, GError **error) {
  Pictures *self = (Pictures *)input;
  if (input->done == input->total || input->stopping)
    return INPUT_ENDED;
  if (input->paced && g_get_monotonic_time() < self->due) {
    g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    return INPUT_IDLE;
  }

  const gchar *name = self->names->pdata[input->done];
  g_autofree gchar *path = g_build_filename(self->root, name, NULL);
  g_autoptr(GError) cause = NULL;
  self->page++;
  if (!(*frame = read_page(self, name, path, &cause))) {
    g_autofree gchar *page = g_strdup_printf(", page %u,", self->page);
    cli_say("%s%s was not inspected: %s", path, self->page > 1 ? page : "", cause->message);
    input->unreadable++;
  }
  if (self->page >= self->pages) {
    g_clear_pointer(&self->contents, g_bytes_unref);
    self->page = self->pages = 0;
    input->done++;
  }
  self->due = g_get_monotonic_time() + MAX(SECONDS_ON_SCREEN, 3.0 / input->total) * G_USEC_PER_SEC;
  return *frame ? INPUT_FRAME : INPUT_IDLE;
}

static void free_pictures(Input *input) {
  Pictures *self = (Pictures *)input;
  g_free(self->root);
  g_ptr_array_unref(self->names);
  g_clear_pointer(&self->contents, g_bytes_unref);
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
  if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
    self->root = g_strdup(path);
    if (!find_pictures(self, "", error))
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
