/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Large products on NVIDIA's matrix units; part of product-gpu.h. A task has `tall` by `wide`
 * squares of 64 x 64. Its operands pass through local memory, 32 numbers of the depth a stage, and
 * as many stages as fit are copied ahead. Each of the 8 warps has 32 columns, and 16 rows for each
 * square.
 */

/* Where an item copies its chunks from. */
typedef struct {
  int rows[2], sides[2];
  int run, in_run;
  global const half *weights;
} Copier;

INLINE void copy_stage(Copier *c, GstClOperation op, Task task, const int tall, const int wide,
                       local uint4 *stage) {
  const int id = get_local_id(0), column = id / 4;
  /* The inverse of permuted_column(). */
  const int row = (column & 33) + (column & 6) * 4 + (column & 24) / 4;
  UNROLLED (i, tall)
    start_copy(stage + i * PANEL + chunk_at(id / 4, id % 4), task.memory + c->rows[i]);
  UNROLLED (i, wide)
    start_copy(stage + (tall + i) * PANEL + chunk_at(row, id % 4),
               c->weights + i * block_numbers(depth_of(op)));

  c->weights += 32 * GST_CL_BLOCK;
  c->in_run += 32;
  const bool run_ends = c->in_run == op.run;
  c->in_run = run_ends ? 0 : c->in_run;
  c->run += run_ends;
  UNROLLED (i, tall) {
    c->rows[i] += run_ends ? 32 + op.run_pitch - op.run : 32;
    c->rows[i] = run_ends && c->run == op.runs ? c->sides[i] : c->rows[i];
  }
}

INLINE float squares_of(uint4 chunk) {
  const float2 a = unpack_halves(chunk.x), b = unpack_halves(chunk.y);
  const float2 c = unpack_halves(chunk.z), d = unpack_halves(chunk.w);
  const float2 sums = a * a + b * b + c * c + d * d;
  return sums.x + sums.y;
}

/* `top` and `left` are the warp's, in the task. */
INLINE void add_stage(floats *sums, const int tall, const int wide, int top, int left,
                      local const uint4 *stage) {
  const int lane = get_local_id(0) % 32;
  uint4 by[4];
  UNROLLED (j, 4)
    by[j] = load_matrices(stage + tall * PANEL + chunk_at(lane % 8, lane / 8) + (left + 8 * j) * 4);
  UNROLLED (i, tall * wide) {
    local const uint4 *rows = stage + (top + 16 * i) * 4;
    const uint4 first = load_matrices(rows + chunk_at(lane % 16, lane / 16));
    const uint4 second = load_matrices(rows + chunk_at(lane % 16, lane / 16 + 2));
    mma_square(sums + 2 * i, sums + 2 * i + 1, first, second, by);
  }
}

INLINE void multiply_staged(GstClOperation op, Task task, const bool searching, const int tall,
                            const int wide, local uint4 *panels) {
  const int stages = PANELS / (tall + wide), stage_size = (tall + wide) * PANEL;
  const int id = get_local_id(0), warp = id / 32, steps = depth_of(op) / 32;
  const int across = op.columns / (64 * wide);
  const int top = task.index / across * 64 * tall, left = task.index % across * 64 * wide;
  const int warp_top = warp / (2 * wide) * 16 * tall * wide, warp_left = warp % (2 * wide) * 32;
  const int row = top + warp_top + id % 32 / 4, column = left + warp_left + id % 4 * 8;

  Copier copier = {.weights = weights_of(op, task, left, 0) + id * 8};
  UNROLLED (i, tall) {
    copier.rows[i] = row_start(op, op.in, top + 64 * i + id / 4) + id % 4 * 8;
    copier.sides[i] = row_start(op, op.side, top + 64 * i + id / 4) + id % 4 * 8;
  }
  UNROLLED (step, stages - 1) {
    if (step < steps)
      copy_stage(&copier, op, task, tall, wide, panels + step * stage_size);
    end_stage();
  }

  floats sums[8];
  float squares[2] = {0, 0};
  UNROLLED (i, 2 * tall * wide)
    sums[i] = first_sums(op, task, row + 8 * i, column);
  for (int step = 0, now = 0, vacant = (stages - 1) * stage_size; step < steps; step++) {
    await_stages(stages - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (step + stages - 1 < steps)
      copy_stage(&copier, op, task, tall, wide, panels + vacant);
    end_stage();
    add_stage(sums, tall, wide, warp_top, warp_left, panels + now);
    if (op.normed)
      UNROLLED (i, tall)
        squares[i] += squares_of(panels[now + i * PANEL + id]);
    vacant = now;
    now = now == (stages - 1) * stage_size ? 0 : now + stage_size;
  }

  if (searching) {
    float norms[8];
    UNROLLED (i, 2 * tall * wide)
      norms[i] = task.norms[min(row + 8 * i, op.rows - 1)];
    UNROLLED (i, 2 * tall * wide) {
      const float greatest = greatest_in_quad(greatest_of(sums[i]));
      if (id % 4 == 0 && row + 8 * i < op.rows)
        lower_distance(task, row + 8 * i, norms[i], greatest);
    }
    return;
  }
  if (op.normed) {
    const floats bias = biases(op, task, column);
    local float *factors = (local float *)panels;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (i, tall)
      factors[64 * i + id / 4] = norm_factor(sum_in_quad(squares[i]), op.run);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (i, 2 * tall * wide)
      sums[i] = sums[i] * factors[row - top + 8 * i] + bias;
  }
  UNROLLED (i, 2 * tall * wide)
    if (row + 8 * i < op.rows)
      store_activated(op, sums[i], task.memory + row_start(op, op.out, row + 8 * i) + column);
}
