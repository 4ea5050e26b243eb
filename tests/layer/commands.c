/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calls that start commands and wait for them. */
#include "internal.h"

/* The event of a command that the driver never saw is the address of its status in here. */
static cl_int stand_ins[4096];
static gint stand_ins_made;

/* Until the failed command's event is released. */
static gpointer failed_queue;

static gboolean is_stand_in(cl_event event) {
  return (guintptr)event - (guintptr)stand_ins < sizeof stand_ins;
}

static cl_event new_stand_in(cl_int status) {
  cl_int *stand_in = &stand_ins[g_atomic_int_add(&stand_ins_made, 1) % G_N_ELEMENTS(stand_ins)];
  *stand_in = status;
  return census_add(stand_in, NULL);
}

static gboolean has_failed(cl_event event) {
  return is_stand_in(event) && *(cl_int *)event != CL_COMPLETE;
}

/* Returns whether the driver is to get the command. If not, `status` is the call's. */
static gboolean may_start(const gchar *call, cl_command_queue queue, cl_bool blocking,
                          const cl_event *after, cl_event *event, cl_int *status) {
  *status = is_refused(LAYER_WORKING, call) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  /* Elsewhere than on NVIDIA, nothing could tell of a command that has no event. */
  const gboolean may_fail = event || (failures_persist() && !strstr(call, "Unmap"));
  if (*status != CL_SUCCESS || !may_fail)
    return *status == CL_SUCCESS;

  const gboolean follows = queue == g_atomic_pointer_get(&failed_queue);
  if (!follows && !fails_late(call))
    return TRUE;

  /* A command that fails has had its turn too. */
  if (after)
    REAL(clWaitForEvents)(1, after);
  REAL(clFinish)(queue);
  if (!failures_persist())
    g_atomic_pointer_set(&failed_queue, (gpointer)queue);
  if (event)
    *event = new_stand_in(follows ? CL_COMPLETE : CL_OUT_OF_RESOURCES);
  else if (blocking)
    *status = CL_OUT_OF_RESOURCES;
  return FALSE;
}

static cl_int started(cl_int status, cl_command_queue queue, cl_bool blocking,
                      const cl_event *event) {
  if (status == CL_SUCCESS && event)
    census_add(*event, queue);
  if (blocking)
    census_flush(queue);
  return status;
}

/* Defines a command from the parameters between its queue and its wait list, and their names. */
#define LIST(...) __VA_ARGS__
#define COMMAND(name, blocking, objection, parameters, ...)                                        \
  cl_int name(cl_command_queue queue, LIST parameters, cl_uint count, const cl_event *after,       \
              cl_event *event) {                                                                   \
    cl_int status = objection;                                                                     \
    g_assert_cmpuint(count, <=, 1);                                                                \
    after = count && !is_stand_in(*after) ? after : NULL;                                          \
    if (status != CL_SUCCESS || !may_start(#name, queue, blocking, after, event, &status))         \
      return status;                                                                               \
    return started(REAL(name)(queue, __VA_ARGS__, after != NULL, after, event), queue, blocking,   \
                   event);                                                                         \
  }

#define TRANSFERS(Verb, Host)                                                                      \
  COMMAND(clEnqueue##Verb##Buffer, blocking, 0,                                                    \
          (cl_mem mem, cl_bool blocking, size_t offset, size_t size, Host host), mem, blocking,    \
          offset, size, host)                                                                      \
  COMMAND(clEnqueue##Verb##Image, blocking, 0,                                                     \
          (cl_mem mem, cl_bool blocking, const size_t *origin, const size_t *region, size_t row,   \
           size_t slice, Host host),                                                               \
          mem, blocking, origin, region, row, slice, host)                                         \
  COMMAND(clEnqueue##Verb##BufferRect, blocking, 0,                                                \
          (cl_mem mem, cl_bool blocking, const size_t *origin, const size_t *host_origin,          \
           const size_t *region, size_t row, size_t slice, size_t host_row, size_t host_slice,     \
           Host host),                                                                             \
          mem, blocking, origin, host_origin, region, row, slice, host_row, host_slice, host)

TRANSFERS(Read, void *)
TRANSFERS(Write, const void *)
COMMAND(clEnqueueFillBuffer, FALSE, 0,
        (cl_mem mem, const void *pattern, size_t length, size_t offset, size_t size), mem, pattern,
        length, offset, size)
COMMAND(clEnqueueUnmapMemObject, FALSE, 0, (cl_mem mem, void *host), mem, host)
COMMAND(clEnqueueNDRangeKernel, FALSE, pose_check_launch(kernel, dimensions, group),
        (cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *items,
         const size_t *group),
        kernel, dimensions, offset, items, group)

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem mem, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event *after,
                         cl_event *event, cl_int *status) {
  if (!may_start(G_STRFUNC, queue, blocking, NULL, NULL, status))
    return NULL;
  void *host = REAL(clEnqueueMapBuffer)(queue, mem, blocking, flags, offset, size, count, after,
                                        event, status);
  started(*status, queue, blocking, event);
  return host;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  return index == 0 && is_refused(LAYER_WORKING, G_STRFUNC)
             ? CL_OUT_OF_RESOURCES
             : REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clFlush(cl_command_queue queue) {
  if (is_refused(LAYER_WORKING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  census_flush(queue);
  return REAL(clFlush)(queue);
}

/* A device that cannot finish has stopped, so the real one must stop too. */
cl_int clFinish(cl_command_queue queue) {
  census_flush(queue);
  const cl_int status = REAL(clFinish)(queue);
  return is_refused(LAYER_WORKING, G_STRFUNC) || has_lasting_fault() ? CL_OUT_OF_RESOURCES : status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  if (is_refused(LAYER_WORKING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  g_assert_cmpuint(count, ==, 1);
  if (is_stand_in(*events))
    return has_failed(*events) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;

  cl_command_queue queue = NULL;
  REAL(clGetEventInfo)(*events, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
  census_flush(queue);
  return REAL(clWaitForEvents)(1, events);
}

cl_int clGetEventInfo(cl_event event, cl_event_info key, size_t room, void *value, size_t *size) {
  if (census_is_first_poll(event) && is_refused(LAYER_WORKING, G_STRFUNC))
    return CL_OUT_OF_RESOURCES;
  g_assert_cmpuint(key, ==, CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (census_is_unflushed(event))
    *(cl_int *)value = CL_QUEUED;
  else if (is_stand_in(event))
    *(cl_int *)value = *(cl_int *)event;
  else
    return REAL(clGetEventInfo)(event, key, room, value, size);
  return CL_SUCCESS;
}

cl_int clReleaseEvent(cl_event event) {
  census_release(event);
  if (has_failed(event))
    g_atomic_pointer_set(&failed_queue, NULL);
  return is_stand_in(event) ? CL_SUCCESS : REAL(clReleaseEvent)(event);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info key, size_t room, void *value,
                               size_t *size) {
  return is_stand_in(event) || is_refused(LAYER_WORKING, G_STRFUNC)
             ? CL_OUT_OF_RESOURCES
             : REAL(clGetEventProfilingInfo)(event, key, room, value, size);
}
