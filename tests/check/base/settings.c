/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings that change while frames flow. */
#include <glib/gstdio.h>

#include "judged.h"

static Picture *flat(gint level) {
  return picture_new(32, 24, 8, level);
}

static void assert_level(Rig *rig, gint level, const gchar *pattern) {
  g_autoptr(Picture) picture = flat(level);
  assert_judged(rig, picture, pattern);
}

static const gchar *save(const gchar *name, Picture *taken) {
  g_autoptr(Picture) picture = taken;
  const gchar *path = scratch_path(name);
  picture_save(picture, path);
  return path;
}

/* `refusal` is part of the error, or NULL if there must be none. */
static void apply(GstElement *element, const gchar *fields, const gchar *refusal) {
  g_autofree gchar *text = g_strconcat("settings, ", fields, NULL);
  g_autoptr(GstStructure) settings = gst_structure_from_string(text, NULL);
  g_autoptr(GError) error = NULL;
  fail_unless_equals_int(gst_cl_element_apply(element, settings, &error), !error);
  fail_unless(refusal ? error && strstr(error->message, refusal) : !error, "%s: %s", fields,
              error ? error->message : "applied");
}

static gint get_int(GstElement *element, const gchar *name) {
  gint value = 0;
  g_object_get(element, name, &value, NULL);
  return value;
}

GST_START_TEST(values_are_typed_or_text) {
  g_autoptr(GstElement) element =
      gst_object_ref_sink(gst_element_factory_make("clthreshold", NULL));
  apply(element,
        "low=(double)3, high=(string)0250, min_area=(guint64)7, polarity=dark, label=5, "
        "roi=\"1,2,3,4\", detect=(string)false",
        NULL);
  g_autofree gchar *roi = NULL;
  g_autofree gchar *label = NULL;
  g_object_get(element, "roi", &roi, "label", &label, NULL);
  fail_unless_equals_string(roi, "1,2,3,4");
  fail_unless_equals_string(label, "5");
  fail_unless_equals_int(get_int(element, "low"), 3);
  fail_unless_equals_int(get_int(element, "high"), 250);
  fail_unless_equals_int(get_int(element, "min-area"), 7);
  fail_unless_equals_int(get_int(element, "detect"), FALSE);

  g_autoptr(GstElement) foreign = gst_object_ref_sink(gst_element_factory_make("identity", NULL));
  apply(foreign, "silent=true", "GstIdentity");
}
GST_END_TEST

GST_START_TEST(one_wrong_setting_refuses_them_all) {
  const gchar *small = save("small.pgm", picture_new(8, 8, 8, 255));
  g_autofree gchar *small_mask = g_strdup_printf("mask=\"%s\"", small);
  const gchar *cases[][2] = {
      {"hihg=3", "no setting \"hihg\""}, {"low=3.5", "\"low\" is \"3.5\""},
      {"low=-1", "from 0 to 65535"},     {"output=picture", "one of: input map"},
      {"expect=\"size=1\"", "size"},     {"device=gpu", "stopped"},
      {"low=251", "low is 251"},         {"mask=missing.png", "missing.png"},
      {"roi=\"0,0,33,24\"", "32x24"},    {small_mask, "32x24"}};
  g_autoptr(Rig) rig = rig_new("clthreshold high=100");
  assert_level(rig, 200, "fail*");
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree gchar *fields = g_strconcat("high=250, ", cases[i][0], NULL);
    apply(rig->element, fields, cases[i][1]);
    fail_unless_equals_int(get_int(rig->element, "high"), 100);
    assert_level(rig, 200, "fail*");
    assert_level(rig, 50, "pass");
  }
  apply(rig->element, "low=150, high=250, device=auto", NULL);
  assert_level(rig, 200, "pass");
  assert_level(rig, 50, "fail*");
}
GST_END_TEST

GST_START_TEST(a_stopped_element_refuses_text_that_it_could_not_read) {
  const gchar *cases[][2] = {{"cllocate", "roi"},         {"clhogdetect", "roi"},
                             {"clhogdetect", "stride"},   {"clhogdetect", "min-size"},
                             {"clhogdetect", "max-size"}, {"clfixture", "size"},
                             {"clminmax", "roi"},         {"clanomaly", "roi"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make(cases[i][0], NULL));
    g_autofree gchar *fields = g_strconcat(cases[i][1], "=nonsense", NULL);
    apply(element, fields, "nonsense");
  }
}
GST_END_TEST

static gint stop_swapping;

static gpointer swap_limits(gpointer element) {
  for (gint i = 0; !g_atomic_int_get(&stop_swapping); i++) {
    g_object_set(element, "low", i % 2 ? 150 : 0, "high", i % 2 ? 250 : 100, NULL);
    g_thread_yield();
  }
  return NULL;
}

/* Half of a change would accept 125, or have no range at all. */
GST_START_TEST(no_frame_sees_half_of_one_call) {
  g_autoptr(Rig) rig = rig_new("clthreshold name=it high=100");
  assert_level(rig, 50, "pass");
  GThread *thread = g_thread_new("swap", swap_limits, rig->element);
  for (gint i = 0; i < 300; i++)
    assert_level(rig, 125, "fail | it: region of *");
  g_atomic_int_set(&stop_swapping, TRUE);
  g_thread_join(thread);

  rig_set(rig, "low=0 high=100");
  assert_level(rig, 50, "pass");
  g_object_freeze_notify(G_OBJECT(rig->element));
  rig_set(rig, "low=150");
  assert_level(rig, 50, "pass");
  rig_set(rig, "high=250");
  g_object_thaw_notify(G_OBJECT(rig->element));
  assert_level(rig, 200, "pass");
}
GST_END_TEST

GST_START_TEST(a_setting_that_goes_wrong_blinds_until_it_is_mended) {
  const gchar *cases[][2] = {
      {"low=150", "low=0"}, {"mask=missing.png", "mask="}, {"roi=0,0,99,9", "roi="}};
  g_autoptr(Rig) rig = rig_new("clthreshold name=it high=100");
  assert_level(rig, 50, "pass");
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    rig_set(rig, "%s", cases[i][0]);
    assert_level(rig, 50, "unknown | it: *");
    assert_level(rig, 50, "unknown | it: *");
    fail_unless_equals_int(take_warnings(rig->bus, ""), 1);
    rig_set(rig, "%s", cases[i][1]);
    assert_level(rig, 50, "pass");
  }
}
GST_END_TEST

GST_START_TEST(new_caps_do_not_make_a_wrong_setting_fatal) {
  g_autoptr(Picture) larger = picture_new(40, 30, 8, 50);
  for (gint in_flight = 1; in_flight <= 4; in_flight += 3) {
    g_autoptr(Rig) rig = rig_new("clthreshold name=it high=100 frames-in-flight=%d", in_flight);
    assert_level(rig, 50, "pass");
    rig_set(rig, "low=150");
    assert_level(rig, 50, "unknown | it: low is 150*");
    assert_judged(rig, larger, "unknown | it: low is 150*");
    assert_level(rig, 50, "unknown | it: low is 150*");
    rig_set(rig, "low=0");
    assert_level(rig, 50, "pass");
  }
}
GST_END_TEST

GST_START_TEST(a_line_that_awaits_its_first_frame_survives_a_wrong_setting) {
  g_autoptr(Rig) rig = rig_new("clthreshold name=it high=100");
  gst_harness_set_src_caps_str(rig->harness,
                               "video/x-raw, format=GRAY8, width=32, height=24, framerate=0/1");
  rig_set(rig, "mask=missing.png");
  assert_level(rig, 50, "unknown | it: Mask*");
  rig_set(rig, "mask=");
  assert_level(rig, 50, "pass");
}
GST_END_TEST

GST_START_TEST(a_filter_that_compared_nothing_lets_nothing_pass_behind_it) {
  g_autoptr(Rig) rig =
      rig_new("clabsdiff name=it learn-frames=2 output=mask detect=false ! clthreshold high=20");
  assert_level(rig, 50, "unknown | it: still learning");
  assert_level(rig, 50, "unknown | it: still learning");
  assert_level(rig, 50, "pass");
  for (gint spell = 0; spell < 2; spell++) {
    assert_level(rig, 200, "fail | clthreshold*: region of *");
    rig_set(rig, "mask=%s", save("empty.png", flat(0)));
    assert_level(rig, 200, "unknown | it: The mask leaves no pixel*");
    fail_unless_equals_int(take_warnings(rig->bus, "no pixel"), 1);
    rig_set(rig, "mask=");
  }
}
GST_END_TEST

GST_START_TEST(a_reference_that_could_not_be_saved_is_known_before_it_is_learned) {
  g_autoptr(Rig) rig = rig_new("clabsdiff name=it learn-frames=2");
  assert_level(rig, 50, "unknown | it: still learning");
  apply(rig->element, "save-reference=no/folder", "cannot be saved");
  g_autofree gchar *in_a_file = g_strdup_printf("save-reference=\"%s/x\"", save("a.pgm", flat(1)));
  apply(rig->element, in_a_file, "Not a directory");
  rig_set(rig, "save-reference=no/folder");
  assert_level(rig, 50, "unknown | it: *cannot be saved*");
  rig_set(rig, "save-reference=%s", scratch_path("late.ref"));
  assert_level(rig, 50, "unknown | it: still learning");
  assert_level(rig, 50, "pass");
  fail_unless(g_file_test(scratch_path("late.ref"), G_FILE_TEST_IS_REGULAR));
}
GST_END_TEST

/* No colour is farther than 155 from this one. */
GST_START_TEST(a_limit_beyond_the_greatest_distance_is_blind) {
  const gchar *cases[][2] = {
      {"clminmax", "high="}, {"clminmax", "expect=max=.."}, {"clanomaly", "threshold="}};
  g_autoptr(Picture) speck = flat(100);
  picture_fill(speck, 9, 9, 1, 1, 255);
  for (gsize i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("videoconvert ! video/x-raw,format=RGBx ! %s color=#646464 %s%d",
                                 cases[i / 2][0], cases[i / 2][1], i % 2 ? 140 : 155);
    assert_judged(rig, speck, i % 2 ? "fail*" : "unknown*");
  }
}
GST_END_TEST

/* An element that stops shuts its source pad first. */
GST_START_TEST(an_event_that_meets_a_stop_is_no_error) {
  g_autoptr(Rig) rig = rig_new("clthreshold high=100");
  g_autoptr(Picture) picture = flat(50);
  assert_judged(rig, picture, "pass");
  g_autoptr(GstPad) source = gst_element_get_static_pad(rig->element, "src");
  g_autoptr(GstEvent) tags = gst_event_new_tag(gst_tag_list_new(GST_TAG_BITRATE, 1, NULL));
  gst_pad_set_active(source, FALSE);
  gst_pad_store_sticky_event(rig->harness->srcpad, tags);
  fail_unless_equals_int(rig_push(rig, picture), GST_FLOW_FLUSHING);
}
GST_END_TEST

GST_START_TEST(a_running_element_refuses_a_preset_that_cannot_work) {
  write_site_presets("[lost]\nhigh=250\nmask=missing.png\n");
  g_autoptr(Rig) rig = rig_new("clthreshold high=100");
  assert_level(rig, 50, "pass");
  ASSERT_WARNING(fail_if(gst_preset_load_preset(GST_PRESET(rig->element), "lost")));
  assert_level(rig, 50, "pass");
  assert_level(rig, 200, "fail*");
}
GST_END_TEST

GST_START_TEST(a_value_set_to_itself_relearns_nothing) {
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=1");
  assert_level(rig, 50, "unknown*");
  fail_unless(gst_preset_save_preset(GST_PRESET(rig->element), "same"));
  fail_unless(gst_preset_load_preset(GST_PRESET(rig->element), "same"));
  assert_level(rig, 200, "fail*");
  g_object_set(rig->element, "reference", NULL, "learn-frames", 1, NULL);
  assert_level(rig, 200, "fail*");
  rig_set(rig, "reference=other.png reference=");
  assert_level(rig, 200, "fail*");
  assert_level(rig, 50, "pass");
}
GST_END_TEST

GST_START_TEST(naming_a_file_again_reads_it_but_a_preset_does_not) {
  const gchar *path = save("good.pgm", flat(50));
  g_autoptr(Rig) rig = rig_new("clabsdiff reference=%s", path);
  assert_level(rig, 50, "pass");
  save("good.pgm", flat(200));
  fail_unless(gst_preset_save_preset(GST_PRESET(rig->element), "same"));
  fail_unless(gst_preset_load_preset(GST_PRESET(rig->element), "same"));
  assert_level(rig, 200, "fail*");
  rig_set(rig, "reference=%s", path);
  assert_level(rig, 200, "pass");
}
GST_END_TEST

static guint count_lines(const gchar *path) {
  g_autofree gchar *text = read_file(path, NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  return g_strv_length(lines) - 1;
}

GST_START_TEST(a_report_that_cannot_move_stays_and_passes_nothing) {
  const gchar *old = scratch_path("old.jsonl");
  const gchar *new = scratch_path("later/new.jsonl");
  g_autoptr(Rig) rig = rig_new("clthreshold high=100 ! clreport name=log location=%s "
                               "! clreport location=\"\" allowed=0",
                               old);
  g_autoptr(GstElement) report = gst_bin_get_by_name(GST_BIN(rig->harness->element), "log");
  g_autofree gchar *move = g_strdup_printf("location=\"%s\"", new);
  apply(report, move, "No such file");
  assert_level(rig, 50, "pass");

  g_object_set(report, "location", new, NULL);
  assert_level(rig, 50, "unknown | log: The report * cannot be written*");
  assert_level(rig, 200, "fail*");
  fail_unless_equals_int(take_warnings(rig->bus, ""), 1);
  g_mkdir(scratch_path("later"), 0700);
  assert_level(rig, 50, "pass");
  fail_unless_equals_int(count_lines(old), 3);
  fail_unless_equals_int(count_lines(new), 1);
}
GST_END_TEST

SUITE("settings", TEST(values_are_typed_or_text), TEST(one_wrong_setting_refuses_them_all),
      TEST(a_stopped_element_refuses_text_that_it_could_not_read),
      TEST(no_frame_sees_half_of_one_call),
      TEST(a_setting_that_goes_wrong_blinds_until_it_is_mended),
      TEST(new_caps_do_not_make_a_wrong_setting_fatal),
      TEST(a_line_that_awaits_its_first_frame_survives_a_wrong_setting),
      TEST(a_filter_that_compared_nothing_lets_nothing_pass_behind_it),
      TEST(a_reference_that_could_not_be_saved_is_known_before_it_is_learned),
      TEST(a_limit_beyond_the_greatest_distance_is_blind),
      TEST(an_event_that_meets_a_stop_is_no_error),
      TEST(a_running_element_refuses_a_preset_that_cannot_work),
      TEST(a_value_set_to_itself_relearns_nothing),
      TEST(naming_a_file_again_reads_it_but_a_preset_does_not),
      TEST(a_report_that_cannot_move_stays_and_passes_nothing))
