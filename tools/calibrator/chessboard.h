/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that OpenCV is asked to do. */
#pragma once

#include "files/camerafile.h"

G_BEGIN_DECLS

typedef struct {
  gfloat x, y;
} Corner;

/* Inner corners. */
typedef struct {
  gint columns, rows;
} BoardSize;

typedef struct {
  gfloat *levels; /* from 0 to 255, without padding */
  gint width, height;
} Grey;

/* Fills `corners` row by row, to a fraction of a pixel. It may find a part of a larger board. */
gboolean chessboard_find(const Grey *picture, BoardSize size, Corner *corners);

/* A guess at the size of whatever board is there, or zeros. */
BoardSize chessboard_count(const Grey *picture);

/* The least distance between neighbouring corners. */
gdouble chessboard_pitch(BoardSize size, const Corner *corners);

/* Of the points' convex hull. */
gdouble chessboard_area(const Corner *corners, guint count);

/* What a fit may change, besides the poses and k1. */
enum {
  FIT_FOCAL = 1,
  FIT_K2 = 2,
  FIT_CENTRE = 4,
  FIT_K3 = 8,
  FIT_ASPECT = 16,
  FIT_TANGENTIAL = 32
};

typedef struct {
  GstClCamera camera; /* the first board is its plane */
  gdouble rms;
  gdouble focal_doubt; /* a standard deviation, as a share of the focal length */
  guint worst;         /* the board that fits worst */
  gdouble worst_rms;
} Fit;

/* `corners` holds the boards one after another. `fit` comes with its camera's size. */
gboolean chessboard_fit(const Corner *corners, guint boards, BoardSize size, gdouble square,
                        guint freedom, Fit *fit);

G_END_DECLS
