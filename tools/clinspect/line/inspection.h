/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running inspection: takes frames from the input to the job, until the input ends or
 * the user stops it, and changes the job between two frames. */
#pragma once

#include "job/document.h"
#include "store/output.h"

typedef struct {
  GstClDocument *job;
  Input *input;
  Output *output;
  Plant *plant;
  gdouble seconds; /* from the first frame, for a camera or video */
  gboolean strict; /* a file that is interrupted is no success */
} InspectionOptions;

/* Starts the plant, and frees it once the report is complete. Returns as output_close() does. */
ExitStatus inspection_run(const InspectionOptions *options, GError **error);
