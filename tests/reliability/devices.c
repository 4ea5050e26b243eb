/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Devices unlike the one at hand. The kernels' ways for a GPU run here on any device. */
#include "layer.h"
#include "scenarios.h"

/* A context takes its device's limits when it is made, and keeps them. */
static GstContext *posed_context(const gchar *pose) {
  layer_pose(pose);
  return context_new();
}

/* Poses with frames in buffers are unoptimised. Those with images share the other suites' kernels.
 */
static void assert_same_results(const gchar *pose) {
  layer_pose("");
  FOR_EACH_SCENARIO (scenario)
    usual_outcome(scenario->elements);

  g_autoptr(GstContext) context = posed_context(pose);
  FOR_EACH_SCENARIO (scenario) {
    /* DINOv2's attention has a fixed need of local memory, within OpenCL's least 32 KiB. */
    if (strstr(pose, "local=") && strstr(scenario->elements, "tiles.model"))
      continue;
    g_autoptr(GstElement) posed = scenario_pipeline(scenario->elements, FALSE);
    g_autofree gchar *what = g_strdup_printf("%s, posing as %s", scenario->elements, pose);
    gst_element_set_context(posed, context);
    assert_outcome(posed, usual_outcome(scenario->elements), what);
  }
}

static Outcome *outcome_posed(const gchar *pose, const gchar *elements) {
  layer_pose(pose);
  g_autoptr(GstElement) pipeline = scenario_pipeline(elements, FALSE);
  return outcome_of(pipeline);
}

static void assert_unusable(const gchar *pose, const gchar *elements, const gchar *cause,
                            const gchar *advice) {
  g_autoptr(Outcome) outcome = outcome_posed(pose, elements);
  fail_unless_equals_int(outcome->frames->len, 0);
  fail_unless(outcome->error && strstr(outcome->error, cause) && strstr(outcome->error, advice),
              "%s: %s", pose, outcome->error);
}

GST_START_TEST(a_gpu_without_images_and_with_groups_of_128) {
  assert_same_results("gpu no-images group=128 unoptimised");
}
GST_END_TEST;

GST_START_TEST(a_gpu_with_small_images_groups_of_64_and_little_local_memory) {
  assert_same_results("gpu image=52 group=64 local=5000 unoptimised");
}
GST_END_TEST;

GST_START_TEST(a_gpu_with_groups_of_12_behind_an_empty_platform) {
  assert_same_results("gpu empty-platform group=12");
}
GST_END_TEST;

GST_START_TEST(a_gpu_that_shares_the_hosts_memory) {
  assert_same_results("integrated unoptimised");
}
GST_END_TEST;

/* On PoCL, the self-test of NVIDIA's assembly fails, and each slot gets a copy of the program. */
GST_START_TEST(nvidias_images_with_frames_in_flight) {
  static const gchar elements[] = "clsobel frames-in-flight=2";
  layer_pose("");
  const Outcome *expected = usual_outcome(elements);
  g_autoptr(Outcome) actual = outcome_posed("nvidia=9 unoptimised", elements);
  fail_if(actual->error, "%s", actual->error);
  assert_no_wrong_frame(actual, expected, elements);
}
GST_END_TEST;

/* Frames from our pool are aligned. The layer counts how often a command was asked whether it had
 * ended: once after the wait, and any number of times by a thread that spins. */
GST_START_TEST(it_works_on_frames_in_place_and_sleeps_while_it_waits) {
  g_autoptr(GstContext) carrier = posed_context("integrated unoptimised");
  for (gint in_flight = 1; in_flight <= 3; in_flight += 2) {
    g_autofree gchar *elements = g_strdup_printf("clanomaly frames-in-flight=%d", in_flight);
    g_autoptr(GstElement) pipeline = scenario_pipeline(elements, FALSE);
    const guint polls = layer_repeated_polls();
    gst_element_set_context(pipeline, carrier);
    scenario_set_length(pipeline, 20);
    g_autoptr(Outcome) outcome = outcome_of(pipeline);
    fail_unless(!outcome->error && outcome->frames->len == 20);

    fail_unless(transfers(carrier, "uploads") == 0 && transfers(carrier, "downloads") == 0);
    fail_unless_equals_int(layer_repeated_polls(), polls);
  }
}
GST_END_TEST;

GST_START_TEST(what_a_device_cannot_do_is_named) {
  assert_unusable("no-platform", "clsobel", "No usable OpenCL device", "pocl-opencl-icd");
  assert_unusable("no-compiler", "clsobel", "has no kernel compiler", "pocl-opencl-icd");
  assert_unusable("no-long", "clsobel", "has no 64-bit integers", "pocl-opencl-icd");
  assert_unusable("round-to-zero", "clsobel", "rounds floats towards zero", "pocl-opencl-icd");
  assert_unusable("clover", "clsobel", "Clover, which is older than OpenCL 1.2", "RUSTICL_ENABLE");
  assert_unusable("empty-platform", "clsobel device=none", "\"rusticl\" has no device",
                  "RUSTICL_ENABLE");
  assert_unusable("no-images", "clsobel storage=image", "no CL_R images", "storage=buffer");
  assert_unusable("no-grey-images", "clsobel storage=image", "no CL_R images", "storage=buffer");
  assert_unusable("image=52", "clsobel storage=image", "53x37 but images", "at most 52x52");
  assert_unusable("allocation=2000", "clsobel", "53x37 frame is larger", "smaller frames");
  assert_unusable("allocation=3000", "clthreshold", "needs a buffer of", "smaller frames");
  assert_unusable("gpu local=8", "clminmax", "bytes of local memory", "has 8.");
}
GST_END_TEST;

static gchar *device_of(GstElement *pipeline, const gchar *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  gchar *device = NULL;
  g_object_get(element, "device-name", &device, NULL);
  return device;
}

GST_START_TEST(frames_cross_between_two_devices) {
  static const gchar line[] = "clminmax name=a device=%s ! clsobel name=b device=%s ! queue ! "
                              "clsobel name=c device=%s ! clminmax name=d device=%s";
  g_autofree gchar *one = g_strdup_printf(line, "auto", "auto", "auto", "auto");
  g_autofree gchar *two = g_strdup_printf(line, "twin", "0", "twin", "0");
  layer_pose("");
  const Outcome *expected = usual_outcome(one);

  layer_pose("twin");
  const guint objects = layer_live_objects();
  g_autoptr(GstElement) pipeline = scenario_pipeline(two, FALSE);
  gst_element_set_state(pipeline, GST_STATE_PAUSED);
  for (const gchar *const *name = (const gchar *[]){"a", "b", "c", "d", NULL}; *name; name++) {
    g_autofree gchar *device = device_of(pipeline, *name);
    fail_unless_equals_int(g_str_equal(device, "Twin"), strchr("ac", **name) != NULL);
  }
  assert_outcome(pipeline, expected, two);
  gst_clear_object(&pipeline);
  fail_unless_equals_int(layer_live_objects(), objects);
}
GST_END_TEST;

SUITE("devices", TEST(a_gpu_without_images_and_with_groups_of_128),
      TEST(a_gpu_with_small_images_groups_of_64_and_little_local_memory),
      TEST(a_gpu_with_groups_of_12_behind_an_empty_platform),
      TEST(a_gpu_that_shares_the_hosts_memory), TEST(nvidias_images_with_frames_in_flight),
      TEST(it_works_on_frames_in_place_and_sleeps_while_it_waits),
      TEST(what_a_device_cannot_do_is_named), TEST(frames_cross_between_two_devices))
