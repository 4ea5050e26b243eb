/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For pixels.h: a faster way to write an image on NVIDIA's GPUs, in their own assembly. */

INLINE uint from_lane(uint value, uint lane, uint lanes) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(lane), "r"(lanes));
  return value;
}

/* An image is written a pixel at a time, and twice as fast if the items of a warp write side
 * by side. So each 16 of them swap pixels, and write their spans two at a time. */
INLINE bool store_together(OUTPUT(frame), int x, int y, span values) {
  uint lanes, lane;
  asm volatile("activemask.b32 %0; mov.u32 %1, %%laneid;" : "=r"(lanes), "=r"(lane));
  if (lanes != 0xFFFFFFFF && lanes != 0xFFFF)
    return false;

  const uint4 pairs = as_uint4(values.even | values.odd << OUT_BITS);
  const uint2 fours = pairs.even | pairs.odd << 16;
#pragma unroll
  for (int i = 0; i < 8; i++) {
    const uint from = (lane & 16) + 2 * i + (lane >> 3 & 1),
               place = from_lane(y << 16 | x, from, lanes);
#if OUT_BITS == 8
    const uint low = from_lane(fours.x, from, lanes), high = from_lane(fours.y, from, lanes);
    const uint value = (lane & 4 ? high : low) >> 8 * (lane & 3);
#else
    const uint4 all = (uint4)(from_lane(pairs.x, from, lanes), from_lane(pairs.y, from, lanes),
                              from_lane(pairs.z, from, lanes), from_lane(pairs.w, from, lanes));
    const uint2 two = lane & 4 ? all.hi : all.lo;
    const uint value = (lane & 2 ? two.y : two.x) >> 16 * (lane & 1);
#endif
    const int column = (place & 0xFFFF) + (lane & 7);
    if (column < frame_size.x)
      store_pixel(FRAME(frame), column, place >> 16, value & OUT_WHITE);
  }
  return true;
}
