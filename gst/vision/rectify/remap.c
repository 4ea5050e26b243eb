/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/rectify/remap.h"

#include "kernels/rectify/grid.h"

#define FARTHEST 1e6

/* With room for a last span that overhangs the frame. */
static gsize nodes_along(gint pixels) {
  return gst_cl_div_up(pixels, REMAP_STEP) + 2;
}

static cl_float finite_position(gdouble position) {
  return (cl_float)fmin(fmax(position, -FARTHEST), FARTHEST);
}

void gst_cl_remap_configure(GstClQueue *queue, GstClBuffer *grid, const GstClRectifiedView *view) {
  const gsize columns = nodes_along(view->camera.width), rows = nodes_along(view->camera.height);
  g_autofree cl_float2 *nodes = g_new(cl_float2, columns * rows);
  for (gsize y = 0; y < rows; y++)
    for (gsize x = 0; x < columns; x++) {
      const GstClVector at = gst_cl_view_to_frame(view, REMAP_STEP * CMPLX(x, y));
      nodes[y * columns + x] =
          (cl_float2){{finite_position(creal(at)), finite_position(cimag(at))}};
    }
  gst_cl_queue_write(queue, grid, nodes, columns * rows * sizeof *nodes);
}

void gst_cl_remap(GstClQueue *queue, const GstClBuffer *grid, const GstClFrame *in,
                  const GstClFrame *out) {
  for (gint i = 0; i < gst_cl_format_planes(&out->format); i++)
    gst_cl_launch(gst_cl_program(queue, "rectify/remap.cl", &out->format, NULL), "remap",
                  gst_cl_patches_of(queue, &out->format), GST_CL_PLANE(in, i), GST_CL_PLANE(out, i),
                  GST_CL_BUFFER(grid), GST_CL_INT(nodes_along(out->format.width)));
}
