/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/gradients.h"

#include <math.h>

enum { TILES = 4 };

/* Grey levels are blurred together with the model's cover, and divided by it afterwards, so that
 * what is no part of the model leaves no trace. */
typedef struct {
  gfloat grey, cover;
} Covered;

typedef struct {
  gint width, height;
  Covered *pixels;
} Plane;

/* Under a filter that is `across` times `down`, each of 2 * radius + 1 taps. */
static inline Covered filtered(const Plane *plane, gint x, gint y, gint radius,
                               const gfloat *across, const gfloat *down) {
  Covered sum = {0, 0};
  for (gint row = MAX(y - radius, 0); row <= MIN(y + radius, plane->height - 1); row++)
    for (gint column = MAX(x - radius, 0); column <= MIN(x + radius, plane->width - 1); column++) {
      const gfloat tap = across[column - x + radius] * down[row - y + radius];
      const Covered pixel = plane->pixels[(gsize)row * plane->width + column];
      sum.grey += tap * pixel.grey;
      sum.cover += tap * pixel.cover;
    }
  return sum;
}

static void halve(Plane *plane) {
  static const gfloat taps[] = {1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f};
  Plane half = {(plane->width + 1) / 2, (plane->height + 1) / 2, NULL};
  half.pixels = g_new(Covered, (gsize)half.width * half.height);
  for (gint y = 0; y < half.height; y++)
    for (gint x = 0; x < half.width; x++)
      half.pixels[(gsize)y * half.width + x] = filtered(plane, 2 * x, 2 * y, 2, taps, taps);
  g_free(plane->pixels);
  *plane = half;
}

/* Its worth is, for now, how little the surroundings can change its gradient if they differ from
 * the part by `contrast`. */
static GstClGradientPixel pixel_of(const Plane *plane, gint x, gint y, gfloat contrast) {
  static const gfloat blur[] = {1 / 6.f, 4 / 6.f, 1 / 6.f}, slope[] = {-0.5f, 0, 0.5f};
  const Covered here = filtered(plane, x, y, 1, blur, blur);
  if (here.cover < 0.5f)
    return (GstClGradientPixel){0};

  const Covered dx = filtered(plane, x, y, 1, slope, blur),
                dy = filtered(plane, x, y, 1, blur, slope);
  const gfloat value = here.grey / here.cover;
  const gfloat gx = (dx.grey - value * dx.cover) / here.cover;
  const gfloat gy = (dy.grey - value * dy.cover) / here.cover;
  const gfloat own = gx * gx + gy * gy, bare = 1 - here.cover;
  const gfloat leak =
      contrast * contrast * (dx.cover * dx.cover + dy.cover * dy.cover + bare * bare);
  const gfloat share = own / (own + leak + 1e-14f);
  return (GstClGradientPixel){value, gx, gy, share * share, here.cover};
}

static gint tile_of(const GstClGradientLevel *level, gint x, gint y) {
  return y * TILES / level->height * TILES + x * TILES / level->width;
}

/* Moves worth from crowded tiles to sparse ones, so that covering a share of the model costs about
 * that share of its score, wherever that is. */
static void spread_worth(GstClGradientLevel *level) {
  gdouble factors[TILES * TILES] = {0}, total = 1e-20;
  for (gint y = 0; y < level->height; y++)
    for (gint x = 0; x < level->width; x++)
      factors[tile_of(level, x, y)] += level->pixels[(gsize)y * level->width + x].worth;
  for (gint i = 0; i < TILES * TILES; i++) {
    const gdouble worth = factors[i];
    factors[i] = 1 / (worth + 0.6 * level->worth / (TILES * TILES) + 1e-9);
    total += worth * factors[i];
  }
  for (gint y = 0; y < level->height; y++)
    for (gint x = 0; x < level->width; x++)
      level->pixels[(gsize)y * level->width + x].worth *=
          factors[tile_of(level, x, y)] * level->worth / total;
}

static void fill_level(GstClGradientLevel *level, const Plane *plane, gdouble deviation) {
  const gsize count = (gsize)plane->width * plane->height;
  *level =
      (GstClGradientLevel){plane->width, plane->height, .pixels = g_new(GstClGradientPixel, count)};
  gdouble squares = 0, fourths = 0;
  for (gint y = 0; y < plane->height; y++)
    for (gint x = 0; x < plane->width; x++) {
      const GstClGradientPixel pixel = pixel_of(plane, x, y, 2 * deviation);
      const gdouble square = pixel.gx * pixel.gx + pixel.gy * pixel.gy;
      level->pixels[(gsize)y * plane->width + x] = pixel;
      squares += pixel.worth * square;
      fourths += pixel.worth * square * square;
    }
  level->steepness = squares > 0 ? sqrt(fourths / squares) : 0;

  /* Edges well above the noise are all worth the same, so that no one spot decides a score. The
   * rise is steep, or the grain of a wide background would outweigh a few clear edges. */
  const gdouble knee = 0.3 * level->steepness;
  for (GstClGradientPixel *pixel = level->pixels; pixel < level->pixels + count; pixel++) {
    const gdouble rise = (pixel->gx * pixel->gx + pixel->gy * pixel->gy) / (knee * knee + 1e-20);
    pixel->worth *= rise * rise / (rise * rise + 1);
    level->worth += pixel->worth;
  }
  spread_worth(level);
}

void gst_cl_gradients_init(GstClGradients *self, const GstClModel *model) {
  Plane plane = {model->width, model->height, g_new0(Covered, (gsize)model->width * model->height)};
  gdouble count = 0, sum = 0, squares = 0;
  for (gint y = 0; y < model->height; y++)
    for (gint x = 0; x < model->width; x++) {
      const gsize index = (gsize)y * model->width + x;
      const gdouble grey = model->grey[index] / model->white;
      if (!model->inside[index])
        continue;
      plane.pixels[index] = (Covered){grey, 1};
      count++;
      sum += grey;
      squares += grey * grey;
    }
  *self = (GstClGradients){.mean = sum / MAX(count, 1)};
  self->deviation = sqrt(MAX(squares / MAX(count, 1) - self->mean * self->mean, 0));

  do {
    fill_level(&self->levels[self->count++], &plane, self->deviation);
    halve(&plane);
  } while (self->count < GST_CL_LOCATE_LEVELS && MIN(plane.width, plane.height) >= 4);
  g_free(plane.pixels);
}

void gst_cl_gradients_clear(GstClGradients *self) {
  while (self->count)
    g_free(self->levels[--self->count].pixels);
}

GstClGradientPixel gst_cl_gradients_at(const GstClGradientLevel *level, gdouble x, gdouble y) {
  GstClGradientPixel sum = {0};
  if (!(x > -1 && y > -1 && x < level->width && y < level->height))
    return sum;
  const gint left = (gint)(x + 1) - 1, top = (gint)(y + 1) - 1;
  for (gint row = MAX(top, 0); row < MIN(top + 2, level->height); row++)
    for (gint column = MAX(left, 0); column < MIN(left + 2, level->width); column++) {
      const GstClGradientPixel *pixel = &level->pixels[(gsize)row * level->width + column];
      const gfloat share = (1 - fabs(x - column)) * (1 - fabs(y - row));
      sum.value += share * pixel->value;
      sum.gx += share * pixel->gx;
      sum.gy += share * pixel->gy;
      sum.cover += share * pixel->cover;
    }
  return sum;
}
