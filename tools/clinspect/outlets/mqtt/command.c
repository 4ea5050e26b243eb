/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect forward: sends a report that some other program writes. */
#include "outlets/mqtt/forwarder.h"
#include "outlets/outlet.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

int plant_forward_main(int argc, char **argv) {
  g_autoptr(GOptionContext) options = g_option_context_new("REPORT URL");
  gboolean once = FALSE;
  const GOptionEntry entries[] = {
      {"once", 0, 0, G_OPTION_ARG_NONE, &once,
       "End when the lines so far are sent, or with status 1 if the broker does not take them"},
      G_OPTION_ENTRY_NULL,
  };
  g_option_context_add_main_entries(options, entries, NULL);
  g_option_context_set_summary(
      options,
      "Follows a report and publishes each line to an MQTT broker, in order and at least\n"
      "once. URL is mqtt://[USER@]HOST[:PORT]/TOPIC, or mqtts:// for TLS. The password is\n"
      "taken from MQTT_PASSWORD.");
  g_autoptr(GError) error = NULL;
  if (!g_option_context_parse(options, &argc, &argv, &error) || argc != 3) {
    cli_say("%s", error ? error->message
                        : "Give a report and a URL, such as: results.jsonl "
                          "mqtt://broker/plant/line-1");
    return 2;
  }

  const gchar *report = argv[1];
  gboolean exists = g_file_test(report, G_FILE_TEST_EXISTS);
  if (once && (!g_file_test(report, G_FILE_TEST_IS_REGULAR) || g_access(report, R_OK) != 0)) {
    cli_say("\"%s\" %s.", report, exists ? "is not a file that can be read" : "does not exist");
    return 1;
  }

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  if (!once)
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
  Forwarder *forwarder = forwarder_start(report, FALSE, argv[2], &error);
  if (!forwarder) {
    cli_say("%s", error->message);
    return 1;
  }
  if (once)
    return forwarder_finish(forwarder, 365 * G_TIME_SPAN_DAY) ? 0 : 1;

  if (!exists)
    cli_say("Waiting for \"%s\".", report);
  int number;
  sigwait(&signals, &number);
  forwarder_finish(forwarder, 0);
  return 0;
}
