/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Publishes lines to one topic, with QoS 1. It says on standard error what goes wrong, once for
 * each new trouble. One thread uses it. */
#pragma once

#include <glib.h>

typedef struct Broker Broker;

/* Checks the URL, and does not connect. Waits end early once the atomic `cancelled` is set. */
Broker *broker_new(const gchar *url, const gint *cancelled, GError **error);
void broker_free(Broker *broker);

/* Connects, unless it is connected. Looking up and reaching the host cannot be cancelled. */
gboolean broker_connect(Broker *broker);

/* Returns how many of the lines, from the first on, the broker has accepted. The rest are to be
 * given again, after broker_connect(). */
guint broker_publish(Broker *broker, const gchar *const *lines, guint count);

/* Keeps the connection alive for a moment, and returns whether it still is. */
gboolean broker_idle(Broker *broker);
