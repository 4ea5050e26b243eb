/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The coarse half of a search: the pyramid, every pose at every position of its top, and the choice
 * of the best positions. Edges are compared by direction alone, so light does not matter, and a
 * covered part loses only the share that is covered. */
#include "common/plane.h"
#include "locate/pyramid.h"

#if SERIAL

/* [1 4 6 4 1] along a row, at x, x + 2 and so on. */
INLINE span halve_row(PYRAMID_INPUT, GstClLocateLevel from, int x, int y) {
  span sum = 0;
#pragma unroll
  for (int i = 0; i < 3; i++) {
    const span left = level_span(PYRAMID, from, x + 2 * i - 2, y);
    const span right = level_span(PYRAMID, from, x + 2 * i - 2 + SPAN, y);
    sum += (span)(left.even, right.even) * (i == 1 ? 6 : 1);
    if (i < 2)
      sum += (span)(left.odd, right.odd) * 4;
  }
  return sum;
}

/* An item makes a patch of the next level, going down so that it filters each row once. */
kernel void halve(INPUT(in), global ushort *pyramid, GstClLocateLevel from, GstClLocateLevel to) {
  const int2 at = patch_origin();
  if (at.x >= to.width || at.y >= to.height)
    return;
  span first = 0, second = 0, third = 0, fourth = 0;
  for (int row = -4; row < 2 * min(ROWS, to.height - at.y) - 1; row++) {
    const span fifth = halve_row(PYRAMID, from, 2 * at.x, 2 * at.y + row + 2);
    if (row >= 0 && row % 2 == 0)
      *(global VECTOR(ushort) *)(pyramid + to.start + (at.y + row / 2) * to.pitch + at.x) =
          CONVERT(ushort)((first + 4 * (second + fourth) + 6 * third + fifth + 128) >> 8);
    first = second, second = third, third = fourth, fourth = fifth;
  }
}

#else

/* An item makes one pixel: the upper levels are too small to fill a GPU with patches. */
kernel void halve(INPUT(in), global ushort *pyramid, GstClLocateLevel from, GstClLocateLevel to) {
  const int x = get_global_id(0), y = get_global_id(1), taps[] = {1, 4, 6, 4, 1};
  if (x >= to.width || y >= to.height)
    return;
  int sum = 128;
#pragma unroll
  for (int i = 0; i < 25; i++)
    sum += taps[i % 5] * taps[i / 5] *
           level_pixel(PYRAMID, from, 2 * x + i % 5 - 2, 2 * y + i / 5 - 2);
  pyramid[to.start + y * to.pitch + x] = sum >> 8;
}

#endif

/* An item makes one span of the field: the top level's gradients as x + (y << 16), all of one
 * length unless they are faint. It also clears what the next kernels add to. */
kernel void find_directions(PYRAMID_INPUT, GstClLocateLevel top, GstClLocateScan scan,
                            global int *field, global int *best, global int *peak_count) {
  const int x = get_global_id(0) * SPAN, y = get_global_id(1);
  if (x >= scan.width || y >= scan.height)
    return;
  if (x == 0 && y == 0)
    *peak_count = 0;

  span across = 0, down = 0;
  for (int row = -1; row <= 1; row++)
    for (int column = -1; column <= 1; column++) {
      const span pixels = level_span(PYRAMID, top, x + column, y + row);
      across += pixels * (column * (row ? 1 : 4));
      down += pixels * (row * (column ? 1 : 4));
    }
  const float_span gx = CONVERT(float)(across), gy = CONVERT(float)(down);
  const float_span length = max(ROOT(gx * gx + gy * gy), (float_span)(scan.faintest * 12 * 65535));
  const float_span unit = (float)GST_CL_LOCATE_FIELD_UNIT / length;
  const span directions = nearest(gx * unit + 32) - 32 + (nearest(gy * unit + 32) - 32) * 65536;
  const int at = scan.start + y * scan.pitch + x;
  *(global span *)(field + at) = directions & (x + LANES < scan.width);
  *(global span *)(best + at) = 0;
}

/* A GPU's items read side by side if each has one column. */
#if SERIAL
#define COLUMNS SPAN
typedef span columns;
#define LOAD_COLUMNS(pointer) IN_A_ROW(int, SPAN, pointer)
#else
#define COLUMNS 1
typedef int columns;
#define LOAD_COLUMNS(pointer) (*(pointer))
#endif

/* An item tries some of the poses on a few rows of positions, and leaves (sum << 16) + pose of the
 * best. The high half of a direction times a probe's is their dot product, so a probe costs one
 * multiplication. */
kernel void scan_poses(global const int *field, global const GstClLocateProbe *probes,
                       GstClLocateScan scan, global int *best) {
  const int bands = (scan.height - 1) / GST_CL_LOCATE_SCAN_ROWS + 1;
  const int x = get_global_id(0) * COLUMNS, y = get_global_id(1) % bands * GST_CL_LOCATE_SCAN_ROWS;
  const int first = get_global_id(1) / bands * scan.poses_an_item;
  if (x >= scan.width)
    return;

  const int at = scan.start + y * scan.pitch + x;
  columns most[GST_CL_LOCATE_SCAN_ROWS] = {0};
  for (int pose = first; pose < min(first + scan.poses_an_item, scan.poses); pose++) {
    columns sums[GST_CL_LOCATE_SCAN_ROWS] = {0};
#pragma unroll 4
    for (int i = 0; i < scan.probes; i++) {
      const GstClLocateProbe probe = probes[pose * scan.probes + i];
#pragma unroll
      for (int row = 0; row < GST_CL_LOCATE_SCAN_ROWS; row++)
        sums[row] += LOAD_COLUMNS(field + at + row * scan.pitch + probe.offset) * probe.direction;
    }
#pragma unroll
    for (int row = 0; row < GST_CL_LOCATE_SCAN_ROWS; row++)
      most[row] = max(most[row], (sums[row] & ~0xFFFF) | pose);
  }

#pragma unroll
  for (int row = 0; row < GST_CL_LOCATE_SCAN_ROWS; row++) {
    const union {
      columns all;
      int each[COLUMNS];
    } found = {most[row]};
    for (int i = 0; i < min(COLUMNS, scan.width - x) && y + row < scan.height; i++)
      if (found.each[i] >> 16 >= scan.least)
        atomic_max(best + at + row * scan.pitch + i, found.each[i]);
  }
}

/* An item lists the positions in one span that beat their eight neighbours, as (best << 32) +
 * position. Of equals the first wins, so at most one position in each two by two is listed. */
kernel void list_peaks(global const int *best, GstClLocateScan scan, global ulong *peaks,
                       global int *peak_count) {
  const int x = get_global_id(0) * SPAN, y = get_global_id(1);
  if (x >= scan.width || y >= scan.height)
    return;
  const int at = scan.start + y * scan.pitch + x;
  const span here = *(global const span *)(best + at);
  span wins = here > 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int step = i < 3 ? scan.pitch + i - 1 : 1;
    wins &= here > IN_A_ROW(int, SPAN, best + at - step);
    wins &= here >= IN_A_ROW(int, SPAN, best + at + step);
  }
  for (uint bits = bits_of(wins); bits; bits &= bits - 1) {
    const int position = at + lowest(bits);
    peaks[atomic_inc(peak_count)] = upsample((uint)best[position], (uint)position);
  }
}

/* One work-group keeps the greatest peaks, in no order, and fills up with zeros. It finds the least
 * of them six bits at a time, so that the choice does not depend on the order of the list. */
kernel void choose_peaks(global const ulong *peaks, global const int *peak_count,
                         GstClLocateScan scan, global ulong *chosen) {
  local int tallies[64], taken;
  const int item = get_local_id(0), items = get_local_size(0), count = *peak_count;
  ulong least = 0;
  int spare = count - scan.candidates;
  for (int shift = 60; shift >= 0 && spare > 0; shift -= 6) {
    for (int i = item; i < 64; i += items)
      tallies[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < count; i += items)
      if ((peaks[i] ^ least) >> shift < 64)
        atomic_inc(tallies + (peaks[i] >> shift & 63));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int digit = 0; tallies[digit] <= spare; digit++, least += 1ul << shift)
      spare -= tallies[digit];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (item == 0)
    taken = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = item; i < count; i += items)
    if (peaks[i] >= least)
      chosen[atomic_inc(&taken)] = peaks[i];
  for (int i = count + item; i < scan.candidates; i += items)
    chosen[i] = 0;
}
