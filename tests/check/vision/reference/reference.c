/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that clabsdiff reads and writes. */
#include <signal.h>
#include <sys/resource.h>

#include "parts.h"

static GBytes *contents_of(const gchar *path) {
  gsize size = 0;
  gchar *data = read_file(path, &size);
  return g_bytes_new_take(data, size);
}

/* The greatest difference between a frame of `format` and the file that `encoder` makes of it. */
static gint round_trip(const gchar *format, const gchar *encoder, const gchar *decoder,
                       const gchar *channel) {
  /* jpegenc fills a block that the frame's edge cuts with whatever lies in memory. */
  const gchar *size = g_str_equal(encoder, "jpegenc") ? "width=80,height=48" : "width=70,height=38";
  g_autofree gchar *source = g_strdup_printf("videotestsrc num-buffers=1 pattern=zone-plate kx2=20 "
                                             "ky2=20 ! video/x-raw,format=%s,%s",
                                             format, size);
  const gchar *path = scratch_path("saved");
  g_autoptr(GstElement) saving =
      pipeline_new("%s ! videoconvert ! %s ! filesink location=%s", source, encoder, path);
  pipeline_run(saving);

  g_autofree gchar *lossy = g_strdup_printf("filesrc location=%s ! %s", path, decoder);
  g_autoptr(GstElement) pipeline = pipeline_new(
      "%s ! clabsdiff reference=%s channel=%s output=map ! clminmax ! appsink name=end",
      decoder ? lossy : source, path, channel);
  g_autoptr(GPtrArray) buffers = pipeline_collect(pipeline);
  fail_unless_equals_string(gst_structure_get_string(result_of(buffers->pdata[0], 0), "status"),
                            "ok");
  return (gint)number_of(result_of(buffers->pdata[0], 1), "max");
}

GST_START_TEST(a_saved_frame_does_not_differ_from_itself) {
  static const gchar *const cases[][3] = {
      {"GRAY8", "pngenc"},
      {"GRAY16_LE", "video/x-raw,format=GRAY16_BE ! pngenc"},
      {"GRAY8", "video/x-raw,format=RGB ! pngenc"},
      {"GRAY8", "video/x-raw,format=RGBA ! pngenc"},
      {"GRAY8", "pnmenc"},
      {"GRAY16_LE", "video/x-raw,format=GRAY16_BE ! pnmenc"},
      {"GRAY8", "pnmenc ascii=true"},
      {"GRAY8", "jpegenc", "jpegdec idct-method=islow"},
      {"I420", "jpegenc", "jpegdec idct-method=islow"},
      {"I420", "video/x-raw,format=GRAY8 ! pngenc", "pngdec"},
      {"I420", "video/x-raw,format=RGB ! pngenc"},
      {"GRAY8", "video/x-raw,format=BGR ! avenc_bmp"},
      {"GRAY8", "avenc_tiff"},
      {"GRAY16_LE", "avenc_tiff"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    if (strstr(cases[i][1], "avenc") &&
        !gst_registry_check_feature_version(gst_registry_get(), "avenc_bmp", 1, 0, 0))
      continue;
    /* videoconvert's RGB is itself up to three levels off. */
    const gint rounding = g_str_equal(cases[i][0], "I420") && !cases[i][2] ? 3 : 0;
    const gint difference = round_trip(cases[i][0], cases[i][1], cases[i][2], "luma");
    fail_unless(difference <= rounding, "%s through %s differs by %d", cases[i][0], cases[i][1],
                difference);
    /* In colour, chroma is rounded on the way to R, G and B and on the way back. */
    const gint in_colour = round_trip(cases[i][0], cases[i][1], cases[i][2], "auto");
    fail_unless(in_colour <= (g_str_equal(cases[i][0], "I420") ? 6 : 0),
                "%s through %s differs by %d in colour", cases[i][0], cases[i][1], in_colour);
  }
}
GST_END_TEST;

GST_START_TEST(a_picture_that_does_not_fit_is_refused) {
  g_autoptr(Picture) good = picture_new(64, 48, 8, 100);
  g_autoptr(Picture) smaller = picture_new(32, 24, 8, 100);
  g_autoptr(Picture) deeper = picture_new(64, 48, 16, 100);
  g_autoptr(Rig) rig = rig_with_reference(good, "");
  assert_result(rig, good, "ok", 0);
  assert_refused(rig, smaller, "good.pgm", "64x48", "32x24");
  assert_refused(rig, deeper, "good.pgm", "has 8 bits", "has 16");

  g_autoptr(Rig) changed = rig_with_reference(good, "");
  assert_result(changed, good, "ok", 0);
  rig_set(changed, "reference=%s", scratch_path("none.png"));
  assert_blind(changed, good, "none.png");
}
GST_END_TEST;

GST_START_TEST(an_unreadable_file_is_refused_at_the_start) {
  static const gchar *const contents[] = {NULL, "", "no picture", "CLINSREF"};
  const gchar *path = scratch_path("unreadable");
  for (guint i = 0; i < G_N_ELEMENTS(contents); i++) {
    if (contents[i])
      write_file(path, contents[i], strlen(contents[i]));
    g_autoptr(GstElement) pipeline =
        pipeline_new("appsrc ! clabsdiff reference=%s ! fakesink", path);
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_PAUSED),
                           GST_STATE_CHANGE_FAILURE);
    assert_error(bus, path, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST;

GST_START_TEST(a_cut_picture_is_refused) {
  static const gchar *const encoders[] = {"pngenc", "pnmenc", "jpegenc"};
  g_autoptr(Picture) in = picture_new(64, 48, 8, 100);
  const gchar *path = scratch_path("cut");
  for (guint i = 0; i < G_N_ELEMENTS(encoders); i++) {
    g_autoptr(GstElement) saving =
        pipeline_new("videotestsrc num-buffers=1 pattern=snow ! video/x-raw,format=GRAY8,width=64,"
                     "height=48 ! %s ! filesink location=%s",
                     encoders[i], path);
    pipeline_run(saving);
    g_autoptr(GBytes) whole = contents_of(path);
    for (gsize tenths = 0; tenths < 10; tenths++) {
      const gsize size = g_bytes_get_size(whole) * tenths / 10;
      g_autofree gchar *bytes = g_strdup_printf("%zu bytes", size);
      write_file(path, g_bytes_get_data(whole, NULL), size);
      g_autoptr(Rig) rig = rig_new("clabsdiff reference=%s", path);
      assert_refused(rig, in, path, bytes);
    }
  }
}
GST_END_TEST;

/* Learns three frames of noise, and returns the rig. */
static Rig *learn(GRand *random, gint bits, const gchar *path) {
  Rig *rig = rig_new("clabsdiff learn-frames=3 sigma=1.5 edge-tolerance=1 save-reference=%s", path);
  for (gint i = 0; i < 3; i++) {
    g_autoptr(Picture) in = picture_noise(random, 37, 11, bits, 100, 1 << (bits - 1));
    assert_result(rig, in, "learning", 0);
  }
  return rig;
}

GST_START_TEST(a_saved_reference_gives_the_same_results) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  const gchar *path = scratch_path("part.ref");
  for (gint bits = 8; bits <= 16; bits += 8) {
    g_autoptr(Rig) learner = learn(random, bits, path);
    g_autoptr(Rig) loader = rig_new("clabsdiff sigma=1.5 edge-tolerance=1 reference=%s", path);
    g_autoptr(Picture) in = picture_noise(random, 37, 11, bits, 0, (1 << bits) - 1);
    g_autoptr(Picture) expected = rig_filter(learner, in);
    g_autoptr(Picture) actual = rig_filter(loader, in);
    assert_same_picture(actual, expected, "loaded");

    g_autoptr(Picture) other = picture_new(38, 11, bits, 0);
    assert_refused(loader, other, "part.ref", "37x11", "38x11");
  }
}
GST_END_TEST;

/* Two frames of 2x1 pixels, 10 200 and 14 200, written out by the manual's description. */
static const guint8 version_1[] = {
    'C', 'L', 'I',  'N',  'S', 'R', 'E', 'F', 1, 0, 0,  0, 2, 0,    0,    0, 1, 0, 0,
    0,   8,   0,    0,    0,   2,   0,   0,   0, 0, 0,  0, 0, 0x28, 0x01, 0, 0, 0, 0,
    0,   0,   0x80, 0x38, 1,   0,   0,   0,   0, 0, 24, 0, 0, 0,    0x90, 1, 0, 0};

static void write_with_digest(const gchar *path, const guint8 *data, gsize size) {
  g_autofree guint8 *file = memcpy(g_malloc(size + 32), data, size);
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, data, (gssize)size);
  g_checksum_get_digest(checksum, file + size, &(gsize){32});
  write_file(path, file, size + 32);
}

GST_START_TEST(version_1_is_read_and_version_2_written) {
  write_with_digest(scratch_path("1.ref"), version_1, sizeof version_1);
  g_autoptr(Rig) loader = rig_new("clabsdiff reference=%s", scratch_path("1.ref"));
  g_autoptr(Picture) in = picture_new(2, 1, 8, 50);
  g_autoptr(Picture) map = rig_filter(loader, in);
  fail_unless_equals_int(PIXEL(map, 0, 0), 50 - (12 + 3 * 2));
  fail_unless_equals_int(PIXEL(map, 1, 0), 150);

  g_autoptr(Rig) saver =
      rig_new("clabsdiff learn-frames=2 save-reference=%s", scratch_path("2.ref"));
  PIXEL(in, 1, 0) = 200;
  for (PIXEL(in, 0, 0) = 10; PIXEL(in, 0, 0) <= 14; PIXEL(in, 0, 0) += 4)
    assert_result(saver, in, "learning", 0);
  g_autofree guint8 *version_2 = g_memdup2(version_1, sizeof version_1);
  version_2[8] = 2;
  write_with_digest(scratch_path("expected.ref"), version_2, sizeof version_1);
  g_autoptr(GBytes) expected = contents_of(scratch_path("expected.ref"));
  g_autoptr(GBytes) written = contents_of(scratch_path("2.ref"));
  fail_unless(g_bytes_equal(written, expected));
}
GST_END_TEST;

GST_START_TEST(a_damaged_reference_is_refused) {
  static const struct {
    gsize at;
    guint8 value;
    const gchar *message;
  } faults[] = {{8, 3, "version 3, but this release reads versions 1 and 2"},
                {12, 3, "cut short: it has 88 bytes, but one of 3x1 has 100"},
                {15, 0x80, "2147483650x1"},
                {20, 12, "12 bits"},
                {24, 0, "0 frames"},
                {53, 2, "pixel 1,0"}};
  const gchar *path = scratch_path("bad.ref");
  g_autoptr(Picture) in = picture_new(2, 1, 8, 50);
  for (guint i = 0; i < G_N_ELEMENTS(faults); i++) {
    g_autofree guint8 *data = g_memdup2(version_1, sizeof version_1);
    data[faults[i].at] = faults[i].value;
    write_with_digest(path, data, sizeof version_1);
    g_autoptr(Rig) rig = rig_new("clabsdiff reference=%s", path);
    assert_refused(rig, in, "bad.ref", faults[i].message);
  }

  write_with_digest(path, version_1, sizeof version_1);
  g_autoptr(GBytes) whole = contents_of(path);
  const gsize size = g_bytes_get_size(whole);
  g_autoptr(Rig) rig = rig_new("clabsdiff reference=%s", path);
  for (gsize i = 1; i < size; i++) {
    g_autofree guint8 *data = g_memdup2(g_bytes_get_data(whole, NULL), size);
    write_file(path, data, i);
    assert_refused(rig, in, "bad.ref", "cut short");
    data[i] ^= 1;
    write_file(path, data, size);
    assert_refused(rig, in, "bad.ref");
  }
}
GST_END_TEST;

GST_START_TEST(a_failed_save_leaves_the_old_file) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  const gchar *path = scratch_path("kept.ref");
  g_autoptr(Rig) rig = learn(random, 8, path);
  g_autoptr(GBytes) before = contents_of(path);
  g_autoptr(Picture) in = picture_new(37, 11, 8, 7);
  g_signal_emit_by_name(rig->element, "learn");
  assert_result(rig, in, "learning", 0);
  assert_result(rig, in, "learning", 0);

  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  fail_if(signal(SIGXFSZ, SIG_IGN) == SIG_ERR);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
  const GstFlowReturn flow = rig_push(rig, in);
  setrlimit(RLIMIT_FSIZE, &usual);
  fail_unless_equals_int(flow, GST_FLOW_ERROR);
  assert_error(rig->bus, "kept.ref", "cannot be saved", NULL);
  g_autoptr(GBytes) after = contents_of(path);
  fail_unless(g_bytes_equal(before, after));
}
GST_END_TEST;

GST_START_TEST(the_learn_signal_replaces_a_file_until_it_is_set_again) {
  g_autoptr(Picture) good = picture_new(20, 10, 8, 100);
  g_autoptr(Picture) other = picture_new(20, 10, 8, 200);
  g_autoptr(Rig) rig = rig_with_reference(good, "learn-frames=2");
  assert_result(rig, other, "ok", 1);
  g_signal_emit_by_name(rig->element, "learn");
  assert_result(rig, other, "learning", 0);
  assert_result(rig, other, "learning", 0);
  rig_set(rig, "roi=0,0,10,10");
  assert_result(rig, other, "ok", 0);
  rig_set(rig, "reference=%s", scratch_path("good.pgm"));
  assert_result(rig, other, "ok", 1);
}
GST_END_TEST;

GST_START_TEST(a_learned_reference_survives_a_new_rate_and_a_new_size) {
  g_autoptr(Picture) good = picture_new(20, 10, 8, 100);
  g_autoptr(Picture) bad = picture_new(20, 10, 8, 200);
  g_autoptr(Picture) larger = picture_new(40, 10, 8, 100);
  g_autoptr(Rig) rig = rig_new("clabsdiff learn-frames=1");
  assert_result(rig, good, "learning", 0);
  g_autoptr(GstCaps) caps = picture_caps(good);
  gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, 25, 1, NULL);
  fail_unless(gst_harness_push_event(rig->harness, gst_event_new_caps(caps)));
  assert_result(rig, bad, "ok", 1);
  assert_blind(rig, larger, "40x10");
  assert_result(rig, bad, "ok", 1);
}
GST_END_TEST;

/* Like a camera, it takes each of three buffers back and writes over it. */
GST_START_TEST(a_pool_of_three_neither_stalls_nor_spoils_the_reference) {
  static const gchar *const elements[] = {"clabsdiff", "clabsdiff learn-frames=4",
                                          "clabsdiff output=input"};
  g_autoptr(Picture) good = picture_new(32, 8, 8, 100);
  for (guint i = 0; i < G_N_ELEMENTS(elements); i++) {
    g_autoptr(Rig) rig = rig_new("%s", elements[i]);
    assert_result(rig, good, "learning", 0);
    guint8 pixels[3][32 * 8];
    for (gint frame = 0; frame < 12; frame++) {
      guint8 *data = memset(pixels[frame % 3], 100, sizeof *pixels);
      data[40] = frame == 11 ? 0 : 100;
      g_autoptr(GstMemory) memory =
          gst_memory_new_wrapped(0, data, sizeof *pixels, 0, sizeof *pixels, NULL, NULL);
      GstBuffer *buffer = gst_buffer_new();
      gst_buffer_append_memory(buffer, gst_memory_ref(memory));
      buffer = gst_harness_push_and_pull(rig->harness, buffer);
      assert_number(result_of(buffer, 0), "flagged-pixels", frame == 11);
      gst_buffer_unref(buffer);
      ASSERT_MINI_OBJECT_REFCOUNT(memory, "the camera's memory", 1);
      memset(data, 0xFF, sizeof *pixels);
    }
  }
}
GST_END_TEST;

SUITE("reference", TEST(a_saved_frame_does_not_differ_from_itself),
      TEST(a_picture_that_does_not_fit_is_refused),
      TEST(an_unreadable_file_is_refused_at_the_start), TEST(a_cut_picture_is_refused),
      TEST(a_saved_reference_gives_the_same_results), TEST(version_1_is_read_and_version_2_written),
      TEST(a_damaged_reference_is_refused), TEST(a_failed_save_leaves_the_old_file),
      TEST(the_learn_signal_replaces_a_file_until_it_is_set_again),
      TEST(a_learned_reference_survives_a_new_rate_and_a_new_size),
      TEST(a_pool_of_three_neither_stalls_nor_spoils_the_reference))
