/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads detections back with GStreamer's own analytics API. */
#include <gst/analytics/analytics.h>

#include "spots.h"

static GstAnalyticsRelationMeta *only_meta(GstBuffer *buffer) {
  fail_unless_equals_int(gst_buffer_get_n_meta(buffer, GST_ANALYTICS_RELATION_META_API_TYPE), 1);
  return gst_buffer_get_analytics_relation_meta(buffer);
}

static gint count_objects(GstBuffer *buffer) {
  GstAnalyticsRelationMeta *meta = only_meta(buffer);
  gpointer state = NULL;
  GstAnalyticsMtd entry;
  gint count = 0;
  while (gst_analytics_relation_meta_iterate(meta, &state, gst_analytics_od_mtd_get_mtd_type(),
                                             &entry))
    count++;
  return count;
}

/* Returns its confidence. */
static gfloat assert_object(GstBuffer *buffer, guint id, const gchar *label,
                            GstVideoRectangle expected) {
  GstAnalyticsODMtd object;
  GstVideoRectangle box;
  gfloat confidence = -1;
  fail_unless(gst_analytics_relation_meta_get_od_mtd(only_meta(buffer), id, &object), "no %u", id);
  gst_analytics_od_mtd_get_location(&object, &box.x, &box.y, &box.w, &box.h, &confidence);
  fail_unless(memcmp(&box, &expected, sizeof box) == 0, "%u is %dx%d at %d,%d", id, box.w, box.h,
              box.x, box.y);
  fail_unless_equals_string(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&object)), label);
  fail_unless(confidence > 0 && confidence <= 1, "the confidence is %g", confidence);
  return confidence;
}

static void assert_spots(GstBuffer *buffer, guint first_id) {
  for (guint i = 0; i < N_SPOTS; i++) {
    const GstStructure *detection = spot_detection(buffer, i);
    assert_number(detection, "id", first_id + i);
    fail_unless(assert_object(buffer, first_id + i, spots[i].label, spots[i].box) ==
                (gfloat)number_of(detection, "confidence"));
  }
}

GST_START_TEST(two_detectors_share_one_meta) {
  const gchar *lines[] = {FIND_BRIGHT " ! " FIND_DARK, FIND_BRIGHT " ! " FIND_DARK " output=mask",
                          FIND_BRIGHT " ! " FIND_DARK " ! clsobel ! clreport location=/dev/null"};
  for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autoptr(Rig) rig = rig_new("%s", lines[i]);
    g_autoptr(GstBuffer) buffer = process_spots(rig, NULL);
    fail_unless_equals_int(count_objects(buffer), N_SPOTS);
    assert_spots(buffer, 0);
  }
}
GST_END_TEST

static void add_foreign_object(GstBuffer *buffer) {
  GstAnalyticsODMtd object;
  gst_analytics_relation_meta_add_od_mtd(gst_buffer_add_analytics_relation_meta(buffer),
                                         g_quark_from_string("car"), 1, 2, 3, 4, 0.5F, &object);
}

GST_START_TEST(another_detectors_objects_stay) {
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " ! " FIND_DARK " output=mask");
  g_autoptr(GstBuffer) buffer = process_spots(rig, add_foreign_object);
  fail_unless_equals_int(count_objects(buffer), N_SPOTS + 1);
  assert_object(buffer, 0, "car", (GstVideoRectangle){1, 2, 3, 4});
  assert_spots(buffer, 1);
}
GST_END_TEST

static void add_foreign_roi(GstBuffer *buffer) {
  gst_buffer_add_video_region_of_interest_meta(buffer, "face", 1, 1, 2, 2)->id = 1;
}

GST_START_TEST(ids_match_the_rois_when_some_are_taken) {
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " ! " FIND_DARK " output=mask");
  g_autoptr(GstBuffer) buffer = process_spots(rig, add_foreign_roi);
  fail_unless_equals_int(count_objects(buffer), N_SPOTS);
  assert_spots(buffer, 2);
}
GST_END_TEST

/* The frames are faulty, clean, filtered and blind in turn, in buffers that the pool reuses. */
GST_START_TEST(only_a_clean_frame_has_an_empty_meta) {
  const gint highs[] = {200, 254, 254, 255};
  g_autoptr(Rig) rig = rig_new("clthreshold high=200");
  for (gint frame = 0; frame < 8; frame++) {
    rig_set(rig, "high=%d detect=%d", highs[frame % 4], frame % 4 != 2);
    g_autoptr(GstBuffer) buffer = process_spots(rig, NULL);
    if (frame % 4 >= 2)
      fail_unless(gst_buffer_get_analytics_relation_meta(buffer) == NULL);
    else
      fail_unless_equals_int(count_objects(buffer), frame % 4 == 0 ? 2 : 0);
  }
}
GST_END_TEST

GST_START_TEST(a_shared_buffer_keeps_its_own_objects) {
  g_autoptr(Rig) first = rig_new(FIND_BRIGHT);
  g_autoptr(Rig) second = rig_new(FIND_DARK);
  g_autoptr(GstBuffer) shared = process_spots(first, NULL);
  gst_harness_set_src_caps(second->harness, gst_pad_get_current_caps(first->harness->sinkpad));
  g_autoptr(GstBuffer) own = gst_harness_push_and_pull(second->harness, gst_buffer_ref(shared));
  assert_spots(own, 0);
  fail_unless_equals_int(count_objects(shared), 2);
}
GST_END_TEST

/* The first detector finds nothing, so the second has to grow a small meta. */
GST_START_TEST(the_meta_stops_at_1024_and_the_result_goes_on) {
  g_autoptr(Rig) rig = rig_new(FIND_DARK " low=0 ! " FIND_BRIGHT " max-detections=2000 ! clsobel");
  g_autoptr(Picture) dots = picture_new(80, 80, 8, 0);
  FOR_EACH_PIXEL (dots, x, y)
    PIXEL(dots, x, y) = x % 2 == 0 && y % 2 == 0 ? 255 : 0;
  g_autoptr(GstBuffer) buffer = rig_process(rig, dots);
  fail_unless_equals_int(array_length(result_of(buffer, 1), "detections"), 1600);
  fail_unless_equals_int(count_objects(buffer), 1024);
  assert_object(buffer, 1023, "hot", (GstVideoRectangle){1023 % 40 * 2, 1023 / 40 * 2, 1, 1});
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 28, 0)
static guint64 track_of(GstBuffer *buffer, guint id) {
  GstAnalyticsTrackingMtd track;
  guint64 number = 0;
  fail_unless(gst_analytics_relation_meta_get_direct_related(
      only_meta(buffer), id, GST_ANALYTICS_REL_TYPE_ANY, gst_analytics_tracking_mtd_get_mtd_type(),
      NULL, &track));
  gst_analytics_tracking_mtd_get_info(&track, &number, NULL, NULL, NULL);
  return number;
}

GST_START_TEST(the_stock_tracker_follows_detections) {
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " ! " FIND_DARK " ! ioutracker");
  g_autoptr(GstBuffer) earlier = process_spots(rig, NULL);
  g_autoptr(GstBuffer) later = process_spots(rig, NULL);
  for (guint id = 0; id < N_SPOTS; id++) {
    fail_unless_equals_uint64(track_of(later, id), track_of(earlier, id));
    fail_if(track_of(later, id) == track_of(later, (id + 1) % N_SPOTS));
  }
}
GST_END_TEST
#define TRACKER_TEST TEST(the_stock_tracker_follows_detections),
#else
#define TRACKER_TEST
#endif

GST_START_TEST(each_object_is_related_to_its_track) {
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " ! cltrack ! " FIND_DARK);
  g_autoptr(GstBuffer) buffer = process_spots(rig, NULL);
  for (guint i = 0; i < N_SPOTS; i++) {
    const GstStructure *detection = spot_detection(buffer, i);
    const guint id = (guint)number_of(detection, "id");
    assert_object(buffer, id, spots[i].label, spots[i].box);
    GstAnalyticsTrackingMtd entry;
    guint64 track = 0;
    if (gst_analytics_relation_meta_get_direct_related(
            only_meta(buffer), id, GST_ANALYTICS_REL_TYPE_RELATE_TO,
            gst_analytics_tracking_mtd_get_mtd_type(), NULL, &entry))
      gst_analytics_tracking_mtd_get_info(&entry, &track, NULL, NULL, NULL);
    fail_unless_equals_uint64(track, i < 2 ? (guint64)number_of(detection, "track") : 0);
  }
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 26, 0)
/* A bar of 40 by 10 pixels that rises to the right by 30 degrees, which is 330 clockwise. */
GST_START_TEST(a_turned_region_is_an_oriented_object) {
  g_autoptr(Picture) bar = picture_new(64, 48, 8, 100);
  FOR_EACH_PIXEL (bar, x, y)
    if (ABS(0.866 * (x - 31.5) - 0.5 * (y - 23.5)) < 20 &&
        ABS(0.5 * (x - 31.5) + 0.866 * (y - 23.5)) < 5)
      PIXEL(bar, x, y) = 250;
  g_autoptr(Rig) rig = rig_new(FIND_BRIGHT " shape=true");
  g_autoptr(GstBuffer) buffer = rig_process(rig, bar);
  GstAnalyticsODMtd object;
  GstVideoRectangle box;
  gfloat turn = 0;
  fail_unless(gst_analytics_relation_meta_get_od_mtd(only_meta(buffer), 0, &object));
  gst_analytics_od_mtd_get_oriented_location(&object, &box.x, &box.y, &box.w, &box.h, &turn, NULL);
  fail_unless(box.x == 12 && box.y == 19 && box.w == 40 && box.h == 10, "%dx%d at %d,%d", box.w,
              box.h, box.x, box.y);
  fail_unless(ABS(turn * 180 / G_PI - 330) < 1, "it is turned by %g", turn);
}
GST_END_TEST
#define ANGLE_TEST TEST(a_turned_region_is_an_oriented_object),
#else
#define ANGLE_TEST
#endif

/* As a stock decoder leaves a frame: with the meta, and an object unless `x` is negative. */
static GstBuffer *process_decoded(Rig *rig, gint x) {
  GstBuffer *buffer = gst_buffer_new_allocate(NULL, (gsize)64 * 48, NULL);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(buffer);
  gst_buffer_memset(buffer, 0, 50, (gsize)64 * 48);
  if (x >= 0) {
    gst_buffer_memset(buffer, 24 * 64 + x + 4, 250, 1);
    gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("cap"), x, 20, 9, 9, 0.75F,
                                           &(GstAnalyticsODMtd){0});
  }
  fail_unless_equals_int(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
  return gst_harness_try_pull(rig->harness);
}

static Rig *decoded_rig(const gchar *elements) {
  Rig *rig = rig_new("%s", elements);
  gst_harness_set_src_caps_str(rig->harness,
                               "video/x-raw,format=GRAY8,width=64,height=48,framerate=25/1");
  return rig;
}

GST_START_TEST(another_plugins_objects_are_tracked) {
  g_autoptr(Rig) rig = decoded_rig("cltrack line=x=30 ! cltrack");
  g_autoptr(GstBuffer) empty = process_decoded(rig, -1);
  assert_number(result_of(empty, 0), "count", 0);
  for (gint x = 10; x < 50; x += 4) {
    g_autoptr(GstBuffer) buffer = process_decoded(rig, x);
    fail_unless_equals_int(count_results(buffer), 1);
    fail_unless_equals_int(count_objects(buffer), 1);
    const GstStructure *cap = detection_of(result_of(buffer, 0), 0);
    fail_unless_equals_string(gst_structure_get_string(cap, "label"), "cap");
    assert_number(cap, "x", x);
    assert_number(cap, "confidence", 0.75);
    assert_number(cap, "track", 1);
  }
}
GST_END_TEST

GST_START_TEST(another_plugins_objects_are_cut_out) {
  for (gint tracked = 0; tracked < 2; tracked++) {
    g_autoptr(Rig) rig =
        decoded_rig(tracked ? "cltrack line=x=30 ! clfixture size=13x13" : "clfixture size=13x13");
    gint parts = 0;
    for (gint x = 8; x < 48; x += 4) {
      g_autoptr(GstBuffer) buffer = process_decoded(rig, x);
      g_autoptr(Picture) part = buffer ? rig_picture(rig, buffer) : NULL;
      fail_unless(!part || (PIXEL(part, 6, 6) == 250 && PIXEL(part, 5, 6) == 50));
      parts += part != NULL;
    }
    fail_unless_equals_int(parts, tracked ? 1 : 10);
  }
}
GST_END_TEST

SUITE("analytics", TEST(another_plugins_objects_are_tracked),
      TEST(another_plugins_objects_are_cut_out),
      TRACKER_TEST ANGLE_TEST TEST(each_object_is_related_to_its_track),
      TEST(two_detectors_share_one_meta), TEST(another_detectors_objects_stay),
      TEST(ids_match_the_rois_when_some_are_taken), TEST(only_a_clean_frame_has_an_empty_meta),
      TEST(a_shared_buffer_keeps_its_own_objects),
      TEST(the_meta_stops_at_1024_and_the_result_goes_on))
