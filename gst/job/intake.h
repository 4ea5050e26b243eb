/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns labelled frames into examples in a draft. On a belt, it cuts their parts out first. */
#pragma once

#include "job/correction.h"

/* Set the first four, and zero the rest. It borrows `job` and `draft`. */
typedef struct {
  const GstClDocument *job;
  GstClDraft *draft;
  GPtrArray *corrections; /* of GstClCorrection */
  gboolean replaces_good; /* so the job's own good examples may have another size */

  /* private */
  GstClJob *cutters[2]; /* for pictures, and for videos */
  gboolean was_bad;     /* the latest frame */
  gint width, height;   /* of the job's examples */
} GstClIntake;

/* `kept` may be NULL. A picture of another size than the job's examples is an error. */
gboolean gst_cl_intake_add(GstClIntake *self, GstSample *frame, const gchar *name, gboolean is_bad,
                           const GstClKeptPart *kept, GError **error);
void gst_cl_intake_clear(GstClIntake *self);
