/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks one network's bank from the patches of a batch of frames, and from the bank that earlier
 * batches left. It knows which frame owns each row, so that a frame can be scored against the rows
 * of the others: leave-one-out, for the price of one bank. */
#pragma once

#include "files/noveltyfile.h"
#include "nn/search.h"

/* A set of a batch's frames has a bit for each. */
#define GST_CL_MAX_BATCH 64
#define GST_CL_FRAME_BIT(index) (G_GUINT64_CONSTANT(1) << (index))

typedef struct {
  GstClBuffer floats;
  gint count;
  gint owners[GST_CL_MAX_BANK]; /* frames of the batch, or -1 for an earlier batch */
} GstClBankRows;

/* Zeroed, it is empty. */
typedef struct {
  GstClMath math;
  gint patches; /* in a slot, which holds a tile or a whole picture */
  gint size;    /* rows of a full bank */
  GstClPatches slots;
  GstClBankRows picked, earlier;

  /* private */
  gboolean has_merged;
  GstClBuffer owners, origins, candidates, held, packed;
} GstClBank;

void gst_cl_bank_init(GstClBank *self, const GstClMath *math, gint patches, gint size);
void gst_cl_bank_release(GstClBank *self);

/* Makes room for `slots`, whose contents are lost. */
void gst_cl_bank_reserve(GstClBank *self, gint slots);

/* Forgets what was merged from this batch. */
void gst_cl_bank_restart(GstClBank *self);

/* Picks anew from the bank and the first `count` slots, without those whose owner is negative.
 * Something must be left. Later slots are overwritten. It waits. */
gboolean gst_cl_bank_merge(GstClBank *self, const gint *owners, gint count, GError **error);

/* Makes what was picked the `earlier` bank, for the next batch. */
void gst_cl_bank_end_batch(GstClBank *self);

/* Prepares for searches without the rows of `frames`. Returns FALSE if it has no others. */
gboolean gst_cl_bank_hold_out(GstClBank *self, guint64 frames);

/* Gives the patches of `count` slots, from `first` on, their distances. */
void gst_cl_bank_search(GstClBank *self, gint first, gint count);
