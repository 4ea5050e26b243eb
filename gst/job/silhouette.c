/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/silhouette.h"

#include <math.h>
#include <stdlib.h>

#define MOST_PIXELS (256 * 256)
/* Pieces that are this near belong to one thing. */
#define GAP 2
/* A thing differs by this many times the median difference, which is the noise. */
#define OVER_NOISE 6
#define LEAST_CONTRAST 10

static gdouble median_of_side(const GstClGrey *grey, gint x, gint y, gboolean is_row) {
  const gint count = is_row ? grey->width : grey->height;
  g_autofree guint16 *levels = g_new(guint16, count);
  for (gint i = 0; i < count; i++)
    levels[i] = gst_cl_grey_at(grey, is_row ? i : x, is_row ? y : i);
  return gst_cl_levels_quantile(levels, count, 0.5);
}

static GstClGrey *fit_slope(const GstClGrey *grey) {
  const gint width = grey->width, height = grey->height;
  const gdouble left = median_of_side(grey, 0, 0, FALSE), top = median_of_side(grey, 0, 0, TRUE);
  const gdouble right = median_of_side(grey, width - 1, 0, FALSE);
  const gdouble bottom = median_of_side(grey, 0, height - 1, TRUE);
  GstClGrey *slope = gst_cl_grey_new(width, height, grey->is_deep);
  for (gint y = 0; y < height; y++)
    for (gint x = 0; x < width; x++) {
      const gdouble level = (left + right + top + bottom) / 4 +
                            (right - left) * ((gdouble)x / width - 0.5) +
                            (bottom - top) * ((gdouble)y / height - 0.5);
      slope->levels[y * width + x] = (guint16)CLAMP(level, 0, G_MAXUINT16);
    }
  return slope;
}

/* Half of Otsu's threshold, so that the paler parts of a thing count too. */
static gint choose_threshold(GstClSilhouette *self) {
  const gint count = self->width * self->height;
  g_autofree guint16 *sorted = g_memdup2(self->differences, sizeof *sorted * count);
  const gint noise = gst_cl_levels_quantile(sorted, count, 0.5);
  gdouble total = 0, below = 0, most = 0;
  gint otsu = 0;
  for (gint i = 0; i < count; i++)
    total += sorted[i];
  for (gint i = 1; i < count; i++) {
    below += sorted[i - 1];
    const gdouble apart = (total - below) / (count - i) - below / i;
    const gdouble between = apart * apart * i * (count - i);
    otsu = between > most ? (sorted[i - 1] + sorted[i]) / 2 : otsu;
    most = MAX(most, between);
  }
  self->firm = otsu;
  return MAX(MAX(otsu / 2, MIN(OVER_NOISE * noise, otsu)), LEAST_CONTRAST);
}

/* Lists the thing that has the pixel `seed`. Returns its area, or 0 if it touches the edge. */
static gint flood(const GstClSilhouette *self, gint seed, guint8 *seen, gint *list) {
  gint count = 1;
  gboolean is_cut = FALSE;
  seen[ *list = seed] = TRUE;
  for (gint i = 0; i < count; i++) {
    const gint x = list[i] % self->width, y = list[i] / self->width;
    is_cut |= x == 0 || y == 0 || x == self->width - 1 || y == self->height - 1;
    for (gint v = MAX(y - GAP, 0); v <= MIN(y + GAP, self->height - 1); v++)
      for (gint u = MAX(x - GAP, 0); u <= MIN(x + GAP, self->width - 1); u++)
        if (!seen[v * self->width + u] && self->differences[v * self->width + u] > self->threshold)
          seen[list[count++] = v * self->width + u] = TRUE;
  }
  return is_cut ? 0 : count;
}

static void find_largest(GstClSilhouette *self) {
  const gint count = self->width * self->height;
  g_autofree guint8 *seen = g_malloc0(count);
  g_autofree gint *list = g_new(gint, count);
  for (gint seed = 0; seed < count; seed++) {
    const gint area = !seen[seed] && self->differences[seed] > self->threshold
                          ? flood(self, seed, seen, list)
                          : 0;
    if (area <= self->area)
      continue;
    self->area = area;
    memset(self->pixels, 0, count);
    for (gint i = 0; i < area; i++)
      self->pixels[list[i]] = 1;
  }
}

GstClSilhouette *gst_cl_silhouette_new(const GstClGrey *picture, const GstClGrey *background,
                                       gint threshold) {
  const gint factor = (gint)ceil(sqrt((gdouble)picture->width * picture->height / MOST_PIXELS));
  g_autofree GstClGrey *small = gst_cl_grey_shrink(picture, factor);
  g_autofree GstClGrey *empty =
      background ? gst_cl_grey_shrink(background, factor) : fit_slope(small);
  const gint count = small->width * small->height;
  GstClSilhouette *self = g_new(GstClSilhouette, 1);
  *self = (GstClSilhouette){factor, small->width, small->height, g_new0(guint16, count),
                            .pixels = g_malloc0(count)};
  for (gint i = 0; i < count; i++)
    self->differences[i] = abs(small->levels[i] - empty->levels[i]);
  self->threshold = threshold ? threshold : choose_threshold(self);
  find_largest(self);
  return self;
}

void gst_cl_silhouette_free(GstClSilhouette *self) {
  g_free(self->differences);
  g_free(self->pixels);
  g_free(self);
}

static GstClTurnedBox box_at(const GstClSilhouette *self, gdouble angle) {
  const gdouble c = cos(angle), s = sin(angle), factor = self->factor;
  gdouble left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
  for (gint y = 0; y < self->height; y++)
    for (gint x = 0; x < self->width; x++)
      if (self->pixels[y * self->width + x]) {
        left = fmin(left, c * x + s * y);
        right = fmax(right, c * x + s * y);
        top = fmin(top, c * y - s * x);
        bottom = fmax(bottom, c * y - s * x);
      }
  const gdouble u = (left + right) / 2, v = (top + bottom) / 2;
  return (GstClTurnedBox){(c * u - s * v + 0.5) * factor - 0.5,
                          (s * u + c * v + 0.5) * factor - 0.5, (right - left + 1) * factor,
                          (bottom - top + 1) * factor, angle};
}

GstClTurnedBox gst_cl_silhouette_box(const GstClSilhouette *self) {
  GstClTurnedBox best = box_at(self, 0);
  gdouble least = 0.95 * best.width * best.height;
  for (gint degrees = -45; degrees < 45; degrees++) {
    const GstClTurnedBox box = box_at(self, degrees * G_PI / 180);
    best = box.width * box.height < least ? box : best;
    least = fmin(least, box.width * box.height);
  }
  return best;
}

gboolean gst_cl_silhouette_is_near(const GstClSilhouette *self, gdouble x, gdouble y, gint reach) {
  const gint column = (gint)floor(x / self->factor), row = (gint)floor(y / self->factor);
  const gint steps = (reach + self->factor - 1) / self->factor;
  for (gint v = MAX(row - steps, 0); v <= MIN(row + steps, self->height - 1); v++)
    for (gint u = MAX(column - steps, 0); u <= MIN(column + steps, self->width - 1); u++)
      if (self->pixels[v * self->width + u] && self->differences[v * self->width + u] > self->firm)
        return TRUE;
  return FALSE;
}
