/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The statistics of learning: what each taught frame scored against the others, the limits that
 * follow from that, and the gists that are remembered. */
#pragma once

#include "files/noveltyfile.h"

/* A frame is scored against those of the other folds. Frames are dealt to the folds in turn. */
#define GST_CL_FOLDS 8

typedef struct {
  gfloat peak, gist_distance; /* NAN where it was not scored */
  gboolean left_out;
} GstClLesson;

typedef struct {
  gfloat limit, gist_limit;
} GstClLimits;

typedef struct {
  gint count;
  gfloat rows[GST_CL_MAX_GISTS][GST_CL_COARSE];
} GstClGists;

/* How many of the lessons were scored. */
gint gst_cl_lessons_count(const GArray *lessons);

/* At least one was scored. No limit is a negligible share of the length of `gist`, a typical one.
 */
GstClLimits gst_cl_lessons_limits(const GArray *lessons, const gfloat *gist);

/* In per cent of the limits. */
gdouble gst_cl_lesson_score(const GstClLesson *lesson, const GstClLimits *limits);

gfloat gst_cl_gist_distance(const gfloat *a, const gfloat *b);

/* The distance to the nearest, and its index unless that is NULL; INFINITY if there is none. */
gfloat gst_cl_gists_nearest(const GstClGists *self, const gfloat *gist, gint *index);

/* Once they are full, it takes the nearest one's place. */
void gst_cl_gists_add(GstClGists *self, const gfloat *gist);
