/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support.h"

static GstContext *suite_context;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
/* GLib and the tracers keep some memory from their start, where no suppression can tell it from
 * ours. So leaks count from the first test on. */
static void (*const before_libraries)(void)
    __attribute__((section(".preinit_array"), used)) = __lsan_disable;
#define start_counting_leaks __lsan_enable
#else
#define start_counting_leaks()
#endif

/* After so many minutes without a result, a test takes its pipeline to hang. A slow driver sets
 * libcheck's multiplier. */
static guint patience(void) {
  const gchar *multiplier = g_getenv("CK_TIMEOUT_MULTIPLIER");
  return 5 * MAX(multiplier ? g_ascii_strtoull(multiplier, NULL, 10) : 1, 1);
}

int run_suite(const gchar *name, const gchar *file, const NamedTest *tests, int argc, char **argv) {
  g_setenv("CK_FORK", "no", TRUE);
  scratch_begin();
  gst_check_init(&argc, &argv);
  start_counting_leaks();

  Suite *suite = suite_create(name);
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  for (const NamedTest *test = tests; test->name; test++)
    if (_gst_check_run_test_func(test->name))
      _tcase_add_test(all, test->function, test->name, 0, 0, 0, 1);
  const int failures = gst_check_run_suite(suite, name, file);

  g_clear_pointer(&suite_context, gst_context_unref);
  scratch_end();
  return failures;
}

gint scaled(gint full, gint simulated) {
  return g_getenv("OCLGRIND_DATA_RACES") ? simulated : full;
}

GstContext *context_new(void) {
  g_autoptr(GstElement) probe = gst_object_ref_sink(gst_element_factory_make("clsobel", NULL));
  g_autofree gchar *device = NULL;
  gint storage = 0;
  gst_element_set_state(probe, GST_STATE_PAUSED);
  g_object_get(probe, "device-name", &device, "active-storage", &storage, NULL);
  GstContext *made = gst_element_get_context(probe, "gst.cl.context");
  gst_element_set_state(probe, GST_STATE_NULL);
  fail_unless(made != NULL, "there is no OpenCL device");
  g_print("Device: %s, %s storage\n", device, storage == 1 ? "image" : "buffer");
  return made;
}

GObject *context_in(GstContext *carrier) {
  return g_value_get_object(gst_structure_get_value(gst_context_get_structure(carrier), "context"));
}

guint64 transfers(GstContext *carrier, const gchar *direction) {
  guint64 count = 0;
  g_object_get(context_in(carrier), direction, &count, NULL);
  return count;
}

static void give_context(GstElement *element) {
  if (!suite_context) {
    g_autoptr(GstContext) made = context_new();
    /* Persistent, or a pipeline that is started again would build its programs again. */
    suite_context = gst_context_new("gst.cl.context", TRUE);
    gst_structure_set_value(gst_context_writable_structure(suite_context), "context",
                            gst_structure_get_value(gst_context_get_structure(made), "context"));
  }
  gst_element_set_context(element, suite_context);
}

static gchar *format_text(const gchar *format, va_list args) {
  gchar *text = g_strdup_vprintf(format, args);
  va_end(args);
  return text;
}

static gboolean start(Rig *rig) {
  if (!rig->harness &&
      gst_element_set_state(rig->bin, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE)
    rig->harness = gst_harness_new_with_element(rig->bin, "sink", "src");
  return rig->harness != NULL;
}

Rig *rig_new(const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree gchar *description = format_text(format, args);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) bin = gst_parse_bin_from_description(description, TRUE, &error);
  fail_if(error, "%s: %s", description, error ? error->message : "");
  gst_object_ref_sink(bin);

  Rig *rig = g_new0(Rig, 1);
  rig->bus = gst_bus_new();
  g_autoptr(GstPad) ghost = gst_element_get_static_pad(bin, "sink");
  g_autoptr(GstPad) first = gst_ghost_pad_get_target(GST_GHOST_PAD(ghost));
  rig->element = GST_PAD_PARENT(first);
  gst_element_set_bus(bin, rig->bus);
  give_context(bin);
  rig->bin = g_steal_pointer(&bin);
  start(rig);
  return rig;
}

void rig_free(Rig *rig) {
  g_clear_pointer(&rig->harness, gst_harness_teardown);
  gst_element_set_state(rig->bin, GST_STATE_NULL);
  gst_object_unref(rig->bin);
  gst_bus_set_flushing(rig->bus, TRUE);
  gst_object_unref(rig->bus);
  g_free(rig);
}

const gchar *rig_set(Rig *rig, const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  gchar *text = format_text(format, args);
  g_object_set_data_full(G_OBJECT(rig->bus), "settings", text, g_free);

  g_auto(GStrv) settings = g_strsplit(text, " ", -1);
  for (guint i = 0; settings[i]; i++) {
    g_auto(GStrv) parts = g_strsplit(settings[i], "=", 2);
    fail_unless(g_object_class_find_property(G_OBJECT_GET_CLASS(rig->element), parts[0]),
                "no property %s", parts[0]);
    gst_util_set_object_arg(G_OBJECT(rig->element), parts[0], parts[1]);
  }
  return text;
}

static void start_segment(Rig *rig) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(rig->harness, gst_event_new_segment(&segment));
}

void rig_flush(Rig *rig) {
  gst_harness_push_event(rig->harness, gst_event_new_flush_start());
  gst_harness_push_event(rig->harness, gst_event_new_flush_stop(TRUE));
  start_segment(rig);
}

GstFlowReturn rig_push(Rig *rig, const Picture *picture) {
  if (!start(rig))
    return GST_FLOW_ERROR;
  g_autoptr(GstCaps) caps = picture_caps(picture);
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(rig->harness->srcpad);
  if (!current || !gst_caps_is_equal(caps, current)) {
    gst_harness_push_event(rig->harness, gst_event_new_caps(caps));
    start_segment(rig);
  }
  return gst_harness_push(rig->harness, picture_to_buffer(picture, rig->padding));
}

gchar *error_text(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, NULL);
  return error ? g_strdup(error->message) : NULL;
}

gchar *pop_error(GstBus *bus) {
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
  return error_text(message);
}

GstBuffer *rig_process(Rig *rig, const Picture *picture) {
  const GstFlowReturn flow = rig_push(rig, picture);
  if (flow != GST_FLOW_OK)
    fail("%s: %s", gst_flow_get_name(flow), pop_error(rig->bus));
  GstBuffer *buffer = NULL;
  for (guint minute = 0; !buffer && minute < patience(); minute++)
    buffer = gst_harness_pull(rig->harness); /* which gives up after a minute */
  fail_unless(buffer != NULL, "no frame comes out: %s", pop_error(rig->bus));
  return buffer;
}

Picture *rig_picture(Rig *rig, GstBuffer *buffer) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
  return picture_from_buffer(buffer, caps);
}

Picture *rig_filter(Rig *rig, const Picture *picture) {
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  return rig_picture(rig, buffer);
}

void assert_error(GstBus *bus, ...) {
  g_autofree gchar *text = pop_error(bus);
  fail_unless(text != NULL, "there is no error");
  va_list args;
  va_start(args, bus);
  for (const gchar *part; (part = va_arg(args, const gchar *));)
    fail_unless(strstr(text, part) != NULL, "\"%s\" is not in: %s", part, text);
  va_end(args);
  gst_bus_set_flushing(bus, TRUE);
  gst_bus_set_flushing(bus, FALSE);
}

guint take_warnings(GstBus *bus, const gchar *part) {
  guint count = 0;
  for (GstMessage *message; (message = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING)); count++) {
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    fail_unless(strstr(warning->message, part), "\"%s\" is not in: %s", part, warning->message);
    gst_message_unref(message);
  }
  return count;
}

void assert_blind(Rig *rig, const Picture *picture, const gchar *part) {
  g_autoptr(GstBuffer) buffer = rig_process(rig, picture);
  const GstStructure *result = result_of(buffer, 0);
  fail_unless_equals_string(gst_structure_get_string(result, "status"), "blind");
  const gchar *why = gst_structure_get_string(result, "why");
  fail_unless(strstr(why, part), "\"%s\" is not in: %s", part, why);
}

GstElement *pipeline_new(const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree gchar *description = format_text(format, args);
  g_autoptr(GError) error = NULL;
  GstElement *pipeline = gst_parse_launch(description, &error);
  fail_if(error, "%s: %s", description, error ? error->message : "");
  give_context(pipeline);
  return gst_object_ref_sink(pipeline);
}

static GstMessage *play(GstElement *pipeline) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  GstMessage *end = gst_bus_timed_pop_filtered(bus, 60 * GST_SECOND * patience(),
                                               GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  fail_unless(end != NULL, "the pipeline hangs");
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return end;
}

void pipeline_run(GstElement *pipeline) {
  g_autoptr(GstMessage) end = play(pipeline);
  g_autofree gchar *text = error_text(end);
  fail_if(text, "%s", text);
}

static GstFlowReturn keep_buffer(GstElement *sink, GPtrArray *buffers) {
  g_autoptr(GstSample) sample = NULL;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  g_ptr_array_add(buffers, gst_buffer_ref(gst_sample_get_buffer(sample)));
  return GST_FLOW_OK;
}

GPtrArray *pipeline_collect(GstElement *pipeline) {
  GPtrArray *buffers = g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "end");
  g_object_set(sink, "emit-signals", TRUE, "sync", FALSE, NULL);
  const gulong handler = g_signal_connect(sink, "new-sample", G_CALLBACK(keep_buffer), buffers);
  pipeline_run(pipeline);
  g_signal_handler_disconnect(sink, handler);
  return buffers;
}

GstBus *pipeline_run_to_error(GstElement *pipeline) {
  GstBus *bus = gst_bus_new();
  gst_bus_post(bus, play(pipeline));
  return bus;
}

guint array_length(const GstStructure *structure, const gchar *field) {
  fail_unless(gst_structure_has_field_typed(structure, field, GST_TYPE_ARRAY), "no %s", field);
  return gst_value_array_get_size(gst_structure_get_value(structure, field));
}

const GValue *array_item(const GstStructure *structure, const gchar *field, guint index) {
  fail_unless(index < array_length(structure, field), "%s has no item %u", field, index);
  return gst_value_array_get_value(gst_structure_get_value(structure, field), index);
}

static const GstStructure *meta_of(GstBuffer *buffer) {
  GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, "GstClInspectMeta");
  return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

guint count_results(GstBuffer *buffer) {
  return meta_of(buffer) ? array_length(meta_of(buffer), "results") : 0;
}

const GstStructure *result_of(GstBuffer *buffer, guint index) {
  fail_unless(meta_of(buffer) != NULL, "the buffer has no result");
  return gst_value_get_structure(array_item(meta_of(buffer), "results", index));
}

const GstStructure *detection_of(const GstStructure *result, guint index) {
  return gst_value_get_structure(array_item(result, "detections", index));
}

gdouble number_of(const GstStructure *structure, const gchar *field) {
  const GValue *value = gst_structure_get_value(structure, field);
  fail_unless(value != NULL, "no field %s", field);
  if (G_VALUE_HOLDS_BOOLEAN(value))
    return g_value_get_boolean(value);
  GValue number = G_VALUE_INIT;
  fail_unless(g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE)));
  return g_value_get_double(&number);
}
