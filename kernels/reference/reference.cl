/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the frames that difference.cl compares with. An item does ROWS spans. */
#include "common/arithmetic.h"
#include "reference/shifts.h"

kernel void copy(INPUTS(in), OUTPUTS(out)) {
  FOR_EACH_SPAN (x, y, in_size)
    FOR_EACH_PLANE(plane)
  store_plane(FRAMES(out), plane, x, y, load_plane(FRAMES(in), plane, x, y));
}

/* What is learned: every pixel's sum of squares, then every pixel's sum. Each is plane after plane,
 * with no padding. */
#define SUMS(squares, size) ((global uint *)((squares) + (size_t)(size).x * (size).y * PLANES))

kernel void learn(INPUTS(in), global const int2 *shifts, int n, global ulong *squares, int first) {
  const int2 at = patch_origin();
  if (outside(at, in_size))
    return;
  global uint *sums = SUMS(squares, in_size);
  const int2 tiles = tiles_under(at.x, in_size.x, n);
  FOR_EACH_PLANE(plane)
  for (int y = at.y; y < min(at.y + ROWS, in_size.y); y++) {
    int pixels[SPAN];
    VSTORE(load_shifted(FRAMES(in), plane, at.x, y, shifts, n, tiles, 1).pixels, 0, pixels);
    for (int i = 0; i < min(SPAN, in_size.x - at.x); i++) {
      const size_t index = ((size_t)plane * in_size.y + y) * in_size.x + at.x + i;
      sums[index] = (first ? 0 : sums[index]) + pixels[i];
      squares[index] = (first ? 0 : squares[index]) + (ulong)pixels[i] * pixels[i];
    }
  }
}

/* Whether |value - mean| <= hundredths / 100 x the standard deviation. Squared and multiplied out,
 * the two sides take up to 90 bits. */
INLINE bool in_band(int value, uint sum, ulong scatter, int frames, int hundredths) {
  const ulong distance = 100 * abs((long)value * frames - (long)sum);
  const ulong factor = hundredths * hundredths;
  const ulong left = mul_hi(distance, distance), right = mul_hi(factor, scatter);
  return left != right ? left < right : distance * distance <= factor * scatter;
}

/* The last grey level in the band, from the rounded mean towards `end`. The steps start just short
 * of a float estimate. */
INLINE int band_end(int mean, int end, uint sum, ulong scatter, int frames, int hundredths) {
  const int way = end ? 1 : -1;
  const float reach = min(sqrt((float)scatter) * hundredths / (100.0f * frames), (float)WHITE);
  int level = mean + way * clamp((int)reach - 2, 0, way * (end - mean));
  while (level != end && in_band(level + way, sum, scatter, frames, hundredths))
    level += way;
  return level;
}

/* An item does a patch, a pixel at a time. It runs once for each value of sigma, so it is plain
 * rather than fast. */
kernel void band(global ulong *squares, int plane, int frames, int hundredths, OUTPUT(centre),
                 OUTPUT(low), OUTPUT(high)) {
  const int2 at = patch_origin();
  for (int y = at.y; y < min(at.y + ROWS, centre_size.y); y++)
    for (int x = at.x; x < min(at.x + SPAN, centre_size.x); x++) {
      const size_t index = ((size_t)plane * centre_size.y + y) * centre_size.x + x;
      const uint sum = SUMS(squares, centre_size)[index];
      const ulong scatter = squares[index] * frames - (ulong)sum * sum;
      const int mean = (sum + frames / 2) / frames;
      store_pixel(FRAME(centre), x, y, mean);
      store_pixel(FRAME(low), x, y, band_end(mean, 0, sum, scatter, frames, hundredths));
      store_pixel(FRAME(high), x, y, band_end(mean, WHITE, sum, scatter, frames, hundredths));
    }
}

INLINE span luma_of(const span *rgb, GstClChromaReach reach) {
  return (reach.red * rgb[0] + (256 - reach.red - reach.blue) * rgb[1 % PLANES] +
          reach.blue * rgb[2 % PLANES] + 128) >>
         8;
}

/* The band of the colours that have a pixel's own luma, and the chroma of any pixel within reach.
 */
kernel void chroma_band(INPUTS(in), GstClChromaReach reach, OUTPUTS(low), OUTPUTS(high)) {
  FOR_EACH_SPAN (x, y, in_size) {
    span rgb[PLANES], least[PLANES], most[PLANES];
    FOR_EACH_PLANE(plane) {
      least[plane] = most[plane] = rgb[plane] = load_plane(FRAMES(in), plane, x, y);
    }
    const span luma = luma_of(rgb, reach);
    for (int v = y - reach.down; v <= y + reach.down; v++)
      for (int u = x - reach.across; u <= x + reach.across; u++) {
        FOR_EACH_PLANE(plane) {
          rgb[plane] = load_plane(FRAMES(in), plane, u, v);
        }
        const span brighter = luma - luma_of(rgb, reach);
        FOR_EACH_PLANE(plane) {
          least[plane] = min(least[plane], rgb[plane] + brighter);
          most[plane] = max(most[plane], rgb[plane] + brighter);
        }
      }
    FOR_EACH_PLANE(plane) {
      store_plane(FRAMES(low), plane, x, y, max(least[plane], (span)0));
      store_plane(FRAMES(high), plane, x, y, min(most[plane], (span)WHITE));
    }
  }
}

/* Carries one side of a learned band along with its centre, which has followed the scene. */
kernel void carry(INPUT(side), INPUT(was), INPUT(is), OUTPUT(out)) {
  FOR_EACH_SPAN (x, y, side_size) {
    const span level = load(FRAME(side), x, y) + load(FRAME(is), x, y) - load(FRAME(was), x, y);
    store(FRAME(out), x, y, clamp(level, (span)0, (span)WHITE));
  }
}

/* Widening is separable. Between its two passes, `rows` holds a pair of spans for each span. */
INLINE size_t pair_index(int4 size, int x, int y) {
  return 2 * ((size_t)y * ((size.x + SPAN - 1) / SPAN) + x / SPAN);
}

kernel void widen_rows(INPUT(low), INPUT(high), int radius, global VECTOR(PIXEL) * rows) {
  const int2 at = patch_origin();
  if (outside(at, low_size))
    return;
  for (int y = at.y; y < min(at.y + ROWS, low_size.y); y++) {
    span least = WHITE, most = 0;
    for (int x = at.x - radius; x <= at.x + radius; x++) {
      least = min(least, load(FRAME(low), x, y));
      most = max(most, load(FRAME(high), x, y));
    }
    rows[pair_index(low_size, at.x, y)] = CONVERT(PIXEL)(least);
    rows[pair_index(low_size, at.x, y) + 1] = CONVERT(PIXEL)(most);
  }
}

kernel void widen_columns(OUTPUT(low), OUTPUT(high), int radius,
                          global const VECTOR(PIXEL) * rows) {
  const int2 at = patch_origin();
  if (outside(at, low_size))
    return;
  for (int y = at.y; y < min(at.y + ROWS, low_size.y); y++) {
    span least = WHITE, most = 0;
    for (int row = max(y - radius, 0); row <= min(y + radius, low_size.y - 1); row++) {
      least = min(least, CONVERT(int)(rows[pair_index(low_size, at.x, row)]));
      most = max(most, CONVERT(int)(rows[pair_index(low_size, at.x, row) + 1]));
    }
    store(FRAME(low), at.x, y, least);
    store(FRAME(high), at.x, y, most);
  }
}

/* The grid has a row for each side, and an item does SPAN pixels along it. `sides` starts zeroed.
 */
kernel void measure_sides(INPUTS(low), INPUTS(high), global GstClSideRange *sides) {
  const int along = get_global_id(0) * SPAN, side = get_global_id(1);
  const bool upright = side == GST_CL_LEFT || side == GST_CL_RIGHT;
  if (side >= GST_CL_SIDES || along >= (upright ? low_size.y : low_size.x))
    return;
  const int2 far = low_size.xy - GST_CL_SIDE_DEPTH;
  const int2 at = upright ? (int2)(side == GST_CL_RIGHT ? far.x : 0, along)
                          : (int2)(along, side == GST_CL_BOTTOM ? far.y : 0);
  const span wanted = LANES < (upright ? GST_CL_SIDE_DEPTH : SPAN);
  FOR_EACH_PLANE(plane) {
    span least = WHITE, most = 0;
    for (int y = at.y; y < at.y + (upright ? SPAN : GST_CL_SIDE_DEPTH); y++) {
      least = min(least, load_plane(FRAMES(low), plane, at.x, y));
      most = max(most, load_plane(FRAMES(high), plane, at.x, y));
    }
    global GstClSideRange *range = sides + plane * GST_CL_SIDES + side;
    atomic_max(&range->below_white, max_of((WHITE - least) & wanted));
    atomic_max(&range->highest, max_of(most & wanted));
  }
}
