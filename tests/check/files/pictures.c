/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picture files, as elements take them. */
#include "support.h"

static gchar *seed_path(const gchar *name) {
  const gchar *root = g_getenv("SOURCE_ROOT");
  return g_build_filename(root ? root : ".", "tests/fuzz/seeds/picture", name, NULL);
}

/* Each of the fuzzer's seeds holds this. */
static Picture *ramp(void) {
  Picture *picture = picture_new(5, 3, 8, 0);
  FOR_EACH_PIXEL (picture, x, y)
    PIXEL(picture, x, y) = 17 * (5 * y + x);
  return picture;
}

GST_START_TEST(a_reference_is_the_same_in_every_format) {
  g_autoptr(Picture) in = ramp();
  g_autofree gchar *folder = seed_path(NULL);
  g_autoptr(GDir) seeds = g_dir_open(folder, 0, NULL);
  gint tried = 0;
  for (const gchar *name; (name = g_dir_read_name(seeds)); tried++) {
    g_autofree gchar *path = seed_path(name);
    g_autoptr(Rig) rig = rig_new("clabsdiff reference=\"%s\" output=map ! clminmax", path);
    g_autoptr(GstBuffer) out = rig_process(rig, in);
    fail_unless_equals_string(gst_structure_get_string(result_of(out, 0), "status"), "ok");
    fail_unless(number_of(result_of(out, 1), "max") <= g_str_has_suffix(name, ".jpg"), "%s", name);
  }
  fail_unless(tried >= 9);
}
GST_END_TEST;

SUITE("pictures", TEST(a_reference_is_the_same_in_every_format))
