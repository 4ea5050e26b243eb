/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a job on pictures whose quality is known, and keeps how each fared. */
#pragma once

#include "inputs/input.h"
#include "station.h"

typedef struct {
  gchar *file;
  guint page; /* or 0 */
  gboolean is_bad, passed, is_unknown;
  gboolean has_score;
  gdouble score;
  guint part;       /* of several in the picture, the one that all this is about */
  gchar *reasons;   /* why it did not pass, or NULL */
  gchar *thumbnail; /* annotated, as a data URI, or NULL */
} Outcome;

typedef struct {
  GArray *outcomes;   /* of Outcome */
  GstElement *scorer; /* the job's last region detector, or NULL */
  gint limit;         /* its threshold */
  guint unreadable;

  Station *station;
  gboolean with_thumbnails;
  guint parts;
} Trial;

Trial *trial_new(Job *job, gboolean with_thumbnails, GError **error);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

gboolean trial_add(Trial *trial, Input *pictures, gboolean are_bad, GError **error);

/* How many good, or bad, pictures there are, and how many of them were judged wrongly. */
guint trial_count(const Trial *trial, gboolean bad, guint *wrong);

static inline gboolean outcome_is_wrong(const Outcome *outcome) {
  return outcome->passed == outcome->is_bad;
}

/* Returns a small JPEG of the frame and its detections, as a data URI, or NULL. */
gchar *trial_make_thumbnail(GstSample *frame);
