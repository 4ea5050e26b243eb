/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets a job up to cut out each thing that crosses a line on a belt. */
#pragma once

#include "job/draft.h"

typedef struct GstClBeltSurvey GstClBeltSurvey;

GST_CL_API GstClBeltSurvey *gst_cl_belt_survey_new(void);
GST_CL_API void gst_cl_belt_survey_free(GstClBeltSurvey *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClBeltSurvey, gst_cl_belt_survey_free)

/* Give it frames of the running belt, with parts on it. It keeps a few, evenly spread. */
GST_CL_API void gst_cl_belt_survey_add(GstClBeltSurvey *self, GstSample *frame);

/* Writes a picture of the empty belt into the draft, and appends a clabsdiff, a cltrack with that
 * `line`, and a clfixture to `job`. */
gboolean gst_cl_add_belt(GstClDocument *job, const GstClBeltSurvey *survey, const gchar *line,
                         const GstClDraft *draft, GError **error);
