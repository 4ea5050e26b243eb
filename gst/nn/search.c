/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/search.h"

#include "nn/operation.h"

void gst_cl_patches_reserve(GstClPatches *self, const GstClMath *math, gint rows) {
  gst_cl_buffer_reserve(math->queue, &self->features,
                        gst_cl_math_bytes(math, (gsize)rows * GST_CL_FEATURES));
  gst_cl_buffer_reserve(math->queue, &self->norms, sizeof(gfloat) * rows);
  gst_cl_buffer_reserve(math->queue, &self->nearest, sizeof(gfloat) * rows);
}

void gst_cl_patches_release(GstClPatches *self) {
  gst_cl_buffer_release(&self->features);
  gst_cl_buffer_release(&self->norms);
  gst_cl_buffer_release(&self->nearest);
}

void gst_cl_pack_bank(const GstClMath *math, const GstClBuffer *bank, gint first, gint count,
                      GstClBuffer *packed) {
  const gint numbers = gst_cl_matrix_numbers(math, count, GST_CL_FEATURES);
  gst_cl_buffer_reserve(math->queue, packed, gst_cl_math_bytes(math, numbers));
  gst_cl_matrix_pack(math, bank, first * GST_CL_FEATURES, count, GST_CL_FEATURES, FALSE, packed, 0);
}

void gst_cl_patches_search(const GstClMath *math, const GstClPatches *self, gint first, gint rows,
                           const GstClBuffer *packed, gint count) {
  GstClOperation op = gst_cl_operation_for_search(math, rows, count);
  op.in.start = first * GST_CL_FEATURES;
  gst_cl_operation_launch_search(
      &op, math, &(GstClOperands){{1, .first = first}, &self->features, packed, self});
}
