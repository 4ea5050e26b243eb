/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets another job ready on a thread of its own, while the old one goes on inspecting. */
#pragma once

#include "outlets/plant.h"
#include "station.h"

typedef struct Changer Changer;

/* The stations that it makes report to `func`. */
Changer *changer_new(Plant *plant, StationFunc func, gpointer data);

/* Waits for its thread. Requests may still come until it is freed, but are not served. */
void changer_stop(Changer *changer);
void changer_free(Changer *changer);

/* A PlantJobRequest. Of those that come while one is being checked, the last counts. */
void changer_request(const gchar *path, gpointer changer);

/* Call it between frames. A job that was asked for is tried on `recent`, if there is such a frame,
 * and a refusal is reported. Returns a station that has passed, is ready, and has seen no frame. */
Station *changer_poll(Changer *changer, GstSample *recent);

/* Frees a station on that thread too. */
void changer_dispose(Changer *changer, Station *station);
