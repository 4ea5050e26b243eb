/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Learns a model from object crops and background pictures, and measures it. Both print progress.
 */
#pragma once

#include "engine.h"

typedef struct {
  Engine *engine;
  GstClHogModel *model; /* its geometry is given; its weights are learned */
  gboolean mirror;
  gint rounds;  /* of hard negatives */
  gint samples; /* background windows that a round adds, at most */
  gdouble cost;
} Training;

/* The arrays hold Pictures. */
gboolean training_learn(const Training *self, const GPtrArray *objects,
                        const GPtrArray *backgrounds, GError **error);
gboolean training_measure(const Training *self, const GPtrArray *objects,
                          const GPtrArray *backgrounds, GError **error);
