/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pretrained network on the host. It cuts a picture into a grid of patches, and describes each
 * with GST_CL_FEATURES numbers. extractor.h runs it. */
#pragma once

#include "kernels/nn/parameters.h"
#include "nn/safetensors.h"

#define GST_CL_MAX_NETWORK_MIB 256 /* of its file, or of a model that holds it */
/* No weight is larger, so each fits a half. */
#define GST_CL_MAX_WEIGHT 65000.0F

typedef struct GstClGraph GstClGraph;
typedef struct GstClArchitecture GstClArchitecture;

/* Each is defined by a file in models/. */
struct GstClArchitecture {
  const gchar *name;   /* up to 31 characters. Files store it, so it never changes */
  const gchar *family; /* for messages. Variants of one network have the same */
  gint patch_side;     /* in pixels of the scaled picture */
  gint grid_step;      /* a grid's sides are multiples of this */
  gint usual_size;     /* it does well with about this many pixels squared */
  gint deep_features;  /* this many, the last ones, see enough to describe a whole picture */
  gsize floats;        /* of its weights */

  /* For gst/nn alone. import() is given zeroed floats, and its errors are those of safetensors.h.
   */
  gboolean (*recognise)(const GstClTensors *tensors);
  gboolean (*import)(const GstClArchitecture *self, const GstClTensors *tensors, gfloat *floats,
                     GError **error);
  void (*build)(GstClGraph *graph);
};

/* Zeroed, it is empty. */
typedef struct {
  const GstClArchitecture *architecture;
  GBytes *weights; /* the same on any device: store them, with the architecture's name */
} GstClNetwork;

/* NULL if there is none of that name. */
const GstClArchitecture *gst_cl_architecture_find(const gchar *name);

/* The grid for a picture that is scaled to about `size` squared pixels, keeping its shape. */
void gst_cl_architecture_grid(const GstClArchitecture *self, gint size, gint width, gint height,
                              gint *across, gint *down);

/* Reads a safetensors file, and knows the architecture by its tensors. */
gboolean gst_cl_network_load(GstClNetwork *self, const gchar *path, GError **error);

/* Checks weights that were stored, at an address that 4 divides, and takes a reference to them. An
 * error is a cause, such as "is corrupt: ...", for the caller to put after its file's name. */
gboolean gst_cl_network_restore(GstClNetwork *self, const gchar *architecture, GBytes *weights,
                                GError **error);

static inline GstClNetwork gst_cl_network_ref(const GstClNetwork *self) {
  return (GstClNetwork){self->architecture, g_bytes_ref(self->weights)};
}

void gst_cl_network_clear(GstClNetwork *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstClNetwork, gst_cl_network_clear)
