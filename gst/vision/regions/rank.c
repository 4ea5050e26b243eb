/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/rank.h"

#define BINS 256
#define USUAL_RECORDS 512 /* read back before their number is known */

/* The slack over the limit lets the search for the lowest kept key stop early. */
gsize gst_cl_rank_capacity(const GstClRanking *ranking) {
  return MIN(MAX(2 * ranking->limit, USUAL_RECORDS), ranking->max_records);
}

static gsize board_bytes(const GstClRanking *ranking, gsize records) {
  return sizeof(guint32) *
         (GST_CL_BOARD_HEADER + MIN(records, gst_cl_rank_capacity(ranking)) * ranking->words);
}

GstClBuffer *gst_cl_rank_board(GstClQueue *queue, const GstClRanking *ranking) {
  return gst_cl_queue_buffer(queue, "board", board_bytes(ranking, gst_cl_rank_capacity(ranking)));
}

static GstClGrid grid(const GstClQueue *queue, const GstClRanking *ranking) {
  return gst_cl_groups(MIN(gst_cl_div_up(ranking->max_records, 1024), queue->serial ? 8 : 128), 1,
                       128);
}

static guint32 *read_board(GstClQueue *queue, const GstClRanking *ranking, gsize records,
                           GError **error) {
  guint32 *board =
      gst_cl_queue_read(queue, gst_cl_rank_board(queue, ranking), board_bytes(ranking, records));
  return gst_cl_queue_wait(queue, error) ? board : NULL;
}

static void collect(GstClQueue *queue, const GstClRanking *ranking, guint64 low) {
  gst_cl_launch(gst_cl_queue_program(queue, "regions/rank.cl", NULL), "collect",
                grid(queue, ranking), GST_CL_BUFFER(ranking->records), GST_CL_INT(ranking->words),
                GST_CL_ULONG(low), GST_CL_ULONG(ranking->high),
                GST_CL_BUFFER(gst_cl_rank_board(queue, ranking)),
                GST_CL_INT(gst_cl_rank_capacity(ranking)));
}

/* Raises `low` until the records from there up are enough for the limit and fit the board. Each
 * round narrows the range to the bin that holds the last record to keep. */
static gboolean raise_low(GstClQueue *queue, const GstClRanking *ranking, guint64 *low,
                          GError **error) {
  GstClBuffer *totals = gst_cl_queue_buffer(queue, "rank bins", BINS * sizeof(guint32));
  guint64 high = ranking->high;
  for (gsize above = 0;;) {
    gint shift = 0;
    while ((high - *low) >> shift >= BINS)
      shift++;
    gst_cl_queue_clear(queue, totals, BINS * sizeof(guint32));
    gst_cl_launch(gst_cl_queue_program(queue, "regions/rank.cl", NULL), "histogram",
                  grid(queue, ranking), GST_CL_BUFFER(ranking->records), GST_CL_INT(ranking->words),
                  GST_CL_ULONG(*low), GST_CL_ULONG(high),
                  GST_CL_BUFFER(gst_cl_rank_board(queue, ranking)), GST_CL_INT(shift),
                  GST_CL_BUFFER(totals));
    const guint32 *bins = gst_cl_queue_read(queue, totals, BINS * sizeof(guint32));
    if (!gst_cl_queue_wait(queue, error))
      return FALSE;

    guint64 bin = (high - *low) >> shift;
    while (bin > 0 && above + bins[bin] < ranking->limit)
      above += bins[bin--];
    *low += bin << shift;
    if (above + bins[bin] <= gst_cl_rank_capacity(ranking) || shift == 0)
      return TRUE;
    high = *low + MIN(high - *low, ((guint64)1 << shift) - 1);
  }
}

static gint best_first(gconstpointer first, gconstpointer second) {
  const guint32 *a = first;
  const guint32 *b = second;
  const gint word = a[0] == b[0];
  return (a[word] < b[word]) - (a[word] > b[word]);
}

gboolean gst_cl_rank(GstClQueue *queue, const GstClRanking *ranking, GstClRanked *ranked,
                     GError **error) {
  if (!ranking->collected)
    collect(queue, ranking, ranking->low);
  guint32 *board = read_board(queue, ranking, USUAL_RECORDS, error);
  if (!board)
    return FALSE;
  ranked->total = board[GST_CL_BOARD_COLLECTED];
  ranked->own = board[GST_CL_BOARD_OWN];
  ranked->unfinished = board[GST_CL_BOARD_UNFINISHED] != 0;

  if (ranked->total > gst_cl_rank_capacity(ranking) || ranking->rehearsal) {
    guint64 low = ranking->low;
    if (!raise_low(queue, ranking, &low, error))
      return FALSE;
    collect(queue, ranking, low);
    board = read_board(queue, ranking, ranked->total, error);
  } else if (ranked->total > USUAL_RECORDS) {
    board = read_board(queue, ranking, ranked->total, error);
  }
  if (!board)
    return FALSE;

  const gsize collected = MIN(board[GST_CL_BOARD_COLLECTED], gst_cl_rank_capacity(ranking));
  qsort(board + GST_CL_BOARD_HEADER, collected, ranking->words * sizeof(guint32), best_first);
  ranked->records = board + GST_CL_BOARD_HEADER;
  ranked->kept = MIN(collected, ranking->limit);
  return TRUE;
}
