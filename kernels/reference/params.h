/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What gst/vision/reference and its kernels both know. */
#pragma once

#include "../common/types.h"

/* A level of a pyramid. All four count pixels. */
typedef struct {
  cl_int width, height, pitch, first;
} GstClLevel;

/* reference.cl */

/* What lies beyond a side of the reference is unknown. It is expected to have the levels that the
 * band has along that side, to this depth. */
#define GST_CL_SIDE_DEPTH 8
enum { GST_CL_LEFT, GST_CL_RIGHT, GST_CL_TOP, GST_CL_BOTTOM, GST_CL_SIDES };

/* There is one for each side of each plane. Zeroed, it holds no level. */
typedef struct {
  cl_int below_white; /* white less the lowest level */
  cl_int highest;
} GstClSideRange;

typedef struct {
  cl_int across, down; /* pixels each way */
  cl_int red, blue;    /* their weights in the luma, in 256ths */
} GstClChromaReach;

/* align.cl */

#define GST_CL_APRON 128
#define GST_CL_TAPS 13
#define GST_CL_SHIFT_MOMENTS (3 * GST_CL_TAPS + 2)

/* It tries every shift within `radius` of `zoom` times the whole frame's shift so far, in each of
 * tiles x tiles windows. */
typedef struct {
  cl_int radius, zoom, limit, tiles;
  cl_int row_step;   /* it looks at every so many rows */
  cl_int block_rows; /* and an item adds up so many of those at a time: at most 32 */
  cl_int last; /* for the whole frame. It also tries no shift at all, and looks past the limit */
} GstClShiftSearch;

/* What the search for the whole frame found. The tiles' shifts follow it, as int2. */
typedef struct {
  cl_int x, y;
  cl_int exceeded; /* a shift past the limit fits better */
  cl_int padding;
} GstClShift;

/* flex.cl */

#define GST_CL_FLEX_BLOCK 8 /* pixels of a level along a block's side */
#define GST_CL_FLEX_NODE 16 /* the same on the finest level, in the frame's pixels */

typedef struct {
  GstClLevel level;
  cl_int scale;                  /* the frame's pixels to one of the level's */
  cl_int last_across, last_down; /* the blocks of the round before; 0 if there was none */
  cl_int last_coarser;           /* they were on the next level up */
  cl_int limit, shifted;         /* "flex", and whether "align" is on */
  cl_int relights;               /* "normalize" or "shadows" is */
} GstClFlexRound;

typedef struct {
  cl_int backwards; /* it straightens a frame, and does not bend the reference */
  cl_int shifted;
  cl_int lower, upper; /* which outputs are written */
  cl_int plane;
} GstClBend;

/* light.cl and shadows.cl */

#define GST_CL_GAIN_BITS 14
#define GST_CL_UNIT_GAIN (1 << GST_CL_GAIN_BITS)
#define GST_CL_LIGHT_BLOCK 16
#define GST_CL_SWITCH_FRAMES 40
#define GST_CL_LIGHT_MOMENTS 10

/* frame = reference x gain / GST_CL_UNIT_GAIN + offset */
typedef struct {
  cl_int gain, offset;
} GstClLight;

typedef struct {
  GstClLight light;
  cl_int fitted;
  cl_int reach; /* the second round takes the pixels within this of the first's line */
  cl_int frame_mean, reference_mean;
  cl_int featureless; /* the frame lacks features of the reference that this light would excuse */
} GstClLightFit;

typedef struct {
  cl_int second;
  cl_int threshold, least_area;
  cl_int displaced; /* the frame's features need not lie just where the reference's do */
} GstClLightRound;

/* difference.cl and follow.cl */

enum { GST_CL_SAME_LIGHT, GST_CL_ONE_LIGHT, GST_CL_LIGHT_BY_BLOCK };

typedef struct {
  cl_int tiles;        /* of the shifts, along each side; 0 if nothing is shifted */
  cl_int banded;       /* 0 if the band's low and high are one frame */
  cl_int lights;       /* one of the above */
  cl_int dark, bright; /* the deviations that count */
  cl_int threshold, min_score;
} GstClRule;

typedef struct {
  cl_float rate;
  cl_int settle;
  cl_int first; /* it only takes the reference as it is */
} GstClFollowing;
