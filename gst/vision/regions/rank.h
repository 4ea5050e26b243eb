/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings the best few of any number of device records to the host, exactly and in order.
 *
 * A record is some 32-bit words. Its first two are the high and the low half of its key, which is
 * unique; a greater key is better. Kernels append records in any order and count them on a board,
 * the one buffer that is read back. Unless there are hundreds, ranking costs a single wait. */
#pragma once

#include "cl/queue.h"

/* The words that begin a board, as in kernels/regions/board.h. The caller zeroes them for each
 * frame. */
enum {
  GST_CL_BOARD_RECORDS,
  GST_CL_BOARD_COLLECTED,
  GST_CL_BOARD_OWN,
  GST_CL_BOARD_UNFINISHED,
  GST_CL_BOARD_HEADER
};

typedef struct {
  const GstClBuffer *records;
  gsize max_records;
  gint words;         /* in a record */
  guint64 low, high;  /* records with other keys are ignored */
  gsize limit;        /* how many to keep */
  gboolean rehearsal; /* launch every kernel, needed or not */
  gboolean collected; /* the caller's kernel has called collect_records() */
} GstClRanking;

typedef struct {
  const guint32 *records; /* best first; valid until the next ranking on the queue */
  guint kept, total;
  guint32 own;         /* the board's word that is the caller's to use */
  gboolean unfinished; /* the caller's kernel marked the board so */
} GstClRanked;

/* How many records the board holds. */
gsize gst_cl_rank_capacity(const GstClRanking *ranking);

GstClBuffer *gst_cl_rank_board(GstClQueue *queue, const GstClRanking *ranking);

/* Waits for the queue. */
gboolean gst_cl_rank(GstClQueue *queue, const GstClRanking *ranking, GstClRanked *ranked,
                     GError **error);
