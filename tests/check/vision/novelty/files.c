/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Networks and models that clnovelty must refuse as it starts, naming the file and the cause. */
#include <math.h>

#include "support.h"
#include "weights.h"

#define SOURCE "videotestsrc pattern=snow num-buffers=4 ! video/x-raw,width=32,height=32 "
#define DIGEST 32

static void assert_start_fails(const gchar *options, const gchar *path, const gchar *cause) {
  g_autoptr(GstElement) pipeline =
      pipeline_new(SOURCE "! clnovelty %s=%s ! fakesink", options, path);
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  fail_unless(gst_element_set_state(pipeline, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE, "%s",
              cause);
  assert_error(bus, path, cause, NULL);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void assert_bad(const gchar *property, const gchar *data, gsize size, const gchar *cause) {
  assert_start_fails(property, scratch_file("bad", data, size), cause);
}

static void assert_bad_index(const GString *good, const gchar *old, const gchar *replacement,
                             const gchar *cause) {
  g_autoptr(GString) file = g_string_new_len(good->str, (gssize)good->len);
  edit_index(file, old, replacement);
  assert_bad("network", file->str, file->len, cause);
}

GST_START_TEST(bad_networks_are_refused) {
  g_autoptr(GString) file = random_network();
  assert_start_fails("network", scratch_path("missing"), "");
  assert_bad("network", file->str, 5, "cut short");
  assert_bad("network", file->str, 500, "cut short");
  assert_bad("network", file->str, file->len - 1, "cut short");
  assert_bad("network", "PK\3\4 as PyTorch saves it", 24, "not a safetensors file");
  assert_bad_index(file, "[64,3,7,7]", "[64,3,5,5]", "[64x3x5x5], not [64x3x7x7]");
  assert_bad_index(file, "layer2.0.bn1.bias", "layer2.0.bn1.BIAS",
                   "no tensor \"layer2.0.bn1.bias\"");
  assert_bad_index(file, "layer1.1.conv1", "layer1.2.conv1", "deeper ResNet");
  assert_bad_index(file, "F32", "I32", "type other than");
  assert_bad_index(file, "[0,", "[4,", "offsets");
  assert_bad_index(file, ":{}", ":[}", "not JSON");

  const gchar *path = scratch_file("network", file->str, file->len);
  g_autofree gchar *options = g_strdup_printf("network=%s save-model", path);
  assert_start_fails(options, path, "overwrite the network");
  assert_start_fails(options, scratch_path("no/folder"), "cannot be saved");
  g_autofree gchar *second = g_strdup_printf("%s:%s", path, path);
  g_autoptr(GstElement) pipeline = pipeline_new(SOURCE "! clnovelty network=%s ! fakesink", second);
  g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
  assert_error(bus, path, "a second ResNet-18", NULL);
  fail_unless(truncate(path, 1 << 30) == 0);
  assert_start_fails("network", path, "too large");

  GST_WRITE_FLOAT_LE(first_weight(file), NAN);
  assert_bad("network", file->str, file->len, "not finite");
  GST_WRITE_FLOAT_LE(first_weight(file), 1e30F);
  assert_bad("network", file->str, file->len, "give a weight of");
  memset(file->str + 9, '[', 5000);
  assert_bad("network", file->str, file->len, "more than 1000 tensors");
}
GST_END_TEST

/* Sets a word, and if `signs` mends the checksum. */
static void assert_bad_word(const gchar *good, gsize size, gsize word, guint32 value,
                            gboolean signs, const gchar *cause) {
  g_autofree guint8 *data = g_memdup2(good, size);
  GST_WRITE_UINT32_LE(data + 4 * word, value);
  if (signs) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, data, (gssize)size - DIGEST);
    g_checksum_get_digest(checksum, data + size - DIGEST, &(gsize){DIGEST});
  }
  assert_bad("model", (const gchar *)data, size, cause);
}

GST_START_TEST(bad_models_are_refused) {
  const gchar *path = scratch_path("model");
  g_autoptr(GstElement) pipeline = pipeline_new(
      SOURCE "! clnovelty size=16 network=%s save-model=%s ! fakesink", network_file(), path);
  pipeline_run(pipeline);
  gsize size = 0;
  g_autofree gchar *model = read_file(path, &size);

  assert_start_fails("model", scratch_path("network"), "looks like a \"network\"");
  assert_bad("model", model, 0, "cut short");
  assert_bad("model", model, size - 1, "cut short");
  assert_bad("model", model, size + 1, "corrupt");
  assert_bad_word(model, size, 2, 3, FALSE, "format version 3");
  assert_bad_word(model, size, 9, 1 << 30, FALSE, "scaled size");
  assert_bad_word(model, size, 14, 7, FALSE, "size of a tile");
  assert_bad_word(model, size, 15, 3, FALSE, "number of networks");
  assert_bad_word(model, size, 20, 0x41414141, FALSE, "kind of network");
  assert_bad_word(model, size, 28, 3, FALSE, "scaled size");
  assert_bad_word(model, size, 30, 65, FALSE, "size of the bank");
  assert_bad_word(model, size, 31, 1 << 20, FALSE, "size of the bank");
  assert_bad_word(model, size, 44, 0x7f800000, FALSE, "limit");
  assert_bad_word(model, size, 47, 0, FALSE, "limit");
  assert_bad_word(model, size, 1000, 1, FALSE, "checksum");
  assert_bad_word(model, size, 1000, 0x7fc00000, TRUE, "of its network is nan");
}
GST_END_TEST

SUITE("novelty-files", TEST(bad_networks_are_refused), TEST(bad_models_are_refused))
