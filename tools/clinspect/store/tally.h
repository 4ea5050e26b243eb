/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run's counts, which make its summary and its exit status. */
#pragma once

#include "cli.h"
#include "store/record.h"

/* All zeros at the start. */
typedef struct {
  guint64 frames; /* that went into the job */
  guint64 withheld, lines, verdicts[3];
  guint64 unreadable, resultless, blind, missed, gaps, uninspected;
} Tally;

void tally_add(Tally *tally, const Record *record);
void tally_print(const Tally *tally, gboolean is_belt);

/* STATUS_TROUBLE unless every frame was inspected, and else STATUS_REJECTED unless all passed. */
ExitStatus tally_judge(const Tally *tally, GError **error);
