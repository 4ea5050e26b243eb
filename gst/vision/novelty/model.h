/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A taught model on the device. It is constant, and all who open the same file in one context get
 * the same one. Thread-safe. */
#pragma once

#include "files/noveltyfile.h"
#include "nn/extractor.h"

typedef struct {
  GstClTaught taught;
  gboolean halves, serial; /* which decide how the weights are packed */
  GstClBuffer weights[GST_CL_MAX_NETWORKS], banks[GST_CL_MAX_NETWORKS];
  GstClBuffer defects[GST_CL_MAX_NETWORKS]; /* empty without bad examples */
  GstClBuffer descriptors;                  /* of one network after the other */
  GstClBuffer coverage;

  /* private */
  GstClContext *context;
  gint users;
} GstClNoveltyModel;

/* It may wait for the queue, and then has no more need of it. */
GstClNoveltyModel *gst_cl_novelty_model_open(const GstClMath *math, const GstClTaught *taught,
                                             GError **error);

/* The caller's commands that use it have run. */
void gst_cl_novelty_model_close(GstClNoveltyModel *self);
