/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A 3 x 3 convolution with half the multiplications, for CPUs, which they limit; part of
 * product.h.
 *
 * By Winograd's F(4, 3), a strip of 4 outputs in a row follows from 6 products, each of a mix of
 * the 6 inputs below it with a mix of the weights. The host has mixed those into 6 runs, each with
 * the filter's three rows. A task takes a strip where multiply() takes a row. */
#define MIXES GST_CL_MIXES
#define STRIP GST_CL_STRIP
#define LONGEST_RUN (3 * GST_CL_MAX_MIXED)

typedef floats Mixed[TILE_ROWS][LONGEST_RUN / SPAN];

/* A strip that sticks out of the picture reads its border again. */
INLINE void mix_strip(GstClOperation op, global const float *memory, int x, int y, Mixed *mixed,
                      int r) {
  const int channels = op.in.step;
  for (int line = 0, at = 0; line < 3; line++) {
    for (int channel = 0; channel < channels; channel += SPAN, at++) {
      floats d[MIXES];
      UNROLLED (i, MIXES)
        d[i] = LOAD(memory + offset_in(op.in, LESSER(x + i, op.width + 1), y + line) + channel);
      mixed[0][r][at] = 4 * d[0] - 5 * d[2] + d[4];
      mixed[1][r][at] = (d[4] - 4 * d[2]) + (d[3] - 4 * d[1]);
      mixed[2][r][at] = (d[4] - 4 * d[2]) - (d[3] - 4 * d[1]);
      mixed[3][r][at] = (d[4] - d[2]) + 2 * (d[3] - d[1]);
      mixed[4][r][at] = (d[4] - d[2]) - 2 * (d[3] - d[1]);
      mixed[5][r][at] = 4 * d[1] - 5 * d[3] + d[5];
    }
  }
}

constant float unmixing[STRIP][MIXES] = {
    {1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}};

INLINE void multiply_strips(GstClOperation op, Task task) {
  const int across = (op.width + STRIP - 1) / STRIP, height = op.rows / op.width;
  const int down = op.tasks / (op.columns / GST_CL_BLOCK), first = task.index / down * GST_CL_BLOCK;
  Mixed mixed[MIXES];
  int rows[STRIP][TILE_ROWS], starts[TILE_ROWS];
  for (int r = 0; r < TILE_ROWS; r++) {
    const int strip = task.index % down * TILE_ROWS + r;
    const int x = strip % across * STRIP, y = strip / across;
    mix_strip(op, task.memory, x, LESSER(y, height - 1), mixed, r);
    UNROLLED (j, STRIP)
      rows[j][r] = x + j < op.width ? y * op.width + x + j : op.rows;
  }
  UNROLLED (r, TILE_ROWS)
    starts[r] = r * LONGEST_RUN;

#pragma nounroll
  for (int column = first; column < first + GST_CL_BLOCK; column += TILE_VECTORS * SPAN) {
    Tile products[MIXES], sums;
#pragma nounroll
    for (int m = 0; m < MIXES; m++) {
      UNROLLED (r, TILE_ROWS)
        UNROLLED (i, TILE_VECTORS)
          sums[r][i] = 0;
      add_private_run(sums, (const float *)mixed[m], starts,
                      weights_of(op, task, column, m * op.run), op.run);
      UNROLLED (r, TILE_ROWS)
        UNROLLED (i, TILE_VECTORS)
          products[m][r][i] = sums[r][i];
    }
#pragma nounroll
    for (int j = 0; j < STRIP; j++) {
      begin_tile(op, task, rows[j], column, sums);
#pragma nounroll
      for (int m = 0; m < MIXES; m++)
        UNROLLED (r, TILE_ROWS)
          UNROLLED (i, TILE_VECTORS)
            sums[r][i] += unmixing[j][m] * products[m][r][i];
      finish_tile(op, task, false, rows[j], column, sums);
    }
  }
}
