/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/grey.h"

#include <gst/video/video.h>
#include <stdlib.h>

#include "files/originalfile.h"

#define PROBES 64

GstClGrey *gst_cl_grey_new(gint width, gint height, gboolean is_deep) {
  GstClGrey *self = g_malloc0(sizeof *self + sizeof *self->levels * width * height);
  *self = (GstClGrey){width, height, is_deep};
  return self;
}

GstClGrey *gst_cl_grey_of(GstSample *sample) {
  GstCaps *caps = gst_sample_get_caps(sample);
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") ||
      !gst_video_info_from_caps(&info, caps) || !info.finfo->unpack_func ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
    return NULL;
  const GstVideoFormatInfo *format = info.finfo;
  const gboolean is_wide = gst_video_format_get_info(format->unpack_format)->bits > 8;
  GstClGrey *self = gst_cl_grey_new(info.width, info.height, is_wide);
  g_autofree guint16 *row = g_new0(guint16, 4 * ((gsize)info.width + 8));
  for (gint y = 0; y < info.height; y++) {
    format->unpack_func(format, GST_VIDEO_PACK_FLAG_NONE, row, frame.data, frame.info.stride, 0, y,
                        info.width);
    for (gint x = 0; x < info.width; x++) {
      guint pixel[3];
      for (gint c = 0; c < 3; c++)
        pixel[c] = is_wide ? row[4 * x + 1 + c] : ((const guint8 *)row)[4 * x + 1 + c];
      self->levels[y * info.width + x] =
          GST_VIDEO_FORMAT_INFO_IS_RGB(format)
              ? (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000
              : pixel[0];
    }
  }
  gst_video_frame_unmap(&frame);
  return self;
}

GstClGrey *gst_cl_grey_shrink(const GstClGrey *self, gint factor) {
  GstClGrey *small =
      gst_cl_grey_new(MAX(self->width / factor, 1), MAX(self->height / factor, 1), self->is_deep);
  for (gint i = 0; i < small->width * small->height; i++) {
    guint64 sum = 0;
    for (gint k = 0; k < factor * factor; k++)
      sum += gst_cl_grey_at(self, i % small->width * factor + k % factor,
                            i / small->width * factor + k / factor);
    small->levels[i] = sum / factor / factor;
  }
  return small;
}

gdouble gst_cl_grey_difference(const GstClGrey *a, const GstClGrey *b) {
  gdouble sum = 1, difference = 0;
  for (gint y = 0; y < PROBES; y++)
    for (gint x = 0; x < PROBES; x++) {
      const gint level = gst_cl_grey_at(a, x * a->width / PROBES, y * a->height / PROBES);
      sum += level;
      difference += abs(level - gst_cl_grey_at(b, x * b->width / PROBES, y * b->height / PROBES));
    }
  return difference / sum;
}

gboolean gst_cl_grey_save(const GstClGrey *self, const gchar *path, GError **error) {
  GstVideoInfo info;
  gst_video_info_set_format(&info,
                            self->is_deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8,
                            self->width, self->height);
  guint8 *pixels = g_malloc0(info.size);
  for (gint y = 0; y < self->height; y++)
    for (gint x = 0; x < self->width; x++) {
      guint8 *row = pixels + (gsize)y * info.stride[0];
      if (self->is_deep)
        GST_WRITE_UINT16_LE(row + 2 * (gsize)x, gst_cl_grey_at(self, x, y));
      else
        row[x] = gst_cl_grey_at(self, x, y);
    }
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, info.size);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
  return gst_cl_original_save(sample, path, error);
}

static gint compare(gconstpointer a, gconstpointer b) {
  return *(const guint16 *)a - *(const guint16 *)b;
}

guint16 gst_cl_levels_quantile(guint16 *levels, gsize count, gdouble share) {
  qsort(levels, count, sizeof *levels, compare);
  return levels[MIN((gsize)(share * (gdouble)count), count - 1)];
}
