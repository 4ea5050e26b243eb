/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts an operation into tasks that suit the device, and launches it. For gst/nn alone. */
#pragma once

#include "nn/search.h"

/* What operations work on. */
typedef struct {
  GstClPictures pictures;
  const GstClBuffer *memory, *weights;
  const GstClPatches *patches;
} GstClOperands;

/* These match BUFFERS in kernels/nn/task.h. */
#define GST_CL_OPERANDS(o)                                                                         \
  GST_CL_STRUCT(&(o)->pictures), GST_CL_BUFFER((o)->memory), GST_CL_BUFFER((o)->weights),          \
      GST_CL_BUFFER(&(o)->patches->features), GST_CL_BUFFER(&(o)->patches->norms),                 \
      GST_CL_BUFFER(&(o)->patches->nearest)

GstClProgram *gst_cl_operations_program(const GstClMath *math);

/* Sets `tasks`, and how a product is tiled. */
void gst_cl_operation_plan(GstClOperation *op, const GstClMath *math);

GstClOperation gst_cl_operation_for_search(const GstClMath *math, gint rows, gint bank_rows);

/* Only for floats: with halves, a network is one launch. */
void gst_cl_operation_launch(const GstClOperation *op, const GstClMath *math,
                             const GstClOperands *operands);

/* The patches' features take the memory's part, and the bank that of the weights. */
void gst_cl_operation_launch_search(const GstClOperation *op, const GstClMath *math,
                                    const GstClOperands *operands);

static inline gint gst_cl_operation_depth(const GstClOperation *op) {
  return op->runs * op->run + op->side_run;
}

/* The size of a packed matrix. It has whole blocks of columns, and a depth that 32 divides. */
static inline gint gst_cl_matrix_numbers(const GstClMath *math, gint columns, gint depth) {
  return columns * (depth + 1 + !!math->halves);
}

/* Packs columns of `depth` floats, from float `from` on, to number `to` of `matrix`. If `biased`,
 * each is followed by its bias. */
void gst_cl_matrix_pack(const GstClMath *math, const GstClBuffer *floats, gint from, gint columns,
                        gint depth, gboolean biased, const GstClBuffer *matrix, gint to);
