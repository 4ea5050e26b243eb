/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the matches of a search, of which several may be one part, into parts. */
#pragma once

#include "vision/locate/pattern.h"

typedef struct {
  GstVideoRectangle area;
  gdouble angle; /* degrees either way */
  gdouble scale; /* share of the size either way */
  gdouble min_score;
  gdouble overlap; /* intersection over union, above which two are one */
  gint max_parts;
} GstClWanted;

typedef struct {
  GstClPose pose; /* in the frame */
  gdouble scale;  /* exactly 1 if it was held */
  gdouble score, merit;
  const GstClLocateMatch *match;

  /* private */
  gboolean alone; /* it scores enough without an allowance for parts that touch it */
} GstClPart;

/* A score is the edges' agreement to this power. A cover also spoils the edges along its rim, and
 * the default limit of 0.7 is to leave room for both when a fifth is covered. */
#define GST_CL_SCORE_POWER 0.8

/* Returns GstClPart, best first. There may be more than are wanted. */
GArray *gst_cl_parts_choose(const GstClPattern *pattern, const GstClWanted *wanted,
                            const GstClLocateMatch *matches, gint count);

/* The pixels that the model's own lie on. It may reach beyond the frame. */
GstVideoRectangle gst_cl_part_box(const GstClPattern *pattern, GstClPose pose);
