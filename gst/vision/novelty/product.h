/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matrix products: the network's convolutions, and the search for each place's nearest in a bank.
 */
#pragma once

#include "cl/launch.h"
#include "kernels/novelty/parameters.h"

/* Where the work runs, and what its numbers are kept as. */
typedef struct {
  GstClQueue *queue;
  gboolean halves;
} GstClMath;

/* Rows of features, each with its squared length and its squared distance from the bank. */
typedef struct {
  GstClBuffer features, norms, nearest;
} GstClPlaces;

/* Whether it has the matrix instructions that halves need. */
gboolean gst_cl_math_can_halve(const GstClDevice *device);

static inline gsize gst_cl_math_bytes(const GstClMath *math, gsize cells) {
  return cells * (math->halves ? 2 : 4);
}

/* `format` may be NULL for a program that touches no frame. */
GstClProgram *gst_cl_math_program(const GstClMath *math, const gchar *file,
                                  const GstClFormat *format);

/* The cells of a packed matrix. It has whole blocks of columns, and a depth that 32 divides. */
static inline gint gst_cl_matrix_cells(const GstClMath *math, gint columns, gint depth) {
  return columns * (depth + 1 + !!math->halves);
}

/* Packs columns of `depth` floats and a bias to cell `to` of `matrix`. */
void gst_cl_pack_layer(const GstClMath *math, const GstClBuffer *floats, gint columns, gint depth,
                       const GstClBuffer *matrix, gint to);

/* Packs `count` rows of a bank of floats, from row `first` on, to the start of `matrix`. */
void gst_cl_pack_bank(const GstClMath *math, const GstClBuffer *bank, gint first, gint count,
                      GstClBuffer *matrix);

/* Reads from and writes to `cells`. */
void gst_cl_convolve(const GstClMath *math, const GstClProduct *product, const GstClBuffer *cells,
                     const GstClBuffer *matrix);

/* Only where the tiling is serial: the same for a 3 x 3 filter with a stride of 1, whose rows
 * gst_cl_mix_filter() has turned into GST_CL_MIXES runs. */
void gst_cl_convolve_strips(const GstClMath *math, const GstClProduct *product,
                            const GstClBuffer *cells, const GstClBuffer *matrix);
void gst_cl_mix_filter(const gfloat *filter, gint channels, gfloat *mixed);

/* Lowers the first `rows` distances to those from the `count` rows of a packed bank. */
void gst_cl_places_search(const GstClMath *math, const GstClPlaces *places, gint rows,
                          const GstClBuffer *matrix, gint count);

void gst_cl_places_reserve(GstClPlaces *self, const GstClMath *math, gint rows);
void gst_cl_places_release(GstClPlaces *self);
