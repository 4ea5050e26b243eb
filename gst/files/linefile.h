/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file or pipe that whole lines are added to, and that fails with an error, never a signal.
 *
 * A line is with the kernel when the call returns, so it outlives the process. Any number of
 * writers can share a regular file, and those of one process can share standard output. */
#pragma once

#include <gst/gst.h>

typedef struct GstClLineFile GstClLineFile;

/* Asked ten times a second while a pipe is full. */
typedef gboolean (*GstClGiveUpFunc)(gpointer data);

/* `location` is a path, or "-" for standard output. */
GstClLineFile *gst_cl_line_file_open(const gchar *location, gboolean append, GError **error);
void gst_cl_line_file_close(GstClLineFile *file);

/* Writes `line`, which ends in a line feed, to whichever file now has the path. Returns
 * GST_FLOW_ERROR with `error` set, or GST_FLOW_FLUSHING if it gave up. One thread at a time. */
GstFlowReturn gst_cl_line_file_write(GstClLineFile *file, const GString *line,
                                     GstClGiveUpFunc give_up, gpointer data, GError **error);
