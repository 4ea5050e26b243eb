/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/heatmap.h"

/* The map begins clear and blue at COOL, is yellow at the threshold, and red from HOT on. */
#define COOL 0.7F
#define HOT 1.3F
#define SHADES 64
#define MOST_COVER 170

static guint32 colour_of(gint shade) {
  const guint rise = shade % (SHADES / 2) * 255 / (SHADES / 2 - 1);
  return shade < SHADES / 2 ? rise << 16 | (128 + rise / 2) << 8 | (255 - rise)
                            : 0xff0000 | (255 - rise) << 8;
}

/* Pixel `at` of `pixels` lies `share` of the way from value `first` to value `second`. */
typedef struct {
  gint first, second;
  gfloat share;
} Between;

static Between between(gint at, gint pixels, gint values) {
  const gfloat exact = MAX((at + 0.5F) * values / pixels - 0.5F, 0);
  return (Between){(gint)exact, MIN((gint)exact + 1, values - 1), exact - (gint)exact};
}

void gst_cl_heat_map_draw(GstVideoFrame *frame, const GstClHeat *heat, GstVideoRectangle area,
                          guint grey_bits) {
  GstClInk inks[SHADES];
  for (gint i = 0; i < SHADES; i++)
    inks[i] = gst_cl_canvas_ink(frame, colour_of(i), grey_bits);
  g_autofree Between *columns = g_new0(Between, area.w);
  for (gint x = 0; x < area.w; x++)
    columns[x] = between(x, area.w, heat->across);

  g_autofree gfloat *line = g_new0(gfloat, heat->across);
  for (gint y = 0; y < area.h; y++) {
    const Between row = between(y, area.h, heat->down);
    for (gint i = 0; i < heat->across; i++)
      line[i] = (1 - row.share) * heat->cells[row.first * heat->across + i] +
                row.share * heat->cells[row.second * heat->across + i];
    for (gint x = 0; x < area.w; x++) {
      const Between *at = &columns[x];
      const gfloat value = (1 - at->share) * line[at->first] + at->share * line[at->second];
      if (!(value > COOL))
        continue;
      const gint shade = (gint)((MIN(value, HOT) - COOL) / (HOT - COOL) * (SHADES - 1));
      gst_cl_canvas_tint(frame, area.x + x, area.y + y, &inks[shade],
                         MIN(2 * shade, SHADES) * MOST_COVER / SHADES);
    }
  }
}
