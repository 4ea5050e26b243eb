/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inspection's one way to all that becomes of a part: its record, its pictures, the video, the
 * window and the plant. The calls for frames may come from the job's threads. */
#pragma once

#include "cli.h"
#include "clinspect/job.h"
#include "job/document.h"
#include "outlets/plant.h"
#include "store/evidence.h"

typedef struct Output Output;

/* Takes the folder for this run alone. The three outlive it, but `plant` only output_close(). */
Output *output_open(const OutputOptions *options, Input *input, Plant *plant, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

const gchar *output_get_report(Output *output);
Parts *output_get_parts(Output *output);
gboolean output_is_watched(Output *output);

/* The parts that follow are another job's, and the plant has heard of all before. On a belt,
 * output_add_belt_frame() gets the frames to show. */
void output_begin_job(Output *output, const GstClDocument *job, gboolean is_belt);

/* The parts that follow are of this lot, or of none if it is NULL. */
void output_set_lot(Output *output, const gchar *lot);

/* The next part is the first after the camera was away for so long. */
void output_note_gap(Output *output, gdouble seconds);

/* Call it before the job gets each frame. Fails if an earlier part could not be written down. */
gboolean output_begin_frame(Output *output, GError **error);

/* A part: `frame` has its results, and `original` is the sample that the job was given. */
void output_add_part(Output *output, GstSample *frame, GstSample *original,
                     const GstStructure *line);

/* A part that was put together from triggered frames: takes `record`, and keeps what it should of
 * `frames`. Nothing is shown. */
void output_add_record(Output *output, Record *record, Frames frames);
void output_show(Output *output, guint view, GstSample *frame);

/* Why a frame with these results shows nothing to judge, or NULL. */
const gchar *output_find_outage(GstBuffer *frame);

/* A part that `job` could not be given. `input` needs no buffer. */
void output_add_unjudged(Output *output, GstClJob *job, GstSample *input, const gchar *why);

/* A frame without a part. `outage` is why parts could be going by unseen, or NULL. */
void output_add_no_part(Output *output, const gchar *outage);

void output_add_belt_frame(Output *output, GstSample *frame);

/* Once the job has stopped: completes the files, and prints the summary. The status is
 * STATUS_TROUBLE unless every frame was inspected, and else STATUS_REJECTED unless all passed. */
ExitStatus output_close(Output *output, GError **error);
