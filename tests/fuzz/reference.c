/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused, in words that name the file, or sums that kernels can work with. */
#include <string.h>

#include "files/referencefile.h"
#include "target.h"

#define HEADER 32
#define DIGEST 32

static void check(const guint8 *data, gsize size) {
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  g_autoptr(GError) error = NULL;
  GstClLearned learned;
  if (!gst_cl_learned_is_file(bytes))
    return;
  if (!gst_cl_learned_parse(bytes, "name", &learned, &error)) {
    g_assert_true(g_str_has_prefix(error->message, "Reference \"name\" "));
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return;
  }

  g_assert_no_error(error);
  g_assert_true(learned.width > 0 && learned.height > 0 && learned.frames > 0);
  const gsize pixels = (gsize)learned.width * learned.height * gst_cl_learned_planes(&learned);
  g_assert_cmpuint(size, ==, HEADER + 12 * pixels + DIGEST);
  const guint64 *squares = learned.sums;
  const guint32 *sums = (const guint32 *)(squares + pixels);
  const long double white = (1 << learned.bits) - 1;
  const long double frames = learned.frames;
  for (gsize i = 0; i < pixels; i++) {
    const long double spread = frames * squares[i] - (long double)sums[i] * sums[i];
    g_assert_true(sums[i] <= frames * white);
    g_assert_true(spread >= 0 && 4 * spread <= frames * frames * white * white);
  }
}

/* Hardly any input has the length that its header claims and a true checksum, so it is also tried
 * with both. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  check(data, size);
  if (size < HEADER)
    return 0;

  const guint planes = data[8] == 2 && data[28] == GST_CL_LEARNED_ALL ? 3 : 1;
  const guint64 pixels =
      (guint64)GST_READ_UINT32_LE(data + 12) * GST_READ_UINT32_LE(data + 16) * planes;
  const gsize body = pixels <= 256 ? HEADER + 12 * pixels : size;
  g_autofree guint8 *mended = memcpy(g_malloc0(body + DIGEST), data, MIN(size, body));
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, mended, (gssize)body);
  g_checksum_get_digest(checksum, mended + body, &(gsize){DIGEST});
  check(mended, body + DIGEST);
  return 0;
}
