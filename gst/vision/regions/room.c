/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/regions/room.h"

static gboolean is_set(const GstClRoom *self, gint x, gint y) {
  return gst_cl_plane_bit(self->bits, self->width, x, y);
}

/* Finds the largest square, unless the pixels fill their bounding box. */
void gst_cl_room_init(GstClRoom *self, const guint32 *bits, const GstClFormat *format) {
  *self = (GstClRoom){bits, format->width, format->height};
  g_autofree gint *sides = g_new0(gint, self->width + 1); /* of the squares that end at x - 1 */
  gint left = G_MAXINT;
  gint top = G_MAXINT;
  gint right = 0;
  gint bottom = 0;
  gint largest = 0;
  for (gint y = 0; y < self->height; y++)
    for (gint x = 0, diagonal = 0; x < self->width; x++) {
      const gint above = sides[x + 1];
      sides[x + 1] = is_set(self, x, y) ? MIN(MIN(above, diagonal), sides[x]) + 1 : 0;
      diagonal = above;
      if (sides[x + 1]) {
        self->pixels++;
        largest = MAX(largest, sides[x + 1]);
        left = MIN(left, x), right = MAX(right, x + 1), top = MIN(top, y), bottom = y + 1;
      }
    }
  const gboolean full = self->pixels && self->pixels == (gsize)(right - left) * (bottom - top);
  self->across = full ? right - left : largest;
  self->down = full ? bottom - top : largest;
}

/* One line of an erosion by a square that has the pixel at its top left, or of the dilation. */
static void erode_line(guint8 *line, gssize step, gint length, gint side) {
  for (gint i = length - 1, run = 0; i >= 0; i--) {
    run = line[i * step] ? run + 1 : 0;
    line[i * step] = run >= side;
  }
}

static void dilate_line(guint8 *line, gssize step, gint length, gint side) {
  for (gint i = 0, reach = 0; i < length; i++) {
    reach = line[i * step] ? side : reach - 1;
    line[i * step] = reach > 0;
  }
}

static void morph(const GstClRoom *self, guint8 *pixels, gint side,
                  void (*do_line)(guint8 *, gssize, gint, gint)) {
  for (gint y = 0; side > 1 && y < self->height; y++)
    do_line(pixels + (gsize)y * self->width, 1, self->width, side);
  for (gint x = 0; side > 1 && x < self->width; x++)
    do_line(pixels + x, self->width, self->height, side);
}

/* Takes the component of `start` out of `joined`, and returns how many of its pixels are `kept`. */
static gsize take_component(const GstClRoom *self, guint8 *joined, const guint8 *kept, guint start,
                            GArray *stack) {
  gsize area = 0;
  joined[start] = 0;
  g_array_append_val(stack, start);
  while (stack->len) {
    const guint at = g_array_index(stack, guint, stack->len - 1);
    const gint column = (gint)(at % self->width);
    const gint row = (gint)(at / self->width);
    g_array_set_size(stack, stack->len - 1);
    area += kept[at];
    for (gint y = MAX(row - 1, 0); y <= MIN(row + 1, self->height - 1); y++)
      for (gint x = MAX(column - 1, 0); x <= MIN(column + 1, self->width - 1); x++) {
        const guint next = (guint)y * self->width + x;
        if (joined[next])
          g_array_append_val(stack, next);
        joined[next] = 0;
      }
  }
  return area;
}

/* What the region stage would find if every pixel were flagged. */
static gsize largest_region(GstClRoom *self, const GstClRegionSizes *sizes) {
  if (self->measured.min_width == sizes->min_width &&
      self->measured.merge_distance == sizes->merge_distance)
    return self->largest;

  const gsize count = (gsize)self->width * self->height;
  g_autofree guint8 *kept = g_malloc0(count);
  for (gint y = 0; y < self->height; y++)
    for (gint x = 0; x < self->width; x++)
      kept[(gsize)y * self->width + x] = is_set(self, x, y);
  morph(self, kept, sizes->min_width, erode_line);
  morph(self, kept, sizes->min_width, dilate_line);
  g_autofree guint8 *joined = g_memdup2(kept, count);
  morph(self, joined, sizes->merge_distance + 1, dilate_line);

  g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(guint));
  self->measured = *sizes;
  self->largest = 0;
  for (guint at = 0; at < count; at++) {
    const gsize area = joined[at] ? take_component(self, joined, kept, at, stack) : 0;
    self->largest = MAX(self->largest, area);
  }
  return self->largest;
}

/* Whether some rows of the known rectangle, with perhaps part of one more, have such an area. */
static gboolean rectangle_holds(const GstClRoom *self, gsize side, gsize least, gsize most) {
  for (gsize width = side; width <= (gsize)self->across && width * side <= most; width++) {
    const gsize rows = MAX(least / width, side);
    const gsize rest = least - MIN(least, rows * width);
    if (rows + (rest > 0) <= (gsize)self->down &&
        rows * width + (rest ? MAX(rest, side) : 0) <= most)
      return TRUE;
  }
  return FALSE;
}

gchar *gst_cl_room_lacks(GstClRoom *self, const GstClRegionSizes *sizes) {
  const gsize side = sizes->min_width;
  const gsize least = MAX((gsize)sizes->min_area, side * side);
  const gsize most = sizes->max_area ? (gsize)sizes->max_area : G_MAXSIZE;
  if (self->pixels == 0)
    return g_strdup("The mask leaves no pixel to inspect.");
  if (side > (gsize)MIN(self->across, self->down))
    return g_strdup_printf("min-width is %zu, but the inspected area is nowhere wider than %d.",
                           side, MIN(self->across, self->down));
  if (rectangle_holds(self, side, least, most))
    return NULL;

  const gsize largest =
      self->pixels == (gsize)self->across * self->down ? self->pixels : largest_region(self, sizes);
  if (largest < least)
    return g_strdup_printf("min-area is %d, but no region in the inspected area can have more than "
                           "%zu pixels.",
                           sizes->min_area, largest);
  /* A region of any shape can grow by one square at a time. */
  if (most >= least && (largest <= most || most - least + 1 >= side * side))
    return NULL;
  return g_strdup_printf("With min-width=%zu, no area from %d to max-area=%d can be counted on.",
                         side, sizes->min_area, sizes->max_area);
}
