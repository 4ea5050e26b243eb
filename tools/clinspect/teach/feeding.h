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

/* Refuses a picture that was given as good, from a subfolder that lies beside one named "good" or
 * "ok", as in a whole data set or a job's examples. */
gboolean feed_check_good(GstSample *frame, GError **error);

/* Reads all of a folder or a video, names the odd pictures, and fills the empty `survey`. `most`
 * becomes the number of frames that it chose. */
gboolean feed_survey(Choice *choice, Input *input, GError **error);

/* After a survey, `input` is the same, opened again. */
gboolean feed_teaching(GstClTeaching *teaching, const Choice *choice, Input *input, GError **error);

/* Shows it a whole video, or some seconds of a camera. */
gboolean feed_belt_survey(GstClBeltSurvey *survey, Input *input, GError **error);

/* Pictures or a video, but no camera, which would never end. */
Input *feed_open_files(const gchar *path, GError **error);

/* Gives `take` every frame, with a name for people. */
gboolean feed_all(Input *input, gboolean (*take)(GstSample *, const gchar *, gpointer, GError **),
                  gpointer data, GError **error);

/* The names of the subfolders, each of which is a class. There are two or more. */
GPtrArray *feed_list_classes(const gchar *folder, GError **error);

/* Adds the pictures that could not be read to `unreadable`. */
gboolean feed_evaluation(GstClEvaluation *evaluation, const gchar *path, GstClTruth truth,
                         guint *unreadable, GError **error);

/* For an element's warning. It is not repeated when one job after another sees the same picture. */
void feed_say_warning(const gchar *text, gpointer unused);
