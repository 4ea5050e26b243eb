/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/reference/headroom.h"

#include <string.h>

GstClHeadroomQuery gst_cl_headroom_ask(GstClHeadroom *self, const GstClRegions *regions,
                                       const GstClRegionSizes *sizes, const GstClBand *band,
                                       guint64 version, const GstClBuffer *lights, GstClRule rule) {
  GstClQueue *queue = regions->queue;
  const GstClFormat *format = &band->low->format;

  /* Black or white is at least half the range from any one level. */
  const gint half = (gst_cl_format_white(format) + 1) / 2;
  if (band->low == band->high && rule.dark && rule.bright && rule.threshold < half &&
      rule.min_score <= half)
    return (GstClHeadroomQuery){0};

  GstClHeadroomQuery query = {{version, rule, *sizes}, .in_doubt = TRUE};
  if (rule.lights == GST_CL_SAME_LIGHT && memcmp(&query.key, &self->known, sizeof query.key) == 0)
    return query;

  const gsize bytes = 2 * gst_cl_plane_bytes(format);
  gst_cl_buffer_reserve(queue, &self->planes, bytes);
  gst_cl_launch(
      gst_cl_shifts_program(queue, "reference/difference.cl", format, rule.tiles), "find_flaggable",
      gst_cl_patches_of(queue, &(GstClFormat){GST_ROUND_UP_32(format->width), format->height}),
      GST_CL_PLANES(band->low), GST_CL_PLANES(band->high), GST_CL_BUFFER(&regions->area.plane),
      GST_CL_BUFFER(lights), GST_CL_STRUCT(&rule), GST_CL_BUFFER(&self->planes));
  query.planes = gst_cl_queue_read(queue, &self->planes, bytes);
  return query;
}

/* The usual case, which is quick to see: a rectangle of whole words that is large enough. */
static gboolean has_ample_room(const guint32 *bits, const GstClFormat *format,
                               const GstClRegionSizes *sizes) {
  const gint words = gst_cl_plane_words(format);
  const gsize rows = MAX((gsize)sizes->min_width, gst_cl_div_up(sizes->min_area, 32));
  for (gint x = 0; x < words && sizes->min_width <= 32; x++)
    for (gsize y = 0, run = 0; y < (gsize)format->height; y++) {
      run = bits[y * words + x] == G_MAXUINT32 ? run + 1 : 0;
      if (run >= rows)
        return TRUE;
    }
  return FALSE;
}

static gboolean has_room(const guint32 *planes, const GstClRegions *regions,
                         const GstClRegionSizes *sizes) {
  const gsize bytes = gst_cl_plane_bytes(&regions->format);
  const gsize words = bytes / sizeof *planes;
  gsize empty = 0;
  while (empty < words && !planes[words + empty])
    empty++;
  if (empty == words)
    return FALSE;
  if (has_ample_room(planes, &regions->format, sizes) ||
      memcmp(planes, regions->area.bits, bytes) == 0)
    return TRUE;

  GstClRoom room;
  gst_cl_room_init(&room, planes, &regions->format);
  g_autofree gchar *lack = gst_cl_room_lacks(&room, sizes);
  return !lack;
}

gboolean gst_cl_headroom_suffices(GstClHeadroom *self, const GstClRegions *regions,
                                  const GstClHeadroomQuery *query) {
  if (query->planes) {
    self->known = query->key;
    self->has_room = has_room(query->planes, regions, &query->key.sizes);
  }
  return !query->in_doubt || self->has_room;
}

void gst_cl_headroom_clear(GstClHeadroom *self) {
  gst_cl_buffer_release(&self->planes);
  self->known = (GstClHeadroomKey){0};
}
