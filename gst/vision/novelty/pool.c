/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/pool.h"

#include "files/noveltyfile.h"
#include "vision/novelty/limits.h"

/* A batch has about this many rows: 100 MB of floats. */
#define BATCH_ROWS 65536
#define USUAL_BANK 2048
/* A picture with up to this many places gets the usual bank, and a larger one the largest. */
#define USUAL_PLACES 1600
#define GROUP 256

void gst_cl_pool_init(GstClPool *self, const GstClMath *math, gint places) {
  *self = (GstClPool){*math, places, CLAMP(BATCH_ROWS / places, GST_CL_FOLDS, GST_CL_MAX_BATCH),
                      places <= USUAL_PLACES ? USUAL_BANK : GST_CL_MAX_BANK};
  gst_cl_patches_reserve(&self->rows, math, self->bank_rows + self->capacity * places);
  const gsize size = sizeof(gfloat) * GST_CL_FEATURES * self->bank_rows;
  gst_cl_buffer_reserve(math->queue, &self->bank, size);
  gst_cl_buffer_reserve(math->queue, &self->trial, size);
  gst_cl_buffer_reserve(math->queue, &self->candidates, sizeof(cl_int) * GST_CL_CANDIDATES);
}

void gst_cl_pool_release(GstClPool *self) {
  gst_cl_patches_release(&self->rows);
  gst_cl_buffer_release(&self->bank);
  gst_cl_buffer_release(&self->trial);
  gst_cl_buffer_release(&self->candidates);
  gst_cl_buffer_release(&self->block);
}

/* Returns how many rows it picked. If there are few to pick from, some are picked twice. */
static gint select_into(GstClPool *self, guint64 left_out, const GstClBuffer *bank) {
  GstClProgram *program = gst_cl_math_program(&self->math, "novelty/bank.cl", NULL);
  const GstClPatches *pool = &self->rows;
  const gint rows = gst_cl_pool_first_row(self, self->pictures);
  const gint count = MIN(rows, GST_CL_CANDIDATES);
  const gint wanted = MIN(self->bank_rows, GST_ROUND_UP_N(rows, GST_CL_BLOCK));
  gst_cl_launch(program, "restart", gst_cl_items(rows, 1), GST_CL_BUFFER(&pool->features),
                GST_CL_INT(rows), GST_CL_BUFFER(&self->bank), GST_CL_INT(self->kept),
                GST_CL_BUFFER(&pool->norms), GST_CL_BUFFER(&pool->nearest));

  for (gint first = 0; first < wanted; first += GST_CL_BLOCK) {
    gst_cl_launch(program, "nominate", gst_cl_items(count, 1), GST_CL_BUFFER(&pool->nearest),
                  GST_CL_INT(rows), GST_CL_INT(self->kept), GST_CL_INT(self->places),
                  GST_CL_ULONG(left_out), GST_CL_BUFFER(&self->candidates), GST_CL_INT(count));
    gst_cl_launch(program, "pick", gst_cl_groups(1, 1, GROUP), GST_CL_BUFFER(&pool->features),
                  GST_CL_BUFFER(&pool->nearest), GST_CL_BUFFER(&self->candidates),
                  GST_CL_INT(count), GST_CL_BUFFER(bank), GST_CL_INT(first),
                  GST_CL_LOCAL(sizeof(gfloat) * GROUP));
    gst_cl_pack_bank(&self->math, bank, first, GST_CL_BLOCK, &self->block);
    gst_cl_patches_search(&self->math, pool, 0, rows, &self->block, GST_CL_BLOCK);
  }
  return wanted;
}

void gst_cl_pool_try(GstClPool *self, guint64 left_out) {
  select_into(self, left_out, &self->trial);
}

void gst_cl_pool_commit(GstClPool *self, guint64 left_out) {
  self->kept = select_into(self, left_out, &self->bank);
  self->pictures = 0;
}
