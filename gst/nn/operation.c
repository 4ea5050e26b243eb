/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/operation.h"

#define TILE GST_CL_TILE
#define MAX_TEAMS (GST_CL_NN_GROUP / TILE)
/* About as many as a large GPU needs to hide its memory's latency. */
#define ENOUGH_TEAMS 2048
#define BYTES_PER_TEAM (sizeof(gfloat) * TILE * TILE)
#define FLOAT_GROUP 64 /* items, for what is no product */

GstClProgram *gst_cl_operations_program(const GstClMath *math) {
  return gst_cl_math_program(math, "nn/operations.cl", NULL);
}

static gint parts(gint count, gint size) {
  return (gint)gst_cl_div_up(count, size);
}

/* Takes the tile that is done soonest, by clock cycles that were measured on an H200. */
static void choose_tile(GstClOperation *op, const GstClMath *math) {
#define LISTED(index, rows, columns, teams) {rows, columns, teams},
  static const struct { gint rows, columns, teams; } tiles[] = {GST_CL_TILES(LISTED)};
  const gint local_bytes = gst_cl_math_local_bytes(math), turns = gst_cl_operation_depth(op) / 32;
  gint64 least = G_MAXINT64;
  for (gint i = 0; i < (gint)G_N_ELEMENTS(tiles); i++) {
    const gint rows = tiles[i].rows, columns = tiles[i].columns, area = rows * columns;
    const gint tasks = parts(op->rows, rows) * (op->columns / columns);
    const gint64 task_cycles = 2500 + area / 8 + turns * (area / 48 + (rows + columns) * 4 / 5);
    const gint64 cycles = parts(tasks, math->queue->context->device.compute_units) * task_cycles;
    if (cycles < least && op->columns % columns == 0 &&
        GST_CL_TILE_FITS(rows, columns, tiles[i].teams, local_bytes)) {
      least = cycles;
      op->tile = i;
      op->tasks = tasks;
    }
  }
}

static void plan_product(GstClOperation *op, const GstClMath *math) {
  op->teams = 1;
  if (math->queue->tiling.serial) {
    const gint rows = op->type == GST_CL_OP_STRIPS
                          ? op->rows / op->width * parts(op->width, GST_CL_STRIP)
                          : op->rows;
    op->tasks = parts(rows, GST_CL_SERIAL_ROWS) * (op->columns / GST_CL_BLOCK);
  } else if (math->halves) {
    choose_tile(op, math);
  } else {
    op->tasks = parts(op->rows, TILE) * (op->columns / TILE);
    while (op->teams < MAX_TEAMS && op->tasks * op->teams < ENOUGH_TEAMS)
      op->teams *= 2;
  }
}

void gst_cl_operation_plan(GstClOperation *op, const GstClMath *math) {
  const gint queries =
      math->halves || math->queue->tiling.serial ? GST_CL_QUERIES : GST_CL_FLOAT_QUERIES;
  op->per_width = op->width ? 1.0F / (gfloat)op->width : 0;
  if (op->type == GST_CL_OP_PRODUCT || op->type == GST_CL_OP_STRIPS || op->type == GST_CL_OP_SEARCH)
    plan_product(op, math);
  else if (op->type == GST_CL_OP_ATTEND)
    op->tasks = parts(op->rows, queries) * (op->columns / GST_CL_HEAD);
  else if (op->type == GST_CL_OP_POOL)
    op->tasks = parts(op->rows, GST_CL_POOLED);
  else
    op->tasks = parts(op->rows, math->halves ? GST_CL_DESCRIBED : 1);
}

GstClOperation gst_cl_operation_for_search(const GstClMath *math, gint rows, gint bank_rows) {
  GstClOperation op = {GST_CL_OP_SEARCH,
                       .rows = rows,
                       .columns = bank_rows,
                       .in = {.step = GST_CL_FEATURES},
                       .runs = 1,
                       .run = GST_CL_FEATURES};
  gst_cl_operation_plan(&op, math);
  return op;
}

/* A single team uses no local memory, but that argument cannot be empty. */
static void launch_product(const gchar *kernel, const GstClOperation *op, const GstClMath *math,
                           const GstClOperands *operands) {
  gst_cl_launch(gst_cl_operations_program(math), kernel,
                gst_cl_groups(op->tasks, operands->pictures.count, (gsize)op->teams * TILE),
                GST_CL_STRUCT(op), GST_CL_OPERANDS(operands),
                GST_CL_LOCAL(op->teams > 1 ? op->teams * BYTES_PER_TEAM : sizeof(cl_float16)));
}

static void launch(const gchar *kernel, const GstClOperation *op, const GstClMath *math,
                   const GstClOperands *operands) {
  gst_cl_launch(gst_cl_operations_program(math), kernel,
                gst_cl_groups(op->tasks, operands->pictures.count,
                              math->halves ? GST_CL_NN_GROUP : FLOAT_GROUP),
                GST_CL_STRUCT(op), GST_CL_OPERANDS(operands));
}

void gst_cl_operation_launch(const GstClOperation *op, const GstClMath *math,
                             const GstClOperands *operands) {
  static const gchar *const kernels[] = {
      [GST_CL_OP_PRODUCT] = "product",  [GST_CL_OP_STRIPS] = "strips",
      [GST_CL_OP_POOL] = "pool",        [GST_CL_OP_ATTEND] = "attention",
      [GST_CL_OP_JOIN] = "join_stages", [GST_CL_OP_AVERAGE] = "average_blocks"};
  (op->type == GST_CL_OP_PRODUCT ? launch_product : launch)(kernels[op->type], op, math, operands);
}

void gst_cl_operation_launch_search(const GstClOperation *op, const GstClMath *math,
                                    const GstClOperands *operands) {
  (math->halves ? launch : launch_product)("search", op, math, operands);
}

void gst_cl_matrix_pack(const GstClMath *math, const GstClBuffer *floats, gint from, gint columns,
                        gint depth, gboolean biased, const GstClBuffer *matrix, gint to) {
  gst_cl_launch(gst_cl_operations_program(math), "pack", gst_cl_groups(columns, 1, 32),
                GST_CL_BUFFER(floats), GST_CL_INT(from), GST_CL_INT(depth), GST_CL_INT(biased),
                GST_CL_BUFFER(matrix), GST_CL_INT(to));
}
