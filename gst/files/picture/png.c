/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <png.h>
#include <string.h>

#include "files/picture/reading.h"

typedef struct {
  GstClReading *reading;
  gsize position;
} Source;

static void fail(png_structp png, png_const_charp message) {
  gst_cl_reading_corrupt(png_get_error_ptr(png), message);
  png_longjmp(png, 1);
}

/* libpng warns only of what leaves the pixels right. */
static void ignore(png_structp png, png_const_charp message) {
}

static void give_bytes(png_structp png, png_bytep bytes, size_t count) {
  Source *source = png_get_io_ptr(png);
  if (count > source->reading->size - source->position)
    png_error(png, "the file ends early");
  memcpy(bytes, source->reading->data + source->position, count);
  source->position += count;
}

/* Holds nothing that needs freeing: an error jumps out of it. */
static void decode(png_structp png, png_infop info, Source *source) {
  GstClReading *reading = source->reading;
  png_set_read_fn(png, source, give_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  /* Skips every chunk that the pixels do not need, such as gamma, profiles and text. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(png, info);
  reading->picture->animated = memmem(reading->data, source->position, "\0\0\0\10acTL", 8) != NULL;
  if (!gst_cl_reading_offer_size(reading, png_get_image_width(png, info),
                                 png_get_image_height(png, info)))
    return;

  png_set_expand(png);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(png);
  const gint passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (!gst_cl_reading_allocate(reading, png_get_channels(png, info), png_get_bit_depth(png, info)))
    return;
  for (gint pass = 0; pass < passes; pass++)
    for (gint y = 0; y < reading->picture->height; y++)
      png_read_row(png, gst_cl_picture_row(reading->picture, y), NULL);
}

void gst_cl_read_png(GstClReading *reading) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reading, fail, ignore);
  png_infop info = png_create_info_struct(png);
  if (!info)
    gst_cl_reading_refuse(reading, "cannot be read: libpng did not start.");
  else if (!setjmp(png_jmpbuf(png)))
    decode(png, info, &(Source){reading});
  png_destroy_read_struct(&png, &info, NULL);
}
