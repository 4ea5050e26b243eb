/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks at all the frames that a job could be taught from, and chooses among them. */
#pragma once

#include <gst/gst.h>

#include "clinspect/api.h"

typedef struct GstClSurvey GstClSurvey;

GST_CL_API GstClSurvey *gst_cl_survey_new(void);
GST_CL_API void gst_cl_survey_free(GstClSurvey *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstClSurvey, gst_cl_survey_free)

/* It keeps a summary. Frames are numbered from 0 as they are added. */
GST_CL_API void gst_cl_survey_add(GstClSurvey *self, GstSample *frame);

/* For pictures from a folder: finds those that do not belong with the rest, such as masks,
 * thumbnails, and grey ones among coloured ones. They are not chosen. */
GST_CL_API void gst_cl_survey_find_odd(GstClSurvey *self);

/* Why the frame is odd, as in "it is a mask", or NULL. */
GST_CL_API const gchar *gst_cl_survey_get_oddity(const GstClSurvey *self, guint frame);

/* Chooses at most `most` frames, so that every variant among them gets its share. Returns how many.
 */
GST_CL_API guint gst_cl_survey_choose(GstClSurvey *self, guint most);
GST_CL_API gboolean gst_cl_survey_is_chosen(const GstClSurvey *self, guint frame);

/* Whether some chosen frame has no colour planes. */
GST_CL_API gboolean gst_cl_survey_has_grey(const GstClSurvey *self);

/* Whether pictures of these sizes can show the same view. */
GST_CL_API gboolean gst_cl_sizes_fit(gint width, gint height, gint usual_width, gint usual_height);
