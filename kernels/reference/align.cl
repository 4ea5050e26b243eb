/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a frame is shifted against its reference, by the correlation of the two, which neither
 * a change of light nor a defect misleads as it does a sum of differences. All of it is integer
 * arithmetic, so that every device picks the same shift.
 *
 * A level of a pyramid is its width, height, pitch and the index of its first pixel. Its rows have
 * an APRON of replicated pixels on both sides, so that the search never clamps x. */
#include "common/arithmetic.h"
#include "common/totals.h"
#include "reference/shifts.h"

/* As in gst/vision/reference/align.c. */
#define APRON 128
#define TAPS 13
#define CELL_ROWS 32
enum { CROSS, SUM = TAPS, SQUARES = 2 * TAPS, FRAME_SUM = 3 * TAPS, FRAME_SQUARES, MOMENTS };

#define TILE_MARGIN 12
#define PERFECT 65536
#define FOUR JOIN(PIXEL, 4)

INLINE int row_of(int4 level, int y) {
  return level.w + min(max(y, 0), level.y - 1) * level.z;
}

/* An item copies a patch of SPAN x ROWS pixels to the lowest level. */
kernel void spread(INPUT(in), global PIXEL *pyramid, int4 level) {
  const int2 at = patch_origin();
  if (at.x >= level.z)
    return;
  for (int y = at.y; y < min(at.y + ROWS, level.y); y++)
    *(global VECTOR(PIXEL) *)(pyramid + row_of(level, y) + at.x - APRON) =
        CONVERT(PIXEL)(load(FRAME(in), at.x - APRON, y));
}

/* An item makes four pixels in a row, each the rounded mean of 4x4 on the level below. */
kernel void shrink(global PIXEL *pyramid, int4 below, int4 level) {
  const int x = 4 * get_global_id(0) - APRON, y = get_global_id(1);
  if (x + APRON >= level.z || y >= level.y)
    return;
  const int4 columns = clamp(x + (int4)(0, 1, 2, 3), (int4)0, (int4)(level.x - 1));
  int16 sums = 0;
  for (int row = 4 * y; row < 4 * y + 4; row++) {
    global const FOUR *fours = (global const void *)(pyramid + row_of(below, row));
    sums += (int16)(convert_int4(fours[columns.x]), convert_int4(fours[columns.y]),
                    convert_int4(fours[columns.z]), convert_int4(fours[columns.w]));
  }
  const int8 pairs = sums.even + sums.odd;
  *(global FOUR *)(pyramid + row_of(level, y) + x) =
      JOIN(convert_, FOUR)((pairs.even + pairs.odd + 8) >> 4);
}

/* A search tries every shift within `radius` of `zoom` times the whole frame's shift so far, in
 * each of n x n windows. The whole frame's window leaves out the border that
 * a shift up to `limit` would pair with nothing. */
typedef struct {
  int radius, side, n, limit;
  int2 centre;
} Search;

INLINE Search search_of(int4 settings, global const int2 *shifts) {
  const int2 limit = settings.z;
  const int2 centre = settings.y ? clamp(shifts[0] * settings.y, -limit, limit) : (int2)0;
  return (Search){settings.x, 2 * settings.x + 1, settings.w, settings.z, centre};
}

/* Left, top, width and height. */
INLINE int4 window_of(Search search, int4 level, int index) {
  int2 start = min((int2)search.limit, level.xy / 4), end = level.xy - start;
  if (search.n > 1) {
    const int2 tile = (int2)(index % search.n, index / search.n);
    start = max(tile * level.xy / search.n - TILE_MARGIN, (int2)0);
    end = min((tile + 1) * level.xy / search.n + TILE_MARGIN, level.xy);
  }
  return (int4)(start, end - start);
}

/* A CPU keeps sums of products in vectors. A GPU has not the registers for that. */
#if SERIAL
typedef square_span Products;
#define PRODUCTS(a, b) product(a, b)
#define TOTAL(products) total_of(products)
#else
typedef SQUARE Products;
#define PRODUCTS(a, b) (BITS == 8 ? (uint)sum_of((a) * (b)) : (SQUARE)total_of(product(a, b)))
#define TOTAL(products) (products)
#endif

#define TAP_SPANS ((SPAN + TAPS - 2) / SPAN + 1)

/* Adds the moments of a cell, `width` <= SPAN pixels by `rows`, for TAPS shifts side by side. These
 * share their loads, and their sums of the reference are windows over the same column sums. */
INLINE void add_cell(global const PIXEL *frame, global const PIXEL *reference, int4 level, int2 at,
                     int2 shift, int width, int rows, local ulong *moments) {
  Products cross[TAPS] = {0}, frame_squares = 0;
  span frame_sum = 0, sums[TAP_SPANS] = {0};
  square_span squares[TAP_SPANS] = {0};
  for (int y = at.y; y < at.y + rows; y++) {
    const span pixels = CONVERT(int)(VLOAD(0, frame + row_of(level, y) + at.x)) & LANES < width;
    global const PIXEL *row = reference + row_of(level, y - shift.y) + at.x - shift.x;
    frame_sum += pixels;
    frame_squares += PRODUCTS(pixels, pixels);
#pragma unroll
    for (int i = 0; i < TAPS; i++)
      cross[i] += PRODUCTS(pixels, CONVERT(int)(VLOAD(0, row + i)));
#pragma unroll
    for (int i = 0; i < TAP_SPANS; i++) {
      const span tap = CONVERT(int)(VLOAD(i, row));
      sums[i] += tap;
      squares[i] += squared(tap);
    }
  }

  int column_sums[TAP_SPANS * SPAN];
  SQUARE column_squares[TAP_SPANS * SPAN];
#pragma unroll
  for (int i = 0; i < TAP_SPANS; i++) {
    VSTORE(sums[i], i, column_sums);
    VSTORE(squares[i], i, column_squares);
  }
  moments[FRAME_SUM] += sum_of(frame_sum);
  moments[FRAME_SQUARES] += TOTAL(frame_squares);
#pragma unroll
  for (int i = 0; i < TAPS; i++) {
    moments[CROSS + i] += TOTAL(cross[i]);
    moments[SUM + i] += sum_of(VLOAD(0, column_sums + i) & LANES < width);
    moments[SQUARES + i] += total_of(VLOAD(0, column_squares + i) & CONVERT(SQUARE)(LANES < width));
  }
}

/* A row of work-groups does TAPS shifts side by side in one window, the greatest first. Its items
 * share out the window's cells, neighbours side by side. */
kernel void correlate(global const PIXEL *frame, global const PIXEL *reference, int4 level,
                      int4 settings, global const int2 *shifts, global uint *totals,
                      local ulong *table) {
  const Search search = search_of(settings, shifts);
  const int blocks = (search.side + TAPS - 1) / TAPS, line = get_group_id(1);
  const int2 shift = search.centre - search.radius +
                     (int2)(line % blocks * TAPS + TAPS - 1, line / blocks % search.side);
  const int4 window = window_of(search, level, line / blocks / search.side);

  local ulong *moments = SHARES(table, MOMENTS);
  for (int i = 0; i < MOMENTS; i++)
    moments[i] = 0;
  const int across = (window.z + SPAN - 1) / SPAN, down = (window.w + CELL_ROWS - 1) / CELL_ROWS;
  for (int cell = get_global_id(0); cell < across * down; cell += get_global_size(0)) {
    const int x = cell % across * SPAN, row = cell / across * CELL_ROWS;
    add_cell(frame, reference, level, window.xy + (int2)(x, row), shift, window.z - x,
             min(window.w - row, CELL_ROWS), moments);
  }
  add_shares(totals + 2 * MOMENTS * line, table, MOMENTS);
}

/* products - floor(a * b / n), where a * b may not fit 64 bits. */
INLINE long comoment(ulong products, ulong a, ulong b, ulong n) {
  return products - (a / n * b + a % n * (b / n) + a % n * (b % n) / n);
}

/* The square of the correlation, from 0 to PERFECT. */
INLINE uint likeness(global const uint *totals, int tap, ulong n) {
  const ulong f = total_at(totals, FRAME_SUM), r = total_at(totals, SUM + tap);
  long frame = comoment(total_at(totals, FRAME_SQUARES), f, f, n);
  long reference = comoment(total_at(totals, SQUARES + tap), r, r, n);
  long both = comoment(total_at(totals, CROSS + tap), f, r, n);
  const int excess = max(33 - (int)clz(max(frame, reference)), 0);
  frame >>= excess;
  reference >>= excess;
  both >>= excess;
  if (frame <= 0 || reference <= 0 || both <= 0)
    return 0;
  return min((both * both / reference << 16) / frame, (long)PERFECT);
}

/* A work-group picks one window's shift, and zeroes its totals for the next search. A shift has to
 * earn its distance from the centre, so that plain or striped windows stay there. A tile has few
 * pixels to go by, so it pays more, and moves only for a good likeness. */
kernel void choose(int4 level, int4 settings, global int2 *shifts, global uint *totals,
                   local ulong *bests) {
  const Search search = search_of(settings, shifts);
  const int blocks = (search.side + TAPS - 1) / TAPS, words = 2 * MOMENTS * blocks * search.side;
  const int4 window = window_of(search, level, get_group_id(0));
  const bool tile = search.n > 1;
  totals += get_group_id(0) * words;

  ulong best = ULONG_MAX;
  for (int i = get_local_id(0); i < search.side * search.side; i += get_local_size(0)) {
    const int2 place = (int2)(i % search.side, i / search.side);
    const uint2 away = abs(place - search.radius),
                whole = abs(search.centre + place - search.radius);
    const uint distance = away.x + away.y;
    const uint alike = likeness(totals + 2 * MOMENTS * (place.y * blocks + place.x / TAPS),
                                TAPS - 1 - place.x % TAPS, (ulong)window.z * window.w);
    const uint unlike = PERFECT - alike;
    const uint cost =
        (tile ? 32 : 64) * (unlike + (tile ? 256 : 16) * distance) + min(alike, unlike) * distance;
    if (distance == 0 ||
        (tile ? alike >= PERFECT / 4 : alike > 0 && max(whole.x, whole.y) <= search.limit))
      best = min(best, upsample(cost, distance << 16 | i));
  }
  bests[get_local_id(0)] = best;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (int i = get_local_id(0); i < words; i += get_local_size(0))
    totals[i] = 0;
  if (get_local_id(0) == 0) {
    for (int i = 1; i < get_local_size(0); i++)
      best = min(best, bests[i]);
    const int index = best & 0xFFFF;
    shifts[tile + get_group_id(0)] =
        search.centre + (int2)(index % search.side, index / search.side) - search.radius;
  }
}
