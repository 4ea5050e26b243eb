/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/infer/ultralytics.h"

#include <math.h>

#include "cl/error.h"
#include "vision/onnx/lists.h"

#define LETTERBOX_GREY (114.0F / 255)
/* The default "conf" of an export with nms=True. The metadata does not give the one that was used.
 */
#define EXPORTED_THRESHOLD 0.25
#define MOST_SIDE 8192
#define HOW_TO_EXPORT                                                                              \
  "clinfer takes a classifier or a detector from Ultralytics' \"yolo export format=onnx\"."

static GStrv get_list(const GstClUltralytics *self, const gchar *key) {
  g_autofree gchar *text = gst_cl_session_get_metadata(self->session, key);
  return text ? gst_cl_yaml_get_texts(text, strlen(text), (const gchar *[]){NULL}) : NULL;
}

static gboolean says(const GstClUltralytics *self, const gchar *key, const gchar *words) {
  g_autofree gchar *text = gst_cl_session_get_metadata(self->session, key);
  return text && strstr(text, words);
}

static gboolean read_metadata(GstClUltralytics *self, GError **error) {
  g_autofree gchar *task = gst_cl_session_get_metadata(self->session, "task");
  self->names = get_list(self, "names");
  if (!task || !self->names || !*self->names)
    return gst_cl_session_refuse(
        self->session, error,
        "Its metadata has no \"task\", or no \"names\" for the classes from 0 on. " HOW_TO_EXPORT);
  self->classes = g_strv_length(self->names);
  if (g_str_equal(task, "classify"))
    self->type = GST_CL_CLASSIFIER;
  else if (!g_str_equal(task, "detect"))
    return gst_cl_session_refuse(self->session, error, "Its task is \"%s\". " HOW_TO_EXPORT, task);
  else if (says(self, "head", "RTDETR") || says(self, "description", "rtdetr") ||
           says(self, "description", "RT-DETR"))
    return gst_cl_session_refuse(self->session, error, "It is an RT-DETR, and not a YOLO model.");
  else
    self->type = GST_CL_DETECTOR;
  if (self->type == GST_CL_DETECTOR && says(self, "args", "'nms': True") &&
      !says(self, "end2end", "True"))
    self->least_threshold = EXPORTED_THRESHOLD;

  g_auto(GStrv) size = get_list(self, "imgsz");
  gint64 sides[2];
  for (gint i = 0; i < 2; i++) {
    sides[i] = self->session->input.sides[2 + i];
    if (sides[i] < 0 && size && g_strv_length(size) == 2)
      sides[i] = g_ascii_strtoll(size[i], NULL, 10);
    if (sides[i] < 1 || sides[i] > MOST_SIDE)
      return gst_cl_session_refuse(self->session, error, "Export it with an imgsz of at most %d.",
                                   MOST_SIDE);
  }
  self->height = (gint)sides[0];
  self->width = (gint)sides[1];
  return TRUE;
}

const gfloat *gst_cl_ultralytics_run(GstClUltralytics *self, gfloat *input, gsize *count,
                                     GError **error) {
  GstClTensorShape shape;
  const gfloat *output =
      gst_cl_session_run(self->session, input, self->width, self->height, &shape, error);
  if (!output)
    return NULL;
  const gint64 *sides = shape.sides;
  if (self->type == GST_CL_DETECTOR && shape.rank == 3 && sides[2] == 6)
    self->type = GST_CL_FINISHED_DETECTOR;
  const gboolean fits = self->type == GST_CL_CLASSIFIER
                            ? shape.rank == 2 && sides[1] == self->classes
                        : self->type == GST_CL_DETECTOR
                            ? shape.rank == 3 && sides[1] == 4 + self->classes && sides[2] > 0
                            : shape.rank == 3 && sides[2] == 6;
  if (fits && sides[0] == 1) {
    *count = sides[self->type == GST_CL_DETECTOR ? 2 : 1];
    return output;
  }
  gst_cl_session_refuse(self->session, error,
                        "With its %u classes, a classifier gives 1x%u, and a detector 1x%uxN or "
                        "1xNx6. " HOW_TO_EXPORT,
                        self->classes, self->classes, 4 + self->classes);
  return NULL;
}

GstClUltralytics *gst_cl_ultralytics_new(const gchar *path, gboolean may_use_gpu, GError **error) {
  g_autoptr(GstClUltralytics) self = g_new0(GstClUltralytics, 1);
  if (!(self->session = gst_cl_session_new(path, may_use_gpu, error)) ||
      !read_metadata(self, error))
    return NULL;
  g_autofree gfloat *black = g_new0(gfloat, (gsize)3 * self->width * self->height);
  return gst_cl_ultralytics_run(self, black, &(gsize){0}, error) ? g_steal_pointer(&self) : NULL;
}

void gst_cl_ultralytics_free(GstClUltralytics *self) {
  g_clear_pointer(&self->session, gst_cl_session_free);
  g_strfreev(self->names);
  g_free(self);
}

gboolean *gst_cl_ultralytics_pick(const GstClUltralytics *self, const gchar *property,
                                  const gchar *text, GError **error) {
  g_autofree gboolean *picked = g_new(gboolean, self->classes);
  g_auto(GStrv) wanted = g_strsplit(text ? text : "", ",", -1);
  for (gchar **name = wanted; *name; name++)
    if (!g_strv_contains((const gchar *const *)self->names, g_strstrip(*name))) {
      g_autofree gchar *known = g_strjoinv(", ", self->names);
      gst_cl_bad_setting(error, "%s has \"%s\", which is not among the model's classes: %s.",
                         property, *name, known);
      return NULL;
    }
  for (guint i = 0; i < self->classes; i++)
    picked[i] = !text || g_strv_contains((const gchar *const *)wanted, self->names[i]);
  return g_steal_pointer(&picked);
}

/* rint() takes halves to the even side, as Python's round() does. */
GstClResize gst_cl_ultralytics_fit(const GstClUltralytics *self, GstVideoRectangle area) {
  const gint width = self->width, height = self->height;
  GstClResize resize = {area, {0, 0, width, height}, width, height, .gain = 1};
  GstVideoRectangle *to = &resize.to;
  if (self->type != GST_CL_CLASSIFIER) {
    const gdouble scale = fmin((gdouble)width / area.w, (gdouble)height / area.h);
    to->w = MAX((gint)rint(area.w * scale), 1);
    to->h = MAX((gint)rint(area.h * scale), 1);
    to->x = (width - to->w) / 2;
    to->y = (height - to->h) / 2;
    resize.fill = LETTERBOX_GREY;
    return resize;
  }
  resize.antialias = TRUE;
  if (width == height) {
    to->w = width * area.w / MIN(area.w, area.h);
    to->h = height * area.h / MIN(area.w, area.h);
    to->x = -(gint)rint((to->w - width) / 2.0);
    to->y = -(gint)rint((to->h - height) / 2.0);
  }
  return resize;
}
