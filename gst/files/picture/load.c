/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells a file's format from its contents, never from its name, and calls that format's reader. */
#include <gst/base/gsttypefindhelper.h>
#include <string.h>

#include "files/picture/reading.h"

#define MOST_PIXELS_CHECKED (1 << 24)

/* A ? in a signature stands for any byte. */
#define SIGNATURE(text) text, sizeof(text) - 1

static const struct {
  const gchar *signature;
  gsize length;
  const gchar *name;
  void (*read)(GstClReading *reading);
} formats[] = {
    {SIGNATURE("?PNG"), "PNG", gst_cl_read_png},
    {SIGNATURE("\377\330\377"), "JPEG", gst_cl_read_jpeg},
    {SIGNATURE("II*\0"), "TIFF", gst_cl_read_tiff},
    {SIGNATURE("MM\0*"), "TIFF", gst_cl_read_tiff},
    {SIGNATURE("II+\0"), "BigTIFF", gst_cl_read_tiff},
    {SIGNATURE("MM\0+"), "BigTIFF", gst_cl_read_tiff},
    {SIGNATURE("RIFF????WEBP"), "WebP", gst_cl_read_webp},
    {SIGNATURE("BM?????????????\0\0\0"), "BMP", gst_cl_read_bmp},
    {SIGNATURE("GIF8?a"), "GIF", gst_cl_read_gif},
};

static gboolean begins_with(const GstClReading *reading, const gchar *signature, gsize length) {
  gsize i = 0;
  while (i < MIN(length, reading->size) &&
         (signature[i] == '?' || (guint8)signature[i] == reading->data[i]))
    i++;
  return i == length;
}

static gboolean is_pnm(const GstClReading *reading) {
  const guint8 *data = reading->data;
  return reading->size > 2 && data[0] == 'P' && data[1] >= '1' && data[1] <= '6' &&
         (g_ascii_isspace(data[2]) || data[2] == '#');
}

static void read_rare_format(GstClReading *reading) {
  g_autoptr(GstCaps) type =
      reading->size ? gst_type_find_helper_for_data(NULL, reading->data, reading->size, NULL)
                    : NULL;
  const gchar *name = type ? gst_structure_get_name(gst_caps_get_structure(type, 0)) : "";
  reading->format = name;
  if (!g_str_has_prefix(name, "image/"))
    gst_cl_reading_refuse(reading, "is not a picture (%zu bytes). Use PNG, TIFF, BMP or JPEG.",
                          reading->size);
  else if (g_strv_contains(
               (const gchar *[]){"image/svg+xml", "image/x-icon", "image/x-xpixmap", NULL}, name))
    gst_cl_read_with_pixbuf(reading);
  else
    gst_cl_read_with_gstreamer(reading, type);
}

static void read_any_format(GstClReading *reading) {
  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
    if (begins_with(reading, formats[i].signature, formats[i].length)) {
      reading->format = formats[i].name;
      formats[i].read(reading);
      return;
    }
  }
  reading->format = "PNM";
  if (is_pnm(reading))
    gst_cl_read_pnm(reading);
  else
    read_rare_format(reading);
}

static GstClPicture *decode(GBytes *bytes, const GstClPictureRequest *request, gsize most_pixels,
                            GError **error) {
  g_autoptr(GstClPicture) picture = g_new0(GstClPicture, 1);
  picture->name = g_strdup_printf("%s \"%s\"", request->role, request->path);
  picture->pages = 1;
  GstClReading reading = {
      .request = request, .bytes = bytes, .most_pixels = most_pixels, .picture = picture};
  reading.data = g_bytes_get_data(bytes, &reading.size);
  read_any_format(&reading);

  if (request->page > picture->pages)
    gst_cl_reading_refuse(&reading, "has no page %u: it has %u.", request->page, picture->pages);
  if (reading.error) {
    g_propagate_error(error, reading.error);
    return NULL;
  }
  if (!request->page && picture->pages > 1)
    gst_cl_picture_warn(picture, "has %u pages, of which only the first is used.", picture->pages);
  if (picture->animated)
    gst_cl_picture_warn(picture, "has several frames, of which only the first is used.");
  return g_steal_pointer(&picture);
}

GstClPicture *gst_cl_picture_decode(GBytes *bytes, const GstClPictureRequest *request,
                                    GError **error) {
  return decode(bytes, request, request->skip_large ? MOST_PIXELS_CHECKED : 0, error);
}

GstClPicture *gst_cl_picture_load(const GstClPictureRequest *request, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_file(request->role, request->path, error);
  return bytes ? decode(bytes, request, 0, error) : NULL;
}

gboolean gst_cl_picture_check(const gchar *role, const gchar *path, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_file(role, path, error);
  g_autoptr(GstClPicture) picture =
      bytes ? decode(bytes, &(GstClPictureRequest){role, path}, MOST_PIXELS_CHECKED, error) : NULL;
  return picture != NULL;
}

gboolean gst_cl_is_picture_name(const gchar *path) {
  return g_regex_match_simple(
      "(^|/)[^./][^/]*\\.(png|jpe?g|jfif|p[bgpn]m|bmp|dib|tiff?|webp|gif|jp2|j2k|exr|ras|tga|"
      "hei[cf]|avif|jxl)$",
      path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void gst_cl_picture_free(GstClPicture *picture) {
  g_free(picture->samples);
  g_free(picture->luma);
  g_free(picture->name);
  g_free(picture->warning);
  g_free(picture);
}
