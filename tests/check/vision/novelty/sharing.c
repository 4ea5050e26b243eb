/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams share a model's device memory, and give it back, also after a failure. */
#include "layer.h"
#include "support.h"
#include "weights.h"

/* The weights, the bank, the descriptors and the mask. */
#define MODEL_BUFFERS 4

static gdouble score_of(Rig *rig) {
  g_autoptr(Picture) picture = picture_new(32, 32, 8, 100);
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  return number_of(result_of(buffer, 0), "score");
}

static GstElement *teaching_new(const gchar *model) {
  return pipeline_new(
      "videotestsrc pattern=snow num-buffers=5 ! video/x-raw,format=GRAY8,width=32,height=32 "
      "! clnovelty size=16 learn-frames=4 network=%s save-model=%s ! fakesink",
      network_file(), model);
}

GST_START_TEST(a_second_stream_uploads_no_model) {
  const gchar *model = scratch_path("model");
  g_autoptr(GstElement) teaching = teaching_new(model);
  pipeline_run(teaching);

  /* Programs stay in the context, so one stream builds them before the counting. */
  Rig *first = rig_new("clnovelty model=%s", model);
  const gdouble score = score_of(first);
  rig_free(first);
  const guint idle = layer_live_objects();

  first = rig_new("clnovelty model=%s", model);
  fail_unless(score_of(first) == score);
  const guint one = layer_live_objects();
  Rig *second = rig_new("clnovelty model=%s", model);
  fail_unless(score_of(second) == score);
  fail_unless(layer_live_objects() - one <= one - idle - MODEL_BUFFERS);

  rig_free(first);
  fail_unless(score_of(second) == score);
  rig_free(second);
  fail_unless_equals_int(layer_live_objects(), idle);
}
GST_END_TEST

/* Each run reads megabytes of weights, so only some of its commands are made to fail. */
GST_START_TEST(a_failed_command_is_an_error_and_leaks_nothing) {
  g_autoptr(GstElement) teaching = teaching_new(scratch_path("model"));
  pipeline_run(teaching);
  const guint idle = layer_live_objects();
  for (guint index = 0; index < 140; index += 17) {
    layer_plan_fault(LAYER_LATE_FAULT, LAYER_WORKING, index);
    g_autoptr(GstBus) bus = pipeline_run_to_error(teaching);
    if (!layer_heal()) {
      /* On NVIDIA GPUs a whole network is one command. */
      fail_unless(index > 60, "no command %u", index);
      break;
    }
    assert_error(bus, "CL_OUT_OF_RESOURCES", NULL);
    fail_unless_equals_int(layer_live_objects(), idle);
  }
}
GST_END_TEST

SUITE("novelty-sharing", TEST(a_second_stream_uploads_no_model),
      TEST(a_failed_command_is_an_error_and_leaks_nothing))
