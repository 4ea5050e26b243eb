/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/scorer.h"

#define GROUP 256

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

static void search(GstClScorer *self, const GstClMath *math, const GstClNoveltyModel *model,
                   gint network, const GstClCrop *roi) {
  const GstClTaughtHeader *header = &model->taught.header;
  const GstClFrameResults results = {&self->distances, &self->descriptors,
                                     network * gst_cl_geometry_cells(&header->geometry),
                                     network * GST_CL_MAX_DESCRIPTOR};
  GstClTiler *tiler = &self->tilers[network];
  gst_cl_tiler_prepare(tiler, math, &model->taught, network);
  gst_cl_patches_reserve(&self->patches, math, tiler->chunk * tiler->patches);
  for (gint tile = 0; tile < tiler->tiles; tile += tiler->chunk) {
    const gint count = gst_cl_tiler_show(tiler, roi, tile);
    gst_cl_extractor_search(&tiler->extractor, &model->weights[network], count, &self->patches, 0,
                            &model->banks[network], header->shapes[network].bank_rows);
    gst_cl_tiler_gather(tiler, tile, &self->patches, 0, &results);
  }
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
  const gsize map_bytes = sizeof(gfloat) * gst_cl_geometry_cells(&header->geometry);
  gst_cl_buffer_reserve(roi->queue, &self->distances, header->networks * map_bytes);
  gst_cl_buffer_reserve(roi->queue, &self->descriptors,
                        sizeof(gfloat[GST_CL_MAX_NETWORKS][GST_CL_MAX_DESCRIPTOR]));
  gst_cl_buffer_reserve(roi->queue, &self->rating, sizeof(GstClNoveltyHead) + map_bytes);

  for (gint i = 0; i < header->networks; i++)
    search(self, &math, model, i, roi);
  rate(self, &math, model);
  enlarge(self, roi, stage, header->geometry.across, header->geometry.down);
  return gst_cl_queue_read(roi->queue, &self->rating, sizeof(GstClNoveltyHead) + map_bytes);
}

void gst_cl_scorer_skip(GstClScorer *self, const GstClCrop *roi, const GstClStage *stage) {
  gst_cl_buffer_reserve(roi->queue, &self->rating, sizeof(GstClNoveltyHead));
  enlarge(self, roi, stage, 0, 0);
}

void gst_cl_scorer_release(GstClScorer *self) {
  for (gint i = 0; i < GST_CL_MAX_NETWORKS; i++)
    gst_cl_tiler_release(&self->tilers[i]);
  gst_cl_patches_release(&self->patches);
  gst_cl_buffer_release(&self->distances);
  gst_cl_buffer_release(&self->descriptors);
  gst_cl_buffer_release(&self->rating);
}

GstClHeat *gst_cl_scorer_heat(const GstClNoveltyHead *head, const GstClGeometry *geometry,
                              gint threshold) {
  const GstVideoRectangle roi = {geometry->left, geometry->top, geometry->width, geometry->height};
  const gfloat *values = (const gfloat *)(head + 1);
  GstClHeat *heat = gst_cl_heat_new(roi, geometry->across, geometry->down);
  for (gint i = 0; i < gst_cl_geometry_cells(geometry); i++)
    heat->cells[i] = values[i] / (gfloat)MAX(threshold, 1);
  return heat;
}
