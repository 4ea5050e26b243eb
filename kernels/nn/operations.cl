/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that run networks and search banks. With floats, each operation is a launch, with a
 * group for each task of each picture. With halves, schedule.h runs a whole network in one. */
#include "nn/describe.h"
#include "nn/product.h"

/* The greatest of 3 x 3, of numbers that are not negative. `in` leads to the first of the nine. */
INLINE void max_pool(GstClOperation op, Task task) {
  const int first = task.index * GST_CL_POOLED, vectors = op.columns / SPAN;
  FOR_GROUP (at, LESSER(op.rows - first, GST_CL_POOLED) * vectors) {
    const int row = first + at / vectors, channel = at % vectors * SPAN;
    global const NUMBER *corner = task.memory + row_start(op, op.in, row) + channel;
    floats greatest = 0;
    UNROLLED (i, 9) {
      const floats value = LOAD(corner + i / 3 * op.run_pitch + i % 3 * op.columns);
      greatest = GREATER(value, greatest);
    }
    STORE(greatest, task.memory + row_start(op, op.out, row) + channel);
  }
}

#define OWN_TASK TASK(get_group_id(0), get_group_id(1))

#if HALVES
#include "nn/attention-mma.h"
#include "nn/schedule.h"

kernel void search(GstClOperation op, BUFFERS) {
  local uchar shared[LOCAL_BYTES] __attribute__((aligned(128)));
  multiply(op, OWN_TASK, true, shared);
}
#else
#include "nn/attention.h"

kernel void search(GstClOperation op, BUFFERS, local floats *shared) {
  multiply(op, OWN_TASK, true, shared);
}

kernel void product(GstClOperation op, BUFFERS, local floats *shared) {
  multiply(op, OWN_TASK, false, shared);
}

#if SERIAL
kernel void strips(GstClOperation op, BUFFERS) {
  multiply_strips(op, OWN_TASK);
}
#endif

kernel void pool(GstClOperation op, BUFFERS) {
  max_pool(op, OWN_TASK);
}

kernel void attention(GstClOperation op, BUFFERS) {
  SHARED Attention shared;
  attend(op, OWN_TASK, &shared);
}

kernel void join_stages(GstClOperation op, BUFFERS) {
  local Description shared;
  join(op, OWN_TASK, &shared);
}

kernel void average_blocks(GstClOperation op, BUFFERS) {
  local Description shared;
  average(op, OWN_TASK, &shared);
}
#endif

/* A group packs one column of a matrix. Where `biased`, a bias follows its weights. Otherwise it is
 * a row of a bank, and its bias comes from its length: see lower_distance(). */
kernel void pack(global const float *columns, int from, int depth, int biased,
                 global NUMBER *matrix, int to) {
  local float squares[32];
  const int column = get_group_id(0) % GST_CL_BLOCK;
  columns += from + get_group_id(0) * (depth + biased);
  matrix += to + get_group_id(0) / GST_CL_BLOCK * block_numbers(depth);

  FOR_GROUP (i, 32)
    squares[i] = 0;
  /* In this order, a CPU's single item reads the column once from end to end. */
  for (int first = 0; first < depth; first += 32) {
    FOR_GROUP (i, 32) {
      float value = columns[first + i];
      STORE_ONE(value, matrix + weight_index(column, first + i));
#if HALVES
      value = unpack_halves(pack_halves((float2)value)).x;
#endif
      squares[i] += value * value;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) > 0)
    return;
  float sum = 0;
  for (int i = 0; i < 32; i++)
    sum += squares[i];
  ((global float *)(matrix + GST_CL_BLOCK * depth))[column] = biased ? columns[depth] : -sum / 2;
}

/* An item stores a vector of constants in one picture's working memory. */
kernel void store_constants(global const floats *values, int count, GstClPictures pictures,
                            global NUMBER *memory, int to) {
  const long i = get_global_id(0), picture = get_global_id(1);
  if (i < count && picture < pictures.count)
    STORE(values[i], memory + picture * pictures.numbers + to + i * SPAN);
}
