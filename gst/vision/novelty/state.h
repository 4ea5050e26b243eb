/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where clnovelty's model comes from, a file or learning, and whether it fits the stream. */
#pragma once

#include "vision/novelty/learner.h"
#include "vision/novelty/networks.h"
#include "vision/novelty/update.h"
#include "vision/regions/area.h"

/* A zeroed one is ready. */
typedef struct {
  /* The properties. */
  gchar *model_path, *network_path, *save_path;
  gint learn_frames, size, tile;

  /* For the owner to set. */
  GstClProgressFunc progress;
  gpointer progress_data;

  /* For the owner to take and post, after any call. */
  GQueue warnings;
  GstStructure *report; /* of a learning that has just ended */

  /* From the start. It learns if `learning`, and else judges by `taught`. */
  gboolean learning, remarked;
  GstClTaught plan; /* the networks, until the learner has them */
  GstClLearner *learner;
  GstClTaught taught;
  GstClUpdate *update; /* what examples have added to that */

  /* With the queue. */
  GstClNoveltyModel *model;
  gboolean fitted; /* `geometry` is up to date */
  GstClGeometry geometry;
} GstClNoveltyState;

/* The stream, as it would be shown to networks that are yet to learn it. */
typedef struct {
  GstClMath math;
  GstClGeometry geometry;
  const GstClArea *area;
} GstClNoveltyStream;

/* Forgets everything, and reads the model, or else the networks to learn with. */
gboolean gst_cl_novelty_state_start(GstClNoveltyState *self, GError **error);
void gst_cl_novelty_state_forget(GstClNoveltyState *self);
void gst_cl_novelty_state_relearn(GstClNoveltyState *self);

/* Checks the settings for learning. */
gboolean gst_cl_novelty_state_check(const GstClNoveltyState *self, GError **error);

/* Puts the model on the device, reading it if need be. */
gboolean gst_cl_novelty_state_open(GstClNoveltyState *self, const GstClMath *math, GError **error);

/* Sets `geometry` for the model that is open, unless it is `fitted`. */
gboolean gst_cl_novelty_state_fit(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                                  GError **error);

/* Learns from a frame, and with the last one makes the model. It waits. */
gboolean gst_cl_novelty_state_learn(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                                    GstClCrop roi, GError **error);

/* Adds a frame as an example to the model that is open and fits. It waits. */
gboolean gst_cl_novelty_state_add(GstClNoveltyState *self, const GstClNoveltyStream *stream,
                                  GstClScorer *scorer, const GstClCrop *roi, GstClExampleKind kind,
                                  gint threshold, GError **error);

/* Makes the examples so far, if any, part of the model, and saves that. It must be opened again. No
 * frame in flight may use it. */
gboolean gst_cl_novelty_state_apply(GstClNoveltyState *self, GError **error);

/* At the stream's end: a folder of pictures need not be counted first. */
gboolean gst_cl_novelty_state_finish(GstClNoveltyState *self, GError **error);
