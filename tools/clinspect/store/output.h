/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that becomes of an inspected frame: its line, its picture, the video, the window, the plant,
 * and the counts that decide the exit status. */
#pragma once

#include "cli.h"
#include "inputs/input.h"
#include "outlets/plant.h"
#include "station.h"

typedef struct {
  gchar *folder; /* NULL for a new one below inspection/ */
  gboolean append, window, keep_annotated, keep_rejects;
  guint64 max_disk; /* for pictures, or 0 */
} OutputOptions;

typedef struct Output Output;

/* Takes the folder for this run alone. */
Output *output_open(const OutputOptions *options, Input *input, Plant *plant, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

const gchar *output_get_report(Output *output);
gboolean output_is_watched(Output *output);

/* The lines that follow are this job's. On a belt they are parts, and output_show_belt() gets the
 * frames to show. */
void output_set_job(Output *output, const gchar *name, gboolean is_belt);

/* The next line is the first after the camera was away for so long. */
void output_note_gap(Output *output, gdouble seconds);

/* Call it for each frame before the station gets it, so that one that never comes out is noticed.
 * Fails if an earlier frame could not be written down. */
gboolean output_expect(Output *output, GstSample *frame, GError **error);

/* StationFuncs. */
void output_show_belt(GstSample *frame, const GstStructure *line, gpointer output);
void output_take(GstSample *frame, const GstStructure *line, gpointer output);

/* Once the station has stopped: completes the files, and prints the summary. The status is
 * STATUS_TROUBLE unless every frame was inspected, and else STATUS_REJECTED unless all passed. */
ExitStatus output_close(Output *output, GError **error);
