/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs clhogdetect's kernels on one picture at a time. */
#pragma once

#include "files/picture.h"
#include "vision/hog/hogscan.h"

typedef struct {
  GstClContext *context;
  gint bit_depth; /* of 16-bit pictures */
  GstClQueue *queue;
  GstClFrame frame; /* the current picture */
} Engine;

/* `device` is as the elements' property of that name. */
Engine *engine_new(const gchar *device, gint bit_depth, GError **error);
void engine_free(Engine *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* Makes a file the current picture, as it is or flipped left to right. */
gboolean engine_load(Engine *self, const gchar *path, gboolean mirrored, GError **error);

/* The GstClHogLevels that clhogdetect scans by default in the current picture. */
GArray *engine_levels(const Engine *self, const GstClHogGeometry *geometry);

/* Returns the `limit` best GstClHogHits in those levels, best first. */
GArray *engine_detect(Engine *self, const GstClHogModel *model, gdouble threshold, guint limit,
                      GError **error);

/* Appends the descriptor of each of `windows`, which are GstClHogLevels, to an array of gfloat. */
gboolean engine_describe(Engine *self, const GstClHogModel *model, GArray *windows,
                         GArray *descriptors, GError **error);
