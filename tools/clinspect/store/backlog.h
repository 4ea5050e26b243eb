/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bounds the memory of the frames that wait for an encoder. Any thread may call these. */
#pragma once

#include <gst/gst.h>

#define BACKLOG_BYTES ((gsize)256 << 20)

/* All zeros at the start. */
typedef struct {
  GMutex lock;
  GCond shrunk;
  gsize bytes;
} Backlog;

/* Counts `frame` in once less than `limit` is waiting. If it may not `wait` for that, it can return
 * FALSE instead. */
gboolean backlog_enter(Backlog *backlog, GstSample *frame, gsize limit, gboolean wait);
void backlog_leave(Backlog *backlog, GstSample *frame);

/* Lets the calling thread give way to the inspection from now on. */
void backlog_lower_priority(void);
