/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The annotated pictures and the originals of a run: which parts get them, what they are called,
 * and the threads that encode them. */
#pragma once

#include "store/options.h"
#include "store/parts.h"

typedef struct Evidence Evidence;

/* The frames that are held for a part's pictures. Each may be NULL. */
typedef struct {
  GstSample *frame, *original;
  GstSample **views; /* if the part has views, the original of each */
  guint view;        /* the one that the first two are of */
} Frames;

Evidence *evidence_new(const gchar *folder, Parts *parts, const OutputOptions *options);

/* Each part goes through these three, in order. The first is the inspection's: it returns those of
 * `frames` that are to be kept. If too many are waiting and it may not `wait`, they are left out
 * and counted. The others are the journal's, before and after the part is in the store. */
Frames evidence_hold(Evidence *evidence, const Record *record, Frames frames, gboolean wait);
void evidence_name(Evidence *evidence, Record *record, Frames held);
void evidence_save(Evidence *evidence, Record *record, Frames held);

/* In place of the last, for a part that could not be stored. */
void evidence_discard(Evidence *evidence, const Record *record, Frames held);

/* As archive_check_room(). */
void evidence_check_room(Evidence *evidence, gboolean is_full);

/* Waits for the last pictures, and says how many were left out. Fails if any could not be written.
 */
gboolean evidence_close(Evidence *evidence, GError **error);
