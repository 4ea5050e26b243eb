/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What to inspect with: a job's folder, or the elements of --detector. docs/jobs.md has the file's
 * format. */
#pragma once

#include <gst/gst.h>

#define JOB_FILE "job.ini"
#define JOB_VERSION 1

typedef struct {
  gchar *key, *value; /* the key in lower case, with hyphens */
  guint line;
} JobSetting;

/* One group of the file, and so one element. */
typedef struct {
  gchar *name;
  guint line;
  GArray *settings; /* of JobSetting */
} JobStep;

typedef struct {
  gchar *name;
  gboolean may_only_measure; /* or else some element must be able to fail a part */
  gchar *detector;           /* a launch line; or else all the following */
  gchar *file;               /* as the user gave it */
  gchar *folder;             /* absolute, without links */
  gchar *source;             /* or NULL */
  GArray *steps;             /* of JobStep */
} Job;

/* `path` is a job's folder or its file. Only the form is checked: job_build() checks the rest. */
Job *job_load(const gchar *path, GError **error);
Job *job_from_detector(const gchar *name, const gchar *detector);
Job *job_ref(Job *job);
void job_unref(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

/* Returns a pipeline for chain_new(), and its last element but the exit: a clreport that writes
 * nothing. */
GstElement *job_build(const Job *job, GstElement **report, GError **error);

/* Puts the place of the element's group, if it has one, before the error's text. */
void job_blame(const Job *job, const gchar *element, GError **error);

/* Sets an error about a line of the file. Returns FALSE. */
gboolean job_fail(const Job *job, guint line, GError **error, const gchar *format, ...)
    G_GNUC_PRINTF(4, 5);

const JobSetting *job_step_find(const JobStep *step, const gchar *key);
