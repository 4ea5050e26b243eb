/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "bracket.h"

#include <math.h>

gdouble blurred(gdouble distance, gdouble edge) {
  return fabs(distance) > 4 * edge ? distance < 0 : erfc(distance / edge) / 2;
}

static gdouble box(gdouble x, gdouble y, gdouble half_width, gdouble half_height, gdouble edge) {
  return blurred(fabs(x) - half_width, edge) * blurred(fabs(y) - half_height, edge);
}

static gdouble disc(gdouble x, gdouble y, gdouble radius, gdouble edge) {
  return blurred(sqrt(x * x + y * y) - radius, edge);
}

gdouble bracket(gdouble x, gdouble y, gdouble edge) {
  const gdouble metal = box(x, y, 42, 27, edge) * (1 - box(x - 34, y + 24, 20, 14, edge)) *
                        (1 - disc(x + 24, y + 8, 9, edge)) * (1 - disc(x - 28, y - 12, 5, edge)) *
                        (1 - box(x + 4, y - 14, 14, 3, edge));
  return metal > 0 ? BELT + metal * (115 + 22 * sin(0.31 * x + 0.12 * y) * cos(0.23 * y)) : BELT;
}

gdouble washer(gdouble x, gdouble y, gdouble edge) {
  return BELT + 130 * (disc(x, y, 29, edge) - disc(x, y, 11, edge));
}

gdouble keyed_washer(gdouble x, gdouble y, gdouble edge) {
  return washer(x, y, edge) - 130 * disc(x - 20, y, 2, edge);
}

gdouble bar(gdouble x, gdouble y, gdouble edge) {
  return BELT + 130 * box(x, y, 42, 22, edge);
}

gdouble dotted_bar(gdouble x, gdouble y, gdouble edge) {
  return bar(x, y, edge) - 100 * disc(x + 32, y + 12, 2, edge);
}

gdouble hook(gdouble x, gdouble y, gdouble edge) {
  const gdouble wire = MAX(box(x, y - 26, 42, 1.5, edge), box(x + 41, y, 1.5, 27, edge));
  return BELT + 150 * MAX(wire, box(x + 26, y + 26, 16, 1.5, edge));
}

void to_frame(Pose pose, gdouble *x, gdouble *y) {
  const gdouble radians = pose.angle * G_PI / 180, u = *x * pose.scale, v = *y * pose.scale;
  *x = pose.cx + u * cos(radians) + v * sin(radians);
  *y = pose.cy - u * sin(radians) + v * cos(radians);
}

void to_part(Pose pose, gdouble *x, gdouble *y) {
  *x -= pose.cx;
  *y -= pose.cy;
  to_frame((Pose){0, 0, -pose.angle, 1 / pose.scale}, x, y);
}

Picture *belt_new(gint width, gint height, gint bits) {
  return picture_new(width, height, bits, bits == 8 ? BELT : 257 * BELT);
}

void lay(Picture *picture, Shape shape, Pose pose) {
  const gdouble cosine = cos(pose.angle * G_PI / 180) / pose.scale;
  const gdouble sine = sin(pose.angle * G_PI / 180) / pose.scale;
  FOR_EACH_PIXEL (picture, column, row) {
    const gdouble x = column - pose.cx, y = row - pose.cy;
    if (MAX(fabs(x), fabs(y)) > 62 * pose.scale)
      continue;
    const gdouble grey = shape(x * cosine - y * sine, x * sine + y * cosine, 1.1 / pose.scale);
    if (fabs(grey - BELT) > 0.01)
      PIXEL(picture, column, row) =
          MAX(PIXEL(picture, column, row), lround(grey * picture_white(picture) / 255));
  }
}

void expose(Picture *picture, GRand *random, gdouble gain, gdouble slope, gdouble sigma) {
  FOR_EACH_PIXEL (picture, x, y) {
    const gdouble noise = sqrt(6) * sigma * (g_rand_double(random) - g_rand_double(random));
    const glong value = lround(PIXEL(picture, x, y) * (gain + slope * x / picture->width) +
                               noise * picture_white(picture) / 255);
    PIXEL(picture, x, y) = CLAMP(value, 0, picture_white(picture));
  }
}

Picture *model_new(Shape shape, gdouble size, gint bits) {
  Picture *model = belt_new(lround(100 * size), lround(70 * size), bits);
  lay(model, shape, (Pose){(model->width - 1) / 2.0, (model->height - 1) / 2.0, 0, size});
  return model;
}

const gchar *model_file(Shape shape, gdouble size, gint bits) {
  static gint count;
  g_autofree gchar *name = g_strdup_printf("model-%d.pgm", count++);
  g_autoptr(Picture) model = model_new(shape, size, bits);
  const gchar *path = scratch_path(name);
  picture_save(model, path);
  return path;
}

gdouble degrees_apart(gdouble a, gdouble b) {
  return fabs(remainder(a - b, 360));
}

Pose pose_of(const GstStructure *fields) {
  return (Pose){number_of(fields, "cx"), number_of(fields, "cy"), number_of(fields, "angle"),
                number_of(fields, "scale")};
}

void assert_pose(const GstStructure *fields, Pose expected, gdouble pixels, gdouble degrees) {
  const Pose pose = pose_of(fields);
  fail_unless(hypot(pose.cx - expected.cx, pose.cy - expected.cy) <= pixels &&
                  degrees_apart(pose.angle, expected.angle) <= degrees && pose.angle > -180 &&
                  pose.angle <= 180,
              "found %.3f, %.3f at %.3f degrees, expected %.3f, %.3f at %.3f", pose.cx, pose.cy,
              pose.angle, expected.cx, expected.cy, expected.angle);
}

/* The natural cubic spline through six values, `t` past the third. */
static gdouble spline(const gdouble *values, gdouble t) {
  gdouble bends[6] = {0};
  for (gint round = 0; round < 12; round++)
    for (gint i = 1; i < 5; i++)
      bends[i] =
          (6 * (values[i - 1] - 2 * values[i] + values[i + 1]) - bends[i - 1] - bends[i + 1]) / 4;
  const gdouble s = 1 - t;
  return s * values[2] + t * values[3] +
         ((s * s * s - s) * bends[2] + (t * t * t - t) * bends[3]) / 6;
}

void assert_cut_from(const Picture *part, const Picture *frame, Pose pose) {
  FOR_EACH_PIXEL (part, column, row) {
    gdouble x = column - (part->width - 1) / 2.0, y = row - (part->height - 1) / 2.0;
    gdouble across[6], down[6];
    to_frame(pose, &x, &y);
    for (gint j = 0; j < 6; j++) {
      for (gint i = 0; i < 6; i++)
        across[i] = picture_at(frame, (gint)floor(x) + i - 2, (gint)floor(y) + j - 2);
      down[j] = spline(across, x - floor(x));
    }
    const gdouble white = picture_white(frame),
                  expected = fmin(fmax(spline(down, y - floor(y)), 0), white);
    if (fabs(PIXEL(part, column, row) - expected) > 0.5 + white / 40000)
      fail("pixel %d, %d is %d, expected %.2f", column, row, PIXEL(part, column, row), expected);
  }
}
