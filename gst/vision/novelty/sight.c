/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/sight.h"

#include <math.h>

/* The network halves the picture four times. */
#define GRAIN 16
/* Pictures that were cropped by hand may differ this much in shape. */
#define MOST_STRETCH 1.15
/* At another frame size, a roi's edges may move by this share of it, and a mask's within a place.
 */
#define ROI_SLACK 0.02
#define MASK_SLACK 0.25F

GstClSight gst_cl_sight_of(const GstClFormat *format, GstClSelection selection,
                           const GstClArea *area, gint size) {
  const GstVideoRectangle *roi = &area->roi;
  const gdouble grains = (gdouble)size / GRAIN;
  const gdouble stretch = fmax(fmin(sqrt((gdouble)roi->w / roi->h), grains), 1 / grains);
  const gboolean special =
      selection.channel >= GST_CL_CHANNEL_RED && selection.channel <= GST_CL_CHANNEL_DISTANCE;
  return (GstClSight){
      format->width,
      format->height,
      roi->x,
      roi->y,
      roi->w,
      roi->h,
      .across = 2 * (gint)lround(grains * stretch),
      .down = 2 * (gint)lround(grains / stretch),
      .planes = gst_cl_format_planes(format),
      .channel = special ? selection.channel : GST_CL_CHANNEL_AUTO,
      .color = selection.channel == GST_CL_CHANNEL_DISTANCE ? (gint)selection.color : 0,
  };
}

static gfloat share_of(const GstClSight *sight, const GstClArea *area, gint column, gint row) {
  const gint left = sight->left + column * sight->width / sight->across;
  const gint top = sight->top + row * sight->height / sight->down;
  const gint right = MAX(sight->left + (column + 1) * sight->width / sight->across, left + 1);
  const gint bottom = MAX(sight->top + (row + 1) * sight->height / sight->down, top + 1);
  gint count = 0;
  for (gint y = top; y < bottom; y++)
    for (gint x = left; x < right; x++)
      count += gst_cl_plane_bit(area->bits, sight->frame_width, x, y);
  return (gfloat)count / (gfloat)((right - left) * (bottom - top));
}

gfloat *gst_cl_sight_coverage(const GstClSight *sight, const GstClArea *area) {
  const gboolean whole = area->pixels == (gsize)sight->width * sight->height;
  gfloat *coverage = g_new0(gfloat, gst_cl_sight_places(sight));
  for (gint i = 0; i < gst_cl_sight_places(sight); i++)
    coverage[i] = whole ? 1 : share_of(sight, area, i % sight->across, i / sight->across);
  return coverage;
}

static gboolean same_size(const GstClSight *a, const GstClSight *b) {
  return a->frame_width == b->frame_width && a->frame_height == b->frame_height;
}

static gboolean same_roi(const GstClSight *a, const GstClSight *b) {
  const gdouble slack = same_size(a, b) ? 0 : ROI_SLACK;
  const gdouble x = (gdouble)b->frame_width / a->frame_width;
  const gdouble y = (gdouble)b->frame_height / a->frame_height;
  return fmax(fabs(a->left * x - b->left), fabs(a->width * x - b->width)) <= slack * b->width &&
         fmax(fabs(a->top * y - b->top), fabs(a->height * y - b->height)) <= slack * b->height;
}

static gboolean same_mask(const GstClSight *sight, const GstClArea *area,
                          const GstClTaught *taught) {
  const gfloat slack = same_size(sight, &taught->header.sight) ? 0 : MASK_SLACK;
  g_autofree gfloat *coverage = gst_cl_sight_coverage(sight, area);
  for (gint i = 0; i < gst_cl_sight_places(sight); i++)
    if (fabsf(coverage[i] - taught->coverage[i]) > slack)
      return FALSE;
  return TRUE;
}

static gboolean refuse_channel(const GstClSight *old, GError **error) {
  static const gchar *const names[] = {"red", "green", "blue"};
  g_autofree gchar *distance = g_strdup_printf("distance, with color=#%06x", old->color);
  const gboolean named = old->channel >= GST_CL_CHANNEL_RED && old->channel <= GST_CL_CHANNEL_BLUE;
  return gst_cl_bad_setting(
      error, "The model was taught with another \"channel\": %s. Set that, or teach it again.",
      named                                     ? names[old->channel - GST_CL_CHANNEL_RED]
      : old->channel == GST_CL_CHANNEL_DISTANCE ? distance
                                                : "auto");
}

gboolean gst_cl_sight_fit(GstClSight *sight, const GstClArea *area, const GstClTaught *taught,
                          gchar **remark, GError **error) {
  const GstClSight *old = &taught->header.sight;
  const gdouble wider = (gdouble)sight->frame_width / old->frame_width;
  const gdouble taller = (gdouble)sight->frame_height / old->frame_height;
  sight->across = old->across;
  sight->down = old->down;
  if (fmax(wider / taller, taller / wider) > MOST_STRETCH)
    return gst_cl_bad_setting(error,
                              "The model was taught on frames of %dx%d, but these are %dx%d, which "
                              "is another shape. Use that camera mode, or teach it again.",
                              old->frame_width, old->frame_height, sight->frame_width,
                              sight->frame_height);
  if (!same_roi(sight, old))
    return gst_cl_bad_setting(error,
                              "The model was taught with roi=%d,%d,%d,%d in frames of %dx%d, but "
                              "now it is %d,%d,%d,%d. Set that roi, or teach it again.",
                              old->left, old->top, old->width, old->height, old->frame_width,
                              old->frame_height, sight->left, sight->top, sight->width,
                              sight->height);
  if (!same_mask(sight, area, taught))
    return gst_cl_bad_setting(error,
                              "The model was not taught with the present \"mask\", or lack of "
                              "one. Set the same mask as then, or teach it again.");
  if (sight->channel != old->channel || sight->color != old->color)
    return refuse_channel(old, error);
  if (sight->planes < old->planes)
    return gst_cl_bad_setting(error, "The model was taught in colour, but these frames are grey. "
                                     "Give it colour frames, or teach it again.");

  if (sight->planes > old->planes)
    *remark = g_strdup("The model was taught on grey frames, so it does not see these frames' "
                       "colours. Teach it again if they matter, or set channel=luma.");
  else if (!same_size(sight, old))
    *remark = g_strdup_printf(
        "The model was taught on frames of %dx%d, but these are %dx%d. They are "
        "scaled to fit, which is right only if they show the same view.",
        old->frame_width, old->frame_height, sight->frame_width, sight->frame_height);
  sight->planes = old->planes;
  return TRUE;
}
