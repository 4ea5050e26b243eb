/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/damage.h"

#include <stdatomic.h>

#include "cli.h"
#include "inputs/videofile.h"
#include "job/message.h"
#include "sources/damage.h"
#include "sources/upstream.h"

/* By which a whole video may end before the duration that its container states. */
#define SLACK (GST_SECOND / 2)

struct Damage {
  GstElement *pipeline;
  gchar *_Atomic sign; /* the first */
  gchar *file;
  GMutex lock;
  GPtrArray *decoders;
  GstElement *videorate;
  GstClockTime reached; /* in any stream of a container that states its duration, or 0 */
};

/* Most damage is told only to the debug log. */
static const struct {
  const gchar *category, *function, *text;
  GstDebugLevel level;
} complaints[] = {
    {"libav", "", "", GST_LEVEL_ERROR},
    {"libav", "", "concealing", GST_LEVEL_INFO},
    {"videodecoder", "_gst_video_decoder_error", "", GST_LEVEL_WARNING},
    {"qtdemux", "", "short read", GST_LEVEL_WARNING},
    {"matroskademux", "", "parse error", GST_LEVEL_WARNING},
    {"matroskademux", "", "lies outside file", GST_LEVEL_WARNING},
    {"matroskareadcommon", "", "short buffer", GST_LEVEL_WARNING},
    {"tsdemux", "", "CONTINUITY", GST_LEVEL_WARNING},
};

static void note(Damage *self, const gchar *sign) {
  gchar *none = NULL;
  gchar *copy = g_strstrip(g_strdup(sign));
  if (!atomic_compare_exchange_strong(&self->sign, &none, copy))
    g_free(copy);
}

static void note_complaint(Damage *self, const gchar *text) {
  note(self, text);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (guint i = 0; i < self->decoders->len; i++)
    gst_cl_damage_report(self->decoders->pdata[i]);
}

static void read_log(GstDebugCategory *category, GstDebugLevel level, const gchar *file,
                     const gchar *function, gint line, GObject *object, GstDebugMessage *message,
                     gpointer damage) {
  for (guint i = 0; i < G_N_ELEMENTS(complaints); i++)
    if (level <= complaints[i].level &&
        g_str_equal(gst_debug_category_get_name(category), complaints[i].category) &&
        strstr(function, complaints[i].function) &&
        strstr(gst_debug_message_get(message), complaints[i].text))
      note_complaint(damage, gst_debug_message_get(message));
}

static GstPadProbeReturn note_time(GstPad *pad, GstPadProbeInfo *probe, gpointer damage) {
  Damage *self = damage;
  const GstBuffer *buffer = probe->data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (GST_BUFFER_PTS_IS_VALID(buffer))
    self->reached = MAX(
        self->reached, buffer->pts + (GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration : 0));
  return GST_PAD_PROBE_OK;
}

static void watch_pad(GstElement *demuxer, GstPad *pad, gpointer damage) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, note_time, damage, NULL);
}

static void watch_element(GstBin *pipeline, GstBin *bin, GstElement *element, Damage *self) {
  const gchar *type = G_OBJECT_TYPE_NAME(element);
  if (g_strv_contains((const gchar *[]){"GstQTDemux", "GstMatroskaDemux", "GstFlvDemux", NULL},
                      type))
    g_signal_connect(element, "pad-added", G_CALLBACK(watch_pad), self);
  if (g_str_equal(type, "GstFileSrc") && !self->file)
    g_object_get(element, "location", &self->file, NULL);
  if (g_str_equal(type, "GstVideoRate"))
    gst_object_replace((GstObject **)&self->videorate, GST_OBJECT(element));
  if (gst_cl_is_video_decoder(element)) {
    gst_object_ref(element);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_ptr_array_add(self->decoders, element);
  }
}

static void watch_item(const GValue *item, gpointer damage) {
  watch_element(NULL, NULL, g_value_get_object(item), damage);
}

/* GStreamer keeps every threshold that is set by name, so this must not be done for each pipeline.
 */
static gpointer switch_log_on(gpointer unused) {
  const gchar *wanted = g_getenv("GST_DEBUG");
  const GstDebugLevel level = gst_debug_get_default_threshold();
  if (!wanted)
    gst_debug_remove_log_function(gst_debug_log_default);
  gst_debug_set_default_threshold(MAX(level, GST_LEVEL_WARNING));
  if (!wanted || !strstr(wanted, "libav"))
    gst_debug_set_threshold_for_name("libav", MAX(level, GST_LEVEL_INFO));
  return NULL;
}

Damage *damage_watch(GstElement *pipeline) {
  Damage *self = g_new0(Damage, 1);
  self->pipeline = pipeline;
  self->decoders = g_ptr_array_new_with_free_func(gst_object_unref);
  gst_cl_damage_watch(GST_BIN(pipeline));
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
  gst_iterator_foreach(elements, watch_item, self);
  g_signal_connect(pipeline, "deep-element-added", G_CALLBACK(watch_element), self);

  static GOnce once = G_ONCE_INIT;
  g_once(&once, switch_log_on, NULL);
  gst_debug_add_log_function(read_log, self, NULL);
  return self;
}

void damage_free(Damage *self) {
  gst_debug_remove_log_function_by_data(self);
  g_ptr_array_unref(self->decoders);
  gst_clear_object(&self->videorate);
  g_free(self->sign);
  g_free(self->file);
  g_free(self);
}

gboolean damage_has_decoder(Damage *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->decoders->len > 0;
}

void damage_note_frame(Damage *self, GstBuffer *frame) {
  if (GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED))
    note(self, "a frame is marked as corrupt");
}

void damage_note_warning(Damage *self, GstMessage *warning) {
  g_autoptr(GError) error = NULL;
  g_autofree gchar *text = gst_cl_message_describe(warning);
  gst_message_parse_warning(warning, &error, NULL);
  if (g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE) ||
      g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX))
    note(self, text);
}

gboolean damage_check(Damage *self, gboolean ended, GError **error) {
  guint64 dropped = 0;
  if (self->videorate)
    g_object_get(self->videorate, "drop", &dropped, NULL);
  if (dropped > 0)
    return cli_fail(error,
                    "videorate dropped %" G_GUINT64_FORMAT
                    " frames, which were not inspected. Take it out of the source.",
                    dropped);
  gint64 duration = 0;
  if (ended && self->reached > 0 &&
      gst_element_query_duration(self->pipeline, GST_FORMAT_TIME, &duration) &&
      duration > (gint64)(self->reached + SLACK))
    return cli_fail(error,
                    "The video is cut short or damaged: it ends after %.1f of its %.1f seconds.",
                    (gdouble)self->reached / GST_SECOND, (gdouble)duration / GST_SECOND);
  if (ended && video_file_is_cut(self->file))
    note(self, "the end of the file is missing");
  return !self->sign ||
         cli_fail(error,
                  "The video is cut short or damaged, so not every frame was inspected (%s).",
                  self->sign);
}
