/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/product.h"

#include <CL/cl_ext.h>
#include <string.h>

#define WARP 32
#define MAX_WARPS 8
/* About as many as a large GPU needs to hide its memory's latency. */
#define ENOUGH_WARPS 1024
#define BYTES_PER_WARP (sizeof(gfloat) * GST_CL_WARP_ROWS * WARP)

gboolean gst_cl_math_can_halve(const GstClDevice *device) {
  gsize size = 0;
  clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
  g_autofree gchar *extensions = g_malloc0(size + 1);
  clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
  cl_uint major = 0;
  if (strstr(extensions, "cl_nv_device_attribute_query"))
    clGetDeviceInfo(device->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL);
  return major >= 8 && device->max_items[0] >= WARP;
}

GstClProgram *gst_cl_math_program(const GstClMath *math, const gchar *file,
                                  const GstClFormat *format) {
  return gst_cl_program(math->queue, file, format ? format : &(GstClFormat){.bits = 8},
                        math->halves ? "-DHALVES=1" : "-DHALVES=0");
}

static GstClProgram *program(const GstClMath *math) {
  return gst_cl_math_program(math, "novelty/product.cl", NULL);
}

static void pack(const GstClMath *math, const GstClBuffer *floats, gint from, gint columns,
                 gint depth, gboolean biased, const GstClBuffer *matrix, gint to) {
  gst_cl_launch(program(math), "pack", gst_cl_items(columns, 1), GST_CL_BUFFER(floats),
                GST_CL_INT(from), GST_CL_INT(columns), GST_CL_INT(depth), GST_CL_INT(biased),
                GST_CL_BUFFER(matrix), GST_CL_INT(to));
}

void gst_cl_pack_layer(const GstClMath *math, const GstClBuffer *floats, gint from, gint columns,
                       gint depth, const GstClBuffer *matrix, gint to) {
  pack(math, floats, from, columns, depth, TRUE, matrix, to);
}

void gst_cl_pack_bank(const GstClMath *math, const GstClBuffer *bank, gint first, gint count,
                      GstClBuffer *matrix) {
  gst_cl_buffer_reserve(math->queue, matrix,
                        gst_cl_math_bytes(math, gst_cl_matrix_cells(math, count, GST_CL_FEATURES)));
  pack(math, bank, first * GST_CL_FEATURES, count, GST_CL_FEATURES, FALSE, matrix, 0);
}

static GstClGrid grid_of(const GstClMath *math, const GstClProduct *product) {
  const GstClTiling *tiling = &math->queue->tiling;
  if (tiling->serial)
    return gst_cl_items(
        gst_cl_div_up(product->rows, GST_CL_SERIAL_ROWS) * (product->columns / GST_CL_BLOCK), 1);
  if (!math->halves)
    return gst_cl_items(
        gst_cl_div_up(product->rows, GST_CL_ITEM_ROWS) * (product->columns / tiling->span), 1);

  GstClGrid grid =
      gst_cl_groups(gst_cl_div_up(product->rows, GST_CL_WARP_ROWS), product->columns / WARP, WARP);
  while (grid.group_size < MAX_WARPS * WARP &&
         grid.x * grid.y * grid.group_size < ENOUGH_WARPS * WARP)
    grid.group_size *= 2;
  return grid;
}

/* Only groups of warps use any, but a local argument cannot be empty. */
static gsize local_bytes(GstClGrid grid) {
  return MAX(grid.group_size / WARP * BYTES_PER_WARP, sizeof(cl_float16));
}

void gst_cl_convolve(const GstClMath *math, const GstClProduct *product, const GstClBuffer *cells,
                     const GstClBuffer *matrix) {
  const GstClGrid grid = grid_of(math, product);
  gst_cl_launch(program(math), "convolve", grid, GST_CL_STRUCT(product), GST_CL_BUFFER(cells),
                GST_CL_BUFFER(matrix), GST_CL_LOCAL(local_bytes(grid)));
}

void gst_cl_search(const GstClMath *math, const GstClPlaces *places, gint rows,
                   const GstClBuffer *matrix, gint count) {
  const GstClProduct product = {
      rows, rows, count, .in = {.step = GST_CL_FEATURES}, .runs = 1, .run = GST_CL_FEATURES};
  const GstClGrid grid = grid_of(math, &product);
  gst_cl_launch(program(math), "search", grid, GST_CL_STRUCT(&product),
                GST_CL_BUFFER(&places->features), GST_CL_BUFFER(matrix),
                GST_CL_LOCAL(local_bytes(grid)), GST_CL_BUFFER(&places->norms),
                GST_CL_BUFFER(&places->nearest));
}

void gst_cl_places_reserve(GstClPlaces *self, const GstClMath *math, gint rows) {
  gst_cl_buffer_reserve(math->queue, &self->features,
                        gst_cl_math_bytes(math, (gsize)rows * GST_CL_FEATURES));
  gst_cl_buffer_reserve(math->queue, &self->norms, sizeof(gfloat) * rows);
  gst_cl_buffer_reserve(math->queue, &self->nearest, sizeof(gfloat) * rows);
}

void gst_cl_places_release(GstClPlaces *self) {
  gst_cl_buffer_release(&self->features);
  gst_cl_buffer_release(&self->norms);
  gst_cl_buffer_release(&self->nearest);
}
