/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 64-bit totals that many work-groups add to. Each is two words, the low one first, because
 * OpenCL 1.2 promises only 32-bit atomics. */
#include "common/pixels.h"

INLINE void add_wide(global uint *words, ulong value) {
  const uint carry = ((ulong)atomic_add(words, (uint)value) + value) >> 32;
  if (carry)
    atomic_add(words + 1, carry);
}

INLINE ulong total_at(global const uint *totals, int index) {
  return upsample(totals[2 * index + 1], totals[2 * index]);
}

/* This item's share of a total, in a local table that has a row of `count` for each item. */
#define SHARES(table, count) ((table) + get_local_id(0) * (count))

/* Adds up the table's columns. The whole group calls it, once all shares are written. */
INLINE void add_shares(global uint *totals, local const ulong *table, int count) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int column = get_local_id(0); column < count; column += get_local_size(0)) {
    ulong sum = 0;
    for (int item = 0; item < get_local_size(0); item++)
      sum += table[item * count + column];
    if (sum)
      add_wide(totals + 2 * column, sum);
  }
}
