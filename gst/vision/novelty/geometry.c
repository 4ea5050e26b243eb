/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/geometry.h"

#include <math.h>

#include "vision/colour/colour.h"

/* With this "size", each network sees as many pixels as it does well with. */
#define USUAL_SIZE 256
#define TILE_PER_OVERLAP 8
#define LEAST_OVERLAP 32
/* Pictures that were cropped by hand may differ this much in shape. */
#define MOST_STRETCH 1.15
/* At another frame size, a roi's edges may move by this share of it, and a mask's within a cell. */
#define ROI_SLACK 0.02
#define MASK_SLACK 0.25F

GstClGeometry gst_cl_geometry_of(const GstClFormat *format, GstClSelection selection,
                                 const GstClArea *area) {
  const GstVideoRectangle *roi = &area->roi;
  const gboolean special =
      selection.channel >= GST_CL_CHANNEL_RED && selection.channel <= GST_CL_CHANNEL_DISTANCE;
  return (GstClGeometry){
      format->width,
      format->height,
      roi->x,
      roi->y,
      roi->w,
      roi->h,
      .planes = gst_cl_format_planes(format),
      .channel = special ? selection.channel : GST_CL_CHANNEL_AUTO,
      .color = selection.channel == GST_CL_CHANNEL_DISTANCE ? (gint)selection.color : 0,
  };
}

static GstClTileAxis axis_of(gint length, gint tile, gint patches, gint cells) {
  const gint side = tile ? MIN(tile, length) : length;
  const gint overlap = MAX(tile / TILE_PER_OVERLAP, LEAST_OVERLAP);
  const gint count = side < length ? (gint)gst_cl_div_up(length - overlap, side - overlap) : 1;
  return (GstClTileAxis){length, side, count, patches, cells};
}

void gst_cl_taught_get_tiles(const GstClTaught *taught, gint network, GstClTileAxis *x,
                             GstClTileAxis *y) {
  const GstClTaughtHeader *header = &taught->header;
  const GstClGeometry *geometry = &header->geometry;
  *x = axis_of(geometry->width, header->tile, header->shapes[network].across, geometry->across);
  *y = axis_of(geometry->height, header->tile, header->shapes[network].down, geometry->down);
}

/* A network that does well with more pixels gets more, as long as that is affordable. */
static gint size_for(const GstClArchitecture *architecture, gint size) {
  const gint usual = architecture->usual_size;
  return MAX(size, MIN(size * usual / USUAL_SIZE, usual * 3 / 2));
}

void gst_cl_taught_lay_out(GstClTaught *taught, gint size) {
  GstClTaughtHeader *header = &taught->header;
  GstClGeometry *geometry = &header->geometry;
  geometry->across = geometry->down = 0;
  for (gint i = 0; i < header->networks; i++) {
    const GstClArchitecture *architecture = taught->networks[i].architecture;
    GstClTaughtShape *shape = &header->shapes[i];
    GstClTileAxis x, y;
    gst_cl_taught_get_tiles(taught, i, &x, &y);
    const gint scaled =
        header->tile ? (gint)lround(sqrt(x.side * y.side)) : size_for(architecture, size);
    g_strlcpy(shape->architecture, architecture->name, sizeof shape->architecture);
    gst_cl_architecture_grid(architecture, scaled, x.side, y.side, &shape->across, &shape->down);

    /* No patch is smaller than a cell, so each shows in the map. */
    geometry->across = MAX(geometry->across, (x.length * shape->across + x.side - 1) / x.side);
    geometry->down = MAX(geometry->down, (y.length * shape->down + y.side - 1) / y.side);
  }
}

static gfloat share_of(const GstClGeometry *geometry, const GstClArea *area, gint column,
                       gint row) {
  const gint left = geometry->left + column * geometry->width / geometry->across;
  const gint top = geometry->top + row * geometry->height / geometry->down;
  const gint right =
      MAX(geometry->left + (column + 1) * geometry->width / geometry->across, left + 1);
  const gint bottom = MAX(geometry->top + (row + 1) * geometry->height / geometry->down, top + 1);
  gint count = 0;
  for (gint y = top; y < bottom; y++)
    for (gint x = left; x < right; x++)
      count += gst_cl_plane_bit(area->bits, geometry->frame_width, x, y);
  return (gfloat)count / (gfloat)((right - left) * (bottom - top));
}

gfloat *gst_cl_geometry_coverage(const GstClGeometry *geometry, const GstClArea *area) {
  const gboolean whole = area->pixels == (gsize)geometry->width * geometry->height;
  gfloat *coverage = g_new0(gfloat, gst_cl_geometry_map_size(geometry));
  for (gint i = 0; i < gst_cl_geometry_map_size(geometry); i++)
    coverage[i] = whole ? 1 : share_of(geometry, area, i % geometry->across, i / geometry->across);
  return coverage;
}

static gboolean same_size(const GstClGeometry *a, const GstClGeometry *b) {
  return a->frame_width == b->frame_width && a->frame_height == b->frame_height;
}

static gboolean same_roi(const GstClGeometry *a, const GstClGeometry *b) {
  const gdouble slack = same_size(a, b) ? 0 : ROI_SLACK;
  const gdouble x = (gdouble)b->frame_width / a->frame_width;
  const gdouble y = (gdouble)b->frame_height / a->frame_height;
  return fmax(fabs(a->left * x - b->left), fabs(a->width * x - b->width)) <= slack * b->width &&
         fmax(fabs(a->top * y - b->top), fabs(a->height * y - b->height)) <= slack * b->height;
}

static gboolean same_mask(const GstClGeometry *geometry, const GstClArea *area,
                          const GstClTaught *taught) {
  const gfloat slack = same_size(geometry, &taught->header.geometry) ? 0 : MASK_SLACK;
  g_autofree gfloat *coverage = gst_cl_geometry_coverage(geometry, area);
  for (gint i = 0; i < gst_cl_geometry_map_size(geometry); i++)
    if (fabsf(coverage[i] - taught->coverage[i]) > slack)
      return FALSE;
  return TRUE;
}

static gboolean refuse_channel(const GstClGeometry *old, GError **error) {
  static const gchar *const names[] = {"red", "green", "blue"};
  g_autofree gchar *distance = g_strdup_printf("distance, with color=#%06x", old->color);
  const gboolean named = old->channel >= GST_CL_CHANNEL_RED && old->channel <= GST_CL_CHANNEL_BLUE;
  return gst_cl_bad_setting(
      error, "The model was taught with another \"channel\": %s. Set that, or teach it again.",
      named                                     ? names[old->channel - GST_CL_CHANNEL_RED]
      : old->channel == GST_CL_CHANNEL_DISTANCE ? distance
                                                : "auto");
}

gboolean gst_cl_geometry_fit(GstClGeometry *geometry, const GstClArea *area,
                             const GstClTaught *taught, gchar **remark, GError **error) {
  const GstClGeometry *old = &taught->header.geometry;
  const gdouble wider = (gdouble)geometry->frame_width / old->frame_width;
  const gdouble taller = (gdouble)geometry->frame_height / old->frame_height;
  geometry->across = old->across;
  geometry->down = old->down;
  if (fmax(wider / taller, taller / wider) > MOST_STRETCH)
    return gst_cl_bad_setting(error,
                              "The model was taught on frames of %dx%d, but these are %dx%d, which "
                              "is another shape. Use that camera mode, or teach it again.",
                              old->frame_width, old->frame_height, geometry->frame_width,
                              geometry->frame_height);
  if (!same_roi(geometry, old))
    return gst_cl_bad_setting(error,
                              "The model was taught with roi=%d,%d,%d,%d in frames of %dx%d, but "
                              "now it is %d,%d,%d,%d. Set that roi, or teach it again.",
                              old->left, old->top, old->width, old->height, old->frame_width,
                              old->frame_height, geometry->left, geometry->top, geometry->width,
                              geometry->height);
  if (!same_mask(geometry, area, taught))
    return gst_cl_bad_setting(error,
                              "The model was not taught with the present \"mask\", or lack of "
                              "one. Set the same mask as then, or teach it again.");
  if (geometry->channel != old->channel || geometry->color != old->color)
    return refuse_channel(old, error);
  if (geometry->planes < old->planes && !taught->header.colourless)
    return gst_cl_lacks_colour(error, "The model was taught in colour", "teach it again");

  if (geometry->planes > old->planes)
    *remark = g_strdup("The model was taught on grey frames, so it does not see these frames' "
                       "colours. Teach it again if they matter, or set channel=luma.");
  else if (!same_size(geometry, old))
    *remark = g_strdup_printf(
        "The model was taught on frames of %dx%d, but these are %dx%d. They are "
        "scaled to fit, which is right only if they show the same view.",
        old->frame_width, old->frame_height, geometry->frame_width, geometry->frame_height);
  geometry->planes = MIN(geometry->planes, old->planes);
  return TRUE;
}
