/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/rank.h"

#define LEAST_CAPACITY 512
#define USUAL_WORDS (SHORTLIST_HEADER + 5120) /* are read before their number is known */

/* The slack over the limit lets the search for the lowest kept key stop early. */
GstClRanking gst_cl_ranking(gsize max_records, guint words, gsize limit, guint64 low,
                            guint64 high) {
  return (GstClRanking){low, high, words, MIN(limit, max_records),
                        MIN(MAX(2 * limit, LEAST_CAPACITY), max_records)};
}

static gsize words_for(const GstClRanking *ranking, gsize records) {
  return SHORTLIST_HEADER + records * ranking->words;
}

const GstClBuffer *gst_cl_ranker_begin(GstClRanker *self, GstClQueue *queue,
                                       const GstClRanking *ranking) {
  self->slots[queue->slot].ranking = *ranking;
  return gst_cl_buffer_reserve(queue, &self->slots[queue->slot].shortlist,
                               sizeof(guint32) * words_for(ranking, ranking->capacity));
}

void gst_cl_ranker_end(GstClRanker *self, GstClQueue *queue, const GstClBuffer *records) {
  GstClBuffer *shortlist = &self->slots[queue->slot].shortlist;
  const GstClRanking *ranking = &self->slots[queue->slot].ranking;
  if (records)
    gst_cl_launch(gst_cl_program(queue, "regions/rank.cl", &(GstClFormat){.bits = 8}, NULL),
                  "select_best", gst_cl_groups(1, 1, GST_CL_SELECT_GROUP), GST_CL_BUFFER(records),
                  GST_CL_STRUCT(ranking), GST_CL_BUFFER(shortlist));
  self->slots[queue->slot].words = gst_cl_queue_read(
      queue, shortlist, sizeof(guint32) * MIN(words_for(ranking, ranking->capacity), USUAL_WORDS));
}

static gint best_first(gconstpointer first, gconstpointer second) {
  const guint32 *a = first;
  const guint32 *b = second;
  const gint word = a[0] == b[0];
  return (a[word] < b[word]) - (a[word] > b[word]);
}

const guint32 *gst_cl_ranker_collect(GstClRanker *self, GstClQueue *queue, guint slot,
                                     GError **error) {
  const GstClRanking *ranking = &self->slots[slot].ranking;
  guint32 *list = self->slots[slot].words;
  const gsize words = words_for(ranking, list[SHORTLIST_LISTED]);
  if (words > USUAL_WORDS) {
    list = self->long_list = g_renew(guint32, self->long_list, words);
    if (!gst_cl_queue_fetch(queue, slot, &self->slots[slot].shortlist, list, words * sizeof *list,
                            error))
      return NULL;
  }
  qsort(list + SHORTLIST_HEADER, list[SHORTLIST_LISTED], ranking->words * sizeof *list, best_first);
  list[SHORTLIST_LISTED] = MIN(list[SHORTLIST_LISTED], ranking->limit);
  return list;
}

void gst_cl_ranker_clear(GstClRanker *self) {
  for (guint slot = 0; slot < GST_CL_MAX_SLOTS; slot++)
    gst_cl_buffer_release(&self->slots[slot].shortlist);
  g_clear_pointer(&self->long_list, g_free);
}
