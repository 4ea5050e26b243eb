/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The annotated pictures in a run's folder. A thread of their own draws and writes them. */
#pragma once

#include <gst/gst.h>

typedef struct Evidence Evidence;

/* Beyond `limit` bytes, unless that is 0, the oldest pictures are deleted. */
Evidence *evidence_new(const gchar *folder, guint64 limit);

/* Before the first picture: counts those that earlier runs left in the folder against the limit. */
void evidence_adopt_earlier(Evidence *evidence);

/* Each returns the path, from the folder, that the picture is about to have. None is overwritten.
 */
gchar *evidence_save_copy(Evidence *evidence, GstSample *frame, const gchar *name);

/* If too many pictures are waiting, and it may not `wait`, it returns NULL. */
gchar *evidence_save_reject(Evidence *evidence, GstSample *frame, guint64 number, gboolean wait);

/* Waits for the last pictures. Fails if any could not be written. */
gboolean evidence_close(Evidence *evidence, GError **error);
