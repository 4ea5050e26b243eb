/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/originalfile.h"

#include <errno.h>
#include <gst/video/video.h>
#include <tiffio.h>

#include "cl/memory/frame.h"
#include "files/wholefile.h"

#define SIGNATURE "clinspect original "
#define HEADING SIGNATURE "1\n"

/* Where the samples of one page of the TIFF lie in the frame's memory. */
typedef struct {
  guint32 width, height;
  guint channels, sample_bytes;
  gboolean is_swapped; /* the frame's byte order is not this machine's */
  gsize offsets[GST_VIDEO_MAX_COMPONENTS];
  gsize pixel_stride, row_stride;
} Page;

typedef struct {
  Page pages[GST_VIDEO_MAX_COMPONENTS];
  guint count;
} Layout;

/* A mosaic lies in memory as a grey frame does. */
static gboolean read_caps(const GstCaps *caps, GstVideoInfo *info) {
  const GstStructure *fields =
      caps && gst_caps_is_fixed(caps) ? gst_caps_get_structure(caps, 0) : NULL;
  const gchar *format = fields ? gst_structure_get_string(fields, "format") : NULL;
  gint width = 0;
  gint height = 0;
  if (!format ||
      !gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
                         NULL) ||
      MIN(width, height) <= 0 || MAX(width, height) > GST_CL_MAX_SIDE)
    return FALSE;
  if (!gst_structure_has_name(fields, "video/x-bayer"))
    return gst_structure_has_name(fields, "video/x-raw") && gst_video_info_from_caps(info, caps) &&
           info->finfo->n_components > 0;

  const GstVideoFormat grey = g_str_has_suffix(format, "le")   ? GST_VIDEO_FORMAT_GRAY16_LE
                              : g_str_has_suffix(format, "be") ? GST_VIDEO_FORMAT_GRAY16_BE
                                                               : GST_VIDEO_FORMAT_GRAY8;
  if (!gst_video_info_set_format(info, grey, width, height))
    return FALSE;
  info->stride[0] = GST_ROUND_UP_4(width) * info->finfo->pixel_stride[0];
  info->size = (gsize)info->stride[0] * height;
  return TRUE;
}

static guint sample_bytes(const GstVideoFormatInfo *format) {
  return format->bits > 8 ? 2 : 1;
}

/* Whether each sample has a byte or a word to itself. */
static gboolean has_whole_samples(const GstVideoFormatInfo *format) {
  if (format->flags &
      (GST_VIDEO_FORMAT_FLAG_COMPLEX | GST_VIDEO_FORMAT_FLAG_PALETTE | GST_VIDEO_FORMAT_FLAG_TILED))
    return FALSE;
  for (guint a = 0; a < format->n_components; a++) {
    if (format->pixel_stride[a] < (gint)sample_bytes(format) || format->bits > 16)
      return FALSE;
    for (guint b = 0; b < a; b++)
      if (format->plane[a] == format->plane[b] &&
          ABS((gint)format->poffset[a] - (gint)format->poffset[b]) < (gint)sample_bytes(format))
        return FALSE;
  }
  return TRUE;
}

/* Packed RGB is one page. Otherwise each component is one, or else the frame's bytes are. */
static Layout lay_out(const GstVideoInfo *info) {
  const GstVideoFormatInfo *format = info->finfo;
  if (!has_whole_samples(format))
    return (Layout){{{info->size, 1, 1, 1, .pixel_stride = 1}}, 1};

  const gboolean is_packed_rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(format) && format->n_planes == 1;
  const guint bytes = sample_bytes(format);
  Layout layout = {.count = is_packed_rgb ? 1 : format->n_components};
  for (guint i = 0; i < layout.count; i++) {
    Page *page = &layout.pages[i];
    *page = (Page){GST_VIDEO_INFO_COMP_WIDTH(info, i),
                   GST_VIDEO_INFO_COMP_HEIGHT(info, i),
                   is_packed_rgb ? format->n_components : 1,
                   bytes,
                   bytes == 2 &&
                       GST_VIDEO_FORMAT_INFO_IS_LE(format) != (G_BYTE_ORDER == G_LITTLE_ENDIAN),
                   .pixel_stride = GST_VIDEO_INFO_COMP_PSTRIDE(info, i),
                   .row_stride = GST_VIDEO_INFO_COMP_STRIDE(info, i)};
    for (guint channel = 0; channel < page->channels; channel++)
      page->offsets[channel] = GST_VIDEO_INFO_COMP_OFFSET(info, i + channel);
  }
  return layout;
}

static gsize row_bytes(const Page *page) {
  return (gsize)page->width * page->channels * page->sample_bytes;
}

static gboolean fits(const Page *page, gsize size) {
  for (guint channel = 0; channel < page->channels; channel++)
    if (page->offsets[channel] + (page->height - 1) * page->row_stride +
            (page->width - 1) * page->pixel_stride + page->sample_bytes >
        size)
      return FALSE;
  return TRUE;
}

static void copy_bytes(guint8 *to, gsize to_step, const guint8 *from, gsize from_step,
                       gsize count) {
  if (to_step == 1 && from_step == 1)
    memcpy(to, from, count);
  else
    for (gsize i = 0; i < count; i++)
      to[i * to_step] = from[i * from_step];
}

static void copy_row(const Page *page, guint8 *frame, guint32 y, guint8 *row, gboolean to_frame) {
  const gsize step = (gsize)page->channels * page->sample_bytes;
  for (gsize byte = 0; byte < step; byte++) {
    guint8 *first = frame + page->offsets[byte / page->sample_bytes] + y * page->row_stride +
                    ((byte % page->sample_bytes) ^ page->is_swapped);
    if (to_frame)
      copy_bytes(first, page->pixel_stride, row + byte, step, page->width);
    else
      copy_bytes(row + byte, step, first, page->pixel_stride, page->width);
  }
}

static int keep_quiet(TIFF *tiff, void *data, const char *module, const char *format,
                      va_list values) {
  return TRUE;
}

static TIFF *open_tiff(const gchar *path, const gchar *mode) {
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, keep_quiet, NULL);
  TIFFOpenOptionsSetWarningHandlerExtR(options, keep_quiet, NULL);
  TIFF *tiff = TIFFOpenExt(path, mode, options);
  TIFFOpenOptionsFree(options);
  return tiff;
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TIFF, TIFFClose)

/* Writing */

static gboolean write_page(TIFF *tiff, const Page *page, const GstMapInfo *frame) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, page->width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, page->height);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, page->channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * page->sample_bytes);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               page->channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 64);
  if (page->channels == 4)
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(guint16){EXTRASAMPLE_UNASSALPHA});

  g_autofree guint8 *row = g_malloc(row_bytes(page));
  for (guint32 y = 0; y < page->height; y++) {
    copy_row(page, frame->data, y, row, FALSE);
    if (TIFFWriteScanline(tiff, row, y, 0) < 0)
      return FALSE;
  }
  return TIFFWriteDirectory(tiff);
}

/* Returns the frame's pixels, and makes `info` describe them: a buffer may have its own strides. */
static GstBuffer *find_pixels(GstBuffer *buffer, GstVideoInfo *info) {
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  if (meta && has_whole_samples(info->finfo)) {
    memcpy(info->offset, meta->offset, sizeof info->offset);
    memcpy(info->stride, meta->stride, sizeof info->stride);
  } else if (meta) {
    GstVideoFrame from;
    GstVideoFrame to;
    if (!gst_video_frame_map(&from, info, buffer, GST_MAP_READ))
      return NULL;
    GstBuffer *copy = gst_buffer_new_wrapped(g_malloc0(info->size), info->size);
    gst_video_frame_map(&to, info, copy, GST_MAP_WRITE);
    gst_video_frame_copy(&to, &from);
    gst_video_frame_unmap(&to);
    gst_video_frame_unmap(&from);
    return copy;
  }
  return gst_buffer_ref(buffer);
}

gboolean gst_cl_original_save(GstSample *frame, const gchar *path, GError **error) {
  const GstCaps *caps = gst_sample_get_caps(frame);
  g_autofree gchar *format = gst_structure_to_string(gst_caps_get_structure(caps, 0));
  GstVideoInfo info;
  GstMapInfo pixels;
  g_autoptr(GstBuffer) buffer =
      read_caps(caps, &info) ? find_pixels(gst_sample_get_buffer(frame), &info) : NULL;
  if (!buffer || !gst_buffer_map(buffer, &pixels, GST_MAP_READ))
    return gst_cl_refuse_file(error, "A frame of %s cannot be read.", format);

  const Layout layout = lay_out(&info);
  g_autofree gchar *description = g_strconcat(HEADING, format, NULL);
  g_autoptr(TIFF) tiff = open_tiff(path, "w");
  gboolean is_whole = TRUE;
  gboolean written = tiff && TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
  for (guint i = 0; written && i < layout.count; i++)
    written = (is_whole = fits(&layout.pages[i], pixels.size)) &&
              write_page(tiff, &layout.pages[i], &pixels);
  const gchar *cause = is_whole ? g_strerror(errno) : "the frame is smaller than its caps say";
  gst_buffer_unmap(buffer, &pixels);
  if (!written)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
                "Original \"%s\" cannot be saved: %s.", path, cause);
  return written;
}

/* Reading */

static gboolean read_page(TIFF *tiff, const Page *page, guint8 *frame) {
  guint32 width = 0;
  guint32 height = 0;
  TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
  if (width != page->width || height != page->height || TIFFScanlineSize64(tiff) != row_bytes(page))
    return FALSE;
  g_autofree guint8 *row = g_malloc(row_bytes(page));
  for (guint32 y = 0; y < height; y++) {
    if (TIFFReadScanline(tiff, row, y, 0) < 0)
      return FALSE;
    copy_row(page, frame, y, row, TRUE);
  }
  return TRUE;
}

/* gst_caps_from_string() logs a critical warning for a broken name. */
static GstCaps *parse_caps(const gchar *text) {
  GstStructure *fields = g_regex_match_simple("^video/x-(raw|bayer),", text, G_REGEX_RAW, 0)
                             ? gst_structure_from_string(text, &(gchar *){NULL})
                             : NULL;
  return fields ? gst_caps_new_full(fields, NULL) : NULL;
}

GstSample *gst_cl_original_load(const gchar *path, GError **error) {
  g_autoptr(TIFF) tiff = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open_tiff(path, "rm") : NULL;
  const gchar *description = NULL;
  if (!tiff || !TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) ||
      !g_str_has_prefix(description, SIGNATURE))
    return NULL;
  if (!g_str_has_prefix(description, HEADING)) {
    gst_cl_refuse_file(error, "Original \"%s\" was written by a later release of clinspect.", path);
    return NULL;
  }

  g_autoptr(GstCaps) caps = parse_caps(description + strlen(HEADING));
  GstVideoInfo info;
  if (!read_caps(caps, &info) || info.size > GST_CL_MAX_FILE_BYTES) {
    gst_cl_refuse_file(error,
                       "Original \"%s\" does not describe a frame of at most %d pixels a side and "
                       "2 GiB.",
                       path, GST_CL_MAX_SIDE);
    return NULL;
  }
  guint8 *pixels = g_try_malloc0(info.size);
  if (!pixels) {
    gst_cl_refuse_file(error, "Original \"%s\" is %dx%d, for which there is not enough memory.",
                       path, info.width, info.height);
    return NULL;
  }
  const Layout layout = lay_out(&info);
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, info.size);
  for (guint i = 0; i < layout.count; i++) {
    if ((i > 0 && !TIFFReadDirectory(tiff)) || !fits(&layout.pages[i], info.size) ||
        !read_page(tiff, &layout.pages[i], pixels)) {
      gst_cl_refuse_file(error,
                         "Original \"%s\" is damaged or has been edited: its page %u is not what "
                         "its description says.",
                         path, i + 1);
      return NULL;
    }
  }
  return gst_sample_new(buffer, caps, NULL, NULL);
}
