/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams share a model's device memory, and give it back. */
#include "layer.h"
#include "support.h"
#include "weights.h"

/* The weights, the bank, the gists and the mask. */
#define MODEL_BUFFERS 4

static gdouble score_of(Rig *rig) {
  g_autoptr(Picture) picture = picture_new(32, 32, 8, 100);
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  return number_of(result_of(buffer, 0), "score");
}

GST_START_TEST(a_second_stream_uploads_no_model) {
  g_autoptr(GString) network = random_network();
  const gchar *weights = scratch_path("network");
  const gchar *model = scratch_path("model");
  fail_unless(g_file_set_contents(weights, network->str, (gssize)network->len, NULL));
  g_autoptr(GstElement) teaching = pipeline_new(
      "videotestsrc pattern=snow num-buffers=4 ! video/x-raw,format=GRAY8,width=32,height=32 "
      "! clnovelty size=16 learn-frames=4 network=%s save-model=%s ! fakesink",
      weights, model);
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

SUITE("novelty-sharing", TEST(a_second_stream_uploads_no_model))
