/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes frames from the views' inputs to the triggers. */
#include <gst/video/video.h>

#include "line/station.h"
#include "sources/capturetime.h"

/* A camera's clock and the program's never agree exactly. */
#define PERIOD_TOLERANCE 1.25

/* Cameras */

typedef struct {
  View *view;
  guint64 number; /* of the last frame, if the camera counts them */
  gint64 captured;
  GstBuffer *last;
  gint64 away_since; /* or 0 */
} Reader;

/* For a camera that sends nothing until it is triggered. */
static GstSample *make_up_frame(GstCaps *caps) {
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  GstVideoInfo info;
  gint width = 0, height = 0;
  gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
  const gsize size =
      gst_structure_has_name(fields, "video/x-raw") && gst_video_info_from_caps(&info, caps)
          ? info.size
          : (gsize)GST_ROUND_UP_4(2 * width) * height;
  guint8 *pixels = g_malloc(size);
  for (gsize i = 0; i < size; i++)
    pixels[i] = 96 + i % 61;
  g_autoptr(GstBuffer) buffer = size > 0 ? gst_buffer_new_wrapped(pixels, size) : NULL;
  return buffer ? gst_sample_new(buffer, caps, NULL, NULL) : NULL;
}

static void set_absence(Reader *self, const gchar *why) {
  Station *station = self->view->station;
  if (!why && self->away_since)
    announce_gap(&station->options, self->away_since);
  self->away_since = why ? g_get_monotonic_time() : 0;
  triggers_set_one_at_a_time(station->triggers, self->view->index, self->view->input->is_triggered);
  g_mutex_lock(&station->lock);
  g_free(self->view->absence);
  self->view->absence = g_strdup(why);
  g_mutex_unlock(&station->lock);
  self->view->is_open = TRUE;
  station_update_state(station);
}

static GTimeSpan find_period(GstSample *frame) {
  gint frames = 0, seconds = 1;
  gst_structure_get_fraction(gst_caps_get_structure(gst_sample_get_caps(frame), 0), "framerate",
                             &frames, &seconds);
  return frames > 0 ? (GTimeSpan)(PERIOD_TOLERANCE * G_USEC_PER_SEC * seconds / frames) : 0;
}

/* A sensor's noise ends the comparison within the first pixels. */
static gboolean are_same(GstBuffer *frame, GstBuffer *other) {
  GstMapInfo map;
  if (gst_buffer_get_size(frame) != gst_buffer_get_size(other) ||
      !gst_buffer_map(other, &map, GST_MAP_READ))
    return FALSE;
  const gboolean is_same = gst_buffer_memcmp(frame, 0, map.data, map.size) == 0;
  gst_buffer_unmap(other, &map);
  return is_same;
}

/* A later frame does not stand in for one that a free-running camera is known to have lost. */
static void offer(Reader *self, GstSample *frame, gint64 captured) {
  const View *view = self->view;
  Triggers *triggers = view->station->triggers;
  GstBuffer *buffer = gst_sample_get_buffer(frame);
  const gboolean runs_freely = view->input->is_camera && !view->input->is_triggered;
  const guint64 number = buffer->offset_end == buffer->offset + 1 ? buffer->offset : G_MAXUINT64;
  if (runs_freely && number != G_MAXUINT64 && number > self->number && number - self->number > 1)
    triggers_offer(triggers, view->index,
                   (Offer){captured - (captured - self->captured) / (gint64)(number - self->number),
                           NULL, "The camera lost the frame.", G_MAXINT64});
  g_autoptr(GstSample) single = input_isolate_frame(frame);
  triggers_offer(triggers, view->index,
                 (Offer){captured, single, NULL, runs_freely ? find_period(frame) : 0,
                         self->last && are_same(buffer, self->last)});
  self->number = number;
  self->captured = captured;
  gst_buffer_replace(&self->last, buffer);
}

/* Returns whether more can come. */
static gboolean read_event(Reader *self) {
  View *view = self->view;
  Station *station = view->station;
  Input *input = view->input;
  g_autoptr(GstSample) frame = NULL;
  g_autoptr(GError) cause = NULL;
  input->paced = output_is_watched(station->options.output);
  const InputEvent event = input->next(input, &frame, &cause);
  const gint64 captured = frame ? gst_cl_capture_get_time(gst_sample_get_buffer(frame)) : 0;
  switch (event) {
  case INPUT_FRAME:
    view_note_frame(view, frame);
    if (!view->is_open || self->away_since)
      set_absence(self, NULL);
    offer(self, frame, captured);
    return TRUE;
  case INPUT_UNREADABLE:
    if (gst_sample_get_buffer(frame))
      triggers_offer(station->triggers, view->index, (Offer){captured, NULL, cause->message});
    return TRUE;
  case INPUT_OPENED: {
    g_autoptr(GstCaps) caps = input->dup_caps && !view->is_open ? input->dup_caps(input) : NULL;
    if (caps && (frame = make_up_frame(caps)))
      view_note_frame(view, frame);
    set_absence(self, NULL);
    return TRUE;
  }
  case INPUT_LOST:
    cli_say("The camera dropped out, and is being reopened: %s", cause->message);
    set_absence(self, cause->message);
    triggers_offer(station->triggers, view->index,
                   (Offer){G_MAXINT64, NULL, "The camera dropped out.", G_MAXINT64});
    return TRUE;
  case INPUT_IDLE:
    return TRUE;
  case INPUT_FAILED:
    station_fail(station, g_steal_pointer(&cause));
    return FALSE;
  default:
    return FALSE;
  }
}

gpointer view_read_camera(gpointer data) {
  Reader self = {data, G_MAXUINT64};
  Station *station = self.view->station;
  while (!station->is_over && read_event(&self))
    continue;
  if (self.away_since)
    announce_gap(&station->options, self.away_since);
  gst_clear_buffer(&self.last);
  station->has_input_ended = TRUE;
  return NULL;
}

/* Pictures and videos */

/* What a view's input gives next. */
typedef struct {
  GstSample *frame;
  GError *trouble; /* why that cannot be read */
  gboolean has_ended;
} Upcoming;

static void look_ahead(View *view, Upcoming *next) {
  while (!next->frame && !next->has_ended) {
    view->input->paced =
        !view->station->options.is_triggered && output_is_watched(view->station->options.output);
    const InputEvent event = view->input->next(view->input, &next->frame, &next->trouble);
    next->has_ended = event == INPUT_ENDED || event == INPUT_FAILED || view->station->is_over;
    if (event == INPUT_FAILED)
      station_fail(view->station, g_steal_pointer(&next->trouble));
    if (event == INPUT_FRAME)
      view_note_frame(view, next->frame);
  }
}

static gint compare_pictures(GstSample *a, GstSample *b) {
  const GstStructure *infos[] = {gst_sample_get_info(a), gst_sample_get_info(b)};
  const gchar *names[2];
  guint pages[2] = {1, 1};
  for (guint i = 0; i < 2; i++) {
    names[i] = gst_structure_get_string(infos[i], "source");
    gst_structure_get_uint(infos[i], "page", &pages[i]);
  }
  return g_str_equal(names[0], names[1]) ? (gint)pages[0] - (gint)pages[1]
                                         : cli_compare_names(&names[0], &names[1]);
}

/* The folders are read in the same order, so the first name of all is the next part's. */
static GstSample *ref_first(Station *self, Upcoming *next) {
  GstSample *first = NULL;
  for (guint i = 0; i < self->n_views; i++) {
    look_ahead(&self->views[i], &next[i]);
    if (next[i].frame && (!first || compare_pictures(next[i].frame, first) < 0))
      first = next[i].frame;
    self->views[i].is_open = TRUE;
  }
  return first ? gst_sample_ref(first) : NULL;
}

static void hand_over(Station *self, Upcoming *next, GstSample *first, gint64 time) {
  for (guint i = 0; i < self->n_views; i++) {
    if (next[i].frame != first && (!next[i].frame || compare_pictures(next[i].frame, first) != 0)) {
      g_autofree gchar *why =
          g_strdup_printf("There is no picture \"%s\".",
                          gst_structure_get_string(gst_sample_get_info(first), "source"));
      triggers_offer(self->triggers, i, (Offer){time, NULL, why});
      continue;
    }
    g_autoptr(GstSample) frame = g_steal_pointer(&next[i].frame);
    g_autoptr(GError) trouble = g_steal_pointer(&next[i].trouble);
    triggers_offer(self->triggers, i, (Offer){time, frame, trouble ? trouble->message : NULL});
  }
}

gpointer station_read_files(gpointer station) {
  Station *self = station;
  Upcoming next[MAX_VIEWS] = {0};
  while (!self->is_over && (self->options.is_triggered || !cli_interrupted())) {
    g_autoptr(GstSample) first = ref_first(self, next);
    if (!first)
      break;
    const gint64 time = triggers_wait_for_demand(self->triggers, !self->options.is_triggered);
    if (time)
      hand_over(self, next, first, time);
  }
  for (guint i = 0; i < self->n_views; i++) {
    g_clear_pointer(&next[i].frame, gst_sample_unref);
    g_clear_error(&next[i].trouble);
  }
  self->has_input_ended = TRUE;
  return NULL;
}
