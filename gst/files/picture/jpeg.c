/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <setjmp.h>
#include <stdio.h>

#include "files/picture/reading.h"

/* These need <stdio.h>, and the second needs the first. */
#include <jpeglib.h>

#include <jerror.h>

/* Encoders write about ten. Each costs a pass over the picture, however few bytes it has. */
#define MOST_SCANS 500
/* Webcams leave a few bytes of any value before a marker. */
#define MOST_STRAY_BYTES 4

typedef struct {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  jmp_buf escape;
  GstClReading *reading;
  gboolean only_checks;
} Decoder;

static void fail(j_common_ptr jpeg) {
  Decoder *self = (Decoder *)jpeg;
  gchar message[JMSG_LENGTH_MAX];
  const gint code = jpeg->err->msg_code;
  jpeg->err->format_message(jpeg, message);
  if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED || code == JERR_CONVERSION_NOTIMPL)
    gst_cl_reading_refuse(self->reading, "is a kind of JPEG that cannot be read (%s). Use PNG.",
                          message);
  else
    gst_cl_reading_corrupt(self->reading, message);
  longjmp(self->escape, 1);
}

/* Damaged codes can fill the picture before their end, and what is left over is the only sign. */
static gboolean is_padding(const Decoder *self) {
  const gsize count = self->errors.msg_parm.i[0];
  if (self->jpeg.input_scan_number == 0 || count <= MOST_STRAY_BYTES)
    return TRUE;
  /* libjpeg points just behind the stray bytes. Its count may include a few that it read ahead. */
  const guint8 *end = self->jpeg.src->next_input_byte;
  const gsize length = MIN(count - MOST_STRAY_BYTES, (gsize)(end - self->reading->data));
  for (const guint8 *byte = end - length; byte < end; byte++)
    if (*byte != 0)
      return FALSE;
  return TRUE;
}

/* After most of its warnings, libjpeg makes up the pixels that it lacks. */
static void judge_message(j_common_ptr jpeg, int level) {
  const gint code = jpeg->err->msg_code;
  if (code == JWRN_EXTRANEOUS_DATA && is_padding((Decoder *)jpeg))
    return;
  if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
      code != JWRN_NOT_SEQUENTIAL)
    fail(jpeg);
}

static void limit_scans(j_common_ptr jpeg) {
  Decoder *self = (Decoder *)jpeg;
  if (self->jpeg.input_scan_number > MOST_SCANS) {
    gst_cl_reading_refuse(self->reading, "has more than the limit of %d scans.", MOST_SCANS);
    longjmp(self->escape, 1);
  }
}

static void read_header(Decoder *self) {
  jpeg_mem_src(&self->jpeg, self->reading->data, self->reading->size);
  jpeg_read_header(&self->jpeg, TRUE);
}

static void read_rows(struct jpeg_decompress_struct *jpeg, guint8 *samples) {
  jpeg->dct_method = JDCT_ISLOW;
  jpeg_start_decompress(jpeg);
  const gsize stride = (gsize)jpeg->output_width * jpeg->output_components;
  while (jpeg->output_scanline < jpeg->output_height)
    jpeg_read_scanlines(jpeg, &(JSAMPROW){samples + jpeg->output_scanline * stride}, 1);
  jpeg_finish_decompress(jpeg);
}

/* Reads every code, and makes as few pixels as libjpeg can. */
static void skim(struct jpeg_decompress_struct *jpeg) {
  jpeg->scale_denom = 8;
  if (jpeg->jpeg_color_space == JCS_YCbCr)
    jpeg->out_color_space = JCS_GRAYSCALE;
  jpeg_start_decompress(jpeg);
  JSAMPARRAY row = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE,
                                           jpeg->output_width * jpeg->output_components, 1);
  while (jpeg->output_scanline < jpeg->output_height)
    jpeg_read_scanlines(jpeg, row, 1);
  jpeg_finish_decompress(jpeg);
}

/* JPEG files hold the light that each ink lets through. */
static void inks_to_rgb(GstClPicture *picture) {
  guint8 *samples = picture->samples;
  for (gsize i = 0; i < gst_cl_picture_pixels(picture); i++) {
    const guint key = samples[4 * i + 3];
    for (gint channel = 0; channel < 3; channel++)
      samples[3 * i + channel] = gst_cl_rescale(samples[4 * i + channel], 255, key);
  }
  picture->channels = 3;
}

/* Holds nothing that needs freeing: an error jumps out of it. */
static void decode(Decoder *self) {
  struct jpeg_decompress_struct *jpeg = &self->jpeg;
  GstClPicture *picture = self->reading->picture;
  jpeg_create_decompress(jpeg);
  jpeg->progress = &self->progress;
  read_header(self);
  if (!gst_cl_reading_offer_size(self->reading, jpeg->image_width, jpeg->image_height))
    return;
  if (self->only_checks) {
    skim(jpeg);
    return;
  }
  if (jpeg->out_color_space == JCS_UNKNOWN) {
    gst_cl_reading_refuse(self->reading, "has %d channels of no known colour. Use grey or RGB.",
                          jpeg->num_components);
    return;
  }
  if (!gst_cl_reading_allocate(self->reading, jpeg->num_components, 8))
    return;

  const gboolean has_luma =
      jpeg->jpeg_color_space == JCS_YCbCr && !self->reading->request->only_samples;
  picture->lossy = TRUE;
  read_rows(jpeg, picture->samples);
  if (picture->channels == 4)
    inks_to_rgb(picture);
  if (has_luma) {
    picture->luma = g_malloc(gst_cl_picture_pixels(picture));
    read_header(self);
    jpeg->out_color_space = JCS_GRAYSCALE;
    read_rows(jpeg, picture->luma);
  }
}

static void run_decoder(GstClReading *reading, gboolean only_checks) {
  Decoder *self = g_new0(Decoder, 1);
  self->only_checks = only_checks;
  self->reading = reading;
  self->jpeg.err = jpeg_std_error(&self->errors);
  self->errors.error_exit = fail;
  self->errors.emit_message = judge_message;
  self->progress.progress_monitor = limit_scans;
  if (!setjmp(self->escape))
    decode(self);
  jpeg_destroy_decompress(&self->jpeg);
  g_free(self);
}

void gst_cl_read_jpeg(GstClReading *reading) {
  run_decoder(reading, FALSE);
}

gboolean gst_cl_jpeg_is_damaged(const guint8 *data, gsize size) {
  GstClReading reading = {.request = &(GstClPictureRequest){0},
                          .data = data,
                          .size = size,
                          .format = "JPEG",
                          .picture = &(GstClPicture){.name = "The frame"}};
  run_decoder(&reading, TRUE);
  g_autoptr(GError) error = reading.error;
  return error != NULL;
}
