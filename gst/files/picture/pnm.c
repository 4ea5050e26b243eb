/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PBM, PGM and PPM, as text or binary. The libraries that read them stretch a camera's 10 or 12
 * bits to 16 or cut them to 8, or are not safe in threads. */
#include "files/picture/reading.h"

typedef struct {
  const guint8 *next, *end;
  gboolean bitmap, text;
  guint maximum;
} Cursor;

static void skip_blanks(Cursor *cursor) {
  gboolean comment = FALSE;
  for (; cursor->next < cursor->end; cursor->next++) {
    const guint8 byte = *cursor->next;
    comment = byte == '#' || (comment && byte != '\n' && byte != '\r');
    if (!comment && !g_ascii_isspace(byte))
      break;
  }
}

/* -1 if there is none. */
static gint64 read_number(Cursor *cursor, gint most_digits) {
  gint64 number = -1;
  skip_blanks(cursor);
  while (most_digits-- && cursor->next < cursor->end && g_ascii_isdigit(*cursor->next))
    number = 10 * MAX(number, 0) + (*cursor->next++ - '0');
  return number;
}

/* Sample `x` of a row of `count`, or -1 if there is none. */
static gint64 read_sample(Cursor *cursor, gsize x, gsize count) {
  if (cursor->text)
    return read_number(cursor, cursor->bitmap ? 1 : 18);
  const gint bytes = cursor->maximum > 255 ? 2 : 1;
  const guint8 *first = cursor->next;
  if (cursor->end - first < bytes)
    return -1;
  if (!cursor->bitmap || x % 8 == 7 || x == count - 1)
    cursor->next += bytes;
  if (cursor->bitmap)
    return *first >> (7 - x % 8) & 1;
  return bytes == 2 ? gst_cl_big_endian(first, 2) : *first;
}

static gboolean read_samples(GstClReading *reading, Cursor *cursor) {
  GstClPicture *picture = reading->picture;
  const gsize count = (gsize)picture->width * picture->channels;
  picture->white = MAX(cursor->maximum, 255);
  for (gint y = 0; y < picture->height; y++) {
    for (gsize x = 0; x < count; x++) {
      const gint64 stored = read_sample(cursor, x, count);
      if (stored < 0 || stored > cursor->maximum)
        return gst_cl_reading_corrupt(reading, stored < 0 ? "a pixel is missing"
                                                          : "a pixel is above the stated maximum");
      guint value = cursor->bitmap ? !stored : (guint)stored;
      if (cursor->maximum < 255)
        value = gst_cl_rescale(value, cursor->maximum, 255);
      gst_cl_picture_set(picture, picture->samples, y * count + x, value);
    }
  }
  return TRUE;
}

void gst_cl_read_pnm(GstClReading *reading) {
  const gint kind = reading->data[1] - '1';
  Cursor cursor = {reading->data + 2, reading->data + reading->size, .bitmap = kind % 3 == 0,
                   .text = kind < 3};
  const gint64 width = read_number(&cursor, 18);
  const gint64 height = read_number(&cursor, 18);
  const gint64 maximum = cursor.bitmap ? 1 : read_number(&cursor, 18);
  if (height < 0 || maximum < 1 || maximum > G_MAXUINT16 || cursor.next == cursor.end ||
      !g_ascii_isspace(*cursor.next)) {
    gst_cl_reading_corrupt(reading, "its header is broken");
    return;
  }
  const gint channels = kind % 3 == 2 ? 3 : 1;
  const gint bits = maximum > 255 ? 16 : 8;
  if (!gst_cl_reading_offer_size(reading, width, height) ||
      !gst_cl_reading_allocate(reading, channels, bits))
    return;

  /* One blank ends the header. It is a whole CRLF only if the pixels then fill the file. */
  const gint64 bytes = height * (cursor.bitmap ? (width + 7) / 8 : width * channels * bits / 8);
  const gboolean crlf =
      cursor.end - cursor.next == bytes + 2 && cursor.next[0] == '\r' && cursor.next[1] == '\n';
  cursor.next += crlf ? 2 : 1;
  cursor.maximum = (guint)maximum;
  if (read_samples(reading, &cursor)) {
    skip_blanks(&cursor);
    reading->picture->animated = cursor.next < cursor.end && *cursor.next == 'P';
  }
}
