/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/rating.h"

#define GROUP 256

GstClCrop gst_cl_shot_crop(const GstClShot *shot) {
  const GstClSight *sight = &shot->sight;
  return (GstClCrop){shot->queue,  shot->frame,   shot->area,  sight->left,       sight->top,
                     sight->width, sight->height, shot->white, sight->planes == 1};
}

static GstClProgram *program(const GstClGraph *graph) {
  return gst_cl_math_program(&graph->math, "novelty/rating.cl", NULL);
}

void gst_cl_summarize(const GstClGraph *graph, const GstClPatches *places, gint first,
                      const GstClBuffer *gists, gint index) {
  const gint span = graph->math.queue->tiling.span;
  gst_cl_launch(program(graph), "summarize", gst_cl_groups(GST_CL_COARSE / span, 1, GROUP),
                GST_CL_BUFFER(&places->features), GST_CL_INT(first),
                GST_CL_INT(graph->across * graph->down), GST_CL_BUFFER(gists), GST_CL_INT(index),
                GST_CL_LOCAL(sizeof(gfloat) * span * GROUP));
}

void gst_cl_rate(const GstClGraph *graph, const GstClPatches *places, gint first,
                 const GstClBuffer *gist, const GstClYardstick *yardstick,
                 const GstClBuffer *ratings, gint index) {
  gst_cl_launch(program(graph), "rate", gst_cl_groups(1, 1, GROUP), GST_CL_BUFFER(&places->nearest),
                GST_CL_INT(first), GST_CL_INT(graph->across), GST_CL_INT(graph->down),
                GST_CL_BUFFER(yardstick->coverage), GST_CL_FLOAT(yardstick->scale),
                GST_CL_BUFFER(gist), GST_CL_BUFFER(yardstick->gists ? yardstick->gists : gist),
                GST_CL_INT(yardstick->n_gists), GST_CL_FLOAT(yardstick->gist_scale),
                GST_CL_BUFFER(ratings),
                GST_CL_INT(index * gst_cl_rating_floats(graph->across * graph->down)),
                GST_CL_LOCAL(sizeof(gfloat) * GROUP));
}
