/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many streams on one context, whose driver calls are made by one thread. */
#include "layer.h"
#include "scenarios.h"

static guint length_of(const Scenario *scenario) {
  return MAX(60 / scenario->stride, 2 * SCENARIO_FRAMES);
}

GST_START_TEST(streams_that_share_a_context_give_what_they_give_alone) {
  g_autoptr(GPtrArray) pipelines = g_ptr_array_new_with_free_func(gst_object_unref);
  g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
  FOR_EACH_SCENARIO (scenario) {
    GstElement *pipeline = scenario_pipeline(scenario->elements, TRUE);
    scenario_set_length(pipeline, (gint)length_of(scenario));
    g_ptr_array_add(pipelines, pipeline);
    g_ptr_array_add(expected, outcome_of(pipeline));
  }

  fail_unless(layer_live_objects() > 0, "the layer that poses as a GPU is not in use");

  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  for (guint i = 0; i < pipelines->len; i++)
    g_ptr_array_add(threads, g_thread_new(NULL, (GThreadFunc)outcome_of, pipelines->pdata[i]));
  for (guint i = 0; i < pipelines->len; i++) {
    g_autoptr(Outcome) together = g_thread_join(threads->pdata[i]);
    const Outcome *alone = expected->pdata[i];
    fail_if(together->error, "%s", together->error);
    fail_unless(alone->frames->len >= length_of(scenario_at(i)));
    assert_no_wrong_frame(together, alone, scenario_at(i)->elements);
  }
}
GST_END_TEST;

SUITE("crowd", TEST(streams_that_share_a_context_give_what_they_give_alone))
