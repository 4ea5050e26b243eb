/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the frames of a batch that show the same part. They would vouch for each other, which hides
 * a bad part and says nothing of how good ones vary. */
#pragma once

#include "vision/novelty/branch.h"

typedef struct {
  guint64 blank;                    /* frames that are black or white */
  guint64 groups[GST_CL_MAX_BATCH]; /* for each frame, those that count as one part with it */
  /* The same for setting the limits, once the bad parts are known. */
  guint64 later_groups[GST_CL_MAX_BATCH];
  gint parts; /* that can be told apart */
  gint still; /* frames of parts that fill much of the batch */
} GstClDuplicates;

/* A thumbnail has a mean colour, from 0 to 1, for each of its pixels. */
typedef struct {
  const cl_float4 *colours; /* of one frame after the other */
  gint frames, pixels;
} GstClThumbnails;

/* Grey pictures are often saved with three equal planes. */
gboolean gst_cl_thumbnails_have_colour(const GstClThumbnails *thumbnails);

/* Pixels whose `coverage` is under 1 are ignored. */
guint64 gst_cl_find_blank_frames(const GstClThumbnails *thumbnails, const gfloat *coverage);

/* Fills in all but `blank`, by the thumbnails and by the branch's global descriptors. */
void gst_cl_find_duplicates(GstClDuplicates *self, const GstClThumbnails *thumbnails,
                            const GstClBranch *branch);
