/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "expect-hog.h"

#include <gst/check/gstcheck.h>
#include <math.h>

#include "scratch.h"

static gint cells_along(const HogShape *shape, gint axis) {
  return shape->block[axis] / shape->cell[axis];
}

static gint blocks_along(const HogShape *shape, gint axis) {
  return (shape->window[axis] - shape->block[axis]) / shape->block_stride[axis] + 1;
}

static gint block_length(const HogShape *shape) {
  return cells_along(shape, 0) * cells_along(shape, 1) * shape->bins;
}

HogModel *hog_model_random(GRand *random, const HogShape *shape) {
  const gint length = block_length(shape) * blocks_along(shape, 0) * blocks_along(shape, 1);
  HogModel *model = g_malloc(sizeof *model + (length + 1) * sizeof(gdouble));
  model->shape = *shape;
  model->length = length;
  for (gint i = 0; i <= length; i++)
    model->weights[i] = g_rand_double_range(random, -0.3, 0.3);
  return model;
}

static void append_number(GString *text, gdouble number, const gchar *after) {
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append(g_string_append(text, g_ascii_dtostr(digits, sizeof digits, number)), after);
}

void hog_model_save(const HogModel *model, const gchar *path) {
  const HogShape *s = &model->shape;
  g_autoptr(GString) text = g_string_new("%YAML:1.0\n---\nhog: !!opencv-object-detector-hog\n");
  g_string_append_printf(text,
                         "   winSize: [ %d, %d ]\n   blockSize: [ %d, %d ]\n"
                         "   blockStride: [ %d, %d ]\n   cellSize: [ %d, %d ]\n   nbins: %d\n"
                         "   gammaCorrection: %d\n   signedGradient: %d\n   winSigma: ",
                         s->window[0], s->window[1], s->block[0], s->block[1], s->block_stride[0],
                         s->block_stride[1], s->cell[0], s->cell[1], s->bins, s->gamma,
                         s->is_signed);
  append_number(text, s->sigma, "\n   L2HysThreshold: ");
  append_number(text, s->clip, "\n   SVMDetector: [ ");
  for (gint i = 0; i <= model->length; i++)
    append_number(text, model->weights[i], i < model->length ? ",\n       " : " ]\n");
  write_file(path, text->str, -1);
}

void hog_model_save_list(const HogModel *model, gint count, const gchar *path) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (gint i = 0; i < count; i++)
    append_number(text, model->weights[i], "\n");
  write_file(path, text->str, -1);
}

static gint mirrored(gint at, gint size) {
  return at < 0 ? -at : at >= size ? 2 * size - 2 - at : at;
}

static gdouble grey_at(const HogShape *shape, const Picture *picture, gint white, gint x, gint y) {
  const gdouble grey =
      255.0 * picture_at(picture, mirrored(x, picture->width), mirrored(y, picture->height)) /
      white;
  return shape->gamma ? sqrt(grey) : grey;
}

/* Shares a vote between the nearest two bins of each of the nearest four cells. */
static void vote(const HogShape *shape, gint x, gint y, gdouble dx, gdouble dy,
                 gdouble *histogram) {
  const gdouble distance = hypot(x - shape->block[0] / 2.0, y - shape->block[1] / 2.0);
  const gdouble weight =
      hypot(dx, dy) * exp(-distance * distance / (2 * shape->sigma * shape->sigma));
  const gdouble at[3] = {(x + 0.5) / shape->cell[0] - 0.5, (y + 0.5) / shape->cell[1] - 0.5,
                         (atan2(dy, dx) / G_PI + 4) * shape->bins / (shape->is_signed ? 2 : 1) -
                             0.5};
  for (gint corner = 0; corner < 8; corner++) {
    gint index[3];
    gdouble share = weight;
    for (gint axis = 0; axis < 3; axis++) {
      index[axis] = (gint)floor(at[axis]) + (corner >> axis & 1);
      share *= 1 - fabs(at[axis] - index[axis]);
    }
    if (index[0] >= 0 && index[0] < cells_along(shape, 0) && index[1] >= 0 &&
        index[1] < cells_along(shape, 1))
      histogram[(index[0] * cells_along(shape, 1) + index[1]) * shape->bins +
                index[2] % shape->bins] += share;
  }
}

static void normalise(gdouble *histogram, gint length, gdouble epsilon, gdouble clip) {
  gdouble sum = 0;
  for (gint k = 0; k < length; k++)
    sum += histogram[k] * histogram[k];
  for (gint k = 0; k < length; k++)
    histogram[k] = fmin(histogram[k] / (sqrt(sum) + epsilon), clip);
}

static gdouble score_block(const HogShape *shape, const gdouble *weights, const Picture *picture,
                           gint white, gint left, gint top) {
  const gint length = block_length(shape);
  g_autofree gdouble *histogram = g_new0(gdouble, length);
  for (gint y = top; y < top + shape->block[1]; y++)
    for (gint x = left; x < left + shape->block[0]; x++)
      vote(shape, x - left, y - top,
           grey_at(shape, picture, white, x + 1, y) - grey_at(shape, picture, white, x - 1, y),
           grey_at(shape, picture, white, x, y + 1) - grey_at(shape, picture, white, x, y - 1),
           histogram);
  normalise(histogram, length, 0.1 * length, shape->clip);
  normalise(histogram, length, 1e-3, INFINITY);

  gdouble score = 0;
  for (gint k = 0; k < length; k++)
    score += histogram[k] * weights[k];
  return score;
}

gdouble hog_score(const HogModel *model, const Picture *picture, gint white, gint x, gint y) {
  const HogShape *shape = &model->shape;
  const gdouble *weights = model->weights;
  gdouble score = weights[model->length];
  for (gint column = 0; column < blocks_along(shape, 0); column++)
    for (gint row = 0; row < blocks_along(shape, 1); row++, weights += block_length(shape))
      score += score_block(shape, weights, picture, white, x + column * shape->block_stride[0],
                           y + row * shape->block_stride[1]);
  return score;
}

Picture *picture_resized(const Picture *picture, gint width, gint height) {
  Picture *resized = picture_new(width, height, picture->bits, 0);
  FOR_EACH_PIXEL (resized, x, y) {
    const gdouble from_x = rint(((x + 0.5) * picture->width / width - 0.5) * 256) / 256;
    const gdouble from_y = rint(((y + 0.5) * picture->height / height - 0.5) * 256) / 256;
    gdouble sum = 0;
    for (gint i = (gint)floor(from_x); i <= (gint)floor(from_x) + 1; i++)
      for (gint j = (gint)floor(from_y); j <= (gint)floor(from_y) + 1; j++)
        sum += picture_at(picture, i, j) * (1 - fabs(from_x - i)) * (1 - fabs(from_y - j));
    PIXEL(resized, x, y) = (gint)lround(sum);
  }
  return resized;
}
