/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the order of the frames in flight. A frame "lands" when its commands have run and it is
 * pushed. One thread starts them, each in a slot of its own, and they land in that order as soon as
 * they can, on a thread that does nothing else. With a single slot there is no such thread, and a
 * frame lands before gst_cl_flights_start() returns. */
#pragma once

#include <gst/gst.h>

typedef struct GstClFlights GstClFlights;

/* Waits for the slot's frame, and pushes it if it is `wanted`: none is, after an error. */
typedef GstFlowReturn (*GstClLandFunc)(gpointer owner, guint slot, gboolean wanted);

GstClFlights *gst_cl_flights_new(guint slots, GstClLandFunc land, gpointer owner);

/* Lands what is left. */
void gst_cl_flights_free(GstClFlights *self);

/* Gives the next slot, which is free. Returns FALSE if a frame has ended in an error. */
gboolean gst_cl_flights_next_slot(GstClFlights *self, guint *slot);

/* Starts a frame in that slot, and then waits until the next is free: the device need not wait for
 * this thread to wake. Returns the flow of the frames that have landed since the last call. */
GstFlowReturn gst_cl_flights_start(GstClFlights *self);

/* Returns, with the same, when all frames have landed. An error stands until it is `forgiven`. */
GstFlowReturn gst_cl_flights_drain(GstClFlights *self, gboolean forgiven);
