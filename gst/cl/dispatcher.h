/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which thread makes the driver's calls for a batch, and how its end is waited for.
 *
 * A device that shares the host's memory also shares its power or its cores, and its driver sleeps
 * while it waits: callers issue their own commands, and block. A separate GPU is polled, because
 * NVIDIA's wait spins for as long as the work takes. A lone stream does that itself. But a driver
 * serves one call at a time, and far more slowly when the calls come from changing cores, so
 * whenever batches overlap, one thread of the context makes all calls while the others sleep. */
#pragma once

#include "cl/batch.h"

GstClDispatcher *gst_cl_dispatcher_new(void);
void gst_cl_dispatcher_free(GstClDispatcher *self);

/* How many batches have been started and are not yet done, at this moment. */
gint gst_cl_dispatcher_load(GstClDispatcher *self);

void gst_cl_batch_add(GstClBatch *batch, const GstClCommand *command);

/* Starts the commands, and returns at once. Only gst_cl_batch_await() may follow, from any thread.
 */
void gst_cl_batch_start(GstClBatch *batch);

/* Returns when the commands have run, and reports the first failure since the last time. */
gboolean gst_cl_batch_await(GstClBatch *batch, GError **error);
