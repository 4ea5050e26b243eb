/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/cut.h"

static GstClProgram *program_for(GstClQueue *queue, const GstClFrame *out) {
  return gst_cl_program(queue, "locate/cut.cl", &out->format, NULL);
}

static GstClGrid spans_of(const GstClQueue *queue, const GstClFrame *out) {
  return gst_cl_items(gst_cl_div_up(out->format.width, queue->tiling.span), out->format.height);
}

void gst_cl_cut_out(GstClQueue *queue, const GstClFrame *in, GstClPose pose,
                    const GstClFrame *out) {
  const GstClVector corner =
      pose.centre - pose.turn * (out->format.width - 1 + I * (out->format.height - 1)) / 2;
  const cl_int2 whole = {{floor(creal(corner)), floor(cimag(corner))}};
  const cl_float2 fraction = {{creal(corner) - whole.s[0], cimag(corner) - whole.s[1]}};
  const cl_float2 along = {{creal(pose.turn), cimag(pose.turn)}};
  for (gint i = 0; i < gst_cl_format_planes(&out->format); i++)
    gst_cl_launch(program_for(queue, out), "cut_out", spans_of(queue, out), GST_CL_PLANE(in, i),
                  GST_CL_PLANE(out, i), GST_CL_STRUCT(&whole), GST_CL_STRUCT(&fraction),
                  GST_CL_STRUCT(&along));
}

void gst_cl_cut_nothing(GstClQueue *queue, gboolean yuv, const GstClFrame *out) {
  for (gint i = 0; i < gst_cl_format_planes(&out->format); i++)
    gst_cl_launch(program_for(queue, out), "fill", spans_of(queue, out), GST_CL_PLANE(out, i),
                  GST_CL_INT(yuv && i ? 128 : 0));
}
