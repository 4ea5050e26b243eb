/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the measurements in a part's line: each number that has limits at the part's revision, and
 * the main figures of the measuring elements. */
#pragma once

#include "report/distribution.h"
#include "report/reader.h"

#define MAX_MEASUREMENTS 1000

/* Revisions of a job share one for as long as its unit and its limits stay the same. */
typedef struct {
  guint index;
  gchar *job, *name, *unit; /* The name is ELEMENT.FIELD, with VIEW. before it if there is one. */
  gboolean of_detections;
  Distribution distribution;
} Measurement;

typedef struct Measurements Measurements;

Measurements *measurements_new(Reader *reader);
void measurements_free(Measurements *measurements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurements, measurements_free)

/* `value` is NaN if the result lacks it. */
typedef void (*TakeValue)(Measurement *measurement, gdouble value, gpointer data);

/* An unknown part gives none: its picture may be a frozen or a dark one. */
void measurements_read(Measurements *measurements, const Entry *entry, TakeValue take,
                       gpointer data);

/* All so far, by their index. */
const GPtrArray *measurements_list(Measurements *measurements);

/* Whether some were left out, beyond MAX_MEASUREMENTS. */
gboolean measurements_overflowed(Measurements *measurements);

/* Whether it has a value or a limit. */
gboolean measurement_is_used(const Measurement *measurement);
