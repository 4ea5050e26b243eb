/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/math.h"

#include "nn/search.h"

#define GST_CAT_DEFAULT gst_cl_debug

/* The test's search has rows left over in its last tiles. */
#define TEST_ROWS 650
#define TEST_BANK 512

/* NVIDIA's driver reports 48 KiB of local memory. Recent ones give a kernel more if it asks. */
#define AMPLE_BYTES 98304
#define PROMISED_BYTES 45056

/* A context's data: the local bytes that passed the test, 0 if none did, and NULL before. */
#define TESTED "gst-cl-nn-local-bytes"

gint gst_cl_math_local_bytes(const GstClMath *math) {
  const gint *bytes = g_object_get_data(G_OBJECT(math->queue->context), TESTED);
  return bytes ? *bytes : 0;
}

/* A group takes a whole multiprocessor, so it may as well have all its registers. */
#define HALVES_OPTIONS(bytes) "-DHALVES=1 -cl-nv-maxrregcount=255 -DLOCAL_BYTES=" G_STRINGIFY(bytes)

GstClProgram *gst_cl_math_program(const GstClMath *math, const gchar *file,
                                  const GstClFormat *format) {
  const gchar *options = !math->halves ? "-DHALVES=0"
                         : gst_cl_math_local_bytes(math) == AMPLE_BYTES
                             ? HALVES_OPTIONS(AMPLE_BYTES)
                             : HALVES_OPTIONS(PROMISED_BYTES);
  return gst_cl_program(math->queue, file, format ? format : &(GstClFormat){.bits = 8}, options);
}

/* Row i of the bank is 1 + i / GST_CL_FEATURES at feature i % GST_CL_FEATURES, and 0 elsewhere.
 * Patch i is 4 there. So it is 2 from the bank if a row is 2 at its feature, and otherwise 3. */
static gboolean search_is_right(const GstClMath *math, GError **error) {
  const guint16 four = 0x4400;
  g_autofree guint16 *features = g_new0(guint16, TEST_ROWS * GST_CL_FEATURES);
  g_autofree gfloat *rows = g_new0(gfloat, TEST_BANK * GST_CL_FEATURES);
  gfloat squares[TEST_ROWS];
  for (gint i = 0; i < TEST_ROWS; i++) {
    features[i * GST_CL_FEATURES + i % GST_CL_FEATURES] = four;
    squares[i] = 16;
  }
  for (gint i = 0; i < TEST_BANK; i++)
    rows[i * GST_CL_FEATURES + i % GST_CL_FEATURES] = i < GST_CL_FEATURES ? 1 : 2;

  GstClPatches patches = {0};
  GstClBuffer bank = {0}, packed = {0};
  gst_cl_queue_write(math->queue, &patches.features, features,
                     sizeof(guint16[TEST_ROWS][GST_CL_FEATURES]));
  gst_cl_queue_write(math->queue, &patches.norms, squares, sizeof squares);
  gst_cl_queue_write(math->queue, &patches.nearest, squares, sizeof squares);
  gst_cl_queue_write(math->queue, &bank, rows, sizeof(gfloat[TEST_BANK][GST_CL_FEATURES]));
  gst_cl_pack_bank(math, &bank, 0, TEST_BANK, &packed);
  gst_cl_patches_search(math, &patches, 0, TEST_ROWS, &packed, TEST_BANK);
  const gfloat *nearest = gst_cl_queue_read(math->queue, &patches.nearest, sizeof squares);
  gboolean right = gst_cl_queue_wait(math->queue, error);
  for (gint i = 0; right && i < TEST_ROWS; i++)
    right = (gint)nearest[i] == (i % GST_CL_FEATURES < TEST_BANK - GST_CL_FEATURES ? 4 : 9);

  gst_cl_patches_release(&patches);
  gst_cl_buffer_release(&bank);
  gst_cl_buffer_release(&packed);
  return right;
}

static gboolean test_halves(GstClContext *context) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GstClQueue) queue = NULL;
  GstClFormat format = {1, 1, 8, GST_CL_STORAGE_AUTO};
  if (gst_cl_format_choose_storage(&format, context, &error) &&
      (queue = gst_cl_queue_new(context, format.storage, 1, &error)) &&
      search_is_right(&(GstClMath){queue, TRUE}, &error))
    return TRUE;
  GST_WARNING_OBJECT(context, "the matrix units failed a test: %s",
                     error ? error->message : "a distance is wrong");
  return FALSE;
}

gboolean gst_cl_math_can_halve(GstClContext *context) {
  static GMutex lock;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  gint *bytes = g_object_get_data(G_OBJECT(context), TESTED);
  if (!bytes) {
    const GstClDevice *device = &context->device;
    g_object_set_data_full(G_OBJECT(context), TESTED, bytes = g_new0(gint, 1), g_free);
    if (device->nvidia_generation >= 8 && device->max_items[0] >= GST_CL_NN_GROUP)
      *bytes = AMPLE_BYTES;
    while (*bytes && !test_halves(context))
      *bytes = *bytes == AMPLE_BYTES ? PROMISED_BYTES : 0;
  }
  return *bytes > 0;
}
