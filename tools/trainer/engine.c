/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine.h"

#include <string.h>

#include "cl/open.h"

Engine *engine_new(const gchar *device, gint bit_depth, GError **error) {
  g_autoptr(Engine) self = g_new0(Engine, 1);
  self->bit_depth = bit_depth;
  GstClDevice picked;
  if (!gst_cl_device_pick(&picked, device, error) ||
      !(self->context = gst_cl_context_new_for_device(&picked, error)) ||
      !(self->queue = gst_cl_queue_new(self->context, GST_CL_STORAGE_BUFFER, 1, error)))
    return NULL;
  return g_steal_pointer(&self);
}

void engine_free(Engine *self) {
  gst_cl_frame_release(self->queue, &self->frame);
  g_clear_pointer(&self->queue, gst_cl_queue_free);
  gst_clear_object(&self->context);
  g_free(self);
}

static void mirror(guint8 *pixels, const GstClFormat *format) {
  const gsize size = format->bits / 8;
  const gsize length = gst_cl_format_row_bytes(format);
  for (guint8 *row = pixels; row < pixels + length * format->height; row += length) {
    g_autofree guint8 *copy = g_memdup2(row, length);
    for (gsize x = 0; x < length; x += size)
      memcpy(row + x, copy + length - size - x, size);
  }
}

gboolean engine_load(Engine *self, const gchar *path, gboolean mirrored, GError **error) {
  g_autoptr(GstClPicture) picture =
      gst_cl_picture_load(&(GstClPictureRequest){"Picture", path}, error);
  if (!picture)
    return FALSE;

  const GstClFormat format = {picture->width, picture->height, picture->bits, self->queue->storage};
  g_autofree guint8 *pixels = gst_cl_picture_grey(picture, NULL);
  if (mirrored)
    mirror(pixels, &format);
  gst_cl_queue_transfer(self->queue, gst_cl_frame_reserve(self->queue, &self->frame, &format),
                        GST_CL_UPLOAD, pixels, gst_cl_format_row_bytes(&format));
  return gst_cl_queue_wait(self->queue, error);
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
  return gst_cl_hog_scanner_new(self->queue, model, size_of(self), levels,
                                model->geometry.block_stride, error);
}

GArray *engine_detect(Engine *self, const GstClHogModel *model, gdouble threshold, guint limit,
                      GError **error) {
  g_autoptr(GArray) levels = engine_levels(self, &model->geometry);
  g_autoptr(GstClHogScanner) scanner = new_scanner(self, model, levels, error);
  if (!scanner)
    return NULL;
  gst_cl_hog_scanner_enqueue(scanner,
                             &(GstClHogScan){&self->frame, self->bit_depth, threshold, limit});
  return gst_cl_queue_wait(self->queue, error)
             ? gst_cl_hog_scanner_collect(scanner, 0, &(guint){0}, error)
             : NULL;
}

gboolean engine_describe(Engine *self, const GstClHogModel *model, GArray *windows,
                         GArray *descriptors, GError **error) {
  g_autoptr(GstClHogScanner) scanner = new_scanner(self, model, windows, error);
  const GstClHogScan scan = {&self->frame, self->bit_depth};
  return scanner && gst_cl_hog_scanner_describe(scanner, &scan, descriptors, error);
}
