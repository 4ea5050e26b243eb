/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of a job with only some of its elements, for judging single pictures where the whole job
 * needs the frames of a moving belt. */
#pragma once

#include "job/document.h"

/* Whether the job has a clfixture behind a cltrack. */
GST_CL_API gboolean gst_cl_document_is_belt(const GstClDocument *job);

/* The elements that judge the job's examples. Those of a belt are the parts as they are cut out, so
 * this lacks the elements up to the clfixture that does so. */
GST_CL_API GstClDocument *gst_cl_document_for_examples(const GstClDocument *job);

/* The other half: those elements alone, or NULL if the job is not one for a belt. Without
 * `tracking`, it cuts out everything that is in a frame. */
GST_CL_API GstClDocument *gst_cl_document_for_cutting(const GstClDocument *job, gboolean tracking);

/* The whole job without its cltrack, which can judge a single picture of a belt. */
GST_CL_API GstClDocument *gst_cl_document_for_pictures(const GstClDocument *job);
