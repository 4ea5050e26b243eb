/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The extremes of a frame, where they are, and its sums. An extreme is kept as a key that is
 * greater the further out it is, and never 0, so that both ends are maxima that start at 0. */
#include "common/arithmetic.h"
#include "common/plane.h"
#include "common/totals.h"

/* As in gst/elements/minmax.c. The totals take two words each; the locations follow them. */
enum { COUNT, SUM, SQUARES, TOTALS };
enum { KEYS = 2 * TOTALS, COUNTS = KEYS + 2, LOCATIONS = COUNTS + 2 };

INLINE span keys_of(span pixels, span inspected, int end) {
  return ((end ? pixels : WHITE - pixels) + 1) & inspected;
}

/* A work-group reads a row once, and leaves the row's two keys and how often each occurs. */
kernel void measure_rows(INPUT(in), global const span_bits *area, global int4 *rows,
                         global uint *board, local ulong *table) {
  local int row[2], tallies[2];
  const int y = get_group_id(1);
  if (get_local_id(0) == 0)
    row[0] = row[1] = tallies[0] = tallies[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  span best[2] = {0, 0}, counts[2] = {0, 0}, sum = 0;
  square_span squares = 0;
  uint count = 0;
  for (int x = get_local_id(0) * SPAN; x < in_size.x; x += get_local_size(0) * SPAN) {
    const uint bits = area[span_index(in_size.x, x, y)];
    const span inspected = lanes_of(bits), pixels = load(FRAME(in), x, y) & inspected;
    count += popcount(bits);
    sum += pixels;
    squares += squared(pixels);
#pragma unroll
    for (int end = 0; end < 2; end++) {
      const span keys = keys_of(pixels, inspected, end);
      counts[end] &= keys <= best[end];
      best[end] = max(best[end], keys);
      counts[end] += 1 - min(best[end] - keys, (span)1);
    }
  }

  atomic_max(row, max_of(best[0]));
  atomic_max(row + 1, max_of(best[1]));
  local ulong *shares = SHARES(table, TOTALS);
  shares[COUNT] = count;
  shares[SUM] = sum_of(sum);
  shares[SQUARES] = total_of(squares);
  add_shares(board, table, TOTALS);

#pragma unroll
  for (int end = 0; end < 2; end++) {
    const int found = sum_of(counts[end] & best[end] == row[end]);
    if (found)
      atomic_add(tallies + end, found);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    rows[y] = (int4)(row[0], row[1], tallies[0], tallies[1]);
    atomic_max(board + KEYS, row[0]);
    atomic_max(board + KEYS + 1, row[1]);
  }
}

/* Returns the sum of the earlier items' values, and of all. The whole group calls it. */
INLINE int2 sum_across_group(int value, local int *values) {
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  int2 sums = 0;
  for (int i = 0; i < get_local_size(0); i++)
    sums += (int2)(i < get_local_id(0) ? values[i] : 0, values[i]);
  return sums;
}

/* A work-group for each end and row. Only the rows that hold one of the first `limit` extremes are
 * read again: each item counts them in its stretch of the row, then writes them in their places. */
kernel void locate(INPUT(in), global const span_bits *area, global const int *rows,
                   global uint *board, int limit, local int *values) {
  const int end = get_group_id(0), y = get_group_id(1), item = get_local_id(0);
  const int key = board[KEYS + end];
  if (!key || rows[4 * y + end] != key)
    return;
  if (item == 0)
    atomic_add(board + COUNTS + end, rows[4 * y + 2 + end]);

  int above = 0;
  for (int row = item; row < y && above < limit; row += get_local_size(0))
    above += rows[4 * row + end] == key ? rows[4 * row + 2 + end] : 0;
  above = sum_across_group(above, values).y;

  const int length = ((in_size.x - 1) / SPAN / get_local_size(0) + 1) * SPAN;
  const int start = item * length, stop = above < limit ? min(start + length, in_size.x) : 0;
#define EXTREMES_AT(x)                                                                             \
  bits_of(keys_of(load(FRAME(in), x, y), lanes_of(area[span_index(in_size.x, x, y)]), end) == key)
  int found = 0;
  for (int x = start; x < stop; x += SPAN)
    found += popcount(EXTREMES_AT(x));
  int place = above + sum_across_group(found, values).x;
  for (int x = start; found && x < stop && place < limit; x += SPAN)
    for (uint bits = EXTREMES_AT(x); bits && place < limit; bits &= bits - 1)
      board[LOCATIONS + end * limit + place++] = y << 16 | (x + lowest(bits));
}

/* An item maps ROWS spans from min..max onto 0..255, rounded. */
kernel void stretch(INPUT(in), OUTPUT(out), global const uint *board) {
  const int least = WHITE + 1 - board[KEYS], range = max((int)board[KEYS + 1] - 1 - least, 0);
  FOR_EACH_SPAN (x, y, in_size) {
    const span level = clamp(load(FRAME(in), x, y) - least, (span)0, (span)range);
    store(FRAME(out), x, y, divide_by(255 * level + range / 2, max(range, 1)));
  }
}
