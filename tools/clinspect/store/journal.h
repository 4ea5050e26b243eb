/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes parts down on a thread of its own, as many at a time as are waiting: in the store, then in
 * the report, and only then to the plant. So whatever a PLC has heard of outlives a kill. */
#pragma once

#include "outlets/plant.h"
#include "store/evidence.h"
#include "store/report.h"

typedef struct Journal Journal;

/* All four outlive it. */
Journal *journal_new(Parts *parts, GstClLineFile *report, Evidence *evidence, Plant *plant);

/* Takes `record` and `held`. It waits only if the disk is thousands of parts behind. */
void journal_add(Journal *journal, Record *record, Frames held);

/* Waits until the plant has heard of every part. */
void journal_flush(Journal *journal);

/* Fails once a part could not be written down. Later ones are then dropped. */
gboolean journal_check(Journal *journal, GError **error);

/* Flushes, checks and frees it. */
gboolean journal_close(Journal *journal, GError **error);
