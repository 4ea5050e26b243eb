/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/batch.h"

/* Most frames finish within this many microseconds, and a sleep would add half again to them. */
#define SPIN 1000

/* With more waiters than this the driver is the bottleneck, and handing over would slow it. So the
 * thread that serves goes on for up to LINGER microseconds, even if its own batch is done. */
#define CROWD 4
#define LINGER 5000

void gst_cl_batch_init(GstClBatch *self, GstClContext *context, cl_command_queue queue) {
  *self = (GstClBatch){context, queue, .commands = g_array_new(FALSE, FALSE, sizeof(GstClCommand)),
                       .link = {self}};
}

void gst_cl_batch_clear(GstClBatch *self) {
  gst_cl_batch_wait(self, NULL);
  g_array_unref(self->commands);
}

static GstClCommand *command_at(const GstClBatch *self, guint index) {
  return &g_array_index(self->commands, GstClCommand, index);
}

static cl_int launch(cl_command_queue queue, const GstClLaunch *launch, cl_event *event) {
  for (cl_uint i = 0; i < launch->count; i++) {
    const cl_int status = clSetKernelArg(launch->kernel, i, launch->args[i].size,
                                         launch->args[i].local ? NULL : launch->args[i].value);
    if (status != CL_SUCCESS)
      return status;
  }
  return clEnqueueNDRangeKernel(queue, launch->kernel, 2, NULL, launch->items, launch->group, 0,
                                NULL, event);
}

static cl_int enqueue(cl_command_queue queue, GstClCommand *c) {
  switch (c->type) {
  case GST_CL_CLEAR:
    return clEnqueueFillBuffer(queue, c->range.mem, &(cl_uint){0}, sizeof(cl_uint), 0,
                               c->range.size, 0, NULL, &c->event);
  case GST_CL_READ:
    return clEnqueueReadBuffer(queue, c->range.mem, CL_FALSE, 0, c->range.size, c->range.host, 0,
                               NULL, &c->event);
  case GST_CL_TRANSFER:
    return gst_cl_frame_enqueue_transfer(&c->transfer.frame, queue, c->transfer.direction,
                                         c->transfer.pixels, c->transfer.stride, &c->event);
  default:
    return launch(queue, &c->launch, &c->event);
  }
}

void gst_cl_batch_issue(GstClBatch *self) {
  while (!self->error && self->issued < self->commands->len) {
    GstClCommand *command = command_at(self, self->issued);
    self->issued +=
        gst_cl_check(enqueue(self->queue, command), &self->error, "starting \"%s\"", command->name);
  }
}

void gst_cl_batch_add(GstClBatch *self, const GstClCommand *command) {
  if (self->error)
    return;
  g_array_append_vals(self->commands, command, 1);
  if (g_atomic_int_get(&self->context->waiters) == 0)
    gst_cl_batch_issue(self);
}

static void log_device_time(const GstClCommand *command) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  GST_CAT_LOG(gst_cl_profile_debug, "%s %" G_GUINT64_FORMAT " ns", command->name,
              (guint64)(end - start));
}

/* Returns whether the command is still to run. */
static gboolean is_pending(GstClBatch *self, const GstClCommand *command) {
  cl_int state = CL_COMPLETE;
  const cl_int status =
      clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  return gst_cl_check(status != CL_SUCCESS ? status : MIN(state, CL_COMPLETE), &self->error,
                      "running \"%s\"", command->name) &&
         state > CL_COMPLETE;
}

/* Only a wait makes the results visible to other queues. OpenCL does not promise that a command
 * fails when an earlier one did, so each is asked. */
static void finish(GstClBatch *self) {
  const cl_int status =
      self->error ? CL_SUCCESS : clWaitForEvents(1, &command_at(self, self->issued - 1)->event);
  for (guint i = 0; i < self->issued && !self->error; i++)
    is_pending(self, command_at(self, i));
  if (!self->error)
    gst_cl_check(status, &self->error, "waiting for the device");
  if (self->error)
    clFinish(self->queue);

  for (guint i = 0; i < self->issued; i++) {
    if (gst_debug_category_get_threshold(gst_cl_profile_debug) >= GST_LEVEL_LOG)
      log_device_time(command_at(self, i));
    clReleaseEvent(command_at(self, i)->event);
  }
}

/* Takes each waiting batch a step further. Returns whether any has moved. */
static gboolean serve(GstClContext *context) {
  g_mutex_lock(&context->arrivals_lock);
  for (GList *link; (link = g_queue_pop_head_link(&context->arrivals));)
    g_queue_push_tail_link(&context->served, link);
  g_mutex_unlock(&context->arrivals_lock);

  gboolean moved = FALSE;
  for (GList *next = context->served.head; next;) {
    GstClBatch *batch = next->data;
    next = next->next;
    if (!batch->flushed) {
      gst_cl_batch_issue(batch);
      if (!batch->error)
        gst_cl_check(clFlush(batch->queue), &batch->error, "starting a frame's work");
      batch->flushed = moved = TRUE;
    } else if (batch->error || !is_pending(batch, command_at(batch, batch->issued - 1))) {
      finish(batch);
      g_queue_unlink(&context->served, &batch->link);
      g_atomic_int_set(&batch->done, TRUE);
      moved = TRUE;
    }
  }
  return moved;
}

/* Unless another thread is serving. */
static void try_to_serve(GstClBatch *self) {
  GstClContext *context = self->context;
  if (!g_mutex_trylock(&context->serving_lock))
    return;
  const gint64 deadline = g_get_monotonic_time() + LINGER;
  while (serve(context) &&
         (!g_atomic_int_get(&self->done) ||
          (g_atomic_int_get(&context->waiters) > CROWD && g_get_monotonic_time() < deadline)))
    continue;
  g_mutex_unlock(&context->serving_lock);
}

/* NVIDIA's clWaitForEvents spins for as long as the work takes. So we poll, and sleep between polls
 * once the work proves long. */
static void wait_with_others(GstClBatch *self) {
  GstClContext *context = self->context;
  self->flushed = self->done = FALSE;
  g_atomic_int_inc(&context->waiters);
  g_mutex_lock(&context->arrivals_lock);
  g_queue_push_tail_link(&context->arrivals, &self->link);
  g_mutex_unlock(&context->arrivals_lock);

  const gint64 start = g_get_monotonic_time();
  for (;;) {
    try_to_serve(self);
    if (g_atomic_int_get(&self->done))
      break;
    const gint64 waited = g_get_monotonic_time() - start;
    if (waited < SPIN)
      g_thread_yield();
    else
      g_usleep(MIN(waited / 32, 1000));
  }
  g_atomic_int_add(&context->waiters, -1);
}

/* CPU drivers sleep in clWaitForEvents, and need the core. */
gboolean gst_cl_batch_wait(GstClBatch *self, GError **error) {
  if (self->error || (self->commands->len && gst_cl_device_is_cpu(&self->context->device)))
    finish(self);
  else if (self->commands->len)
    wait_with_others(self);
  g_array_set_size(self->commands, 0);
  self->issued = 0;

  if (!self->error)
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&self->error));
  return FALSE;
}
