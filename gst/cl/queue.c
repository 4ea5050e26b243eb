/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/queue.h"

#include "cl/program.h"

struct GstClProgram {
  GstClQueue *queue;
  cl_program handle;
  GHashTable *kernels; /* a cl_kernel holds its arguments, so each queue needs its own */
};

typedef struct {
  cl_kernel handle;
  gsize max_group_size;
  cl_ulong own_local_bytes; /* apart from its arguments' */
} Kernel;

typedef struct {
  cl_event event;
  const gchar *name;
} Command;

static void free_kernel(gpointer data) {
  Kernel *kernel = data;
  if (kernel->handle)
    clReleaseKernel(kernel->handle);
  g_free(kernel);
}

static void free_program(gpointer data) {
  GstClProgram *program = data;
  g_hash_table_unref(program->kernels);
  g_free(program);
}

static void free_buffer(gpointer data) {
  GstClBuffer *buffer = data;
  if (buffer->mem)
    clReleaseMemObject(buffer->mem);
  gst_cl_host_block_clear(&buffer->copy);
  g_free(buffer);
}

static void free_frame(gpointer frame) {
  gst_cl_frame_clear(frame);
  g_free(frame);
}

static GHashTable *new_table(GDestroyNotify free_value) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

/* A new entry is zeroed. */
static gpointer find_or_add(GHashTable *table, const gchar *name, gsize size) {
  gpointer entry = g_hash_table_lookup(table, name);
  if (!entry) {
    entry = g_malloc0(size);
    g_hash_table_insert(table, g_strdup(name), entry);
  }
  return entry;
}

GstClQueue *gst_cl_queue_new(GstClContext *context, const GstClFormat *format, GError **error) {
  cl_command_queue handle = gst_cl_context_new_queue(context, error);
  if (!handle)
    return NULL;

  const gboolean serial = gst_cl_format_in_place(format, context);
  GstClQueue *self = g_new(GstClQueue, 1);
  *self = (GstClQueue){.context = gst_object_ref(context),
                       .format = *format,
                       .handle = handle,
                       .serial = serial,
                       .span = serial ? 16 : 8,
                       .rows = serial ? 16 : 4,
                       .programs = new_table(free_program),
                       .buffers = new_table(free_buffer),
                       .frames = new_table(free_frame),
                       .commands = g_array_new(FALSE, FALSE, sizeof(Command))};
  return self;
}

void gst_cl_queue_free(GstClQueue *self) {
  gst_cl_queue_wait(self, NULL);
  g_hash_table_unref(self->programs);
  g_hash_table_unref(self->buffers);
  g_hash_table_unref(self->frames);
  g_array_unref(self->commands);
  clFinish(self->handle);
  clReleaseCommandQueue(self->handle);
  gst_object_unref(self->context);
  g_free(self);
}

GstClProgram *gst_cl_queue_program(GstClQueue *self, const gchar *file, const gchar *options) {
  g_autofree gchar *key = g_strconcat(file, options, NULL);
  GstClProgram *program = find_or_add(self->programs, key, sizeof *program);
  if (!program->queue)
    *program = (GstClProgram){.queue = self, .kernels = new_table(free_kernel)};

  if (!program->handle && !self->error) {
    gst_cl_context_end_turn(self->context, &self->has_turn);
    g_autofree gchar *all =
        g_strdup_printf("-DIMAGES=%d -DBITS=%d -DSERIAL=%d -DSPAN=%d -DROWS=%d %s",
                        self->format.storage == GST_CL_STORAGE_IMAGE, self->format.bits,
                        self->serial, self->span, self->rows, options ? options : "");
    program->handle = gst_cl_build_program(self->context, file, all, &self->error);
  }
  return program;
}

GstClBuffer *gst_cl_queue_buffer(GstClQueue *self, const gchar *name, gsize size) {
  GstClBuffer *buffer = find_or_add(self->buffers, name, sizeof *buffer);
  if (buffer->size >= size || self->error)
    return buffer;

  const GstClDevice *device = &self->context->device;
  if (size > device->max_allocation) {
    g_set_error(&self->error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                "A %dx%d frame needs a buffer of %zu MiB, but \"%s\" allows %zu MiB. Use smaller "
                "frames or another device.",
                self->format.width, self->format.height, size >> 20, device->name,
                (gsize)(device->max_allocation >> 20));
    return buffer;
  }

  cl_int status;
  if (buffer->mem)
    clReleaseMemObject(buffer->mem);
  buffer->mem = clCreateBuffer(self->context->handle, CL_MEM_READ_WRITE, size, NULL, &status);
  buffer->size =
      gst_cl_check(status, &self->error, "allocating %zu bytes for %s", size, name) ? size : 0;
  return buffer;
}

static const GstClFrame *find_frame(GstClQueue *self, const gchar *name, GstClFormat format) {
  GstClFrame *frame = find_or_add(self->frames, name, sizeof *frame);
  frame->format = format;
  if (!frame->mem && !self->error)
    gst_cl_frame_init(frame, self->context, &format, &self->error);
  return frame;
}

const GstClFrame *gst_cl_queue_frame(GstClQueue *self, const gchar *name) {
  return find_frame(self, name, self->format);
}

const GstClFrame *gst_cl_queue_placeholder(GstClQueue *self) {
  return find_frame(self, "", (GstClFormat){1, 1, self->format.bits, self->format.storage});
}

void gst_cl_queue_discard(GstClQueue *self, const gchar *name) {
  g_hash_table_remove(self->buffers, name);
  g_hash_table_remove(self->frames, name);
}

static void record(GstClQueue *self, cl_int status, cl_event event, const gchar *name) {
  if (gst_cl_check(status, &self->error, "starting \"%s\"", name))
    g_array_append_vals(self->commands, &(Command){event, name}, 1);
}

void gst_cl_queue_clear(GstClQueue *self, const GstClBuffer *buffer, gsize size) {
  if (self->error)
    return;
  const cl_uint zero = 0;
  cl_event event = NULL;
  cl_int status =
      clEnqueueFillBuffer(self->handle, buffer->mem, &zero, sizeof zero, 0, size, 0, NULL, &event);
  record(self, status, event, "clear");
}

void gst_cl_queue_write(GstClQueue *self, const GstClBuffer *buffer, gconstpointer data,
                        gsize size) {
  if (self->error)
    return;
  cl_event event = NULL;
  cl_int status =
      clEnqueueWriteBuffer(self->handle, buffer->mem, CL_TRUE, 0, size, data, 0, NULL, &event);
  record(self, status, event, "write");
}

gpointer gst_cl_queue_read(GstClQueue *self, GstClBuffer *buffer, gsize size) {
  if (!self->error && buffer->copy.size < size) {
    gst_cl_host_block_clear(&buffer->copy);
    gst_cl_host_block_init(&buffer->copy, self->context, self->handle, buffer->size, &self->error);
  }
  if (self->error)
    return NULL;

  cl_event event = NULL;
  cl_int status = clEnqueueReadBuffer(self->handle, buffer->mem, CL_FALSE, 0, size,
                                      buffer->copy.data, 0, NULL, &event);
  record(self, status, event, "read");
  return buffer->copy.data;
}

void gst_cl_queue_transfer(GstClQueue *self, const GstClFrame *frame, GstClDirection direction,
                           gpointer pixels, gsize stride) {
  if (self->error)
    return;
  cl_event event = NULL;
  gst_cl_context_take_turn(self->context, &self->has_turn);
  cl_int status =
      gst_cl_frame_enqueue_transfer(frame, self->handle, direction, pixels, stride, &event);
  record(self, status, event, direction == GST_CL_UPLOAD ? "upload" : "download");
}

static const Kernel *find_kernel(GstClProgram *program, const gchar *name) {
  GstClQueue *queue = program->queue;
  Kernel *kernel = find_or_add(program->kernels, name, sizeof *kernel);
  if (kernel->max_group_size)
    return kernel;

  cl_int status = CL_SUCCESS;
  if (!kernel->handle)
    kernel->handle = clCreateKernel(program->handle, name, &status);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo(kernel->handle, queue->context->device.id,
                                      CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong),
                                      &kernel->own_local_bytes, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo(kernel->handle, queue->context->device.id,
                                      CL_KERNEL_WORK_GROUP_SIZE, sizeof(gsize),
                                      &kernel->max_group_size, NULL);
  return gst_cl_check(status, &queue->error, "creating kernel \"%s\"", name) ? kernel : NULL;
}

/* Returns by how much a group and its local arguments must be divided to fit local memory. */
static gsize local_divisor(GstClQueue *queue, const Kernel *kernel, const gchar *name,
                           gsize group_size, const GstClArg *args) {
  const GstClDevice *device = &queue->context->device;
  gsize bytes = 0;
  for (; args->size; args++)
    bytes += args->value ? 0 : args->size;
  for (gsize divisor = 1; divisor <= MAX(group_size, 1); divisor *= 2)
    if (kernel->own_local_bytes + bytes / divisor <= device->local_memory)
      return divisor;

  g_set_error(&queue->error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
              "Kernel \"%s\" needs %zu bytes of local memory, but \"%s\" has %zu. Use another "
              "device.",
              name, (gsize)kernel->own_local_bytes + bytes / MAX(group_size, 1), device->name,
              (gsize)device->local_memory);
  return 0;
}

void gst_cl_launch_array(GstClProgram *program, const gchar *name, GstClGrid grid,
                         const GstClArg *args) {
  GstClQueue *queue = program->queue;
  const Kernel *kernel = queue->error ? NULL : find_kernel(program, name);
  if (!kernel || grid.x == 0 || grid.y == 0)
    return;

  const gsize divisor = local_divisor(queue, kernel, name, grid.group_size, args);
  if (!divisor)
    return;
  grid.group_size /= divisor;
  for (cl_uint i = 0; args[i].size; i++) {
    const gsize size = args[i].value ? args[i].size : args[i].size / divisor;
    cl_int status = clSetKernelArg(kernel->handle, i, size, args[i].value);
    if (!gst_cl_check(status, &queue->error, "setting argument %u of \"%s\"", i, name))
      return;
  }

  const gsize *max_items = queue->context->device.max_items;
  const gsize limit = queue->serial ? 1 : kernel->max_group_size;
  gsize group[2] = {MIN(grid.group_size ? grid.group_size : 32, MIN(limit, max_items[0])), 1};
  gsize items[2] = {grid.x * group[0], grid.y};
  if (!grid.group_size) {
    group[1] = MIN(4, MIN(limit / group[0], max_items[1]));
    items[0] = gst_cl_div_up(grid.x, group[0]) * group[0];
    items[1] = gst_cl_div_up(grid.y, group[1]) * group[1];
  }

  cl_event event = NULL;
  gst_cl_context_take_turn(queue->context, &queue->has_turn);
  cl_int status =
      clEnqueueNDRangeKernel(queue->handle, kernel->handle, 2, NULL, items, group, 0, NULL, &event);
  record(queue, status, event, name);
}

static void log_device_time(const Command *command) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  GST_CAT_LOG(gst_cl_profile_debug, "%s %" G_GUINT64_FORMAT " ns", command->name,
              (guint64)(end - start));
}

/* OpenCL does not promise that a command fails when an earlier one did, so each is asked. */
static void retire(GstClQueue *self, const Command *command) {
  if (!self->error) {
    cl_int state = CL_COMPLETE;
    cl_int status = clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                   &state, NULL);
    gst_cl_check(status != CL_SUCCESS ? status : MIN(state, CL_COMPLETE), &self->error,
                 "running \"%s\"", command->name);
  }
  if (gst_debug_category_get_threshold(gst_cl_profile_debug) >= GST_LEVEL_LOG)
    log_device_time(command);
  clReleaseEvent(command->event);
}

gboolean gst_cl_queue_wait(GstClQueue *self, GError **error) {
  const guint count = self->commands->len;
  if (count > 0 && !self->error) {
    const Command *last = &g_array_index(self->commands, Command, count - 1);
    gst_cl_check(gst_cl_context_wait(self->context, self->handle, last->event, &self->has_turn),
                 &self->error, "running \"%s\"", last->name);
  }
  if (self->error)
    clFinish(self->handle);
  for (guint i = 0; i < count; i++)
    retire(self, &g_array_index(self->commands, Command, i));
  g_array_set_size(self->commands, 0);
  gst_cl_context_end_turn(self->context, &self->has_turn);

  if (!self->error)
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&self->error));
  return FALSE;
}
