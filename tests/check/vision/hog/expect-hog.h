/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG as its definition reads, one window at a time, and model files with random weights. */
#pragma once

#include "picture.h"

typedef struct {
  gint window[2], block[2], block_stride[2], cell[2];
  gint bins;
  gboolean gamma, is_signed;
  gdouble sigma, clip;
} HogShape;

typedef struct {
  HogShape shape;
  gint length;
  gdouble weights[]; /* the bias follows them */
} HogModel;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HogModel, g_free)

HogModel *hog_model_random(GRand *random, const HogShape *shape);

/* As HOGDescriptor.save does. */
void hog_model_save(const HogModel *model, const gchar *path);

/* The first `count` weights, one a line. */
void hog_model_save_list(const HogModel *model, gint count, const gchar *path);

/* The score of the window at x, y, when `white` stands for 255. */
gdouble hog_score(const HogModel *model, const Picture *picture, gint white, gint x, gint y);

/* Bilinear, with pixel centres aligned and positions rounded to 256ths. */
Picture *picture_resized(const Picture *picture, gint width, gint height);
