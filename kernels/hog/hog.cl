/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG in three launches, each over many pyramid levels: grid row y works on one level.
 *
 * An item works on SIDE_BY_SIDE blocks or windows that lie side by side: one on a GPU, a vector of
 * them on a CPU. Both want neighbours to read neighbouring addresses. So a row of pixels is split
 * into planes by x modulo the block stride, and a row of blocks has a plane for each histogram
 * value. Lanes past the end of a plane compute with whatever follows it, and are never reported.
 *
 * The host defines SIDE_BY_SIDE, CHUNK, STRIDE (the block stride along x), CELLS_X, CELLS_Y and
 * BINS. */
#include "common/arithmetic.h"
#include "hog/params.h"
#include "regions/params.h"

#define BLOCK_LENGTH (CELLS_X * CELLS_Y * BINS)

/* Unrolling keeps a histogram in registers. Large ones would only slow the compiler down. */
#if BLOCK_LENGTH <= 72
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif

#if SIDE_BY_SIDE == 1
typedef float floats;
#define GET(from) (*(from))
#define PUT(value, to) (*(to) = (value))
#else
typedef JOIN(float, SIDE_BY_SIDE) floats;
#define GET(from) IN_A_ROW(float, SIDE_BY_SIDE, from)
#define PUT(value, to) (IN_A_ROW(float, SIDE_BY_SIDE, to) = (value))
#endif

typedef union {
  floats all;
  float each[SIDE_BY_SIDE];
} Lanes;

/* A work-group takes CHUNK items of its level, in raster order. */
INLINE int chunk_end(GstClHogPlanes planes) {
  return min((int)(get_group_id(0) + 1) * CHUNK, planes.pitch / SIDE_BY_SIDE * planes.rows);
}

#define FOR_EACH_ITEM(item, planes)                                                                \
  for (int item = get_group_id(0) * CHUNK + get_local_id(0), end = chunk_end(planes); item < end;  \
       item += get_local_size(0))

INLINE int2 position_of(int item, GstClHogPlanes planes) {
  const uint across = planes.pitch / SIDE_BY_SIDE;
  return (int2)(item % across * SIDE_BY_SIDE, item / across);
}

#if SERIAL
/* PoCL's fmin() and fmax() spend several instructions on NaN. */
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#else
#define SMALLER fmin
#define LARGER fmax
#endif

/* x and y are inside the frame, in 256ths of a pixel; the result is in 65536ths of a grey level. */
INLINE uint interpolate(INPUT(in), int x, int y) {
  const int left = x >> 8, right = (x + 255) >> 8, top = y >> 8, bottom = (y + 255) >> 8;
#if IMAGES
#define AT(x, y) (uint) load_pixel(FRAME(in), x, y)
#else
#define AT(x, y) (uint) in[(size_t)(y)*in_size.z + (x)]
#endif
  const uint across = x & 255, down = y & 255;
  const uint upper = AT(left, top) * (256 - across) + AT(right, top) * across;
  const uint lower = AT(left, bottom) * (256 - across) + AT(right, bottom) * across;
  return upper * (256 - down) + lower * down;
}

/* An item resamples one block stride of a row, and applies gamma. `taps` says where in the frame
 * each column and row lies, so scale, offset and border are all the host's business. */
kernel void resample(INPUT(in), global const GstClHogLayout *restrict levels, int first_level,
                     global const int *restrict taps, global float *restrict planes, float gain,
                     int gamma) {
  const GstClHogLayout level = levels[first_level + get_group_id(1)];
  const int pitch = level.pixels.pitch;
  taps += level.taps;

  FOR_EACH_ITEM(item, level.pixels) {
    const int2 at = position_of(item, level.pixels);
    const int y = taps[STRIDE * pitch + at.y];
    for (int plane = 0; plane < STRIDE; plane++) {
      Lanes grey;
#pragma unroll
      for (int i = 0; i < SIDE_BY_SIDE; i++) {
        const uint fine = interpolate(FRAME(in), taps[plane * pitch + at.x + i], y);
        grey.each[i] = (int)(BITS == 8 ? (fine + 32768) >> 16 : fine >> 8);
      }
      const floats value = grey.all * gain;
      PUT(gamma ? ROOT(value) : value,
          planes + level.pixels.start + (at.y * STRIDE + plane) * pitch + at.x);
    }
  }
}

/* The gradient's direction on a scale from 0 to BINS, where whole numbers are the bins' centres.
 * The polynomial gives the arc tangent in half turns, to a hundredth of a degree. */
INLINE floats direction_of(floats dx, floats dy, int is_signed) {
  const floats wide = fabs(dx), tall = fabs(dy);
  const floats ratio = SMALLER(wide, tall) / (LARGER(wide, tall) + 1e-20f);
  const floats square = ratio * ratio;
  floats turn =
      ratio * (0.3180600f + square * (-0.1022354f + square * (0.0465613f - square * 0.0124118f)));
  turn = tall > wide ? 0.5f - turn : turn;
  turn = dx < 0 ? (is_signed ? 1.0f : 0.0f) - turn : turn;
  turn = dy < 0 ? -turn : turn;

  const floats position = turn * (is_signed ? BINS / 2.0f : BINS) - 0.5f;
  return position < 0 ? position + BINS : position;
}

/* Where pixel x of a row lies. */
INLINE int offset_of(uint x, int pitch) {
  return x % STRIDE * pitch + x / STRIDE;
}

/* What one row of a block's pixels gives to each bin of each column of cells. `row` points at the
 * pixel left of the block.
 *
 * A gradient is shared between its two nearest bins. That triangle is the second difference over b
 * of max(direction, b), which takes one instruction a bin and no indexing. So the maxima are
 * summed, and the differences are taken once a row. */
INLINE void vote(floats *votes, global const float *row, int pitch, int width,
                 global const float *x_weights, int is_signed) {
  floats sums[CELLS_X][BINS + 1] = {0};
  floats middle = GET(row), right = GET(row + offset_of(1, pitch));
#if !SERIAL && BLOCK_LENGTH <= 72
#pragma unroll 8
#endif
  for (int x = 0; x < width; x++) {
    global const float *centre = row + offset_of(x + 1, pitch);
    const floats left = middle;
    middle = right;
    right = GET(row + offset_of(x + 2, pitch));
    const floats dy = GET(centre + STRIDE * pitch) - GET(centre - STRIDE * pitch);
    const floats dx = right - left;
    const floats magnitude = ROOT(dx * dx + dy * dy);
    const floats direction = direction_of(dx, dy, is_signed);

    UNROLL for (int cell = 0; cell < CELLS_X; cell++) {
      const floats share = magnitude * x_weights[x * CELLS_X + cell];
      UNROLL for (int b = 0; b < BINS; b++) {
        sums[cell][b] += share * LARGER(direction, (floats)b);
      }
      sums[cell][BINS] += share * BINS;
    }
  }

  UNROLL for (int cell = 0; cell < CELLS_X; cell++) {
    const floats *sum = sums[cell];
    /* Bin 0 also gets what lies past the last bin's centre. */
    floats slope = sum[BINS] - sum[BINS - 1] - sum[BINS] * (1.0f / BINS);
    UNROLL for (int b = 0; b < BINS; b++) {
      votes[cell * BINS + b] = sum[b + 1] - sum[b] - slope;
      slope = sum[b + 1] - sum[b];
    }
  }
}

INLINE void add_votes(floats *histogram, const floats *votes, global const float *y_weights) {
  UNROLL for (int k = 0; k < BLOCK_LENGTH; k++) {
    const int cell = k / BINS;
    histogram[k] += votes[cell / CELLS_Y * BINS + k % BINS] * y_weights[cell % CELLS_Y];
  }
}

INLINE floats length_of(const floats *histogram) {
  floats sum = 0;
  UNROLL for (int k = 0; k < BLOCK_LENGTH; k++) {
    sum += histogram[k] * histogram[k];
  }
  return ROOT(sum);
}

/* L2-Hys, for the block at `at`. */
INLINE void put_block(floats *histogram, float clip, global float *planes, GstClHogPlanes blocks,
                      int2 at) {
  floats scale = 1 / (length_of(histogram) + 0.1f * BLOCK_LENGTH);
  UNROLL for (int k = 0; k < BLOCK_LENGTH; k++) {
    histogram[k] = SMALLER(histogram[k] * scale, (floats)clip);
  }
  scale = 1 / (length_of(histogram) + 1e-3f);
  global float *out = planes + blocks.start + at.y * BLOCK_LENGTH * blocks.pitch + at.x;
  UNROLL for (int k = 0; k < BLOCK_LENGTH; k++) {
    PUT(histogram[k] * scale, out + k * blocks.pitch);
  }
}

/* Blocks above one another share their rows' votes. A GPU has registers for only one block, and on
 * llvmpipe a pile is many times slower. */
#if SERIAL && BLOCK_LENGTH <= 72 && (defined(__x86_64__) || defined(__aarch64__))
#define PILE 8
#else
#define PILE 1
#endif

/* An item in every PILE-th row makes so many blocks, from pixels to L2-Hys. Other overlapping
 * blocks compute their gradients again, which costs less than storing them. `weights` has each
 * cell's share of every column of the block, then of every row. */
kernel void describe(global const GstClHogLayout *restrict levels, int first_level,
                     global float *planes, global const float *restrict weights,
                     GstClHogBlocks block) {
  const GstClHogLayout level = levels[first_level + get_group_id(1)];
  const int row = STRIDE * level.pixels.pitch;

  FOR_EACH_ITEM(item, level.blocks) {
    const int2 at = position_of(item, level.blocks);
    if (at.y % PILE)
      continue;
    const int count = PILE == 1 ? 1 : min(PILE, level.blocks.rows - at.y);
    floats histograms[PILE][BLOCK_LENGTH];
    for (int i = 0; i < count; i++)
      UNROLL for (int k = 0; k < BLOCK_LENGTH; k++) {
        histograms[i][k] = 0;
      }
#ifdef __NV_CL_C_VERSION
/* One row's loads then overlap the other's arithmetic. */
#pragma unroll 2
#endif
    for (int y = 0; y < (count - 1) * block.stride_y + block.height; y++) {
      floats votes[CELLS_X * BINS];
      vote(votes, planes + level.pixels.start + (at.y * block.stride_y + y + 1) * row + at.x,
           level.pixels.pitch, block.width, weights, block.is_signed);
      for (int i = 0, inside = y; i < count && inside >= 0; i++, inside -= block.stride_y)
        if (PILE == 1 || inside < block.height)
          add_votes(histograms[i], votes, weights + block.width * CELLS_X + inside * CELLS_Y);
    }
    for (int i = 0; i < count; i++)
      put_block(histograms[i], block.clip, planes, level.blocks, at + (int2)(0, i));
  }
}

/* Orders hits by score, then by level and raster order. */
INLINE uint2 key_of(float score, uint window) {
  const uint bits = as_uint(score);
  return (uint2)(bits >> 31 ? ~bits : bits | 1u << 31, ~window);
}

/* Blocks whose weights a work-group holds in local memory at a time. */
#define HELD ((256 + BLOCK_LENGTH - 1) / BLOCK_LENGTH)

INLINE void add_block(floats *sums, global const float *block, int pitch,
                      local const float4 *weights) {
  UNROLL for (int k = 0; k < BLOCK_LENGTH; k++) {
    const floats value = GET(block + k * pitch);
    const float4 weight = weights[k];
    sums[0] += value * weight.x;
    sums[1] += value * weight.y;
    sums[2] += value * weight.z;
    sums[3] += value * weight.w;
  }
}

/* An item scores a stack of up to four windows, one below another, and appends the hits to `hits`.
 * They overlap, so it loads each of their blocks once. `weights` covers the whole stack in raster
 * order, with a component for each window, which is 0 outside it. The group fetches weights
 * together: a GPU has too few stacks to hide the wait for each. */
kernel void classify(global const GstClHogLayout *restrict levels, int first_level,
                     global const float *restrict planes, global const float4 *restrict weights,
                     GstClHogScoring stack, global uint *shortlist, global uint2 *hits) {
  local float4 held[HELD * BLOCK_LENGTH];
  const GstClHogLayout level = levels[first_level + get_group_id(1)];
  const GstClHogPlanes stacks = {0, level.windows.pitch,
                                 (level.windows.rows + stack.windows - 1) / stack.windows};
  const int pitch = level.blocks.pitch, end = chunk_end(stacks);

  for (int first = get_group_id(0) * CHUNK; first < end; first += get_local_size(0)) {
    const int item = first + get_local_id(0);
    const int2 at = position_of(item, stacks) * (int2)(1, stack.windows);
    floats sums[4] = {0};
    for (int y = 0, row = at.y * stack.step_y; y < stack.down; y++, row++)
      for (int x = 0; x < stack.across; x += HELD) {
        const int count = min(HELD, stack.across - x);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = get_local_id(0); i < count * BLOCK_LENGTH; i += get_local_size(0))
          held[i] = weights[(y * stack.across + x) * BLOCK_LENGTH + i];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < count && item < end && row < level.blocks.rows; i++)
          add_block(sums, planes + level.blocks.start + row * BLOCK_LENGTH * pitch + at.x + x + i,
                    pitch, held + i * BLOCK_LENGTH);
      }

    Lanes scores[4];
    for (int y = 0; y < 4; y++)
      scores[y].all = sums[y] + stack.bias;
    for (int y = 0; y < min(stack.windows, level.windows.rows - at.y) && item < end; y++)
      for (int i = 0, x = at.x; i < SIDE_BY_SIDE; i++, x++)
        if (scores[y].each[i] > stack.threshold && x < level.columns && x % stack.step_x == 0)
          hits[atomic_inc(shortlist + SHORTLIST_RECORDS)] =
              key_of(scores[y].each[i], level.windows.start + (at.y + y) * level.windows.pitch + x);
  }
}
