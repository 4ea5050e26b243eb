/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/outlet.h"

#define DEFAULT_STALE_SECONDS 5
#define MAX_STALE_SECONDS 1e6

struct Plant {
  PlantSettings settings;
  Status *status;
  Outlet *outlets[4]; /* up to a NULL */
};

Plant *plant_new(void) {
  Plant *plant = g_new0(Plant, 1);
  plant->settings.stale = DEFAULT_STALE_SECONDS;
  return plant;
}

GOptionGroup *plant_options(Plant *plant) {
  PlantSettings *settings = &plant->settings;
  const GOptionEntry entries[] = {
      {"serve", 0, 0, G_OPTION_ARG_STRING, &settings->serve,
       "Serve the operator's page and /metrics, on loopback unless an address is given. Changes "
       "need the token in CLINSPECT_TOKEN",
       "[ADDRESS:]PORT"},
      {"tls-certificate", 0, 0, G_OPTION_ARG_FILENAME, &settings->tls_certificate,
       "Serve the page by HTTPS, with this certificate and its chain", "FILE.pem"},
      {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &settings->tls_key,
       "Its private key (default: the one in the certificate's file)", "FILE.pem"},
      {"modbus", 0, 0, G_OPTION_ARG_STRING, &settings->modbus,
       "Give a PLC the results by Modbus TCP, on loopback unless an address is given",
       "[ADDRESS:]PORT"},
      {"plc", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings->plc,
       "The only address that may write by Modbus; repeat it for more (default: the first that "
       "writes)",
       "ADDRESS"},
      {"modbus-writes", 0, 0, G_OPTION_ARG_NONE, &settings->modbus_writes,
       "Let the PLC change the job, reset the counts and discard results"},
      {"mqtt", 0, 0, G_OPTION_ARG_FILENAME, &settings->mqtt,
       "Publish each line to mqtt[s]://[USER@]HOST[:PORT]/TOPIC, with the password in "
       "MQTT_PASSWORD",
       "URL"},
      {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &settings->jobs,
       "The folder of jobs that the operator and the PLC may change to", "FOLDER"},
      {"lot", 0, 0, G_OPTION_ARG_FILENAME, &settings->lot,
       "The lot that parts are recorded under, until the page sets another", "TEXT"},
      {"stale", 0, 0, G_OPTION_ARG_DOUBLE, &settings->stale,
       "A result this old no longer reads as good, and the page warns (default: " G_STRINGIFY(
           DEFAULT_STALE_SECONDS) ")",
       "SECONDS"},
      G_OPTION_ENTRY_NULL,
  };
  GOptionGroup *group = g_option_group_new("plant", "The operator, the PLC and the broker:",
                                           "Show the options for the plant", NULL, NULL);
  g_option_group_add_entries(group, entries);
  return group;
}

gboolean plant_check_options(Plant *plant, GError **error) {
  const PlantSettings *settings = &plant->settings;
  if (!(settings->stale > 0 && settings->stale <= MAX_STALE_SECONDS))
    cli_fail(error, "--stale is %g, but must be above 0 and at most %.0f seconds.", settings->stale,
             MAX_STALE_SECONDS);
  else if ((settings->modbus_writes || settings->plc) && !settings->modbus)
    cli_fail(error, "--%s needs --modbus.", settings->plc ? "plc" : "modbus-writes");
  else if (settings->tls_certificate ? !settings->serve : settings->tls_key != NULL)
    cli_fail(error, "--tls-key needs --tls-certificate, and that needs --serve.");
  else if (settings->jobs && !g_file_test(settings->jobs, G_FILE_TEST_IS_DIR))
    cli_fail(error, "--jobs \"%s\" is not a folder.", settings->jobs);
  else
    return !settings->lot || status_check_lot(settings->lot, error);
  return FALSE;
}

gboolean plant_is_told(Plant *plant) {
  return plant->settings.serve || plant->settings.modbus || plant->settings.mqtt;
}

gboolean plant_can_trigger(Plant *plant) {
  return plant->settings.serve || plant->settings.modbus;
}

gboolean plant_has_jobs(Plant *plant) {
  return plant->settings.jobs != NULL;
}

GTimeSpan plant_get_stale(Plant *plant) {
  return (GTimeSpan)(plant->settings.stale * G_USEC_PER_SEC);
}

gboolean plant_start(Plant *plant, const gchar *report, Parts *parts, const PlantRequests *requests,
                     GError **error) {
  PlantSettings *settings = &plant->settings;
  settings->report = g_canonicalize_filename(report, NULL);
  settings->parts = parts;

  /* A service that is started again with the same --lot keeps the one that was set meanwhile. */
  g_autofree gchar *given = parts_get_state(parts, "given-lot");
  g_autofree gchar *lot = g_strdup(settings->lot);
  if (lot && g_strcmp0(settings->lot, given) != 0)
    parts_set_state(parts, "lot", *g_strstrip(lot) ? lot : NULL);
  parts_set_state(parts, "given-lot", settings->lot);
  plant->status = status_new(settings->jobs, settings->stale, parts, requests);

  /* Parts of a run that no PLC takes part in never wait for one. */
  if (!settings->modbus && parts_get_delivered(parts, "plc") >= 0)
    parts_set_delivered(parts, "plc", -1);

  /* The PLC comes first, since it is the one that waits for a result. */
  Outlet **next = plant->outlets;
  return (!settings->modbus || (*next++ = plc_open(settings, plant->status, error))) &&
         (!settings->serve || (*next++ = page_open(settings, plant->status, error))) &&
         (!settings->mqtt || (*next = mqtt_open(settings, plant->status, error)));
}

gchar *plant_dup_lot(Plant *plant, gint64 captured) {
  return status_dup_lot(plant->status, captured);
}

void plant_set_job(Plant *plant, const gchar *name, const gchar *folder, GstBin *elements) {
  status_set_job(plant->status, name, folder);
  for (Outlet **outlet = plant->outlets; *outlet; outlet++)
    if ((*outlet)->set_job)
      (*outlet)->set_job(*outlet, elements);
}

guint16 plant_get_job_number(Plant *plant) {
  return status_get_job_number(plant->status);
}

void plant_set_views(Plant *plant, GStrv names) {
  status_set_views(plant->status, names);
}

void plant_set_disk_full(Plant *plant, gboolean is_full) {
  status_set_disk_full(plant->status, is_full);
}

void plant_refuse_job(Plant *plant, const gchar *why) {
  status_refuse_job(plant->status, why);
}

void plant_set_state(Plant *plant, PlantState state, const gchar *why) {
  status_set_state(plant->status, state, why);
}

void plant_begin_frame(Plant *plant) {
  status_begin_frame(plant->status);
}

void plant_set_outage(Plant *plant, const gchar *why) {
  status_set_outage(plant->status, why);
}

void plant_add_part(Plant *plant, Record *record) {
  Part part = status_add_part(plant->status, record);
  for (Outlet **outlet = plant->outlets; *outlet; outlet++)
    if ((*outlet)->add_part)
      (*outlet)->add_part(*outlet, &part, record);
}

gboolean plant_shows_pictures(Plant *plant) {
  return plant->settings.serve != NULL;
}

void plant_add_picture(Plant *plant, guint view, GstSample *picture) {
  for (Outlet **outlet = plant->outlets; *outlet; outlet++)
    if ((*outlet)->add_picture)
      (*outlet)->add_picture(*outlet, view, picture);
}

void plant_free(Plant *plant) {
  if (plant->status)
    status_set_state(plant->status, PLANT_STOPPED, NULL);
  for (Outlet **outlet = plant->outlets; *outlet; outlet++)
    (*outlet)->close(*outlet);
  g_clear_pointer(&plant->status, status_free);
  g_free(plant->settings.serve);
  g_free(plant->settings.tls_certificate);
  g_free(plant->settings.tls_key);
  g_free(plant->settings.modbus);
  g_strfreev(plant->settings.plc);
  g_free(plant->settings.mqtt);
  g_free(plant->settings.jobs);
  g_free(plant->settings.lot);
  g_free(plant->settings.report);
  g_free(plant);
}
