/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/regions.h"

#include "results/fields.h"
#include "vision/regions/moments.h"

#define NODES_IN_WORD 16

/* One work-group does all passes if the plane is this small, and is expected to be this empty. It
 * is right for any frame, but slow for a busy one, after which it is not used for a while. */
#define MAX_QUIET_PLANE (1 << 18)
#define MAX_QUIET_WORDS 1024
#define BUSY_FRAMES 32

/* For kernels/regions/finish.h. Its fence is promised from NVIDIA's Volta on. */
#define FINISHING_GENERATION 7
#define FINISHING_GROUP 128
#define FINISHING_COUNTERS 2

static gsize plane_size(const GstClFormat *format) {
  return gst_cl_plane_bytes(format) / sizeof(guint32);
}

/* Roots do not touch one another, so there is at most one in any 2x2 pixels. */
static gsize max_regions(const GstClFormat *format) {
  return gst_cl_div_up(format->width + 1, 2) * gst_cl_div_up(format->height, 2);
}

static GstClPlaneShape shape_of(const GstClRegions *self) {
  const GstClFormat *format = &self->format;
  return (GstClPlaneShape){gst_cl_plane_words(format), format->height, format->width,
                           max_regions(format) * self->record_words};
}

/* The records, the labels, and a list of the plane's words. */
static const GstClBuffer *records_of(const GstClRegions *self) {
  return gst_cl_queue_scratch(
      self->queue,
      sizeof(guint32) * (shape_of(self).labels + (NODES_IN_WORD + 1) * plane_size(&self->format)));
}

void gst_cl_regions_reserve(const GstClRegions *self) {
  records_of(self);
}

gboolean gst_cl_regions_configure(GstClRegions *self, GstClQueue *queue, const GstClFormat *format,
                                  const GstClRegionSettings *settings, GError **error) {
  self->queue = queue;
  self->format = *format;
  self->record_words = settings->shape ? REGION_SHAPE_WORDS : REGION_PLAIN_WORDS;
  /* So the two warm-up frames build the kernels for both busy and quiet frames. */
  self->busy_frames = 1;
  /* No span covers the end of a row's last word. */
  const gsize bytes = gst_cl_plane_bytes(format) + FINISHING_COUNTERS * sizeof(guint32);
  gst_cl_queue_clear(queue, gst_cl_buffer_reserve(queue, &self->flags, bytes), bytes);
  gst_cl_buffer_reserve(queue, &self->peaks, plane_size(format) * 32 * (format->bits / 8));
  if (!gst_cl_area_load(&self->area, queue, format, settings->roi, settings->mask, error))
    return FALSE;
  gst_cl_room_init(&self->room, self->area.bits, format);
  return TRUE;
}

void gst_cl_regions_clear(GstClRegions *self) {
  gst_cl_area_clear(&self->area);
  gst_cl_buffer_release(&self->flags);
  gst_cl_buffer_release(&self->morphed);
  gst_cl_buffer_release(&self->peaks);
  gst_cl_frame_release(self->queue, &self->no_output);
  gst_cl_ranker_clear(&self->ranker);
  *self = (GstClRegions){0};
}

/* Enqueuing */

/* Regions are ranked by area, then by their first pixel. */
static GstClRanking plan_ranking(const GstClRegions *self, const GstClRegionSettings *settings) {
  const GstClFormat *format = &self->format;
  const GstClRegionSizes *sizes = &settings->sizes;
  const guint64 max_area = sizes->max_area ? sizes->max_area : format->width * format->height;
  const guint64 low = (guint64)MAX(sizes->min_area, 1) << 32;
  return gst_cl_ranking(max_regions(format), self->record_words, settings->max_detections, low,
                        MAX(max_area << 32 | G_MAXUINT32, low));
}

/* 0 if no region can be under it. */
static gint effective_min_score(const GstClRegionSettings *settings) {
  return settings->min_score > settings->threshold + 1 ? settings->min_score : 0;
}

static gboolean flags_are_final(const GstClRegionSettings *settings) {
  return settings->sizes.min_width == 1 && !effective_min_score(settings);
}

GstClStage gst_cl_regions_begin(GstClRegions *self, const GstClRegionSettings *settings,
                                const GstClFrame *in, const GstClFrame *out, gboolean detect) {
  const GstClRanking ranking = plan_ranking(self, settings);
  const GstClPaint paint = flags_are_final(settings) || settings->output == GST_CL_PAINT_MAP
                               ? settings->output
                               : GST_CL_PAINT_NOTHING;
  if (!out)
    out = gst_cl_frame_reserve(self->queue, &self->no_output,
                               &(GstClFormat){1, 1, in->format.bits, self->queue->storage});
  const gboolean quiet =
      detect && !self->busy_frames && plane_size(&self->format) <= MAX_QUIET_PLANE;
  self->busy_frames = MAX(self->busy_frames - 1, 0);
  self->found = FALSE;
  return (GstClStage){*settings,
                      out,
                      &self->flags,
                      &self->area.plane,
                      &self->peaks,
                      gst_cl_ranker_begin(&self->ranker, self->queue, &ranking),
                      {self->format.width, settings->polarity, settings->threshold, paint,
                       MIN(settings->mark_value, gst_cl_format_white(&out->format))},
                      detect,
                      quiet};
}

void gst_cl_regions_launch(GstClRegions *self, const GstClStage *stage, const GstClFrame *in,
                           const gchar *file, const gchar *kernel) {
  GstClQueue *queue = self->queue;
  const GstClRegionSettings *settings = &stage->settings;
  const GstClGrid patches = gst_cl_patches_of(queue, &in->format);
  self->found = queue->context->device.nvidia_generation >= FINISHING_GENERATION && stage->quiet &&
                flags_are_final(settings) && !settings->sizes.merge_distance;
  if (!self->found) {
    gst_cl_launch(gst_cl_program(queue, file, &in->format, NULL), kernel, patches, GST_CL_FRAME(in),
                  GST_CL_STAGE(stage));
    return;
  }

  const GstClPlaneShape shape = shape_of(self);
  const GstClRanking ranking = plan_ranking(self, settings);
  gst_cl_launch(
      gst_cl_program(queue, file, &in->format,
                     settings->shape ? "-DFIND_REGIONS -DSHAPE" : "-DFIND_REGIONS"),
      kernel, gst_cl_groups(gst_cl_div_up(patches.x, FINISHING_GROUP), patches.y, FINISHING_GROUP),
      GST_CL_FRAME(in), GST_CL_STAGE(stage), GST_CL_STRUCT(&shape), GST_CL_BUFFER(records_of(self)),
      GST_CL_STRUCT(&ranking));
}

/* For FOR_EACH_WORD() in the kernels. */
static GstClGrid word_grid(const GstClRegions *self) {
  const GstClTiling *tiling = &self->queue->tiling;
  return gst_cl_items(tiling->serial ? 1 : gst_cl_plane_words(&self->format),
                      gst_cl_div_up(self->format.height, tiling->rows));
}

static GstClProgram *morphology(const GstClRegions *self, const GstClFormat *format) {
  return gst_cl_program(self->queue, "regions/morphology.cl", format, NULL);
}

static void morph(GstClRegions *self, const gchar *kernel, const GstClBuffer *from,
                  const GstClBuffer *to, gint side) {
  const GstClPlaneShape shape = shape_of(self);
  gst_cl_buffer_reserve(self->queue, &self->morphed, gst_cl_plane_bytes(&self->format));
  gst_cl_launch(morphology(self, &self->format), kernel, word_grid(self), GST_CL_BUFFER(from),
                GST_CL_BUFFER(to), GST_CL_STRUCT(&shape), GST_CL_INT(side));
}

/* Returns the plane whose components are the regions: flagged pixels merge if they touch once each
 * has grown by the distance. */
static const GstClBuffer *merge(GstClRegions *self, gint distance) {
  if (distance == 0)
    return &self->flags;
  morph(self, "dilate", &self->flags, &self->morphed, distance + 1);
  return &self->morphed;
}

/* Makes the records. Returns them, or NULL if the best are on the shortlist already. */
static const GstClBuffer *measure(GstClRegions *self, const GstClStage *stage) {
  const GstClBuffer *plane = merge(self, stage->settings.sizes.merge_distance);
  const GstClBuffer *records = records_of(self);
  const GstClPlaneShape shape = shape_of(self);
  const gint min_score = effective_min_score(&stage->settings);
  GstClProgram *program = gst_cl_program(self->queue, "regions/components.cl", &self->format,
                                         stage->settings.shape ? "-DSHAPE" : NULL);
#define PLANE GST_CL_BUFFER(plane), GST_CL_STRUCT(&shape), GST_CL_BUFFER(records)
#define FLAGS GST_CL_BUFFER(stage->shortlist), GST_CL_BUFFER(stage->flags)

  if (stage->quiet) {
    const GstClRanking ranking = plan_ranking(self, &stage->settings);
    gst_cl_launch(program, "all_passes", gst_cl_groups(1, 1, GST_CL_SELECT_GROUP), PLANE, FLAGS,
                  GST_CL_BUFFER(stage->peaks), GST_CL_INT(min_score), GST_CL_STRUCT(&ranking));
    return NULL;
  }
  gst_cl_launch(program, "seed", word_grid(self), PLANE, GST_CL_BUFFER(stage->shortlist));
  gst_cl_launch(program, "join", word_grid(self), PLANE);
  gst_cl_launch(program, "accumulate", word_grid(self), PLANE, FLAGS, GST_CL_BUFFER(stage->peaks));
  if (min_score)
    gst_cl_launch(program, "prune", word_grid(self), PLANE, FLAGS, GST_CL_INT(min_score));
  return records;
}

void gst_cl_regions_end(GstClRegions *self, const GstClStage *stage, const GstClFrame *in) {
  const GstClRegionSettings *settings = &stage->settings;
  const gboolean painted = stage->flagging.paint == settings->output;
  if (!stage->detect && painted)
    return;

  if (settings->sizes.min_width > 1) {
    morph(self, "erode", &self->flags, &self->morphed, settings->sizes.min_width);
    morph(self, "dilate", &self->morphed, &self->flags, settings->sizes.min_width);
  }
  const gboolean measures = !self->found && (stage->detect || effective_min_score(settings));
  const GstClBuffer *records = measures ? measure(self, stage) : NULL;
  if (!painted)
    gst_cl_launch(morphology(self, &in->format), "paint",
                  gst_cl_patches_of(self->queue, &self->format), GST_CL_FRAME(in),
                  GST_CL_FRAME(stage->out), GST_CL_BUFFER(stage->flags),
                  GST_CL_INT(settings->output), GST_CL_INT(stage->flagging.mark_value));
  if (stage->detect)
    gst_cl_ranker_end(&self->ranker, self->queue, records);
}

/* Collecting */

static void add_detection(const GstClRegions *self, const GstClRegionSettings *settings,
                          const guint32 *record, GstClResult *result) {
  const gint left = (gint)~record[REGION_NOT_LEFT];
  const gint top = (gint)~record[REGION_NOT_FIRST] / self->format.width;
  const GstVideoRectangle box = {left, top, (gint)record[REGION_RIGHT] - left + 1,
                                 (gint)record[REGION_BOTTOM] - top + 1};
  GstStructure *detection =
      gst_cl_result_add_detection(result, settings->label, box, record[REGION_PEAK],
                                  1 - (gdouble)settings->threshold / record[REGION_PEAK]);
  gst_cl_fields_set(detection, GST_CL_FIELD("area"), G_TYPE_INT, (gint)record[REGION_AREA],
                    GST_CL_FIELD("cx"), G_TYPE_DOUBLE, gst_cl_region_mean(record, REGION_SUM_X),
                    GST_CL_FIELD("cy"), G_TYPE_DOUBLE, gst_cl_region_mean(record, REGION_SUM_Y),
                    NULL);
  if (!settings->shape)
    return;
  const GstClRegionAxes axes = gst_cl_region_axes(record);
  gst_cl_fields_set(detection, GST_CL_FIELD("angle"), G_TYPE_DOUBLE, axes.angle,
                    GST_CL_FIELD("length"), G_TYPE_DOUBLE, axes.length, GST_CL_FIELD("breadth"),
                    G_TYPE_DOUBLE, axes.breadth, NULL);
}

gboolean gst_cl_regions_collect(GstClRegions *self, const GstClRegionSettings *settings, guint slot,
                                GstClResult *result, GError **error) {
  const guint32 *list = gst_cl_ranker_collect(&self->ranker, self->queue, slot, error);
  if (!list)
    return FALSE;
  if (list[SHORTLIST_WORDS] > MIN(plane_size(&self->format) / 4, MAX_QUIET_WORDS))
    self->busy_frames = BUSY_FRAMES;

  self->oversize = (gint)list[SHORTLIST_ABOVE];
  result->count = list[SHORTLIST_IN_RANGE];
  gst_cl_fields_set(result->fields, GST_CL_FIELD("flagged-pixels"), G_TYPE_INT,
                    (gint)list[SHORTLIST_PIXELS], NULL);
  for (gsize i = 0; i < list[SHORTLIST_LISTED]; i++)
    add_detection(self, settings, list + SHORTLIST_HEADER + i * self->record_words, result);
  gst_cl_result_weigh_regions(result, self->area.roi, self->area.pixels);
  return TRUE;
}

gchar *gst_cl_regions_why_blind(GstClRegions *self, const GstClRegionSettings *settings,
                                gint highest) {
  if (highest == 0)
    return g_strdup_printf("With these settings, every level of a frame of %d bits is acceptable.",
                           self->format.bits);
  if (settings->threshold >= highest || settings->min_score > highest)
    return g_strdup_printf(
        "%s is %d, but the map cannot get above %d.",
        settings->threshold >= highest ? "threshold" : "min-score",
        settings->threshold >= highest ? settings->threshold : settings->min_score, highest);
  return gst_cl_room_lacks(&self->room, &settings->sizes);
}
