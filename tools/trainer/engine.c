/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine.h"

#include <string.h>

Engine *engine_new(const gchar *device, gint bit_depth, GError **error) {
  g_autoptr(Engine) self = g_new0(Engine, 1);
  self->bit_depth = bit_depth;
  GstClDevice picked;
  if (!gst_cl_device_pick(&picked, device, error) ||
      !(self->context = gst_cl_context_new_for_device(&picked, error)))
    return NULL;
  return g_steal_pointer(&self);
}

void engine_free(Engine *self) {
  g_clear_pointer(&self->queues[0], gst_cl_queue_free);
  g_clear_pointer(&self->queues[1], gst_cl_queue_free);
  gst_cl_frame_clear(&self->frame);
  gst_clear_object(&self->context);
  g_free(self);
}

static void mirror(GstClImage *image) {
  const gsize size = image->bits / 8;
  const gsize width = image->width;
  const guint8 *pixels = image->pixels;
  guint8 *mirrored = g_malloc_n(width * image->height, size);
  for (gsize row = 0; row < width * image->height; row += width)
    for (gsize x = 0; x < width; x++)
      memcpy(mirrored + (row + x) * size, pixels + (row + width - 1 - x) * size, size);
  g_free(image->pixels);
  image->pixels = mirrored;
}

gboolean engine_load(Engine *self, const gchar *path, gboolean mirrored, GError **error) {
  g_autoptr(GstClImage) image = gst_cl_image_load("Picture", path, NULL, NULL, error);
  if (!image)
    return FALSE;
  if (mirrored)
    mirror(image);

  const GstClFormat format = {image->width, image->height, image->bits, GST_CL_STORAGE_BUFFER};
  GstClQueue **queue = &self->queues[image->bits == 16];
  gst_cl_frame_clear(&self->frame);
  if ((!*queue && !(*queue = gst_cl_queue_new(self->context, &format, error))) ||
      !gst_cl_frame_init(&self->frame, self->context, &format, error))
    return FALSE;
  gst_cl_queue_transfer(*queue, &self->frame, GST_CL_UPLOAD, image->pixels,
                        gst_cl_format_row_bytes(&format));
  return gst_cl_queue_wait(*queue, error);
}

static GstClPair size_of(const Engine *self) {
  return (GstClPair){self->frame.format.width, self->frame.format.height};
}

GArray *engine_levels(const Engine *self, const GstClHogGeometry *geometry) {
  const GstClPair size = size_of(self);
  const GstClHogSearch search = {.stride = geometry->block_stride,
                                 .scale_step = GST_CL_HOG_SCALE_STEP,
                                 .max_levels = GST_CL_HOG_LEVELS,
                                 .area = {0, 0, size.x, size.y}};
  return gst_cl_hog_levels_new(geometry, size, &search);
}

static GstClHogScanner *new_scanner(Engine *self, const GstClHogModel *model, GArray *levels,
                                    GError **error) {
  return gst_cl_hog_scanner_new(self->queues[self->frame.format.bits == 16], model, size_of(self),
                                levels, model->geometry.block_stride, error);
}

GArray *engine_detect(Engine *self, const GstClHogModel *model, gdouble threshold, guint limit,
                      GError **error) {
  g_autoptr(GArray) levels = engine_levels(self, &model->geometry);
  g_autoptr(GstClHogScanner) scanner = new_scanner(self, model, levels, error);
  const GstClHogScan scan = {&self->frame, self->bit_depth, threshold, limit};
  return scanner ? gst_cl_hog_scanner_detect(scanner, &scan, &(guint){0}, error) : NULL;
}

gboolean engine_describe(Engine *self, const GstClHogModel *model, GArray *windows,
                         GArray *descriptors, GError **error) {
  g_autoptr(GstClHogScanner) scanner = new_scanner(self, model, windows, error);
  const GstClHogScan scan = {&self->frame, self->bit_depth};
  return scanner && gst_cl_hog_scanner_describe(scanner, &scan, descriptors, error);
}
