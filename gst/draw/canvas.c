/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/canvas.h"

#include <cairo.h>
#include <math.h>

static GstClInk yuv_ink(const GstVideoInfo *info, gdouble red, gdouble green, gdouble blue) {
  gdouble kr = 0.299;
  gdouble kb = 0.114;
  gint offset[GST_VIDEO_MAX_COMPONENTS];
  gint scale[GST_VIDEO_MAX_COMPONENTS];
  gst_video_color_matrix_get_Kr_Kb(info->colorimetry.matrix, &kr, &kb);
  gst_video_color_range_offsets(info->colorimetry.range, info->finfo, offset, scale);

  const gdouble luma = kr * red + (1 - kr - kb) * green + kb * blue;
  const gdouble yuv[] = {luma, (blue - luma) / (2 - 2 * kb), (red - luma) / (2 - 2 * kr)};
  GstClInk ink = {{0, 0, 0, 255}};
  for (gint i = 0; i < 3; i++)
    ink.components[i] = (guint)CLAMP(round(offset[i] + scale[i] * yuv[i]), 0, 255);
  return ink;
}

GstClInk gst_cl_canvas_ink(const GstVideoFrame *frame, guint32 rgb, guint grey_bits) {
  const GstClInk ink = {{rgb >> 16 & 255, rgb >> 8 & 255, rgb & 255, 255}};
  if (GST_VIDEO_INFO_IS_GRAY(&frame->info))
    return (GstClInk){{rgb ? (1U << MIN(grey_bits, frame->info.finfo->bits)) - 1 : 0}};
  if (GST_VIDEO_INFO_IS_YUV(&frame->info))
    return yuv_ink(&frame->info, ink.components[0] / 255.0, ink.components[1] / 255.0,
                   ink.components[2] / 255.0);
  return ink;
}

/* `cover` is how much of the sample the ink hides, from 0 to 255. */
static inline void paint(GstVideoFrame *frame, guint component, gint x, gint y, guint ink,
                         guint cover) {
  guint8 *sample = GST_VIDEO_FRAME_COMP_DATA(frame, component) +
                   (gssize)y * GST_VIDEO_FRAME_COMP_STRIDE(frame, component) +
                   (gssize)x * GST_VIDEO_FRAME_COMP_PSTRIDE(frame, component);
  if (frame->info.finfo->bits == 8)
    *sample = (ink * cover + *sample * (255 - cover)) / 255;
  else
    GST_WRITE_UINT16_LE(sample, (ink * cover + GST_READ_UINT16_LE(sample) * (255 - cover)) / 255);
}

static GstVideoRectangle clip(const GstVideoFrame *frame, GstVideoRectangle area) {
  const gint left = MAX(area.x, 0);
  const gint top = MAX(area.y, 0);
  return (GstVideoRectangle){left, top, MIN(area.x + area.w, frame->info.width) - left,
                             MIN(area.y + area.h, frame->info.height) - top};
}

void gst_cl_canvas_fill(GstVideoFrame *frame, GstVideoRectangle area, const GstClInk *ink) {
  const GstVideoFormatInfo *format = frame->info.finfo;
  area = clip(frame, area);
  for (guint i = 0; area.w > 0 && area.h > 0 && i < format->n_components; i++) {
    const gint right = (area.x + area.w - 1) >> format->w_sub[i];
    const gint bottom = (area.y + area.h - 1) >> format->h_sub[i];
    for (gint y = area.y >> format->h_sub[i]; y <= bottom; y++)
      for (gint x = area.x >> format->w_sub[i]; x <= right; x++)
        paint(frame, i, x, y, ink->components[i], 255);
  }
}

void gst_cl_canvas_tint(GstVideoFrame *frame, gint x, gint y, const GstClInk *ink, guint cover) {
  const GstVideoFormatInfo *format = frame->info.finfo;
  if (x < 0 || y < 0 || x >= frame->info.width || y >= frame->info.height)
    return;
  for (guint i = 0; i < format->n_components; i++)
    if (x % (1 << format->w_sub[i]) == 0 && y % (1 << format->h_sub[i]) == 0)
      paint(frame, i, x >> format->w_sub[i], y >> format->h_sub[i], ink->components[i], cover);
}

void gst_cl_canvas_border(GstVideoFrame *frame, GstVideoRectangle area, gint width,
                          const GstClInk *ink) {
  const gint across = MIN(width, area.w);
  const gint down = MIN(width, area.h);
  const GstVideoRectangle sides[] = {{area.x, area.y, area.w, down},
                                     {area.x, area.y + area.h - down, area.w, down},
                                     {area.x, area.y, across, area.h},
                                     {area.x + area.w - across, area.y, across, area.h}};
  for (gsize i = 0; i < G_N_ELEMENTS(sides); i++)
    gst_cl_canvas_fill(frame, sides[i], ink);
}

/* Each shape has a context of its own, since a character that cairo refuses disables the context.
 */
static cairo_t *new_stencil(gint width, gint height) {
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_A8, width, height);
  cairo_t *stencil = cairo_create(surface);
  cairo_surface_destroy(surface);
  return stencil;
}

/* Paints the first `components` through a stencil of `area`, and frees that. */
static void paint_through(GstVideoFrame *frame, GstVideoRectangle area, cairo_t *stencil,
                          guint components, const GstClInk *ink) {
  const GstVideoFormatInfo *format = frame->info.finfo;
  cairo_surface_t *surface = cairo_get_target(stencil);
  cairo_surface_flush(surface);
  const guint8 *covers = cairo_image_surface_get_data(surface);
  const gsize stride = cairo_image_surface_get_stride(surface);
  for (gint y = 0; covers && y < area.h; y++)
    for (gint x = 0; x < area.w; x++)
      for (guint i = 0; covers[y * stride + x] && i < components; i++)
        paint(frame, i, (area.x + x) >> format->w_sub[i], (area.y + y) >> format->h_sub[i],
              ink->components[i], covers[y * stride + x]);
  cairo_destroy(stencil);
}

static GstVideoRectangle enclose(const GstVideoFrame *frame, const GstClPoint *points, gsize count,
                                 gdouble margin) {
  GstClPoint low = {frame->info.width, frame->info.height};
  GstClPoint high = {0, 0};
  for (gsize i = 0; i < count; i++) {
    low = (GstClPoint){fmin(low.x, points[i].x - margin), fmin(low.y, points[i].y - margin)};
    high = (GstClPoint){fmax(high.x, points[i].x + margin), fmax(high.y, points[i].y + margin)};
  }
  GstVideoRectangle area = {(gint)fmax(low.x, 0), (gint)fmax(low.y, 0)};
  area.w = (gint)fmin(ceil(high.x), frame->info.width) - area.x;
  area.h = (gint)fmin(ceil(high.y), frame->info.height) - area.y;
  return area;
}

GstVideoRectangle gst_cl_canvas_stroke(GstVideoFrame *frame, const GstClPoint *points, gsize count,
                                       gint width, const GstClInk *ink) {
  const GstVideoRectangle area = enclose(frame, points, count, width / 2.0);
  if (area.w <= 0 || area.h <= 0)
    return (GstVideoRectangle){0};

  cairo_t *stencil = new_stencil(area.w, area.h);
  for (gsize i = 0; i < count; i++)
    cairo_line_to(stencil, points[i].x - area.x, points[i].y - area.y);
  cairo_set_line_width(stencil, width);
  cairo_set_line_cap(stencil, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join(stencil, CAIRO_LINE_JOIN_ROUND);
  cairo_stroke(stencil);
  paint_through(frame, area, stencil, frame->info.finfo->n_components, ink);
  return area;
}

static cairo_t *new_pen(gint width, gint height, gint font_size) {
  cairo_t *pen = new_stencil(width, height);
  cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_BOLD);
  cairo_set_font_size(pen, font_size);
  return pen;
}

GstVideoRectangle gst_cl_canvas_measure(const gchar *text, gint font_size) {
  cairo_text_extents_t extents = {0};
  cairo_t *pen = new_pen(1, 1, font_size);
  cairo_text_extents(pen, text, &extents);
  cairo_destroy(pen);
  return (GstVideoRectangle){.w = (gint)ceil(extents.x_advance + font_size * 0.5),
                             .h = (gint)ceil(font_size * 1.3)};
}

void gst_cl_canvas_write(GstVideoFrame *frame, GstVideoRectangle area, const gchar *text,
                         gint font_size, const GstClInk *ink) {
  const GstVideoRectangle visible = clip(frame, area);
  if (visible.w <= 0 || visible.h <= 0)
    return;

  cairo_t *pen = new_pen(visible.w, visible.h, font_size);
  cairo_move_to(pen, area.x - visible.x + round(font_size * 0.25), area.y - visible.y + font_size);
  cairo_show_text(pen, text);
  paint_through(frame, visible, pen, GST_VIDEO_INFO_IS_RGB(&frame->info) ? 3 : 1, ink);
}
