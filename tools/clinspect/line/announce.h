/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both kinds of inspection tell the user, the plant and the store about their jobs. */
#pragma once

#include "line/inspection.h"

/* The parts that follow are this job's, also after a restart. `elements` are its first view's. */
void announce_job(const InspectionOptions *options, const GstClDocument *job, GstBin *elements,
                  gboolean is_belt);

/* Stores the limits that reports are drawn with. */
void announce_revision(const InspectionOptions *options, const gchar *revision, GstBin *elements);

/* Has the elements with "unique" keep their serial numbers in the run's folder, unless the job
 * names a file. `view` counts from 0. */
void announce_history(const InspectionOptions *options, GstBin *elements, guint view);

void announce_refusal(const InspectionOptions *options, const gchar *why);
void announce_start(const gchar *job, GstBin *elements);
void announce_gap(const InspectionOptions *options, gint64 since);

/* Whether SIGHUP has come, and `job` can be loaded again. */
gboolean announce_hangup(const GstClDocument *job);

/* Returns the job that was chosen in the run before, if that began with the same one as this does.
 * Otherwise it returns the job of `options`. */
JobSet *announce_resume(const InspectionOptions *options, GError **error);
