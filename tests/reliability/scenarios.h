/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short pipelines that together take every OpenCL element through its main modes, for tests which
 * ask that a run in hard conditions gives what a plain run does. The elements' own suites show that
 * right. */
#pragma once

#include "support.h"

/* Unlike pattern=snow, this is the same after a restart or a seek. */
#define NOISE "videotestsrc pattern=zone-plate kx2=2001 ky2=1503 kxy=977 kxt=29 kyt=13"

#define SCENARIO_FRAMES 3
#define SCENARIO_CAPS "video/x-raw,format=GRAY8,width=53,height=37"

/* Launch lines for the part between a source and a sink, up to a NULL. They name their elements. */
const gchar *const *scenarios(void);

/* The same, once the model that one of them reads has been taught, by the elements below. */
const gchar *const *taught_scenarios(void);
const gchar *teaching_scenario(void);

/* A run with a network takes a hundred times as long as the others. So tests that repeat it do only
 * one in so many of their runs, unless THOROUGH is set. AddressSanitizer thins all runs. */
guint scenario_thinning(const gchar *elements);

#define FOR_EACH_SCENARIO(elements)                                                                \
  for (const gchar *const *(elements) = taught_scenarios(); *(elements); (elements)++)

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

/* A hash of the pixels and the results as text; NULL if the frame cannot be mapped. */
gchar *describe_frame(GstBuffer *buffer, const GstCaps *caps);

/* Numbers may differ by a thousandth, as HOG scores do between the ways to cut the work. */
void assert_same_frame(const gchar *actual, const gchar *expected, const gchar *what);

/* Every frame that came out is the expected one, and none is missing unless there is an error. */
void assert_no_wrong_frame(const Outcome *actual, const Outcome *expected, const gchar *what);

/* Runs the pipeline, which must give all the expected frames and no error. */
void assert_outcome(GstElement *pipeline, const Outcome *expected, const gchar *what);
