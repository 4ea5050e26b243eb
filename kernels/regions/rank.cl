/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks records by their keys (gst/vision/regions/rank.h). Only the device knows how many records
 * there are, so the grid is fixed, and each work-group takes an equal stretch of them. */
#include "regions/collect.h"

#define BINS 256

kernel void collect(global const uint *records, int words, ulong low, ulong high,
                    global uint *board, uint capacity) {
  collect_records(records, words, low, high, board, capacity);
}

/* Counts the keys in range by (key - low) >> shift, and readies the board for another collect. */
kernel void histogram(global const uint *records, int words, ulong low, ulong high,
                      global uint *board, int shift, global uint *totals) {
  local uint bins[BINS];
  for (uint i = get_local_id(0); i < BINS; i += get_local_size(0))
    bins[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint2 range = stretch(board);
  for (uint i = range.x; i < range.y; i += get_local_size(0)) {
    const ulong key = key_of(records + (size_t)i * words);
    if (key < low || key > high)
      continue;
#if SERIAL
    bins[(key - low) >> shift]++;
#else
    atomic_inc(bins + ((key - low) >> shift));
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint i = get_local_id(0); i < BINS; i += get_local_size(0))
    if (bins[i])
      atomic_add(totals + i, bins[i]);
  if (get_global_id(0) == 0)
    board[BOARD_COLLECTED] = 0;
}
