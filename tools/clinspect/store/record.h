/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One part, as the report, the store and the outlets get it. The inspecting thread makes it, the
 * journal's thread names its pictures, and from then on any thread may read it. */
#pragma once

#include "clinspect/clinspect.h"

typedef struct {
  guint64 part; /* from 1, and unique in the run's folder */
  GstClVerdict verdict;
  gint64 captured;           /* microseconds since 1970 */
  gint64 captured_monotonic; /* the same moment by g_get_monotonic_time() */
  guint64 missed;            /* frames that were lost before it */
  gdouble gap;               /* seconds for which the camera was away before it */
  guint64 ticket;            /* of the trigger that it answers, or 0 */
  GstStructure *line;        /* clreport's, with "job", "revision" and perhaps "lot" */
  GstStructure *origin;      /* of a picture file: "file", "source" and perhaps "page". Or NULL */
  gchar *picture, *original; /* the paths that they are about to have, or NULL */
  gboolean is_uninspected;   /* a camera's frame of it never reached the job, or not in time */

  /* For the PLC. */
  guint16 plc_job;     /* the job's number, or 0 */
  guint16 plc_trigger; /* the number of the PLC's own trigger, or 0 */
  GBytes *plc_values;  /* the job's `values` as big-endian 32-bit floats, or NULL */
} Record;

/* Takes `line`. `input` is the sample that the part was found in. */
Record *record_new(GstClVerdict verdict, GstStructure *line, GstSample *input);

/* An `unknown` part without results, whose size is 0 by 0. */
Record *record_new_unjudged(const gchar *why, GstSample *input);

/* Any other name than "pass" and "fail" is unknown. */
GstClVerdict record_parse_verdict(const gchar *name);

/* A part of an earlier run, with an empty line. */
Record *record_new_stored(const gchar *verdict, gint64 captured);

/* Sets `plc_values` from the line. Each name is [VIEW.]ELEMENT.FIELD. */
void record_pick_values(Record *record, GStrv names);

/* The line's entry for that view, or NULL past the last. */
GstStructure *record_get_view(const Record *record, guint index);

Record *record_ref(Record *record);
void record_unref(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_unref)

/* In ISO 8601, to the millisecond. `time` is in microseconds since 1970. */
gchar *record_format_time(gint64 time);

/* The report's line, without `picture` and `original` and without a line feed. */
gchar *record_to_json(const Record *record);

/* Those two fields as an object, or NULL if it has neither. */
gchar *record_paths_to_json(const Record *record);

/* Adds `json`, which is the first text, to `report` as a line with those two fields. */
void record_append_line(const Record *record, const gchar *json, GString *report);

/* The part that such a line begins with, or 0 if it is some other text. */
guint64 record_read_part(const gchar *line, gsize length);
