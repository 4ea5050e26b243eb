/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which windows a HOG scan looks at, and where their pixels and blocks lie in device memory. */
#pragma once

#include <gst/video/video.h>

#include "files/hoggeometry.h"
#include "kernels/hog/params.h"

/* Defaults, which the trainer shares with the element. */
#define GST_CL_HOG_SCALE_STEP 1.05
#define GST_CL_HOG_LEVELS 64

/* Windows on one resized copy of a frame. */
typedef struct {
  GstClPair size;  /* of the whole frame, resized */
  gdouble scale;   /* from these pixels to the frame's */
  GstClPair first; /* the first window's top left pixel */
  GstClPair count;
} GstClHogLevel;

typedef struct {
  GstClPair stride; /* in pixels, a multiple of the block stride */
  gdouble scale_step;
  guint max_levels;
  GstClPair min_size, max_size; /* of a box; 0 is no limit */
  GstVideoRectangle area;       /* boxes lie inside it */
} GstClHogSearch;

/* The GstClHogLevels of a search. It may have none. */
GArray *gst_cl_hog_levels_new(const GstClHogGeometry *geometry, GstClPair frame,
                              const GstClHogSearch *search);

/* The frame's pixels under the level's first window. */
GstVideoRectangle gst_cl_hog_level_box(const GstClHogLevel *level, GstClPair frame,
                                       GstClPair window);

/* Levels share device memory in batches. A level whose pixels start at 0 begins a new one. */
typedef struct {
  GArray *levels;  /* of GstClHogLevel */
  GArray *layouts; /* of GstClHogLayout, one a level */
  GArray *taps; /* of cl_int: where each column and row lies in the frame, in 256ths of a pixel */
  GstClPair frame, stride;
  gsize floats;  /* that the largest batch needs */
  gsize windows; /* in all levels */
} GstClHogPyramid;

/* Keeps a reference to `levels`. Pitches are multiples of `vector`. */
GstClHogPyramid *gst_cl_hog_pyramid_new(const GstClHogGeometry *geometry, GstClPair frame,
                                        GArray *levels, GstClPair stride, gint vector,
                                        GError **error);
void gst_cl_hog_pyramid_free(GstClHogPyramid *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClHogPyramid, gst_cl_hog_pyramid_free)

/* The window with that number, as a level of its own. */
GstClHogLevel gst_cl_hog_pyramid_window(const GstClHogPyramid *self,
                                        const GstClHogGeometry *geometry, guint number);
