/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails each OpenCL call in turn. */
#include <glib/gstdio.h>

#include "layer.h"
#include "scenarios.h"

/* Only tidying up may fail without a word. */
static gboolean is_harmless(const gchar *call) {
  return g_str_equal(call, "clFinish") || g_str_equal(call, "clEnqueueUnmapMemObject");
}

/* A run takes several times as long under AddressSanitizer. */
static guint stride_of(const Scenario *scenario) {
#ifdef __SANITIZE_ADDRESS__
  return g_getenv("THOROUGH") ? 1 : MAX(scenario->stride, 3);
#else
  return scenario->stride;
#endif
}

/* Returns how many calls there were to fail. Each run is also the restart after the one before, in
 * that all it does before its own fault must be right; so is the last, which has none. */
static guint sweep(const Scenario *scenario, LayerFault fault, LayerStage stage) {
  const gchar *elements = scenario->elements;
  const Outcome *expected = usual_outcome(elements);
  g_autoptr(GstElement) pipeline = scenario_pipeline(elements, stage == LAYER_WORKING);
  const guint objects = layer_live_objects();

  for (guint run = 0;; run++) {
    /* Where only some calls fail, a lost device strikes halfway between those that are refused. */
    const guint stride = stride_of(scenario);
    const guint index = run * stride + (fault == LAYER_DEVICE_LOSS ? stride / 2 : 0);
    layer_plan_fault(fault, stage, index);
    g_autoptr(Outcome) actual = outcome_of(pipeline);
    const gchar *call = layer_heal();
    g_autofree gchar *what =
        g_strdup_printf("%s, with fault %d in call %u, %s", elements, fault, index, call);

    assert_no_wrong_frame(actual, expected, what);
    if (actual->error)
      fail_unless(call && strstr(actual->error, "CL_OUT_OF_RESOURCES"), "%s: %s", what,
                  actual->error);
    else
      fail_unless(!call || is_harmless(call) || stage == LAYER_OPENING, "%s: no error", what);
    fail_unless(layer_live_objects() == objects, "%s: %d objects leak", what,
                (gint)(layer_live_objects() - objects));
    if (!call) {
      fail_unless(run > 0, "%s: the layer saw no call", elements);
      return run;
    }
    if (run % 8 == 7)
      assert_outcome(pipeline, expected, what);
  }
}

static void sweep_all(LayerFault fault) {
  guint calls = 0;
  FOR_EACH_SCENARIO (scenario)
    calls += sweep(scenario, fault, LAYER_WORKING);
  g_print("%u calls failed in turn\n", calls);
}

/* NVIDIA's self-tests would fall back from a failed build, and its slots copy programs each time.
 */
static GstContext *context_of_another_make(void) {
  const gchar *usual = g_getenv("CL_LAYER_POSE") ? g_getenv("CL_LAYER_POSE") : "";
  g_autofree gchar *pose = g_strconcat("other-make", *usual ? " " : "", usual, NULL);
  layer_pose(pose);
  GstContext *context = context_new();
  layer_pose(usual);
  return context;
}

/* A program is loaded, then built, and then stays in the context. */
GST_START_TEST(any_build_may_fail) {
  g_autoptr(GstContext) context = context_of_another_make();
  FOR_EACH_SCENARIO (scenario) {
    g_autoptr(GstElement) pipeline = scenario_pipeline(scenario->elements, FALSE);
    /* A user's program does not stay, so no call after its own two can be reached. */
    for (guint index = 0; index < 2 || !strstr(scenario->elements, "clkernel");
         index = index == 1 ? 2 : 1) {
      const guint objects = layer_live_objects();
      gst_element_set_context(pipeline, context);
      layer_plan_fault(LAYER_DEVICE_LOSS, LAYER_BUILDING, index);
      g_autoptr(Outcome) actual = outcome_of(pipeline);
      if (!layer_heal()) {
        fail_if(actual->error, "%s: %s", scenario->elements, actual->error);
        break;
      }
      fail_unless(actual->error && strstr(actual->error, ".cl"), "%s", actual->error);
      fail_unless_equals_int(actual->frames->len, 0);
      fail_unless_equals_int(layer_live_objects(), objects + index / 2);
    }
  }
  fail_unless(layer_builds() > 0);
}
GST_END_TEST;

GST_START_TEST(any_call_may_be_refused) {
  sweep_all(LAYER_REFUSAL);
}
GST_END_TEST;

GST_START_TEST(any_command_may_end_in_error) {
  sweep_all(LAYER_LATE_FAULT);
}
GST_END_TEST;

GST_START_TEST(the_device_may_be_lost_at_any_call) {
  sweep_all(LAYER_DEVICE_LOSS);
}
GST_END_TEST;

GST_START_TEST(any_call_that_opens_the_device_may_be_refused) {
  sweep(scenario_at(0), LAYER_REFUSAL, LAYER_OPENING);
}
GST_END_TEST;

/* Learning takes thousands of calls, so without THOROUGH the steps between those that fail grow. */
GST_START_TEST(a_fault_while_learning_leaves_no_model_and_no_object) {
  const gchar *path = scratch_path("new.model");
  g_autoptr(GstElement) pipeline = scenario_pipeline(
      with_files("clnovelty size=16 learn-frames=4 network=@network save-model=@new.model"), TRUE);
  scenario_set_length(pipeline, 4);
  pipeline_run(pipeline);
  const guint objects = layer_live_objects();

  const gchar *call = "";
  for (guint index = 0; call; index += 1 + index / (g_getenv("THOROUGH") ? 64 : 2)) {
    g_remove(path);
    layer_plan_fault(index % 3, LAYER_WORKING, index);
    g_autoptr(Outcome) actual = outcome_of(pipeline);
    call = layer_heal();
    fail_unless(call || index > 0, "the layer saw no call");
    fail_unless(actual->error || !call || is_harmless(call), "%s %u: no error", call, index);
    fail_unless(actual->error || g_file_test(path, G_FILE_TEST_EXISTS));
    fail_unless(actual->frames->len >= 3 || !g_file_test(path, G_FILE_TEST_EXISTS));
    fail_unless_equals_int(layer_live_objects(), objects);
  }
}
GST_END_TEST;

/* Returns what came out for each picture; NULL where nothing did. */
static GPtrArray *push_regardless(const gchar *element) {
  g_autoptr(Rig) rig = rig_new("%s", element);
  GPtrArray *frames = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (gint i = 0; i < SCENARIO_FRAMES; i++) {
    g_autoptr(Picture) in = picture_noise(random, 53, 37, 8, 0, 255);
    rig_push(rig, in);
    /* No event overtakes a frame in flight. */
    gst_harness_push_event(rig->harness, gst_event_new_gap(0, 0));
    g_autoptr(GstBuffer) out = gst_harness_try_pull(rig->harness);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    g_ptr_array_add(frames, out ? describe_frame(out, caps) : NULL);
  }
  return frames;
}

/* An application may seek or push on after an error, when the device holds half a reference. */
GST_START_TEST(a_fault_spoils_no_later_frame) {
  FOR_EACH_SCENARIO (scenario) {
    if (scenario->has_threads)
      continue;
    g_autoptr(GPtrArray) expected = push_regardless(scenario->elements);
    for (guint index = 0;; index += stride_of(scenario)) {
      layer_plan_fault(LAYER_LATE_FAULT, LAYER_WORKING, index);
      g_autoptr(GPtrArray) actual = push_regardless(scenario->elements);
      if (!layer_heal()) {
        fail_unless(index > 0, "%s: the layer saw no command", scenario->elements);
        break;
      }
      for (guint i = 0; i < SCENARIO_FRAMES; i++)
        if (actual->pdata[i] && !strstr(actual->pdata[i], "learning"))
          assert_same_frame(actual->pdata[i], expected->pdata[i], scenario->elements);
    }
  }
}
GST_END_TEST;

SUITE("faults", TEST(any_build_may_fail), TEST(any_call_may_be_refused),
      TEST(any_command_may_end_in_error), TEST(the_device_may_be_lost_at_any_call),
      TEST(any_call_that_opens_the_device_may_be_refused), TEST(a_fault_spoils_no_later_frame),
      TEST(a_fault_while_learning_leaves_no_model_and_no_object))
