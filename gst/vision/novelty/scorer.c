/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/scorer.h"

static void enlarge(GstClScorer *self, const GstClShot *shot, const GstClStage *stage,
                    gboolean rated) {
  const GstClFormat *format = &shot->frame->format;
  const GstClSight *s = &shot->sight;
  const GstClScaling scaling = {
      s->left, s->top, s->width, s->height, s->across, s->down, .masked = shot->area != NULL};
  gst_cl_launch(gst_cl_program(shot->queue, "novelty/map.cl", format,
                               "-DHALVES=0 -DMAP_BITS=" G_STRINGIFY(GST_CL_NOVELTY_BITS)),
                "enlarge", gst_cl_patches_of(shot->queue, format), GST_CL_FRAME(shot->frame),
                GST_CL_STAGE(stage), GST_CL_STRUCT(&scaling), GST_CL_INT(rated),
                GST_CL_BUFFER(&self->rating));
}

const GstClNoveltyHead *gst_cl_scorer_run(GstClScorer *self, const GstClNoveltyModel *model,
                                          const GstClShot *shot, const GstClStage *stage) {
  const GstClMath math = {shot->queue, model->halves};
  const GstClTaughtHeader *header = &model->taught.header;
  const gint places = gst_cl_sight_places(&header->sight);
  const gsize rating_bytes = sizeof(gfloat) * gst_cl_rating_floats(places);
  gst_cl_extractor_prepare(&self->extractor, &math, &model->network, header->sight.across,
                           header->sight.down, 1);
  gst_cl_patches_reserve(&self->places, &math, places);
  gst_cl_buffer_reserve(shot->queue, &self->gist, sizeof(gfloat) * GST_CL_COARSE);
  gst_cl_buffer_reserve(shot->queue, &self->rating, rating_bytes);

  const GstClYardstick yardstick = {&model->coverage, &model->gists, header->gists,
                                    100 / header->limit, 100 / header->gist_limit};
  const GstClCrop crop = gst_cl_shot_crop(shot);
  gst_cl_extractor_set_picture(&self->extractor, 0, &crop);
  gst_cl_extractor_run(&self->extractor, &model->weights, 1, &self->places, 0);
  gst_cl_summarize(&self->extractor.graph, &self->places, 0, &self->gist, 0);
  gst_cl_patches_search(&math, &self->places, 0, places, &model->bank, header->bank_rows);
  gst_cl_rate(&self->extractor.graph, &self->places, 0, &self->gist, &yardstick, &self->rating, 0);
  enlarge(self, shot, stage, TRUE);
  return gst_cl_queue_read(shot->queue, &self->rating, rating_bytes);
}

void gst_cl_scorer_skip(GstClScorer *self, const GstClShot *shot, const GstClStage *stage) {
  gst_cl_buffer_reserve(shot->queue, &self->rating, sizeof(GstClNoveltyHead));
  enlarge(self, shot, stage, FALSE);
}

void gst_cl_scorer_release(GstClScorer *self) {
  gst_cl_extractor_release(&self->extractor);
  gst_cl_patches_release(&self->places);
  gst_cl_buffer_release(&self->gist);
  gst_cl_buffer_release(&self->rating);
}

GstClHeat *gst_cl_scorer_heat(const GstClNoveltyHead *head, const GstClSight *sight,
                              gint threshold) {
  const GstVideoRectangle roi = {sight->left, sight->top, sight->width, sight->height};
  const gfloat *values = (const gfloat *)(head + 1);
  GstClHeat *heat = gst_cl_heat_new(roi, sight->across, sight->down);
  for (gint i = 0; i < gst_cl_sight_places(sight); i++)
    heat->cells[i] = values[i] / (gfloat)MAX(threshold, 1);
  return heat;
}
