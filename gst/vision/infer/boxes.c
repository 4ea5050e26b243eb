/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/infer/boxes.h"

#include <math.h>

/* As in Ultralytics. Suppression takes time in the square of their number. */
#define MOST_CANDIDATES 30000

static GstClYoloBox read_candidate(const gfloat *column, gsize stride, guint classes) {
  guint best = 0;
  for (guint i = 1; i < classes; i++)
    best = column[(4 + i) * stride] > column[(4 + best) * stride] ? i : best;
  const gdouble x = column[0], y = column[stride];
  const gdouble across = column[2 * stride] / 2.0, down = column[3 * stride] / 2.0;
  return (GstClYoloBox){x - across, y - down, x + across, y + down, column[(4 + best) * stride],
                        best};
}

static gint best_first(gconstpointer first, gconstpointer second) {
  const GstClYoloBox *a = first, *b = second;
  return (a->confidence < b->confidence) - (a->confidence > b->confidence);
}

static gdouble area_of(const GstClYoloBox *box) {
  return fmax(box->right - box->left, 0) * fmax(box->bottom - box->top, 0);
}

static gboolean is_suppressed(const GArray *better, const GstClYoloBox *box, gdouble overlap) {
  for (guint i = 0; i < better->len; i++) {
    const GstClYoloBox *other = &g_array_index(better, GstClYoloBox, i);
    const gdouble shared =
        area_of(&(GstClYoloBox){fmax(box->left, other->left), fmax(box->top, other->top),
                                fmin(box->right, other->right), fmin(box->bottom, other->bottom)});
    if (other->class_id == box->class_id &&
        shared > overlap * (area_of(box) + area_of(other) - shared))
      return TRUE;
  }
  return FALSE;
}

static void to_frame(const GstClResize *resize, gdouble *x, gdouble *y) {
  const GstVideoRectangle from = resize->from, to = resize->to;
  *x = from.x + CLAMP((*x - to.x) * from.w / to.w, 0, from.w);
  *y = from.y + CLAMP((*y - to.y) * from.h / to.h, 0, from.h);
}

GArray *gst_cl_yolo_boxes(const GstClUltralytics *model, const gfloat *output, gsize count,
                          const GstClYoloWanted *wanted, const GstClResize *resize) {
  const gboolean finished = model->type == GST_CL_FINISHED_DETECTOR;
  g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(GstClYoloBox));
  for (gsize i = 0; i < count; i++) {
    const gfloat *row = output + 6 * (finished ? i : 0);
    if (finished && (row[5] < 0 || row[5] >= (gfloat)model->classes))
      return NULL;
    const GstClYoloBox box =
        finished ? (GstClYoloBox){row[0], row[1], row[2], row[3], row[4], (guint)row[5]}
                 : read_candidate(output + i, count, model->classes);
    if (box.confidence < -0.001 || box.confidence > 1.001)
      return NULL;
    if (box.confidence > wanted->threshold && wanted->classes[box.class_id])
      g_array_append_val(candidates, box);
  }
  g_array_sort(candidates, best_first);

  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(GstClYoloBox));
  for (guint i = 0; i < MIN(candidates->len, MOST_CANDIDATES); i++)
    if (finished ||
        !is_suppressed(boxes, &g_array_index(candidates, GstClYoloBox, i), wanted->overlap))
      g_array_append_vals(boxes, &g_array_index(candidates, GstClYoloBox, i), 1);
  for (guint i = 0; i < boxes->len; i++) {
    GstClYoloBox *box = &g_array_index(boxes, GstClYoloBox, i);
    to_frame(resize, &box->left, &box->top);
    to_frame(resize, &box->right, &box->bottom);
  }
  return boxes;
}
