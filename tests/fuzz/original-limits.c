/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Originals at the limit of their sides, beyond it, and with a description that claims gigabytes.
 */
#include <glib/gstdio.h>
#include <tiffio.h>

#include "caps.h"
#include "files/originalfile.h"

static gchar *path;

/* The file holds one grey row, whatever its description says. */
static GstSample *load_row(guint32 width, const gchar *caps, GError **error) {
  g_autofree gchar *description = g_strconcat("clinspect original 1\n", caps, NULL);
  g_autofree guint8 *row = g_malloc0(width);
  TIFF *tiff = TIFFOpen(path, "w");
  TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  g_assert_cmpint(TIFFWriteScanline(tiff, row, 0, 0), ==, 1);
  TIFFClose(tiff);
  return gst_cl_original_load(path, error);
}

static void at_the_limit(void) {
  g_autoptr(GstSample) frame =
      load_row(16384, "video/x-raw,format=GRAY8,width=16384,height=1", NULL);
  g_assert_cmpuint(gst_buffer_get_size(gst_sample_get_buffer(frame)), ==, 16384);
}

static void beyond_the_limit(void) {
  static const gchar *const claims[] = {"video/x-raw,format=GRAY8,width=16385,height=1",
                                        "video/x-bayer,format=rggb16le,width=1500000000,height=1"};
  for (gsize i = 0; i < G_N_ELEMENTS(claims); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(load_row(16385, claims[i], &error));
    g_assert_nonnull(strstr(error->message, "at most 16384 pixels a side"));
  }
}

static void a_claim_of_gigabytes(void) {
  g_autoptr(GError) error = NULL;
  g_assert_null(load_row(16384, "video/x-raw,format=RGBA,width=16384,height=16384", &error));
  g_assert_nonnull(strstr(error->message, path));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  gst_init(NULL, NULL);
  cap_memory_and_time();
  g_test_add_func("/original/at-the-limit", at_the_limit);
  g_test_add_func("/original/beyond-the-limit", beyond_the_limit);
  g_test_add_func("/original/gigabytes", a_claim_of_gigabytes);
  return run_tests_with_file(&path);
}
