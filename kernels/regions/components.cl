/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the passes of components.h. `plane` decides what is connected, and `flags`, which lie within
 * it, what is measured. The shortlist counts the flagged pixels. */
#include "regions/passes.h"

/* For any frame, each pass is a launch over the whole plane, in which an item does the words of
 * FOR_EACH_WORD(). */

kernel void seed(global const uint *plane, GstClPlaneShape size, global uint *records,
                 global uint *shortlist) {
  uint words = 0;
  FOR_EACH_WORD (x, y, size)
    if (plane[y * size.words + x]) {
      seed_word(plane, size, records, shortlist, x, y);
      words++;
    }
  if (words)
    atomic_add(shortlist + SHORTLIST_WORDS, words);
}

kernel void join(global const uint *plane, GstClPlaneShape size, global uint *records) {
  FOR_EACH_WORD (x, y, size)
    if (plane[y * size.words + x])
      join_word(plane, size, records, x, y);
}

kernel void accumulate(global const uint *plane, GstClPlaneShape size, global uint *records,
                       global uint *shortlist, global const uint *flags,
                       global const VECTOR(PIXEL) * map) {
  Sums sums = NO_SUMS;
  uint count = 0;
  FOR_EACH_WORD (x, y, size)
    count += add_word(&sums, plane, size, records, flags, map, x, y);
  count_pixels(shortlist, count + flush(&sums, records));
}

kernel void prune(global const uint *plane, GstClPlaneShape size, global uint *records,
                  global uint *shortlist, global uint *flags, uint min_score) {
  uint count = 0;
  FOR_EACH_WORD (x, y, size)
    count -= prune_word(plane, size, records, flags, min_score, y * size.words + x);
  count_pixels(shortlist, count);
}

#define BATCH 8

/* Lists the words that are not empty. A single work-group is
 * bound by the latency of its reads, so it has a batch of them under way at once. */
INLINE void list_words(global const uint *plane, int words, global uint *list, local uint *count) {
  global const uint4 *fours = (global const uint4 *)plane;
  const int items = get_local_size(0), last = words / 4 - 1;
  for (int first = get_local_id(0); first <= last; first += BATCH * items) {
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
    uint entry = atomic_add(count, popcount(found));
    for (; found; found &= found - 1)
      list[entry++] = 4 * (first + lowest(found) / 4 * items) + lowest(found) % 4;
  }
  for (int index = 4 * (last + 1) + get_local_id(0); index < words; index += items)
    if (plane[index])
      list[atomic_inc(count)] = index;
}

/* For a frame with little flagged: a single work-group. */
kernel void all_passes(global const uint *plane, GstClPlaneShape size, global uint *records,
                       global uint *shortlist, global uint *flags, global const VECTOR(PIXEL) * map,
                       uint min_score, GstClRanking ranking) {
  local Tallies tallies;
  if (get_local_id(0) == 0)
    tallies.count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  list_words(plane, size.words * size.rows, word_list(records, size), &tallies.count);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  run_passes(plane, size, records, shortlist, flags, map, min_score, ranking, tallies.count,
             &tallies);
}
