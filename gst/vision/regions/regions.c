/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/regions.h"

#include "results/fields.h"
#include "vision/regions/area.h"

/* As in kernels/regions/components.h. */
typedef struct {
  guint32 area, not_first, not_left, right, bottom, peak;
  guint32 sum_x[2], sum_y[2];
} Record;

#define NODES_IN_WORD 16

/* One work-group does all passes if the plane is this small and this empty. After a frame that was
 * too crowded for it, it is not tried for a while. */
#define SPARSE_GROUP 256
#define MAX_SPARSE_PLANE (1 << 18)
#define MAX_SPARSE_WORDS 1024
#define CROWDED_FRAMES 32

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
  gst_cl_launch(gst_cl_queue_program(queue, "regions/morphology.cl", NULL), kernel,
                word_grid(queue), GST_CL_BUFFER(from), GST_CL_BUFFER(to),
                GST_CL_INT4(gst_cl_plane_words(&queue->format), queue->format.height, 0, 0),
                GST_CL_INT(side));
}

/* Opens the mask, and returns the plane whose components are the regions: mask pixels merge if they
 * touch once each has grown by the distance. */
static const GstClBuffer *shape(const GstClStage *stage, gboolean merge) {
  GstClQueue *queue = stage->queue;
  const GstClRegionSettings *settings = &stage->settings;
  if (settings->min_width > 1) {
    morph(queue, "erode", stage->flags, gst_cl_plane(queue, "morphed"), settings->min_width);
    morph(queue, "dilate", gst_cl_plane(queue, "morphed"), stage->flags, settings->min_width);
  }
  if (!merge || settings->merge_distance == 0)
    return stage->flags;
  morph(queue, "dilate", stage->flags, gst_cl_plane(queue, "morphed"),
        settings->merge_distance + 1);
  return gst_cl_plane(queue, "morphed");
}

/* 0 if no region can be under it. */
static gint effective_min_score(const GstClRegionSettings *settings) {
  return settings->min_score > settings->threshold + 1 ? settings->min_score : 0;
}

/* Makes the records, and returns how to rank them. */
static GstClRanking measure(const GstClStage *stage, const GstClBuffer *plane, gboolean sparse) {
  GstClQueue *queue = stage->queue;
  const GstClFormat *format = &queue->format;
  const gint min_score = effective_min_score(&stage->settings);
  GstClRanking ranking = stage->ranking;
  const gsize record_words = ranking.max_records * ranking.words;
  const GstClBuffer *records = gst_cl_queue_buffer(
      queue, GST_CL_SCRATCH, sizeof(guint32) * (record_words + NODES_IN_WORD * plane_size(format)));
  const GstClArg size =
      GST_CL_INT4(gst_cl_plane_words(format), format->height, (cl_int)record_words, format->width);
  GstClProgram *program = gst_cl_queue_program(queue, "regions/components.cl", NULL);
  ranking.records = records;
  ranking.collected = sparse;

  if (sparse) {
    const gsize capacity = CLAMP(plane_size(format) / 4, 1, MAX_SPARSE_WORDS);
    gst_cl_launch(program, "all_passes", gst_cl_groups(1, 1, SPARSE_GROUP), GST_CL_BUFFER(plane),
                  size, GST_CL_BUFFER(records), GST_CL_BUFFER(stage->board),
                  GST_CL_BUFFER(stage->flags), GST_CL_BUFFER(stage->peaks), GST_CL_INT(min_score),
                  GST_CL_ULONG(ranking.low), GST_CL_ULONG(ranking.high),
                  GST_CL_INT(gst_cl_rank_capacity(&ranking)),
                  GST_CL_LOCAL(capacity * sizeof(cl_uint)), GST_CL_INT(capacity));
    return ranking;
  }

  const GstClGrid grid = word_grid(queue);
  gst_cl_launch(program, "seed", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records),
                GST_CL_BUFFER(stage->board));
  gst_cl_launch(program, "join", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records));
  gst_cl_launch(program, "accumulate", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records),
                GST_CL_BUFFER(stage->board), GST_CL_BUFFER(stage->flags),
                GST_CL_BUFFER(stage->peaks));
  if (min_score)
    gst_cl_launch(program, "prune", grid, GST_CL_BUFFER(plane), size, GST_CL_BUFFER(records),
                  GST_CL_BUFFER(stage->board), GST_CL_BUFFER(stage->flags), GST_CL_INT(min_score));
  return ranking;
}

static gboolean is_painted(const GstClStage *stage) {
  return stage->paint == (GstClPaint)stage->settings.output;
}

static void paint(const GstClStage *stage, const GstClFrame *in) {
  if (!is_painted(stage))
    gst_cl_launch(gst_cl_queue_program(stage->queue, "regions/morphology.cl", NULL), "paint",
                  gst_cl_patches(stage->queue), GST_CL_FRAME(in), GST_CL_FRAME(stage->out),
                  GST_CL_BUFFER(stage->flags), GST_CL_INT(stage->settings.output),
                  GST_CL_INT(stage->settings.mark_value));
}

static gboolean find_regions(const GstClStage *stage, const GstClFrame *in,
                             const GstClBuffer *plane, gboolean sparse, GstClRanked *ranked,
                             GError **error) {
  const GstClRanking ranking = measure(stage, plane, sparse);
  paint(stage, in);
  return gst_cl_rank(stage->queue, &ranking, ranked, error);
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
  gst_cl_fields_set(detection, GST_CL_FIELD("area"), G_TYPE_INT, (gint)record->area,
                    GST_CL_FIELD("cx"), G_TYPE_DOUBLE, mean_of(record->sum_x, record->area),
                    GST_CL_FIELD("cy"), G_TYPE_DOUBLE, mean_of(record->sum_y, record->area), NULL);
}

gboolean gst_cl_stage_finish(const GstClStage *stage, const GstClFrame *in, GstClResult *result,
                             gint *crowded, GError **error) {
  const GstClRegionSettings *settings = &stage->settings;
  if (!result && is_painted(stage))
    return TRUE;
  if (settings->max_area && settings->max_area < settings->min_area)
    return gst_cl_bad_setting(error, "max-area is %d, under min-area %d, so no frame could fail.",
                              settings->max_area, settings->min_area);

  const GstClBuffer *plane = shape(stage, result || effective_min_score(settings));
  if (!result) {
    if (effective_min_score(settings))
      measure(stage, plane, FALSE);
    paint(stage, in);
    return TRUE;
  }

  *crowded = stage->ranking.rehearsal ? 0 : MAX(*crowded - 1, 0);
  const gboolean sparse = !*crowded && plane_size(&stage->queue->format) <= MAX_SPARSE_PLANE;
  GstClRanked ranked;
  if (!find_regions(stage, in, plane, sparse, &ranked, error))
    return FALSE;
  if (ranked.unfinished && !stage->ranking.rehearsal)
    *crowded = CROWDED_FRAMES;
  if ((ranked.unfinished || stage->ranking.rehearsal) &&
      !find_regions(stage, in, plane, FALSE, &ranked, error))
    return FALSE;

  result->count = ranked.total;
  gst_structure_set(result->fields, "flagged-pixels", G_TYPE_INT, (gint)ranked.own, NULL);
  for (guint i = 0; i < ranked.kept; i++)
    add_detection(stage, (const Record *)ranked.records + i, result);
  return TRUE;
}
