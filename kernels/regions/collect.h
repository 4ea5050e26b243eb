/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies records to the board (gst/vision/regions/rank.h). */
#include "regions/board.h"

/* This item's first record, and the end of its work-group's share. */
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
static void collect_records(global const uint *records, int words, ulong low, ulong high,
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
