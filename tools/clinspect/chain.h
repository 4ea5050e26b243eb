/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements that draw, scale, encode or show frames. The frames are pushed through by hand, on the
 * caller's thread, and errors are GErrors. */
#pragma once

#include <gst/gst.h>

/* The end of a chain that hands its frames back. */
#define CHAIN_EXIT "appsink name=clinspect-exit async=false sync=false enable-last-sample=false"

typedef struct Chain Chain;

/* gst_parse_launch(), with an error for the user. */
GstElement *chain_parse(const gchar *description, GError **error);

/* `elements` is a launch line without queues. Frames of any format are converted for it. */
Chain *chain_launch(const gchar *elements, GError **error);
void chain_free(Chain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chain, chain_free)

gboolean chain_push(Chain *chain, GstSample *frame, GError **error);

/* The same, and returns what comes out at CHAIN_EXIT. */
GstSample *chain_process(Chain *chain, GstSample *frame, GError **error);

/* Ends the stream, and waits until all is through. */
gboolean chain_finish(Chain *chain, GError **error);

/* Scales a frame to fit a size, as RGB, and returns what `elements` make of that, or NULL. */
GstSample *chain_fit(GstSample *frame, gint width, gint height, const gchar *elements);
