/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sources/damage.h"

#include "files/picture.h"
#include "sources/upstream.h"
#include "sources/videorate.h"

/* By name, since the command and the plugin each have a copy of this code. */
#define WATCH g_quark_from_static_string("gst-cl-damage-watch")

/* A parser may put the mark of a loss on the frame before the one that has it. */
#define FRAMES_NEAR_A_LOSS 2

/* Decoders copy such a meta from a frame to its picture, so it can carry a keyframe's number. */
static GstStaticCaps keyframe_number = GST_STATIC_CAPS("timestamp/x-clinspect-keyframe");
static GstStaticCaps live_keyframe = GST_STATIC_CAPS("timestamp/x-clinspect-live-keyframe");

enum { JPEG_SOUND = 1, JPEG_DAMAGED }; /* A GAsyncQueue cannot hold 0. */

typedef struct {
  GMutex lock;
  gboolean is_jpeg, is_timed, has_begun, is_live;
  guint64 frames_in;

  /* One thread reads a Motion JPEG frame's codes while the decoder does. */
  GThreadPool *jpeg_checker;
  GAsyncQueue *jpeg_findings;
  gboolean is_checking;

  /* Later frames are predicted from a damaged one, so damage lasts until a sound keyframe. */
  gboolean is_damaged;
  guint distrusted; /* how many of the next frames are too near the damage to be that keyframe */
  guint64 keyframe; /* the number of the first sound keyframe that has gone in since, or 0 */
} Watch;

static void begin_damage(Watch *self, guint distrusted) {
  self->is_damaged = TRUE;
  self->distrusted = MAX(self->distrusted, distrusted);
  self->keyframe = 0;
}

static void check_jpeg(gpointer data, gpointer findings) {
  GstBuffer *jpeg = data;
  GstMapInfo map;
  gboolean is_damaged = TRUE;
  if (gst_buffer_map(jpeg, &map, GST_MAP_READ)) {
    is_damaged = gst_cl_jpeg_is_damaged(map.data, map.size);
    gst_buffer_unmap(jpeg, &map);
  }
  gst_buffer_unref(jpeg);
  g_async_queue_push(findings, GINT_TO_POINTER(is_damaged ? JPEG_DAMAGED : JPEG_SOUND));
}

static void start_jpeg_check(Watch *self, GstBuffer *jpeg) {
  if (!self->jpeg_checker) {
    self->jpeg_findings = g_async_queue_new();
    self->jpeg_checker = g_thread_pool_new(check_jpeg, self->jpeg_findings, 1, TRUE, NULL);
  }
  self->is_checking = TRUE;
  g_thread_pool_push(self->jpeg_checker, gst_buffer_ref(jpeg), NULL);
}

static void finish_jpeg_check(Watch *self) {
  if (self->is_checking && GPOINTER_TO_INT(g_async_queue_pop(self->jpeg_findings)) == JPEG_DAMAGED)
    begin_damage(self, 0);
  self->is_checking = FALSE;
}

static void free_watch(gpointer data) {
  Watch *self = data;
  finish_jpeg_check(self);
  if (self->jpeg_checker) {
    g_thread_pool_free(self->jpeg_checker, FALSE, TRUE);
    g_async_queue_unref(self->jpeg_findings);
  }
  g_mutex_clear(&self->lock);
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

/* A packet of headers alone, as Theora has. A keyframe with headers in it is flagged HEADER too. */
static gboolean is_stream_header(GstBuffer *buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_HEADER) &&
         GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT) &&
         !GST_BUFFER_PTS_IS_VALID(buffer) && !GST_BUFFER_DTS_IS_VALID(buffer);
}

static void add_number(GstPadProbeInfo *probe, GstStaticCaps *kind, guint64 number) {
  g_autoptr(GstCaps) reference = gst_static_caps_get(kind);
  probe->data = gst_buffer_make_writable(probe->data);
  gst_buffer_add_reference_timestamp_meta(probe->data, reference, number, 0);
}

gboolean gst_cl_is_live_keyframe(GstBuffer *frame) {
  g_autoptr(GstCaps) reference = gst_static_caps_get(&live_keyframe);
  return gst_buffer_get_reference_timestamp_meta(frame, reference) != NULL;
}

static GstPadProbeReturn watch_input(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Watch *self = data;
  GstBuffer *buffer = probe->data;
  if (is_stream_header(buffer))
    return GST_PAD_PROBE_OK;
  const gboolean is_bad = GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
  const gboolean is_key = !GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  /* A source that is still starting may not say so yet. */
  if (!self->is_live && (is_key || self->is_jpeg))
    self->is_live = gst_cl_pad_is_live(pad);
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
    add_number(probe, &keyframe_number, self->frames_in);
    if (!self->keyframe)
      self->keyframe = self->frames_in;
  }
  if (self->is_live && (is_key || self->is_jpeg))
    add_number(probe, &live_keyframe, self->frames_in);
  if (is_whole_jpeg(self, probe->data))
    start_jpeg_check(self, probe->data);
  return GST_PAD_PROBE_OK;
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
  if (self->is_damaged) {
    probe->data = gst_buffer_make_writable(probe->data);
    GST_BUFFER_FLAG_SET(probe->data, GST_BUFFER_FLAG_CORRUPTED);
  }
  return GST_PAD_PROBE_OK;
}

static Watch *watch_decoder(GstPad *in, GstPad *out) {
  Watch *self = g_new0(Watch, 1);
  gst_pad_add_probe(out, GST_PAD_PROBE_TYPE_BUFFER, watch_output, self, NULL);
  gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, watch_events, self, NULL);
  gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_BUFFER, watch_input, self, NULL);
  return self;
}

static void watch_element(GstBin *pipeline, GstBin *parent, GstElement *element) {
  g_autoptr(GstPad) in = gst_element_get_static_pad(element, "sink");
  g_autoptr(GstPad) out = gst_element_get_static_pad(element, "src");
  if (!in || !out || g_object_get_qdata(G_OBJECT(element), WATCH))
    return;
  if (gst_cl_is_video_decoder(element))
    g_object_set_qdata_full(G_OBJECT(element), WATCH, watch_decoder(in, out), free_watch);
  else if (g_str_equal(G_OBJECT_TYPE_NAME(element), "GstVideoRate"))
    g_object_set_qdata_full(G_OBJECT(element), WATCH, gst_cl_videorate_watch(in, out), g_free);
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
