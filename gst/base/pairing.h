/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A second sink pad for a transform, whose frames are paired with the main stream's (partners.h).
 *
 * The main stream waits for its partners, but for a second at most if it is live, and else for 20:
 * after that it warns, and goes on with a stale one until another comes. When both streams have one
 * source, such as a tee, waiting could keep that source from ever sending the partner. So the frame
 * is set aside instead, and the thread that brings the partner processes it, under the main
 * stream's lock. */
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

typedef enum {
  GST_CL_PAIRING_UNUSED,   /* there is no pad */
  GST_CL_PAIRING_RELEASED, /* there was one, earlier in this run */
  GST_CL_PAIRING_PAIRED,   /* though the first partner may be still to come */
  GST_CL_PAIRING_STALE,    /* the second stream has fallen silent, without an end or a gap */
} GstClPairingState;

/* Sets `sample` to the partner of the frame that is being processed, if that has one. */
GstClPairingState gst_cl_pairing_get_partner(GstClPairing *self, GstSample **sample);
