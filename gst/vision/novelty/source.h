/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where clnovelty's model comes from, a file or learning, and whether it fits the stream. */
#pragma once

#include "vision/novelty/learner.h"
#include "vision/novelty/model.h"
#include "vision/regions/area.h"

#define GST_CL_NETWORK_VARIABLE "GST_CL_NETWORK"

/* A zeroed one is ready. */
typedef struct {
  /* The properties. */
  gchar *model_path, *network_path, *save_path;
  gint learn_frames;

  /* For the owner to take and post, after any call. */
  GQueue warnings;
  GstStructure *report; /* of a learning that has just ended */

  /* From the start. It learns if `learning`, and else judges by `file`. */
  gboolean learning, remarked;
  GstClNetwork network; /* until the learner has it */
  GstClLearner *learner;
  GBytes *file;
  GstClTaught taught;

  /* With the queue. */
  GstClNoveltyModel *model;
  gboolean fitted; /* `sight` is up to date */
  GstClSight sight;
} GstClNoveltySource;

/* The stream, as it would be shown to a network that is yet to learn it. */
typedef struct {
  GstClMath math;
  GstClSight sight;
  const GstClArea *area;
} GstClNoveltyStream;

/* Forgets everything, and reads the model, or else the network to learn with. */
gboolean gst_cl_novelty_source_start(GstClNoveltySource *self, GError **error);
void gst_cl_novelty_source_forget(GstClNoveltySource *self);
void gst_cl_novelty_source_relearn(GstClNoveltySource *self);

/* Found out after the teaching, a wrong `save_path` would waste it. */
gboolean gst_cl_novelty_source_can_save(const GstClNoveltySource *self, GError **error);

/* Puts the model on the device, reading it if need be. */
gboolean gst_cl_novelty_source_open(GstClNoveltySource *self, const GstClMath *math,
                                    GError **error);

/* Sets `sight` for the model that is open, unless it is `fitted`. */
gboolean gst_cl_novelty_source_fit(GstClNoveltySource *self, const GstClNoveltyStream *stream,
                                   GError **error);

/* Learns from a frame, and with the last one makes the model. It waits. */
gboolean gst_cl_novelty_source_learn(GstClNoveltySource *self, const GstClNoveltyStream *stream,
                                     GstClShot shot, GError **error);

/* At the stream's end: a folder of pictures need not be counted first. */
gboolean gst_cl_novelty_source_finish(GstClNoveltySource *self, GError **error);
