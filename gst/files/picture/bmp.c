/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gdk-pixbuf decodes the pixels. It misplaces them behind a gap or a palette of unusual length, and
 * makes up what a file lacks. So it is given only whole pixel data, behind a plain header. */
#include <string.h>

#include "files/picture/reading.h"

#define FILE_HEADER 14
#define OS2_HEADER 12
#define PLAIN_HEADER 40
#define MASKS_HEADER 108

enum { PACKED, RLE8, RLE4, MASKS, MASKS_WITH_ALPHA = 6 };
enum { END_OF_ROW, END_OF_PICTURE, MOVE };

typedef struct {
  gint64 width, height; /* the top row comes first if the height is negative */
  guint depth, compression;
  gsize length, pixels_at;
  guint8 masks[16];
} Header;

static gboolean read_header(const GstClReading *reading, Header *header) {
  guint8 fields[PLAIN_HEADER + sizeof header->masks] = {0};
  const guint8 *start = reading->data + FILE_HEADER;
  const gsize length = gst_cl_little_endian(start, 4);
  const gsize pixels_at = gst_cl_little_endian(reading->data + 10, 4);
  if (length < OS2_HEADER || pixels_at < FILE_HEADER + length || pixels_at > reading->size)
    return FALSE;

  memcpy(fields, start, MIN(length, sizeof fields));
  if (length == OS2_HEADER)
    *header = (Header){gst_cl_little_endian(fields + 4, 2), gst_cl_little_endian(fields + 6, 2),
                       gst_cl_little_endian(fields + 10, 2)};
  else
    *header = (Header){(gint32)gst_cl_little_endian(fields + 4, 4),
                       (gint32)gst_cl_little_endian(fields + 8, 4),
                       gst_cl_little_endian(fields + 14, 2), gst_cl_little_endian(fields + 16, 4)};
  header->length = length;
  header->pixels_at = pixels_at;
  if (header->compression != MASKS && header->compression != MASKS_WITH_ALPHA)
    return TRUE;

  const gsize masks = header->compression == MASKS && length < sizeof fields ? 12 : 16;
  header->compression = MASKS;
  if (pixels_at < FILE_HEADER + PLAIN_HEADER + masks)
    return FALSE;
  memcpy(header->masks, start + PLAIN_HEADER, masks);
  return TRUE;
}

/* gdk-pixbuf does not stretch fewer than 4 bits to white. */
static gboolean has_wide_masks(const Header *header) {
  for (gsize colour = 0; colour < 3; colour++)
    if (__builtin_popcount(gst_cl_little_endian(header->masks + 4 * colour, 4)) < 4)
      return FALSE;
  return TRUE;
}

static gboolean is_known_kind(const Header *header) {
  switch (header->depth) {
  case 1:
  case 24:
    return header->compression == PACKED;
  case 4:
  case 8:
    return header->compression == PACKED ||
           header->compression == (header->depth == 4 ? RLE4 : RLE8);
  case 16:
  case 32:
    return header->compression == PACKED ||
           (header->compression == MASKS && has_wide_masks(header));
  default:
    return FALSE;
  }
}

/* Whether the codes stay within their rows, and go on to the end of the picture. */
static gboolean has_whole_runs(const Header *header, const guint8 *codes, gsize size,
                               gint64 stride) {
  gint64 x = 0;
  gint64 y = 0;
  for (gsize at = 0; at + 2 <= size && y < header->height;) {
    const guint run = codes[at++];
    const guint code = codes[at++];
    if (run) {
      x += run;
    } else if (code == END_OF_PICTURE) {
      return TRUE;
    } else if (code == END_OF_ROW) {
      x = 0;
      y++;
    } else if (code != MOVE) {
      x += code;
      at += (code * header->depth + 15) / 16 * 2UL;
    } else if (at + 2 <= size) {
      x += codes[at++];
      y += codes[at++];
    }
    if (x * header->depth > stride * 8)
      return FALSE;
  }
  return y == header->height;
}

static void put_number(guint8 *bytes, gint length, guint32 number) {
  for (gint i = 0; i < length; i++)
    bytes[i] = (guint8)(number >> 8 * i);
}

static GBytes *with_plain_header(const GstClReading *reading, const Header *header) {
  const gsize length = header->compression == MASKS ? MASKS_HEADER : PLAIN_HEADER;
  const gsize colours = header->depth <= 8 ? 1U << header->depth : 0;
  const gsize pixels_at = FILE_HEADER + length + 4 * colours;
  const gsize size = pixels_at + reading->size - header->pixels_at;
  guint8 *file = memcpy(g_malloc0(size), reading->data, 2);
  guint8 *fields = file + FILE_HEADER;
  put_number(file + 10, 4, pixels_at);
  put_number(fields, 4, length);
  put_number(fields + 4, 4, header->width);
  put_number(fields + 8, 4, header->height);
  put_number(fields + 12, 2, 1);
  put_number(fields + 14, 2, header->depth);
  put_number(fields + 16, 4, header->compression);
  if (header->compression == MASKS)
    memcpy(fields + PLAIN_HEADER, header->masks, sizeof header->masks);

  const gsize entry = header->length == OS2_HEADER ? 3 : 4;
  const gsize palette_at = FILE_HEADER + header->length;
  for (gsize i = 0; i < colours && palette_at + (i + 1) * entry <= header->pixels_at; i++)
    memcpy(fields + length + 4 * i, reading->data + palette_at + i * entry, 3);
  memcpy(file + pixels_at, reading->data + header->pixels_at, size - pixels_at);
  return g_bytes_new_take(file, size);
}

static gboolean check(GstClReading *reading, const Header *header) {
  if (!gst_cl_reading_offer_size(reading, header->width, ABS(header->height)))
    return FALSE;
  if (!is_known_kind(header))
    return gst_cl_reading_refuse(
        reading, "is a kind of BMP that cannot be read: %u bits with compression %u. Use PNG.",
        header->depth, header->compression);
  if (header->depth <= 8 && header->pixels_at < FILE_HEADER + header->length + 3)
    return gst_cl_reading_corrupt(reading, "its palette is missing");

  const gsize size = reading->size - header->pixels_at;
  const gint64 stride = (header->width * header->depth + 31) / 32 * 4;
  const gboolean whole =
      header->compression == RLE4 || header->compression == RLE8
          ? has_whole_runs(header, reading->data + header->pixels_at, size, stride)
          : (gint64)size >= stride * reading->picture->height;
  return whole || gst_cl_reading_corrupt(reading, "pixels are missing or out of place");
}

void gst_cl_read_bmp(GstClReading *reading) {
  Header header;
  if (!read_header(reading, &header)) {
    gst_cl_reading_corrupt(reading, "its header is broken");
    return;
  }
  if (!check(reading, &header))
    return;
  g_autoptr(GBytes) plain = with_plain_header(reading, &header);
  gst_cl_read_with_pixbuf(reading, "image/bmp", plain);
  if (!reading->error && header.depth <= 8)
    gst_cl_picture_drop_unused_colour(reading->picture);
}
