/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Behind clweb, a web gives the detections that it gives as one picture. */
#include "judged.h"

#define WIDTH 64
#define ROWS 24
#define OVERLAP 12
#define FIND "clthreshold high=100 output=input"

static gint compare_texts(gconstpointer a, gconstpointer b) {
  return strcmp(*(const gchar *const *)a, *(const gchar *const *)b);
}

/* Sends the web in frames, but for the `lost` one, and ends the stream. Returns what came out. */
static GPtrArray *send_web(const gchar *elements, const Picture *web, gint lost) {
  g_autoptr(Rig) rig = rig_new("clweb name=web overlap=%d ! %s", OVERLAP, elements);
  g_autoptr(Picture) frame = picture_new(WIDTH, ROWS, web->bits, 0);
  gst_harness_set_src_caps(rig->harness, picture_caps(frame));
  for (gint i = 0; i < web->height / ROWS; i++) {
    FOR_EACH_PIXEL (frame, x, y)
      PIXEL(frame, x, y) = PIXEL(web, x, i * ROWS + y);
    g_autoptr(GstBuffer) buffer = picture_to_buffer(frame, 4);
    GST_BUFFER_OFFSET(buffer) = i;
    if (i != lost)
      fail_unless(gst_harness_push(rig->harness, g_steal_pointer(&buffer)) == GST_FLOW_OK);
  }
  gst_harness_push_event(rig->harness, gst_event_new_eos());
  GPtrArray *out = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
  for (GstBuffer *buffer; gst_harness_pull_until_eos(rig->harness, &buffer) && buffer;)
    g_ptr_array_add(out, buffer);
  return out;
}

/* Each detection as "x,row,width,height,area", in the order of those texts. */
static gchar *list_detections(GstBuffer *const *buffers, guint count, const gchar *row) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < count; i++) {
    const GstStructure *result = result_of(buffers[i], count_results(buffers[i]) - 1);
    for (guint j = 0; j < number_of(result, "count"); j++) {
      const GstStructure *found = detection_of(result, j);
      g_ptr_array_add(texts, g_strdup_printf("%g,%g,%g,%g,%g%s", number_of(found, "x"),
                                             number_of(found, row), number_of(found, "width"),
                                             number_of(found, "height"), number_of(found, "area"),
                                             gst_structure_has_field(found, "cut") ? ",cut" : ""));
    }
  }
  g_ptr_array_sort(texts, compare_texts);
  g_ptr_array_add(texts, NULL);
  return g_strjoinv(" ", (gchar **)texts->pdata);
}

static void assert_found(const GPtrArray *out, const gchar *expected) {
  g_autofree gchar *found = list_detections((GstBuffer **)out->pdata, out->len, "web-y");
  fail_unless_equals_string(found, expected);
}

GST_START_TEST(a_defect_at_any_offset_is_reported_once_and_whole) {
  g_autoptr(Rig) whole = rig_new(FIND " min-area=5");
  for (gint top = 0; top < 3 * ROWS - OVERLAP; top++) {
    g_autoptr(Picture) web = picture_new(WIDTH, 3 * ROWS, top % 5 ? 8 : 16, 50);
    picture_fill(web, 2, top, 5, 1, 200);
    picture_fill(web, 10, top, 1, 5, 200);
    picture_fill(web, 50, top, 4, 1, 200); /* too small, unless its mirror image counted */
    picture_fill(web, 14, top, 3, OVERLAP, 200);
    /* A U, and within it a speck of its own. */
    picture_fill(web, 30, top, 13, 10, 200);
    picture_fill(web, 31, top, 11, 9, 50);
    picture_fill(web, 35, top + 4, 3, 3, 200);
    g_autoptr(GstBuffer) buffer = rig_process(whole, web);
    g_autofree gchar *expected = list_detections(&buffer, 1, "y");
    g_autoptr(GPtrArray) out = send_web(
        top % 4 ? FIND " min-area=5" : "queue ! " FIND " min-area=5 frames-in-flight=2", web, -1);
    assert_found(out, expected);
  }
}
GST_END_TEST;

GST_START_TEST(what_one_detector_reports_is_known_to_the_next_in_both_frames) {
  for (gint top = ROWS - OVERLAP - 3; top < 2 * ROWS; top += 2) {
    g_autoptr(Picture) web = picture_new(WIDTH, 3 * ROWS, 8, 50);
    picture_fill(web, 20, top, 4, 5, 130);
    g_autoptr(GPtrArray) out = send_web(
        FIND " min-area=20 ! clanomaly radius=10 threshold=40 skip-known=true output=input", web,
        -1);
    assert_found(out, "");
  }
}
GST_END_TEST;

GST_START_TEST(only_a_defect_in_the_last_rows_adds_a_frame) {
  g_autoptr(Picture) web = picture_new(WIDTH, 2 * ROWS, 8, 50);
  g_autoptr(GPtrArray) clean = send_web(FIND, web, -1);
  fail_unless_equals_int(clean->len, 2);
  picture_fill(web, 7, 2 * ROWS - 4, 3, 3, 200);
  g_autoptr(GPtrArray) out = send_web(FIND, web, -1);
  assert_found(out, "7,44,3,3,9");
  fail_unless_equals_int(out->len, 3);
  fail_unless(gst_cl_buffer_get_verdict(out->pdata[2]) == GST_CL_VERDICT_FAIL);
}
GST_END_TEST;

GST_START_TEST(a_lost_frame_is_no_pass_and_hides_no_defect) {
  g_autoptr(Picture) web = picture_new(WIDTH, 5 * ROWS, 8, 50);
  g_autoptr(GPtrArray) clean = send_web(FIND, web, 2);
  g_auto(GStrv) reasons = gst_cl_buffer_get_reasons(clean->pdata[2]);
  fail_unless(gst_cl_buffer_get_verdict(clean->pdata[2]) == GST_CL_VERDICT_UNKNOWN);
  fail_unless(strstr(reasons[0], "rows 48 to 71"), "%s", reasons[0]);
  fail_unless(gst_cl_buffer_get_verdict(clean->pdata[3]) == GST_CL_VERDICT_PASS);

  picture_fill(web, 1, 2 * ROWS - 2, 3, 6, 200);
  picture_fill(web, 7, 4 * ROWS - 2, 3, 6, 200);
  g_autoptr(GPtrArray) out = send_web(FIND, web, 2);
  assert_found(out, "1,46,3,2,6,cut 7,94,3,6,18");
}
GST_END_TEST;

GST_START_TEST(a_streak_fails_every_frame_that_it_runs_through) {
  g_autoptr(Picture) web = picture_new(WIDTH, 3 * ROWS, 8, 50);
  picture_fill(web, 7, 5, 1, 3 * ROWS, 200);
  g_autoptr(GPtrArray) out = send_web(FIND, web, -1);
  fail_unless_equals_int(out->len, 3);
  for (guint i = 0; i < out->len; i++)
    assert_number(detection_of(result_of(out->pdata[i], 0), 0), "cut", TRUE);
}
GST_END_TEST;

/* Vertical bars are the same in every row. */
GST_START_TEST(every_layout_of_pixels_is_kept) {
  static const gchar *const formats[] = {"I420", "NV12", "YUY2", "RGB", "BGRx", "Y444"};
  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
    g_autoptr(GPtrArray) frames = NULL;
    for (gint plain = 0; plain < 2; plain++) {
      g_autoptr(GstElement) pipeline = pipeline_new(
          "videotestsrc pattern=smpte100 num-buffers=2 ! video/x-raw,format=%s,width=56,height=%d "
          "! %s ! appsink name=end",
          formats[i], plain ? 12 : 8, plain ? "identity" : "clweb overlap=4");
      g_autoptr(GPtrArray) out = pipeline_collect(pipeline);
      for (guint j = 0; plain && j < 2; j++) {
        g_autofree gpointer bytes = NULL;
        gsize size = 0;
        gst_buffer_extract_dup(out->pdata[j], 0, -1, &bytes, &size);
        fail_if(gst_buffer_memcmp(frames->pdata[j], 0, bytes, size), "%s", formats[i]);
      }
      if (!plain)
        frames = g_steal_pointer(&out);
    }
  }
}
GST_END_TEST;

GST_START_TEST(frames_must_hold_the_overlap_and_keep_their_height) {
  g_autoptr(Picture) in = picture_new(WIDTH, ROWS, 8, 50);
  g_autoptr(Rig) low = rig_new("clweb overlap=25");
  assert_refused(low, in, "25 rows", "only 24");
  g_autoptr(Rig) cropped = rig_new("clweb overlap=8 ! videocrop top=2 ! " FIND);
  assert_judged(cropped, in, "unknown | *before clweb.");
}
GST_END_TEST;

SUITE("web", TEST(a_defect_at_any_offset_is_reported_once_and_whole),
      TEST(what_one_detector_reports_is_known_to_the_next_in_both_frames),
      TEST(only_a_defect_in_the_last_rows_adds_a_frame),
      TEST(a_lost_frame_is_no_pass_and_hides_no_defect),
      TEST(a_streak_fails_every_frame_that_it_runs_through), TEST(every_layout_of_pixels_is_kept),
      TEST(frames_must_hold_the_overlap_and_keep_their_height))
