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

/* On NVIDIA, once a command has failed, so does every later one. The last then answers for all. */
static gboolean failures_persist(const GstClBatch *self) {
  return self->context->device.nvidia_generation > 0;
}

static gboolean is_profiling(void) {
  return gst_debug_category_get_threshold(gst_cl_profile_debug) >= GST_LEVEL_LOG;
}

static cl_command_queue queue_for(const GstClBatch *self, guint index) {
  return self->side_queue && command_at(self, index)->independent ? self->side_queue : self->queue;
}

static gboolean changes_queue(const GstClBatch *self, guint index) {
  return index > 0 && queue_for(self, index) != queue_for(self, index - 1);
}

/* Whether the next command gets an event, which costs NVIDIA's driver and device some microseconds.
 * The host waits for the last, and a command in another queue waits for the one before it. */
static gboolean needs_event(const GstClBatch *self) {
  const guint next = self->issued + 1;
  return !failures_persist(self) || is_profiling() || next == self->commands->len ||
         changes_queue(self, next);
}

static gboolean flush_last_queue(GstClBatch *self) {
  return gst_cl_check(clFlush(queue_for(self, self->issued - 1)), &self->error,
                      "starting a frame's work");
}

static void issue(GstClBatch *self, guint end) {
  for (; !self->error && self->issued < end; self->issued++) {
    GstClCommand *command = command_at(self, self->issued);
    const cl_event *after = changes_queue(self, self->issued) ? &command[-1].event : NULL;
    if ((after && !flush_last_queue(self)) ||
        !gst_cl_check(enqueue(queue_for(self, self->issued), command, after,
                              needs_event(self) ? &command->event : NULL),
                      &self->error, "starting \"%s\"", command->name))
      return;
  }
}

/* Where that saves an event, the newest command is held back until it is known not to be the last.
 * An upload is not, since it takes long. */
void gst_cl_batch_issue(GstClBatch *self) {
  const guint count = self->commands->len;
  const gboolean holds =
      failures_persist(self) && count && command_at(self, count - 1)->type != GST_CL_TRANSFER;
  issue(self, holds ? count - 1 : count);
}

void gst_cl_batch_flush(GstClBatch *self) {
  issue(self, self->commands->len);
  if (self->issued && !self->error)
    flush_last_queue(self);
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
  self->has_run =
      self->error || !self->issued || !is_pending(self, command_at(self, self->issued - 1));
  return !self->has_run;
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
static void wait_and_check(GstClBatch *self) {
  const cl_int status = clWaitForEvents(1, &command_at(self, self->issued - 1)->event);
  for (guint i = 0; i < self->issued && !self->error; i++)
    if (command_at(self, i)->event)
      is_pending(self, command_at(self, i));
  if (!self->error)
    gst_cl_check(status, &self->error, "waiting for the device");
}

void gst_cl_batch_finish(GstClBatch *self) {
  if (!self->error && self->issued && !(self->has_run && failures_persist(self)))
    wait_and_check(self);
  if (self->error && self->commands->len) {
    if (self->side_queue)
      clFinish(self->side_queue);
    clFinish(self->queue);
  }

  for (guint i = 0; i < self->issued; i++) {
    if (!command_at(self, i)->event)
      continue;
    if (is_profiling())
      log_device_time(command_at(self, i));
    clReleaseEvent(command_at(self, i)->event);
  }
  g_array_set_size(self->commands, 0);
  self->issued = 0;
  self->has_run = FALSE;
}
