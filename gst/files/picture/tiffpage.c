/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libtiff hands over strips or tiles of packed samples. Its own way to RGBA keeps only 8 bits and
 * few depths, so that is left to the rare colour models. */
#include "files/picture/tiffpage.h"

#include <string.h>

#define MOST_SAMPLES 16

/* By how much a tile may reach beyond the picture. */
#define TILE_SLACK 2048

typedef struct {
  guint16 photometric, compression, depth, samples;
  gboolean planar, premultiplied;
  gint colours;  /* samples that make the colour */
  gint channels; /* those, and alpha */
  guint32 block_width, block_height;
} Layout;

static guint16 tag(TIFF *tiff, guint32 name) {
  guint16 value = 0;
  TIFFGetFieldDefaulted(tiff, name, &value);
  return value;
}

static Layout layout_of(TIFF *tiff, const GstClPicture *picture) {
  Layout layout = {.compression = tag(tiff, TIFFTAG_COMPRESSION),
                   .depth = tag(tiff, TIFFTAG_BITSPERSAMPLE),
                   .samples = tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
                   .planar = tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
                   .block_width = picture->width};
  if (!TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &layout.photometric))
    layout.photometric = layout.samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
  if (layout.photometric == PHOTOMETRIC_RGB)
    layout.colours = 3;
  else if (layout.photometric == PHOTOMETRIC_SEPARATED)
    layout.colours = 4;
  else if (layout.photometric <= PHOTOMETRIC_MASK)
    layout.colours = 1;

  guint16 extras = 0;
  guint16 *meanings = NULL;
  TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
  const gboolean alpha =
      extras && meanings[0] != EXTRASAMPLE_UNSPECIFIED && layout.samples > layout.colours;
  layout.premultiplied = alpha && meanings[0] == EXTRASAMPLE_ASSOCALPHA;
  layout.channels = layout.colours + alpha;

  if (TIFFIsTiled(tiff)) {
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &layout.block_width);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &layout.block_height);
  } else {
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &layout.block_height);
    layout.block_height = MIN(layout.block_height, (guint32)picture->height);
  }
  return layout;
}

static gboolean check_layout(GstClReading *reading, TIFF *tiff, const Layout *layout) {
  const guint16 numbers = tag(tiff, TIFFTAG_SAMPLEFORMAT);
  const gboolean is_unsigned = numbers == SAMPLEFORMAT_UINT || numbers == SAMPLEFORMAT_VOID;
  if (!TIFFIsCODECConfigured(layout->compression))
    return gst_cl_reading_refuse(reading, "has TIFF compression %u, which libtiff lacks here.",
                                 layout->compression);
  if (layout->colours && (layout->depth > 16 || !is_unsigned))
    return gst_cl_reading_refuse(
        reading, "has %s samples of %u bits. Save it with unsigned ones of 16 bits or fewer.",
        is_unsigned ? "unsigned" : (numbers == SAMPLEFORMAT_INT ? "signed" : "floating-point"),
        layout->depth);
  if (layout->samples < layout->colours || layout->samples > MOST_SAMPLES)
    return gst_cl_reading_refuse(reading, "has %u samples a pixel. Save it as grey or RGB.",
                                 layout->samples);
  if (!layout->block_width || !layout->block_height ||
      layout->block_width > (guint32)reading->picture->width + TILE_SLACK ||
      layout->block_height > (guint32)reading->picture->height + TILE_SLACK)
    return gst_cl_reading_corrupt(reading, "its tiles do not fit its size");
  return TRUE;
}

/* libtiff has put 16 bits in the host's order. Other depths are packed, the highest bit first. */
static guint unpack(const guint8 *row, gsize index, guint depth) {
  if (depth == 8)
    return row[index];
  if (depth == 16)
    return ((const guint16 *)row)[index];
  guint value = 0;
  for (gsize bit = index * depth; bit < (index + 1) * depth; bit++)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return value;
}

static void copy_block(const GstClPicture *picture, const Layout *layout, const guint8 *block,
                       GstVideoRectangle area, gint plane) {
  const gsize step = layout->planar ? 1 : layout->samples;
  const gsize stride = (layout->block_width * step * layout->depth + 7) / 8;
  const gint channels = layout->planar ? 1 : layout->channels;
  for (gsize y = 0; y < (gsize)area.h; y++) {
    guint8 *row = gst_cl_picture_row(picture, area.y + y);
    for (gsize x = 0; x < (gsize)area.w; x++)
      for (gint channel = 0; channel < channels; channel++)
        gst_cl_picture_set(picture, row, (area.x + x) * picture->channels + plane + channel,
                           unpack(block + y * stride, x * step + channel, layout->depth));
  }
}

static gboolean read_blocks(GstClReading *reading, TIFF *tiff, const Layout *layout) {
  const GstClPicture *picture = reading->picture;
  const gboolean tiled = TIFFIsTiled(tiff);
  const tmsize_t size = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
  g_autofree guint8 *block = g_try_malloc0(size);
  if (!block)
    return gst_cl_reading_refuse(reading, "has strips for which there is not enough memory.");

  const gint width = (gint)layout->block_width;
  const gint height = (gint)layout->block_height;
  for (gint plane = 0; plane < (layout->planar ? layout->channels : 1); plane++) {
    for (gint y = 0; y < picture->height; y += height) {
      for (gint x = 0; x < picture->width; x += width) {
        const tmsize_t got =
            tiled ? TIFFReadTile(tiff, block, x, y, 0, plane)
                  : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), block, size);
        if (got < 0 || reading->error)
          return gst_cl_reading_corrupt(reading, "pixels are missing");
        copy_block(picture, layout, block,
                   (GstVideoRectangle){x, y, MIN(width, picture->width - x),
                                       MIN(height, picture->height - y)},
                   plane);
      }
    }
  }
  return TRUE;
}

typedef struct {
  guint16 *colours[3];
  guint shift;
} Palette;

/* Its entries have 16 bits, but some programs fill in only the lower 8. */
static gboolean read_palette(TIFF *tiff, guint depth, Palette *palette) {
  guint16 **colours = palette->colours;
  if (!TIFFGetField(tiff, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
    return FALSE;
  for (guint i = 0; depth <= 8 && i < 1U << depth; i++)
    if ((colours[0][i] | colours[1][i] | colours[2][i]) > 255)
      palette->shift = 8;
  return TRUE;
}

/* Turns the samples as stored into grey or RGB, in area. */
static void interpret(GstClPicture *picture, const Layout *layout, const Palette *palette) {
  const guint most = (1U << layout->depth) - 1;
  const gboolean indexed = layout->photometric == PHOTOMETRIC_PALETTE;
  const gint colours = indexed || layout->colours > 1 ? 3 : 1;
  const gint channels = colours + layout->channels - layout->colours;
  if (!indexed)
    picture->white = MAX(most, 255);

  for (gsize i = 0; i < gst_cl_picture_pixels(picture); i++) {
    guint stored[5] = {0};
    for (gint c = 0; c < layout->channels; c++)
      stored[c] = gst_cl_picture_get(picture, picture->samples, i * picture->channels + c);
    const guint alpha = stored[layout->colours];
    for (gint c = 0; c < channels; c++) {
      guint value = stored[c];
      if (c == colours)
        value = alpha;
      else if (layout->photometric == PHOTOMETRIC_MINISWHITE)
        value = most - value;
      else if (layout->photometric == PHOTOMETRIC_SEPARATED)
        value = gst_cl_rescale(most - value, most, most - stored[3]);
      else if (layout->premultiplied && alpha)
        value = gst_cl_rescale(MIN(value, alpha), alpha, most);
      if (indexed && c < colours)
        value = palette->colours[c][stored[0]] >> palette->shift;
      else if (most != picture->white)
        value = gst_cl_rescale(value, most, picture->white);
      gst_cl_picture_set(picture, picture->samples, i * channels + c, value);
    }
  }
  picture->channels = channels;
}

static void read_exactly(GstClReading *reading, TIFF *tiff, const Layout *layout) {
  const gboolean indexed = layout->photometric == PHOTOMETRIC_PALETTE;
  Palette palette = {0};
  if (indexed && !read_palette(tiff, layout->depth, &palette)) {
    gst_cl_reading_corrupt(reading, "its palette is missing");
    return;
  }
  if (!gst_cl_reading_allocate(reading, layout->channels + 2 * indexed,
                               layout->depth > 8 ? 16 : 8) ||
      !read_blocks(reading, tiff, layout))
    return;
  interpret(reading->picture, layout, &palette);
  if (indexed)
    gst_cl_picture_drop_unused_colour(reading->picture);
}

/* YCbCr, CIELAB and LogLuv. */
static void read_as_rgb(GstClReading *reading, TIFF *tiff) {
  GstClPicture *picture = reading->picture;
  gchar cause[1024] = "";
  if (!TIFFRGBAImageOK(tiff, cause)) {
    gst_cl_reading_refuse(reading, "is a kind of TIFF that cannot be read (%s).", cause);
    return;
  }
  if (!gst_cl_reading_allocate(reading, 4, 8))
    return;
  if (!TIFFReadRGBAImageOriented(tiff, picture->width, picture->height, picture->samples,
                                 tag(tiff, TIFFTAG_ORIENTATION), TRUE)) {
    gst_cl_reading_corrupt(reading, "pixels are missing");
    return;
  }
  for (gsize i = 0; i < gst_cl_picture_pixels(picture); i++) {
    const guint32 pixel = ((const guint32 *)picture->samples)[i];
    memcpy((guint8 *)picture->samples + 3 * i,
           (guint8[]){TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)}, 3);
  }
  picture->channels = 3;
}

void gst_cl_read_tiff_page(GstClReading *reading, TIFF *tiff) {
  const Layout layout = layout_of(tiff, reading->picture);
  if (!check_layout(reading, tiff, &layout))
    return;
  reading->picture->lossy = !layout.colours || layout.compression == COMPRESSION_JPEG ||
                            layout.compression == COMPRESSION_OJPEG;
  if (layout.colours)
    read_exactly(reading, tiff, &layout);
  else
    read_as_rgb(reading, tiff);
}
