/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Commands that run one after another, from when they are given until they have run. They
 * are noted first and issued later, so that another thread can make the driver's calls. A batch is
 * for one thread at a time. */
#pragma once

#include "cl/memory/frame.h"

#define GST_CL_MAX_ARGS 40
#define GST_CL_MAX_ARG_BYTES 768

typedef enum {
  GST_CL_ZERO,
  GST_CL_READ,
  GST_CL_WRITE,
  GST_CL_TRANSFER,
  GST_CL_LAUNCH
} GstClCommandType;

typedef struct {
  cl_kernel kernel;
  gsize items[2], group[2];
  guint count;
  guint64 local; /* a bit for each argument that is local memory, and so has no value */
  guint32 sizes[GST_CL_MAX_ARGS];
  guint8 values[GST_CL_MAX_ARG_BYTES];
} GstClLaunch;

/* What it names must last until it has run. */
typedef struct {
  GstClCommandType type;
  const gchar *name;
  gboolean independent; /* a transfer of what no other batch touches */
  cl_event event;       /* once it is issued, unless it needs none */
  union {
    struct {
      cl_mem mem;
      gsize size;
      gpointer host;
    } range; /* to zero, read or write */
    struct {
      GstClFrame frame;
      GstClDirection direction;
      gpointer pixels;
      gsize stride;
    } transfer;
    GstClLaunch launch;
  };
} GstClCommand;

typedef struct {
  GstClContext *context;
  cl_command_queue queue;
  /* Frames in flight share `queue`, and are issued in their order. Each has this one too, for its
   * independent commands, which so overlap the other frames' work. Otherwise it is NULL. */
  cl_command_queue side_queue;
  GError *error; /* the first failure since the last wait; later commands are dropped */

  GArray *commands;
  guint issued;
  gboolean has_run; /* a poll has found the last command complete */

  /* These belong to dispatcher.c. */
  gboolean handed_over, done;
  GCond finished;
  GList link;
} GstClBatch;

/* The batch borrows both. */
void gst_cl_batch_init(GstClBatch *self, GstClContext *context, cl_command_queue queue);
void gst_cl_batch_clear(GstClBatch *self);

void gst_cl_batch_note(GstClBatch *self, const GstClCommand *command);

/* Hands commands to the driver, which need not start them. A flush hands over and starts all. */
void gst_cl_batch_issue(GstClBatch *self);
void gst_cl_batch_flush(GstClBatch *self);

/* For a batch that was flushed. */
gboolean gst_cl_batch_is_running(GstClBatch *self);

/* Blocks in the driver until the issued commands have run, and forgets all commands. Even after a
 * failure, the device has then stopped using the host's memory. */
void gst_cl_batch_finish(GstClBatch *self);
