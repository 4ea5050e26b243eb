/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/memory/memory.h"

#include <string.h>

#include "cl/dispatcher.h"
#include "cl/memory/buffer.h"

#define MEMORY_TYPE "ClMemory"

/* After this many frames in a row were mapped, the next one is expected to be. */
#define HABIT 4

G_DECLARE_FINAL_TYPE(GstClAllocator, gst_cl_allocator, GST, CL_ALLOCATOR, GstAllocator)

struct _GstClAllocator {
  GstAllocator parent;
  GstClContext *context;
  GstClFormat format;
  cl_command_queue queue; /* for downloads, which then overlap the element's next upload */
  GMutex queue_lock;
  gint mapped_in_a_row;  /* atomic */
  gint mapped_by_writer; /* atomic: the last was mapped in the thread that had overwritten it */
  GWeakRef owner;
  GAsyncQueue *spare;
};

typedef struct {
  GstMemory parent;
  GMutex lock;
  GstClHostBlock host;
  GstClFrame frame;
  gboolean host_stale, device_current;
  gboolean unread; /* since it was last overwritten */
  GThread *writer;
} Memory;

G_DEFINE_TYPE(GstClAllocator, gst_cl_allocator, GST_TYPE_ALLOCATOR)

static GstClAllocator *allocator_of(const Memory *memory) {
  return GST_CL_ALLOCATOR(memory->parent.allocator);
}

/* Whoever maps can only learn that it failed, so the cause goes to the bus. */
static void report(GstClAllocator *self, const GError *error) {
  g_autoptr(GstElement) owner = g_weak_ref_get(&self->owner);
  if (owner)
    gst_cl_post_error(owner, error);
}

static gboolean ensure_host(Memory *memory, GError **error) {
  GstClAllocator *self = allocator_of(memory);
  return memory->host.data ||
         gst_cl_host_block_init(&memory->host, self->context, memory->parent.maxsize, error);
}

static gboolean ensure_device(Memory *memory, GError **error) {
  GstClAllocator *self = allocator_of(memory);
  if (memory->frame.planes[0])
    return TRUE;
  if (!gst_cl_format_in_place(&self->format, self->context))
    return gst_cl_frame_init(&memory->frame, self->context, &self->format, error);
  return ensure_host(memory, error) &&
         gst_cl_frame_init_in_place(&memory->frame, self->context, &self->format, memory->host.data,
                                    gst_cl_format_stride(&self->format), CL_MEM_READ_WRITE, error);
}

void gst_cl_memory_arrived(GstMemory *base) {
  Memory *memory = (Memory *)base;
  if (!memory->frame.in_place)
    gst_cl_context_count_transfer(allocator_of(memory)->context, GST_CL_DOWNLOAD);
  memory->host_stale = FALSE;
}

static gboolean download(Memory *memory, GError **error) {
  GstClAllocator *self = allocator_of(memory);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->queue_lock);
  if (!self->queue && !(self->queue = gst_cl_context_new_queue(self->context, error)))
    return FALSE;

  GstClBatch batch;
  gst_cl_batch_init(&batch, self->context, self->queue);
  gst_cl_batch_add(&batch, &(GstClCommand){GST_CL_TRANSFER, "download",
                                           .transfer = {memory->frame, GST_CL_DOWNLOAD,
                                                        memory->host.data, memory->frame.pitch}});
  gst_cl_batch_start(&batch);
  const gboolean arrived = gst_cl_batch_await(&batch, error);
  gst_cl_batch_clear(&batch);
  if (arrived)
    gst_cl_memory_arrived(&memory->parent);
  return arrived;
}

static gpointer map(GstMemory *base, gsize size, GstMapFlags flags) {
  Memory *memory = (Memory *)(base->parent ? base->parent : base);
  g_autoptr(GError) error = NULL;

  g_mutex_lock(&memory->lock);
  gboolean ready = ensure_host(memory, &error) && (!memory->host_stale || download(memory, &error));
  if (memory->unread && g_atomic_int_get(&allocator_of(memory)->mapped_in_a_row) < HABIT)
    g_atomic_int_inc(&allocator_of(memory)->mapped_in_a_row);
  if (memory->unread)
    g_atomic_int_set(&allocator_of(memory)->mapped_by_writer, memory->writer == g_thread_self());
  memory->unread = FALSE;
  if (ready && (flags & GST_MAP_WRITE))
    memory->device_current = FALSE;
  g_mutex_unlock(&memory->lock);

  if (!ready)
    report(allocator_of(memory), error);
  return ready ? memory->host.data : NULL;
}

static void unmap(GstMemory *memory) {
}

/* A part of a memory is a bare GstMemory that maps through its parent. */
static GstMemory *share(GstMemory *base, gssize offset, gssize size) {
  GstMemory *part = g_new(GstMemory, 1);
  gst_memory_init(part, GST_MEMORY_FLAG_READONLY, base->allocator,
                  base->parent ? base->parent : base, base->maxsize, base->align,
                  base->offset + offset, size < 0 ? base->size - offset : (gsize)size);
  return part;
}

static void destroy(gpointer data) {
  Memory *memory = data;
  gst_cl_frame_clear(&memory->frame);
  gst_cl_host_block_clear(&memory->host);
  g_mutex_clear(&memory->lock);
  g_free(memory);
}

static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
  GstClAllocator *self = GST_CL_ALLOCATOR(allocator);
  const gsize whole = params->prefix + size + params->padding;

  Memory *memory = g_async_queue_try_pop(self->spare);
  if (memory && memory->parent.maxsize != whole)
    g_clear_pointer(&memory, destroy);
  if (!memory) {
    memory = g_new0(Memory, 1);
    g_mutex_init(&memory->lock);
  }
  gst_memory_init(&memory->parent, 0, allocator, NULL, whole, params->align, params->prefix, size);
  memory->host_stale = memory->device_current = FALSE;

  /* Some sources carry on after a failed map, but none after a failed allocation. */
  g_autoptr(GError) error = NULL;
  if (self->format.width == 0 && !ensure_host(memory, &error)) {
    report(self, error);
    gst_memory_unref(&memory->parent);
    return NULL;
  }
  return &memory->parent;
}

static void recycle(GstAllocator *allocator, GstMemory *memory) {
  if (memory->parent)
    g_free(memory);
  else
    g_async_queue_push(GST_CL_ALLOCATOR(allocator)->spare, memory);
}

static void finalize(GObject *object) {
  GstClAllocator *self = GST_CL_ALLOCATOR(object);
  g_async_queue_unref(self->spare);
  if (self->queue)
    clReleaseCommandQueue(self->queue);
  g_mutex_clear(&self->queue_lock);
  gst_object_unref(self->context);
  g_weak_ref_clear(&self->owner);
  G_OBJECT_CLASS(gst_cl_allocator_parent_class)->finalize(object);
}

static void gst_cl_allocator_init(GstClAllocator *self) {
  GstAllocator *allocator = GST_ALLOCATOR(self);
  allocator->mem_type = MEMORY_TYPE;
  allocator->mem_map = map;
  allocator->mem_unmap = unmap;
  allocator->mem_share = share;
  /* Copies of our memories are then plain system memory. */
  GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
  g_mutex_init(&self->queue_lock);
  self->spare = g_async_queue_new_full(destroy);
}

static void gst_cl_allocator_class_init(GstClAllocatorClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
  GST_ALLOCATOR_CLASS(klass)->free = recycle;
}

GstAllocator *gst_cl_allocator_new(GstClContext *context, const GstClFormat *format,
                                   GstElement *owner) {
  GstClAllocator *self = gst_object_ref_sink(g_object_new(gst_cl_allocator_get_type(), NULL));
  self->context = gst_object_ref(context);
  if (format)
    self->format = *format;
  g_weak_ref_init(&self->owner, owner);
  return GST_ALLOCATOR(self);
}

const GstClFrame *gst_cl_memory_overwrite(GstMemory *base, GError **error) {
  Memory *memory = (Memory *)base;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory->lock);
  if (!ensure_device(memory, error))
    return NULL;
  if (memory->unread)
    g_atomic_int_set(&allocator_of(memory)->mapped_in_a_row, 0);
  memory->host_stale = memory->device_current = memory->unread = TRUE;
  memory->writer = g_thread_self();
  return &memory->frame;
}

gboolean gst_cl_memory_read_ahead(GstMemory *base, GstClQueue *queue) {
  Memory *memory = (Memory *)base;
  GstClAllocator *self = allocator_of(memory);
  /* Another thread's download overlaps the next frame's upload, which one in this queue would not.
   */
  const gboolean gains =
      queue->n_slots > 1 || memory->frame.in_place || g_atomic_int_get(&self->mapped_by_writer);
  if (!gains || !memory->host.data || g_atomic_int_get(&self->mapped_in_a_row) < HABIT)
    return FALSE;
  gst_cl_queue_transfer_own(queue, &memory->frame, GST_CL_DOWNLOAD, memory->host.data,
                            memory->frame.pitch);
  return TRUE;
}

const GstClFrame *gst_cl_memory_peek(GstMemory *base, GstClContext **context) {
  if (!GST_IS_CL_ALLOCATOR(base->allocator) || base->parent || base->size != base->maxsize)
    return NULL;

  Memory *memory = (Memory *)base;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory->lock);
  if (context)
    *context = allocator_of(memory)->context;
  return memory->device_current ? &memory->frame : NULL;
}
