/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "folder.h"

#include "cl/memory/frame.h"
#include "files/picture.h"

static void free_picture(gpointer data) {
  Picture *picture = data;
  g_free(picture->path);
  g_free(picture);
}

static gint by_path(gconstpointer a, gconstpointer b) {
  return g_strcmp0((*(Picture *const *)a)->path, (*(Picture *const *)b)->path);
}

static gboolean measure(const gchar *path, GstClPair *size, GError **error) {
  g_autoptr(GstClPicture) picture =
      gst_cl_picture_load(&(GstClPictureRequest){"Picture", path}, error);
  if (!picture)
    return FALSE;
  if (picture->warning)
    g_printerr("clinspect-train: %s\n", picture->warning);
  *size = (GstClPair){picture->width, picture->height};
  return TRUE;
}

GPtrArray *folder_read(const gchar *path, GstClPair least, GError **error) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, error);
  if (!folder)
    return NULL;

  g_autoptr(GPtrArray) pictures = g_ptr_array_new_with_free_func(free_picture);
  guint others = 0;
  guint small = 0;
  for (const gchar *name; (name = g_dir_read_name(folder));) {
    g_autofree gchar *file = g_build_filename(path, name, NULL);
    Picture picture = {NULL};
    if (!gst_cl_is_picture_name(name)) {
      others++;
    } else if (!measure(file, &picture.size, error)) {
      return NULL;
    } else if (picture.size.x < least.x || picture.size.y < least.y) {
      small++;
    } else {
      picture.path = g_steal_pointer(&file);
      g_ptr_array_add(pictures, g_memdup2(&picture, sizeof picture));
    }
  }

  g_print("%s: %u pictures", path, pictures->len);
  if (small)
    g_print("; left out %u smaller than %dx%d", small, least.x, least.y);
  if (others)
    g_print("; left out %u not named as pictures", others);
  g_print("\n");
  if (pictures->len == 0) {
    if (small)
      gst_cl_bad_setting(error, "No picture in \"%s\" is as large as the %dx%d window.", path,
                         least.x, least.y);
    else
      gst_cl_bad_setting(error, "\"%s\" has no pictures. Put PNG, JPEG or PGM files right in it.",
                         path);
    return NULL;
  }
  g_ptr_array_sort(pictures, by_path);
  return g_steal_pointer(&pictures);
}

GPtrArray *folder_hold_out(GPtrArray *pictures, gint percent) {
  GPtrArray *held = g_ptr_array_new_with_free_func(free_picture);
  for (gsize i = pictures->len; i > 0; i--)
    if (i * percent / 100 > (i - 1) * percent / 100)
      g_ptr_array_add(held, g_ptr_array_steal_index(pictures, i - 1));
  return held;
}
