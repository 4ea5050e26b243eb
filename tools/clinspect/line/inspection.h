/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running inspection: takes frames from the input to the job, until the input ends or
 * the user stops it, and changes the job between two frames. */
#pragma once

#include "line/jobset.h"
#include "store/output.h"

typedef struct {
  JobSet *job;
  Input **inputs; /* one for each view */
  Output *output;
  Plant *plant;
  gdouble seconds; /* from the first frame, for a camera or video */
  gboolean strict; /* a file that is interrupted is no success */
  gboolean is_triggered;
  gdouble deadline; /* for a trigger's result, in seconds */
} InspectionOptions;

/* Starts the plant, and frees it once the report is complete. Returns as output_close() does. */
ExitStatus inspection_run(const InspectionOptions *options, GError **error);

/* The same with --trigger or views: takes the frames that belong to each part. */
ExitStatus triggered_run(const InspectionOptions *options, GError **error);

/* The end of both. `cause`, which is taken, is why the run failed, or NULL. */
ExitStatus inspection_end(const InspectionOptions *options, GError *cause, GError **error);
