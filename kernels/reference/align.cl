/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a frame is shifted against its reference, by the correlation of the two, which neither
 * a change of light nor a defect misleads as it does a sum of differences. All of it is integer
 * arithmetic, so that every device picks the same shift.
 *
 * A level's rows have an APRON of replicated pixels on both sides, so that the search never clamps
 * x. Colour is aligned by its luma. */
#include "common/arithmetic.h"
#include "common/totals.h"
#include "reference/moments.h"
#include "reference/shifts.h"

#define APRON GST_CL_APRON
#define TAPS GST_CL_TAPS
enum { CROSS, SUM = TAPS, SQUARES = 2 * TAPS, FRAME_SUM = 3 * TAPS, FRAME_SQUARES, MOMENTS };

#define TILE_MARGIN 12
#define PERFECT 65536
#define EVIDENCE 256
#define FOUR JOIN(PIXEL, 4)

INLINE int row_of(GstClLevel level, int y) {
  return level.first + min(max(y, 0), level.height - 1) * level.pitch;
}

/* An item copies a patch of SPAN x ROWS pixels to the lowest level. */
kernel void spread(INPUTS(in), global PIXEL *pyramid, GstClLevel level) {
  const int2 at = patch_origin();
  if (at.x >= level.pitch)
    return;
  for (int y = at.y; y < min(at.y + ROWS, level.height); y++)
    *(global VECTOR(PIXEL) *)(pyramid + row_of(level, y) + at.x - APRON) =
        CONVERT(PIXEL)(load_grey(FRAMES(in), at.x - APRON, y));
}

/* An item makes four pixels in a row, each the rounded mean of 4x4 on the level below. */
kernel void shrink(global PIXEL *pyramid, GstClLevel below, GstClLevel level) {
  const int x = 4 * get_global_id(0) - APRON, y = get_global_id(1);
  if (x + APRON >= level.pitch || y >= level.height)
    return;
  const int4 columns = clamp(x + (int4)(0, 1, 2, 3), (int4)0, (int4)(level.width - 1));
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

INLINE int2 centre_of(GstClShiftSearch search, global const int2 *shifts) {
  const int2 limit = search.limit;
  return search.zoom ? clamp(shifts[0] * search.zoom, -limit, limit) : (int2)0;
}

/* A line is TAPS shifts side by side. These many make a row of shifts. */
INLINE int lines_across(GstClShiftSearch search) {
  return (2 * search.radius + TAPS) / TAPS;
}

typedef struct {
  int2 start;
  int width, rows; /* that are looked at */
} Window;

/* The whole frame's window leaves out the border
 * that a shift up to the limit would pair with nothing. */
INLINE Window window_of(GstClShiftSearch search, GstClLevel level, int index) {
  const int2 size = (int2)(level.width, level.height);
  int2 start = min((int2)search.limit, size / 4), end = size - start;
  if (search.tiles > 1) {
    const int2 tile = (int2)(index % search.tiles, index / search.tiles);
    start = max(tile * size / search.tiles - TILE_MARGIN, (int2)0);
    end = min((tile + 1) * size / search.tiles + TILE_MARGIN, size);
  }
  return (Window){start, end.x - start.x, (end.y - start.y - 1) / search.row_step + 1};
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

/* Adds the moments of a block, `width` <= SPAN pixels by `rows`, for TAPS shifts side by side.
 * These share their loads, and their sums of the reference are windows over the same column sums.
 */
INLINE void add_block(global const PIXEL *frame, global const PIXEL *reference, GstClLevel level,
                      int2 at, int2 shift, int width, int rows, int row_step,
                      local ulong *moments) {
  Products cross[TAPS] = {0}, frame_squares = 0;
  span frame_sum = 0, sums[TAP_SPANS] = {0};
  square_span squares[TAP_SPANS] = {0};
  for (int y = at.y; y < at.y + rows * row_step; y += row_step) {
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
    int sum = 0;
    ulong square = 0;
#pragma unroll
    for (int j = 0; j < SPAN; j++) {
      sum += j < width ? column_sums[i + j] : 0;
      square += j < width ? column_squares[i + j] : 0;
    }
    moments[SUM + i] += sum;
    moments[SQUARES + i] += square;
  }
}

/* A row of work-groups does a line in one window, the greatest shift first. Its items share out the
 * window's blocks, neighbours side by side. The last search has a further line, from no shift. */
kernel void correlate(global const PIXEL *frame, global const PIXEL *reference, GstClLevel level,
                      GstClShiftSearch search, global const int2 *shifts, global uint *totals,
                      local ulong *table) {
  const int side = 2 * search.radius + 1, blocks = lines_across(search), line = get_group_id(1);
  int2 shift = centre_of(search, shifts) - search.radius +
               (int2)(line % blocks * TAPS + TAPS - 1, line / blocks % side);
  if (search.last && line == blocks * side)
    shift = 0;
  const Window window = window_of(search, level, line / blocks / side);

  local ulong *moments = SHARES(table, MOMENTS);
  for (int i = 0; i < MOMENTS; i++)
    moments[i] = 0;
  const int across = (window.width + SPAN - 1) / SPAN,
            down = (window.rows - 1) / search.block_rows + 1;
  for (int block = get_global_id(0); block < across * down; block += get_global_size(0)) {
    const int x = block % across * SPAN, row = block / across * search.block_rows;
    add_block(frame, reference, level, window.start + (int2)(x, row * search.row_step), shift,
              window.width - x, min(window.rows - row, search.block_rows), search.row_step,
              moments);
  }
  add_shares(totals + 2 * MOMENTS * line, table, MOMENTS);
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

/* The same for shift `index` of a search's square. */
INLINE uint likeness_at(global const uint *totals, GstClShiftSearch search, int index, ulong n) {
  const int side = 2 * search.radius + 1, x = index % side;
  return likeness(totals + 2 * MOMENTS * (index / side * lines_across(search) + x / TAPS),
                  TAPS - 1 - x % TAPS, n);
}

/* Whether a shift explains more of the frame than its rival by EVIDENCE times the variance of what
 * is left. The best of all shifts between two frames of white noise gains about 10. */
INLINE bool is_evident(uint alike, uint rival, ulong n) {
  return alike > rival && (alike - rival) * n > (ulong)EVIDENCE * (PERFECT - alike);
}

/* A work-group picks one window's shift, and zeroes its totals for the next search. A shift has to
 * earn its distance from the centre, so that plain or striped windows stay there. A tile has few
 * pixels to go by, so it pays more, and moves only for a good likeness. `bests` holds each item's
 * best within the limit, and past it. */
kernel void choose(GstClLevel level, GstClShiftSearch search, global int2 *shifts,
                   global uint *totals, local ulong2 *bests) {
  const int side = 2 * search.radius + 1, lines = lines_across(search) * side;
  const int2 centre = centre_of(search, shifts);
  const Window window = window_of(search, level, get_group_id(0));
  const ulong n = (ulong)window.width * window.rows;
  const bool tile = search.tiles > 1;
  totals += get_group_id(0) * 2 * MOMENTS * lines;

  ulong within = ULONG_MAX, past = ULONG_MAX;
  for (int i = get_local_id(0); i < side * side; i += get_local_size(0)) {
    const int2 step = (int2)(i % side, i / side) - search.radius;
    const uint2 away = abs(step), whole = abs(centre + step);
    const uint distance = away.x + away.y;
    const uint alike = likeness_at(totals, search, i, n), unlike = PERFECT - alike;
    const uint cost =
        (tile ? 32 : 64) * (unlike + (tile ? 256 : 16) * distance) + min(alike, unlike) * distance;
    const ulong key = upsample(cost, distance << 16 | i);
    if (!tile && max(whole.x, whole.y) > search.limit)
      past = min(past, key);
    else if (distance == 0 || alike >= (tile ? PERFECT / 4 : 1))
      within = min(within, key);
  }
  bests[get_local_id(0)] = (ulong2)(within, past);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  if (get_local_id(0) == 0) {
    for (int i = 1; i < get_local_size(0); i++) {
      within = min(within, bests[i].x);
      past = min(past, bests[i].y);
    }
    const int index = within & 0xFFFF;
    int2 shift = centre + (int2)(index % side, index / side) - search.radius;
    if (search.last) {
      const uint alike = likeness_at(totals, search, index, n);
      const uint unmoved = likeness(totals + 2 * MOMENTS * lines, 0, n);
      const int exceeded =
          past < within &&
          is_evident(likeness_at(totals, search, past & 0xFFFF, n), max(alike, unmoved), n);
      shifts[1] = (int2)(exceeded, 0);
      if (!is_evident(alike, unmoved, n))
        shift = 0;
    }
    shifts[tile ? FIRST_TILE + get_group_id(0) : 0] = shift;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = get_local_id(0); i < 2 * MOMENTS * (lines + search.last); i += get_local_size(0))
    totals[i] = 0;
}
