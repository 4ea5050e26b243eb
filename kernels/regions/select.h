/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies the best records to a shortlist. One work-group does it all, so that it can go round for
 * as long as the records need without asking the host. */
#include "common/spans.h"
#include "regions/params.h"

#define BINS 128

typedef struct {
  uint bins[BINS];
  uint count;
} Tallies;

INLINE ulong key_at(global const uint *records, GstClRanking ranking, uint index) {
  records += (size_t)index * ranking.words;
  return upsample(records[0], records[1]);
}

#if SERIAL
#define TALLY(pointer) ((*(pointer))++)
#else
#define TALLY(pointer) atomic_inc(pointer)
#endif

/* Copies as many of the records from `low` up as fit, and returns how many there are. */
INLINE uint copy_records(global const uint *records, uint count, GstClRanking ranking, ulong low,
                         global uint *shortlist, local Tallies *tallies) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    tallies->count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) {
    const ulong key = key_at(records, ranking, i);
    if (key > ranking.high)
      atomic_max(shortlist + SHORTLIST_ABOVE, (uint)(key >> 32));
    const uint slot = key >= low && key <= ranking.high ? TALLY(&tallies->count) : UINT_MAX;
    for (uint word = 0; slot < ranking.capacity && word < ranking.words; word++)
      shortlist[SHORTLIST_HEADER + (size_t)slot * ranking.words + word] =
          records[(size_t)i * ranking.words + word];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return tallies->count;
}

/* Counts the keys from low to high by (key - low) >> shift. */
INLINE void count_keys(global const uint *records, uint count, GstClRanking ranking, ulong low,
                       ulong high, int shift, local Tallies *tallies) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < BINS; i += get_local_size(0))
    tallies->bins[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) {
    const ulong key = key_at(records, ranking, i);
    if (key >= low && key <= high)
      TALLY(tallies->bins + ((key - low) >> shift));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

/* Raises the lowest key until the records from there up are enough for the limit and fit the list.
 * Each round narrows the range to the bin that holds the last record to keep. */
INLINE ulong lowest_key(global const uint *records, uint count, GstClRanking ranking,
                        local Tallies *tallies) {
  ulong low = ranking.low, high = ranking.high;
  uint above = 0;
  bool found;
  do {
    const int shift = max(64 - (int)clz(high - low) - 7, 0);
    count_keys(records, count, ranking, low, high, shift, tallies);
    ulong bin = (high - low) >> shift;
    while (bin > 0 && above + tallies->bins[bin] < ranking.limit)
      above += tallies->bins[bin--];
    low += bin << shift;
    high = low + min(high - low, (1UL << shift) - 1);
    found = above + tallies->bins[bin] <= ranking.capacity || shift == 0;
  } while (!found);
  return low;
}

/* The whole group calls it, once all records are complete. */
INLINE void select_records(global const uint *records, GstClRanking ranking, global uint *shortlist,
                           local Tallies *tallies) {
  const uint count = shortlist[SHORTLIST_RECORDS];
  const uint in_range = copy_records(records, count, ranking, ranking.low, shortlist, tallies);
  uint listed = in_range;
  if (in_range > ranking.capacity)
    listed = copy_records(records, count, ranking, lowest_key(records, count, ranking, tallies),
                          shortlist, tallies);
  if (get_local_id(0) == 0) {
    shortlist[SHORTLIST_IN_RANGE] = in_range;
    shortlist[SHORTLIST_LISTED] = min(listed, ranking.capacity);
  }
}
