/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/queue.h"

#include <string.h>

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
                       .frames = new_table(free_frame)};
  gst_cl_batch_init(&self->batch, context, handle);
  return self;
}

void gst_cl_queue_free(GstClQueue *self) {
  gst_cl_batch_clear(&self->batch);
  g_hash_table_unref(self->programs);
  g_hash_table_unref(self->buffers);
  g_hash_table_unref(self->frames);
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

  if (!program->handle && !self->batch.error) {
    g_autofree gchar *all =
        g_strdup_printf("-DIMAGES=%d -DBITS=%d -DSERIAL=%d -DSPAN=%d -DROWS=%d %s",
                        self->format.storage == GST_CL_STORAGE_IMAGE, self->format.bits,
                        self->serial, self->span, self->rows, options ? options : "");
    program->handle = gst_cl_build_program(self->context, file, all, &self->batch.error);
  }
  return program;
}

GstClBuffer *gst_cl_queue_buffer(GstClQueue *self, const gchar *name, gsize size) {
  GstClBuffer *buffer = find_or_add(self->buffers, name, sizeof *buffer);
  if (buffer->size >= size || self->batch.error)
    return buffer;

  const GstClDevice *device = &self->context->device;
  if (size > device->max_allocation) {
    g_set_error(&self->batch.error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                "A %dx%d frame needs a buffer of %zu MiB, but \"%s\" allows %zu MiB. Use smaller "
                "frames or another device.",
                self->format.width, self->format.height, size >> 20, device->name,
                (gsize)(device->max_allocation >> 20));
    return buffer;
  }

  cl_int status;
  gst_cl_batch_issue(&self->batch);
  if (self->batch.error)
    return buffer;
  if (buffer->mem)
    clReleaseMemObject(buffer->mem);
  buffer->mem = clCreateBuffer(self->context->handle, CL_MEM_READ_WRITE, size, NULL, &status);
  buffer->size = gst_cl_check(status, &self->batch.error, "allocating %zu bytes for %s", size, name)
                     ? size
                     : 0;
  return buffer;
}

static const GstClFrame *find_frame(GstClQueue *self, const gchar *name, GstClFormat format) {
  GstClFrame *frame = find_or_add(self->frames, name, sizeof *frame);
  frame->format = format;
  if (!frame->mem && !self->batch.error)
    gst_cl_frame_init(frame, self->context, &format, &self->batch.error);
  return frame;
}

const GstClFrame *gst_cl_queue_frame(GstClQueue *self, const gchar *name) {
  return find_frame(self, name, self->format);
}

const GstClFrame *gst_cl_queue_placeholder(GstClQueue *self) {
  return find_frame(self, "", (GstClFormat){1, 1, self->format.bits, self->format.storage});
}

void gst_cl_queue_clear(GstClQueue *self, const GstClBuffer *buffer, gsize size) {
  gst_cl_batch_add(&self->batch,
                   &(GstClCommand){GST_CL_CLEAR, "clear", .range = {buffer->mem, size}});
}

void gst_cl_queue_write(GstClQueue *self, const GstClBuffer *buffer, gconstpointer data,
                        gsize size) {
  gst_cl_batch_issue(&self->batch);
  if (!self->batch.error)
    gst_cl_check(
        clEnqueueWriteBuffer(self->handle, buffer->mem, CL_TRUE, 0, size, data, 0, NULL, NULL),
        &self->batch.error, "writing %zu bytes to the device", size);
}

gpointer gst_cl_queue_read(GstClQueue *self, GstClBuffer *buffer, gsize size) {
  if (!self->batch.error && buffer->copy.size < size) {
    gst_cl_host_block_clear(&buffer->copy);
    gst_cl_host_block_init(&buffer->copy, self->context, self->handle, buffer->size,
                           &self->batch.error);
  }
  gst_cl_batch_add(&self->batch, &(GstClCommand){GST_CL_READ, "read",
                                                 .range = {buffer->mem, size, buffer->copy.data}});
  return buffer->copy.data;
}

void gst_cl_queue_transfer(GstClQueue *self, const GstClFrame *frame, GstClDirection direction,
                           gpointer pixels, gsize stride) {
  gst_cl_batch_add(&self->batch, &(GstClCommand){GST_CL_TRANSFER,
                                                 direction == GST_CL_UPLOAD ? "upload" : "download",
                                                 .transfer = {*frame, direction, pixels, stride}});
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
  return gst_cl_check(status, &queue->batch.error, "creating kernel \"%s\"", name) ? kernel : NULL;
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

  g_set_error(&queue->batch.error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
              "Kernel \"%s\" needs %zu bytes of local memory, but \"%s\" has %zu. Use another "
              "device.",
              name, (gsize)kernel->own_local_bytes + bytes / MAX(group_size, 1), device->name,
              (gsize)device->local_memory);
  return 0;
}

void gst_cl_launch_array(GstClProgram *program, const gchar *name, GstClGrid grid,
                         const GstClArg *args) {
  GstClQueue *queue = program->queue;
  const Kernel *kernel = queue->batch.error ? NULL : find_kernel(program, name);
  if (!kernel || grid.x == 0 || grid.y == 0)
    return;

  const gsize divisor = local_divisor(queue, kernel, name, grid.group_size, args);
  if (!divisor)
    return;
  grid.group_size /= divisor;
  GstClCommand command = {GST_CL_LAUNCH, name, .launch = {kernel->handle}};
  GstClLaunch *launch = &command.launch;
  for (; args->size; args++, launch->count++) {
    g_assert(launch->count < GST_CL_MAX_ARGS);
    launch->args[launch->count].size = args->value ? args->size : args->size / divisor;
    launch->args[launch->count].local = !args->value;
    if (args->value)
      memcpy(launch->args[launch->count].value, args->value, args->size);
  }

  const gsize *max_items = queue->context->device.max_items;
  const gsize limit = queue->serial ? 1 : kernel->max_group_size;
  gsize *group = launch->group;
  group[0] = MIN(grid.group_size ? grid.group_size : 32, MIN(limit, max_items[0]));
  group[1] = grid.group_size ? 1 : MIN(4, MIN(limit / group[0], max_items[1]));
  launch->items[0] = (grid.group_size ? grid.x : gst_cl_div_up(grid.x, group[0])) * group[0];
  launch->items[1] = gst_cl_div_up(grid.y, group[1]) * group[1];
  gst_cl_batch_add(&queue->batch, &command);
}

gboolean gst_cl_queue_wait(GstClQueue *self, GError **error) {
  return gst_cl_batch_wait(&self->batch, error);
}
