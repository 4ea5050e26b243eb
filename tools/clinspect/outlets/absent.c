/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What answers for an outlet that was not built. */
#include "outlets/outlet.h"

#define ABSENT "This clinspect was built without %s, which %s needs."

#ifndef HAVE_SERVE
Outlet *page_open(const PlantSettings *settings, Status *status, GError **error) {
  cli_fail(error, ABSENT, "libsoup 3", "--serve");
  return NULL;
}
#endif

#ifndef HAVE_MODBUS
Outlet *plc_open(const PlantSettings *settings, Status *status, GError **error) {
  cli_fail(error, ABSENT, "libmodbus", "--modbus");
  return NULL;
}
#endif

#ifndef HAVE_MQTT
Outlet *mqtt_open(const PlantSettings *settings, Status *status, GError **error) {
  cli_fail(error, ABSENT, "libmosquitto", "--mqtt");
  return NULL;
}

int plant_forward_main(int argc, char **argv) {
  cli_say(ABSENT, "libmosquitto", "forwarding");
  return 1;
}
#endif
