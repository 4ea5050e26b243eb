/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A second sink pad for a transform, whose frames are paired with the main stream's. A frame's
 * partner is the last one that starts no later in running time; without timestamps, the next one.
 *
 * The main stream waits for its partners, but for a second at most if it is live, and else for 20:
 * after that it warns, and goes on with the last one until another comes. When both streams have
 * one source, such as a tee, waiting could keep that source from ever sending the partner. So the
 * frame is set aside instead, and whichever thread brings the partner processes it. */
#pragma once

#include <gst/base/gstbasetransform.h>

typedef struct GstClPairing GstClPairing;

/* Takes over the chain function of the transform's sink pad, for the transform's lifetime. */
GstClPairing *gst_cl_pairing_new(GstBaseTransform *transform);
void gst_cl_pairing_free(GstClPairing *self);

/* For GstElementClass's request_new_pad() and release_pad(). There is one pad at most. */
GstPad *gst_cl_pairing_request_pad(GstClPairing *self, GstPadTemplate *pad_template);
void gst_cl_pairing_release_pad(GstClPairing *self);

/* Call before the parent class goes from READY to PAUSED, and before it goes back. */
void gst_cl_pairing_set_running(GstClPairing *self, gboolean running);

/* Sends a seek up both streams, and takes the event. */
gboolean gst_cl_pairing_seek(GstClPairing *self, GstEvent *event);

gboolean gst_cl_pairing_has_pad(GstClPairing *self);

/* The partner of the frame that is being processed, or NULL. It holds no buffer of upstream's. */
GstSample *gst_cl_pairing_get_partner(GstClPairing *self);
