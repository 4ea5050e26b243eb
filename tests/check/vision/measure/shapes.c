/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "shapes.h"

#include <math.h>

#define FINE 16

static gdouble coverage(Outline outline, gconstpointer shape, gint x, gint y) {
  const gdouble distance = outline(x, y, shape);
  if (fabs(distance) > 0.75) /* half a diagonal */
    return distance < 0;
  gdouble sum = 0;
  for (gint row = 0; row < FINE; row++)
    for (gint column = 0; column < FINE; column++) {
      const gdouble outside =
          outline(x - 0.5 + (column + 0.5) / FINE, y - 0.5 + (row + 0.5) / FINE, shape);
      sum += CLAMP(0.5 - outside * FINE, 0, 1);
    }
  return sum / (FINE * FINE);
}

/* Along the rows, and writes the result transposed. */
static void blur_across(const gdouble *in, gdouble *out, gint width, gint height, gdouble sigma) {
  gdouble weights[32] = {1};
  gdouble total = 1;
  const gint radius = (gint)ceil(4 * sigma);
  for (gint i = 1; i <= radius; i++)
    total += 2 * (weights[i] = exp(-i * i / (2 * sigma * sigma)));
  for (gint y = 0; y < height; y++)
    for (gint x = 0; x < width; x++) {
      gdouble sum = 0;
      for (gint i = -radius; i <= radius; i++)
        sum += weights[ABS(i)] * in[y * width + CLAMP(x + i, 0, width - 1)];
      out[x * height + y] = sum / total;
    }
}

Picture *photograph(GRand *random, gint width, gint height, Outline outline, gconstpointer shape,
                    Optics optics) {
  Picture *picture = picture_new(width, height, MAX(optics.ground, optics.ink) > 255 ? 16 : 8, 0);
  g_autofree gdouble *ink = g_new0(gdouble, (gsize)width * height);
  g_autofree gdouble *turned = g_new0(gdouble, (gsize)width * height);
  FOR_EACH_PIXEL (picture, x, y)
    ink[y * width + x] = coverage(outline, shape, x, y);
  blur_across(ink, turned, picture->width, picture->height, optics.blur);
  blur_across(turned, ink, picture->height, picture->width, optics.blur);
  FOR_EACH_PIXEL (picture, x, y) {
    const gdouble level = optics.ground + (optics.ink - optics.ground) * ink[y * width + x] +
                          optics.noise * gaussian(random);
    PIXEL(picture, x, y) = (gint)CLAMP(round(level), 0, picture_white(picture));
  }
  return picture;
}

gdouble bar_outline(gdouble x, gdouble y, gconstpointer shape) {
  const Bar *bar = shape;
  static gdouble angle, cosine = 1, sine;
  if (angle != bar->angle) {
    angle = bar->angle;
    cosine = cos(angle * G_PI / 180);
    sine = sin(angle * G_PI / 180);
  }
  return fmax(fabs((x - bar->x) * cosine - (y - bar->y) * sine) - bar->length / 2,
              fabs((x - bar->x) * sine + (y - bar->y) * cosine) - bar->breadth / 2);
}

gdouble disc_outline(gdouble x, gdouble y, gconstpointer shape) {
  const Disc *disc = shape;
  const gdouble plain = hypot(x - disc->x, y - disc->y) - disc->radius;
  if (disc->burr == 0)
    return plain;
  const gdouble burr = hypot(x - disc->x - disc->radius * cos(disc->burr_angle),
                             y - disc->y - disc->radius * sin(disc->burr_angle)) -
                       fabs(disc->burr);
  return disc->burr > 0 ? fmin(plain, burr) : fmax(plain, -burr);
}
