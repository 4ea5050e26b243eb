/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run's folder, held by one run at a time, with its store and its report open. */
#pragma once

#include "store/report.h"

typedef struct {
  gchar *path, *report_path;
  Parts *parts;
  GstClLineFile *report;
  guint64 reported; /* the last part that the report had when it was opened */
  gint lock;
  gboolean is_new;
  gboolean is_continued; /* It has --append, so other runs will follow. */
} Folder;

/* Without a `path` it makes inspection/DATE-TIME. An earlier report is refused unless `append`. */
Folder *folder_open(const gchar *path, gboolean append, GError **error);

/* A folder that was made for this run is removed if no part came. */
void folder_close(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_close)
