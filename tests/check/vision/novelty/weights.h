/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* A safetensors file of a ResNet-18 with torchvision's names and seeded random weights. */
GString *random_network(void);

/* The same as "network" in the scratch folder. Returns the path. */
const gchar *network_file(void);

/* Replaces the first `old` in such a file's index by `replacement`, of the same length. */
void edit_index(GString *file, const gchar *old, const gchar *replacement);

/* Where its first tensor, the stem's filter, begins. */
guint8 *first_weight(GString *file);
