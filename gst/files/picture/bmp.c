/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Windows and OS/2 bitmaps. gdk-pixbuf has had no loader for them by default since 2.42.11, and
 * stb_image cannot read run lengths. */
#include <string.h>

#include "files/picture/reading.h"

#define FILE_HEADER 14
#define OS2_HEADER 12
#define PLAIN_HEADER 40
#define HEADER_WITH_ALPHA 56

enum { PACKED, RLE8, RLE4, MASKS, MASKS_WITH_ALPHA = 6 };
enum { END_OF_ROW, END_OF_PICTURE, MOVE };

typedef struct {
  GstClReading *reading;
  gint64 width, height; /* the top row comes first if the height is negative */
  guint depth, compression;
  guint32 masks[4]; /* the bits of red, green, blue and alpha in a pixel of 16 bits or more */
  const guint8 *palette, *pixels;
  gsize entry_bytes, colours, pixel_bytes;
} Bitmap;

static gboolean read_masks(Bitmap *self, const guint8 *header, gsize length) {
  static const guint32 usual[2][4] = {{0x7C00, 0x3E0, 0x1F}, {0xFF0000, 0xFF00, 0xFF}};
  if (self->compression != MASKS && self->compression != MASKS_WITH_ALPHA) {
    memcpy(self->masks, usual[self->depth > 16], sizeof self->masks);
    return TRUE;
  }
  const gsize count = self->compression == MASKS && length < HEADER_WITH_ALPHA ? 3 : 4;
  if ((gsize)(self->pixels - header) < PLAIN_HEADER + 4 * count)
    return FALSE;
  for (gsize i = 0; i < count; i++)
    self->masks[i] = gst_cl_little_endian(header + PLAIN_HEADER + 4 * i, 4);
  self->compression = MASKS;
  return self->masks[0] || self->masks[1] || self->masks[2];
}

static gboolean read_header(Bitmap *self) {
  const GstClReading *reading = self->reading;
  const guint8 *header = reading->data + FILE_HEADER;
  const gsize length = gst_cl_little_endian(header, 4);
  const gsize pixels_at = gst_cl_little_endian(reading->data + 10, 4);
  if (length < OS2_HEADER || pixels_at < FILE_HEADER + length || pixels_at > reading->size)
    return FALSE;

  guint8 fields[PLAIN_HEADER] = {0}; /* OS/2 may leave the last ones out. */
  memcpy(fields, header, MIN(length, sizeof fields));
  if (length == OS2_HEADER) {
    self->width = gst_cl_little_endian(fields + 4, 2);
    self->height = gst_cl_little_endian(fields + 6, 2);
    self->depth = gst_cl_little_endian(fields + 10, 2);
  } else {
    self->width = (gint32)gst_cl_little_endian(fields + 4, 4);
    self->height = (gint32)gst_cl_little_endian(fields + 8, 4);
    self->depth = gst_cl_little_endian(fields + 14, 2);
    self->compression = gst_cl_little_endian(fields + 16, 4);
  }
  self->palette = header + length;
  self->pixels = reading->data + pixels_at;
  self->pixel_bytes = reading->size - pixels_at;
  self->entry_bytes = length == OS2_HEADER ? 3 : 4;
  self->colours = (self->pixels - self->palette) / self->entry_bytes;
  return read_masks(self, header, length);
}

static gboolean is_known_kind(const Bitmap *self) {
  switch (self->depth) {
  case 1:
  case 2:
  case 24:
    return self->compression == PACKED;
  case 4:
  case 8:
    return self->compression == PACKED || self->compression == (self->depth == 4 ? RLE4 : RLE8);
  case 16:
  case 32:
    return self->compression == PACKED || self->compression == MASKS;
  default:
    return FALSE;
  }
}

static gint64 row_bytes(const Bitmap *self) {
  return (self->width * self->depth + 31) / 32 * 4;
}

/* `y` counts the rows as they are stored. */
static guint8 *row_of(const Bitmap *self, gint64 y) {
  return gst_cl_picture_row(self->reading->picture, self->height < 0 ? y : self->height - 1 - y);
}

static guint index_at(const guint8 *bytes, gsize number, guint depth) {
  return bytes[number * depth / 8] >> (8 - depth - number * depth % 8) & ((1U << depth) - 1);
}

static gboolean put_colour(const Bitmap *self, guint8 *row, gint64 x, guint index) {
  const gint channels = self->reading->picture->channels;
  if (index >= self->colours)
    return gst_cl_reading_corrupt(self->reading, "a pixel names a colour that the palette lacks");
  const guint8 *entry = self->palette + index * self->entry_bytes;
  for (gint c = 0; c < channels; c++)
    row[x * channels + c] = c < 3 ? entry[2 - c] : 255;
  return TRUE;
}

static void unpack_colours(const Bitmap *self, const guint8 *stored, guint8 *row) {
  const gint channels = self->reading->picture->channels;
  const gint bytes = (gint)self->depth / 8;
  for (gint c = 0; c < channels; c++) {
    const gint shift = g_bit_nth_lsf(self->masks[c], -1);
    if (shift < 0)
      continue;
    const guint white = self->masks[c] >> shift;
    const gboolean is_byte = white == 255 && shift % 8 == 0 && shift / 8 < bytes;
    for (gint64 x = 0; x < self->width; x++)
      row[x * channels + c] =
          is_byte ? stored[x * bytes + shift / 8]
                  : gst_cl_rescale(gst_cl_little_endian(stored + x * bytes, bytes) >> shift & white,
                                   white, 255);
  }
}

static void read_rows(const Bitmap *self) {
  for (gint64 y = 0; y < ABS(self->height); y++) {
    const guint8 *stored = self->pixels + y * row_bytes(self);
    guint8 *row = row_of(self, y);
    if (self->depth > 8)
      unpack_colours(self, stored, row);
    for (gint64 x = 0; self->depth <= 8 && x < self->width; x++)
      if (!put_colour(self, row, x, index_at(stored, x, self->depth)))
        return;
  }
}

/* Returns whether the codes stay within their rows, and go on to the end of the picture. Encoders
 * may fill a row's padding too. The pixels that they skip stay transparent. */
static gboolean read_runs(const Bitmap *self) {
  const guint8 *next = self->pixels;
  const guint8 *end = next + self->pixel_bytes;
  gint64 x = 0;
  gint64 y = 0;
  while (end - next >= 2 && y < ABS(self->height)) {
    const guint repeats = *next++;
    const guint8 *code = next++;
    if (!repeats && *code == END_OF_PICTURE)
      return TRUE;
    if (!repeats && *code == END_OF_ROW) {
      x = 0;
      y++;
      continue;
    }
    const gint following = repeats ? 0 : *code == MOVE ? 2 : (*code * self->depth + 15) / 16 * 2;
    if (end - next < following)
      return FALSE;
    const guint count = repeats ? repeats : *code == MOVE ? 0 : *code;
    for (guint i = 0; i < count && x + i < self->width; i++)
      put_colour(self, row_of(self, y), x + i,
                 repeats ? index_at(code, i % (8 / self->depth), self->depth)
                         : index_at(next, i, self->depth));
    x += count ? count : next[0];
    y += count ? 0 : next[1];
    next += following;
    if (x * self->depth > row_bytes(self) * 8 || self->reading->error)
      return FALSE;
  }
  return y == ABS(self->height);
}

static gboolean read_pixels(const Bitmap *self) {
  GstClReading *reading = self->reading;
  const gboolean has_runs = self->compression == RLE4 || self->compression == RLE8;
  if (!is_known_kind(self))
    return gst_cl_reading_refuse(
        reading, "is a kind of BMP that cannot be read: %u bits with compression %u. Use PNG.",
        self->depth, self->compression);
  if (!has_runs && (gint64)self->pixel_bytes < row_bytes(self) * ABS(self->height))
    return gst_cl_reading_corrupt(reading, "pixels are missing");
  if (!gst_cl_reading_allocate(reading, has_runs || self->masks[3] ? 4 : 3, 8))
    return FALSE;
  if (!has_runs)
    read_rows(self);
  else if (!read_runs(self))
    gst_cl_reading_corrupt(reading, "pixels are missing or out of place");
  return !reading->error;
}

void gst_cl_read_bmp(GstClReading *reading) {
  Bitmap bitmap = {reading};
  if (!read_header(&bitmap))
    gst_cl_reading_corrupt(reading, "its header is broken");
  else if (gst_cl_reading_offer_size(reading, bitmap.width, ABS(bitmap.height)) &&
           read_pixels(&bitmap) && bitmap.depth <= 8)
    gst_cl_picture_drop_unused_colour(reading->picture);
}
