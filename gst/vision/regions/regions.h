/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The region stage: from a detector's map to flagged pixels, an output frame and detections, all on
 * the device. For each frame a detector begins the stage, launches a kernel that calls emit()
 * (kernels/regions/stage.h), ends the stage, and later collects it. */
#pragma once

#include "results/result.h"
#include "vision/regions/rank.h"
#include "vision/regions/room.h"

#define GST_CL_MAX_SQUARE 255

/* The properties of the same names. */
typedef struct {
  gint polarity, threshold;
  gchar *roi, *mask;
  GstClRegionSizes sizes;
  gint min_score, max_detections;
  gboolean shape;
  gint output, mark_value;
  gchar *label;
} GstClRegionSettings;

/* A zeroed one is empty. */
typedef struct {
  GstClQueue *queue;
  GstClFormat format; /* the map's, whose depth need not be the frame's */
  GstClArea area;
  GstClRoom room;
  gint oversize; /* in the frame that was last collected, the largest area over max-area, or 0 */

  /* private */
  GstClBuffer flags, morphed, peaks;
  GstClFrame no_output;
  GstClRanker ranker;
  guint record_words;
  gint busy_frames; /* to come, that are expected to have much flagged */
  gboolean found;   /* the detector's kernel has found this frame's regions */
} GstClRegions;

/* What a detector's kernel needs for one frame. */
typedef struct {
  GstClRegionSettings settings;
  const GstClFrame *out;
  const GstClBuffer *flags, *area, *peaks, *shortlist;
  GstClFlagging flagging; /* it paints nothing, if later steps can still unflag pixels */
  gboolean detect, quiet; /* regions are wanted; and little is expected to be flagged */
} GstClStage;

/* Matches STAGE_PARAMETERS() in the kernel. */
#define GST_CL_STAGE(stage)                                                                        \
  GST_CL_FRAME((stage)->out), GST_CL_BUFFER((stage)->flags), GST_CL_BUFFER((stage)->area),         \
      GST_CL_BUFFER((stage)->peaks), GST_CL_BUFFER((stage)->shortlist),                            \
      GST_CL_STRUCT(&(stage)->flagging)

/* Call before the first frame, and when the format, roi, mask or shape changes. */
gboolean gst_cl_regions_configure(GstClRegions *self, GstClQueue *queue, const GstClFormat *format,
                                  const GstClRegionSettings *settings, GError **error);
void gst_cl_regions_clear(GstClRegions *self);

/* Grows the queue's scratch to what finding regions takes. If that waited until a map had used a
 * smaller one, the device would hold both for a frame. */
void gst_cl_regions_reserve(const GstClRegions *self);

/* `out` has the stage's size and the depth of `in`, or is NULL if nothing is painted. */
GstClStage gst_cl_regions_begin(GstClRegions *self, const GstClRegionSettings *settings,
                                const GstClFrame *in, const GstClFrame *out, gboolean detect);

/* Launches a kernel that takes only the frame and the stage, an item for each patch. Where it can,
 * it builds `file` with FIND_REGIONS, for which the kernel ends as kernels/regions/finish.h says.
 */
void gst_cl_regions_launch(GstClRegions *self, const GstClStage *stage, const GstClFrame *in,
                           const gchar *file, const gchar *kernel);

/* Completes the output frame and, with `detect`, finds the regions. */
void gst_cl_regions_end(GstClRegions *self, const GstClStage *stage, const GstClFrame *in);

gboolean gst_cl_regions_collect(GstClRegions *self, const GstClRegionSettings *settings, guint slot,
                                GstClResult *result, GError **error);

/* Returns NULL if a map that can reach `highest` could give a detection, and else why not. */
gchar *gst_cl_regions_why_blind(GstClRegions *self, const GstClRegionSettings *settings,
                                gint highest);
