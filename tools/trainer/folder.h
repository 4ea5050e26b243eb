/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures in a folder. Only their sizes are kept, so a folder may be larger than memory. */
#pragma once

#include "files/pair.h"

typedef struct {
  gchar *path;
  GstClPair size;
} Picture;

/* Returns the Pictures in order of name, at least one. Those smaller than `least` are left out.
 * Each is decoded here, so that a broken one stops the training before it starts. */
GPtrArray *folder_read(const gchar *path, GstClPair least, GError **error);

/* Moves `percent` of the pictures, evenly spread and rounded down, to a new array. */
GPtrArray *folder_hold_out(GPtrArray *pictures, gint percent);
