/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sources/damage.h"

#include "files/picture.h"

/* By name, since the command and the plugin each have a copy of this code. */
#define WATCH g_quark_from_static_string("gst-cl-damage-watch")

/* A parser may put the mark of a loss on the frame before the one that has it. */
#define FRAMES_NEAR_A_LOSS 2

/* Decoders copy such a meta from a frame to its picture, so it can carry a keyframe's number. */
static GstStaticCaps keyframe_number = GST_STATIC_CAPS("timestamp/x-clinspect-keyframe");

/* videorate does so too. It does not flag every repeat. */
static GstStaticCaps frame_number = GST_STATIC_CAPS("timestamp/x-clinspect-frame");

typedef struct {
  GMutex lock;
  gboolean is_jpeg, is_timed, has_begun;
  guint64 frames_in;
  guint64 last_out;    /* of a videorate: the number of the frame that it sent last */
  GThread *jpeg_check; /* reads the last frame's codes while the decoder does */

  /* Later frames are predicted from a damaged one, so damage lasts until a sound keyframe. */
  gboolean is_damaged;
  guint distrusted; /* so many more frames cannot be that keyframe */
  guint64 keyframe; /* the number of the first such one that has gone in, else 0 */
} Watch;

static void begin_damage(Watch *self, guint distrusted) {
  self->is_damaged = TRUE;
  self->distrusted = MAX(self->distrusted, distrusted);
  self->keyframe = 0;
}

/* Takes a buffer, and returns whether it is damaged. */
static gpointer check_jpeg(gpointer data) {
  g_autoptr(GstBuffer) buffer = data;
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
    return GINT_TO_POINTER(TRUE);
  const gboolean is_damaged = gst_cl_jpeg_is_damaged(map.data, map.size);
  gst_buffer_unmap(buffer, &map);
  return GINT_TO_POINTER(is_damaged);
}

static void finish_jpeg_check(Watch *self) {
  if (self->jpeg_check && g_thread_join(g_steal_pointer(&self->jpeg_check)))
    begin_damage(self, 0);
}

static void free_watch(gpointer self) {
  finish_jpeg_check(self);
  g_free(self);
}

static GstPadProbeReturn watch_events(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Watch *self = data;
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_SEGMENT) {
    const GstSegment *segment = NULL;
    gst_event_parse_segment(probe->data, &segment);
    self->is_timed = segment->format == GST_FORMAT_TIME;
    self->has_begun = FALSE;
  }
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_CAPS) {
    GstCaps *caps = NULL;
    gst_event_parse_caps(probe->data, &caps);
    self->is_jpeg = gst_structure_has_name(gst_caps_get_structure(caps, 0), "image/jpeg");
  }
  return GST_PAD_PROBE_OK;
}

/* A file that is read in blocks gives jpegdec pieces of pictures, which cannot be checked. */
static gboolean is_whole_jpeg(const Watch *self, GstBuffer *buffer) {
  const gsize size = gst_buffer_get_size(buffer);
  return self->is_jpeg &&
         (self->is_timed || (size > 4 && gst_buffer_memcmp(buffer, 0, "\377\330", 2) == 0 &&
                             gst_buffer_memcmp(buffer, size - 2, "\377\331", 2) == 0));
}

/* Theora's, for one. A keyframe that brings its headers along has the first flag too. */
static gboolean is_stream_header(GstBuffer *buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_HEADER) &&
         GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT) &&
         !GST_BUFFER_PTS_IS_VALID(buffer) && !GST_BUFFER_DTS_IS_VALID(buffer);
}

static GstPadProbeReturn watch_input(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Watch *self = data;
  GstBuffer *buffer = probe->data;
  if (is_stream_header(buffer))
    return GST_PAD_PROBE_OK;
  const gboolean is_bad = GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
  const gboolean is_key = !GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  finish_jpeg_check(self);
  self->frames_in++;
  if (is_bad || (!self->has_begun && !is_key && !self->is_jpeg))
    begin_damage(self, 1);
  else if (self->has_begun && GST_BUFFER_IS_DISCONT(buffer) && !self->is_jpeg)
    begin_damage(self, FRAMES_NEAR_A_LOSS);
  self->has_begun = TRUE;

  if (self->distrusted > 0) {
    self->distrusted--;
  } else if (self->is_damaged && (is_key || self->is_jpeg)) {
    g_autoptr(GstCaps) reference = gst_static_caps_get(&keyframe_number);
    probe->data = gst_buffer_make_writable(buffer);
    gst_buffer_add_reference_timestamp_meta(probe->data, reference, self->frames_in, 0);
    if (!self->keyframe)
      self->keyframe = self->frames_in;
  }
  if (is_whole_jpeg(self, probe->data))
    self->jpeg_check = g_thread_new("jpeg-check", check_jpeg, gst_buffer_ref(probe->data));
  return GST_PAD_PROBE_OK;
}

static void mark(GstPadProbeInfo *probe) {
  probe->data = gst_buffer_make_writable(probe->data);
  GST_BUFFER_FLAG_SET(probe->data, GST_BUFFER_FLAG_CORRUPTED);
}

static GstPadProbeReturn watch_output(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Watch *self = data;
  g_autoptr(GstCaps) reference = gst_static_caps_get(&keyframe_number);
  const GstReferenceTimestampMeta *number =
      gst_buffer_get_reference_timestamp_meta(probe->data, reference);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (self->keyframe && number && number->timestamp >= self->keyframe)
    self->is_damaged = FALSE;
  finish_jpeg_check(self);
  if (GST_BUFFER_FLAG_IS_SET(probe->data, GST_BUFFER_FLAG_CORRUPTED))
    begin_damage(self, 0);
  if (self->is_damaged)
    mark(probe);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn number_frame(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Watch *self = data;
  g_autoptr(GstCaps) reference = gst_static_caps_get(&frame_number);
  probe->data = gst_buffer_make_writable(probe->data);
  gst_buffer_add_reference_timestamp_meta(probe->data, reference, ++self->frames_in, 0);
  return GST_PAD_PROBE_OK;
}

/* videorate numbers its frames without holes. Adding those that it dropped lets clreport count
 * them as missed. */
static GstPadProbeReturn watch_rate(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Watch *self = data;
  guint64 dropped = 0;
  g_object_get(GST_PAD_PARENT(pad), "drop", &dropped, NULL);
  GstBuffer *buffer = probe->data = gst_buffer_make_writable(probe->data);
  buffer->offset += dropped;
  buffer->offset_end += dropped;

  g_autoptr(GstCaps) reference = gst_static_caps_get(&frame_number);
  GstReferenceTimestampMeta *number = gst_buffer_get_reference_timestamp_meta(buffer, reference);
  if (!number)
    return GST_PAD_PROBE_OK;
  if (number->timestamp == self->last_out)
    mark(probe);
  self->last_out = number->timestamp;
  gst_buffer_remove_meta(buffer, &number->parent);
  return GST_PAD_PROBE_OK;
}

gboolean gst_cl_is_video_decoder(GstElement *element) {
  GstElementFactory *factory = gst_element_get_factory(element);
  return factory && !GST_IS_BIN(element) &&
         gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE);
}

static void watch_element(GstBin *pipeline, GstBin *parent, GstElement *element) {
  const gboolean is_rate = g_str_equal(G_OBJECT_TYPE_NAME(element), "GstVideoRate");
  g_autoptr(GstPad) in = gst_element_get_static_pad(element, "sink");
  g_autoptr(GstPad) out = gst_element_get_static_pad(element, "src");
  if (!in || !out || !(is_rate || gst_cl_is_video_decoder(element)) ||
      g_object_get_qdata(G_OBJECT(element), WATCH))
    return;
  Watch *self = g_new0(Watch, 1);
  g_object_set_qdata_full(G_OBJECT(element), WATCH, self, free_watch);
  gst_pad_add_probe(out, GST_PAD_PROBE_TYPE_BUFFER, is_rate ? watch_rate : watch_output, self,
                    NULL);
  gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, watch_events, self, NULL);
  gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_BUFFER, is_rate ? number_frame : watch_input, self,
                    NULL);
}

static void watch_item(const GValue *item, gpointer unused) {
  watch_element(NULL, NULL, g_value_get_object(item));
}

void gst_cl_damage_watch(GstBin *bin) {
  if (g_object_replace_qdata(G_OBJECT(bin), WATCH, NULL, bin, NULL, NULL))
    g_signal_connect(bin, "deep-element-added", G_CALLBACK(watch_element), NULL);
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(bin);
  while (gst_iterator_foreach(elements, watch_item, NULL) == GST_ITERATOR_RESYNC)
    gst_iterator_resync(elements);
}

void gst_cl_damage_report(GstElement *decoder) {
  Watch *self = g_object_get_qdata(G_OBJECT(decoder), WATCH);
  if (!self)
    return;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  begin_damage(self, 0);
}
