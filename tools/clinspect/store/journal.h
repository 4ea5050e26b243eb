/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes parts down on a thread of its own, as many at a time as are waiting: in the store, then in
 * the report, and only then to the plant. So whatever a PLC has heard of outlives a kill.
 * While the disk is full, the plant hears at once, and the parts wait in memory for room. */
#pragma once

#include "outlets/plant.h"
#include "store/evidence.h"
#include "store/folder.h"

typedef struct Journal Journal;

/* All three outlive it. Unless it `outlasts_full_disk`, that is a failure like any other. */
Journal *journal_new(Folder *folder, Evidence *evidence, Plant *plant, gboolean outlasts_full_disk);

/* Takes `record` and `held`. It waits only if the disk is thousands of parts behind. */
void journal_add(Journal *journal, Record *record, Frames held);

/* Waits until the plant has heard of every part. */
void journal_flush(Journal *journal);

/* Fails once a part could not be written down. Later ones are then dropped. */
gboolean journal_check(Journal *journal, GError **error);

/* Flushes, checks and frees it. */
gboolean journal_close(Journal *journal, GError **error);
