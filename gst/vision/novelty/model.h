/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A taught model on the device. It is constant, and all who open the same file in one context get
 * the same one. Thread-safe. */
#pragma once

#include "vision/novelty/rating.h"

typedef struct {
  GBytes *file;
  GstClTaught taught;
  gboolean halves, serial; /* which decide how the weights are packed */
  GstClNetwork network;
  GstClBuffer weights, bank, gists, coverage;

  /* private */
  GstClContext *context;
  gint users;
} GstClNoveltyModel;

/* `taught` was parsed from `file`. It may wait for the queue, and then has no more need of it. */
GstClNoveltyModel *gst_cl_novelty_model_open(const GstClMath *math, GBytes *file,
                                             const GstClTaught *taught, GError **error);

/* The caller's commands that use it have run. */
void gst_cl_novelty_model_close(GstClNoveltyModel *self);

/* The caller clears it. */
GstClNetwork gst_cl_taught_network(const GstClTaught *taught, GBytes *file);
