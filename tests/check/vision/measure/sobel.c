/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "support.h"

enum { MAGNITUDE, ABS_X, ABS_Y, SIGNED_X, SIGNED_Y };
enum { REPLICATE, CONSTANT, ZERO };

typedef struct {
  gint size, output, l1, border, border_value;
  gint thousandths; /* the scale */
} Settings;

static const gint derivative[3][7] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}, {-1, -4, -5, 0, 5, 4, 1}};
static const gint smoothing[3][7] = {{1, 2, 1}, {1, 4, 6, 4, 1}, {1, 6, 15, 20, 15, 6, 1}};

static void gradient(const Picture *in, const Settings *s, gint x, gint y, gint64 *gx, gint64 *gy) {
  const gint r = s->size / 2;
  *gx = *gy = 0;
  if (s->border == ZERO && (x < r || y < r || x + r >= in->width || y + r >= in->height))
    return;
  for (gint j = 0; j < s->size; j++) {
    for (gint i = 0; i < s->size; i++) {
      const gint u = x + i - r;
      const gint v = y + j - r;
      const gboolean outside = u < 0 || v < 0 || u >= in->width || v >= in->height;
      const gint64 pixel =
          outside && s->border == CONSTANT ? s->border_value : picture_at(in, u, v);
      *gx += pixel * derivative[r - 1][i] * smoothing[r - 1][j];
      *gy += pixel * smoothing[r - 1][i] * derivative[r - 1][j];
    }
  }
}

/* With a 64-bit mantissa a tie comes out exactly, and nothing else comes near enough to pass for
 * one. rintl() takes it to the even side. */
static Picture *reference(const Picture *in, const Settings *s) {
  const gboolean is_signed = s->output >= SIGNED_X;
  const gint top = s->thousandths ? s->thousandths : 1;
  const gint bottom = s->thousandths ? 1000 : is_signed ? 1 : (gint[]){2, 24, 320}[s->size / 2 - 1];
  Picture *out = picture_new(in->width, in->height, is_signed ? 16 : in->bits, 0);
  FOR_EACH_PIXEL (in, x, y) {
    gint64 gx;
    gint64 gy;
    gradient(in, s, x, y, &gx, &gy);
    const long double values[] = {s->l1 ? ABS(gx) + ABS(gy) : sqrtl(gx * gx + gy * gy), ABS(gx),
                                  ABS(gy), gx, gy};
    const long double value = rintl(values[s->output] * top / bottom) + (is_signed ? 32768 : 0);
    PIXEL(out, x, y) = (gint)CLAMP(value, 0, picture_white(out));
  }
  return out;
}

static void check(Rig *rig, const Picture *in, Settings s) {
  const gchar *what =
      rig_set(rig, "size=%d output=%d norm=%d border=%d border-value=%d scale=%de-3", s.size,
              s.output, s.l1, s.border, s.border_value, s.thousandths);
  g_autoptr(Picture) actual = rig_filter(rig, in);
  g_autoptr(Picture) expected = reference(in, &s);
  assert_same_picture(actual, expected, what);
}

GST_START_TEST(random_frames_and_settings) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Rig) rig = rig_new("clsobel");
  for (gint i = 0; i < scaled(270, 15); i++) {
    g_autoptr(Picture) in = picture_random(random, scaled(150, 40), scaled(70, 12));
    Settings s = {.size = 3 + i % 3 * 2, .output = i / 3 % 5, .border = (i + i / 15) % 3};
    s.l1 = g_rand_boolean(random);
    s.border_value = g_rand_int_range(random, 0, picture_white(in) + 1);
    s.thousandths = g_rand_boolean(random) ? 0 : g_rand_int_range(random, 1, i % 4 ? 300 : 5000);
    rig->padding = g_rand_int_range(random, 0, 9);
    check(rig, in, s);
  }
}
GST_END_TEST;

GST_START_TEST(the_defaults_with_either_norm) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(Rig) rig = rig_new("clsobel");
  for (gint i = 0; i < scaled(16, 4); i++) {
    const gint width = scaled(g_rand_int_range(random, 1, 700), 37);
    g_autoptr(Picture) in = picture_noise(random, width, scaled(131, 7), 8, 0, 255 >> i / 4);
    check(rig, in, (Settings){.size = i & 2 ? 5 : 3, .l1 = i % 2});
  }
}
GST_END_TEST;

GST_START_TEST(extreme_shapes) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(Rig) rig = rig_new("clsobel");
  const gint shapes[][2] = {{1, 1}, {scaled(8192, 70), 1}, {1, scaled(8192, 70)}, {2, 2}};
  for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++) {
    g_autoptr(Picture) in = picture_noise(random, shapes[i][0], shapes[i][1], 8, 0, 255);
    for (gint border = REPLICATE; border <= ZERO; border++)
      check(rig, in, (Settings){.size = 7, .border = border, .border_value = 99});
  }
}
GST_END_TEST;

GST_START_TEST(signs_and_defaults_on_a_step) {
  g_autoptr(Picture) in = picture_new(8, 8, 8, 10);
  picture_fill(in, 4, 0, 4, 8, 60);
  g_autoptr(Rig) rig = rig_new("clsobel");
  g_autoptr(Picture) magnitude = rig_filter(rig, in);
  fail_unless_equals_int(PIXEL(magnitude, 3, 3), 4 * 50 / 2);
  rig_set(rig, "output=signed-x");
  g_autoptr(Picture) gx = rig_filter(rig, in);
  fail_unless_equals_int(PIXEL(gx, 3, 3), 32768 + 4 * 50);
}
GST_END_TEST;

GST_START_TEST(an_even_size_is_refused) {
  g_autoptr(Picture) in = picture_new(8, 8, 8, 0);
  g_autoptr(Rig) rig = rig_new("clsobel size=4");
  assert_refused(rig, in, "size is 4", "3, 5 or 7");
}
GST_END_TEST;

SUITE("sobel", TEST(random_frames_and_settings), TEST(the_defaults_with_either_norm),
      TEST(extreme_shapes), TEST(signs_and_defaults_on_a_step), TEST(an_even_size_is_refused))
