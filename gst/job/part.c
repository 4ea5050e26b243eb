/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/part.h"

#include "results/heat.h"
#include "results/json.h"

struct _GstClPart {
  GstSample *frame, *original;
  GstStructure *line; /* it borrows the frame's results */
};

G_DEFINE_BOXED_TYPE(GstClPart, gst_cl_part, gst_cl_part_ref, gst_cl_part_unref)

GstClPart *gst_cl_part_new(GstSample *frame, GstSample *original, GstStructure *line) {
  GstClPart *self = g_atomic_rc_box_new(GstClPart);
  *self = (GstClPart){frame, gst_sample_ref(original), line};
  GValue results = G_VALUE_INIT;
  gst_value_array_init(&results, 0);
  const GstStructure *result;
  for (guint i = 0; (result = gst_cl_part_get_result(self, i)); i++) {
    GValue item = G_VALUE_INIT;
    g_value_set_static_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), result);
    gst_value_array_append_and_take_value(&results, &item);
  }
  gst_structure_take_value(line, "results", &results);
  return self;
}

static void clear_part(gpointer data) {
  GstClPart *self = data;
  gst_structure_free(self->line);
  gst_sample_unref(self->frame);
  gst_sample_unref(self->original);
}

GstClPart *gst_cl_part_ref(GstClPart *part) {
  return g_atomic_rc_box_acquire(part);
}

void gst_cl_part_unref(GstClPart *part) {
  g_atomic_rc_box_release_full(part, clear_part);
}

GstClVerdict gst_cl_part_get_verdict(GstClPart *part) {
  return gst_cl_buffer_get_verdict(gst_sample_get_buffer(part->frame));
}

gchar **gst_cl_part_get_reasons(GstClPart *part) {
  return gst_cl_buffer_get_reasons(gst_sample_get_buffer(part->frame));
}

guint gst_cl_part_get_n_results(GstClPart *part) {
  return gst_cl_buffer_get_n_results(gst_sample_get_buffer(part->frame));
}

const GstStructure *gst_cl_part_get_result(GstClPart *part, guint index) {
  return gst_cl_buffer_get_result(gst_sample_get_buffer(part->frame), index);
}

static const GstClHeat *find_heat(GstClPart *part) {
  const GstClHeat *heat = NULL;
  for (guint i = gst_cl_part_get_n_results(part); !heat && i > 0; i--)
    heat =
        gst_cl_heat_find(gst_cl_part_get_result(part, i - 1), gst_sample_get_buffer(part->frame));
  return heat;
}

gboolean gst_cl_part_get_map_area(GstClPart *part, gint *x, gint *y, gint *width, gint *height) {
  const GstClHeat *heat = find_heat(part);
  *x = heat ? heat->area.x : 0;
  *y = heat ? heat->area.y : 0;
  *width = heat ? heat->area.w : 0;
  *height = heat ? heat->area.h : 0;
  return heat != NULL;
}

GBytes *gst_cl_part_get_map(GstClPart *part, gint *area, gint *columns, gint *rows) {
  const GstClHeat *heat = find_heat(part);
  if (area)
    gst_cl_part_get_map_area(part, &area[0], &area[1], &area[2], &area[3]);
  *columns = heat ? heat->across : 0;
  *rows = heat ? heat->down : 0;
  return heat ? g_bytes_new(heat->cells, sizeof(gfloat) * heat->across * heat->down) : NULL;
}

GstSample *gst_cl_part_get_frame(GstClPart *part) {
  return part->frame;
}

GstSample *gst_cl_part_get_original(GstClPart *part) {
  return part->original;
}

const GstStructure *gst_cl_part_get_line(GstClPart *part) {
  return part->line;
}

gchar *gst_cl_part_to_json(GstClPart *part) {
  return g_string_free(gst_cl_json_line(part->line), FALSE);
}
