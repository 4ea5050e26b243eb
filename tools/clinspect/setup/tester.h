/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a job that is not saved yet on one picture at a time, and keeps it built between them. */
#pragma once

#include <json-glib/json-glib.h>

#include "job/job.h"

/* All zeros at the start. */
typedef struct {
  /* For examples and for whole frames, which differ on a belt; each whole, and cut short. */
  struct BuiltJob {
    gchar *text;
    GstClJob *job;
    GError *error;
  } jobs[2][2];
} Tester;

void tester_clear(Tester *self);

/* Returns the report's lines for the picture's parts, or NULL if the job does not run. Even then,
 * `view` is set: to the frame that reaches `group`, or with NULL to the one that leaves the job. */
JsonArray *tester_try(Tester *self, const GstClDocument *job, GstSample *picture,
                      gboolean is_example, const gchar *group, GstSample **view, GError **error);

/* Returns such lines for an example, with no more than the result of `group` needs. It runs no
 * network that it can do without, since on a CPU those take a second for each picture. */
JsonArray *tester_measure(Tester *self, const GstClDocument *job, GstSample *example,
                          const gchar *group, GError **error);

/* Returns what of a frame is kept as an example: all of it, or on a belt its one whole part. */
GstSample *tester_cut_out(Tester *self, const GstClDocument *job, GstSample *frame, GError **error);
