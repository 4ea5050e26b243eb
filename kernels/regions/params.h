/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "../common/types.h"

/* A shortlist is what the host reads of a ranking: these words, and then the best records. */
enum {
  SHORTLIST_RECORDS,  /* that kernels have made */
  SHORTLIST_IN_RANGE, /* of those, by their keys */
  SHORTLIST_LISTED,   /* of those, enough for the limit */
  SHORTLIST_PIXELS,   /* the region stage's: flagged pixels */
  SHORTLIST_WORDS,    /* likewise: words of its bit plane that are not empty */
  SHORTLIST_ABOVE,    /* the high word of the greatest key above the range, or 0 */
  SHORTLIST_HEADER = 8
};

/* A record is some 32-bit words. Its first two are the high and the low half of its key, which is
 * unique; a greater key is better. */
typedef struct {
  cl_ulong low, high; /* records with other keys are ignored */
  cl_uint words;      /* in a record */
  cl_uint limit;      /* how many are wanted */
  cl_uint capacity;   /* of the shortlist, at least the limit */
  cl_uint unused;
} GstClRanking;

typedef enum { GST_CL_POLARITY_BOTH, GST_CL_POLARITY_DARK, GST_CL_POLARITY_BRIGHT } GstClPolarity;
typedef enum {
  GST_CL_PAINT_NOTHING,
  GST_CL_PAINT_MAP,
  GST_CL_PAINT_MASK,
  GST_CL_PAINT_MARKED,
} GstClPaint;

/* What emit() does with a map. */
typedef struct {
  cl_int width, polarity, threshold, paint, mark_value;
} GstClFlagging;

/* A bit plane, and where its labels follow the records in their buffer. */
typedef struct {
  cl_int words, rows; /* a row has so many words */
  cl_int width;       /* in pixels */
  cl_uint labels;
} GstClPlaneShape;

/* The words of a region's record. All start at 0, so minima are kept as maxima of the complement.
 * The sums take two words each, the low one first. */
enum {
  REGION_AREA,
  REGION_NOT_FIRST,
  REGION_NOT_LEFT,
  REGION_RIGHT,
  REGION_BOTTOM,
  REGION_PEAK,
  REGION_SUM_X,
  REGION_SUM_Y = REGION_SUM_X + 2,
  REGION_PLAIN_WORDS = REGION_SUM_Y + 2,

  /* Only with "shape". */
  REGION_SUM_XX = REGION_PLAIN_WORDS,
  REGION_SUM_XY = REGION_SUM_XX + 2,
  REGION_SUM_YY = REGION_SUM_XY + 2,
  REGION_SHAPE_WORDS = REGION_SUM_YY + 2
};

/* clanomaly measures a frame's texture on a square grid of points. */
#define GST_CL_TEXTURE_GRID 16

/* clanomaly's window, and its rows of running totals. */
typedef struct {
  cl_int radius, smooth, relative;
  cl_int hundredths; /* of sigma. Unless it is 0, totals of squares follow those of pixels */
  cl_int texture;    /* in hundredths too */
  cl_int grain;      /* the radius of the box whose deviations give the texture */
  cl_int pitch;      /* entries in a row, a multiple of SPAN */
  cl_int margin;     /* the entry of x = 0 */
  cl_int strip;      /* rows that an item does */
} GstClWindow;
