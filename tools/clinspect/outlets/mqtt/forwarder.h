/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread that sends a report to a broker, in order and at least once. */
#pragma once

#include <glib.h>

typedef struct Forwarder Forwarder;

/* Fails on a bad URL or a damaged bookmark, and not because of the network. The first two
 * are for outbox_open(). */
Forwarder *forwarder_start(const gchar *report, gboolean is_own, const gchar *url, GError **error);

/* Goes on for up to `patience` microseconds, unless the broker is away; then saves the bookmark and
 * frees the forwarder. Returns whether every line was sent. */
gboolean forwarder_finish(Forwarder *forwarder, GTimeSpan patience);
