/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An animated GIF, as a video. GStreamer's demuxer for these never ends. */
#include "files/animation.h"

#include "inputs/input.h"

typedef struct {
  Input input;
  GstClAnimation *frames;
} Animation;

static InputEvent next(Input *input, GstSample **frame, GError **error) {
  g_autoptr(GError) cause = NULL;
  *frame = input->stopping ? NULL : gst_cl_animation_next(((Animation *)input)->frames, &cause);
  if (cause) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return INPUT_FAILED;
  }
  if (!*frame)
    return INPUT_ENDED;
  input->done++;
  if (input->paced)
    g_usleep(GST_TIME_AS_USECONDS(gst_sample_get_buffer(*frame)->duration));
  return INPUT_FRAME;
}

static void free_animation(Input *input) {
  gst_cl_animation_free(((Animation *)input)->frames);
  g_free(input);
}

Input *input_open_animation(const gchar *path) {
  GstClAnimation *frames = g_regex_match_simple("\\.gif$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0)
                               ? gst_cl_animation_open(path)
                               : NULL;
  if (!frames)
    return NULL;
  Animation *self = g_new(Animation, 1);
  *self = (Animation){{next, free_animation, .is_file = TRUE}, frames};
  return &self->input;
}
