/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which parts of a frame clfixture sends on, and what is known against each of them. */
#pragma once

#include "results/result.h"
#include "vision/locate/pose.h"

/* One of the frames that go out. The structures belong to the buffer, and each may be NULL. */
typedef struct {
  guint frames; /* how many go out */
  guint parts;  /* as many, or 0 if the only one says that there is no part */
  const GstStructure *supplier;
  const GstStructure *detection; /* without one, the frame is black */
  const GstStructure *crossing;  /* behind a cltrack with a line */
  const GstStructure *cut_out;   /* the result of the clfixture whose region is being located */
  gboolean whole;
} GstClSupply;

/* The result that supplies the parts, or NULL. */
const GstStructure *gst_cl_supplier_of(GstBuffer *buffer);

/* Whether the parts are cllocate's matches that have crossed a line, which `whole` forbids. */
gboolean gst_cl_supplier_tracks_matches(const GstStructure *supplier);

#define GST_CL_TRACKS_MATCHES                                                                      \
  "cllocate finds only what looks like its model, so a crushed part or a foreign object would "    \
  "cross cltrack's line without a verdict. Track the regions of clthreshold or clabsdiff "         \
  "instead, and put cllocate behind this clfixture. If no such thing can come, set whole=false."

/* `whole` is clfixture's property. */
GstClSupply gst_cl_supply_get(GstBuffer *buffer, gboolean whole, guint index);

/* Fills in the part's result, which has the size of the frame that goes out. It takes the place of
 * the supplier's, and so gets all that this holds against the part. */
void gst_cl_supply_describe(const GstClSupply *supply, const GstVideoInfo *frame,
                            GstClResult *result);

/* Of a detection, or of clfixture's result. */
GstClPose gst_cl_pose_of(const GstStructure *part);
