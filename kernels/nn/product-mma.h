/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* multiply() for NVIDIA's matrix units; part of product.h. A task works out one tile. Its operands
 * pass through local memory, 32 numbers of the depth a stage, and as many stages as fit are copied
 * ahead. Small tiles have several teams, which take turns at the depth and add up their sums at the
 * end. A warp has 32 columns, and a lane 8 neighbouring ones in every 8th row. */
#include "nn/mma.h"

/* Constants, for each of GST_CL_TILES. */
typedef struct {
  int rows, columns, teams;
} Tile;

#define TEAM_SIZE (GST_CL_NN_GROUP / tile.teams)
#define TEAM_BYTES (LOCAL_BYTES / tile.teams)
#define STAGE_BYTES ((tile.rows + tile.columns) * ROW_BYTES)
#define STAGES LESSER(TEAM_BYTES / STAGE_BYTES, MAX_STAGES)
#define COPIED (TEAM_SIZE / 4) /* rows, when each item of a team copies a chunk */
#define ROW_CHUNKS ((tile.rows + COPIED - 1) / COPIED)
#define VECTORS (tile.rows * tile.columns / 8 / TEAM_SIZE) /* of sums, in a lane */

/* Loops to a bound that is only constant once the tile is known. */
#define UP_TO(index, count, most)                                                                  \
  UNROLLED (index, most)                                                                           \
    if (index < (count))

/* What an item copies. A turn is 32 numbers of the depth. */
typedef struct {
  uint to;
  global const half *weights;
  int rows[4], sides[4];
  int turns, main_turns, runs_per_turn; /* the last in 65536ths */
} Copier;

INLINE void copy_weights(const Copier *c, GstClOperation op, const Tile tile, int turn,
                         uint stage) {
  UP_TO (i, tile.columns / COPIED, 4)
    start_copy(c->to + stage + (tile.rows + i * COPIED) * ROW_BYTES,
               c->weights + turn * 32 * GST_CL_BLOCK +
                   (COPIED == GST_CL_BLOCK ? i * block_numbers(depth_of(op)) : i * COPIED * 32),
               turn < c->turns);
}

INLINE void copy_rows(const Copier *c, GstClOperation op, Task task, const Tile tile, int turn,
                      uint stage) {
  const int offset = turn * 32 + (turn * c->runs_per_turn >> 16) * (op.run_pitch - op.run);
  UP_TO (i, ROW_CHUNKS, 4)
    start_copy(c->to + stage + i * COPIED * ROW_BYTES,
               task.memory + (uint)(offset + (turn < c->main_turns ? c->rows[i] : c->sides[i])),
               turn < c->turns && i * COPIED + get_local_id(0) % TEAM_SIZE / 4 < tile.rows);
  end_stage();
}

/* The row and the column in the tile of a team's `index`th vector, counting those of one lane in
 * each warp. */
INLINE int2 vector_in(const Tile tile, uint index) {
  const uint lane = get_local_id(0) % 32, warp = index / VECTORS, across = tile.columns / 32;
  return (int2)((warp / across * VECTORS + index % VECTORS) * 8 + lane / 4,
                warp % across * 32 + lane % 4 * 8);
}

/* Where vector i's number k is among a lane's sums, in the order of the instructions. */
#define SUM(sums, i, k) (sums)[(i) / 2][(k) / 2][(i) % 2 * 2 + (k) % 2]

INLINE floats vector_of(float (*sums)[4][4], int i) {
  return (floats)(SUM(sums, i, 0), SUM(sums, i, 1), SUM(sums, i, 2), SUM(sums, i, 3),
                  SUM(sums, i, 4), SUM(sums, i, 5), SUM(sums, i, 6), SUM(sums, i, 7));
}

INLINE void set_vector(float (*sums)[4][4], int i, floats v) {
  const float values[] = {v.s0, v.s1, v.s2, v.s3, v.s4, v.s5, v.s6, v.s7};
  UNROLLED (k, 8)
    SUM(sums, i, k) = values[k];
}

/* A warp's operands for half a turn. */
typedef struct {
  uint rows[4][4], columns[2][4];
} Operands;

INLINE void load_operands(Operands *o, const Tile tile, uint rows, uint columns) {
  UNROLLED (j, 2)
    load_matrices(o->columns[j], columns + 16 * j * ROW_BYTES);
  UP_TO (i, VECTORS / 2, 4)
    load_matrices(o->rows[i], rows + 16 * i * ROW_BYTES);
}

INLINE void add_operands(float (*sums)[4][4], const Operands *o, const Tile tile) {
  UP_TO (i, VECTORS / 2, 4)
    UNROLLED (j, 4)
      mma(sums[i][j], o->rows[i], o->columns[j / 2] + j % 2 * 2);
}

/* Adds all of the team's turns. If `normed`, also the squares of what this item has copied. While
 * one half of a turn is multiplied, the next is loaded. */
INLINE void add_turns(float (*sums)[4][4], float *squares, const Copier *c, GstClOperation op,
                      Task task, const Tile tile, const bool normed, local uchar *own) {
  const uint id = get_local_id(0), lane = id % 32, team = id / TEAM_SIZE;
  const int2 corner = vector_in(tile, id % TEAM_SIZE / 32 * VECTORS) & (int2)(-8, -32);
  const uint rows = kept(address_of(own) + chunk_at(corner.x + lane % 16, lane / 16));
  const uint columns = kept(
      address_of(own) + chunk_at(tile.rows + corner.y + lane / 16 * 8 + lane % 8, lane / 8 % 2));

  Operands first, second;
  await_stages(STAGES - 2);
  team_barrier(team, TEAM_SIZE);
  load_operands(&first, tile, rows, columns);
  uint now = 0, vacant = (STAGES - 1) * STAGE_BYTES;
#pragma unroll 1
  for (int turn = team; turn < c->turns; turn += tile.teams) {
    load_operands(&second, tile, (rows + now) ^ TWO_CHUNKS, (columns + now) ^ TWO_CHUNKS);
    UP_TO (i, normed ? ROW_CHUNKS : 0, 4) {
      const floats v = unpack_eight(load_chunk(c->to + now + i * COPIED * ROW_BYTES));
      squares[i] += v.s0 * v.s0 + v.s1 * v.s1 + v.s2 * v.s2 + v.s3 * v.s3 + v.s4 * v.s4 +
                    v.s5 * v.s5 + v.s6 * v.s6 + v.s7 * v.s7;
    }
    copy_weights(c, op, tile, turn + (STAGES - 1) * tile.teams, vacant);
    copy_rows(c, op, task, tile, turn + (STAGES - 1) * tile.teams, vacant);
    add_operands(sums, &first, tile);
    vacant = now;
    now = now == (STAGES - 1) * STAGE_BYTES ? 0 : now + STAGE_BYTES;
    await_stages(STAGES - 2);
    team_barrier(team, TEAM_SIZE);
    load_operands(&first, tile, rows + now, columns + now);
    add_operands(sums, &second, tile);
  }
}

/* A team's memory then holds its sums, unless it is alone, and its rows' squares. */
#define SHARED_SUMS(team) ((local float4 *)(shared + (team)*TEAM_BYTES))
#define SHARED_SQUARES(team)                                                                       \
  ((local float *)SHARED_SUMS(team) + (tile.teams > 1 ? tile.rows * tile.columns : 0))

INLINE void share(float (*sums)[4][4], const float *squares, const Tile tile, bool normed,
                  local uchar *shared) {
  const uint team = get_local_id(0) / TEAM_SIZE, id = get_local_id(0) % TEAM_SIZE;
  team_barrier(team, TEAM_SIZE);
  UP_TO (i, tile.teams > 1 ? VECTORS : 0, 8) {
    local float4 *to = SHARED_SUMS(team) + (id / 32 * VECTORS + i) * 64 + id % 32;
    to[0] = vector_of(sums, i).lo;
    to[32] = vector_of(sums, i).hi;
  }
  if (normed)
    UP_TO (i, ROW_CHUNKS, 4)
      SHARED_SQUARES(team)[i * COPIED + id / 4] = sum_in_quad(squares[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void finish_tile(float (*sums)[4][4], GstClOperation op, Task task, bool searching,
                        const Tile tile, int2 corner, local uchar *shared) {
  const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
  const int count = GREATER(VECTORS / tile.teams, 1);
  if (warp * count >= tile.rows * tile.columns / 256)
    return;
  const int2 first = vector_in(tile, warp * count), at = corner + first;
  floats values[8];
  UP_TO (i, count, 8) {
    values[i] = tile.teams > 1 ? 0 : vector_of(sums, i);
    UP_TO (team, tile.teams > 1 ? tile.teams : 0, 8) {
      local const float4 *from = SHARED_SUMS(team) + (warp * count + i) * 64 + lane;
      values[i] += (floats)(from[0], from[32]);
    }
  }

  if (searching) {
    float norms[8];
    UP_TO (i, count, 8)
      norms[i] = task.norms[min(at.x + 8 * i, op.rows - 1)];
    UP_TO (i, count, 8) {
      const float4 four = fmax(values[i].lo, values[i].hi);
      const float greatest = greatest_in_quad(fmax(fmax(four.x, four.y), fmax(four.z, four.w)));
      if (lane % 4 == 0 && at.x + 8 * i < op.rows)
        lower_distance(task, at.x + 8 * i, norms[i], greatest);
    }
    return;
  }
  if (op.normed) {
    const floats bias = biases(op, task, at.y);
    UP_TO (i, count, 8) {
      float squares = 0;
      UP_TO (team, tile.teams, 8)
        squares += SHARED_SQUARES(team)[first.x + 8 * i];
      values[i] = values[i] * norm_factor(squares, op.run) + bias;
    }
  }
  if (op.activation == GST_CL_GELU)
    UP_TO (i, count, 8)
      values[i] = gelu(values[i]);
  UP_TO (i, count, 8)
    if (at.x + 8 * i < op.rows)
      store_clamped(values[i], op.activation == GST_CL_RELU ? 0 : -HIGHEST, HIGHEST,
                    task.memory + (uint)(row_start(op, op.out, at.x + 8 * i) + at.y));
}

INLINE void multiply_tile(GstClOperation op, Task task, bool searching, const Tile tile,
                          local uchar *shared) {
  const uint team = get_local_id(0) / TEAM_SIZE, id = get_local_id(0) % TEAM_SIZE;
  const uint across = op.columns / tile.columns;
  const int2 corner = (int2)(task.index / across * tile.rows, task.index % across * tile.columns);
  local uchar *own = shared + team * TEAM_BYTES;

  Copier c = {kept(address_of(own) + chunk_at(id / 4, id % 4)),
              weights_of(op, task, corner.y, 0) + id * 8};
  c.turns = depth_of(op) / 32;
  c.main_turns = op.runs * op.run / 32;
  c.runs_per_turn = 65536 * 32 / (uint)op.run + 1;
  UP_TO (step, STAGES - 1, MAX_STAGES)
    copy_weights(&c, op, tile, team + step * tile.teams, step * STAGE_BYTES);
  UP_TO (i, ROW_CHUNKS, 4) {
    const int row = corner.x + i * COPIED + id / 4;
    c.rows[i] = kept(row_start(op, op.in, row) + id % 4 * 8);
    c.sides[i] = kept(row_start(op, op.side, row) + id % 4 * 8 - op.runs * op.run_pitch);
  }
  const int2 at = corner + vector_in(tile, id / 32 * VECTORS);
  const bool begins = team == tile.teams - 1;
  floats bias = 0;
  if (begins && !op.normed)
    bias = biases(op, task, at.y);

  await_ticket(task.ticket);
  UP_TO (step, STAGES - 1, MAX_STAGES)
    copy_rows(&c, op, task, tile, team + step * tile.teams, step * STAGE_BYTES);
  float sums[4][4][4], squares[4] = {0, 0, 0, 0};
  uint4 sides[8];
  UP_TO (i, VECTORS, 8)
    sides[i] = 0;
  if (begins && op.adds_side)
    UP_TO (i, VECTORS, 8)
      sides[i] =
          *(global uint4 *)(task.memory + (uint)(row_start(op, op.side, at.x + 8 * i) + at.y));
  take_next(task.ticket);
  UP_TO (i, VECTORS, 8)
    set_vector(sums, i, bias + unpack_eight(sides[i]));

  if (op.normed)
    add_turns(sums, squares, &c, op, task, tile, true, own);
  else
    add_turns(sums, squares, &c, op, task, tile, false, own);
  if (tile.teams > 1 || op.normed)
    share(sums, squares, tile, op.normed, shared);
  finish_tile(sums, op, task, searching, tile, corner, shared);
}

INLINE void multiply(GstClOperation op, Task task, bool searching, local uchar *shared) {
#define IF_CHOSEN(index, rows, columns, teams)                                                     \
  if (GST_CL_TILE_FITS(rows, columns, teams, LOCAL_BYTES) && op.tile == index)                     \
    multiply_tile(op, task, searching, (Tile){rows, columns, teams}, shared);                      \
  else
  GST_CL_TILES(IF_CHOSEN) {
  }
}

#undef TEAM_SIZE
#undef TEAM_BYTES
#undef STAGE_BYTES
#undef STAGES
