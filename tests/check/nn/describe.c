/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For test_networks.py. Describes a grey picture in a batch with each of the given turns, and
 * searches a bank. It writes all features, and then all squared distances, to standard output.
 *
 * Usage: nn-describe NETWORK PICTURE WIDTH ACROSS DOWN BANK floats|fastest TURN... */
#include <stdio.h>

#include "cl/open.h"
#include "nn/extractor.h"

/* Rows before the pictures', which must not matter. */
#define FIRST 3

static gint number(const gchar *text) {
  return (gint)g_ascii_strtoll(text, NULL, 10);
}

static void check(gboolean done, GError **error) {
  if (done)
    return;
  g_printerr("%s\n", (*error)->message);
  exit(1);
}

static GstClQueue *open_queue(GError **error) {
  GstClDevice device;
  gst_cl_debug_init();
  check(gst_cl_device_pick(&device, gst_cl_device_selector(NULL), error), error);
  g_autoptr(GstClContext) context = gst_cl_context_new_for_device(&device, error);
  check(context != NULL, error);
  const gboolean image = g_strcmp0(g_getenv("GST_CL_STORAGE"), "image") == 0;
  return gst_cl_queue_new(context, image ? GST_CL_STORAGE_IMAGE : GST_CL_STORAGE_BUFFER, 1, error);
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  GError *error = NULL;
  g_auto(GstClNetwork) network = {0};
  g_autofree gchar *pixels = NULL, *rows = NULL;
  gsize size = 0, bank_size = 0;
  check(gst_cl_network_load(&network, argv[1], &error) &&
            g_file_get_contents(argv[2], &pixels, &size, &error) &&
            g_file_get_contents(argv[6], &rows, &bank_size, &error),
        &error);
  const gint width = number(argv[3]), height = (gint)size / width, count = argc - 8;
  const gint across = number(argv[4]), down = number(argv[5]), total = count * across * down;
  const gint bank_rows = (gint)(bank_size / sizeof(gfloat[GST_CL_FEATURES]));

  g_autoptr(GstClQueue) queue = open_queue(&error);
  const GstClMath math = {queue,
                          g_str_equal(argv[7], "fastest") && gst_cl_math_can_halve(queue->context)};
  GstClBuffer weights = {0}, bank = {0}, packed = {0};
  GstClFrame frame = {0};
  GstClExtractor extractor = {0};
  GstClPatches patches = {0};
  gst_cl_network_upload(&network, &math, &weights);
  gst_cl_queue_write(queue, &bank, rows, bank_size);
  gst_cl_frame_reserve(queue, &frame, &(GstClFormat){width, height, 8, queue->storage});
  gst_cl_queue_transfer(queue, &frame, GST_CL_UPLOAD, pixels, width);
  gst_cl_extractor_prepare(&extractor, &math, &network, across, down, count);
  gst_cl_patches_reserve(&patches, &math, FIRST + total);

  /* What an earlier run leaves behind must not matter either. */
  gst_cl_extractor_run(&extractor, &weights, 1, &patches, 0);
  for (gint i = 0; i < count; i++)
    gst_cl_extractor_set_picture(
        &extractor, i,
        &(GstClCrop){queue, &frame, NULL, 0, 0, width, height, 255, .turn = number(argv[8 + i])});
  /* Half of the bank is searched with the network, and half on its own. */
  gst_cl_pack_bank(&math, &bank, 0, bank_rows / 2, &packed);
  gst_cl_extractor_search(&extractor, &weights, count, &patches, FIRST, &packed, bank_rows / 2);
  gst_cl_pack_bank(&math, &bank, bank_rows / 2, bank_rows / 2, &packed);
  gst_cl_patches_search(&math, &patches, FIRST, total, &packed, bank_rows / 2);

  const gsize row_bytes = gst_cl_math_bytes(&math, GST_CL_FEATURES);
  const guint8 *features = gst_cl_queue_read(queue, &patches.features, patches.features.size);
  const gfloat *nearest = gst_cl_queue_read(queue, &patches.nearest, patches.nearest.size);
  check(gst_cl_queue_wait(queue, &error), &error);
  const gboolean written =
      fwrite(features + FIRST * row_bytes, row_bytes, total, stdout) == (gsize)total &&
      fwrite(nearest + FIRST, sizeof(gfloat), total, stdout) == (gsize)total;

  gst_cl_patches_release(&patches);
  gst_cl_extractor_release(&extractor);
  gst_cl_frame_release(queue, &frame);
  gst_cl_buffer_release(&packed);
  gst_cl_buffer_release(&bank);
  gst_cl_buffer_release(&weights);
  return !written;
}
