/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/batch.h"

void gst_cl_batch_init(GstClBatch *self, GstClContext *context, cl_command_queue queue) {
  *self = (GstClBatch){context, queue, .commands = g_array_new(FALSE, FALSE, sizeof(GstClCommand)),
                       .link = {self}};
  g_cond_init(&self->finished);
}

void gst_cl_batch_clear(GstClBatch *self) {
  gst_cl_batch_finish(self);
  g_clear_error(&self->error);
  g_array_unref(self->commands);
  g_cond_clear(&self->finished);
}

void gst_cl_batch_note(GstClBatch *self, const GstClCommand *command) {
  if (!self->error)
    g_array_append_vals(self->commands, command, 1);
}

static GstClCommand *command_at(const GstClBatch *self, guint index) {
  return &g_array_index(self->commands, GstClCommand, index);
}

static cl_int set_arguments(const GstClLaunch *launch) {
  const guint8 *value = launch->values;
  cl_int status = CL_SUCCESS;
  for (cl_uint i = 0; i < launch->count && status == CL_SUCCESS; i++) {
    const gboolean local = (launch->local >> i & 1) != 0;
    status = clSetKernelArg(launch->kernel, i, launch->sizes[i], local ? NULL : value);
    value += local ? 0 : GST_ROUND_UP_8(launch->sizes[i]);
  }
  return status;
}

static cl_int enqueue(cl_command_queue queue, const GstClCommand *c, const cl_event *after,
                      cl_event *event) {
  const cl_uint waits = after != NULL;
  switch (c->type) {
  case GST_CL_ZERO:
    return clEnqueueFillBuffer(queue, c->range.mem, &(cl_uint){0}, sizeof(cl_uint), 0,
                               c->range.size, waits, after, event);
  case GST_CL_READ:
    return clEnqueueReadBuffer(queue, c->range.mem, CL_FALSE, 0, c->range.size, c->range.host,
                               waits, after, event);
  case GST_CL_WRITE:
    return clEnqueueWriteBuffer(queue, c->range.mem, CL_FALSE, 0, c->range.size, c->range.host,
                                waits, after, event);
  case GST_CL_TRANSFER:
    return gst_cl_frame_enqueue_transfer(&c->transfer.frame, queue, c->transfer.direction,
                                         c->transfer.pixels, c->transfer.stride, after, event);
  default:
    break;
  }
  const cl_int status = set_arguments(&c->launch);
  return status != CL_SUCCESS
             ? status
             : clEnqueueNDRangeKernel(queue, c->launch.kernel, 2, NULL, c->launch.items,
                                      c->launch.group, waits, after, event);
}

void gst_cl_chain_clear(GstClChain *chain) {
  if (chain->last)
    clReleaseEvent(chain->last);
  *chain = (GstClChain){0};
}

static gboolean is_profiling(void) {
  return gst_debug_category_get_threshold(gst_cl_profile_debug) >= GST_LEVEL_LOG;
}

/* Whether the next command gets an event, which costs NVIDIA's driver and device some microseconds.
 * The host waits for the last, and another frame may wait for the last of a chain. */
static gboolean needs_event(const GstClBatch *self) {
  const guint next = self->issued + 1;
  return !self->context->device.failures_persist || is_profiling() || next == self->commands->len ||
         (self->chain && command_at(self, next)->independent);
}

static void issue(GstClBatch *self, guint end) {
  GstClChain *chain = self->chain;
  cl_event last = NULL;
  gboolean begun = FALSE;
  while (!self->error && self->issued < end) {
    GstClCommand *command = command_at(self, self->issued);
    const gboolean chained = chain && !command->independent;
    cl_event *event = needs_event(self) ? &command->event : NULL;
    const gboolean waits = chained && !begun && chain->last && chain->queue != self->queue;
    if (!gst_cl_check(enqueue(self->queue, command, waits ? &chain->last : NULL, event),
                      &self->error, "starting \"%s\"", command->name))
      break;
    self->issued++;
    begun |= chained;
    last = chained ? command->event : last;
  }

  if (last && !self->error &&
      gst_cl_check(clRetainEvent(last), &self->error, "ordering frames in flight")) {
    gst_cl_chain_clear(chain);
    *chain = (GstClChain){last, self->queue};
  } else if (begun) {
    /* The next frame uses the same buffers, and has no event to tell it that these are free. */
    clFinish(self->queue);
  }
}

/* Where that saves an event, the newest command is held back until it is known not to be the last.
 * An upload is not, since it takes long. */
void gst_cl_batch_issue(GstClBatch *self) {
  const guint count = self->commands->len;
  const gboolean holds = self->context->device.failures_persist && count &&
                         command_at(self, count - 1)->type != GST_CL_TRANSFER;
  issue(self, holds ? count - 1 : count);
}

void gst_cl_batch_flush(GstClBatch *self) {
  issue(self, self->commands->len);
  /* After a failure too: another queue may wait for a command that was issued. */
  if (self->issued)
    gst_cl_check(clFlush(self->queue), self->error ? NULL : &self->error,
                 "starting a frame's work");
}

static gboolean is_pending(GstClBatch *self, const GstClCommand *command) {
  cl_int state = CL_COMPLETE;
  const cl_int status =
      clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  return gst_cl_check(status != CL_SUCCESS ? status : MIN(state, CL_COMPLETE), &self->error,
                      "running \"%s\"", command->name) &&
         state > CL_COMPLETE;
}

gboolean gst_cl_batch_is_running(GstClBatch *self) {
  return !self->error && self->issued && is_pending(self, command_at(self, self->issued - 1));
}

static void log_device_time(const GstClCommand *command) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  GST_CAT_LOG(gst_cl_profile_debug, "%s %" G_GUINT64_FORMAT " ns", command->name,
              (guint64)(end - start));
}

/* Only a wait makes the results visible to other queues. OpenCL does not promise that a command
 * fails when an earlier one did, so each that has an event is asked. */
void gst_cl_batch_finish(GstClBatch *self) {
  const cl_int status = self->error || !self->issued
                            ? CL_SUCCESS
                            : clWaitForEvents(1, &command_at(self, self->issued - 1)->event);
  for (guint i = 0; i < self->issued && !self->error; i++)
    if (command_at(self, i)->event)
      is_pending(self, command_at(self, i));
  if (!self->error)
    gst_cl_check(status, &self->error, "waiting for the device");
  if (self->error && self->commands->len)
    clFinish(self->queue);

  for (guint i = 0; i < self->issued; i++) {
    if (!command_at(self, i)->event)
      continue;
    if (is_profiling())
      log_device_time(command_at(self, i));
    clReleaseEvent(command_at(self, i)->event);
  }
  g_array_set_size(self->commands, 0);
  self->issued = 0;
}
