/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels of a search share. Grey levels are shares of white. */
#pragma once

#include "../common/types.h"

enum {
  GST_CL_LOCATE_LEVELS = 12,
  /* The lengths of a direction in the frame and in a probe, and the most probes in a pose. Their
   * product fits 15 bits. */
  GST_CL_LOCATE_FIELD_UNIT = 31,
  GST_CL_LOCATE_PROBE_UNIT = 7,
  GST_CL_LOCATE_MAX_PROBES = 128,
  /* Rows of positions that one item of the scan tries. */
  GST_CL_LOCATE_SCAN_ROWS = 4,
  /* Local floats that one item of the fit needs. */
  GST_CL_LOCATE_SUMS = 61,
  /* In one check. Their scores use the fit's local floats. */
  GST_CL_LOCATE_MAX_SYMMETRIES = 2048
};

/* A gradient counts in full if it is at least this share of the model's. */
#define GST_CL_LOCATE_FAINTEST 0.2f

/* A level of the pyramid, on which x, y shows the searched area's (x, y) * 2^level. Level 0 is the
 * frame itself from `left`, `top` on; the others lie in one buffer. */
typedef struct {
  cl_int level, width, height;
  cl_int left, top;
  cl_int start, pitch;
  cl_int first_point, points; /* the model's, for this level */
} GstClLocateLevel;

/* The `body` of an edge that no neighbour can touch. It is far from every grey level. */
#define GST_CL_LOCATE_SHELTERED 1000.0f

/* A position on an edge of the model, in its level's pixels from the pivot. */
typedef struct {
  cl_float x, y;
  cl_float gx, gy;
  cl_float value;  /* less the model's mean */
  cl_float weight; /* a level's add up to 1 */
  cl_float steepness;
  cl_float body; /* the `value` that the part has behind this edge, or GST_CL_LOCATE_SHELTERED */
} GstClLocatePoint;

/* A point of the top level, turned and rounded to a pixel. */
typedef struct {
  cl_int offset;    /* in the field */
  cl_int direction; /* y + (x << 16) */
} GstClLocateProbe;

/* The model's x, y from its pivot lies at (x0 + a x + b y, y0 - b x + a y) of the searched area. */
typedef struct {
  cl_float x0, y0, a, b;
  cl_float gain, offset, slope_x, slope_y; /* of the light */
  cl_float variance;                       /* of what pose and light leave unexplained */
  cl_float score;       /* the agreement on its best level. 0: there is nothing here */
  cl_float second;      /* on the next best */
  cl_float merit;       /* on all, and the checks' scores, added up */
  cl_float hidden;      /* the agreement that is lost where the part's body seems to go on */
  cl_float correlation; /* of the grey levels all over the model, plain areas too */
  cl_int unoriented;    /* the marks of a check did not decide */
} GstClLocateMatch;

/* A turn about the pivot, and a shift in the model's pixels, that leave the model much alike. */
typedef struct {
  cl_float x, y, a, b;
} GstClLocateSymmetry;

/* A pixel at which the model differs from its turned copies, in its level's pixels from the pivot.
 */
typedef struct {
  cl_float x, y;
  cl_float gx, gy;
  cl_float usual_gx, usual_gy; /* what most copies have there */
  cl_float weight;
  cl_float tolerance; /* a squared difference of gradients that means nothing */
  cl_int level;
} GstClLocateMark;

/* Up to its weight if a gradient is the mark's, and down to minus that if it is the usual one. One
 * that is like neither, as dirt has, gives about 0. */
static inline float gst_cl_locate_mark_score(GstClLocateMark mark, float gx, float gy) {
  const float absent =
      (gx - mark.usual_gx) * (gx - mark.usual_gx) + (gy - mark.usual_gy) * (gy - mark.usual_gy);
  const float present = (gx - mark.gx) * (gx - mark.gx) + (gy - mark.gy) * (gy - mark.gy);
  return mark.weight * (absent - present) / (absent + present + mark.tolerance);
}

/* A match is moved by whichever of these symmetries shows these marks best. */
typedef struct {
  cl_int level; /* the finest of its marks */
  cl_int first_symmetry, symmetries;
  cl_int first_mark, marks;
  cl_float margin; /* by which another symmetry must beat the first */
  cl_int alike;    /* how many of the symmetries these marks are not meant to tell apart */
} GstClLocateCheck;

typedef struct {
  cl_int width, height; /* of the top level */
  cl_int start, pitch;  /* of the field and of the map of best poses, which have zeros all round */
  cl_int poses, poses_an_item, probes;
  cl_int least; /* sum of products that makes a position worth keeping */
  cl_int candidates;
  cl_float faintest;
} GstClLocateScan;

typedef struct {
  cl_int top, judged; /* levels */
  cl_int candidates;
  cl_int checks;
  cl_int first_even, even; /* points that lie evenly over the model */
  cl_int pitch, start;     /* as in the scan */
  cl_float radius;         /* of the model's edges, RMS, in the frame's pixels */
  cl_float max_angle;      /* radians; 0 holds the angle */
  cl_float max_scale;      /* 0 holds the scale */
  cl_float min_score;      /* the least agreement of a match that nothing touches */
  cl_float least_shown;    /* the share of that which is needed, whatever touches it */
} GstClLocateFit;
