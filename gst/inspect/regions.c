/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inspect/regions.h"

#include "inspect/area.h"

/* As in kernels/components.cl. */
typedef struct {
  guint32 area, not_first, not_left, right, bottom, peak;
  guint32 sum_x[2], sum_y[2];
} Record;

#define NODES_IN_WORD 16

static gsize plane_size(const GstClFormat *format) {
  return (gsize)gst_cl_plane_words(format) * format->height;
}

gboolean gst_cl_stage_configure(GstClQueue *queue, const GstClRegionSettings *settings,
                                GError **error) {
  /* No span covers the end of a row's last word. */
  gst_cl_queue_clear(queue, gst_cl_plane(queue, "flags"),
                     plane_size(&queue->format) * sizeof(guint32));
  return gst_cl_area_configure(queue, settings->roi, settings->mask, error);
}

/* Regions are ranked by area, then by their first pixel. Roots do not touch one another, so there
 * is at most one in any 2x2 pixels. */
static GstClRanking plan_ranking(const GstClFormat *format, const GstClRegionSettings *settings) {
  const guint64 max_area = settings->max_area ? settings->max_area : format->width * format->height;
  const guint64 low = (guint64)MAX(settings->min_area, 1) << 32;
  return (GstClRanking){.max_records =
                            gst_cl_div_up(format->width + 1, 2) * gst_cl_div_up(format->height, 2),
                        .words = sizeof(Record) / sizeof(guint32),
                        .low = low,
                        .high = MAX(max_area << 32 | G_MAXUINT32, low),
                        .limit = settings->max_detections};
}

GstClStage gst_cl_stage_begin(GstClQueue *queue, const GstClRegionSettings *settings,
                              const GstClFrame *out, gboolean rehearsal) {
  const GstClFormat *format = &queue->format;
  GstClStage stage = {
      .queue = queue,
      .settings = *settings,
      .ranking = plan_ranking(format, settings),
      .out = out ? out : gst_cl_queue_placeholder(queue),
      .flags = gst_cl_plane(queue, "flags"),
      .area = gst_cl_area(queue),
      .peaks = gst_cl_queue_buffer(queue, "peaks", plane_size(format) * 32 * (format->bits / 8)),
  };
  stage.board = gst_cl_rank_board(queue, &stage.ranking);
  stage.settings.mark_value = MIN(settings->mark_value, gst_cl_format_white(format));
  stage.ranking.rehearsal = rehearsal;
  if (rehearsal) {
    stage.settings.min_width = stage.settings.merge_distance = 2;
    stage.settings.min_score = G_MAXINT;
  }

  const gboolean mask_is_final =
      stage.settings.min_width == 1 && stage.settings.min_score <= settings->threshold + 1;
  stage.paint = mask_is_final || settings->output == GST_CL_PAINT_MAP ? settings->output
                                                                      : GST_CL_PAINT_NOTHING;
  return stage;
}

/* For FOR_EACH_WORD() in the kernels. */
static GstClGrid word_grid(const GstClQueue *queue) {
  return gst_cl_items(queue->serial ? 1 : gst_cl_plane_words(&queue->format),
                      gst_cl_div_up(queue->format.height, queue->rows));
}

static void morph(GstClQueue *queue, const gchar *kernel, const GstClBuffer *from,
                  const GstClBuffer *to, gint side) {
  gst_cl_launch(gst_cl_queue_program(queue, "morphology.cl", NULL), kernel, word_grid(queue),
                GST_CL_BUFFER(from), GST_CL_BUFFER(to),
                GST_CL_INT4(gst_cl_plane_words(&queue->format), queue->format.height, 0, 0),
                GST_CL_INT(side));
}

/* Returns the records. Mask pixels merge if they touch once each has grown by the distance. */
static const GstClBuffer *measure(const GstClStage *stage, gboolean prune) {
  GstClQueue *queue = stage->queue;
  const GstClFormat *format = &queue->format;
  const GstClBuffer *plane = stage->flags;
  if (stage->settings.merge_distance > 0) {
    plane = gst_cl_plane(queue, "morphed");
    morph(queue, "dilate", stage->flags, plane, stage->settings.merge_distance + 1);
  }

  const gsize record_words = stage->ranking.max_records * stage->ranking.words;
  const GstClBuffer *records = gst_cl_queue_buffer(
      queue, GST_CL_SCRATCH, sizeof(guint32) * (record_words + NODES_IN_WORD * plane_size(format)));
  const GstClArg size =
      GST_CL_INT4(gst_cl_plane_words(format), format->height, (cl_int)record_words, format->width);
  GstClProgram *program = gst_cl_queue_program(queue, "components.cl", NULL);
  const GstClGrid grid = word_grid(queue);

  gst_cl_launch(program, "seed", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records),
                GST_CL_BUFFER(stage->board));
  gst_cl_launch(program, "join", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records));
  gst_cl_launch(program, "accumulate", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records),
                GST_CL_BUFFER(stage->board), GST_CL_BUFFER(stage->flags),
                GST_CL_BUFFER(stage->peaks));
  if (prune)
    gst_cl_launch(program, "prune", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records),
                  GST_CL_BUFFER(stage->board), GST_CL_BUFFER(stage->flags),
                  GST_CL_INT(stage->settings.min_score));
  return records;
}

static gdouble mean_of(const guint32 sum[2], guint32 count) {
  return (gdouble)((guint64)sum[1] << 32 | sum[0]) / count;
}

static void add_detection(const GstClStage *stage, const Record *record, GstClResult *result) {
  const gint left = (gint)~record->not_left;
  const gint top = (gint)~record->not_first / stage->queue->format.width;
  const GstVideoRectangle box = {left, top, (gint)record->right - left + 1,
                                 (gint)record->bottom - top + 1};
  GstStructure *detection =
      gst_cl_result_add_detection(result, stage->settings.label, box, record->peak,
                                  1 - (gdouble)stage->settings.threshold / record->peak);
  gst_structure_set(detection, "area", G_TYPE_INT, (gint)record->area, "cx", G_TYPE_DOUBLE,
                    mean_of(record->sum_x, record->area), "cy", G_TYPE_DOUBLE,
                    mean_of(record->sum_y, record->area), NULL);
}

gboolean gst_cl_stage_finish(const GstClStage *stage, const GstClFrame *in, GstClResult *result,
                             GError **error) {
  GstClQueue *queue = stage->queue;
  const GstClRegionSettings *settings = &stage->settings;
  const gboolean paint = stage->paint != (GstClPaint)settings->output;
  const gboolean prune = settings->min_score > settings->threshold + 1;
  if (!result && !paint)
    return TRUE;
  if (settings->max_area && settings->max_area < settings->min_area)
    return gst_cl_bad_setting(error, "max-area is %d, under min-area %d, so no frame could fail.",
                              settings->max_area, settings->min_area);

  if (settings->min_width > 1) {
    const GstClBuffer *eroded = gst_cl_plane(queue, "morphed");
    morph(queue, "erode", stage->flags, eroded, settings->min_width);
    morph(queue, "dilate", eroded, stage->flags, settings->min_width);
  }
  GstClRanking ranking = stage->ranking;
  if (result || prune)
    ranking.records = measure(stage, prune);
  if (paint)
    gst_cl_launch(gst_cl_queue_program(queue, "morphology.cl", NULL), "paint",
                  gst_cl_patches(queue), GST_CL_FRAME(in), GST_CL_FRAME(stage->out),
                  GST_CL_BUFFER(stage->flags), GST_CL_INT(settings->output),
                  GST_CL_INT(settings->mark_value));
  if (!result)
    return TRUE;

  GstClRanked ranked;
  if (!gst_cl_rank(queue, &ranking, &ranked, error))
    return FALSE;
  result->count = ranked.total;
  gst_structure_set(result->fields, "flagged-pixels", G_TYPE_INT, (gint)ranked.own, NULL);
  for (guint i = 0; i < ranked.kept; i++)
    add_detection(stage, (const Record *)ranked.records + i, result);
  return TRUE;
}
