/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What applications do to a pipeline while it runs, and after. */
#include "layer.h"
#include "scenarios.h"

static Outcome *plain_outcome(const gchar *elements, gint frames) {
  g_autoptr(GstElement) pipeline = scenario_pipeline(elements, TRUE);
  scenario_set_length(pipeline, frames);
  Outcome *outcome = outcome_of(pipeline);
  fail_if(outcome->error, "%s: %s", elements, outcome->error);
  return outcome;
}

/* Only the scenario with both networks is so slow in each frame that it gets fewer. */
static gint repeats(const Scenario *scenario, gint usual) {
  return usual / (1 + (gint)scenario->stride / 100);
}

static void assert_no_error(GstElement *pipeline, const gchar *what) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autofree gchar *error = pop_error(bus);
  fail_if(error, "%s: %s", what, error);
}

/* `note` runs in a streaming thread, where a failed check of gst-check would jump into the main
 * thread's stack. So it uses GLib's assertions. */
static void watch_frames(GstElement *pipeline, const gchar *sink, GCallback note, gpointer data) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), sink);
  g_signal_connect(element, "handoff", note, data);
}

GST_START_TEST(every_element_has_a_scenario) {
  assert_every_element_has_a_scenario();
}
GST_END_TEST;

/* It comes first, so that the eight also race to load the driver. */
GST_START_TEST(eight_pipelines_start_at_once) {
  GstElement *pipelines[8];
  GThread *threads[8];
  Outcome *outcomes[8];
  for (gint i = 0; i < 8; i++)
    pipelines[i] = scenario_pipeline(scenario_at(i)->elements, FALSE);
  for (gint i = 0; i < 8; i++)
    threads[i] = g_thread_new(NULL, (GThreadFunc)outcome_of, pipelines[i]);
  for (gint i = 0; i < 8; i++) {
    outcomes[i] = g_thread_join(threads[i]);
    gst_object_unref(pipelines[i]);
  }
  fail_unless_equals_int(layer_live_objects(), 0);

  for (gint i = 0; i < 8; i++) {
    g_autoptr(Outcome) together = outcomes[i];
    const Outcome *alone = usual_outcome(scenario_at(i)->elements);
    fail_if(together->error, "%s", together->error);
    assert_no_wrong_frame(together, alone, scenario_at(i)->elements);
  }
}
GST_END_TEST;

GST_START_TEST(a_thousand_state_cycles_leave_nothing_behind) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  FOR_EACH_SCENARIO (scenario) {
    const Outcome *expected = usual_outcome(scenario->elements);
    g_autoptr(GstElement) pipeline = scenario_pipeline(scenario->elements, TRUE);
    const guint objects = layer_live_objects();
    scenario_set_length(pipeline, -1);
    for (guint i = 0; i < MAX(32 / scenario->stride, 2); i++) {
      gst_element_set_state(pipeline, i % 3 ? GST_STATE_PLAYING : GST_STATE_PAUSED);
      if (i % 4 == 0)
        gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
      g_usleep(g_rand_int_range(random, 0, 2000));
      assert_no_error(pipeline, scenario->elements);
      gst_element_set_state(pipeline, i % 5 ? GST_STATE_READY : GST_STATE_NULL);
      /* A stock capsfilter that is stopped while it negotiates makes its source post an error. */
      g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
      gst_bus_set_flushing(bus, TRUE);
      gst_bus_set_flushing(bus, FALSE);
      fail_unless_equals_int(layer_live_objects(), objects);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    scenario_set_length(pipeline, SCENARIO_FRAMES);
    assert_outcome(pipeline, expected, scenario->elements);
  }
}
GST_END_TEST;

GST_START_TEST(caps_that_meet_a_flush_are_no_error) {
  g_autoptr(Rig) rig = rig_new("clminmax");
  g_autoptr(Picture) in = picture_new(9, 4, 8, 77);
  g_autoptr(Picture) before = picture_new(5, 5, 8, 0);
  g_autoptr(GstCaps) caps = picture_caps(in);
  gst_buffer_unref(rig_process(rig, before));
  gst_pad_push_event(rig->element->srcpads->data, gst_event_new_flush_start());
  fail_unless(gst_pad_send_event(rig->element->sinkpads->data, gst_event_new_caps(caps)));
  rig_flush(rig);
  g_autoptr(GstBuffer) out = rig_process(rig, in);
  assert_number(result_of(out, 0), "max", 77);
}
GST_END_TEST;

#define SEEK_RANGE 12

typedef struct {
  const Outcome *expected;
  gboolean remembers; /* a result depends on the frames before it */
  gint judged;        /* atomic */
} Judge;

static void judge_by_number(GstElement *sink, GstBuffer *buffer, GstPad *pad, Judge *judge) {
  const guint64 number = gst_util_uint64_scale_round(GST_BUFFER_PTS(buffer), 30, GST_SECOND);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_autofree gchar *frame = describe_frame(buffer, caps);
  const gchar *expected = number < SEEK_RANGE ? judge->expected->frames->pdata[number] : "learning";
  if (!judge->remembers && !strstr(frame, "learning") && !strstr(expected, "learning") &&
      !is_same_frame(frame, expected))
    g_error("got\n%s\nexpected\n%s", frame, expected);
  g_atomic_int_inc(&judge->judged);
}

static void wait_for_frames(GstElement *pipeline, gint *counter, gint more) {
  const gint goal = g_atomic_int_get(counter) + more;
  while (g_atomic_int_get(counter) < goal) {
    assert_no_error(pipeline, "while playing");
    g_usleep(100);
  }
}

GST_START_TEST(after_a_seek_a_frame_has_the_result_that_it_had_before) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  FOR_EACH_SCENARIO (scenario) {
    g_autoptr(Outcome) expected = plain_outcome(scenario->elements, SEEK_RANGE);
    g_autoptr(GstElement) pipeline = scenario_pipeline(scenario->elements, TRUE);
    Judge judge = {expected, scenario->remembers};
    scenario_set_length(pipeline, -1);
    watch_frames(pipeline, "end", G_CALLBACK(judge_by_number), &judge);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (gint i = 0; i < repeats(scenario, 30); i++) {
      wait_for_frames(pipeline, &judge.judged, i % 3 ? 0 : 3);
      const gint frame = g_rand_int_range(random, 0, SEEK_RANGE / 2);
      fail_unless(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                          gst_util_uint64_scale_ceil(frame, GST_SECOND, 30)));
    }
    wait_for_frames(pipeline, &judge.judged, 3);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST;

static const gchar *const modes[] = {SCENARIO_CAPS, "video/x-raw,format=GRAY8,width=1,height=1",
                                     "video/x-raw,format=GRAY8,width=130,height=40",
                                     "video/x-raw,format=I420,width=130,height=40",
                                     (SCENARIO_CAPS ",framerate=7/1")};

static void set_mode(GstElement *pipeline, guint mode) {
  g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(pipeline), "mode");
  gst_util_set_object_arg(G_OBJECT(filter), "caps", modes[mode]);
}

static GstPadProbeReturn change_mode(GstPad *pad, GstPadProbeInfo *info, gpointer frames) {
  const gint frame = ++*(gint *)frames;
  set_mode(GST_ELEMENT_PARENT(GST_PAD_PARENT(pad)), frame / 2 * 3 % G_N_ELEMENTS(modes));
  return GST_PAD_PROBE_OK;
}

/* Frames of several sizes are in the queues at once. The picture stands still. */
GST_START_TEST(caps_change_and_change_back) {
  static const gchar line[] =
      "videotestsrc pattern=smpte75 num-buffers=%d ! capsfilter name=mode ! clminmax name=a ! "
      "queue ! clanomaly name=b output=input ! clsobel ! queue ! clthreshold name=c high=9 ! "
      "fakesink name=end signal-handoffs=true";
  g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
  for (guint i = 0; i < G_N_ELEMENTS(modes); i++) {
    g_autoptr(GstElement) plain = pipeline_new(line, 1);
    set_mode(plain, i);
    g_ptr_array_add(expected, outcome_of(plain));
  }

  const guint objects = layer_live_objects();
  g_autoptr(GstElement) pipeline = pipeline_new(line, 60);
  g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(pipeline), "mode");
  gint frames = 0;
  set_mode(pipeline, 0);
  gst_pad_add_probe(filter->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, change_mode, &frames, NULL);
  g_autoptr(Outcome) actual = outcome_of(pipeline);
  fail_if(actual->error, "%s", actual->error);
  fail_unless_equals_int(actual->frames->len, 60);
  for (guint i = 0; i < 60; i++) {
    const Outcome *alone = expected->pdata[i / 2 * 3 % G_N_ELEMENTS(modes)];
    assert_same_frame(actual->frames->pdata[i], alone->frames->pdata[0], "after new caps");
  }
  fail_unless_equals_int(layer_live_objects(), objects);
}
GST_END_TEST;

/* Takes a value that is valid whatever the other properties are. */
static void set_at_random(GObject *element, GParamSpec *pspec, GRand *random) {
  const gchar *name = pspec->name;
  const gint small = g_rand_int_range(random, 0, 5);
  if (!(pspec->flags & GST_PARAM_MUTABLE_PLAYING) ||
      g_strv_contains(
          (const gchar *[]){"detect", "max-area", "low", "learn-frames", "forward", NULL}, name))
    return;
  if (g_str_equal(name, "size") && g_str_equal(G_OBJECT_TYPE_NAME(element), "GstClSobel"))
    g_object_set(element, name, 3 + small % 3 * 2, NULL);
  else if (g_str_equal(name, "roi") || g_str_equal(name, "label"))
    g_object_set(element, name, small % 2 ? "0,0,50,36" : NULL, NULL);
  else if (g_str_equal(name, "channel")) /* the frames may be grey */
    gst_util_set_object_arg(G_OBJECT(element), name, small % 2 ? "luma" : "auto");
  else if (G_IS_PARAM_SPEC_INT(pspec))
    g_object_set(element, name, G_PARAM_SPEC_INT(pspec)->minimum + small, NULL);
  else if (G_IS_PARAM_SPEC_DOUBLE(pspec))
    g_object_set(element, name,
                 MIN(MAX(G_PARAM_SPEC_DOUBLE(pspec)->minimum, 0) + small / 4.0,
                     G_PARAM_SPEC_DOUBLE(pspec)->maximum),
                 NULL);
  else if (G_IS_PARAM_SPEC_ENUM(pspec))
    g_object_set(element, name, small % G_PARAM_SPEC_ENUM(pspec)->enum_class->n_values, NULL);
  else if (G_IS_PARAM_SPEC_BOOLEAN(pspec))
    g_object_set(element, name, small % 2, NULL);
}

typedef struct {
  guint results;
  gint frames; /* atomic */
} Tally;

static void tally_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Tally *tally) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_autofree gchar *frame = describe_frame(buffer, caps);
  const guint64 number = g_atomic_int_add(&tally->frames, 1);
  g_assert_nonnull(frame);
  g_assert_cmpuint(GST_BUFFER_OFFSET(buffer), ==, number);
  if (GST_BUFFER_OFFSET(buffer) == 0)
    tally->results = count_results(buffer);
  if (count_results(buffer) != tally->results)
    g_error("expected %u results in %s", tally->results, frame);
}

GST_START_TEST(properties_change_from_another_thread) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  FOR_EACH_SCENARIO (scenario) {
    g_autoptr(GstElement) pipeline = scenario_pipeline(scenario->elements, TRUE);
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "a");
    guint count = 0;
    g_autofree GParamSpec **all =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    Tally tally = {0};
    scenario_set_length(pipeline, -1);
    watch_frames(pipeline, "end", G_CALLBACK(tally_frame), &tally);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    wait_for_frames(pipeline, &tally.frames, 1);

    for (gint i = 1;
         g_atomic_int_get(&tally.frames) < repeats(scenario, 100) || i < repeats(scenario, 1000);
         i++) {
      GParamSpec *pspec = all[g_rand_int_range(random, 0, (gint)count)];
      g_auto(GValue) value = G_VALUE_INIT;
      set_at_random(G_OBJECT(element), pspec, random);
      g_object_get_property(G_OBJECT(element), pspec->name, &value);
      if (i % 200 == 0 && strstr(scenario->elements, "learn-frames"))
        g_signal_emit_by_name(element, "learn");
      if (i % 10 == 0)
        g_usleep(100);
      assert_no_error(pipeline, scenario->elements);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST;

GST_START_TEST(the_reference_pad_comes_and_goes_while_playing) {
  g_autoptr(GstElement) pipeline = pipeline_new(
      NOISE " is-live=true ! " SCENARIO_CAPS ",framerate=1000/1 ! tee name=t allow-not-linked=true "
            "! clabsdiff name=a ! fakesink name=end signal-handoffs=true");
  g_autoptr(GstElement) tee = gst_bin_get_by_name(GST_BIN(pipeline), "t");
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "a");
  Tally tally = {0};
  watch_frames(pipeline, "end", G_CALLBACK(tally_frame), &tally);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (gint i = 0; i < 50; i++) {
    wait_for_frames(pipeline, &tally.frames, 2);
    g_autoptr(GstPad) from = gst_element_request_pad_simple(tee, "src_%u");
    g_autoptr(GstPad) to = gst_element_request_pad_simple(element, "reference");
    GST_PAD_STREAM_LOCK(tee->sinkpads->data);
    fail_unless_equals_int(gst_pad_link(from, to), GST_PAD_LINK_OK);
    GST_PAD_STREAM_UNLOCK(tee->sinkpads->data);
    wait_for_frames(pipeline, &tally.frames, 2 + i % 3);
    gst_element_release_request_pad(tee, from);
    gst_element_release_request_pad(element, to);
  }
  wait_for_frames(pipeline, &tally.frames, 2);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST;

GST_START_TEST(a_buffer_outlives_its_pipeline_and_context) {
  const Outcome *expected = usual_outcome("clsobel");
  const guint objects = layer_live_objects();
  GstElement *pipeline = gst_parse_launch(
      NOISE " num-buffers=3 ! " SCENARIO_CAPS " ! clsobel ! appsink name=end", NULL);
  g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
  gst_object_unref(pipeline);

  g_autoptr(GstCaps) caps = gst_caps_from_string(SCENARIO_CAPS);
  for (guint i = 0; i < SCENARIO_FRAMES; i++) {
    g_autofree gchar *frame = describe_frame(buffers->pdata[i], caps);
    assert_same_frame(frame, expected->frames->pdata[i], "kept");
  }
  fail_unless(layer_live_objects() > objects);
  g_ptr_array_set_size(buffers, 0);
  fail_unless_equals_int(layer_live_objects(), objects);
}
GST_END_TEST;

static void scribble(GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer data) {
  g_autoptr(GstBuffer) own = gst_buffer_copy(buffer);
  g_assert_cmpuint(gst_buffer_memset(own, 0, 0xFF, 100), ==, 100);
}

GST_START_TEST(two_branches_map_a_frame_while_one_writes_and_one_inspects_it) {
  g_autoptr(Outcome) expected = plain_outcome("clsobel", SEEK_RANGE);
  g_autoptr(GstElement) pipeline =
      scenario_pipeline("clsobel ! tee name=t ! queue ! fakesink name=other signal-handoffs=true "
                        "t. ! queue ! fakesink name=writer signal-handoffs=true "
                        "t. ! queue ! clsobel ! fakesink t. ! queue",
                        TRUE);
  Judge judge = {expected};
  scenario_set_length(pipeline, SEEK_RANGE);
  watch_frames(pipeline, "end", G_CALLBACK(judge_by_number), &judge);
  watch_frames(pipeline, "other", G_CALLBACK(judge_by_number), &judge);
  watch_frames(pipeline, "writer", G_CALLBACK(scribble), NULL);
  for (gint run = 0; run < 30; run++)
    pipeline_run(pipeline);
  fail_unless_equals_int(judge.judged, 30 * 2 * SEEK_RANGE);
}
GST_END_TEST;

static void scale_threshold(GstElement *element) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), "threshold", g_value_init(&value, G_TYPE_DOUBLE));
  g_value_set_double(&value, g_value_get_double(&value) * 0.7);
  g_object_set_property(G_OBJECT(element), "threshold", &value);
}

/* Some drivers compile a kernel only when it is first launched, so kernels count as builds. */
GST_START_TEST(frames_and_thresholds_build_nothing_and_soon_allocate_nothing) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  FOR_EACH_SCENARIO (scenario) {
    if (scenario->has_threads)
      continue;
    g_autoptr(Rig) rig = rig_new("%s", scenario->elements);
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(rig->bin), "a");
    gst_harness_set_src_caps_str(rig->harness, SCENARIO_CAPS ",framerate=0/1");
    const guint builds = layer_builds();
    guint allocations = 0;
    for (gint i = 0; i < 10; i++) {
      if (i == 4)
        allocations = layer_allocations();
      if (i > 4 && g_object_class_find_property(G_OBJECT_GET_CLASS(element), "threshold"))
        scale_threshold(element);
      g_autoptr(Picture) in = picture_noise(random, 53, 37, 8, 0, 255);
      g_autoptr(Picture) out = rig_filter(rig, in);
      fail_unless(layer_builds() == builds, "%s builds in frame %d", scenario->elements, i);
    }
    fail_unless(layer_allocations() == allocations, "%s allocates", scenario->elements);
  }
}
GST_END_TEST;

SUITE("life", TEST(every_element_has_a_scenario), TEST(eight_pipelines_start_at_once),
      TEST(a_thousand_state_cycles_leave_nothing_behind), TEST(caps_that_meet_a_flush_are_no_error),
      TEST(after_a_seek_a_frame_has_the_result_that_it_had_before),
      TEST(caps_change_and_change_back), TEST(properties_change_from_another_thread),
      TEST(the_reference_pad_comes_and_goes_while_playing),
      TEST(a_buffer_outlives_its_pipeline_and_context),
      TEST(two_branches_map_a_frame_while_one_writes_and_one_inspects_it),
      TEST(frames_and_thresholds_build_nothing_and_soon_allocate_nothing))
