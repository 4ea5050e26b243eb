/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/negotiation.h"

#include "base/runner.h"
#include "cl/memory/pool.h"

#define GST_CAT_DEFAULT gst_cl_debug

static GstBaseTransformClass *parent_class;

static gint enum_or_zero(GstClFilter *self, const gchar *name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(self), name)
             ? gst_cl_transform_get_enum((GstClTransform *)self, name)
             : 0;
}

static GstClOutput wanted_output(GstClFilter *self) {
  const GstClFilterClass *klass = gst_cl_filter_class_of(self);
  return klass->classify_output ? klass->classify_output(enum_or_zero(self, "output"))
                                : GST_CL_OUTPUT_INPUT;
}

static gboolean wants_colour(GstClFilter *self) {
  const gint channel = enum_or_zero(self, "channel");
  if (channel != GST_CL_CHANNEL_AUTO)
    return channel != GST_CL_CHANNEL_LUMA;
  g_autofree gchar *color = NULL;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(self), "color"))
    g_object_get(self, "color", &color, NULL);
  return (color && *color) || g_atomic_int_get(&self->auto_wants_colour) ||
         gst_cl_filter_class_of(self)->colour_use == GST_CL_COLOUR_IF_ANY;
}

/* The caps of an element that makes frames of another size lose the order that downstream gave. */
static gboolean cuts_for_colour(GstClFilter *self) {
  if (!gst_cl_filter_class_of(self)->output_size)
    return FALSE;
  g_autoptr(GstCaps) wanted = gst_pad_peer_query_caps(GST_BASE_TRANSFORM_SRC_PAD(self), NULL);
  if (gst_caps_is_any(wanted) || gst_caps_is_empty(wanted))
    return FALSE;
  g_autoptr(GstCaps) first = gst_caps_fixate(gst_caps_copy_nth(wanted, 0));
  const gchar *format = gst_structure_get_string(gst_caps_get_structure(first, 0), "format");
  return format && !g_str_has_prefix(format, "GRAY");
}

/* GstBaseTransform puts downstream's choice first, so the order can only be changed afterwards. For
 * the same reason, the elements in front of this one pass the new order on to the source. */
void gst_cl_filter_order_caps(GstClFilter *self, GstQuery *query) {
  GstCaps *caps = NULL;
  gst_query_parse_caps_result(query, &caps);
  const gboolean colour = wants_colour(self) || cuts_for_colour(self);
  g_autoptr(GstCaps) ordered = colour ? gst_cl_caps_colour_first(caps) : gst_caps_ref(caps);
  gst_query_set_caps_result(query, ordered);
  GST_DEBUG_OBJECT(self, "offers to take%s %" GST_PTR_FORMAT, colour ? ", with colour first," : "",
                   ordered);
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter) {
  GstClFilter *self = (GstClFilter *)base;
  const GstClFilterClass *klass = gst_cl_filter_class_of(self);
  static GstStaticCaps formats = GST_STATIC_CAPS(GST_CL_COLOUR_CAPS);
  g_autoptr(GstCaps) accepted = gst_static_caps_get(&formats);
  g_autoptr(GstCaps) other = gst_cl_transform_caps(wanted_output(self), accepted, direction, caps);
  if (klass->output_size) {
    gint width = 0;
    gint height = 0;
    const gboolean known = direction == GST_PAD_SINK && klass->output_size(self, &width, &height);
    gst_cl_caps_set_size(other = gst_caps_make_writable(other), known ? width : 0, height);
  }
  return filter ? gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer(&other);
}

static gboolean prepare_output(GstClFilter *self, const GstCaps *caps, GError **error) {
  gst_clear_object(&self->out_allocator);
  GstVideoInfo *info = &self->out_info;
  if (self->output == GST_CL_OUTPUT_INPUT)
    return TRUE;
  if (!caps || !gst_video_info_from_caps(info, caps))
    gst_video_info_set_format(info, gst_cl_grey_output(self->output, self->info.finfo->bits),
                              self->info.width, self->info.height);

  GstClFormat format = gst_cl_luma_format(info, self->queue->storage);
  if (!gst_cl_format_choose_storage(&format, self->context, error))
    return FALSE;
  if (!GST_VIDEO_INFO_IS_GRAY(info))
    format = gst_cl_raw_format(info);
  self->out_allocator = gst_cl_allocator_new(self->context, &format, GST_ELEMENT(self));
  return TRUE;
}

gboolean gst_cl_filter_adopt_caps(GstClFilter *self, const GstCaps *in, const GstCaps *out,
                                  GError **error) {
  if (in && !gst_cl_parse_caps(in, &self->info, &self->mosaic))
    return gst_cl_bad_setting(error, "The caps describe no video frame.");
  self->output = wanted_output(self);
  gst_base_transform_set_in_place(GST_BASE_TRANSFORM(self), self->output == GST_CL_OUTPUT_INPUT);

  GstClFormat format = gst_cl_luma_format(&self->info, self->wanted_storage);
  if (gst_cl_format_choose_storage(&format, self->context, error) &&
      gst_cl_runner_open(self->runner, &format, error) && prepare_output(self, out, error) &&
      gst_cl_runner_configure(self->runner, error))
    return TRUE;
  gst_cl_runner_close(self->runner);
  return FALSE;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  GstClFilter *self = (GstClFilter *)base;
  g_autoptr(GError) error = NULL;
  GST_INFO_OBJECT(self, "takes %" GST_PTR_FORMAT " and gives %" GST_PTR_FORMAT, in, out);
  gst_cl_runner_drain(self->runner, FALSE);
  if (!gst_cl_filter_adopt_caps(self, in, out, &error))
    gst_cl_post_error(self, error);
  return error == NULL;
}

/* The parent class calls set_caps() only if the caps change too. */
void gst_cl_filter_follow_output(GstClFilter *self) {
  if (!self->queue || self->output == wanted_output(self))
    return;
  GST_DEBUG_OBJECT(self, "negotiates again, for another kind of output");
  set_caps(GST_BASE_TRANSFORM(self), NULL, NULL);
  gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(self));
  gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(self));
}

/* `decided` is NULL when the input goes on: what downstream accepts then holds for upstream too. */
static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query) {
  GstClFilter *self = (GstClFilter *)base;
  guint index;
  if (decided)
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  else
    parent_class->propose_allocation(base, NULL, query);
  while (gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta(query, index);

  GST_OBJECT_LOCK(self);
  g_autoptr(GstAllocator) allocator =
      self->in_allocator ? gst_object_ref(self->in_allocator) : NULL;
  const guint slots = self->queue ? self->queue->n_slots : 1;
  GST_OBJECT_UNLOCK(self);

  GstCaps *caps = NULL;
  GstVideoInfo info;
  GstClMosaic mosaic;
  gst_query_parse_allocation(query, &caps, NULL);
  GST_DEBUG_OBJECT(self, "offers upstream a pool of pinned memory");
  return allocator && caps && gst_cl_parse_caps(caps, &info, &mosaic) &&
         gst_cl_offer_pool(query, allocator, info.size, slots - 1);
}

static gboolean decide_allocation(GstBaseTransform *base, GstQuery *query) {
  GstClFilter *self = (GstClFilter *)base;
  GST_DEBUG_OBJECT(self, "takes its output frames from a pool on the device");
  return self->out_allocator &&
         gst_cl_offer_pool(query, self->out_allocator, self->out_info.size, 0) &&
         parent_class->decide_allocation(base, query);
}

/* Pixels stay where they were, so every meta still holds. Those that describe the input's memory
 * never get here. An element that moves pixels sees to its own metas. */
static gboolean transform_meta(GstBaseTransform *base, GstBuffer *out, GstMeta *meta,
                               GstBuffer *in) {
  return gst_cl_filter_class_of(base)->output_size == NULL;
}

void gst_cl_negotiation_class_init(GstBaseTransformClass *klass, GstBaseTransformClass *parent) {
  parent_class = parent;
  gst_cl_transform_class_add_pads(klass, GST_CL_COLOUR_CAPS, GST_CL_COLOUR_CAPS);
  klass->transform_caps = transform_caps;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->decide_allocation = decide_allocation;
  klass->transform_meta = transform_meta;
}
