/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Masks and references whose headers claim gigabytes are refused, with 512 MiB to do it in. */
#include <string.h>

#include "caps.h"
#include "cl/memory/frame.h"
#include "files/picture.h"

#define BYTES(text) text, sizeof(text) - 1

/* Each goes on with zeros. */
typedef struct {
  const gchar *name, *head;
  gsize size;
  gint side;
} Case;

static const Case cases[] = {
    {"pgm", BYTES("P5\n60000 60000\n255\n"), 60000},
    {"pgm-within-the-limit", BYTES("P5\n16384 16384\n65535\n"), 16384},
    {"png",
     BYTES("\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\352\140\0\0\352\140\10\0\0\0\0\245\271\52\236\0\0"
           "\0\13IDAT\170\234\143\140\200\2\0\0\11\0\1\373R\270\251\0\0\0\0IEND\256\102\140\202"),
     60000},
    {"png-within-the-limit",
     BYTES("\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\100\0\0\0\100\0\10\6\0\0\1\336\317\40\22\0\0\0\13I"
           "DAT\170\234\143\140\200\2\0\0\11\0\1\373R\270\251\0\0\0\0IEND\256\102\140\202"),
     16384},
    {"progressive-jpeg",
     BYTES("\377\330\377\302\0\13\10\352\140\352\140\1\1\21\0\377\332\0\10\1\1\0\0\0\0"), 60000},
    {"bmp", BYTES("\102M\0\0\20\0\0\0\0\0\66\0\0\0\50\0\0\0\60\165\0\0\60\165\0\0\1\0\30\0"),
     30000},
    {"tiff",
     BYTES("II*"
           "\0\10\0\0\0\4\0\0\1\3\0\1\0\0\0\140\352\0\0\1\1\3\0\1\0\0\0\140\352\0\0\21\1\4\0\1\0\0"
           "\0\100\0\0\0\27\1\4\0\1\0\0\0\1\0\0\0"),
     60000},
    {"webp", BYTES("RIFF\22\0\0\0WEBPVP8L\6\0\0\0\57\377\377\377\17"), 16384},
    {"gif", BYTES("GIF89a\140\352\140\352\0\0\0\54\0\0\0\0\140\352\140\352"), 60000},
    {"sun-raster", BYTES("\131\246\152\225\0\0\352\140\0\0\352\140\0\0\0\10"), 60000},
};

static void refuses_a_picture(gconstpointer data) {
  const Case *test = data;
  g_autoptr(GBytes) bytes = g_bytes_new_take(memcpy(g_malloc0(MIB), test->head, test->size), MIB);
  g_autoptr(GError) error = NULL;
  g_autofree gchar *cause = g_strdup_printf("is %dx%d but the stream", test->side, test->side);
  g_assert_null(
      gst_cl_picture_decode(bytes, &(GstClPictureRequest){"Mask", "name", 64, 48}, &error));
  g_assert_nonnull(strstr(error->message, cause));
  g_clear_error(&error);

  if (test->side > GST_CL_MAX_SIDE) {
    g_assert_null(gst_cl_picture_decode(bytes, &(GstClPictureRequest){"Picture", "name"}, &error));
    g_assert_nonnull(strstr(error->message, "the limit is 16384"));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  gst_init(NULL, NULL);
  cap_memory_and_time();
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree gchar *name = g_strconcat("/picture/", cases[i].name, NULL);
    g_test_add_data_func(name, &cases[i], refuses_a_picture);
  }
  return g_test_run();
}
