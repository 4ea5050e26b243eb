/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "store/recorder.h"

#include <gst/video/video.h>

#include "chain.h"
#include "cli.h"
#include "store/backlog.h"

#define USUAL_DURATION (GST_SECOND / 25)

struct Recorder {
  gchar *folder;
  GThreadPool *thread;
  Backlog backlog;
  guint64 left_out;
  _Atomic gboolean is_live; /* the inspection does not wait for it */
  GError *_Atomic failure;

  /* The thread's. */
  gchar *first_path;
  Chain *chain;
  gint width, height;
  GstClockTime last_time;
  GstClockTimeDiff shift;
};

static gboolean begin_file(Recorder *self, GError **error) {
  g_autofree gchar *stem = g_build_filename(self->folder, "annotated", NULL);
  g_autofree gchar *path = cli_unused_path(stem, ".webm");
  g_autofree gchar *location = cli_quote(path);
  /* The encoder's threads spin while they wait, so each needs a core to itself. */
  g_autofree gchar *elements =
      g_strdup_printf("video/x-raw,format=I420 ! cloverlay ! vp8enc deadline=1 "
                      "cpu-used=8 threads=%u target-bitrate=8000000 keyframe-max-dist=60 ! webmmux "
                      "! filesink async=false location=%s",
                      CLAMP(g_get_num_processors() / 2, 1, 4), location);
  self->chain = chain_launch(elements, error);
  self->last_time = GST_CLOCK_TIME_NONE;
  self->shift = 0;
  if (self->chain && !self->first_path)
    self->first_path = g_steal_pointer(&path);
  return self->chain != NULL;
}

/* The video's time has to go forward, though a reopened camera's starts again, the parts of one
 * frame share theirs, and some frames have none. */
static void set_time(Recorder *self, GstBuffer *buffer) {
  const gboolean is_first = !GST_CLOCK_TIME_IS_VALID(self->last_time);
  if (!GST_BUFFER_DURATION_IS_VALID(buffer) || buffer->duration < GST_MSECOND)
    buffer->duration = USUAL_DURATION;
  if (!GST_BUFFER_PTS_IS_VALID(buffer))
    buffer->pts = is_first ? 0 : self->last_time + buffer->duration - self->shift;
  if (is_first)
    self->shift = -(GstClockTimeDiff)buffer->pts;
  else if (GST_CLOCK_DIFF(self->last_time, buffer->pts + self->shift) <= 0)
    self->shift = GST_CLOCK_DIFF(buffer->pts, self->last_time + buffer->duration);
  self->last_time = buffer->pts += self->shift;
  buffer->dts = GST_CLOCK_TIME_NONE;
}

static gboolean end_file(Recorder *self, GError **error) {
  g_autoptr(Chain) chain = g_steal_pointer(&self->chain);
  return !chain || chain_finish(chain, error);
}

static gboolean write_frame(Recorder *self, GstSample *frame, GError **error) {
  GstVideoInfo info;
  gst_video_info_from_caps(&info, gst_sample_get_caps(frame));
  if ((info.width != self->width || info.height != self->height) && !end_file(self, error))
    return FALSE;
  self->width = info.width;
  self->height = info.height;
  if (!self->chain && !begin_file(self, error))
    return FALSE;

  g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(frame));
  set_time(self, buffer);
  g_autoptr(GstSample) timed = gst_sample_new(buffer, gst_sample_get_caps(frame), NULL, NULL);
  return chain_push(self->chain, timed, error);
}

static void work(gpointer data, gpointer recorder) {
  Recorder *self = recorder;
  g_autoptr(GstSample) frame = data;
  GError *error = NULL;
  if (self->is_live)
    backlog_lower_priority();
  if (!self->failure && !write_frame(self, frame, &error))
    self->failure = error;
  backlog_leave(&self->backlog, frame);
}

Recorder *recorder_new(const gchar *folder) {
  Recorder *self = g_new(Recorder, 1);
  *self = (Recorder){g_strdup(folder), g_thread_pool_new(work, self, 1, TRUE, NULL)};
  return self;
}

void recorder_free(Recorder *self) {
  if (self->failure)
    g_error_free(self->failure);
  g_free(self->first_path);
  g_free(self->folder);
  g_free(self);
}

void recorder_add(Recorder *self, GstSample *frame, gboolean wait) {
  self->is_live = !wait;
  if (backlog_enter(&self->backlog, frame, wait ? BACKLOG_BYTES / 8 : BACKLOG_BYTES, wait))
    g_thread_pool_push(self->thread, gst_sample_ref(frame), NULL);
  else if (self->left_out++ == 0)
    cli_say("Frames come faster than they can be encoded, so some are not in the video.");
}

gboolean recorder_check(Recorder *self, GError **error) {
  return !self->failure || cli_fail(error, "%s", self->failure->message);
}

gboolean recorder_finish(Recorder *self, GError **error) {
  g_thread_pool_free(g_steal_pointer(&self->thread), FALSE, TRUE);
  if (self->left_out > 0)
    cli_say("Frames that are not in the video: %" G_GUINT64_FORMAT ".", self->left_out);
  return end_file(self, error) && recorder_check(self, error);
}

const gchar *recorder_get_path(Recorder *self) {
  return self->first_path;
}
