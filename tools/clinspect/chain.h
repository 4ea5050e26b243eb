/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pipeline that frames are pushed through by hand, and whose errors are GErrors.
 *
 * Sources, jobs and outputs are separate pipelines, so that each can be replaced while the others
 * go on. Without a queue in it, a chain does its work inside chain_push(). */
#pragma once

#include <gst/gst.h>

/* A chain's launch line begins with the first. If it hands frames back, it ends in the second. */
#define CHAIN_ENTRANCE "videoconvert name=clinspect-entrance qos=false"
#define CHAIN_EXIT "fakesink name=clinspect-exit async=false sync=false enable-last-sample=false"

typedef struct Chain Chain;

/* Gets each frame that comes out, with the `info` of the sample that it came from. For a frame that
 * an element withheld on purpose, the sample has no buffer. */
typedef void (*ChainFunc)(GstSample *sample, gpointer data);

GstElement *chain_parse(const gchar *description, GError **error);

/* Takes `pipeline`. Without a `func`, the last frame is kept for chain_process(). */
Chain *chain_new(GstElement *pipeline, ChainFunc func, gpointer data);
void chain_free(Chain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chain, chain_free)

/* Parses CHAIN_ENTRANCE ! `elements`, and starts it. */
Chain *chain_launch(const gchar *elements, GError **error);

gboolean chain_start(Chain *chain, GError **error);

/* What the elements take as it is. */
GstCaps *chain_get_native_caps(Chain *chain);

/* Lets the elements prepare for such frames. chain_push() does it when needed. */
gboolean chain_set_caps(Chain *chain, GstCaps *caps, GError **error);
gboolean chain_push(Chain *chain, GstSample *sample, GError **error);

/* Pushes a frame through a chain without queues, and returns what comes out. */
GstSample *chain_process(Chain *chain, GstSample *sample, GError **error);

/* Scales a frame to fit a size, as RGB, and returns what `elements` make of that, or NULL. */
GstSample *chain_fit(GstSample *frame, gint width, gint height, const gchar *elements);

/* Waits for the frames that are in queues or in flight. */
gboolean chain_drain(Chain *chain, GError **error);

/* Ends the stream, and waits until all is through. */
gboolean chain_finish(Chain *chain, GError **error);

/* The name of the element that the chain's error came from, or NULL. */
const gchar *chain_get_culprit(Chain *chain);

/* Returns the text of an error or warning message, with the cause that GStreamer keeps apart. */
gchar *chain_describe_message(GstMessage *message);
