/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/hog/hogpyramid.h"

#include <math.h>

#include "cl/tiling.h"

/* Enough to keep a large GPU busy. A level that is larger than this is a batch of its own. */
#define BATCH_FLOATS (16 << 20)

/* Choosing windows */

/* Rounding must not push a box over the frame's edge. */
static gint box_start(gint corner, gdouble scale, gint box, gint frame) {
  return MIN((gint)lrint(corner * scale), frame - box);
}

static gint box_side(gint window, gdouble scale, gint frame) {
  return MIN((gint)lrint(window * scale), frame);
}

GstVideoRectangle gst_cl_hog_level_box(const GstClHogLevel *level, GstClPair frame,
                                       GstClPair window) {
  const gint width = box_side(window.x, level->scale, frame.x);
  const gint height = box_side(window.y, level->scale, frame.y);
  return (GstVideoRectangle){box_start(level->first.x, level->scale, width, frame.x),
                             box_start(level->first.y, level->scale, height, frame.y), width,
                             height};
}

/* Along one axis, counts the windows whose boxes lie from `from` to `to`. They are those of a scan
 * of the whole frame, so an area changes no score. */
static gint count_windows(gint frame, gdouble scale, gint window, gint stride, gint from, gint to,
                          gint *first) {
  const gint box = box_side(window, scale, frame);
  gint count = 0;
  for (gint corner = 0; corner + window <= lrint(frame / scale); corner += stride) {
    const gint start = box_start(corner, scale, box, frame);
    if (start >= from && start + box <= to && count++ == 0)
      *first = corner;
  }
  return count;
}

static gboolean is_wanted(gint side, gint min, gint max) {
  return side >= min && (max == 0 || side <= max);
}

GArray *gst_cl_hog_levels_new(const GstClHogGeometry *geometry, GstClPair frame,
                              const GstClHogSearch *search) {
  const GstClPair window = geometry->window;
  const GstVideoRectangle area = search->area;
  GArray *levels = g_array_new(FALSE, FALSE, sizeof(GstClHogLevel));
  gdouble scale = 1;
  for (guint i = 0; i < search->max_levels; i++) {
    GstClHogLevel level = {{(gint)lrint(frame.x / scale), (gint)lrint(frame.y / scale)}, scale};
    if (level.size.x < window.x || level.size.y < window.y)
      break;
    level.count.x = count_windows(frame.x, scale, window.x, search->stride.x, area.x,
                                  area.x + area.w, &level.first.x);
    level.count.y = count_windows(frame.y, scale, window.y, search->stride.y, area.y,
                                  area.y + area.h, &level.first.y);
    const GstVideoRectangle box = gst_cl_hog_level_box(&level, frame, window);
    if (level.count.x && level.count.y &&
        is_wanted(box.w, search->min_size.x, search->max_size.x) &&
        is_wanted(box.h, search->min_size.y, search->max_size.y))
      g_array_append_val(levels, level);
    if (search->scale_step <= 1)
      break;
    scale *= search->scale_step;
  }
  return levels;
}

/* Laying them out */

/* Outside the resized frame, pixels mirror those inside, without repeating the edge. */
static void add_tap(GArray *taps, gint pixel, gint resized, gint frame) {
  pixel = CLAMP(pixel < resized ? ABS(pixel) : 2 * resized - 2 - pixel, 0, resized - 1);
  const gdouble position = (pixel + 0.5) * frame / resized - 0.5;
  const cl_int tap = (cl_int)lrint(CLAMP(position, 0, frame - 1) * 256);
  g_array_append_val(taps, tap);
}

/* Gradients need one more pixel on every side. */
static void add_taps(GstClHogPyramid *self, const GstClHogLevel *level, GstClHogPlanes pixels,
                     gint stride) {
  for (gint plane = 0; plane < stride; plane++)
    for (gint x = 0; x < pixels.pitch; x++)
      add_tap(self->taps, level->first.x - 1 + x * stride + plane, level->size.x, self->frame.x);
  for (gint y = 0; y < pixels.rows; y++)
    add_tap(self->taps, level->first.y - 1 + y, level->size.y, self->frame.y);
}

static GstClHogLayout shape_level(const GstClHogGeometry *g, const GstClHogLevel *level,
                                  GstClPair stride, gint vector) {
  const GstClPair extent = {(level->count.x - 1) * stride.x + g->window.x,
                            (level->count.y - 1) * stride.y + g->window.y};
  const gint pixel_columns = (gint)gst_cl_div_up(extent.x + 2, g->block_stride.x);
  const gint block_columns = (extent.x - g->block.x) / g->block_stride.x + 1;
  const gint columns = (extent.x - g->window.x) / g->block_stride.x + 1;
  return (GstClHogLayout){.pixels = {0, GST_ROUND_UP_N(pixel_columns, vector), extent.y + 2},
                          .blocks = {0, GST_ROUND_UP_N(block_columns, vector),
                                     (extent.y - g->block.y) / g->block_stride.y + 1},
                          .windows = {0, GST_ROUND_UP_N(columns, vector), level->count.y},
                          .columns = columns};
}

GstClHogPyramid *gst_cl_hog_pyramid_new(const GstClHogGeometry *geometry, GstClPair frame,
                                        GArray *levels, GstClPair stride, gint vector,
                                        GError **error) {
  g_autoptr(GstClHogPyramid) self = g_new(GstClHogPyramid, 1);
  *self = (GstClHogPyramid){g_array_ref(levels), g_array_new(FALSE, FALSE, sizeof(GstClHogLayout)),
                            g_array_new(FALSE, FALSE, sizeof(cl_int)), frame, stride};
  gsize used = 0;
  gsize numbered = 0;
  for (guint i = 0; i < levels->len; i++) {
    const GstClHogLevel *level = &g_array_index(levels, GstClHogLevel, i);
    GstClHogLayout layout = shape_level(geometry, level, stride, vector);
    /* Spare lanes read past the end of the last plane. */
    const gsize pixels =
        (gsize)layout.pixels.pitch * geometry->block_stride.x * layout.pixels.rows + vector;
    const gsize blocks =
        (gsize)layout.blocks.pitch * gst_cl_hog_block_length(geometry) * layout.blocks.rows +
        vector;
    if (used + pixels + blocks > MAX(BATCH_FLOATS, self->floats))
      used = 0;

    layout.pixels.start = (cl_int)used;
    layout.blocks.start = (cl_int)(used + pixels);
    layout.windows.start = (cl_int)numbered;
    layout.taps = (cl_int)self->taps->len;
    used += pixels + blocks;
    numbered += (gsize)layout.windows.pitch * layout.windows.rows;
    if (MAX(used, numbered) > G_MAXINT) {
      gst_cl_bad_setting(error,
                         "A %dx%d frame has too many windows for this model. Use a smaller "
                         "frame or roi, or a larger min-size or scale-step.",
                         frame.x, frame.y);
      return NULL;
    }

    g_array_append_val(self->layouts, layout);
    add_taps(self, level, layout.pixels, geometry->block_stride.x);
    self->floats = MAX(self->floats, used);
    self->windows += (gsize)level->count.x * level->count.y;
  }
  return g_steal_pointer(&self);
}

void gst_cl_hog_pyramid_free(GstClHogPyramid *self) {
  g_array_unref(self->levels);
  g_array_unref(self->layouts);
  g_array_unref(self->taps);
  g_free(self);
}

GstClHogLevel gst_cl_hog_pyramid_window(const GstClHogPyramid *self,
                                        const GstClHogGeometry *geometry, guint number) {
  guint index = self->layouts->len - 1;
  while (g_array_index(self->layouts, GstClHogLayout, index).windows.start > (cl_int)number)
    index--;

  const GstClHogPlanes windows = g_array_index(self->layouts, GstClHogLayout, index).windows;
  const gint offset = (gint)number - windows.start;
  GstClHogLevel window = g_array_index(self->levels, GstClHogLevel, index);
  window.first.x += offset % windows.pitch * geometry->block_stride.x;
  window.first.y += offset / windows.pitch * self->stride.y;
  window.count = (GstClPair){1, 1};
  return window;
}
