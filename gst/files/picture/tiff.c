/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens a TIFF in memory and finds its pages. */
#include <stdio.h>
#include <string.h>

#include "files/picture/tiffpage.h"

typedef struct {
  GstClReading *reading;
  toff_t position;
  gboolean decoding;
  gchar complaint[200];
} Cursor;

static tmsize_t give_bytes(thandle_t handle, void *bytes, tmsize_t wanted) {
  Cursor *cursor = handle;
  const gsize from = MIN(cursor->position, cursor->reading->size);
  const gsize count = MIN((gsize)wanted, cursor->reading->size - from);
  memcpy(bytes, cursor->reading->data + from, count);
  cursor->position += count;
  return (tmsize_t)count;
}

static toff_t give_size(thandle_t handle) {
  return ((Cursor *)handle)->reading->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
  Cursor *cursor = handle;
  if (whence != SEEK_SET)
    offset += whence == SEEK_CUR ? cursor->position : give_size(handle);
  return cursor->position = offset;
}

static int close_nothing(thandle_t handle) {
  return 0;
}

/* While libtiff reads a page's tags, it reports errors that it gets over. */
G_GNUC_PRINTF(4, 0)
static int judge_error(TIFF *tiff, void *data, const char *module, const char *format,
                       va_list values) {
  Cursor *cursor = data;
  g_vsnprintf(cursor->complaint, sizeof cursor->complaint, format, values);
  if (cursor->decoding)
    gst_cl_reading_corrupt(cursor->reading, cursor->complaint);
  return TRUE;
}

/* It only warns when it makes up pixels, or goes on without a tag that the file has lost. */
G_GNUC_PRINTF(4, 0)
static int judge_warning(TIFF *tiff, void *data, const char *module, const char *format,
                         va_list values) {
  g_autofree gchar *message = g_strdup_vprintf(format, values);
  if (g_str_has_prefix(message, "IO error") ||
      (module && (g_str_has_prefix(module, "Fax") || g_str_equal(module, "JPEGLib"))))
    gst_cl_reading_corrupt(((Cursor *)data)->reading, message);
  return TRUE;
}

static gboolean is_thumbnail(TIFF *tiff) {
  guint32 type = 0;
  TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &type);
  return (type & FILETYPE_REDUCEDIMAGE) != 0;
}

/* Counts all pages, so that a file which has lost its last ones is refused. */
static gboolean turn_to_page(GstClReading *reading, TIFF *tiff) {
  const guint wanted = MAX(reading->request->page, 1);
  toff_t offset = TIFFCurrentDirOffset(tiff);
  guint pages = 0;
  for (gboolean more = TRUE; more;) {
    if (!is_thumbnail(tiff) && ++pages == wanted)
      offset = TIFFCurrentDirOffset(tiff);
    more = !TIFFLastDirectory(tiff);
    if (more && !TIFFReadDirectory(tiff))
      return gst_cl_reading_corrupt(reading, "a page is missing");
  }
  reading->picture->pages = MAX(pages, 1);
  if (reading->error || wanted > reading->picture->pages)
    return FALSE;
  return offset == TIFFCurrentDirOffset(tiff) || TIFFSetSubDirectory(tiff, offset) ||
         gst_cl_reading_corrupt(reading, "a page is missing");
}

void gst_cl_read_tiff(GstClReading *reading) {
  Cursor cursor = {reading};
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, judge_error, &cursor);
  TIFFOpenOptionsSetWarningHandlerExtR(options, judge_warning, &cursor);
  TIFF *tiff = TIFFClientOpenExt("TIFF", "rm", &cursor, give_bytes, give_bytes, seek, close_nothing,
                                 give_size, NULL, NULL, options);
  TIFFOpenOptionsFree(options);
  if (!tiff) {
    gst_cl_reading_corrupt(reading, cursor.complaint);
    return;
  }

  guint32 width = 0;
  guint32 height = 0;
  if (turn_to_page(reading, tiff)) {
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    cursor.decoding = TRUE;
    if (gst_cl_reading_offer_size(reading, width, height))
      gst_cl_read_tiff_page(reading, tiff);
  }
  TIFFClose(tiff);
}
