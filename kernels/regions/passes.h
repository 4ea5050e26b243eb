/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Most frames have little flagged, and a launch costs the host more than a pass of components.h
 * then costs the device. So one work-group runs all passes on a list of the words that are not
 * empty. */
#include "regions/components.h"
#include "regions/select.h"

/* The list follows the labels. */
INLINE global uint *word_list(global uint *records, GstClPlaneShape size) {
  return LABELS(records, size) + (size_t)16 * size.words * size.rows;
}

/* The whole group calls it, once the list has its `length` words. It selects the best records too.
 */
INLINE void run_passes(global const uint *plane, GstClPlaneShape size, global uint *records,
                       global uint *shortlist, global uint *flags, global const VECTOR(PIXEL) * map,
                       uint min_score, GstClRanking ranking, int length, local Tallies *tallies) {
  global const uint *list = word_list(records, size);
  const int item = get_local_id(0), items = get_local_size(0);
  if (item == 0)
    shortlist[SHORTLIST_WORDS] = length;

  for (int i = item; i < length; i += items)
    seed_word(plane, size, records, shortlist, list[i] % size.words, list[i] / size.words);
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = item; i < length; i += items)
    join_word(plane, size, records, list[i] % size.words, list[i] / size.words);
  barrier(CLK_GLOBAL_MEM_FENCE);

  Sums sums = NO_SUMS;
  uint count = 0;
  for (int i = item; i < length; i += items)
    count += add_word(&sums, plane, size, records, flags, map, list[i] % size.words,
                      list[i] / size.words);
  count += flush(&sums, records);
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = item; min_score && i < length; i += items)
    count -= prune_word(plane, size, records, flags, min_score, list[i]);
  count_pixels(shortlist, count);
  barrier(CLK_GLOBAL_MEM_FENCE);
  select_records(records, ranking, shortlist, tallies);
}
