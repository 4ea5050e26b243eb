/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The region stage: from a detector's map to a mask, an output frame and detections, all on the
 * device. A detector begins the stage, launches a kernel that calls emit()
 * (kernels/regions/stage.h), and finishes the stage. */
#pragma once

#include "results/result.h"
#include "vision/regions/rank.h"

#define GST_CL_MAX_SQUARE 255

/* As in kernels/regions/stage.h. */
typedef enum { GST_CL_POLARITY_BOTH, GST_CL_POLARITY_DARK, GST_CL_POLARITY_BRIGHT } GstClPolarity;
typedef enum {
  GST_CL_PAINT_NOTHING,
  GST_CL_PAINT_MAP,
  GST_CL_PAINT_MASK,
  GST_CL_PAINT_MARKED,
} GstClPaint;

/* The properties of the same names. */
typedef struct {
  gint polarity, threshold;
  gchar *roi, *mask;
  gint min_width, merge_distance, min_score, min_area, max_area, max_detections;
  gint output, mark_value;
  gchar *label;
} GstClRegionSettings;

typedef struct {
  GstClQueue *queue;
  GstClRegionSettings settings;
  GstClRanking ranking;
  const GstClFrame *out;
  const GstClBuffer *flags, *area, *peaks, *board;
  GstClPaint paint; /* what emit() paints: nothing, if the mask is not final by then */
} GstClStage;

/* Matches STAGE_PARAMETERS() in the kernel. */
#define GST_CL_STAGE(stage)                                                                        \
  GST_CL_FRAME((stage)->out), GST_CL_BUFFER((stage)->flags), GST_CL_BUFFER((stage)->area),         \
      GST_CL_BUFFER((stage)->peaks), GST_CL_BUFFER((stage)->board),                                \
      GST_CL_INT4((stage)->settings.polarity, (stage)->settings.threshold, (stage)->paint,         \
                  (stage)->settings.mark_value),                                                   \
      GST_CL_INT((stage)->queue->format.width)

/* Call for a new queue, and when the roi or the mask changes. */
gboolean gst_cl_stage_configure(GstClQueue *queue, const GstClRegionSettings *settings,
                                GError **error);

/* `out` is NULL if nothing is painted. A rehearsal launches every kernel that any settings need. */
GstClStage gst_cl_stage_begin(GstClQueue *queue, const GstClRegionSettings *settings,
                              const GstClFrame *out, gboolean rehearsal);

/* Completes the output frame and, unless `result` is NULL, waits and fills that in. The caller
 * keeps `crowded` from frame to frame; it affects only speed. */
gboolean gst_cl_stage_finish(const GstClStage *stage, const GstClFrame *in, GstClResult *result,
                             gint *crowded, GError **error);
