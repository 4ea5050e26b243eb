/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations that end a network, by giving each patch its features. */
#include "nn/task.h"

#define DESCRIBED GST_CL_DESCRIBED
#define PARTS (GST_CL_FEATURES / SPAN)

typedef struct {
  floats parts[DESCRIBED * PARTS];
  float squares[DESCRIBED * PARTS];
  float factors[DESCRIBED][GST_CL_MAX_AVERAGED];
} Description;

/* Along one side, a mean of 3 and a linear enlargement by 2 come to four weights. Returns where the
 * first applies. Beyond the outermost centres, the enlargement repeats the last mean. */
INLINE int enlarge(int at, int count, float *weights) {
  const int first = clamp((at + 1) / 2 - 1, 0, count - 1);
  const float next = at == 0 || first == count - 1 ? 0 : at % 2 ? 0.25f : 0.75f;
  weights[0] = (1 - next) / 3;
  weights[1] = weights[2] = 1.0f / 3;
  weights[3] = next / 3;
  return first - 1;
}

/* The means of 3 x 3 in `in`, and then those in `side`, which is half as wide and as high. */
INLINE floats joined(GstClOperation op, Task task, int row, int channel) {
  const int x = row % op.width, y = row / op.width;
  floats sum = 0;
  if (channel < op.run) {
    UNROLLED (i, 9)
      sum += LOAD(task.memory + offset_in(op.in, x + i % 3 - 1, y + i / 3 - 1) + channel);
    return sum * (1.0f / 9);
  }
  const int width = op.width / 2, height = op.rows / op.width / 2;
  float across[4], down[4];
  const int left = enlarge(x, width, across), top = enlarge(y, height, down);
  UNROLLED (i, 16) {
    const int from = offset_in(op.side, LESSER(left + i % 4, width), LESSER(top + i / 4, height));
    sum += LOAD(task.memory + from + channel - op.run) * (across[i % 4] * down[i / 4]);
  }
  return sum * op.side_gain;
}

INLINE float squared_length(local const Description *d, int patch) {
  float sum = 0;
  UNROLLED (i, PARTS)
    sum += d->squares[patch * PARTS + i];
  return sum;
}

/* A patch's squared length is that of its features as they are stored. */
INLINE void store_part(Task task, int first, int part, floats value, local Description *d) {
  STORE(value, task.features + first * GST_CL_FEATURES + part * SPAN);
#if HALVES
  value = (floats)(unpack_halves(pack_halves(value.s01)), unpack_halves(pack_halves(value.s23)),
                   unpack_halves(pack_halves(value.s45)), unpack_halves(pack_halves(value.s67)));
#endif
  d->squares[part] = float_sum_of(value * value);
}

INLINE void store_lengths(Task task, int first, int count, local const Description *d) {
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count) {
    task.norms[first + i] = squared_length(d, i);
    task.nearest[first + i] = INFINITY;
  }
}

INLINE void join(GstClOperation op, Task task, local Description *d) {
  const int first = task.index * DESCRIBED, count = LESSER(op.rows - first, DESCRIBED);
  FOR_GROUP (i, count * PARTS)
    store_part(task, first, i, joined(op, task, first + i / PARTS, i % PARTS * SPAN), d);
  store_lengths(task, first, count, d);
}

/* The sum of a row's runs, each layer-normed, at a length of 1. */
INLINE void average(GstClOperation op, Task task, local Description *d) {
  const int first = task.index * DESCRIBED, count = LESSER(op.rows - first, DESCRIBED);
  global const NUMBER *in = task.memory + offset_in(op.in, first, 0);
  FOR_GROUP (i, count * op.runs)
    d->factors[i / op.runs][i % op.runs] = norm_factor_of(
        in + i / op.runs * GST_CL_FEATURES + i % op.runs * op.run_pitch, GST_CL_FEATURES);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count * PARTS) {
    floats sum = 0;
    UNROLLED (run, GST_CL_MAX_AVERAGED)
      if (run < op.runs)
        sum += LOAD(in + run * op.run_pitch + i * SPAN) * d->factors[i / PARTS][run];
    d->parts[i] = sum;
    d->squares[i] = float_sum_of(sum * sum);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count)
    d->factors[i][0] = rsqrt(squared_length(d, i) + 1e-12f);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count * PARTS)
    store_part(task, first, i, d->parts[i] * d->factors[i / PARTS][0], d);
  store_lengths(task, first, count, d);
}
