/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Camera files, at their limits and beyond them. */
#include <glib/gstdio.h>
#include <string.h>

#include "caps.h"
#include "files/camerafile.h"

#define LIMIT ((gsize)GST_CL_CAMERA_MAX_MIB * MIB)
#define LENS "K: [700, 0, 320, 0, 700, 240, 0, 0, 1]\nD: [-0.2, 0, 0, 0, 0]\n"
#define CAMERA "image_width: 640\nimage_height: 480\n" LENS

static gchar *path;

/* With a NULL `cause`, the file must be read. */
static void assert_loaded(const gchar *text, const gchar *cause) {
  g_autoptr(GError) error = NULL;
  GstClCamera camera;
  g_assert_true(g_file_set_contents(path, text, -1, NULL));
  g_assert_cmpint(gst_cl_camera_load(&camera, path, &error), ==, cause == NULL);
  if (!cause)
    g_assert_cmpfloat(camera.lens[0], ==, -0.2);
  else if (!strstr(error->message, cause))
    g_error("\"%s\" does not say \"%s\"", error->message, cause);
}

/* The head, as many pieces as fit, the tail, and spaces up to `size`. */
static gchar *fill(const gchar *head, const gchar *piece, const gchar *tail, gsize size) {
  GString *text = g_string_new(head);
  while (text->len + strlen(piece) + strlen(tail) <= size)
    g_string_append(text, piece);
  g_string_append(text, tail);
  while (text->len < size)
    g_string_append_c(text, ' ');
  return g_string_free(text, FALSE);
}

static void size_of_the_file(void) {
  for (gsize size = LIMIT; size <= LIMIT + 1; size++) {
    g_autofree gchar *text = fill(CAMERA "image_points: [", "320.125, ", "0]", size);
    assert_loaded(text, size > LIMIT ? "4 MiB" : NULL);
  }
}

static void size_of_the_frame(void) {
  assert_loaded("image_width: 16384\nimage_height: 2\n" LENS, NULL);
  assert_loaded("image_width: 16385\nimage_height: 2\n" LENS, "from 2 to 16384");
  assert_loaded("image_width: 640\nimage_height: 1\n" LENS, "from 2 to 16384");
}

static void a_file_that_is_full_of(void) {
  static const gchar *const cases[][4] = {
      {"K: ", "[", "", "nested deeper"},
      {"<opencv_storage>", "<a>", "", "nested deeper"},
      {"K: [", "1,", "1]", "where it needs 9"},
      {"a: &a [1, 1]\nK: [", "*a,", "*a]", "alias"},
      {"K: 1\n", " // ", "", "where it needs 9"},
      {CAMERA "distortion_model: ", "\303\251", "", "not plumb_bob"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree gchar *text = fill(cases[i][0], cases[i][1], cases[i][2], LIMIT);
    assert_loaded(text, cases[i][3]);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  cap_memory_and_time();
  g_test_add_func("/file", size_of_the_file);
  g_test_add_func("/frame", size_of_the_frame);
  g_test_add_func("/full", a_file_that_is_full_of);
  return run_tests_with_file(&path);
}
