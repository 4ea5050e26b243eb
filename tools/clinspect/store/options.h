/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that say what a run leaves behind. */
#pragma once

#include "inputs/input.h"

/* All zeros before parsing. */
typedef struct {
  /* As they were given. */
  gchar *folder; /* NULL for a new one below inspection/ */
  gboolean append, window;
  gchar *keep_text, *max_disk_text, *sample_text;

  /* What they mean. */
  gboolean keep_annotated, keep_rejects, keep_originals;
  guint64 max_disk; /* for pictures, or 0 */
  guint64 sample;   /* one pass in so many keeps its original, or none if it is 0 */
} OutputOptions;

void output_add_options(OutputOptions *options, GOptionContext *context);

/* After parsing. An error is a mistake in the command line. */
gboolean output_check_options(OutputOptions *options, const Input *input, GError **error);

void output_clear_options(OutputOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputOptions, output_clear_options)
