/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/resize/resize.h"

#include <math.h>

static double complex centre_of(GstVideoRectangle box) {
  return CMPLX(box.x + (box.w - 1) / 2.0, box.y + (box.h - 1) / 2.0);
}

double complex gst_cl_resize_to_frame(const GstClResize *resize, double complex point) {
  const double complex offset = point - centre_of(resize->to);
  return centre_of(resize->from) + cexp(-I * resize->angle * G_PI / 180) *
                                       CMPLX(creal(offset) * resize->from.w / resize->to.w,
                                             cimag(offset) * resize->from.h / resize->to.h);
}

static cl_int4 corners_of(GstVideoRectangle box) {
  return (cl_int4){{box.x, box.y, box.x + box.w - 1, box.y + box.h - 1}};
}

void gst_cl_resize(GstClQueue *queue, const GstClResize *resize, const GstClFrame *in,
                   gint in_plane, GstClBuffer *out, gint out_plane) {
  const gint width = resize->width, height = resize->height;
  const double complex origin = gst_cl_resize_to_frame(resize, 0);
  const double complex right = gst_cl_resize_to_frame(resize, 1) - origin;
  const double complex down = gst_cl_resize_to_frame(resize, I) - origin;
  const cl_float4 steps = {{creal(right), cimag(right), creal(down), cimag(down)}};
  const cl_float4 start = {{creal(origin), cimag(origin),
                            resize->antialias ? fmax(cabs(right), 1) : 1,
                            resize->antialias ? fmax(cabs(down), 1) : 1}};
  const cl_float4 levels = {{resize->gain, resize->bias, resize->fill}};
  const cl_int4 roi = corners_of(resize->from);
  const cl_int4 inner =
      corners_of(resize->angle != 0 ? (GstVideoRectangle){0, 0, width, height} : resize->to);
  gst_cl_launch(gst_cl_program(queue, "resize/resize.cl", &in->format, NULL), "resize",
                gst_cl_items(gst_cl_div_up(width, queue->tiling.span), height),
                GST_CL_PLANE(in, in_plane), GST_CL_BUFFER(out), GST_CL_STRUCT(&steps),
                GST_CL_STRUCT(&start), GST_CL_STRUCT(&roi), GST_CL_STRUCT(&inner),
                GST_CL_INT4(width, height, out_plane * width * height, 0), GST_CL_STRUCT(&levels));
}

gfloat *gst_cl_resize_to_tensor(GstClQueue *queue, const GstClResize *resize, const GstClFrame *in,
                                gint white, const gchar *order, GstClBuffer *tensor) {
  static const gchar planes[] = "RGB";
  const gsize size = sizeof(gfloat) * resize->width * resize->height * strlen(order);
  GstClResize scaled = *resize;
  scaled.gain /= (gfloat)white;
  scaled.fill *= (gfloat)white;
  gst_cl_buffer_reserve(queue, tensor, size);
  for (gint i = 0; order[i]; i++)
    gst_cl_resize(queue, &scaled, in,
                  in->format.planes > 1 ? (gint)(strchr(planes, order[i]) - planes) : 0, tensor, i);
  return gst_cl_queue_read(queue, tensor, size);
}
