/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short pipelines that together take every element through its main modes, for tests which
 * ask that a run in hard conditions gives what a plain run does. The elements' own suites show that
 * right. */
#pragma once

#include "support.h"

/* Unlike pattern=snow, this is the same after a restart or a seek. */
#define NOISE "videotestsrc pattern=zone-plate kx2=2001 ky2=1503 kxy=977 kxt=29 kyt=13"

#define SCENARIO_FRAMES 3
#define SCENARIO_CAPS "video/x-raw,format=GRAY8,width=53,height=37"

typedef struct {
  const gchar
      *elements; /* the launch line between a source and a sink; one element is called "a" */
  /* Above 1, a run is slow, so tests that repeat it make only one in so many of their runs. It is
   * always 1 if THOROUGH is set. */
  guint stride;
  gboolean remembers;   /* a result depends on the frames before it */
  gboolean has_threads; /* a queue, or a second source */
} Scenario;

/* NULL after the last. If SCENARIOS is set, only those that match this regular expression count. */
const Scenario *scenario_at(guint index);

#define FOR_EACH_SCENARIO(name)                                                                    \
  for (guint number = 0; scenario_at(number); number++)                                            \
    for (const Scenario *(name) = scenario_at(number); (name); (name) = NULL)

/* Makes each @NAME in a launch line the path of one of the scenarios' files. The text is static. */
const gchar *with_files(const gchar *elements);

/* The same, after teaching the models that it names. */
const gchar *with_models(const gchar *elements);

/* Adds a file of a camera that has no distortion and looks straight at its plane. */
void save_camera(const gchar *name, gint width, gint height);

/* Fails, and names `file` as the one to add it to, if the launch line lacks one of the plugin's
 * elements. */
void assert_every_element_in(const gchar *elements, const gchar *file);
void assert_every_element_has_a_scenario(void);

/* Frames of noise go through a capsfilter called "mode" and `elements` to a sink called "end". The
 * pipeline has the suite's context if it is to `share`. */
GstElement *scenario_pipeline(const gchar *elements, gboolean share);

/* Makes every source of such a pipeline send that many frames; -1 has no end. */
void scenario_set_length(GstElement *pipeline, gint frames);

typedef struct {
  GPtrArray *frames; /* for each that came out, what describe_frame() says */
  gchar *error;      /* the first one's text, or NULL */
} Outcome;

/* Plays such a pipeline to its end or its first error, and stops it. */
Outcome *outcome_of(GstElement *pipeline);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* What those elements give on the suite's context, with no fault. They are run only once. */
const Outcome *usual_outcome(const gchar *elements);

/* A hash of the pixels and the results as text; NULL if the frame cannot be mapped. */
gchar *describe_frame(GstBuffer *buffer, const GstCaps *caps);

/* Numbers may differ by a thousandth, as HOG scores do between the ways to cut the work. */
gboolean is_same_frame(const gchar *actual, const gchar *expected);
void assert_same_frame(const gchar *actual, const gchar *expected, const gchar *what);

/* Every frame that came out is the expected one, and none is missing unless there is an error. */
void assert_no_wrong_frame(const Outcome *actual, const Outcome *expected, const gchar *what);

/* Runs the pipeline, which must give all the expected frames and no error. */
void assert_outcome(GstElement *pipeline, const Outcome *expected, const gchar *what);
