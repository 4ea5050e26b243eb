/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What attention.h does, on NVIDIA's matrix units. Each team has all of the task's queries, and the
 * teams take turns at the keys. They join their sums at the end. */
#include "nn/mma.h"

/* How many times 16 queries a warp has. More need fewer loads, but more teams and so more memory.
 */
#define SIXTEENS (LOCAL_BYTES >= 81920 ? 2 : 1)
#define TEAMS (2 * SIXTEENS)
#define TEAM_SIZE (GST_CL_NN_GROUP / TEAMS)
#define TEAM_BYTES (LOCAL_BYTES / TEAMS)
/* A stage has four panels of this many rows: both halves of the keys, and of the values. */
#define KEYS 32
#define PANEL_BYTES (KEYS * ROW_BYTES)
#define STAGE_BYTES (4 * PANEL_BYTES)
#define STAGES LESSER(TEAM_BYTES / STAGE_BYTES, MAX_STAGES)

/* A lane's share of 16 queries. Of four sums, two are in its quad's upper row and two in the lower.
 */
typedef struct {
  uint queries[4][4];
  float sums[8][4], greatest[2], total[2];
} Sixteen;

INLINE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/* Keys past the last repeat it. */
INLINE void copy_keys(GstClOperation op, global const half *in, int first, uint to) {
  const uint id = get_local_id(0) % TEAM_SIZE;
  UNROLLED (part, KEYS * 4 / TEAM_SIZE) {
    const int row = part * TEAM_SIZE / 4;
    global const half *key = in + (uint)(min(first + row + (int)id / 4, op.rows - 1) * op.in.step +
                                         op.columns + id % 4 * 8);
    UNROLLED (panel, 4)
      start_copy(to + panel * PANEL_BYTES + row * ROW_BYTES,
                 (panel < 2 ? key : key + op.columns) + panel % 2 * 32, first < op.rows);
  }
  end_stage();
}

/* Turns scores into weights, as halves in the order of a left operand. */
INLINE void weigh(Sixteen *q, float (*scores)[4], uint *weights) {
  UNROLLED (row, 2) {
    float greatest = q->greatest[row];
    UNROLLED (j, KEYS / 8)
      greatest = fmax(greatest, fmax(scores[j][2 * row], scores[j][2 * row + 1]));
    greatest = greatest_in_quad(greatest);
    const float shrink = fast_exp2(q->greatest[row] - greatest);
    q->greatest[row] = greatest;
    q->total[row] *= shrink;
    UNROLLED (i, 16)
      q->sums[i / 2][2 * row + i % 2] *= shrink;
    UNROLLED (j, KEYS / 8) {
      const float a = fast_exp2(scores[j][2 * row] - greatest);
      const float b = fast_exp2(scores[j][2 * row + 1] - greatest);
      q->total[row] += a + b;
      weights[2 * j + row] = pack_halves((float2)(a, b));
    }
  }
}

/* Adds a stage, of whose keys `count` exist. `keys` and `values` lead to the lane's rows. */
INLINE void add_keys(Sixteen *q, uint keys, uint values, int count) {
  float scores[SIXTEENS][KEYS / 8][4] = {{{0}}};
  uint by[2][4], weights[SIXTEENS][KEYS / 4];
  UNROLLED (panel, 2) {
    UNROLLED (pair, KEYS / 16) {
      UNROLLED (j, 2)
        load_matrices(by[j], keys + panel * PANEL_BYTES + (16 * pair + 8 * j) * ROW_BYTES);
      UNROLLED (i, 4)
        UNROLLED (s, SIXTEENS)
          mma(scores[s][2 * pair + i % 2], q[s].queries[2 * panel + i / 2], by[i % 2] + i / 2 * 2);
    }
  }
  if (count < KEYS) {
    count = kept(count); /* and keeps this a branch */
    UNROLLED (i, KEYS / 2)
      UNROLLED (s, SIXTEENS)
        if (i / 4 * 8 + i % 2 + (int)get_local_id(0) % 4 * 2 >= count)
          scores[s][i / 4][i % 4] = -FLT_MAX;
  }

  UNROLLED (s, SIXTEENS)
    weigh(q + s, scores[s], weights[s]);
  UNROLLED (k, KEYS / 16) {
    UNROLLED (j, 4) {
      load_transposed(by[0], (values ^ j % 2 * TWO_CHUNKS) + (2 + j / 2) * PANEL_BYTES +
                                 16 * k * ROW_BYTES);
      UNROLLED (i, 2)
        UNROLLED (s, SIXTEENS)
          mma(q[s].sums[2 * j + i], weights[s] + 4 * k, by[0] + 2 * i);
    }
  }
}

/* In a team's memory, each 16 queries have 8 rows of sums, and one of their greatest and total. */
#define JOINED(team, sixteen, row)                                                                 \
  ((local float4 *)(shared + (team)*TEAM_BYTES))[((sixteen)*9 + (row)) * 32 + get_local_id(0) % 32]

INLINE void join_teams(Sixteen *q, GstClOperation op, global half *out, int top,
                       local uchar *shared) {
  const uint id = get_local_id(0), team = id / TEAM_SIZE;
  team_barrier(team, TEAM_SIZE);
  UNROLLED (s, SIXTEENS) {
    const uint own = id % TEAM_SIZE / 32 * SIXTEENS + s;
    UNROLLED (j, 8)
      JOINED(team, own, j) =
          (float4)(q[s].sums[j][0], q[s].sums[j][1], q[s].sums[j][2], q[s].sums[j][3]);
    JOINED(team, own, 8) = (float4)(q[s].greatest[0], q[s].greatest[1], sum_in_quad(q[s].total[0]),
                                    sum_in_quad(q[s].total[1]));
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint sixteen = id / 64, first = id / 32 % 2 * 4;
  float2 greatest = -FLT_MAX, total = 0, shares[TEAMS];
  UNROLLED (t, TEAMS)
    greatest = fmax(greatest, JOINED(t, sixteen, 8).lo);
  UNROLLED (t, TEAMS) {
    const float4 own = JOINED(t, sixteen, 8);
    shares[t] = (float2)(fast_exp2(own.x - greatest.x), fast_exp2(own.y - greatest.y));
    total += shares[t] * own.hi;
  }
  const int row = top + 16 * sixteen + id % 32 / 4;
  UNROLLED (j, 4) {
    float4 sums = 0;
    UNROLLED (t, TEAMS)
      sums += JOINED(t, sixteen, first + j) * shares[t].xxyy;
    sums *= (1 / total).xxyy;
    UNROLLED (i, 2)
      if (row + 8 * i < op.rows)
        *(global uint *)(out + (row + 8 * i) * op.out.step + 8 * (first + j) + id % 4 * 2) =
            pack_halves(i ? sums.hi : sums.lo);
  }
}

INLINE void attend(GstClOperation op, Task task, local uchar *shared) {
  const uint team = get_local_id(0) / TEAM_SIZE, id = get_local_id(0) % TEAM_SIZE, lane = id % 32;
  const uint down = (op.rows + GST_CL_QUERIES - 1) / GST_CL_QUERIES;
  const int head = task.index / down * GST_CL_HEAD, top = task.index % down * GST_CL_QUERIES;
  global const half *in = task.memory + op.in.start + head;
  const uint own = address_of(shared) + team * TEAM_BYTES,
             to = kept(own + chunk_at(id / 4, id % 4));
  const uint keys = kept(own + chunk_at(lane % 8, lane / 8));
  const uint values = kept(own + chunk_at(lane % 16, lane / 16));

  await_ticket(task.ticket);
  Sixteen q[SIXTEENS] = {{{{0}}}};
  UNROLLED (i, 2 * SIXTEENS) {
    const int row = top + id / 32 * 16 * SIXTEENS + 8 * i + lane / 4;
    global const uint *query = (global const uint *)(in + min(row, op.rows - 1) * op.in.step);
    UNROLLED (k, 8)
      q[i / 2].queries[k / 2][k % 2 * 2 + i % 2] = query[4 * k + lane % 4];
    q[i / 2].greatest[i % 2] = -FLT_MAX / 2;
  }
  UNROLLED (i, STAGES - 1)
    copy_keys(op, in, (team + i * TEAMS) * KEYS, to + i * STAGE_BYTES);
  take_next(task.ticket);

  uint now = 0, vacant = (STAGES - 1) * STAGE_BYTES;
#pragma unroll 1
  for (int first = team * KEYS; first < op.rows; first += TEAMS * KEYS) {
    await_stages(STAGES - 2);
    team_barrier(team, TEAM_SIZE);
    copy_keys(op, in, first + (STAGES - 1) * TEAMS * KEYS, to + vacant);
    add_keys(q, keys + now, values + now, op.rows - first);
    vacant = now;
    now = now == (STAGES - 1) * STAGE_BYTES ? 0 : now + STAGE_BYTES;
  }
  join_teams(q, op, task.memory + op.out.start + head, top, shared);
}
