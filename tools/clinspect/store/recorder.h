/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records annotated frames as annotated.webm. When their size changes, annotated-2.webm follows. */
#pragma once

#include <gst/gst.h>

/* Zero-initialised, but for the folder. */
typedef struct {
  const gchar *folder;
  gchar *first_path; /* NULL until there is a frame */
  struct Chain *chain;
  gint width, height;
  GstClockTime last_time;
  GstClockTimeDiff shift;
} Recorder;

gboolean recorder_add(Recorder *recorder, GstSample *frame, GError **error);

/* Completes the file. `first_path` stays, for the caller to free. */
gboolean recorder_close(Recorder *recorder, GError **error);
