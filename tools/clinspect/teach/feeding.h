/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands the frames of an input to the library's teaching and evaluation. */
#pragma once

#include "inputs/input.h"
#include "job/evaluation.h"
#include "job/survey.h"
#include "job/teaching.h"

/* Which frames are taught. */
typedef struct {
  guint most;
  gdouble every;       /* the least seconds between two; negative for the default */
  GstClSurvey *survey; /* of a folder or a video; NULL to take frames as they come */
} Choice;

/* Reads all of a folder or a video, names the odd pictures, and fills the empty `survey`. `most`
 * becomes the number of frames that it chose. */
gboolean feed_survey(Choice *choice, Input *input, GError **error);

/* After a survey, `input` is the same, opened again. */
gboolean feed_teaching(GstClTeaching *teaching, const Choice *choice, Input *input, GError **error);

gboolean feed_evaluation(GstClEvaluation *evaluation, Input *pictures, gboolean are_bad,
                         GError **error);

/* For an element's warning. */
void feed_say_warning(const gchar *text, gpointer unused);
