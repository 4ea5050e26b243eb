/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the host's work on a result of a dozen regions, and prints microseconds a frame as JSON.
 * In a pipeline, these times would drown in the device's. */
#include <stdlib.h>

#include "percentile.h"
#include "results/fields.h"
#include "results/missed.h"
#include "results/result.h"
#include "results/rules.h"

enum { DETECTIONS = 12, BATCH = 16, BATCHES = 1001 };
enum { MAKE, RULES, VERDICT, MISSED, FREE, STEPS };

static GstStructure *attach_result(GstBuffer *buffer, guint64 number) {
  GstClResult *result = gst_cl_result_new("clanomaly0", "anomaly", 1920, 1080);
  result->number = number;
  for (gint i = 0; i < DETECTIONS; i++)
    gst_cl_fields_set(
        gst_cl_result_add_detection(result, NULL, (GstVideoRectangle){100 * i, 50, 9, 9}, 60, 0.7),
        GST_CL_FIELD("area"), G_TYPE_INT, 81, GST_CL_FIELD("cx"), G_TYPE_DOUBLE, 100.0 * i + 4,
        GST_CL_FIELD("cy"), G_TYPE_DOUBLE, 54.0, NULL);
  return gst_cl_result_attach(result, buffer);
}

int main(int argc, char **argv) {
  static const gchar *const names[STEPS] = {"make", "rules", "verdict", "missed", "free"};
  GArray *times[STEPS];
  for (gint step = 0; step < STEPS; step++)
    times[step] = g_array_sized_new(FALSE, FALSE, sizeof(gdouble), BATCHES);
  gst_init(&argc, &argv);
  GstClRules *rules =
      gst_cl_rules_parse("count=12 area=50..100", &(GstClSubject){"count", "area"}, NULL);
  GstClMissed missed = {0};
  guint64 frames = 0;
  gboolean right = TRUE;

  for (gint batch = 0; batch < BATCHES; batch++) {
    GstBuffer *buffers[BATCH];
    GstStructure *results[BATCH];
    for (gint step = 0; step < STEPS; step++) {
      const GstClockTime start = gst_util_get_timestamp();
      for (gint i = 0; i < BATCH; i++) {
        if (step == MAKE)
          results[i] = attach_result(buffers[i] = gst_buffer_new(), ++frames);
        else if (step == RULES)
          gst_cl_rules_apply(rules, results[i]);
        else if (step == VERDICT)
          right &= gst_cl_buffer_get_verdict(buffers[i]) == GST_CL_VERDICT_PASS;
        else if (step == MISSED)
          right &= gst_cl_missed_count(&missed, buffers[i]) == 0;
        else
          gst_buffer_unref(buffers[i]);
      }
      const gdouble microseconds = (gdouble)(gst_util_get_timestamp() - start) / BATCH / 1000;
      g_array_append_val(times[step], microseconds);
    }
  }

  for (gint step = 0; step < STEPS; step++) {
    g_print("%s\"%s\": %.3f", step ? ", " : "{", names[step], percentile(times[step], 50));
    g_array_unref(times[step]);
  }
  g_print("}\n");
  gst_cl_rules_free(rules);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
