/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/selftest.h"

#include "cl/launch.h"

#define GST_CAT_DEFAULT gst_cl_debug

/* Whole spans and part of one. The pixels count from 1, and four times the last fits a byte. */
#define WIDTH 19
#define HEIGHT 3

static gboolean mix_on_device(GstClQueue *queue, const gchar *options, guint8 *pixels,
                              GError **error) {
  const GstClFormat format = {WIDTH, HEIGHT, 8, GST_CL_STORAGE_IMAGE};
  GstClFrame in = {0};
  GstClFrame out = {0};
  GstClProgram *program = gst_cl_program_new(queue, "common/selftest.cl", &format, options, "");
  gst_cl_frame_reserve(queue, &in, &format);
  gst_cl_frame_reserve(queue, &out, &format);

  gst_cl_queue_transfer(queue, &in, GST_CL_UPLOAD, pixels, WIDTH);
  /* New memory may still hold an earlier self-test's answer. */
  gst_cl_queue_transfer(queue, &out, GST_CL_UPLOAD, pixels, WIDTH);
  gst_cl_launch(program, "mix_neighbours", gst_cl_patches_of(queue, &format), GST_CL_FRAME(&in),
                GST_CL_FRAME(&out));
  gst_cl_queue_transfer(queue, &out, GST_CL_DOWNLOAD, pixels, WIDTH);
  const gboolean done = gst_cl_queue_wait(queue, error);

  gst_cl_frame_release(queue, &in);
  gst_cl_frame_release(queue, &out);
  gst_cl_program_free(program);
  return done;
}

gboolean gst_cl_selftest_images(GstClContext *context, const gchar *options, GError **error) {
  guint8 pixels[WIDTH * HEIGHT];
  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    pixels[i] = (guint8)(i + 1);
  g_autoptr(GstClQueue) queue = gst_cl_queue_new(context, GST_CL_STORAGE_IMAGE, 1, error);
  if (!queue || !mix_on_device(queue, options, pixels, error))
    return FALSE;

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const gint left = i % WIDTH > 0 ? i : i + 1;
    const gint right = i % WIDTH < WIDTH - 1 ? i + 2 : i + 1;
    const gint below = i / WIDTH < HEIGHT - 1 ? i + 1 + WIDTH : i + 1;
    if (pixels[i] != left + 2 * right + below) {
      g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "Pixel %d,%d is wrong.",
                  i % WIDTH, i / WIDTH);
      return FALSE;
    }
  }
  return TRUE;
}

void gst_cl_choose_image_access(GstClContext *context) {
  if (!context->device.nvidia_generation || !g_once_init_enter(&context->images_tested))
    return;
  const gchar *options = "-DNVIDIA_IMAGES=1";
  g_autoptr(GError) error = NULL;
  if (gst_cl_selftest_images(context, options, &error))
    context->image_options = options;
  else
    GST_WARNING_OBJECT(context, "images go a pixel at a time, since the faster way failed: %s",
                       error->message);
  g_once_init_leave(&context->images_tested, TRUE);
}
