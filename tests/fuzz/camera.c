/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused in words, or a camera whose rectified picture has a scale. */
#include <string.h>

#include "target.h"
#include "vision/rectify/view.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GString) text = g_string_new_len((const gchar *)data, (gssize)size);
  g_autoptr(GError) error = NULL;
  GstClCamera camera;
  GstClRectifiedView view;
  if (!gst_cl_camera_parse(&camera, text->str, text->len, &error) ||
      !gst_cl_view_init(&view, &camera, 1, &error)) {
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    g_assert_cmpuint(strlen(error->message), <, 2000);
    return 0;
  }
  g_assert_no_error(error);
  g_assert_cmpint(MIN(camera.width, camera.height), >=, 2);
  g_assert_true(isfinite(view.mm_per_pixel) && (view.mm_per_pixel > 0) == camera.has_plane);
  return 0;
}
