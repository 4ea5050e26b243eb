/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The page, the PLC and the broker are outlets. Each is built only where its library is. */
#pragma once

#include "cli.h"
#include "outlets/status.h"

#include <gio/gio.h>

/* The command line's. */
typedef struct {
  gchar *serve;
  gchar *tls_certificate, *tls_key;
  gchar *modbus;
  gchar **plc;
  gboolean modbus_writes;
  gchar *mqtt;
  gchar *jobs;
  gdouble stale;
  gchar *lot;
  gchar *report;
  Parts *parts; /* the run's store */
} PlantSettings;

/* The first member of each outlet's own struct. All but `close` are optional, run on the
 * inspection's or the journal's threads, and never wait. */
typedef struct Outlet Outlet;
struct Outlet {
  void (*set_job)(Outlet *outlet, GstBin *elements);
  void (*add_part)(Outlet *outlet, const Part *part, Record *record);
  void (*add_picture)(Outlet *outlet, guint view, GstSample *picture);
  void (*close)(Outlet *outlet);
};

/* `settings` and `status` outlive the outlet. */
Outlet *page_open(const PlantSettings *settings, Status *status, GError **error);
Outlet *plc_open(const PlantSettings *settings, Status *status, GError **error);
Outlet *mqtt_open(const PlantSettings *settings, Status *status, GError **error);
