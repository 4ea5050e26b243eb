/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The self-test that decides how kernels reach images. Build options stand in for a faulty driver.
 */
#include "cl/selftest.h"

#include "library.h"

static void assert_selftest(const gchar *options, const gchar *cause) {
  g_autoptr(GstClQueue) queue = queue_new();
  g_autoptr(GError) error = NULL;
  const gboolean passed = gst_cl_selftest_images(queue->context, options, &error);
  fail_unless(cause ? !passed && strstr(error->message, cause) : passed, "%s: %s", options,
              passed ? "it passed" : error->message);
}

GST_START_TEST(a_sound_driver_passes) {
  assert_selftest("", NULL);
}
GST_END_TEST;

GST_START_TEST(a_way_that_does_not_compile_or_writes_nothing_fails) {
  assert_selftest("-Dmix_neighbours=1", "does not compile");
  assert_selftest("-DROWS=0", "Pixel 0,0 is wrong");
}
GST_END_TEST;

SUITE("selftest", TEST(a_sound_driver_passes),
      TEST(a_way_that_does_not_compile_or_writes_nothing_fails))
