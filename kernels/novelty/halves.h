/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vectors of halves on NVIDIA, whose vload_half8() and vstore_half8() go to memory for each half.
 */

INLINE float2 unpack_halves(uint bits) {
  float low, high;
  asm("{ .reg .f16 low, high; mov.b32 {low, high}, %2; cvt.f32.f16 %0, low; cvt.f32.f16 %1, high; }"
      : "=f"(low), "=f"(high)
      : "r"(bits));
  return (float2)(low, high);
}

INLINE uint pack_halves(float2 values) {
  uint bits;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(values.x), "f"(values.y));
  return bits;
}

INLINE float8 load_halves(global const half *from) {
  const uint4 bits = *(global const uint4 *)from;
  return (float8)(unpack_halves(bits.x), unpack_halves(bits.y), unpack_halves(bits.z),
                  unpack_halves(bits.w));
}

INLINE void store_halves(float8 values, global half *to) {
  *(global uint4 *)to = (uint4)(pack_halves(values.s01), pack_halves(values.s23),
                                pack_halves(values.s45), pack_halves(values.s67));
}
