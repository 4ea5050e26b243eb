/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/scorer.h"

#include <math.h>

#include "vision/novelty/limits.h"

#define GROUP 256
/* The patch distance of a known defect is at least this far above that of the usual good part. */
#define FAILING_DEVIATIONS 12
#define FAILING_FACTOR 2

static void enlarge(GstClScorer *self, const GstClCrop *roi, const GstClStage *stage, gint across,
                    gint down) {
  const GstClFormat *format = &roi->frame->format;
  gst_cl_launch(gst_cl_program(roi->queue, "novelty/map.cl", format,
                               "-DHALVES=0 -DMAP_BITS=" G_STRINGIFY(GST_CL_NOVELTY_BITS)),
                "enlarge", gst_cl_patches_of(roi->queue, format), GST_CL_FRAME(roi->frame),
                GST_CL_STAGE(stage), GST_CL_INT4(roi->left, roi->top, roi->width, roi->height),
                GST_CL_INT(across), GST_CL_INT(down), GST_CL_INT(roi->mask != NULL),
                GST_CL_BUFFER(&self->rating));
}

static void prepare(GstClScorer *self, const GstClMath *math, const GstClNoveltyModel *model) {
  const GstClTaughtHeader *header = &model->taught.header;
  const gsize map_bytes = sizeof(gfloat) * gst_cl_geometry_map_size(&header->geometry);
  gst_cl_buffer_reserve(math->queue, &self->distances, header->networks * map_bytes);
  gst_cl_buffer_reserve(math->queue, &self->descriptors,
                        sizeof(gfloat[GST_CL_MAX_NETWORKS][GST_CL_MAX_DESCRIPTOR]));
  gst_cl_buffer_reserve(math->queue, &self->rating, sizeof(GstClNoveltyHead) + map_bytes);
  for (gint i = 0; i < header->networks; i++) {
    GstClTiler *tiler = &self->tilers[i];
    gst_cl_tiler_prepare(tiler, math, &model->taught, i);
    gst_cl_patches_reserve(&self->patches, math, tiler->chunk * tiler->patches);
  }
}

static GstClProgram *defects_program(const GstClMath *math) {
  return gst_cl_math_program(math, "novelty/defects.cl", NULL);
}

static void weigh(GstClScorer *self, const GstClMath *math, const GstClNoveltyModel *model,
                  gint network, gint rows) {
  const GstClTaughtHeader *header = &model->taught.header;
  const gfloat failing =
      fmaxf(gst_cl_norm_distance(&header->limits.norms[network], FAILING_DEVIATIONS),
            FAILING_FACTOR * gst_cl_norm_distance(&header->limits.norms[network], 0));
  const GstClBuffer *nearest = &self->patches.nearest;
  gst_cl_buffer_reserve(math->queue, &self->plain, sizeof(gfloat) * rows);
  gst_cl_launch(defects_program(math), "set_aside", gst_cl_items(rows, 1), GST_CL_BUFFER(nearest),
                GST_CL_INT(rows), GST_CL_BUFFER(&self->plain));
  gst_cl_patches_search(math, &self->patches, 0, rows, &model->defects[network],
                        header->shapes[network].defect_rows);
  gst_cl_launch(defects_program(math), "weigh", gst_cl_items(rows, 1), GST_CL_BUFFER(nearest),
                GST_CL_INT(rows), GST_CL_BUFFER(&self->plain), GST_CL_FLOAT(failing));
}

/* Of the chunk that begins with `tile`. Returns how many patches it has. */
static gint search(GstClScorer *self, const GstClMath *math, const GstClNoveltyModel *model,
                   gint network, const GstClCrop *roi, gint tile) {
  const GstClTaughtHeader *header = &model->taught.header;
  const GstClTaughtShape *shape = &header->shapes[network];
  GstClTiler *tiler = &self->tilers[network];
  const gint count = gst_cl_tiler_show(tiler, roi, tile), rows = count * tiler->patches;
  gst_cl_extractor_search(&tiler->extractor, &model->weights[network], count, &self->patches, 0,
                          &model->banks[network], shape->bank_rows);
  if (shape->defect_rows > 0)
    weigh(self, math, model, network, rows);
  gst_cl_tiler_gather(tiler, tile, &self->patches, 0,
                      &(GstClFrameResults){&self->distances, &self->descriptors,
                                           network * gst_cl_geometry_map_size(&header->geometry),
                                           network * GST_CL_MAX_DESCRIPTOR});
  return rows;
}

static void rate(GstClScorer *self, const GstClMath *math, const GstClNoveltyModel *model) {
  const GstClTaught *taught = &model->taught;
  const GstClTaughtHeader *header = &taught->header;
  GstClRating rating = {header->limits, header->networks, header->geometry.across,
                        header->geometry.down, header->descriptors};
  for (gint i = 0; i < header->networks; i++) {
    rating.deep[i] = self->tilers[i].gathering.deep;
    rating.top[i] = self->tilers[i].top;
  }
  GstClProgram *program = gst_cl_math_program(math, "novelty/rating.cl", NULL);
  if (header->version == 1)
    gst_cl_launch(program, "rate_format_1", gst_cl_groups(1, 1, GROUP),
                  GST_CL_BUFFER(&self->distances), GST_CL_BUFFER(&self->descriptors),
                  GST_CL_BUFFER(&model->descriptors), GST_CL_BUFFER(&model->coverage),
                  GST_CL_STRUCT(&rating), GST_CL_FLOAT(100 / taught->limit),
                  GST_CL_FLOAT(100 / taught->global_limit), GST_CL_BUFFER(&self->rating),
                  GST_CL_LOCAL(sizeof(gfloat) * GROUP));
  else
    gst_cl_launch(program, "rate", gst_cl_groups(1, 1, GROUP), GST_CL_BUFFER(&self->distances),
                  GST_CL_BUFFER(&self->descriptors), GST_CL_BUFFER(&model->descriptors),
                  GST_CL_BUFFER(&model->coverage), GST_CL_STRUCT(&rating),
                  GST_CL_BUFFER(&self->rating), GST_CL_LOCAL((gsize)GST_CL_RATING_BYTES * GROUP));
}

const GstClNoveltyHead *gst_cl_scorer_run(GstClScorer *self, const GstClNoveltyModel *model,
                                          const GstClCrop *roi, const GstClStage *stage) {
  const GstClMath math = {roi->queue, model->halves};
  const GstClTaughtHeader *header = &model->taught.header;
  const gsize map_bytes = sizeof(gfloat) * gst_cl_geometry_map_size(&header->geometry);
  prepare(self, &math, model);
  for (gint i = 0; i < header->networks; i++)
    for (gint tile = 0; tile < self->tilers[i].tiles; tile += self->tilers[i].chunk)
      search(self, &math, model, i, roi, tile);
  rate(self, &math, model);
  enlarge(self, roi, stage, header->geometry.across, header->geometry.down);
  return gst_cl_queue_read(roi->queue, &self->rating, sizeof(GstClNoveltyHead) + map_bytes);
}

gboolean gst_cl_scorer_fetch(GstClScorer *self, const GstClNoveltyModel *model, gint network,
                             const GstClCrop *roi, GstClPatchesOnHost *patches, GError **error) {
  GstClQueue *queue = roi->queue;
  const GstClMath math = {queue, model->halves};
  prepare(self, &math, model);
  const gint rows = search(self, &math, model, network, roi, patches->next_tile);
  const gsize size = sizeof(gfloat) * rows;
  const gint vectors = rows * GST_CL_FEATURES / queue->tiling.span;
  gst_cl_buffer_reserve(queue, &self->floats, size * GST_CL_FEATURES);
  gst_cl_launch(defects_program(&math), "to_floats", gst_cl_items(vectors, 1),
                GST_CL_BUFFER(&self->patches.features), GST_CL_INT(vectors),
                GST_CL_BUFFER(&self->floats));
  const gint next = patches->next_tile + self->tilers[network].chunk;
  const gfloat *weighed = gst_cl_queue_read(queue, &self->patches.nearest, size);
  *patches = (GstClPatchesOnHost){
      rows, gst_cl_queue_read(queue, &self->floats, size * GST_CL_FEATURES),
      model->defects[network].mem ? gst_cl_queue_read(queue, &self->plain, size) : weighed, weighed,
      next < self->tilers[network].tiles ? next : 0};
  return gst_cl_queue_wait(queue, error);
}

void gst_cl_scorer_skip(GstClScorer *self, const GstClCrop *roi, const GstClStage *stage) {
  gst_cl_buffer_reserve(roi->queue, &self->rating, sizeof(GstClNoveltyHead));
  enlarge(self, roi, stage, 0, 0);
}

void gst_cl_scorer_release(GstClScorer *self) {
  for (gint i = 0; i < GST_CL_MAX_NETWORKS; i++)
    gst_cl_tiler_release(&self->tilers[i]);
  gst_cl_patches_release(&self->patches);
  gst_cl_buffer_release(&self->plain);
  gst_cl_buffer_release(&self->floats);
  gst_cl_buffer_release(&self->distances);
  gst_cl_buffer_release(&self->descriptors);
  gst_cl_buffer_release(&self->rating);
}

GstClHeat *gst_cl_scorer_heat(const GstClNoveltyHead *head, const GstClGeometry *geometry,
                              gint threshold) {
  const GstVideoRectangle roi = {geometry->left, geometry->top, geometry->width, geometry->height};
  const gfloat *values = (const gfloat *)(head + 1);
  GstClHeat *heat = gst_cl_heat_new(roi, geometry->across, geometry->down);
  for (gint i = 0; i < gst_cl_geometry_map_size(geometry); i++)
    heat->cells[i] = values[i] / (gfloat)MAX(threshold, 1);
  return heat;
}
