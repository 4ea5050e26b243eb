/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --mqtt. It sends from the store, so the inspection has nothing to tell it. */
#include "outlets/outlet.h"

#include "outlets/mqtt/forwarder.h"

#define PATIENCE (5 * G_TIME_SPAN_SECOND)

typedef struct {
  Outlet outlet;
  const gchar *report;
  Forwarder *forwarder;
} Mqtt;

static void mqtt_close(Outlet *outlet) {
  g_autofree Mqtt *mqtt = (Mqtt *)outlet;
  g_autofree gchar *report = g_shell_quote(mqtt->report);
  if (!forwarder_finish(mqtt->forwarder, PATIENCE))
    cli_say("Some lines have not reached the broker. To send them: clinspect forward --once %s URL",
            report);
}

Outlet *mqtt_open(const PlantSettings *settings, Status *status, GError **error) {
  Forwarder *forwarder = forwarder_start(settings->report, TRUE, settings->mqtt, error);
  if (!forwarder)
    return NULL;
  Mqtt *mqtt = g_new(Mqtt, 1);
  *mqtt = (Mqtt){{.close = mqtt_close}, settings->report, forwarder};
  return &mqtt->outlet;
}
