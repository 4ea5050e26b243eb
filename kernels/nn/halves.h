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

INLINE float8 unpack_eight(uint4 bits) {
  return (float8)(unpack_halves(bits.x), unpack_halves(bits.y), unpack_halves(bits.z),
                  unpack_halves(bits.w));
}

INLINE float8 load_halves(global const half *from) {
  return unpack_eight(*(global const uint4 *)from);
}

INLINE void store_halves(float8 values, global half *to) {
  *(global uint4 *)to = (uint4)(pack_halves(values.s01), pack_halves(values.s23),
                                pack_halves(values.s45), pack_halves(values.s67));
}

INLINE void store_clamped(float8 values, float least, float most, global half *to) {
  uint bits[] = {pack_halves(values.s01), pack_halves(values.s23), pack_halves(values.s45),
                 pack_halves(values.s67)};
#pragma unroll
  for (int i = 0; i < 4; i++)
    asm("{ .reg .b32 raised; max.f16x2 raised, %0, %1; min.f16x2 %0, raised, %2; }"
        : "+r"(bits[i])
        : "r"(pack_halves((float2)least)), "r"(pack_halves((float2)most)));
  *(global uint4 *)to = (uint4)(bits[0], bits[1], bits[2], bits[3]);
}

/* As exact as a half. */
INLINE float8 fast_tanh(float8 x) {
  float values[] = {x.s0, x.s1, x.s2, x.s3, x.s4, x.s5, x.s6, x.s7};
#pragma unroll
  for (int i = 0; i < 8; i++)
    asm("tanh.approx.f32 %0, %0;" : "+f"(values[i]));
  return (float8)(values[0], values[1], values[2], values[3], values[4], values[5], values[6],
                  values[7]);
}
