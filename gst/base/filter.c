/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter.h"

#include "cl/memory/hostframe.h"
#include "cl/sharing.h"

#define GST_CAT_DEFAULT gst_cl_debug

/* Settings use their fields' offsets as ids, which are all larger. */
enum { PROP_DEVICE_NAME = 1, PROP_ACTIVE_STORAGE };

G_DEFINE_ABSTRACT_TYPE(GstClFilter, gst_cl_filter, GST_TYPE_CL_ANALYSER)

G_DEFINE_ENUM_TYPE(GstClStorage, gst_cl_storage,
                   {GST_CL_STORAGE_AUTO, "Images on a GPU, else buffers", "auto"},
                   {GST_CL_STORAGE_IMAGE, "CL_R image2d objects", "image"},
                   {GST_CL_STORAGE_BUFFER, "Buffer objects", "buffer"})

static const GstClFilterClass *class_of(gconstpointer self) {
  return (const GstClFilterClass *)G_OBJECT_GET_CLASS(self);
}

static GstBaseTransformClass *parent_class(void) {
  return gst_cl_filter_parent_class;
}

/* Starting and stopping */

static gboolean resolve_storage(GstClFilter *self, GError **error) {
  const gchar *name = g_getenv("GST_CL_STORAGE");
  self->wanted_storage = self->storage;
  if (self->storage != GST_CL_STORAGE_AUTO || !name || !*name)
    return TRUE;

  const GEnumValue *value =
      g_enum_get_value_by_nick(g_type_class_peek(gst_cl_storage_get_type()), name);
  if (!value)
    return gst_cl_bad_setting(error, "GST_CL_STORAGE is \"%s\". Use auto, image or buffer.", name);
  self->wanted_storage = value->value;
  return TRUE;
}

static const gchar *device_selector(const GstClFilter *self) {
  if (self->device && !g_str_equal(self->device, "auto"))
    return self->device;
  const gchar *selector = g_getenv("GST_CL_DEVICE");
  return selector && *selector ? selector : "auto";
}

static gboolean start(GstBaseTransform *base) {
  GstClFilter *self = (GstClFilter *)base;
  g_autoptr(GError) error = NULL;
  GstClContext *context = NULL;
  if (!resolve_storage(self, &error) ||
      !(context = gst_cl_find_context(GST_ELEMENT(self), device_selector(self), &error))) {
    gst_cl_post_error(self, error);
    return FALSE;
  }

  GST_OBJECT_LOCK(self);
  gst_object_replace((GstObject **)&self->context, GST_OBJECT(context));
  GST_OBJECT_UNLOCK(self);
  gst_object_unref(context);
  g_object_notify(G_OBJECT(self), "device-name");
  return TRUE;
}

static void release_queue(GstClFilter *self) {
  if (self->queue && class_of(self)->release)
    class_of(self)->release(self);
  g_clear_pointer(&self->uploader, gst_cl_uploader_free);
  gst_clear_object(&self->out_allocator);
  self->configured = FALSE;

  GST_OBJECT_LOCK(self);
  g_autoptr(GstClQueue) queue = g_steal_pointer(&self->queue);
  g_autoptr(GstAllocator) allocator = g_steal_pointer(&self->in_allocator);
  GST_OBJECT_UNLOCK(self);
}

static gboolean stop(GstBaseTransform *base) {
  GstClFilter *self = (GstClFilter *)base;
  release_queue(self);
  GST_OBJECT_LOCK(self);
  g_autoptr(GstClContext) context = g_steal_pointer(&self->context);
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
  return gst_cl_answer_context_query(GST_ELEMENT(base), query) ||
         parent_class()->query(base, direction, query);
}

/* Frames */

/* `out` is `in` when the input goes on. */
static gboolean run_job(GstClFilter *self, GstBuffer *in, GstBuffer *out, gboolean rehearsal,
                        GError **error) {
  const GstClFilterClass *klass = class_of(self);
  GstClJob job = {.queue = self->queue, .buffer = in, .rehearsal = rehearsal};
  job.result = gst_cl_analyser_new_result(self, self->info.width, self->info.height);

  gboolean done =
      (in == out || (job.out = gst_cl_memory_overwrite(gst_buffer_peek_memory(out, 0), error))) &&
      (job.in = gst_cl_uploader_begin(self->uploader, in, &self->info, error)) &&
      klass->process(self, &job, error);
  done = gst_cl_queue_wait(self->queue, done ? error : NULL) && done;
  gst_cl_uploader_end(self->uploader, done && in == out ? in : NULL);
  if (done && !rehearsal && job.result)
    gst_cl_analyser_deliver(self, g_steal_pointer(&job.result), out);
  gst_cl_job_drop_result(&job);
  return done;
}

static gboolean configure(GstClFilter *self, GError **error) {
  if (class_of(self)->configure && !class_of(self)->configure(self, error))
    return FALSE;

  g_autoptr(GstBuffer) blank = gst_buffer_new_wrapped(g_malloc0(self->info.size), self->info.size);
  g_autoptr(GstBuffer) out = NULL;
  GST_BUFFER_FLAG_SET(blank, GST_BUFFER_FLAG_DECODE_ONLY);
  if (self->output != GST_CL_OUTPUT_INPUT) {
    GstVideoInfo info;
    gst_video_info_set_format(&info, gst_cl_output_format(self->output, self->info.finfo->format),
                              self->info.width, self->info.height);
    out = gst_buffer_new_allocate(self->out_allocator, info.size, NULL);
  }
  self->configured = run_job(self, blank, out ? out : blank, TRUE, error);
  return self->configured;
}

static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *in, GstBuffer *out) {
  GstClFilter *self = (GstClFilter *)base;
  if (!self->uploader)
    return GST_FLOW_NOT_NEGOTIATED;

  GError *error = NULL;
  if ((self->configured || configure(self, &error)) && run_job(self, in, out, FALSE, &error))
    return GST_FLOW_OK;

  /* After the driver has failed, nothing that the device holds may judge another frame. */
  if (error->domain == GST_LIBRARY_ERROR)
    release_queue(self);
  return gst_cl_transform_fail(self, error);
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  gst_cl_host_frame_describe_unpadded(&((GstClFilter *)base)->info, buffer);
  return transform(base, buffer, buffer);
}

/* Pixels stay where they were, so every meta still holds. Those that describe the input's memory
 * never get here. */
static gboolean transform_meta(GstBaseTransform *base, GstBuffer *out, GstMeta *meta,
                               GstBuffer *in) {
  return TRUE;
}

/* Negotiation */

static GstClOutput wanted_output(GstClFilter *self) {
  if (!class_of(self)->classify_output)
    return GST_CL_OUTPUT_INPUT;
  return class_of(self)->classify_output(gst_cl_transform_get_enum(&self->parent.parent, "output"));
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter) {
  g_autoptr(GstCaps) other =
      gst_cl_transform_caps(wanted_output((GstClFilter *)base), direction, caps);
  return filter ? gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer(&other);
}

static gboolean create_queue(GstClFilter *self, const GstClFormat *format, GError **error) {
  release_queue(self);
  g_autoptr(GstAllocator) allocator =
      gst_cl_allocator_new(self->context, NULL, GST_ELEMENT(self), error);
  GstClQueue *queue = allocator ? gst_cl_queue_new(self->context, format, error) : NULL;
  if (!queue)
    return FALSE;

  GST_OBJECT_LOCK(self);
  self->queue = queue;
  self->in_allocator = g_steal_pointer(&allocator);
  GST_OBJECT_UNLOCK(self);
  g_object_notify(G_OBJECT(self), "active-storage");
  self->uploader = gst_cl_uploader_new(queue, error);
  return self->uploader != NULL;
}

static gboolean adopt_formats(GstClFilter *self, GError **error) {
  const GstVideoInfo *info = &self->info;
  GstClFormat format = {info->width, info->height, (gint)info->finfo->bits, self->wanted_storage};
  if (!gst_cl_format_choose_storage(&format, self->context, error))
    return FALSE;
  if ((!self->uploader || !gst_cl_format_equal(&format, &self->queue->format)) &&
      !create_queue(self, &format, error))
    return FALSE;

  gst_clear_object(&self->out_allocator);
  if (self->output == GST_CL_OUTPUT_INPUT)
    return TRUE;
  format.bits =
      (gint)gst_video_format_get_info(gst_cl_output_format(self->output, info->finfo->format))
          ->bits;
  self->out_allocator = gst_cl_allocator_new(self->context, &format, GST_ELEMENT(self), error);
  return self->out_allocator != NULL;
}

static gboolean negotiate(GstClFilter *self) {
  g_autoptr(GError) error = NULL;
  self->output = wanted_output(self);
  gst_base_transform_set_in_place(GST_BASE_TRANSFORM(self), self->output == GST_CL_OUTPUT_INPUT);
  if (adopt_formats(self, &error) && configure(self, &error))
    return TRUE;

  release_queue(self);
  gst_cl_post_error(self, error);
  return FALSE;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  GstClFilter *self = (GstClFilter *)base;
  return gst_video_info_from_caps(&self->info, in) && negotiate(self);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClFilter *self = (GstClFilter *)base;
  GST_CL_TRANSFORM_CLASS(parent_class())->setting_applied(base, field, pspec);
  if ((pspec->flags & GST_CL_LIVE) == GST_CL_CONFIGURED)
    self->configured = FALSE;

  /* The parent class calls set_caps() only if the caps change too. */
  if (self->uploader && self->output != wanted_output(self)) {
    negotiate(self);
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(self));
    gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(self));
  }
}

/* `decided` is NULL when the input goes on: what downstream accepts then holds for upstream too. */
static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query) {
  GstClFilter *self = (GstClFilter *)base;
  guint index;
  if (decided)
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  else
    parent_class()->propose_allocation(base, NULL, query);
  while (gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta(query, index);

  GST_OBJECT_LOCK(self);
  g_autoptr(GstAllocator) allocator =
      self->in_allocator ? gst_object_ref(self->in_allocator) : NULL;
  GST_OBJECT_UNLOCK(self);
  return allocator && gst_cl_offer_pool(query, allocator);
}

static gboolean decide_allocation(GstBaseTransform *base, GstQuery *query) {
  GstClFilter *self = (GstClFilter *)base;
  return self->out_allocator && gst_cl_offer_pool(query, self->out_allocator) &&
         parent_class()->decide_allocation(base, query);
}

/* The class */

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  GstClFilter *self = (GstClFilter *)object;
  if (id > PROP_ACTIVE_STORAGE) {
    gst_cl_transform_get_setting(object, id, value, pspec);
    return;
  }

  GST_OBJECT_LOCK(self);
  if (id == PROP_DEVICE_NAME) {
    g_value_set_string(value, self->context ? self->context->device.name : NULL);
  } else {
    GstClFormat format = {1, 1, 8, self->context ? self->wanted_storage : GST_CL_STORAGE_AUTO};
    if (self->context)
      gst_cl_format_choose_storage(&format, self->context, NULL);
    g_value_set_enum(value, (gint)(self->queue ? self->queue->format.storage : format.storage));
  }
  GST_OBJECT_UNLOCK(self);
}

static void gst_cl_filter_init(GstClFilter *self) {
}

static void gst_cl_filter_class_init(GstClFilterClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  const GParamFlags read_only = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  gst_cl_transform_class_add_pads(klass, GST_CL_VIDEO_CAPS(GST_CL_INPUT_FORMATS),
                                  GST_CL_VIDEO_CAPS(GST_CL_INPUT_FORMATS));
  base_class->start = start;
  base_class->stop = stop;
  base_class->query = query;
  base_class->transform_caps = transform_caps;
  base_class->set_caps = set_caps;
  base_class->propose_allocation = propose_allocation;
  base_class->decide_allocation = decide_allocation;
  base_class->transform = transform;
  base_class->transform_ip = transform_ip;
  base_class->transform_meta = transform_meta;
  klass->parent.setting_applied = setting_applied;

  gst_cl_install(
      klass, GstClFilter, device,
      g_param_spec_string("device", "Device",
                          "auto (GST_CL_DEVICE if that is set; else a GPU, an "
                          "accelerator or the CPU), gpu, cpu, an index, or part of a name",
                          "auto", GST_CL_AT_START));
  gst_cl_install(klass, GstClFilter, storage,
                 g_param_spec_enum("storage", "Storage",
                                   "How frames are kept on the device; auto follows GST_CL_STORAGE "
                                   "if that is set",
                                   gst_cl_storage_get_type(), GST_CL_STORAGE_AUTO,
                                   GST_CL_AT_START));
  object_class->get_property = get_property;
  g_object_class_install_property(object_class, PROP_DEVICE_NAME,
                                  g_param_spec_string("device-name", "Device name",
                                                      "The device in use, from PAUSED on", NULL,
                                                      read_only));
  g_object_class_install_property(
      object_class, PROP_ACTIVE_STORAGE,
      g_param_spec_enum("active-storage", "Active storage", "The storage in use, from PAUSED on",
                        gst_cl_storage_get_type(), GST_CL_STORAGE_AUTO, read_only));
}
