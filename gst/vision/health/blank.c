/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples of the middle row say whether the frame may be black or white. If so, it is blank unless
 * a patch somewhere stands out that is too large for a hot or dead pixel. Levels have 16 bits. */
#include "vision/health/blank.h"

#include <stdlib.h>

#define SAMPLES 64
#define WINDOW 5

/* Of 255 from black to white: a blank frame's median, and the levels that stand out from it. */
#define BLACK_MEDIAN 20
#define ABOVE_BLACK 40
#define WHITE_MEDIAN 245
#define BELOW_WHITE 225

/* 16-bit grey may hold 10 to 14 bits, or a dim thermal scene, so a low level alone says little.
 * This is just over the black level that 12-bit sensors add. */
#define DEEP_BLACK_MEDIAN 272
#define DEEP_CONTRAST 48

typedef struct {
  const GstVideoFrame *frame;
  gint width, height;
  gboolean deep, rgb;
  gint bits; /* in use in 16-bit grey, or 0 if that is not known */
  gpointer unpacked;
  guint16 *rows; /* WINDOW of them */

  /* Levels are XORed with `flip`, so that what stands out is always above `limit`. */
  guint16 flip;
  gint limit;
} Search;

/* A pixel's luma, or the colour that is farthest from the blank. */
#define DEFINE_LEVELS(name, Type, scale)                                                           \
  static void name(const Search *search, guint16 *restrict levels) {                               \
    const Type *restrict pixels = search->unpacked;                                                \
    const Type flip = (Type)search->flip, colours = search->rgb ? (Type)0xffff : 0;                \
    for (gsize x = 0, width = search->width; x < width; x++) {                                     \
      const Type others = MAX(pixels[4 * x + 2] ^ flip, pixels[4 * x + 3] ^ flip) & colours;       \
      levels[x] = MAX(pixels[4 * x + 1] ^ flip, others) * (scale);                                 \
    }                                                                                              \
  }
DEFINE_LEVELS(levels_of_bytes, guint8, 257)
DEFINE_LEVELS(levels_of_words, guint16, 1)

static void unpack_row(const Search *search, gint y) {
  const GstVideoFrame *frame = search->frame;
  frame->info.finfo->unpack_func(frame->info.finfo, GST_VIDEO_PACK_FLAG_NONE, search->unpacked,
                                 (gpointer *)frame->data, frame->info.stride, 0, y, search->width);
}

static const guint16 *read_row(const Search *search, gint y, gint slot) {
  guint16 *levels = search->rows + (gsize)slot * search->width;
  unpack_row(search, y);
  (search->deep ? levels_of_words : levels_of_bytes)(search, levels);
  return levels;
}

/* The middle row */

typedef struct {
  gint levels[SAMPLES]; /* sorted */
  gint median, noise;
} Samples;

static gint compare_levels(gconstpointer a, gconstpointer b) {
  return *(const gint *)a - *(const gint *)b;
}

static gint level_at(const Search *search, gint x) {
  gint sum = 0;
  for (gint i = 0; i < 3; i++) {
    const gint at = 4 * x + 1 + (search->rgb ? i : 0);
    sum +=
        search->deep ? ((guint16 *)search->unpacked)[at] : ((guint8 *)search->unpacked)[at] * 257;
  }
  return sum / 3;
}

static void take_samples(const Search *search, Samples *samples) {
  gint steps[SAMPLES];
  unpack_row(search, search->height / 2);
  for (gint i = 0; i < SAMPLES; i++) {
    const gint x = (gint)((gint64)i * search->width / SAMPLES);
    samples->levels[i] = level_at(search, x);
    /* Two apart, Bayer pixels have the same colour. */
    steps[i] = ABS(level_at(search, (x + 2) % search->width) - samples->levels[i]);
  }
  qsort(samples->levels, SAMPLES, sizeof(gint), compare_levels);
  qsort(steps, SAMPLES, sizeof(gint), compare_levels);
  samples->median = samples->levels[SAMPLES / 2];
  samples->noise = steps[SAMPLES / 2];
}

static GstClBlankness suspect(Search *search, GstClBlankness blankness, gint limit) {
  search->flip = blankness == GST_CL_WHITE ? G_MAXUINT16 : 0;
  search->limit = limit ^ search->flip;
  return blankness;
}

static GstClBlankness suspect_in_range(Search *search, gint median, gint black, gint white) {
  const gint span = white - black;
  if (median < black + span * BLACK_MEDIAN / 255)
    return suspect(search, GST_CL_BLACK, black + span * ABOVE_BLACK / 255);
  if (median >= black + span * WHITE_MEDIAN / 255)
    return suspect(search, GST_CL_WHITE, black + span * BELOW_WHITE / 255);
  return GST_CL_NOT_BLANK;
}

/* Whether the data has 12 bits or fewer, at the top of the 16. */
static gboolean is_shifted_up(const Samples *samples) {
  gint low_bits = 0, unlike_bytes = 0;
  for (gint i = 0; i < SAMPLES; i++) {
    low_bits |= samples->levels[i] & 15;
    unlike_bytes |= samples->levels[i] % 257;
  }
  return samples->noise > 0 && !(low_bits && unlike_bytes);
}

static GstClBlankness suspect_in_deep_grey(Search *search, const Samples *samples) {
  const gint median = samples->median;
  if (search->bits && !is_shifted_up(samples) && median < 1 << search->bits)
    return suspect_in_range(search, median, 0, (1 << search->bits) - 1);
  for (gint white = 1023; white < G_MAXUINT16; white = 4 * white + 3) {
    const gboolean clipped =
        samples->levels[SAMPLES - 2] == white && samples->levels[SAMPLES - 6] == white;
    if (clipped && median >= white * WHITE_MEDIAN / 255)
      return suspect(search, GST_CL_WHITE, white * BELOW_WHITE / 255);
  }
  const GstClBlankness at_full_range = suspect_in_range(search, median, 0, G_MAXUINT16);
  if (at_full_range != GST_CL_BLACK || is_shifted_up(samples))
    return at_full_range;
  if (median >= MAX(DEEP_BLACK_MEDIAN, 4 * samples->noise))
    return GST_CL_NOT_BLANK;
  return suspect(search, GST_CL_BLACK,
                 MIN(median + MAX(6 * samples->noise, DEEP_CONTRAST), search->limit));
}

static GstClBlankness suspect_by_middle_row(Search *search) {
  const GstVideoInfo *info = &search->frame->info;
  Samples samples;
  take_samples(search, &samples);
  if (GST_VIDEO_INFO_IS_GRAY(info) && GST_VIDEO_INFO_COMP_DEPTH(info, 0) == 16)
    return suspect_in_deep_grey(search, &samples);
  if (GST_VIDEO_INFO_IS_YUV(info) && info->colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255)
    return suspect_in_range(search, samples.median, 16 * 257, 235 * 257);
  return suspect_in_range(search, samples.median, 0, G_MAXUINT16);
}

/* The whole frame */

static gint count_in_window(const Search *search, gint centre, gint rows) {
  gint count = 0;
  for (gint row = 0; row < rows; row++)
    for (gint x = MAX(centre - WINDOW / 2, 0); x <= MIN(centre + WINDOW / 2, search->width - 1);
         x++)
      count += search->rows[(gsize)row * search->width + x] > search->limit;
  return count;
}

static gboolean row_crosses_patch(const Search *search, gint y) {
  const guint16 *levels = read_row(search, y, 0);
  guint16 highest = 0;
  for (gint x = 0; x < search->width; x++)
    highest = MAX(highest, levels[x]);
  if (highest <= search->limit)
    return FALSE;

  gint rows = 1;
  for (gint near = MAX(y - WINDOW / 2, 0); near <= MIN(y + WINDOW / 2, search->height - 1); near++)
    if (near != y)
      read_row(search, near, rows++);
  /* A line one pixel wide is enough in grey. In colour, demosaicing makes 3x3 of a hot pixel. */
  const gint enough = GST_VIDEO_INFO_IS_GRAY(&search->frame->info) ? WINDOW : 2 * WINDOW;
  for (gint x = 0; x < search->width; x++)
    if (levels[x] > search->limit && count_in_window(search, x, rows) >= enough)
      return TRUE;
  return FALSE;
}

/* Steps of the golden ratio visit every row once, and soon meet anything that is several high. */
static gboolean find_patch(GstClBlank *self, const Search *search) {
  gint step = MAX((gint)(search->height * 0.618), 1);
  while (gst_util_greatest_common_divisor(step, search->height) != 1)
    step++;
  for (gint i = 0, y = self->last_row % search->height; i < search->height; i++) {
    if (row_crosses_patch(search, y)) {
      self->last_row = y;
      return TRUE;
    }
    y = (y + step) % search->height;
  }
  return FALSE;
}

GstClBlankness gst_cl_blank_test(GstClBlank *self, const GstVideoFrame *frame, gint bits) {
  const GstVideoFormatInfo *unpacked = gst_video_format_get_info(frame->info.finfo->unpack_format);
  /* Some formats are unpacked in groups of pixels, past the row's end. */
  const gsize row = GST_ROUND_UP_64((gsize)frame->info.width + 8) * sizeof(guint16);
  if (self->size != (4 + WINDOW) * row) {
    self->size = (4 + WINDOW) * row;
    self->rows = g_realloc(self->rows, self->size);
  }
  Search search = {frame,
                   frame->info.width,
                   frame->info.height,
                   .deep = unpacked->bits > 8,
                   .bits = bits,
                   .rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(unpacked) != 0,
                   .unpacked = (guint8 *)self->rows + WINDOW * row,
                   .rows = self->rows};
  const GstClBlankness suspected = suspect_by_middle_row(&search);
  return suspected && !find_patch(self, &search) ? suspected : GST_CL_NOT_BLANK;
}

void gst_cl_blank_clear(GstClBlank *self) {
  g_free(self->rows);
  *self = (GstClBlank){0};
}
