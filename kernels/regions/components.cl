/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the passes of components.h. `plane` decides what is connected, and `mask`, which lies within
 * it, what is measured. The board counts the mask's pixels. */
#include "regions/collect.h"
#include "regions/components.h"

/* For any frame, each pass is a launch over the whole plane. */

kernel void seed(global const uint *plane, int4 size, global uint *records, global uint *board) {
  FOR_EACH_WORD (x, y, size)
    if (plane[y * size.x + x])
      seed_word(plane, size, records, board, x, y);
}

kernel void join(global const uint *plane, int4 size, global uint *records) {
  FOR_EACH_WORD (x, y, size)
    if (plane[y * size.x + x])
      join_word(plane, size, records, x, y);
}

kernel void accumulate(global const uint *plane, int4 size, global uint *records,
                       global uint *board, global const uint *mask,
                       global const VECTOR(PIXEL) * map) {
  Sums sums = NO_SUMS;
  uint count = 0;
  FOR_EACH_WORD (x, y, size)
    count += add_word(&sums, plane, size, records, mask, map, x, y);
  count_pixels(board, count + flush(&sums, records));
}

kernel void prune(global const uint *plane, int4 size, global uint *records, global uint *board,
                  global uint *mask, uint min_score) {
  uint count = 0;
  FOR_EACH_WORD (x, y, size)
    count -= prune_word(plane, size, records, mask, min_score, y * size.x + x);
  count_pixels(board, count);
}

#define BATCH 8

/* Lists the words that are not empty, or stops with a count over `capacity`. A single work-group is
 * bound by the latency of its reads, so it has a batch of them under way at once. */
INLINE void list_words(global const uint *plane, int words, local uint *list, uint capacity,
                       local uint *count) {
  global const uint4 *fours = (global const uint4 *)plane;
  const int items = get_local_size(0), last = words / 4 - 1;
  bool full = false;
  for (int first = get_local_id(0); first <= last && !full; first += BATCH * items) {
    uint4 any = 0;
#pragma unroll
    for (int i = 0; i < BATCH; i++)
      any |= fours[min(first + i * items, last)];
    if (!(any.x | any.y | any.z | any.w))
      continue;

    uint found = 0;
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      const int4 bits = (fours[min(first + i * items, last)] != 0) & (int4)(1, 2, 4, 8);
      found |= first + i * items <= last ? (uint)(bits.x | bits.y | bits.z | bits.w) << 4 * i : 0;
    }
    uint place = atomic_add(count, popcount(found));
    full = place + popcount(found) > capacity;
    for (; found && !full; found &= found - 1)
      list[place++] = 4 * (first + lowest(found) / 4 * items) + lowest(found) % 4;
  }
  for (int index = 4 * (last + 1) + get_local_id(0); index < words; index += items) {
    const uint place = plane[index] ? atomic_inc(count) : capacity;
    if (place < capacity)
      list[place] = index;
  }
}

/* Most frames have little flagged, and a launch costs the host more than such a pass costs the
 * device. So one work-group runs all passes on the words that are not empty, and collects the
 * records too. If there are more than `capacity` such words, it only marks the board. */
kernel void all_passes(global const uint *plane, int4 size, global uint *records,
                       global uint *board, global uint *mask, global const VECTOR(PIXEL) * map,
                       uint min_score, ulong low, ulong high, uint board_capacity, local uint *list,
                       uint capacity) {
  local uint listed;
  const int item = get_local_id(0), items = get_local_size(0);
  if (item == 0)
    listed = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  list_words(plane, size.x * size.y, list, capacity, &listed);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int length = listed > capacity ? 0 : listed;
  if (item == 0)
    board[BOARD_UNFINISHED] = listed > capacity;

  for (int i = item; i < length; i += items)
    seed_word(plane, size, records, board, list[i] % size.x, list[i] / size.x);
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = item; i < length; i += items)
    join_word(plane, size, records, list[i] % size.x, list[i] / size.x);
  barrier(CLK_GLOBAL_MEM_FENCE);

  Sums sums = NO_SUMS;
  uint count = 0;
  for (int i = item; i < length; i += items)
    count += add_word(&sums, plane, size, records, mask, map, list[i] % size.x, list[i] / size.x);
  count += flush(&sums, records);
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = item; min_score && i < length; i += items)
    count -= prune_word(plane, size, records, mask, min_score, list[i]);
  count_pixels(board, count);
  barrier(CLK_GLOBAL_MEM_FENCE);
  collect_records(records, WORDS, low, high, board, board_capacity);
}
