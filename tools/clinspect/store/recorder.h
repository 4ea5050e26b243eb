/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records annotated frames as annotated.webm, on a thread of its own. When their size changes,
 * annotated-2.webm follows. */
#pragma once

#include <gst/gst.h>

typedef struct Recorder Recorder;

Recorder *recorder_new(const gchar *folder);
void recorder_free(Recorder *recorder);

/* If too many frames are waiting and it may not `wait`, this one is left out and counted. */
void recorder_add(Recorder *recorder, GstSample *frame, gboolean wait);

/* Fails once the video cannot be written. */
gboolean recorder_check(Recorder *recorder, GError **error);

/* Completes the file, and says how many frames were left out. Call it once, before the next two. */
gboolean recorder_finish(Recorder *recorder, GError **error);

/* Of the first file, or NULL if there was no frame. */
const gchar *recorder_get_path(Recorder *recorder);
