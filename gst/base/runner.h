/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's way through a GstClFilter: to the device, through the element's functions, and
 * downstream. It also keeps the element configured, and makes frames blind while that fails. For
 * the streaming thread. */
#pragma once

#include "base/filterclass.h"

GstClRunner *gst_cl_runner_new(GstClFilter *filter, guint frames_in_flight);
void gst_cl_runner_free(GstClRunner *self);

/* Gives the filter a queue and an allocator for its input, for frames of `format`, unless it has
 * them. No frame is in flight. */
gboolean gst_cl_runner_open(GstClRunner *self, const GstClFormat *format, GError **error);
void gst_cl_runner_close(GstClRunner *self);

/* Configures the element now, for new caps. A failure is an error, unless a setting is to blame. */
gboolean gst_cl_runner_configure(GstClRunner *self, GError **error);

/* If it is not, the error says why its frames are blind. */
gboolean gst_cl_runner_is_configured(const GstClRunner *self, GError **error);

/* A setting has changed, and with `configured`, one that configure() reads. */
void gst_cl_runner_note_setting(GstClRunner *self, gboolean configured);

/* Takes a frame, and pushes what it gives, now or later. */
GstFlowReturn gst_cl_runner_run(GstClRunner *self, GstBuffer *buffer);

/* As gst_cl_flights_drain(). */
GstFlowReturn gst_cl_runner_drain(GstClRunner *self, gboolean forgiven);
