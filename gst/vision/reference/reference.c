/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/reference.h"

#include "files/imagefile.h"
#include "files/referencefile.h"

static GstClProgram *program_of(GstClQueue *queue) {
  return gst_cl_queue_program(queue, "reference/reference.cl", NULL);
}

static const GstClFrame *centre_of(GstClQueue *queue) {
  return gst_cl_queue_frame(queue, "reference");
}

static GstClBuffer *sums_of(GstClQueue *queue) {
  return gst_cl_queue_buffer(queue, "learned",
                             gst_cl_learned_bytes(queue->format.width, queue->format.height));
}

void gst_cl_reference_keep(GstClReference *self, GstClQueue *queue, const GstClFrame *frame) {
  const GstClFrame *centre = centre_of(queue);
  gst_cl_launch(program_of(queue), "copy", gst_cl_patches(queue), GST_CL_FRAME(frame),
                GST_CL_FRAME(centre));
  *self = (GstClReference){.state = GST_CL_REFERENCE_PICTURE};
}

gboolean gst_cl_reference_check_format(const GstClFormat *reference, const GstClQueue *queue,
                                       const gchar *name, GError **error) {
  const GstClFormat *stream = &queue->format;
  const gchar *advice = "Use a reference from this camera mode, or learn-frames.";
  if (reference->width != stream->width || reference->height != stream->height)
    return gst_cl_bad_setting(error, "%s is %dx%d but the stream is %dx%d. %s", name,
                              reference->width, reference->height, stream->width, stream->height,
                              advice);
  if (reference->bits != stream->bits)
    return gst_cl_bad_setting(error, "%s has %d bits a pixel but the stream has %d. %s", name,
                              reference->bits, stream->bits, advice);
  return TRUE;
}

gboolean gst_cl_reference_load(GstClReference *self, GstClQueue *queue, const gchar *path,
                               const GstVideoInfo *stream, GError **error) {
  *self = (GstClReference){0};
  g_autoptr(GBytes) bytes = gst_cl_read_file("Reference", path, error);
  if (!bytes)
    return FALSE;

  g_autofree gchar *name = g_strdup_printf("Reference \"%s\"", path);
  g_autoptr(GstClImage) image = NULL;
  GstClLearned learned = {0};
  if (gst_cl_learned_is_file(bytes)) {
    if (!gst_cl_learned_parse(bytes, path, &learned, error) ||
        !gst_cl_reference_check_format(&(GstClFormat){learned.width, learned.height, learned.bits},
                                       queue, name, error))
      return FALSE;
    gst_cl_queue_write(queue, sums_of(queue), learned.sums,
                       gst_cl_learned_bytes(learned.width, learned.height));
  } else {
    if (!(image = gst_cl_image_decode(bytes, "Reference", path, stream, &queue->format, error)) ||
        !gst_cl_reference_check_format(&(GstClFormat){image->width, image->height, image->bits},
                                       queue, name, error))
      return FALSE;
    gst_cl_queue_transfer(queue, centre_of(queue), GST_CL_UPLOAD, image->pixels,
                          gst_cl_format_row_bytes(&queue->format));
  }

  if (!gst_cl_queue_wait(queue, error))
    return FALSE;
  self->state = image ? GST_CL_REFERENCE_PICTURE : GST_CL_REFERENCE_LEARNED;
  self->frames = learned.frames;
  return TRUE;
}

void gst_cl_reference_learn(GstClReference *self, GstClQueue *queue, const GstClFrame *frame,
                            gint limit, gint tiles) {
  const gboolean first = self->state != GST_CL_REFERENCE_LEARNING;
  if (first)
    gst_cl_reference_keep(self, queue, frame);
  const GstClShifts shifts =
      gst_cl_align(queue, frame, centre_of(queue), &self->pyramid_levels, first ? 0 : limit, tiles);
  gst_cl_launch(program_of(queue), "learn", gst_cl_patches(queue), GST_CL_FRAME(frame),
                GST_CL_SHIFTS(&shifts), GST_CL_BUFFER(sums_of(queue)), GST_CL_INT(first));
  self->state = GST_CL_REFERENCE_LEARNING;
  self->frames++;
}

gboolean gst_cl_reference_finish(GstClReference *self, GstClQueue *queue, const gchar *path,
                                 GError **error) {
  *self = (GstClReference){.state = GST_CL_REFERENCE_LEARNED, .frames = self->frames};
  if (!path)
    return TRUE;

  const GstClFormat *format = &queue->format;
  const GstClLearned learned = {
      format->width, format->height, format->bits, self->frames,
      gst_cl_queue_read(queue, sums_of(queue),
                        gst_cl_learned_bytes(format->width, format->height))};
  return gst_cl_queue_wait(queue, error) && gst_cl_learned_save(&learned, path, error);
}

static void widen(GstClQueue *queue, const GstClBand *from, const GstClBand *to, gint radius) {
  const GstClGrid grid = gst_cl_patches(queue);
  const GstClBuffer *rows = gst_cl_queue_buffer(queue, GST_CL_SCRATCH,
                                                2 * grid.x * queue->span * queue->format.height *
                                                    (queue->format.bits / 8));
  gst_cl_launch(program_of(queue), "widen_rows", grid, GST_CL_FRAME(from->low),
                GST_CL_FRAME(from->high), GST_CL_INT(radius), GST_CL_BUFFER(rows));
  gst_cl_launch(program_of(queue), "widen_columns", grid, GST_CL_FRAME(to->low),
                GST_CL_FRAME(to->high), GST_CL_INT(radius), GST_CL_BUFFER(rows));
}

GstClBand gst_cl_reference_band(GstClReference *self, GstClQueue *queue, gint sigma_hundredths,
                                gint tolerance) {
  const gboolean learned = self->state == GST_CL_REFERENCE_LEARNED;
  const GstClFrame *centre = centre_of(queue);
  const GstClBand line = {centre, centre, centre};
  if (!learned && !tolerance)
    return line;

  const GstClBand band = {centre, gst_cl_queue_frame(queue, "band low"),
                          gst_cl_queue_frame(queue, "band high")};
  if (self->has_band && self->hundredths == sigma_hundredths && self->tolerance == tolerance)
    return band;

  if (learned)
    gst_cl_launch(program_of(queue), "band", gst_cl_patches(queue), GST_CL_BUFFER(sums_of(queue)),
                  GST_CL_INT(self->frames), GST_CL_INT(sigma_hundredths), GST_CL_FRAME(centre),
                  GST_CL_FRAME(band.low), GST_CL_FRAME(band.high));
  if (tolerance)
    widen(queue, learned ? &band : &line, &band, tolerance);
  self->has_band = TRUE;
  self->hundredths = sigma_hundredths;
  self->tolerance = tolerance;
  return band;
}
