/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings the best few of any number of device records to the host, exactly and in order.
 *
 * Kernels append records in any order, and count them in the header of a shortlist, the one buffer
 * that is read back (kernels/regions/params.h). The caller zeroes that header for each frame. */
#pragma once

#include "cl/launch.h"
#include "kernels/regions/params.h"

#define GST_CL_SELECT_GROUP 256

/* A zeroed one is ready for use. */
typedef struct {
  struct {
    GstClBuffer shortlist;
    GstClRanking ranking;
    guint32 *words;
  } slots[GST_CL_MAX_SLOTS];
  guint32 *long_list;
} GstClRanker;

/* The `limit` best of at most `max_records` records of `words` words, among keys in that range. */
GstClRanking gst_cl_ranking(gsize max_records, guint words, gsize limit, guint64 low, guint64 high);

/* Returns this frame's shortlist. */
const GstClBuffer *gst_cl_ranker_begin(GstClRanker *self, GstClQueue *queue,
                                       const GstClRanking *ranking);

/* Fills and reads the shortlist. `records` is NULL if a kernel has called select_records(). */
void gst_cl_ranker_end(GstClRanker *self, GstClQueue *queue, const GstClBuffer *records);

/* Returns the slot's shortlist with the best record first, and with no more than the limit listed.
 * It lasts until the next call. */
const guint32 *gst_cl_ranker_collect(GstClRanker *self, GstClQueue *queue, guint slot,
                                     GError **error);

void gst_cl_ranker_clear(GstClRanker *self);
