/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures of where a job's last region detector sees something amiss. */
#pragma once

#include "job/evaluation.h"

typedef struct Maps Maps;

/* Returns NULL if the evaluation's job has no such detector. */
Maps *maps_new(const GstClEvaluation *evaluation);
void maps_free(Maps *maps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Maps, maps_free)

/* Inspects the picture again, and returns its map as a thumbnail, or NULL. It goes from black
 * through blue to white at the limit, and beyond that from yellow to red. */
gchar *maps_draw(Maps *maps, const GstClOutcome *outcome);

/* Returns a small JPEG of the frame and its detections, as a data URI, or NULL. */
gchar *maps_make_thumbnail(GstSample *frame);
