/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/launch.h"

#include <string.h>

#include "cl/program.h"

/* The usual work-group of a grid of items. */
#define GROUP_WIDTH 32
#define GROUP_HEIGHT 4

struct GstClProgram {
  GstClQueue *queue;
  cl_program handle;
  gboolean owns_handle;
  GHashTable *kernels; /* a cl_kernel holds its arguments, so each queue needs its own */
  GstClProgram *copies[GST_CL_MAX_SLOTS];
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

void gst_cl_program_free(GstClProgram *program) {
  for (guint slot = 0; slot < GST_CL_MAX_SLOTS; slot++)
    g_clear_pointer(&program->copies[slot], gst_cl_program_free);
  g_clear_pointer(&program->kernels, g_hash_table_unref);
  if (program->owns_handle && program->handle)
    clReleaseProgram(program->handle);
  g_free(program);
}

/* The table is made when it is first needed, and a new entry is zeroed. */
static gpointer find_or_add(GHashTable **table, const gchar *name, gsize size,
                            GDestroyNotify free_entry) {
  if (!*table)
    *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
  gpointer entry = g_hash_table_lookup(*table, name);
  if (!entry) {
    entry = g_malloc0(size);
    g_hash_table_insert(*table, g_strdup(name), entry);
  }
  return entry;
}

static void build(GstClProgram *program, const gchar *file, const GstClFormat *format,
                  const gchar *options, const gchar *text) {
  GstClQueue *queue = program->queue;
  if (*gst_cl_queue_error(queue))
    return;
  const GstClTiling *tiling = &queue->tiling;
  const gboolean images = queue->storage == GST_CL_STORAGE_IMAGE;
  g_autofree gchar *all =
      g_strdup_printf("-DIMAGES=%d -DBITS=%d -DSERIAL=%d -DSPAN=%d -DROWS=%d %s %s", images,
                      format->bits, tiling->serial, tiling->span, tiling->rows,
                      images ? queue->context->image_options : "", options ? options : "");
  program->handle =
      gst_cl_build_program(queue->context, file, all, text, gst_cl_queue_error(queue));
}

GstClProgram *gst_cl_program(GstClQueue *queue, const gchar *file, const GstClFormat *format,
                             const gchar *options) {
  const gchar depth[] = {(gchar)format->bits, 0};
  g_autofree gchar *key = g_strconcat(file, depth, options, NULL);
  GstClProgram *program =
      find_or_add(&queue->programs, key, sizeof *program, (GDestroyNotify)gst_cl_program_free);
  program->queue = queue;
  if (!program->handle)
    build(program, file, format, options, NULL);
  return program;
}

GstClProgram *gst_cl_program_new(GstClQueue *queue, const gchar *file, const GstClFormat *format,
                                 const gchar *options, const gchar *text) {
  GstClProgram *program = g_new(GstClProgram, 1);
  *program = (GstClProgram){queue, .owns_handle = TRUE};
  build(program, file, format, options, text);
  return program;
}

static const Kernel *find_kernel(GstClProgram *program, const gchar *name) {
  cl_device_id device = program->queue->context->device.id;
  Kernel *kernel = find_or_add(&program->kernels, name, sizeof *kernel, free_kernel);
  if (kernel->max_group_size)
    return kernel;

  cl_int status = CL_SUCCESS;
  if (!kernel->handle)
    kernel->handle = clCreateKernel(program->handle, name, &status);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                      sizeof(cl_ulong), &kernel->own_local_bytes, NULL);
  /* NVIDIA's compiler refuses what does not fit, and may allow more than the device reports. */
  const GstClDevice *described = &program->queue->context->device;
  if (kernel->own_local_bytes > described->local_memory && described->nvidia_generation)
    kernel->own_local_bytes = described->local_memory;
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                                      sizeof(gsize), &kernel->max_group_size, NULL);
  return gst_cl_check(status, gst_cl_queue_error(program->queue), "creating kernel \"%s\"", name)
             ? kernel
             : NULL;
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

  g_set_error(gst_cl_queue_error(queue), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
              "Kernel \"%s\" needs %zu bytes of local memory, but \"%s\" has %zu. Use another "
              "device.",
              name, (gsize)kernel->own_local_bytes + bytes / MAX(group_size, 1), device->name,
              (gsize)device->local_memory);
  return 0;
}

static void copy_arguments(GstClLaunch *launch, const GstClArg *args, gsize divisor) {
  for (gsize used = 0; args->size; args++, launch->count++) {
    g_assert(launch->count < GST_CL_MAX_ARGS);
    launch->sizes[launch->count] = args->value ? args->size : args->size / divisor;
    launch->local |= (guint64)!args->value << launch->count;
    if (args->value) {
      g_assert(used + args->size <= GST_CL_MAX_ARG_BYTES);
      memcpy(launch->values + used, args->value, args->size);
      used += GST_ROUND_UP_8(args->size);
    }
  }
}

static gboolean takes_images(const GstClQueue *queue, const GstClArg *args) {
  while (args->size && !args->is_plane)
    args++;
  return args->is_plane && queue->storage == GST_CL_STORAGE_IMAGE;
}

/* NVIDIA's driver takes twice as long for a launch whose images are not those of the kernel's last
 * launch in that program, whichever cl_kernel it was. A slot's images seldom change, so each slot
 * launches from a program of its own. All are made at once, so that no later frame has to. */
static const Kernel *find_kernel_for_slot(GstClProgram *program, const gchar *name) {
  GstClQueue *queue = program->queue;
  GError **error = gst_cl_queue_error(queue);
  const Kernel *kernels[GST_CL_MAX_SLOTS] = {NULL};
  for (guint slot = 0; slot < queue->n_slots; slot++) {
    if (!program->copies[slot]) {
      cl_program handle = gst_cl_copy_program(queue->context, program->handle, error);
      if (!handle)
        return NULL;
      program->copies[slot] = g_new(GstClProgram, 1);
      *program->copies[slot] = (GstClProgram){queue, handle, .owns_handle = TRUE};
    }
    if (!(kernels[slot] = find_kernel(program->copies[slot], name)))
      return NULL;
  }
  return kernels[queue->slot];
}

void gst_cl_launch_array(GstClProgram *program, const gchar *name, GstClGrid grid,
                         const GstClArg *args) {
  GstClQueue *queue = program->queue;
  if (*gst_cl_queue_error(queue))
    return;
  const Kernel *kernel = queue->context->device.nvidia_generation && takes_images(queue, args)
                             ? find_kernel_for_slot(program, name)
                             : find_kernel(program, name);
  if (!kernel || grid.x == 0 || grid.y == 0)
    return;

  const gsize divisor = local_divisor(queue, kernel, name, grid.group_size, args);
  if (!divisor)
    return;
  grid.group_size /= divisor;
  GstClCommand command = {GST_CL_LAUNCH, name, .launch = {kernel->handle}};
  GstClLaunch *launch = &command.launch;
  copy_arguments(launch, args, divisor);

  const gsize *max_items = queue->context->device.max_items;
  const gsize limit = queue->tiling.serial ? 1 : kernel->max_group_size;
  gsize *group = launch->group;
  group[0] = MIN(grid.group_size ? grid.group_size : GROUP_WIDTH, MIN(limit, max_items[0]));
  group[1] = grid.group_size ? 1 : MIN(GROUP_HEIGHT, MIN(limit / group[0], max_items[1]));
  launch->items[0] = (grid.group_size ? grid.x : gst_cl_div_up(grid.x, group[0])) * group[0];
  launch->items[1] = gst_cl_div_up(grid.y, group[1]) * group[1];
  gst_cl_queue_add(queue, &command);
}
