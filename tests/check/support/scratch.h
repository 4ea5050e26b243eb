/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A suite's files. A read or a write that fails, fails the test. */
#pragma once

#include <glib.h>

/* For run_suite(). */
void scratch_begin(void);
void scratch_end(void);

/* A path in a folder that is removed when the suite ends. The suite owns the string. */
const gchar *scratch_path(const gchar *name);

/* A `size` of -1 is the length of a text. */
void write_file(const gchar *path, gconstpointer data, gssize size);

/* The same in the scratch folder. Returns the path. */
const gchar *scratch_file(const gchar *name, gconstpointer data, gssize size);

/* Makes `text` the site's presets for clthreshold. Returns the path. */
const gchar *write_site_presets(const gchar *text);

/* With a NUL after it. `size` may be NULL. */
gchar *read_file(const gchar *path, gsize *size);
