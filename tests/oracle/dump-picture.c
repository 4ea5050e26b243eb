/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints what the loader makes of a file: a line of numbers, a line with the warning, and then the
 * values. WHAT is samples, rgb, mask, opaque, or grey with the caps of a stream or without.
 *
 * Usage: dump-picture FILE PAGE WHAT [CAPS] */
#include <stdio.h>
#include <stdlib.h>

#include "files/picture.h"

static gpointer grey_for(GstClPicture *picture, const gchar *stream) {
  g_autoptr(GstCaps) caps = stream ? gst_caps_from_string(stream) : NULL;
  GstVideoInfo info;
  return gst_cl_picture_grey(picture, caps && gst_video_info_from_caps(&info, caps) ? &info : NULL);
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_assert_cmpint(argc, >=, 4);
  g_autoptr(GError) error = NULL;
  const GstClPictureRequest request = {"Picture", argv[1], .page = strtoul(argv[2], NULL, 10)};
  g_autoptr(GstClPicture) picture = gst_cl_picture_load(&request, &error);
  if (!picture) {
    fprintf(stderr, "%s\n", error->message);
    return 1;
  }

  g_autofree gpointer values = NULL;
  gint bytes = picture->bits / 8;
  gint count = 1;
  if (g_str_equal(argv[3], "samples")) {
    values = g_steal_pointer(&picture->samples);
    count = picture->channels;
  } else if (g_str_equal(argv[3], "rgb")) {
    values = gst_cl_picture_rgb(picture);
    count = 3;
  } else if (g_str_equal(argv[3], "grey")) {
    values = grey_for(picture, argv[4]);
  } else {
    values = *argv[3] == 'm' ? gst_cl_picture_mask(picture) : gst_cl_picture_opaque(picture);
    bytes = 1;
  }
  printf("%d %d %d %u %u\n%s\n", picture->width, picture->height, bytes, picture->white,
         picture->pages, picture->warning ? picture->warning : "");
  fwrite(values, bytes, (gsize)picture->width * picture->height * count, stdout);
  return 0;
}
