/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "inputs/input.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli.h"
#include "files/picture.h"

Input *input_open(const gchar *name, GError **error) {
  g_autofree gchar *local = g_filename_from_uri(name, NULL, NULL);
  Input *animation = input_open_animation(local ? local : name);
  if (animation)
    return animation;
  if (strstr(name, "://"))
    return input_open_uri(name);

  struct stat file;
  if (stat(name, &file) != 0) {
    if (errno == ENOENT)
      cli_fail(error, "\"%s\" does not exist.", name);
    else
      cli_fail(error, "\"%s\" cannot be read: %s.", name, g_strerror(errno));
    return NULL;
  }
  if (S_ISCHR(file.st_mode))
    return input_open_camera(name);
  g_autofree gchar *suffix = g_strconcat("name", strrchr(name, '.'), NULL);
  if (S_ISDIR(file.st_mode) || gst_cl_is_picture_name(suffix))
    return input_open_pictures(name, error);
  g_autofree gchar *here = g_get_current_dir();
  g_autofree gchar *path = g_build_filename(g_path_is_absolute(name) ? "" : here, name, NULL);
  g_autofree gchar *uri = g_filename_to_uri(path, NULL, error);
  return uri ? input_open_uri(uri) : NULL;
}

Input *input_open_source(const gchar *source, const gchar *folder, GError **error) {
  if (gst_uri_is_valid(source))
    return strstr(source, "://") ? input_open(source, error) : input_open_uri(source);
  g_autofree gchar *word = g_strndup(source, strcspn(source, " \t!"));
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(word);
  if (factory || strchr(source, '!'))
    return input_open_elements(source);
  g_autofree gchar *path = g_canonicalize_filename(source, folder);
  return input_open(path, error);
}

void input_free(Input *input) {
  GstCaps *wanted = input->wanted;
  input->free(input);
  gst_clear_caps(&wanted);
}

GstSample *input_isolate_frame(GstSample *frame) {
  g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(frame));
  g_autoptr(GstCaps) caps = gst_caps_copy(gst_sample_get_caps(frame));
  buffer->offset = buffer->offset_end = GST_BUFFER_OFFSET_NONE;
  gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
  return gst_sample_new(buffer, caps, gst_sample_get_segment(frame), NULL);
}

GstSample *input_wait(Input *input, GError **error) {
  while (!cli_interrupted()) {
    g_autoptr(GstSample) frame = NULL;
    g_autoptr(GError) cause = NULL;
    const InputEvent event = input->next(input, &frame, &cause);
    if (event == INPUT_IDLE || event == INPUT_OPENED || event == INPUT_UNREADABLE)
      continue;
    if (cause)
      g_propagate_error(error, g_steal_pointer(&cause));
    return g_steal_pointer(&frame);
  }
  cli_fail(error, "Interrupted.");
  return NULL;
}
