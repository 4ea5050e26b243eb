/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/product.h"

#define TILE GST_CL_TILE
#define MAX_TEAMS 8
/* About as many as a large GPU needs to hide its memory's latency. */
#define ENOUGH_TEAMS 2048
#define BYTES_PER_TEAM (sizeof(gfloat) * TILE * TILE)

gboolean gst_cl_math_can_halve(const GstClDevice *device) {
  return gst_cl_device_nvidia_generation(device) >= 8 && device->max_items[0] >= TILE;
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

void gst_cl_pack_layer(const GstClMath *math, const GstClBuffer *floats, gint columns, gint depth,
                       const GstClBuffer *matrix, gint to) {
  pack(math, floats, 0, columns, depth, TRUE, matrix, to);
}

void gst_cl_pack_bank(const GstClMath *math, const GstClBuffer *bank, gint first, gint count,
                      GstClBuffer *matrix) {
  gst_cl_buffer_reserve(math->queue, matrix,
                        gst_cl_math_bytes(math, gst_cl_matrix_cells(math, count, GST_CL_FEATURES)));
  pack(math, bank, first * GST_CL_FEATURES, count, GST_CL_FEATURES, FALSE, matrix, 0);
}

static GstClGrid grid_of(const GstClMath *math, const GstClProduct *product) {
  if (math->queue->tiling.serial)
    return gst_cl_items(gst_cl_div_up(product->rows, GST_CL_SERIAL_ROWS),
                        product->columns / GST_CL_BLOCK);

  GstClGrid grid = gst_cl_groups(gst_cl_div_up(product->rows, TILE), product->columns / TILE, TILE);
  const gsize enough = math->halves ? ENOUGH_TEAMS / 2 : ENOUGH_TEAMS;
  while (grid.group_size < MAX_TEAMS * TILE && grid.x * grid.y * grid.group_size < enough * TILE)
    grid.group_size *= 2;
  return grid;
}

/* A single team uses none, but a local argument cannot be empty. */
static gsize local_bytes(GstClGrid grid) {
  return grid.group_size > TILE ? grid.group_size / TILE * BYTES_PER_TEAM : sizeof(cl_float16);
}

void gst_cl_convolve(const GstClMath *math, const GstClProduct *product, const GstClBuffer *cells,
                     const GstClBuffer *matrix) {
  const GstClGrid grid = grid_of(math, product);
  gst_cl_launch(program(math), "convolve", grid, GST_CL_STRUCT(product), GST_CL_BUFFER(cells),
                GST_CL_BUFFER(matrix), GST_CL_LOCAL(local_bytes(grid)));
}

void gst_cl_convolve_strips(const GstClMath *math, const GstClProduct *product,
                            const GstClBuffer *cells, const GstClBuffer *matrix) {
  GstClProduct strips = *product;
  strips.rows = product->rows / product->width * (gint)gst_cl_div_up(product->width, GST_CL_STRIP);
  gst_cl_launch(program(math), "convolve_strips", grid_of(math, &strips), GST_CL_STRUCT(product),
                GST_CL_BUFFER(cells), GST_CL_BUFFER(matrix));
}

void gst_cl_mix_filter(const gfloat *filter, gint channels, gfloat *mixed) {
  static const gfloat mixing[GST_CL_MIXES][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                                 {1, 2, 4}, {1, -2, 4},   {0, 0, 24}};
  for (gint m = 0; m < GST_CL_MIXES; m++)
    for (const gfloat *row = filter; row < filter + 9 * channels; row += 3 * channels)
      for (const gfloat *at = row; at < row + channels; at++)
        *mixed++ =
            (mixing[m][0] * at[0] + mixing[m][1] * at[channels] + mixing[m][2] * at[2 * channels]) /
            24;
}

void gst_cl_places_search(const GstClMath *math, const GstClPlaces *places, gint rows,
                          const GstClBuffer *matrix, gint count) {
  const GstClProduct product = {.rows = rows,
                                .width = rows,
                                .columns = count,
                                .in = {.step = GST_CL_FEATURES},
                                .runs = 1,
                                .run = GST_CL_FEATURES};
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
