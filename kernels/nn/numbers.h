/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The network's numbers in memory. The host defines HALVES: 1 for halves, which only
 * NVIDIA's matrix units multiply, and 0 for floats. Sums are floats either way. */
#include "common/spans.h"
#include "nn/parameters.h"

typedef VECTOR(float) floats;

/* Activations stop here, so that neither a half nor a squared distance can overflow. */
#define HIGHEST 50000.0f

/* Vectors are aligned to their size. */
#if HALVES
#include "nn/halves.h"
#define NUMBER half
#define LOAD(pointer) load_halves(pointer)
#define STORE(value, pointer) store_halves(value, pointer)
#define LOAD_ONE(pointer) vload_half(0, pointer)
#define STORE_ONE(value, pointer) vstore_half(value, 0, pointer)
#define STORE_FOUR(value, pointer) vstorea_half4(value, 0, pointer)
#define LOAD_FOUR(pointer) vloada_half4(0, pointer)
#else
#define NUMBER float
#define LOAD(pointer) (*(global const floats *)(pointer))
#define STORE(value, pointer) (*(global floats *)(pointer) = (value))
#define LOAD_ONE(pointer) (*(pointer))
#define STORE_ONE(value, pointer) (*(pointer) = (value))
#define STORE_FOUR(value, pointer) (*(global float4 *)(pointer) = (value))
#define LOAD_FOUR(pointer) (*(global const float4 *)(pointer))
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
DEFINE_FOLD(float_sum_of, float, PLUS)
DEFINE_FOLD(least_of, float, LESSER)
DEFINE_FOLD(greatest_of, float, GREATER)

#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* Shares `count` steps among the items of a group of any size. */
#define FOR_GROUP(index, count)                                                                    \
  for (int index = SERIAL ? 0 : get_local_id(0); index < (count);                                  \
       index += SERIAL ? 1 : get_local_size(0))

INLINE int offset_in(GstClStrides strides, int x, int y) {
  return strides.start + y * strides.pitch + x * strides.step;
}

/* A block of a packed matrix holds `depth` weights for each of its columns, and then a float for
 * each: its bias. */
INLINE int block_numbers(int depth) {
  return GST_CL_BLOCK * (depth + 1 + HALVES);
}

/* Weights lie in the order in which the product reads them. With halves, columns change places so
 * that four matrix instructions leave a lane with 8 neighbours. */
INLINE int weight_index(int column, int k) {
  const int moved = (column & 33) + (column & 6) * 4 + (column & 24) / 4;
  return HALVES ? (k / 32 * GST_CL_BLOCK + moved) * 32 + k % 32 : k * GST_CL_BLOCK + column;
}

/* The greatest of the items' values, for all of them. `shared` has a float for each. */
INLINE float greatest_in_group(float value, local float *shared) {
  const int id = get_local_id(0), size = get_local_size(0);
  shared[id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = 1; step < size; step *= 2) {
    if (id % (2 * step) == 0 && id + step < size)
      shared[id] = GREATER(shared[id], shared[id + step]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  value = shared[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
