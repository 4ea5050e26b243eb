/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks records by their keys (gst/inspect/rank.h). Only the device knows how many records there
 * are, so the grid is fixed, and each work-group takes an equal stretch of them. */
#include "board.h"

#define BINS 256

static uint2 stretch(global const uint *board) {
  const uint count = board[BOARD_RECORDS];
  const uint length = (count + get_num_groups(0) - 1) / get_num_groups(0);
  const uint start = get_group_id(0) * length;
  return (uint2)(start + get_local_id(0), min(start + length, count));
}

static ulong key_of(global const uint *record) {
  return upsample(record[0], record[1]);
}

/* Counts the records whose keys are in range, and copies as many as fit to the board. */
kernel void collect(global const uint *records, int words, ulong low, ulong high,
                    global uint *board, uint capacity) {
  const uint2 range = stretch(board);
  uint slot = 0, surplus = 0;
  for (uint i = range.x; i < range.y; i += get_local_size(0)) {
    global const uint *record = records + (size_t)i * words;
    if (key_of(record) < low || key_of(record) > high)
      continue;
    if (slot >= capacity)
      surplus++;
    else if ((slot = atomic_inc(board + BOARD_COLLECTED)) < capacity)
      for (int word = 0; word < words; word++)
        board[BOARD_HEADER + (size_t)slot * words + word] = record[word];
  }
  if (surplus)
    atomic_add(board + BOARD_COLLECTED, surplus);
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
