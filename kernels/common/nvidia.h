/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For pixels.h: images on NVIDIA's GPUs, in their own assembly. OpenCL moves one pixel in an
 * access, and each write_imageui() becomes a switch over all formats, which is slow to run and to
 * compile. The host defines NVIDIA_IMAGES if the driver passes the self-test in gst/cl/selftest.h.
 */

/* The pixels at x and x + 1, and then the two below them. A gather gives the upper two last. */
INLINE int4 nvidia_load_quad(INPUT(frame), int x, int y) {
  int left, right, below_left, below_right;
  asm("tld4.r.2d.v4.s32.f32 {%0, %1, %2, %3}, [%4, %5, {%6, %7}];"
      : "=r"(below_left), "=r"(below_right), "=r"(right), "=r"(left)
      : "l"(frame), "l"(replicate), "f"((float)(x + 1)), "f"((float)(y + 1)));
  return (int4)(left, right, below_left, below_right);
}

INLINE int2 nvidia_load_pair(INPUT(frame), int x, int y) {
  return nvidia_load_quad(FRAME(frame), x, y).lo;
}

/* A surface store counts x in bytes, and ignores the image's format. */
#define NVIDIA_STORE(type) "sust.b.2d." type ".zero [%0, {%1, %2}], "
#define NVIDIA_TARGET(frame, x, y) "l"(frame), "r"(OUT_BITS / 8 * (x)), "r"(y)

INLINE void store_pixel(OUTPUT(frame), int x, int y, int value) {
#if OUT_BITS == 8
  asm volatile(NVIDIA_STORE("b8") "{%3};" : : NVIDIA_TARGET(frame, x, y), "h"((ushort)value));
#else
  asm volatile(NVIDIA_STORE("b16") "{%3};" : : NVIDIA_TARGET(frame, x, y), "h"((ushort)value));
#endif
}

/* All of it lies in the frame, and x is a multiple of SPAN. */
INLINE void nvidia_store_span(OUTPUT(frame), int x, int y, VECTOR(OUT_PIXEL) pixels) {
#if OUT_BITS == 8
  const uint2 words = as_uint2(pixels);
  asm volatile(NVIDIA_STORE("v2.b32") "{%3, %4};"
               :
               : NVIDIA_TARGET(frame, x, y), "r"(words.x), "r"(words.y));
#else
  const uint4 words = as_uint4(pixels);
  asm volatile(NVIDIA_STORE("v4.b32") "{%3, %4, %5, %6};"
               :
               : NVIDIA_TARGET(frame, x, y), "r"(words.x), "r"(words.y), "r"(words.z),
                 "r"(words.w));
#endif
}
