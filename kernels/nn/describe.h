/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations that end a network, by giving each patch its features. */
#include "nn/task.h"

#define DESCRIBED (HALVES ? GST_CL_DESCRIBED : 1)
#define RUNS GST_CL_MAX_AVERAGED
#define PARTS (GST_CL_FEATURES / SPAN)

typedef struct {
  floats parts[DESCRIBED * PARTS];
  float squares[RUNS][DESCRIBED * PARTS + 1]; /* an odd length keeps runs in different banks */
  float factors[DESCRIBED][RUNS];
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

INLINE float squared_length(local const float *squares, int patch) {
  float sum = 0;
  UNROLLED (i, PARTS)
    sum += squares[patch * PARTS + i];
  return sum;
}

/* A patch's squared length is that of its features as they are stored. */
INLINE void store_part(Task task, int first, int part, floats value, local Description *d) {
  STORE(value, task.features + first * GST_CL_FEATURES + part * SPAN);
#if HALVES
  value = (floats)(unpack_halves(pack_halves(value.s01)), unpack_halves(pack_halves(value.s23)),
                   unpack_halves(pack_halves(value.s45)), unpack_halves(pack_halves(value.s67)));
#endif
  d->squares[0][part] = float_sum_of(value * value);
}

INLINE void store_lengths(Task task, int first, int count, local const Description *d) {
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count) {
    task.norms[first + i] = squared_length(d->squares[0], i);
    task.nearest[first + i] = INFINITY;
  }
}

INLINE void join(GstClOperation op, Task task, local Description *d) {
  const int first = task.index * DESCRIBED, count = LESSER(op.rows - first, DESCRIBED);
  /* Neighbouring items have the same channels, so they take the same branch. */
  FOR_GROUP (i, DESCRIBED * PARTS) {
    const int patch = i % DESCRIBED, part = i / DESCRIBED;
    if (patch < count)
      store_part(task, first, patch * PARTS + part, joined(op, task, first + patch, part * SPAN),
                 d);
  }
  store_lengths(task, first, count, d);
}

/* The sum of a row's runs, each layer-normed, at a length of 1. */
INLINE void average(GstClOperation op, Task task, local Description *d) {
  const int first = task.index * DESCRIBED, count = LESSER(op.rows - first, DESCRIBED);
  global const NUMBER *in = task.memory + offset_in(op.in, first, 0);
  /* The last run is read again in the place of missing ones, so that no load waits for a branch. */
  FOR_GROUP (i, count * PARTS) {
    floats values[RUNS];
    UNROLLED (run, RUNS)
      values[run] = LOAD(in + LESSER(run, op.runs - 1) * op.run_pitch + i * SPAN);
    UNROLLED (run, RUNS)
      d->squares[run][i] = float_sum_of(values[run] * values[run]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count * RUNS) {
    const float squares = squared_length(d->squares[i % RUNS], i / RUNS);
    d->factors[i / RUNS][i % RUNS] = i % RUNS < op.runs ? norm_factor(squares, GST_CL_FEATURES) : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count * PARTS) {
    floats sum = 0;
    UNROLLED (run, RUNS)
      sum += LOAD(in + LESSER(run, op.runs - 1) * op.run_pitch + i * SPAN) *
             d->factors[i / PARTS][run];
    d->parts[i] = sum;
    d->squares[0][i] = float_sum_of(sum * sum);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count)
    d->factors[i][0] = rsqrt(squared_length(d->squares[0], i) + 1e-12f);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_GROUP (i, count * PARTS)
    store_part(task, first, i, d->parts[i] * d->factors[i / PARTS][0], d);
  store_lengths(task, first, count, d);
}
