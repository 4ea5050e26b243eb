/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "parts.h"

#include <gst/clinspect/clinspect.h>
#include <math.h>

Picture *part_new(GRand *random, gint width, gint height, gint bits) {
  const gint white = (1 << bits) - 1;
  Picture *part = picture_new(width, height, bits, white / 2);
  for (gint i = 0; i < 10 + width * height / 400; i++) {
    const gint x = g_rand_int_range(random, -8, width);
    const gint y = g_rand_int_range(random, -8, height);
    const gint across = g_rand_int_range(random, 3, 30);
    const gint down = g_rand_int_range(random, 3, 30);
    picture_fill(part, x, y, across, down, g_rand_int_range(random, white / 5, white * 9 / 10));
  }
  return part;
}

Picture *part_moved(const Picture *part, gint right, gint down) {
  Picture *moved = picture_copy(part);
  FOR_EACH_PIXEL (moved, x, y)
    PIXEL(moved, x, y) = picture_at(part, x - right, y - down);
  return moved;
}

Rig *rig_with_reference(const Picture *good, const gchar *settings) {
  const gchar *path = scratch_path("good.pgm");
  picture_save(good, path);
  return rig_new("clabsdiff reference=%s %s", path, settings);
}

Picture *part_seen(GRand *random, const Picture *part, gdouble gain, gint offset, gdouble noise) {
  Picture *seen = picture_copy(part);
  FOR_EACH_PIXEL (seen, x, y) {
    const glong level =
        lround(gain * PIXEL(part, x, y) + offset + (noise ? noise * gaussian(random) : 0));
    PIXEL(seen, x, y) = (gint)CLAMP(level, 0, picture_white(part));
  }
  return seen;
}

const gchar *rig_judge(Rig *rig, const Picture *picture) {
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  return gst_cl_verdict_get_name(gst_cl_buffer_get_verdict(buffer));
}
