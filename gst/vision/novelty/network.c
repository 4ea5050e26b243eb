/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/network.h"

#include <string.h>

#define GROUP 256

/* A layer that halves the picture also has more outputs than inputs. */
static gboolean is_mixed(const GstClMath *math, const GstClLayer *layer) {
  return math->queue->tiling.serial && layer->inputs == layer->outputs;
}

static gint runs_of(const GstClMath *math, const GstClLayer *layer) {
  return is_mixed(math, layer) ? GST_CL_MIXES : layer->side;
}

static gint depth_of(const GstClMath *math, const GstClLayer *layer) {
  return runs_of(math, layer) * layer->run + layer->shortcut;
}

static gint layer_cells(const GstClMath *math, gint index) {
  const GstClLayer layer = gst_cl_resnet_layer(index);
  return gst_cl_matrix_cells(math, layer.outputs, depth_of(math, &layer));
}

static gfloat *mix_layer(const GstClLayer *layer, const gfloat *floats, gint depth) {
  gfloat *mixed = g_new0(gfloat, (gsize)layer->outputs * (depth + 1));
  for (gint i = 0; i < layer->outputs; i++, floats += layer->depth + 1) {
    gfloat *column = mixed + i * (depth + 1);
    gst_cl_mix_filter(floats, layer->inputs, column);
    memcpy(column + depth - layer->shortcut, floats + layer->depth - layer->shortcut,
           sizeof(gfloat) * (layer->shortcut + 1));
  }
  return mixed;
}

void gst_cl_network_pack(const GstClMath *math, const gfloat *floats, GstClBuffer *weights) {
  gint cells = 0;
  for (gint i = 0; i < GST_CL_RESNET_LAYERS; i++)
    cells += layer_cells(math, i);
  gst_cl_buffer_reserve(math->queue, weights, gst_cl_math_bytes(math, cells));

  GstClBuffer plain = {0};
  for (gint i = GST_CL_RESNET_LAYERS - 1; i >= 0; i--) {
    const GstClLayer layer = gst_cl_resnet_layer(i);
    const gint depth = depth_of(math, &layer);
    g_autofree gfloat *mixed =
        is_mixed(math, &layer) ? mix_layer(&layer, floats + layer.start, depth) : NULL;
    gst_cl_queue_write(math->queue, &plain, mixed ? mixed : floats + layer.start,
                       sizeof(gfloat) * layer.outputs * (depth + 1));
    cells -= layer_cells(math, i);
    gst_cl_pack_layer(math, &plain, layer.outputs, depth, weights, cells);
  }
  gst_cl_buffer_release(&plain);
}

static gint pitch_of(const GstClActivation *a) {
  return (a->width + 2 * a->border) * a->channels;
}

/* Visits every `stride`th pixel, `back` pixels above and to the left of it. */
static GstClWalk walk_of(const GstClActivation *a, gint stride, gint back) {
  return (GstClWalk){a->start + (a->border - back) * (pitch_of(a) + a->channels),
                     stride * pitch_of(a), stride * a->channels};
}

static GstClActivation allot(const GstClNetwork *self, gint *used, gint shrink, gint channels,
                             gint border) {
  const GstClActivation a = {*used, self->across * GST_CL_PLACE_SIDE / shrink,
                             self->down * GST_CL_PLACE_SIDE / shrink, channels, border};
  *used += GST_ROUND_UP_64(pitch_of(&a) * (a.height + 2 * border));
  return a;
}

void gst_cl_network_prepare(GstClNetwork *self, const GstClMath *math, const GstClSight *sight) {
  if (self->cells.mem && self->across == sight->across && self->down == sight->down &&
      self->math.halves == math->halves)
    return;
  self->math = *math;
  self->across = sight->across;
  self->down = sight->down;

  gint used = 0;
  self->picture = allot(self, &used, 1, 4, 3);
  self->stem = allot(self, &used, 2, 64, 1);
  for (gint i = 0; i < 3; i++) {
    self->stages[i] = allot(self, &used, 4 << i, 64 << i, 1);
    self->halfway[i] = allot(self, &used, 4 << i, 64 << i, 1);
  }
  const gsize size = gst_cl_math_bytes(math, used);
  gst_cl_queue_clear(math->queue, gst_cl_buffer_reserve(math->queue, &self->cells, size), size);
}

void gst_cl_network_release(GstClNetwork *self) {
  gst_cl_buffer_release(&self->cells);
}

/* Where a CPU's item takes a whole row. */
static GstClGrid rows_of(const GstClQueue *queue, gint width, gint height) {
  return gst_cl_items(queue->tiling.serial ? 1 : width, height);
}

GstClScaling gst_cl_shot_scaling(const GstClShot *shot) {
  const GstClSight *sight = &shot->sight;
  const gint planes = gst_cl_format_planes(&shot->frame->format);
  return (GstClScaling){sight->left,
                        sight->top,
                        sight->width,
                        sight->height,
                        .scaled_width = sight->across * GST_CL_PLACE_SIDE,
                        .scaled_height = sight->down * GST_CL_PLACE_SIDE,
                        .planes = planes,
                        .greyed = planes > sight->planes,
                        .masked = shot->area != NULL,
                        .white = (gfloat)shot->white};
}

void gst_cl_network_show(const GstClNetwork *self, const GstClShot *shot) {
  const GstClScaling scaling = gst_cl_shot_scaling(shot);
  const gint span = shot->queue->tiling.span;
  const gint spans = (gint)gst_cl_div_up(scaling.left % span + scaling.width, span);
  const GstClBuffer *rows = gst_cl_queue_scratch(
      shot->queue, sizeof(gfloat) * spans * span * scaling.scaled_height * scaling.planes);
  const GstClWalk out = walk_of(&self->picture, 1, 0);
  const gint colour = scaling.planes == 3;

  GstClProgram *program = gst_cl_math_program(&(GstClMath){shot->queue, self->math.halves},
                                              "novelty/scale.cl", &shot->frame->format);
  gst_cl_launch(program, "blend_rows", rows_of(shot->queue, spans, scaling.scaled_height),
                GST_CL_FRAME(shot->frame), GST_CL_PLANE(shot->frame, colour),
                GST_CL_PLANE(shot->frame, 2 * colour),
                GST_CL_BUFFER(shot->area ? shot->area : rows), GST_CL_STRUCT(&scaling),
                GST_CL_BUFFER(rows));
  gst_cl_launch(program, "blend_columns",
                rows_of(shot->queue, scaling.scaled_width, scaling.scaled_height),
                GST_CL_BUFFER(rows), GST_CL_STRUCT(&scaling), GST_CL_BUFFER(&self->cells),
                GST_CL_STRUCT(&out));
}

void gst_cl_network_thumbnail(const GstClNetwork *self, const GstClBuffer *out, gint first) {
  const GstClWalk in = walk_of(&self->picture, 1, 0);
  gst_cl_launch(gst_cl_math_program(&self->math, "novelty/scale.cl", NULL), "thumbnail",
                gst_cl_items(self->across, self->down), GST_CL_BUFFER(&self->cells),
                GST_CL_STRUCT(&in), GST_CL_INT(self->across), GST_CL_INT(self->down),
                GST_CL_BUFFER(out), GST_CL_INT(first));
}

typedef struct {
  const GstClNetwork *network;
  const GstClBuffer *weights;
  gint index, matrix; /* of the next layer */
} Pass;

/* `side`, the block's input, is NULL in the first half of a block. It may be `out` itself. */
static void next_layer(Pass *pass, const GstClActivation *in, const GstClActivation *side,
                       const GstClActivation *out) {
  const GstClMath *math = &pass->network->math;
  const GstClLayer layer = gst_cl_resnet_layer(pass->index);
  const GstClProduct product = {
      .rows = out->width * out->height,
      .width = out->width,
      .columns = layer.outputs,
      .in = walk_of(in, in->width / out->width, layer.side / 2),
      .side = side ? walk_of(side, side->width / out->width, 0) : (GstClWalk){0},
      .out = walk_of(out, 1, 0),
      .runs = runs_of(math, &layer),
      .run = layer.run,
      .run_pitch = pitch_of(in),
      .side_run = layer.shortcut,
      .adds_side = side && !layer.shortcut,
      .matrix = pass->matrix,
  };
  if (is_mixed(math, &layer))
    gst_cl_convolve_strips(math, &product, &pass->network->cells, pass->weights);
  else
    gst_cl_convolve(math, &product, &pass->network->cells, pass->weights);
  pass->matrix += layer_cells(math, pass->index++);
}

static GstClProgram *features(const GstClNetwork *self) {
  return gst_cl_math_program(&self->math, "novelty/features.cl", NULL);
}

static void pool(const GstClNetwork *self) {
  const GstClQueue *queue = self->math.queue;
  const GstClActivation *first = &self->stages[0];
  const GstClWalk in = walk_of(&self->stem, 2, 1);
  const GstClWalk out = walk_of(first, 1, 0);
  gst_cl_launch(features(self), "pool",
                rows_of(queue, first->width * first->channels / queue->tiling.span, first->height),
                GST_CL_BUFFER(&self->cells), GST_CL_STRUCT(&in), GST_CL_INT(pitch_of(&self->stem)),
                GST_CL_STRUCT(&out), GST_CL_INT(first->width), GST_CL_INT(first->height));
}

void gst_cl_network_run(const GstClNetwork *self, const GstClBuffer *weights) {
  Pass pass = {self, weights};
  next_layer(&pass, &self->picture, NULL, &self->stem);
  pool(self);
  for (gint block = 0; block < 6; block++) {
    const GstClActivation *in = &self->stages[MAX(block - 1, 0) / 2];
    next_layer(&pass, in, NULL, &self->halfway[block / 2]);
    next_layer(&pass, &self->halfway[block / 2], in, &self->stages[block / 2]);
  }
}

void gst_cl_network_describe(const GstClNetwork *self, const GstClPlaces *places, gint first,
                             const GstClBuffer *gists, gint index) {
  const gint span = self->math.queue->tiling.span;
  const GstClWalk fine = walk_of(&self->stages[1], 1, 0);
  const GstClWalk coarse = walk_of(&self->stages[2], 1, 0);
  gst_cl_launch(features(self), "describe",
                gst_cl_groups(self->across, self->down, GST_CL_FEATURES / span),
                GST_CL_BUFFER(&self->cells), GST_CL_STRUCT(&fine), GST_CL_STRUCT(&coarse),
                GST_CL_INT(first), GST_CL_BUFFER(&places->features), GST_CL_BUFFER(&places->norms),
                GST_CL_BUFFER(&places->nearest));
  gst_cl_launch(features(self), "summarize", gst_cl_groups(GST_CL_COARSE / span, 1, GROUP),
                GST_CL_BUFFER(&places->features), GST_CL_INT(first),
                GST_CL_INT(self->across * self->down), GST_CL_BUFFER(gists), GST_CL_INT(index),
                GST_CL_LOCAL(sizeof(gfloat) * span * GROUP));
}

void gst_cl_network_rate(const GstClNetwork *self, const GstClPlaces *places, gint first,
                         const GstClBuffer *gist, const GstClYardstick *yardstick,
                         const GstClBuffer *ratings, gint index) {
  gst_cl_launch(features(self), "rate", gst_cl_groups(1, 1, GROUP), GST_CL_BUFFER(&places->nearest),
                GST_CL_INT(first), GST_CL_INT(self->across), GST_CL_INT(self->down),
                GST_CL_BUFFER(yardstick->coverage), GST_CL_FLOAT(yardstick->scale),
                GST_CL_BUFFER(gist), GST_CL_BUFFER(yardstick->gists ? yardstick->gists : gist),
                GST_CL_INT(yardstick->n_gists), GST_CL_FLOAT(yardstick->gist_scale),
                GST_CL_BUFFER(ratings),
                GST_CL_INT(index * gst_cl_rating_floats(self->across * self->down)),
                GST_CL_LOCAL(sizeof(gfloat) * GROUP));
}
