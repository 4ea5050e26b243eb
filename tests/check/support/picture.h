/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plain grey pictures: what tests feed to elements, and what their scalar references compute. */
#pragma once

#include <gst/video/video.h>

typedef struct {
  gint width, height;
  gint bits;     /* 8 or 16 */
  gint pixels[]; /* row by row */
} Picture;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, g_free)

#define PIXEL(picture, x, y) ((picture)->pixels[(gsize)(y) * (picture)->width + (x)])
#define FOR_EACH_PIXEL(picture, x, y)                                                              \
  for (gint y = 0; (y) < (picture)->height; (y)++)                                                 \
    for (gint x = 0; (x) < (picture)->width; (x)++)

static inline gint picture_white(const Picture *picture) {
  return (1 << picture->bits) - 1;
}

/* With the border replicated. */
static inline gint picture_at(const Picture *picture, gint x, gint y) {
  return PIXEL(picture, CLAMP(x, 0, picture->width - 1), CLAMP(y, 0, picture->height - 1));
}

Picture *picture_new(gint width, gint height, gint bits, gint value);
Picture *picture_copy(const Picture *picture);

/* Of mean 0 and deviation 1. */
gdouble gaussian(GRand *random);

/* Every pixel is drawn from `low` to `high`, both included. */
Picture *picture_noise(GRand *random, gint width, gint height, gint bits, gint low, gint high);

/* Of a random size, depth and kind: noise, pure black and white, or blobs on a noisy ground. */
Picture *picture_random(GRand *random, gint max_width, gint max_height);

/* The rectangle is clipped to the picture. */
void picture_fill(Picture *picture, gint x, gint y, gint width, gint height, gint value);

/* A frame rate of 0/1. */
GstCaps *picture_caps(const Picture *picture);

/* With `padding` bytes of 0xFF after each row, and a GstVideoMeta that says so. */
GstBuffer *picture_to_buffer(const Picture *picture, gint padding);

/* The luma of any frame. */
Picture *picture_from_buffer(GstBuffer *buffer, const GstCaps *caps);

/* Writes a binary PGM. */
void picture_save(const Picture *picture, const gchar *path);

/* Fails the test at the first pixel that differs. `what` names the case. */
void assert_same_picture(const Picture *actual, const Picture *expected, const gchar *what);
