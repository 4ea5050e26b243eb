/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects a chessboard's corners from pictures that are good enough to calibrate with. */
#pragma once

#include "chessboard.h"

typedef struct {
  BoardSize size;
  gdouble square;     /* in millimetres */
  gint width, height; /* of the pictures */
  GArray *corners;    /* of Corner, board after board */
  GPtrArray *paths;   /* of each board's picture */
} Boards;

/* The first picture must show a sound board. A later one that does not is named and left out. */
gboolean boards_add(Boards *self, const gchar *path, GError **error);

/* The share of the picture that the boards span together. */
gdouble boards_coverage(const Boards *self);
