/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The live picture. The page's thread draws and encodes it only when a browser asks, and once for
 * all, so it costs nothing while nobody is watching. */
#pragma once

#include "outlets/plant.h"

typedef struct Preview Preview;

Preview *preview_new(void);
void preview_free(Preview *preview);

/* Any thread. `frame` has its results, and is not copied. */
void preview_offer(Preview *preview, GstSample *frame);
void preview_forget(Preview *preview);

/* Differs for each picture; 0 while there is none. */
guint preview_serial(Preview *preview);

/* The newest picture, or NULL. The page's thread. */
GBytes *preview_encode(Preview *preview);
