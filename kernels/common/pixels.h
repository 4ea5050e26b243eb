/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pixel access, the same for image2d and buffer storage. The host defines:
 *
 *   IMAGES    1 for image2d, 0 for buffers
 *   BITS      of an input pixel, 8 or 16; OUT_BITS if the output differs
 *
 * A frame is two parameters, which INPUT(name) or OUTPUT(name) declares and FRAME(name) passes on.
 * name_size holds the width, the height and a buffer's pitch in pixels. Loads replicate the border
 * and stores are clipped to the width. */
#include "common/spans.h"

#ifndef OUT_BITS
#define OUT_BITS BITS
#endif
#define WHITE ((1 << BITS) - 1)
#define OUT_WHITE ((1 << OUT_BITS) - 1)

#if BITS == 8
#define PIXEL uchar
#else
#define PIXEL ushort
#endif
#if OUT_BITS == 8
#define OUT_PIXEL uchar
#else
#define OUT_PIXEL ushort
#endif

#define FRAME(name) name, name##_size

#if IMAGES

#define INPUT(name) read_only image2d_t name, int4 name##_size
#define OUTPUT(name) write_only image2d_t name, int4 name##_size

constant sampler_t replicate =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

INLINE int load_pixel(INPUT(frame), int x, int y) {
  return read_imageui(frame, replicate, (int2)(x, y)).x;
}

#if NVIDIA_IMAGES
#include "common/nvidia.h"
#else
INLINE void store_pixel(OUTPUT(frame), int x, int y, int value) {
  write_imageui(frame, (int2)(x, y), (uint4)(value, 0, 0, 0));
}
#endif

#else

/* It lets NVIDIA load through its read-only cache. Oclgrind cannot run what it turns into. */
#ifdef __NV_CL_C_VERSION
#define RESTRICT restrict
#else
#define RESTRICT
#endif

#define INPUT(name) global const PIXEL *RESTRICT name, int4 name##_size
#define OUTPUT(name) global OUT_PIXEL *RESTRICT name, int4 name##_size

INLINE size_t row_start(int4 size, int y) {
  return (size_t)min(max(y, 0), size.y - 1) * size.z;
}

INLINE int load_pixel(INPUT(frame), int x, int y) {
  return frame[row_start(frame_size, y) + min(max(x, 0), frame_size.x - 1)];
}

INLINE void store_pixel(OUTPUT(frame), int x, int y, int value) {
  frame[(size_t)y * frame_size.z + x] = value;
}

#endif

/* load_taps() makes taps[i] the span that starts at x - radius + i, for i up to 2 * radius. The
 * radius is a constant of at most 3. */
#if SERIAL

#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH __builtin_prefetch
#else
#define PREFETCH(pointer)
#endif
#define UNALIGNED(type, pointer) IN_A_ROW(type, SPAN, pointer)

/* A CPU does not foresee the next items' reads when patches are read row by row, so they are
 * prefetched. */
INLINE void load_taps(INPUT(frame), int x, int y, const int radius, span *taps) {
  VECTOR(PIXEL) narrow[7];
  if (x >= radius && x + SPAN + radius <= frame_size.x) {
    global const PIXEL *first = frame + row_start(frame_size, y) + x - radius;
    PREFETCH(first + 8 * SPAN);
#pragma unroll
    for (int i = 0; i <= 2 * radius; i++)
      narrow[i] = UNALIGNED(PIXEL, first + i);
  } else {
    PIXEL pixels[SPAN + 6];
#pragma nounroll
    for (int i = 0; i < SPAN + 2 * radius; i++)
      pixels[i] = load_pixel(FRAME(frame), x - radius + i, y);
#pragma unroll
    for (int i = 0; i <= 2 * radius; i++)
      narrow[i] = VLOAD(0, pixels + i);
  }
#pragma unroll
  for (int i = 0; i <= 2 * radius; i++)
    taps[i] = CONVERT(int)(narrow[i]);
}

#else

/* A span has 8 pixels here. With other bounds than fixed ones, or with vload, Clang keeps the
 * arrays in memory. */
INLINE void load_taps(INPUT(frame), int x, int y, const int radius, span *taps) {
#if !IMAGES
  if (x >= radius && x + SPAN + radius <= frame_size.x) {
    global const PIXEL *first = frame + row_start(frame_size, y) + x - radius;
#pragma unroll
    for (int i = 0; i < 7; i++)
      if (i <= 2 * radius)
        taps[i] = CONVERT(int)(VLOAD(0, first + i));
    return;
  }
#endif
  int pixels[SPAN + 6];
#pragma unroll
#if IMAGES && NVIDIA_IMAGES
  for (int i = 0; i < SPAN + 6; i += 2)
    if (i < SPAN + 2 * radius) {
      const int2 pair = nvidia_load_pair(FRAME(frame), x - radius + i, y);
      pixels[i] = pair.x;
      pixels[i + 1] = pair.y;
    }
#else
  for (int i = 0; i < SPAN + 6; i++)
    if (i < SPAN + 2 * radius)
      pixels[i] = load_pixel(FRAME(frame), x - radius + i, y);
#endif
#pragma unroll
  for (int i = 0; i < 7; i++)
    if (i <= 2 * radius)
      taps[i] = (span)(pixels[i], pixels[i + 1], pixels[i + 2], pixels[i + 3], pixels[i + 4],
                       pixels[i + 5], pixels[i + 6], pixels[i + 7]);
}

#endif

INLINE span load(INPUT(frame), int x, int y) {
  span pixels;
  load_taps(FRAME(frame), x, y, 0, &pixels);
  return pixels;
}

/* The span at x, y and the one below it, for a kernel that does little but read. x is a multiple of
 * SPAN. */
INLINE void load_two_rows(INPUT(frame), int x, int y, span *upper, span *lower) {
#if IMAGES && NVIDIA_IMAGES
  const int4 a = nvidia_load_quad(FRAME(frame), x, y), b = nvidia_load_quad(FRAME(frame), x + 2, y),
             c = nvidia_load_quad(FRAME(frame), x + 4, y),
             d = nvidia_load_quad(FRAME(frame), x + 6, y);
  *upper = (span)(a.lo, b.lo, c.lo, d.lo);
  *lower = (span)(a.hi, b.hi, c.hi, d.hi);
#else
#if !IMAGES && !SERIAL
  if (x + SPAN <= frame_size.x && frame_size.z % SPAN == 0) {
    *upper = CONVERT(int)(*(global const VECTOR(PIXEL) *)(frame + row_start(frame_size, y) + x));
    *lower =
        CONVERT(int)(*(global const VECTOR(PIXEL) *)(frame + row_start(frame_size, y + 1) + x));
    return;
  }
#endif
  *upper = load(FRAME(frame), x, y);
  *lower = load(FRAME(frame), x, y + 1);
#endif
}

/* The values are in the output's range, and x is a multiple of SPAN. */
INLINE void store(OUTPUT(frame), int x, int y, span values) {
  const VECTOR(OUT_PIXEL) narrow = CONVERT(OUT_PIXEL)(values);
#if !IMAGES
  global OUT_PIXEL *first = frame + (size_t)y * frame_size.z + x;
#if SERIAL
  if (x + SPAN <= frame_size.x) {
    PREFETCH(first + 8 * SPAN);
    UNALIGNED(OUT_PIXEL, first) = narrow;
    return;
  }
#else
  if (x + SPAN <= frame_size.x && frame_size.z % SPAN == 0) {
    *(global VECTOR(OUT_PIXEL) *)first = narrow;
    return;
  }
#endif
#elif NVIDIA_IMAGES
  if (x + SPAN <= frame_size.x) {
    nvidia_store_span(FRAME(frame), x, y, narrow);
    return;
  }
#endif
  OUT_PIXEL pixels[SPAN];
  VSTORE(narrow, 0, pixels);
#if !SERIAL
#pragma unroll
#endif
  for (int i = 0; i < SPAN; i++)
    if (x + i < frame_size.x)
      store_pixel(FRAME(frame), x + i, y, pixels[i]);
}
