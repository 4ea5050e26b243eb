/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job at work: frames go in, and come out with their lines of the report. */
#pragma once

#include "job.h"

typedef struct Station Station;

/* `frame` has its results, and the `info` of the sample that was pushed. If the job withheld the
 * frame on purpose, there is neither a buffer nor a `line`. It may run on another thread. */
typedef void (*StationFunc)(GstSample *frame, const GstStructure *line, gpointer data);

/* Builds and starts the elements. `func` may be NULL. */
Station *station_new(Job *job, StationFunc func, gpointer data, GError **error);
void station_free(Station *station);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Station, station_free)

/* If the job tracks parts and cuts them out, `func` gets each whole frame, with no line. Returns
 * whether it does. */
gboolean station_watch_belt(Station *station, StationFunc func);

Job *station_get_job(Station *station);
GstBin *station_get_elements(Station *station);
gchar *station_name_devices(Station *station);

/* As a chain's, but errors name the line of the job's file. */
GstCaps *station_get_native_caps(Station *station);
gboolean station_set_caps(Station *station, GstCaps *caps, GError **error);
gboolean station_push(Station *station, GstSample *frame, GError **error);
gboolean station_drain(Station *station, GError **error);
gboolean station_finish(Station *station, GError **error);
