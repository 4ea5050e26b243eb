/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused, in words that name the file, or a picture of the wanted size. */
#include "files/picture.h"
#include "target.h"

#define WIDTH 5
#define HEIGHT 3

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_setenv("GST_REGISTRY_DISABLE", "yes", FALSE); /* leaves out the code of other plugins */
  gst_init(NULL, NULL);
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstClPicture) picture =
      gst_cl_picture_decode(bytes, &(GstClPictureRequest){"Mask", "name", WIDTH, HEIGHT}, &error);
  if (!picture) {
    g_assert_true(g_str_has_prefix(error->message, "Mask \"name\" "));
    return 0;
  }

  g_assert_no_error(error);
  g_assert_true(picture->width == WIDTH && picture->height == HEIGHT && picture->pages > 0);
  g_assert_true(picture->bits == 8 || picture->bits == 16);
  g_assert_true(picture->channels >= 1 && picture->channels <= 4);
  g_autofree gpointer grey = gst_cl_picture_grey(picture, NULL);
  g_autofree guint8 *mask = gst_cl_picture_mask(picture);
  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    g_assert_true(gst_cl_picture_get(picture, grey, i) <= picture->white && mask[i] <= 1);
  return 0;
}
