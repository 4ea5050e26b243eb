/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands for one in-order queue, from when they are given until they have run. A batch is for
 * one thread at a time.
 *
 * A GPU's driver serves one call at a time, and takes far longer when the calls come from
 * changing cores. So while other batches of the context are waiting, commands are only noted, and
 * one of the waiting threads makes the calls for all of them. */
#pragma once

#include "cl/memory/frame.h"

#define GST_CL_MAX_ARGS 24

typedef enum { GST_CL_CLEAR, GST_CL_READ, GST_CL_TRANSFER, GST_CL_LAUNCH } GstClCommandType;

typedef struct {
  cl_kernel kernel;
  gsize items[2], group[2];
  guint count;
  struct {
    guint size;
    gboolean local;
    guint8 value[sizeof(cl_int4)];
  } args[GST_CL_MAX_ARGS];
} GstClLaunch;

/* What it names must last until it has been issued, and host memory until the wait. */
typedef struct {
  GstClCommandType type;
  const gchar *name;
  cl_event event;
  union {
    struct {
      cl_mem mem;
      gsize size;
      gpointer host;
    } range; /* to clear or to read */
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
  GError *error; /* the first failure since the last wait; later commands are dropped */

  /* private */
  GArray *commands;
  guint issued;
  gboolean flushed;
  gint done; /* atomic */
  GList link;
} GstClBatch;

/* The batch borrows both. */
void gst_cl_batch_init(GstClBatch *self, GstClContext *context, cl_command_queue queue);
void gst_cl_batch_clear(GstClBatch *self);

void gst_cl_batch_add(GstClBatch *self, const GstClCommand *command);

/* Hands the commands so far to the driver, so that the objects that they name may be released. */
void gst_cl_batch_issue(GstClBatch *self);

/* Waits for every command, without keeping a core busy for long, and reports the first failure.
 * Whatever it returns, the device has stopped using the host's memory. */
gboolean gst_cl_batch_wait(GstClBatch *self, GError **error);
