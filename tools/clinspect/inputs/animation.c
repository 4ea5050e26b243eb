/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An animated GIF, as a video. GStreamer's demuxer for these never ends. */
#include <gdk-pixbuf/gdk-pixbuf.h>

#include "files/picture.h"
#include "inputs/input.h"

/* gdk-pixbuf 2.44 deprecates animations, and has nothing in their place. */
G_GNUC_BEGIN_IGNORE_DEPRECATIONS

typedef struct {
  Input input;
  GdkPixbufAnimationIter *frames;
  gint64 milliseconds; /* of the next frame */
  gboolean has_ended;
} Animation;

static GstSample *copy_frame(GdkPixbuf *pixbuf) {
  g_autoptr(GdkPixbuf) rgba = gdk_pixbuf_add_alpha(pixbuf, FALSE, 0, 0, 0);
  GstClPicture picture = {gdk_pixbuf_get_width(rgba),
                          gdk_pixbuf_get_height(rgba),
                          .bits = 8,
                          .channels = 4,
                          .samples = gdk_pixbuf_get_pixels(rgba),
                          .white = 255};
  return gst_cl_picture_to_sample(&picture, TRUE, NULL);
}

static InputEvent next(Input *input, GstSample **frame, GError **error) {
  Animation *self = (Animation *)input;
  if (self->has_ended || input->stopping)
    return INPUT_ENDED;
  *frame = copy_frame(gdk_pixbuf_animation_iter_get_pixbuf(self->frames));
  GST_BUFFER_PTS(gst_sample_get_buffer(*frame)) = self->milliseconds * GST_MSECOND;
  input->done++;

  const gint delay = gdk_pixbuf_animation_iter_get_delay_time(self->frames);
  self->has_ended =
      delay <= 0 || gdk_pixbuf_animation_iter_on_currently_loading_frame(self->frames);
  self->milliseconds += delay;
  gdk_pixbuf_animation_iter_advance(
      self->frames, &(GTimeVal){self->milliseconds / 1000, self->milliseconds % 1000 * 1000});
  if (input->paced && delay > 0)
    g_usleep(delay * G_TIME_SPAN_MILLISECOND);
  return INPUT_FRAME;
}

static void free_animation(Input *input) {
  g_object_unref(((Animation *)input)->frames);
  g_free(input);
}

Input *input_open_animation(const gchar *path) {
  if (!g_regex_match_simple("\\.gif$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return NULL;
  g_autoptr(GstClPicture) first = gst_cl_picture_load(&(GstClPictureRequest){"Video", path}, NULL);
  g_autoptr(GdkPixbufAnimation) animation =
      first && first->animated ? gdk_pixbuf_animation_new_from_file(path, NULL) : NULL;
  if (!animation || gdk_pixbuf_animation_is_static_image(animation))
    return NULL;
  Animation *self = g_new(Animation, 1);
  *self = (Animation){{next, free_animation, .is_file = TRUE},
                      gdk_pixbuf_animation_get_iter(animation, &(GTimeVal){0})};
  return &self->input;
}

G_GNUC_END_IGNORE_DEPRECATIONS
