/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a frame through the shifts that align.cl found: frame(x) is reference(x - shift). The
 * whole frame's GstClShift is first; those of n x n tiles follow it, row by row, if n > 1. With
 * n = 0 nothing is shifted. */
#include "reference/params.h"
#include "reference/planes.h"

/* A CPU is faster by half without the code for shifts, so the host may say that there are none. */
#ifndef UNSHIFTED
#define UNSHIFTED 0
#endif

#define FIRST_TILE (int)(sizeof(GstClShift) / sizeof(int2))

INLINE int tile_start(int tile, int length, int n) {
  return tile * length / n;
}

INLINE int tile_of(int position, int length, int n) {
  return ((min(position, length - 1) + 1) * n - 1) / length;
}

/* The tiles that a column of spans lies in; nearly always one. */
INLINE int2 tiles_under(int x, int width, int n) {
  return !UNSHIFTED && n > 1 ? (int2)(tile_of(x, width, n), tile_of(x + SPAN - 1, width, n))
                             : (int2)0;
}

typedef struct {
  span pixels;
  span inside; /* true where the pixel did not come from beyond the border */
  span beside; /* true where its row did not */
} Shifted;

/* `direction` is -1 to read the reference where the frame's x, y is, and 1 for the reverse. */
INLINE Shifted load_shifted(INPUTS(frame), int plane, int x, int y, global const int2 *shifts,
                            int n, int2 tiles, int direction) {
  if (UNSHIFTED || !n)
    return (Shifted){load_plane(FRAMES(frame), plane, x, y), (span)-1, (span)-1};
  if (n > 1)
    shifts += FIRST_TILE + tile_of(y, frame_size.y, n) * n;
  Shifted result = {0, 0, 0};
  for (int tile = tiles.x; tile <= tiles.y; tile++) {
    const int2 at = (int2)(x, y) + direction * shifts[tile];
    const span here = x + LANES >= (tile > tiles.x ? tile_start(tile, frame_size.x, n) : 0);
    const span beside = -(at.y >= 0 && at.y < frame_size.y);
    const span inside = at.x + LANES >= 0 & at.x + LANES < frame_size.x & beside;
    result.pixels = here ? load_plane(FRAMES(frame), plane, at.x, at.y) : result.pixels;
    result.inside = here ? inside : result.inside;
    result.beside = here ? beside : result.beside;
  }
  return result;
}
