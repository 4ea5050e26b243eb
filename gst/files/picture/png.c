/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <png.h>
#include <string.h>

#include "files/picture/reading.h"

typedef struct {
  GstClReading *reading;
  gsize position;
} Cursor;

static void fail(png_structp png, png_const_charp message) {
  gst_cl_reading_corrupt(png_get_error_ptr(png), message);
  png_longjmp(png, 1);
}

/* With its benign errors made fatal, libpng warns only of what leaves the pixels right. */
static void ignore(png_structp png, png_const_charp message) {
}

static void give_bytes(png_structp png, png_bytep bytes, size_t count) {
  Cursor *cursor = png_get_io_ptr(png);
  if (count > cursor->reading->size - cursor->position)
    png_error(png, "the file ends early");
  memcpy(bytes, cursor->reading->data + cursor->position, count);
  cursor->position += count;
}

/* libpng paints an index beyond the palette black, and its check misses the first such index. So
 * the palette is applied here. Each row begins with its indices. */
static void apply_palette(png_structp png, png_infop info, GstClPicture *picture) {
  png_colorp colours = NULL;
  png_bytep alphas = NULL;
  gint n_colours = 0;
  gint n_alphas = 0;
  png_get_PLTE(png, info, &colours, &n_colours);
  png_get_tRNS(png, info, &alphas, &n_alphas, NULL);
  for (gint y = 0; y < picture->height; y++) {
    guint8 *row = gst_cl_picture_row(picture, y);
    for (gsize x = picture->width; x--;) {
      const gint index = row[x];
      if (index >= n_colours)
        png_error(png, "a pixel names a colour that the palette lacks");
      const guint8 pixel[] = {colours[index].red, colours[index].green, colours[index].blue,
                              index < n_alphas ? alphas[index] : 255};
      memcpy(row + x * picture->channels, pixel, picture->channels);
    }
  }
}

/* PNG stretches a camera's 10 or 12 bits to 16, and sBIT says how many there were. Some programs
 * write sBIT and do not stretch, which shows in low bits that stretching would have left empty. */
static void restore_levels(png_structp png, png_infop info, GstClPicture *picture) {
  png_color_8p significant = NULL;
  if (picture->bits != 16 || !png_get_sBIT(png, info, &significant))
    return;
  const gint depth = gst_cl_picture_has_colour(picture)
                         ? MAX(significant->red, MAX(significant->green, significant->blue))
                         : significant->gray;
  const gint shift = 16 - MAX(depth, 8);
  guint16 *samples = picture->samples;
  const gsize count = gst_cl_picture_pixels(picture) * picture->channels;
  guint used = 0;
  for (gsize i = 0; i < count; i++)
    used |= samples[i];
  picture->white >>= shift;
  if (used <= picture->white && (used & ((1U << shift) - 2)))
    return;
  for (gsize i = 0; i < count; i++)
    samples[i] >>= shift;
}

/* Holds nothing that needs freeing: an error jumps out of it. */
static void decode(png_structp png, png_infop info, Cursor *cursor) {
  GstClReading *reading = cursor->reading;
  png_set_read_fn(png, cursor, give_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  /* Skips every chunk that the pixels do not need, such as gamma, profiles and text. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "sBIT", 1);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_read_info(png, info);
  png_set_check_for_invalid_index(png, 0);
  png_set_benign_errors(png, FALSE);
  reading->picture->animated = memmem(reading->data, cursor->position, "\0\0\0\10acTL", 8) != NULL;
  if (!gst_cl_reading_offer_size(reading, png_get_image_width(png, info),
                                 png_get_image_height(png, info)))
    return;

  const gboolean has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  if (has_palette)
    png_set_packing(png);
  else
    png_set_expand(png);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(png);
  const gint passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const gint channels =
      has_palette ? 3 + !!png_get_valid(png, info, PNG_INFO_tRNS) : png_get_channels(png, info);
  if (!gst_cl_reading_allocate(reading, channels, png_get_bit_depth(png, info)))
    return;
  for (gint pass = 0; pass < passes; pass++)
    for (gint y = 0; y < reading->picture->height; y++)
      png_read_row(png, gst_cl_picture_row(reading->picture, y), NULL);
  png_read_end(png, NULL);
  if (has_palette)
    apply_palette(png, info, reading->picture);
  restore_levels(png, info, reading->picture);
}

void gst_cl_read_png(GstClReading *reading) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reading, fail, ignore);
  png_infop info = png_create_info_struct(png);
  if (!info)
    gst_cl_reading_refuse(reading, "cannot be read: libpng did not start.");
  else if (!setjmp(png_jmpbuf(png)))
    decode(png, info, &(Cursor){reading});
  png_destroy_read_struct(&png, &info, NULL);
}
