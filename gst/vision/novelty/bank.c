/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/bank.h"

#include <string.h>

#define GROUP 256

static GstClProgram *program_of(const GstClBank *self) {
  return gst_cl_math_program(&self->math, "novelty/bank.cl", NULL);
}

void gst_cl_bank_init(GstClBank *self, const GstClMath *math, gint patches, gint size) {
  self->math = *math;
  self->patches = patches;
  self->size = size;
  const gsize bytes = sizeof(gfloat) * GST_CL_FEATURES * size;
  gst_cl_buffer_reserve(math->queue, &self->picked.floats, bytes);
  gst_cl_buffer_reserve(math->queue, &self->earlier.floats, bytes);
  gst_cl_buffer_reserve(math->queue, &self->held, bytes);
  gst_cl_buffer_reserve(math->queue, &self->origins, sizeof(cl_int) * size);
  gst_cl_buffer_reserve(math->queue, &self->candidates, sizeof(cl_int) * GST_CL_CANDIDATES);
}

void gst_cl_bank_release(GstClBank *self) {
  gst_cl_patches_release(&self->slots);
  GstClBuffer *buffers[] = {&self->picked.floats, &self->earlier.floats, &self->owners,
                            &self->origins,       &self->candidates,     &self->held,
                            &self->packed};
  for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++)
    gst_cl_buffer_release(buffers[i]);
}

void gst_cl_bank_reserve(GstClBank *self, gint slots) {
  gst_cl_patches_reserve(&self->slots, &self->math, slots * self->patches + self->size);
}

void gst_cl_bank_restart(GstClBank *self) {
  self->has_merged = FALSE;
}

/* The rows from `carried` on are filled from `bank`. */
static void reset(GstClBank *self, gint first, gint count, gint carried, const GstClBuffer *bank) {
  const GstClPatches *slots = &self->slots;
  gst_cl_launch(program_of(self), "restart", gst_cl_items(count, 1),
                GST_CL_BUFFER(&slots->features), GST_CL_INT(first), GST_CL_INT(count),
                GST_CL_INT(carried), GST_CL_BUFFER(bank), GST_CL_BUFFER(&slots->norms),
                GST_CL_BUFFER(&slots->nearest));
}

/* Returns how many rows it picks. If there are few to pick from, some are picked twice. */
static gint pick(GstClBank *self, gint rows, gint carried) {
  const GstClPatches *slots = &self->slots;
  const gint count = MIN(rows, GST_CL_CANDIDATES);
  const gint wanted = MIN(self->size, GST_ROUND_UP_N(rows, GST_CL_BLOCK));
  for (gint first = 0; first < wanted; first += GST_CL_BLOCK) {
    gst_cl_launch(program_of(self), "nominate", gst_cl_items(count, 1),
                  GST_CL_BUFFER(&slots->nearest), GST_CL_INT(rows), GST_CL_INT(carried),
                  GST_CL_INT(self->patches), GST_CL_BUFFER(&self->owners),
                  GST_CL_BUFFER(&self->candidates), GST_CL_INT(count));
    gst_cl_launch(program_of(self), "pick", gst_cl_groups(1, 1, GROUP),
                  GST_CL_BUFFER(&slots->features), GST_CL_BUFFER(&slots->nearest),
                  GST_CL_BUFFER(&self->candidates), GST_CL_INT(count),
                  GST_CL_BUFFER(&self->picked.floats), GST_CL_BUFFER(&self->origins),
                  GST_CL_INT(first), GST_CL_LOCAL(sizeof(gfloat) * GROUP));
    gst_cl_pack_bank(&self->math, &self->picked.floats, first, GST_CL_BLOCK, &self->packed);
    gst_cl_patches_search(&self->math, slots, 0, rows, &self->packed, GST_CL_BLOCK);
  }
  return wanted;
}

gboolean gst_cl_bank_merge(GstClBank *self, const gint *owners, gint count, GError **error) {
  GstClQueue *queue = self->math.queue;
  const GstClBankRows *old = self->has_merged ? &self->picked : &self->earlier;
  const gint carried = count * self->patches, rows = carried + old->count;
  if (count > 0)
    gst_cl_queue_write(queue, &self->owners, owners, sizeof *owners * count);
  reset(self, 0, rows, carried, &old->floats);
  const gint wanted = pick(self, rows, carried);
  const gint *origins = gst_cl_queue_read(queue, &self->origins, sizeof *origins * wanted);
  if (!gst_cl_queue_wait(queue, error))
    return FALSE;

  g_autofree gint *old_owners = g_memdup2(old->owners, sizeof old->owners);
  for (gint i = 0; i < wanted; i++)
    self->picked.owners[i] = origins[i] < carried ? owners[origins[i] / self->patches]
                                                  : old_owners[origins[i] - carried];
  self->picked.count = wanted;
  self->has_merged = TRUE;
  gst_cl_queue_write(queue, &self->owners, self->picked.owners, sizeof *owners * wanted);
  return TRUE;
}

void gst_cl_bank_end_batch(GstClBank *self) {
  if (!self->has_merged)
    return;
  const GstClBuffer spare = self->earlier.floats;
  self->earlier.floats = self->picked.floats;
  self->earlier.count = self->picked.count;
  self->picked.floats = spare;
  for (gint i = 0; i < self->earlier.count; i++)
    self->earlier.owners[i] = -1;
  self->has_merged = FALSE;
}

gboolean gst_cl_bank_hold_out(GstClBank *self, guint64 frames) {
  const GstClBankRows *picked = &self->picked;
  gint other = 0;
  while (other < picked->count && picked->owners[other] >= 0 &&
         frames & GST_CL_FRAME_BIT(picked->owners[other]))
    other++;
  if (other == picked->count)
    return FALSE;
  gst_cl_launch(program_of(self), "hold_out",
                gst_cl_items(GST_CL_FEATURES / self->math.queue->tiling.span, picked->count),
                GST_CL_BUFFER(&picked->floats), GST_CL_INT(picked->count),
                GST_CL_BUFFER(&self->owners), GST_CL_ULONG(frames), GST_CL_INT(other),
                GST_CL_BUFFER(&self->held));
  gst_cl_pack_bank(&self->math, &self->held, 0, picked->count, &self->packed);
  return TRUE;
}

void gst_cl_bank_search(GstClBank *self, gint first, gint count) {
  const gint row = first * self->patches, rows = count * self->patches;
  reset(self, row, rows, G_MAXINT, &self->held);
  gst_cl_patches_search(&self->math, &self->slots, row, rows, &self->packed, self->picked.count);
}
