/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/capture.h"

#include <gst/video/video.h>

#include "inputs/warmpool.h"
#include "sources/capturetime.h"

void capture_set_allocator(Capture *self, GstAllocator *allocator) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->is_allocator_new |=
      gst_object_replace((GstObject **)&self->allocator, (GstObject *)allocator);
}

void capture_propose_allocation(Capture *self, GstQuery *query) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  GstCaps *caps = NULL;
  GstVideoInfo info;
  gst_query_parse_allocation(query, &caps, NULL);
  if (!self->allocator || !caps || !gst_video_info_from_caps(&info, caps) || info.size == 0)
    return;
  g_autoptr(GstBufferPool) pool = warm_pool_new(caps, info.size, self->allocator);
  gst_query_add_allocation_pool(query, pool, info.size, 0, 0);
  gst_query_add_allocation_param(query, self->allocator, NULL);
}

/* A camera has few buffers, and may fill one again while it is still being read. */
static gboolean can_be_kept(Capture *self, GstBuffer *frame) {
  if (frame->pool && gst_object_replace((GstObject **)&self->known_pool, GST_OBJECT(frame->pool))) {
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(frame->pool);
    guint most = 0;
    gst_buffer_pool_config_get_params(config, NULL, NULL, NULL, &most);
    const GType type = G_OBJECT_TYPE(frame->pool);
    self->is_unlimited =
        most == 0 && (type == GST_TYPE_BUFFER_POOL || type == GST_TYPE_VIDEO_BUFFER_POOL ||
                      type == warm_pool_get_type());
  }
  return frame->pool && self->is_unlimited;
}

static void drop_copies(Capture *self) {
  if (self->copies)
    gst_buffer_pool_set_active(self->copies, FALSE);
  gst_clear_object(&self->copies);
}

/* From a pool, since fresh memory costs more than the copy does. */
static GstBuffer *copy_frame(Capture *self, GstBuffer *frame) {
  const gsize size = gst_buffer_get_size(frame);
  if (!self->copies || size != self->size) {
    drop_copies(self);
    self->size = size;
    g_mutex_lock(&self->lock);
    self->copies = warm_pool_new(NULL, size, self->allocator);
    g_mutex_unlock(&self->lock);
    gst_buffer_pool_set_active(self->copies, TRUE);
  }
  GstBuffer *copy = NULL;
  GstMapInfo map;
  if (size == 0 || gst_buffer_pool_acquire_buffer(self->copies, &copy, NULL) != GST_FLOW_OK)
    return gst_buffer_copy_deep(frame);
  if (!gst_buffer_map(copy, &map, GST_MAP_WRITE)) {
    gst_buffer_unref(copy);
    return gst_buffer_copy_deep(frame);
  }
  gst_buffer_extract(frame, 0, map.data, size);
  gst_buffer_unmap(copy, &map);
  gst_buffer_copy_into(copy, frame, GST_BUFFER_COPY_METADATA, 0, -1);
  return copy;
}

GstBuffer *capture_take(Capture *self, GstBuffer *frame, GstBaseSink *sink, gboolean is_live) {
  const gint64 captured =
      is_live ? gst_cl_capture_time_from_pts(frame, sink->sinkpad) : g_get_monotonic_time();
  const gboolean is_kept = can_be_kept(self, frame);
  g_mutex_lock(&self->lock);
  const gboolean has_new_allocator = self->is_allocator_new;
  self->is_allocator_new = FALSE;
  g_mutex_unlock(&self->lock);
  if (has_new_allocator)
    drop_copies(self);
  /* Only a source with ordinary buffers is asked to change them: a camera would start again. */
  if (has_new_allocator && is_kept)
    gst_pad_push_event(sink->sinkpad, gst_event_new_reconfigure());
  if (!is_kept) {
    g_autoptr(GstBuffer) original = frame;
    frame = copy_frame(self, original);
  }
  frame = gst_buffer_make_writable(frame);
  gst_cl_capture_set_time(frame, captured);
  return frame;
}

void capture_clear(Capture *self) {
  drop_copies(self);
  gst_clear_object(&self->known_pool);
}
