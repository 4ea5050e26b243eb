/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "station.h"

#include "chain.h"

struct Station {
  Job *job;
  GstBin *elements;
  Chain *chain;
  StationFunc func;
  gpointer data;
  StationFunc belt_func;
  GstStructure *line; /* of the frame between the report and the exit */
};

static void keep_line(GstElement *report, const GstStructure *line, Station *station) {
  gst_clear_structure(&station->line);
  station->line = gst_structure_copy(line);
}

static void hand_over(GstSample *frame, gpointer data) {
  Station *station = data;
  g_autoptr(GstStructure) line = g_steal_pointer(&station->line);
  if (station->func)
    station->func(frame, gst_sample_get_buffer(frame) ? line : NULL, station->data);
}

static gboolean blame(Station *station, GError **error) {
  job_blame(station->job, chain_get_culprit(station->chain), error);
  return FALSE;
}

Station *station_new(Job *job, StationFunc func, gpointer data, GError **error) {
  GstElement *report = NULL;
  GstElement *pipeline = job_build(job, &report, error);
  if (!pipeline)
    return NULL;
  g_autoptr(Station) station = g_new(Station, 1);
  *station = (Station){job_ref(job), GST_BIN(pipeline), chain_new(pipeline, hand_over, station),
                       func, data};
  g_signal_connect(report, "line", G_CALLBACK(keep_line), station);
  return chain_start(station->chain, error) || blame(station, error) ? g_steal_pointer(&station)
                                                                     : NULL;
}

void station_free(Station *station) {
  chain_free(station->chain);
  job_unref(station->job);
  gst_clear_structure(&station->line);
  g_free(station);
}

static GstPadProbeReturn show_belt(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Station *station = data;
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  g_autoptr(GstSample) frame = gst_sample_new(probe->data, caps, NULL, NULL);
  station->belt_func(frame, NULL, station->data);
  return GST_PAD_PROBE_OK;
}

static gint compare_type(gconstpointer item, gconstpointer name) {
  return strcmp(G_OBJECT_TYPE_NAME(g_value_get_object(item)), name);
}

/* The bin keeps it. */
static GstElement *find_by_type(Station *station, const gchar *type) {
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(station->elements);
  g_auto(GValue) item = G_VALUE_INIT;
  return gst_iterator_find_custom(elements, compare_type, &item, (gpointer)type)
             ? g_value_get_object(&item)
             : NULL;
}

gboolean station_watch_belt(Station *station, StationFunc func) {
  GstElement *tracker = find_by_type(station, "GstClTrack");
  if (!tracker || !find_by_type(station, "GstClFixture"))
    return FALSE;
  g_autoptr(GstPad) tracked = gst_element_get_static_pad(tracker, "src");
  station->belt_func = func;
  gst_pad_add_probe(tracked, GST_PAD_PROBE_TYPE_BUFFER, show_belt, station, NULL);
  return TRUE;
}

Job *station_get_job(Station *station) {
  return station->job;
}

GstBin *station_get_elements(Station *station) {
  return station->elements;
}

static void add_device(const GValue *item, gpointer names) {
  GObject *element = g_value_get_object(item);
  gchar *name = NULL;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-storage"))
    g_object_get(element, "device-name", &name, NULL);
  if (name)
    g_hash_table_add(names, name);
}

gchar *station_name_devices(Station *station) {
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(station->elements);
  gst_iterator_foreach(elements, add_device, names);
  g_autofree gpointer *list = g_hash_table_get_keys_as_array(names, NULL);
  return *list ? g_strjoinv(" and ", (gchar **)list) : g_strdup("no device");
}

GstCaps *station_get_native_caps(Station *station) {
  return chain_get_native_caps(station->chain);
}

gboolean station_set_caps(Station *station, GstCaps *caps, GError **error) {
  return chain_set_caps(station->chain, caps, error) || blame(station, error);
}

gboolean station_push(Station *station, GstSample *frame, GError **error) {
  return chain_push(station->chain, frame, error) || blame(station, error);
}

gboolean station_drain(Station *station, GError **error) {
  return chain_drain(station->chain, error) || blame(station, error);
}

gboolean station_finish(Station *station, GError **error) {
  return chain_finish(station->chain, error) || blame(station, error);
}
