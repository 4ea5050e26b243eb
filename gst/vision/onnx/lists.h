/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The YAML that comes with models. Python's way of printing a list or a dictionary is YAML too. */
#pragma once

#include <glib.h>

/* Returns the texts of a list, or of a mapping from the numbers 0, 1 and so on in any order, or
 * NULL. `path` has the keys that lead to it, and ends with NULL. */
GStrv gst_cl_yaml_get_texts(const gchar *text, gsize size, const gchar *const *path);
