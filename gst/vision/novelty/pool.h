/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The places that a bank is picked from: the bank so far, and then those of a batch of pictures. */
#pragma once

#include "nn/search.h"

#define GST_CL_MAX_BATCH 64

typedef struct {
  GstClMath math;
  gint places;    /* of a picture */
  gint capacity;  /* pictures in a full batch */
  gint bank_rows; /* of a full bank */
  gint kept;      /* rows of `bank` */
  gint pictures;  /* in the batch */
  GstClPatches rows;
  GstClBuffer bank; /* floats */
  GstClBuffer trial, candidates, block;
} GstClPool;

void gst_cl_pool_init(GstClPool *self, const GstClMath *math, gint places);
void gst_cl_pool_release(GstClPool *self);

static inline gint gst_cl_pool_first_row(const GstClPool *self, gint picture) {
  return self->kept + picture * self->places;
}

/* Picks a bank without the pictures that have a bit in `left_out`, only to give every row its
 * distance from that. Something must be left to pick. */
void gst_cl_pool_try(GstClPool *self, guint64 left_out);

/* Picks it for good, and begins the next batch. */
void gst_cl_pool_commit(GstClPool *self, guint64 left_out);
