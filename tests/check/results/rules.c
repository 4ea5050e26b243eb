/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "judged.h"

#define FIND "clthreshold name=it high=200 output=input"

#define TWO_SPOTS "region of 6x5 pixels, at 43,32, and 1 more"

/* Two bright spots on 100: one of 6 by 5 pixels and one of 3 by 2. */
static Picture *two_spots(void) {
  Picture *picture = picture_new(64, 48, 8, 100);
  picture_fill(picture, 40, 30, 6, 5, 250);
  picture_fill(picture, 10, 4, 3, 2, 220);
  return picture;
}

GST_START_TEST(rules_decide_the_verdict) {
  const gchar *cases[][2] = {
      {"", "fail | it: " TWO_SPOTS},
      {"count=2", "pass"},
      {"count=0..", "pass"},
      {"count=3", "fail | it: count is 2, expected 3"},
      {"count=..1", "fail | it: count is 2, expected ..1"},
      {"count=2,area=6..30", "pass"},
      {" count=2 ,\tarea=7..30\r\n", "fail | it: area is 6, expected 7..30, at 11,5"},
      {"count=2 area=7..29", "fail | it: area is 30, expected 7..29, at 43,32"},
      {"count = 2 area=7 .. 30", "fail | it: area is 6, expected 7..30, at 11,5"},
      {"count=2\u00a0area=6.. cx= ..42.500 # as drawn", "pass"},
      {"\u201ccount=2 cx=\u22121.. 50\u201d", "pass"},
      {"area=6..30", "fail | it: " TWO_SPOTS},
      {"count=2 flagged_pixels=36 flagged-pixels=036", "pass"},
      {"count=2 cx=-1.5..42.5", "pass"},
      {"count=1 cx=..42.4",
       "fail | it: count is 2, expected 1 | it: cx is 42.5, expected ..42.4, at 43,32"},
      {"count=2 width=64 detection.width=3..6", "pass"},
      {"count=2 detection.height=3..", "fail | it: height is 2, expected 3.., at 11,5"},
  };
  g_autoptr(Picture) picture = two_spots();
  g_autoptr(Rig) rig = rig_new(FIND);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_object_set(rig->element, "expect", cases[i][0], NULL);
    assert_judged(rig, picture, cases[i][1]);
  }
  fail_unless_equals_int(take_warnings(rig->bus, ""), 0);
}
GST_END_TEST

GST_START_TEST(an_empty_frame_fails_where_something_is_wanted) {
  g_autoptr(Picture) empty = picture_new(64, 48, 8, 100);
  g_autoptr(Rig) rig = rig_new(FIND " expect=count=1..");
  assert_judged(rig, empty, "fail | it: count is 0, expected 1..");
  rig_set(rig, "expect=count=0..1,area=5..");
  assert_judged(rig, empty, "pass");
}
GST_END_TEST

GST_START_TEST(a_missing_field_breaks_its_rule) {
  g_autoptr(Picture) picture = two_spots();
  g_autoptr(Rig) rig = rig_new("clabsdiff name=it expect=shift-x=..3");
  assert_judged(rig, picture, "unknown | it: still learning");
  assert_judged(rig, picture, "fail | it: shift-x is missing, expected ..3");
}
GST_END_TEST

GST_START_TEST(a_value_is_not_rounded_into_its_limits) {
  g_autoptr(Picture) picture = picture_new(64, 48, 8, 100);
  PIXEL(picture, 10, 0) = PIXEL(picture, 11, 0) = PIXEL(picture, 10, 1) = 250;
  g_autoptr(Rig) rig = rig_new(FIND " expect=count=1,cx=..10.3333");
  assert_judged(rig, picture, "fail | it: cx is 10.33333*, expected ..10.3333, at 10,0");
  rig_set(rig, "expect=count=1,cx=..10");
  assert_judged(rig, picture, "fail | it: cx is 10.3333, expected ..10, at 10,0");
}
GST_END_TEST

GST_START_TEST(unlisted_detections_are_counted_but_cannot_keep_a_rule) {
  g_autoptr(Picture) picture = two_spots();
  g_autoptr(Rig) rig = rig_new(FIND " max-detections=1 expect=count=2");
  assert_judged(rig, picture, "pass");
  rig_set(rig, "expect=count=2,area=20..");
  assert_judged(rig, picture, "unknown | it: area * max-detections.");
  rig_set(rig, "expect=count=2,area=..20");
  assert_judged(rig, picture, "fail | it: area is 30, expected ..20, at 43,32");
}
GST_END_TEST

GST_START_TEST(the_detection_that_broke_a_rule_says_so_in_every_carrier) {
  g_autoptr(Picture) picture = two_spots();
  g_autoptr(Rig) rig = rig_new(FIND " expect=count=2,area=7.. post-messages=true");
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_ELEMENT);
  for (gint i = 0; i < 2; i++) {
    const GstStructure *copies[] = {
        detection_of(result_of(buffer, 0), i), detection_of(gst_message_get_structure(message), i),
        gst_video_region_of_interest_meta_get_param(
            gst_buffer_get_video_region_of_interest_meta_id(buffer, i), "detection")};
    for (gsize j = 0; j < G_N_ELEMENTS(copies); j++)
      fail_unless_equals_int(gst_structure_has_field(copies[j], "broken"), i == 1);
  }
}
GST_END_TEST

GST_START_TEST(a_wrong_rule_is_an_error_at_the_start) {
  const gchar *cases[][2] = {{"size=4", "flagged-pixels"},
                             {"label=4", "area cx cy"},
                             {"=4", "not a number"},
                             {"count", "not a rule"},
                             {"count=", "not a rule"},
                             {"count=..", "not a rule"},
                             {"area=10.000", "without a point"},
                             {"area=10 000", "between thousands"},
                             {"count>=4", "\"count>\""},
                             {"area=1-5", "not a rule"},
                             {"area=1,5..3", "\"5..3\""},
                             {"area=nan", "not a rule"},
                             {"area=1..2..3", "not a rule"},
                             {"area=9..2", "lower limit"},
                             {"area=1...5", "not a rule"},
                             {"area=0...5", "not a rule"},
                             {"count=1;area=2", "not a rule"}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) pipeline =
        pipeline_new("videotestsrc num-buffers=1 ! " FIND " expect=\"%s\" ! fakesink", cases[i][0]);
    g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
    assert_error(bus, "expect", cases[i][1], NULL);
  }
}
GST_END_TEST

GST_START_TEST(a_rule_that_goes_wrong_blinds_with_one_warning) {
  g_autoptr(Picture) picture = two_spots();
  g_autoptr(Rig) rig = rig_new(FIND " expect=count=2");
  for (gint round = 0; round < 2; round++) {
    assert_judged(rig, picture, "pass");
    rig_set(rig, "expect=cuont=2");
    for (gint i = 0; i < 3; i++)
      assert_judged(rig, picture, "unknown | it: expect names \"cuont\"*");
    fail_unless_equals_int(take_warnings(rig->bus, ""), 1);
    rig_set(rig, "expect=count=2");
  }
}
GST_END_TEST

#define REPORT(settings) " ! clreport location=\"\" " settings

GST_START_TEST(an_application_gets_the_verdict_of_the_report) {
  const gchar *cases[][2] = {
      {"identity", "unknown | no element *"},
      {FIND REPORT("allowed=2"), "pass"},
      {FIND REPORT("allowed=1"), "fail | it: " TWO_SPOTS},
      {FIND REPORT("allowed=2") " ! videoconvert ! video/x-raw,format=RGB ! identity", "pass"},
      {FIND REPORT("allowed=2") REPORT(""), "fail | it: " TWO_SPOTS},
      {FIND REPORT("allowed=9") " ! clthreshold name=late high=240",
       "fail | late: region of 6x5 pixels, at 43,32"},
      {FIND " expect=area=7.." REPORT("allowed=2"), "fail | it: area is 6, expected 7.., at 11,5"},
      {FIND " expect=count=2 ! clthreshold high=240" REPORT("allowed=1"), "pass"},
      {FIND " expect=count=2 ! clabsdiff name=late", "unknown | late: still learning"},
      {FIND " ! clabsdiff name=late", "fail | it: " TWO_SPOTS " | late: still learning"},
  };
  g_autoptr(Picture) picture = two_spots();
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Rig) rig = rig_new("%s", cases[i][0]);
    assert_judged(rig, picture, cases[i][1]);
  }
}
GST_END_TEST

GST_START_TEST(an_allowance_forgives_specks_alone) {
  const struct {
    const gchar *elements;
    GstVideoRectangle dark;
    const gchar *judged;
  } cases[] = {
      {"clthreshold low=20", {9, 9, 4, 4}, "pass"},
      {"clthreshold low=20 label=stain",
       {0, 0, 64, 48},
       "fail | *: stain of 64x48 pixels, at 32,24"},
      {"clthreshold low=20", {9, 9, 20, 20}, "fail | *"},
      {"clthreshold low=20", {9, 9, 41, 1}, "fail | *: region of 41x1 pixels, at 29,9"},
      {"clthreshold low=20 roi=9,9,4,4", {9, 9, 4, 4}, "fail | *"},
      {"clthreshold low=20 max-detections=0", {0, 0, 64, 48}, "fail | *: 1 unlisted fault"},
      {"clanomaly", {0, 0, 30, 48}, "fail | *"},
      {"clminmax low=20", {0, 0, 64, 48}, "fail | *: level 3 is under the limit of 20, at 0,0"},
      {"clminmax high=90", {0, 0, 5, 1}, "fail | *: level 100 is over the limit of 90, at 5,0"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    const GstVideoRectangle dark = cases[i].dark;
    g_autoptr(Picture) picture = picture_new(64, 48, 8, 100);
    g_autoptr(Rig) rig = rig_new("%s output=input" REPORT("allowed=5"), cases[i].elements);
    picture_fill(picture, dark.x, dark.y, dark.w, dark.h, 3);
    assert_judged(rig, picture, cases[i].judged);
  }
}
GST_END_TEST

GST_START_TEST(a_limit_above_the_depth_of_the_data_is_blind) {
  const struct {
    const gchar *element;
    gint level;
    const gchar *judged;
  } cases[] = {
      {"clthreshold high=15000", 3000, "unknown | * 12 bits so far* 4095.*"},
      {"clthreshold high=15000 low=100", 3000, "unknown | * 12 bits*"},
      {"clthreshold high=4000 threshold=95", 3000, "unknown | * 12 bits*"},
      {"clthreshold high=2000", 700, "unknown | * 10 bits*"},
      {"clthreshold high=20000", 9000, "unknown | * 14 bits*"},
      {"clthreshold high=15000 bit-depth=12", 3000, "unknown | * 12 bits, *"},
      {"clthreshold high=15000 bit-depth=16", 3000, "pass"},
      {"clthreshold high=15000", 9000, "pass"},
      {"clthreshold high=4094", 3000, "pass"},
      {"clthreshold low=100", 3000, "pass"},
      {"clanomaly output=map detect=false ! clthreshold high=15000", 9000, "pass"},
      {"clthreshold high=2000 output=input ! clfixture size=16x16 ! clthreshold high=15000", 3000,
       "unknown | * 12 bits*"},
      {"clanomaly threshold=5000", 3000, "unknown | * 12 bits*"},
      {"clminmax high=15000", 3000, "unknown | * 12 bits*"},
      {"clminmax expect=mean=20..,max=..15000", 3000, "unknown | * rule on max*"},
      {"clminmax expect=mean=20..15000", 3000, "pass"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Picture) picture = picture_new(64, 48, 16, cases[i].level);
    g_autoptr(Rig) rig = rig_new("%s", cases[i].element);
    assert_judged(rig, picture, cases[i].judged);
  }

  g_autoptr(Picture) picture = picture_new(64, 48, 16, 3000);
  g_autoptr(Rig) rig = rig_new("clminmax name=it expect=max=..15000");
  PIXEL(picture, 63, 47) = 15001;
  assert_judged(rig, picture, "fail | it: max is 15001, expected ..15000");
  PIXEL(picture, 63, 47) = 3000;
  assert_judged(rig, picture, "pass");
}
GST_END_TEST

GST_START_TEST(a_number_out_of_range_is_never_dropped) {
  g_autoptr(GstElement) pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! clanomaly sigma=900 ! fakesink");
  g_autoptr(GstBus) bus = pipeline_run_to_error(pipeline);
  assert_error(bus, "\"sigma\" is \"900\"", "from 0 to 100", NULL);

  g_autoptr(Picture) picture = picture_new(64, 48, 8, 100);
  g_autoptr(Rig) rig = rig_new(FIND);
  assert_judged(rig, picture, "pass");
  g_object_set(rig->element, "low", -1, NULL);
  assert_judged(rig, picture, "unknown | it: \"low\" is \"-1\"* from 0 to 65535.");
  g_object_set(rig->element, "low", 0, NULL);
  assert_judged(rig, picture, "pass");
}
GST_END_TEST

GST_START_TEST(an_allowance_stays_on_its_own_branch) {
  g_autoptr(Picture) picture = two_spots();
  g_autoptr(Rig) detector = rig_new(FIND);
  g_autoptr(Rig) report = rig_new("clreport location=\"\" allowed=2");
  g_autoptr(GstBuffer) shared = rig_process(detector, picture);
  gst_harness_set_src_caps(report->harness, picture_caps(picture));
  g_autoptr(GstBuffer) out = gst_harness_push_and_pull(report->harness, gst_buffer_ref(shared));
  fail_unless_equals_int(gst_cl_buffer_get_verdict(out), GST_CL_VERDICT_PASS);
  fail_unless_equals_int(gst_cl_buffer_get_verdict(shared), GST_CL_VERDICT_FAIL);
}
GST_END_TEST

SUITE("rules", TEST(rules_decide_the_verdict), TEST(an_empty_frame_fails_where_something_is_wanted),
      TEST(a_missing_field_breaks_its_rule), TEST(a_value_is_not_rounded_into_its_limits),
      TEST(unlisted_detections_are_counted_but_cannot_keep_a_rule),
      TEST(the_detection_that_broke_a_rule_says_so_in_every_carrier),
      TEST(a_wrong_rule_is_an_error_at_the_start),
      TEST(a_rule_that_goes_wrong_blinds_with_one_warning),
      TEST(an_application_gets_the_verdict_of_the_report), TEST(an_allowance_forgives_specks_alone),
      TEST(a_limit_above_the_depth_of_the_data_is_blind),
      TEST(a_number_out_of_range_is_never_dropped), TEST(an_allowance_stays_on_its_own_branch))
