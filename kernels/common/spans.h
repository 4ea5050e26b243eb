/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vectors that kernels compute with, and how a frame is cut into them. The host defines:
 *
 *   SERIAL    1 where a work-group is a single item on a CPU core
 *   SPAN      pixels in a `span`: 8 or 16
 *   ROWS      rows in an item's patch
 *
 * Give min(), max() and clamp() vectors for all arguments or none: Oclgrind gets a mix wrong.
 * It also miscounts where a vector comparison is used as 0 or 1, so use one only as a mask. */

#define INLINE static inline __attribute__((always_inline))
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR(type) JOIN(type, SPAN)
#define CONVERT(type) JOIN(convert_, VECTOR(type))
#define AS(type) JOIN(as_, VECTOR(type))
#define VLOAD JOIN(vload, SPAN)
#define VSTORE JOIN(vstore, SPAN)

typedef VECTOR(int) span;

/* The `count` values from `pointer` on. PoCL's vload and vstore go one at a time, and a packed
 * struct does not. That can be assigned to as well. */
#if SERIAL
#define IN_A_ROW(type, count, pointer)                                                             \
  (((global struct __attribute__((packed)) { JOIN(type, count) vector; } *)(pointer))->vector)
#else
#define IN_A_ROW(type, count, pointer) JOIN(vload, count)(0, pointer)
#endif

#if SPAN == 16
#define LANES ((span)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define EIGHT(v, fold) fold((v).lo, (v).hi)
#else
#define LANES ((span)(0, 1, 2, 3, 4, 5, 6, 7))
#define EIGHT(v, fold) (v)
#endif

#define OR(a, b) ((a) | (b))
#define PLUS(a, b) ((a) + (b))
#define DEFINE_FOLD(name, type, fold)                                                              \
  INLINE type name(VECTOR(type) v) {                                                               \
    const type##8 eight = EIGHT(v, fold);                                                          \
    const type##4 four = fold(eight.lo, eight.hi);                                                 \
    const type##2 two = fold(four.lo, four.hi);                                                    \
    return fold(two.x, two.y);                                                                     \
  }
DEFINE_FOLD(or_of, int, OR)
DEFINE_FOLD(sum_of, int, PLUS)
DEFINE_FOLD(min_of, int, min)
DEFINE_FOLD(max_of, int, max)
DEFINE_FOLD(long_sum_of, ulong, PLUS)

/* A comparison's result as one bit a lane, and back. */
INLINE uint bits_of(span truth) {
#if SERIAL && defined(__AVX__)
  return __builtin_ia32_movmskps256(as_float8(truth.lo)) |
         __builtin_ia32_movmskps256(as_float8(truth.hi)) << 8;
#else
  return or_of(truth & ((span)1 << LANES));
#endif
}

INLINE span lanes_of(uint bits) {
  return ((span)bits & ((span)1 << LANES)) != 0;
}

/* The top left pixel of this item's patch, in a grid made by gst_cl_patches_of(). */
INLINE int2 patch_origin(void) {
  return (int2)(get_global_id(0) * SPAN, get_global_id(1) * ROWS);
}

INLINE bool outside(int2 at, int4 size) {
  return at.x >= size.x || at.y >= size.y;
}

/* Loops over this item's ROWS spans in such a grid, for a kernel that needs no neighbouring rows.
 * On a GPU they are its patch. A CPU is faster if they follow one another in memory. */
#if SERIAL
#define FOR_EACH_SPAN(column, row, size)                                                           \
  for (int left = ROWS, column = (uint)get_global_id(0) * ROWS % (uint)get_global_size(0) * SPAN,  \
           row =                                                                                   \
               get_global_id(1) * ROWS + (uint)get_global_id(0) * ROWS / (uint)get_global_size(0); \
       left > 0 && row < size.y;                                                                   \
       left--, column += SPAN, row += column >= size.x, column = column < size.x ? column : 0)
#else
#define FOR_EACH_SPAN(column, row, size)                                                           \
  for (int column = patch_origin().x, row = patch_origin().y;                                      \
       column < size.x && row < min(patch_origin().y + ROWS, size.y); row++)
#endif
