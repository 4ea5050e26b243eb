/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/web/seams.h"

#include "results/fields.h"
#include "results/plainmeta.h"

#define QUERY "GstClWebWaiting"

/* A detection's box on the web. The right and the bottom are just outside it. */
typedef struct {
  gint64 left, top, right, bottom;
  GstStructure *waiting; /* the detection, if it has not been reported yet */
  gboolean shown;        /* a detection of the next frame stands for it */
} WebBox;

static GstClPlainMeta web_meta = {"GstClWebMeta"};

void gst_cl_web_frame_attach(const GstClWebFrame *frame, GstBuffer *writable) {
  gst_structure_set(gst_cl_plain_meta_ensure(&web_meta, writable), "row", G_TYPE_INT64, frame->row,
                    "height", G_TYPE_INT, frame->height, "rows", G_TYPE_INT, frame->rows, "overlap",
                    G_TYPE_INT, frame->overlap, "last", G_TYPE_BOOLEAN, frame->last, NULL);
}

static gboolean read_meta(GstBuffer *buffer, GstClWebFrame *frame) {
  const GstStructure *fields = gst_cl_plain_meta_find(&web_meta, buffer);
  return fields &&
         gst_structure_get(fields, "row", G_TYPE_INT64, &frame->row, "height", G_TYPE_INT,
                           &frame->height, "rows", G_TYPE_INT, &frame->rows, "overlap", G_TYPE_INT,
                           &frame->overlap, "last", G_TYPE_BOOLEAN, &frame->last, NULL);
}

/* Boxes in the shared rows */

static void clear_box(gpointer box) {
  gst_clear_structure(&((WebBox *)box)->waiting);
}

void gst_cl_seams_clear(GstClSeams *self) {
  g_clear_pointer(&self->boxes, g_array_unref);
}

static guint count_boxes(const GstClSeams *self) {
  return self->boxes ? self->boxes->len : 0;
}

static WebBox locate(const GstStructure *detection, const GstClWebFrame *frame) {
  const gint64 x = (gint64)GST_CL_NUMBER_OF(detection, "x");
  const gint64 y = (gint64)GST_CL_NUMBER_OF(detection, "y");
  return (WebBox){x, frame->row + y, x + (gint64)GST_CL_NUMBER_OF(detection, "width"),
                  frame->row + MIN(y + (gint64)GST_CL_NUMBER_OF(detection, "height"), frame->rows)};
}

/* Intersection over union, within the rows from `top` to `bottom`. */
static gdouble likeness(const WebBox *a, const WebBox *b, gint64 top, gint64 bottom) {
  const gint64 width = MIN(a->right, b->right) - MAX(a->left, b->left);
  const gint64 height = MIN(a->bottom, b->bottom) - MAX(a->top, b->top);
  if (width <= 0 || height <= 0)
    return 0;
  const gint64 both = (a->right - a->left) * (MIN(a->bottom, bottom) - MAX(a->top, top)) +
                      (b->right - b->left) * (MIN(b->bottom, bottom) - MAX(b->top, top));
  return (gdouble)(width * height) / (gdouble)(both - width * height);
}

/* What the frame before saw at the same spot, or NULL. */
static WebBox *find_earlier(const GstClSeams *self, const WebBox *now, gint64 row) {
  WebBox *best = NULL;
  gdouble most = 0;
  for (guint i = 0; i < count_boxes(self); i++) {
    WebBox *earlier = &g_array_index(self->boxes, WebBox, i);
    const gdouble alike = likeness(now, earlier, row, self->end);
    if (alike > most)
      most = alike, best = earlier;
  }
  return best;
}

/* The seam may have cut it into several, as it does the arms of a V. */
static void note_pieces(const GstClSeams *self, const WebBox *now, gint64 row) {
  for (guint i = 0; i < count_boxes(self); i++) {
    WebBox *earlier = &g_array_index(self->boxes, WebBox, i);
    earlier->shown |= earlier->bottom == self->end && likeness(now, earlier, row, self->end) > 0;
  }
}

/* It goes where it lies in this frame, or to the top if its rows have gone by. */
static GstStructure *recall(WebBox *box, const GstClWebFrame *frame) {
  GstStructure *detection = g_steal_pointer(&box->waiting);
  const gint y = (gint)MAX(box->top - frame->row, 0);
  const gdouble cy = GST_CL_NUMBER_OF(detection, "cy") + y - GST_CL_NUMBER_OF(detection, "y");
  gst_structure_set(detection, "y", G_TYPE_INT, y, NULL);
  if (!isnan(cy))
    gst_structure_set(detection, "cy", G_TYPE_DOUBLE, cy, NULL);
  return detection;
}

/* Takes the detection, and returns it if this frame is to report it. */
static GstStructure *sort_one(GstClSeams *self, GstStructure *taken, const GstClWebFrame *frame,
                              GArray *boxes) {
  g_autoptr(GstStructure) detection = taken;
  const gint64 end = frame->row + frame->rows, next = end - frame->overlap;
  WebBox now = locate(detection, frame);
  if (now.top >= end || frame->last)
    return NULL;

  WebBox *earlier = find_earlier(self, &now, frame->row);
  gst_structure_set(detection, "height", G_TYPE_INT, (gint)(now.bottom - now.top), "web-y",
                    G_TYPE_INT64, now.top, NULL);
  if (now.bottom == end || (earlier && earlier->top < frame->row))
    gst_structure_set(detection, "cut", G_TYPE_BOOLEAN, TRUE, NULL);
  if (earlier && !earlier->waiting && now.bottom <= self->end) {
    gst_clear_structure(&detection);
  } else if (earlier) {
    earlier->shown = TRUE;
    note_pieces(self, &now, frame->row);
  } else if (end - now.bottom <= now.top - next) {
    now.waiting = g_steal_pointer(&detection);
  }
  if (now.bottom > next)
    g_array_append_val(boxes, now);
  return g_steal_pointer(&detection);
}

static gchar *name_shared(guint index) {
  return g_strdup_printf("shared-%u", index);
}

const GValue *gst_cl_seams_get_shared(GstBuffer *buffer, guint index) {
  const GstStructure *fields = gst_cl_plain_meta_find(&web_meta, buffer);
  g_autofree gchar *name = fields ? name_shared(index) : NULL;
  return fields ? gst_structure_get_value(fields, name) : NULL;
}

static void add_shared(const GstClSeams *self, const GstClWebFrame *frame, GstBuffer *buffer) {
  g_autofree gchar *name = name_shared(gst_cl_buffer_get_n_results(buffer));
  for (guint i = 0; i < count_boxes(self); i++) {
    const WebBox *seen = &g_array_index(self->boxes, WebBox, i);
    GValue box = G_VALUE_INIT;
    g_value_take_boxed(
        g_value_init(&box, GST_TYPE_STRUCTURE),
        gst_structure_new(
            "box", "x", G_TYPE_INT64, seen->left, "y", G_TYPE_INT64, seen->top - frame->row,
            "width", G_TYPE_INT64, seen->right - seen->left, "height", G_TYPE_INT64,
            (seen->bottom == frame->row + frame->rows ? frame->row + frame->height : seen->bottom) -
                seen->top,
            NULL));
    gst_cl_fields_append(gst_cl_plain_meta_find(&web_meta, buffer),
                         gst_cl_field_of_interned(g_intern_string(name)), &box);
  }
}

void gst_cl_seams_sort_out(GstClSeams *self, GstClResult *result, GstBuffer *buffer) {
  GstClWebFrame frame;
  if (!read_meta(buffer, &frame))
    return;
  if (GST_CL_NUMBER_OF(result->fields, "height") != frame.height) {
    gst_cl_result_blind(result, "The frame's height has changed since clweb, so its rows are not "
                                "known. Scale or crop before clweb.");
    return;
  }

  gsize count = 0;
  g_autofree GstStructure **found = (GstStructure **)g_ptr_array_steal(result->detections, &count);
  const guint unlisted = result->count > count && !frame.last ? result->count - count : 0;
  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(WebBox));
  g_array_set_clear_func(boxes, clear_box);
  for (gsize i = 0; i < count; i++)
    if ((found[i] = sort_one(self, found[i], &frame, boxes)))
      g_ptr_array_add(result->detections, found[i]);
  /* A piece that the border cut off can look like a defect when the whole is none. */
  const gboolean sees_more = frame.row < self->end && !frame.last && !result->learning &&
                             gst_cl_result_is_ok(result->fields);
  for (guint i = 0; i < count_boxes(self); i++) {
    WebBox *earlier = &g_array_index(self->boxes, WebBox, i);
    if (earlier->waiting && !earlier->shown && !(sees_more && earlier->bottom == self->end))
      g_ptr_array_add(result->detections, recall(earlier, &frame));
  }
  result->count = result->detections->len + unlisted;
  add_shared(self, &frame, buffer);
  gst_cl_seams_clear(self);
  *self = (GstClSeams){boxes, frame.row + frame.rows};
  add_shared(self, &frame, buffer);
}

GstQuery *gst_cl_seams_query_new(void) {
  return gst_query_new_custom(
      GST_QUERY_MAKE_TYPE(GST_QUERY_CUSTOM >> GST_QUERY_NUM_SHIFT,
                          GST_QUERY_TYPE_DOWNSTREAM | GST_QUERY_TYPE_SERIALIZED),
      gst_structure_new_empty(QUERY));
}

gboolean gst_cl_seams_answer(const GstClSeams *self, GstQuery *query) {
  const GstStructure *fields = gst_query_get_structure(query);
  if (!fields || !gst_structure_has_name(fields, QUERY))
    return FALSE;
  for (guint i = 0; i < count_boxes(self); i++)
    if (g_array_index(self->boxes, WebBox, i).waiting)
      return TRUE;
  return FALSE;
}
