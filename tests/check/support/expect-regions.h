/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plain scalar version of the region stage, and the comparison of a detector with it. */
#pragma once

#include "support.h"

enum { BOTH, DARK, BRIGHT };
enum { INPUT, MAP, MASK, MARKED };

typedef struct {
  gint polarity, threshold;
  GstVideoRectangle roi; /* none if its width is 0 */
  const Picture *mask;
  gint min_width, merge_distance, min_score, min_area, max_area, max_detections;
  gint output, mark_value;
  gboolean shape;
} Rules;

#define PLAIN_RULES .min_width = 1, .min_area = 1, .max_detections = 256

/* The usual value, or one time in three any from `low` to `high`. */
gint sometimes(GRand *random, gint usual, gint low, gint high);

/* Everything but the mask and the shape. `typical` is a threshold that flags some pixels. */
Rules random_rules(GRand *random, const Picture *in, gint typical);

/* Gives the rig's element these rules. */
void set_rules(Rig *rig, const Rules *rules);

/* Whether a pixel lies in the roi and the mask. */
gboolean is_inspected(const Rules *rules, const Picture *frame, gint x, gint y);

/* Pushes `in`, and compares the output frame and the result with what the rules make of
 * `deviation`: the map with a sign, negative where a pixel is too dark. Returns the buffer. */
GstBuffer *expect_regions(Rig *rig, const Picture *in, const Picture *deviation, const Rules *rules,
                          const gchar *what);
