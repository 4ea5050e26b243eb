/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support.h"

static const gchar site_presets[] = "[_presets_]\n"
                                    "element-name=GstClThreshold\n"
                                    "version=0.1.0\n"
                                    "[dark]\n"
                                    "low=0\n"
                                    "high=50\n"
                                    "min-area=7\n"
                                    "[bright]\n"
                                    "low=100\n"
                                    "high=200\n"
                                    "[zone]\n"
                                    "roi=1,2,3,4\n"
                                    "label=hot spot\n"
                                    "device=cpu\n";

static GstElement *parse(const gchar *description) {
  g_autoptr(GError) error = NULL;
  write_site_presets(site_presets);
  GstElement *element = gst_parse_launch(description, &error);
  fail_if(error, "%s: %s", description, error ? error->message : "");
  return gst_object_ref_sink(element);
}

static void assert_property(gpointer element, const gchar *name, const gchar *expected) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_auto(GValue) wanted = G_VALUE_INIT;
  GParamSpec *pspec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  fail_unless(pspec != NULL, "%s has no property %s", G_OBJECT_TYPE_NAME(element), name);
  g_object_get_property(element, name, &value);
  g_value_init(&wanted, pspec->value_type);
  fail_unless(!expected || gst_value_deserialize(&wanted, expected));
  g_autofree gchar *text = g_strdup_value_contents(&value);
  fail_unless(g_param_values_cmp(pspec, &value, &wanted) == 0, "%s is %s, expected %s", name, text,
              expected);
}

static void load(gpointer element, const gchar *name) {
  fail_unless(gst_preset_load_preset(element, name), "no preset %s", name);
}

GST_START_TEST(a_launch_line_wins_on_either_side_of_the_preset) {
  const gchar *lines[] = {"clthreshold @preset=dark high=60 min-area=1",
                          "clthreshold high=60 min-area=1 @preset=dark",
                          "clthreshold high=60 @preset=bright @preset=dark min-area=1"};
  for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
    g_autoptr(GstElement) element = parse(lines[i]);
    assert_property(element, "high", "60");
    assert_property(element, "min-area", "1"); /* the default, but asked for */
  }
  g_autoptr(GstElement) plain = parse("clthreshold @preset=dark");
  assert_property(plain, "high", "50");
  assert_property(plain, "min-area", "7");
}
GST_END_TEST

GST_START_TEST(a_later_preset_wins_over_earlier_values) {
  g_autoptr(GstElement) pipeline = parse("clthreshold name=it high=60 ! fakesink");
  g_autoptr(GstElement) launched = gst_bin_get_by_name(GST_BIN(pipeline), "it");
  load(launched, "dark");
  assert_property(launched, "high", "50");

  g_autoptr(GstElement) made = gst_object_ref_sink(gst_element_factory_make("clthreshold", NULL));
  g_object_set(made, "high", 60, NULL);
  load(made, "dark");
  assert_property(made, "high", "50");

  g_autoptr(GstElement) alone = parse("clthreshold high=60");
  load(alone, "dark");
  assert_property(alone, "high", "50");
}
GST_END_TEST

GST_START_TEST(a_preset_sets_only_what_it_names) {
  g_autoptr(GstElement) element = parse("clthreshold name=mine");
  g_object_set(element, "device", "gpu", "storage", 1, "mask", "m.png", "threshold", 3, NULL);
  load(element, "dark");
  assert_property(element, "name", "mine");
  assert_property(element, "device", "gpu");
  assert_property(element, "storage", "image");
  assert_property(element, "mask", "m.png");
  assert_property(element, "threshold", "3");

  load(element, "zone");
  assert_property(element, "device", "cpu");
  assert_property(element, "roi", "1,2,3,4");
  assert_property(element, "label", "hot spot");
}
GST_END_TEST

GST_START_TEST(an_unknown_preset_is_refused) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) element = parse("clthreshold");
  fail_if(gst_preset_load_preset(GST_PRESET(element), "nothing"));
  fail_if(gst_parse_launch_full("clthreshold @preset=nothing ! fakesink", NULL,
                                GST_PARSE_FLAG_FATAL_ERRORS, &error));
  fail_unless(strstr(error->message, "nothing") != NULL, "%s", error->message);
}
GST_END_TEST

GST_START_TEST(a_saved_preset_returns_as_it_was) {
  const gchar *label = "Riß \"A\", C:\\new";
  g_autoptr(GstElement) saved = parse("clthreshold name=first device=gpu storage=image");
  g_object_set(saved, "roi", "1,2,3,4", "label", label, "low", 9, NULL);
  fail_unless(gst_preset_save_preset(GST_PRESET(saved), "mine"));

  g_autoptr(GstElement) loaded = parse("clthreshold name=second");
  g_object_set(loaded, "mask", "other-product.png", NULL);
  load(loaded, "mine");
  fail_unless(gst_preset_delete_preset(GST_PRESET(saved), "mine"));
  assert_property(loaded, "roi", "1,2,3,4");
  assert_property(loaded, "label", label);
  assert_property(loaded, "low", "9");
  assert_property(loaded, "mask", NULL);
  assert_property(loaded, "name", "second");
  assert_property(loaded, "device", "auto");
  assert_property(loaded, "storage", "auto");
}
GST_END_TEST

GST_START_TEST(a_file_is_read_as_editors_save_it) {
  const gchar *files[] = {"[a]\nmin-area=7", "[_presets_]\n[a]\nmin_area=7\n",
                          "\xEF\xBB\xBF[a]\r\n\r\n# small ones are dust\r\n  min-area = 7 \r\n"};
  for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autoptr(GstElement) element = parse("clthreshold");
    write_site_presets(files[i]);
    load(element, "a");
    assert_property(element, "min-area", "7");
  }
}
GST_END_TEST

GST_START_TEST(a_value_is_read_as_people_write_it) {
  const gchar *cases[][3] = {
      {"high", "\"200\"", "200"},
      {"high", "200\u00a0 # the lamp", "200"},
      {"polarity", "'Dark' ; pits", "dark"},
      {"label", "\"deep pit\" # or a hole", "deep pit"},
      {"label", "'pit'", "pit"},
      {"label", "pit #2", "pit #2"},
      {"color", "#ff8000 # orange", "#ff8000"},
      {"mask", "masks\\new.png", "masks\\new.png"},
      {"expect", "\"count=4 area=1..9\"", "count=4 area=1..9"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GstElement) element = parse("clthreshold");
    g_autoptr(GstElement) expected = parse("clthreshold");
    g_autofree gchar *text = g_strdup_printf("[a]\n%s=%s", cases[i][0], cases[i][1]);
    g_auto(GValue) loaded = G_VALUE_INIT;
    g_auto(GValue) set = G_VALUE_INIT;
    write_site_presets(text);
    load(element, "a");
    gst_util_set_object_arg(G_OBJECT(expected), cases[i][0], cases[i][2]);
    g_object_get_property(G_OBJECT(element), cases[i][0], &loaded);
    g_object_get_property(G_OBJECT(expected), cases[i][0], &set);
    fail_unless(gst_value_compare(&loaded, &set) == GST_VALUE_EQUAL, "%s", text);
  }
}
GST_END_TEST

GST_START_TEST(a_leading_zero_does_not_make_a_number_octal) {
  const gchar *cases[][2] = {{"025", "25"}, {"+0089", "89"}, {"00", "0"}, {"0x10", "16"}};
  g_autoptr(GstElement) element = parse("clthreshold");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree gchar *text = g_strconcat("[a]\nthreshold=", cases[i][0], NULL);
    write_site_presets(text);
    load(element, "a");
    assert_property(element, "threshold", cases[i][1]);
  }
}
GST_END_TEST

static void keep_warning(const gchar *domain, GLogLevelFlags level, const gchar *text,
                         gpointer warnings) {
  g_string_append(warnings, text);
}

GST_START_TEST(a_faulty_preset_changes_nothing_and_says_why) {
  const gchar *faults[][2] = {
      {"hihg=9", "no setting \"hihg\""},
      {"device-name=a", "no setting \"device-name\""},
      {"high=1oo", "\"high\" is \"1oo\""},
      {"high=100000", "\"high\" is \"100000\""},
      {"high=1,5", "\"high\" is \"1,5\""},
      {"high=10.000", "no point, comma or space"},
      {"high=", "\"high\" is \"\""},
      {"output=picture", "\"output\" is \"picture\""},
      {"high: 9", "high: 9"},
  };
  g_autoptr(GstElement) element = parse("clthreshold");
  for (guint i = 0; i < G_N_ELEMENTS(faults); i++) {
    g_autofree gchar *text = g_strconcat("[a]\nmin-area=7\n", faults[i][0], NULL);
    const gchar *path = write_site_presets(text);
    g_autoptr(GString) warning = g_string_new(NULL);
    const guint handler = g_log_set_handler(NULL, G_LOG_LEVEL_WARNING, keep_warning, warning);
    const gboolean loaded = gst_preset_load_preset(GST_PRESET(element), "a");
    g_log_remove_handler(NULL, handler);
    fail_if(loaded, "%s is accepted", faults[i][0]);
    fail_unless(strstr(warning->str, path) && strstr(warning->str, faults[i][1]), "%s",
                warning->str);
    assert_property(element, "min-area", "1");
  }
}
GST_END_TEST

static void assert_names(GstPreset *preset, const gchar *expected) {
  g_auto(GStrv) names = gst_preset_get_preset_names(preset);
  g_autofree gchar *text = g_strjoinv(" ", names);
  fail_unless_equals_string(text, expected);
}

GST_START_TEST(a_users_presets_hide_only_those_of_the_same_name) {
  g_autoptr(GstElement) element = parse("clthreshold");
  GstPreset *preset = GST_PRESET(element);
  g_autofree gchar *comment = NULL;
  fail_if(gst_preset_delete_preset(preset, "dark"));
  fail_if(gst_preset_save_preset(preset, "[a]"));

  g_object_set(element, "high", 77, NULL);
  fail_unless(gst_preset_save_preset(preset, "mine"));
  fail_unless(gst_preset_set_meta(preset, "mine", "comment", "two\nlines"));
  fail_unless(gst_preset_rename_preset(preset, "mine", "dark"));
  fail_unless(gst_preset_set_meta(preset, "bright", "comment", "day shift"));
  assert_names(preset, "dark bright zone");
  fail_unless(gst_preset_get_meta(preset, "dark", "comment", &comment));
  fail_unless_equals_string(comment, "two\nlines");
  load(element, "bright");
  assert_property(element, "high", "200");
  load(element, "dark");
  assert_property(element, "high", "77");

  fail_unless(gst_preset_delete_preset(preset, "dark"));
  fail_unless(gst_preset_delete_preset(preset, "bright"));
  load(element, "dark");
  assert_property(element, "high", "50");
}
GST_END_TEST

static void push_frame(Rig *rig) {
  g_autoptr(Picture) picture = picture_new(8, 8, 8, 0);
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  fail_unless_equals_string(gst_structure_get_string(result_of(buffer, 0), "status"), "ok");
}

/* Half way from one to the other, low is above high, which would make the frame blind. */
GST_START_TEST(no_frame_sees_half_a_preset) {
  write_site_presets(site_presets);
  g_autoptr(Rig) rig = rig_new("clthreshold @preset=dark");
  push_frame(rig);
  g_signal_connect_swapped(rig->element, "notify::low", G_CALLBACK(push_frame), rig);
  g_signal_connect_swapped(rig->element, "notify::high", G_CALLBACK(push_frame), rig);
  load(rig->element, "bright");
  load(rig->element, "dark");
  load(rig->element, "bright");
  fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 7);

  g_autoptr(Picture) black = picture_new(8, 8, 8, 0);
  g_autoptr(GstBuffer) buffer = rig_process(rig, black);
  assert_number(detection_of(result_of(buffer, 0), 0), "score", 100);
}
GST_END_TEST

SUITE("preset", TEST(a_launch_line_wins_on_either_side_of_the_preset),
      TEST(a_later_preset_wins_over_earlier_values), TEST(a_preset_sets_only_what_it_names),
      TEST(an_unknown_preset_is_refused), TEST(a_saved_preset_returns_as_it_was),
      TEST(a_file_is_read_as_editors_save_it), TEST(a_value_is_read_as_people_write_it),
      TEST(a_leading_zero_does_not_make_a_number_octal),
      TEST(a_faulty_preset_changes_nothing_and_says_why),
      TEST(a_users_presets_hide_only_those_of_the_same_name), TEST(no_frame_sees_half_a_preset))
