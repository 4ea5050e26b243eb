/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sources/upstream.h"

#include <gst/base/gstbasesrc.h>

/* The real pad that feeds `pad`, behind any ghost pads, or NULL. */
static GstPad *find_feeder(GstPad *pad) {
  GstPad *peer = gst_pad_get_peer(pad);
  while (peer && GST_IS_PROXY_PAD(peer)) {
    g_autoptr(GstPad) proxy = peer;
    g_autoptr(GstPad) inner = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(proxy)));
    peer = inner ? gst_pad_get_peer(inner) : NULL;
  }
  return peer;
}

static gboolean add_feeder(GstElement *unused, GstPad *pad, gpointer elements) {
  g_autoptr(GstPad) feeder = find_feeder(pad);
  g_autoptr(GstElement) element = feeder ? gst_pad_get_parent_element(feeder) : NULL;
  if (element && !g_ptr_array_find(elements, element, NULL))
    g_ptr_array_add(elements, g_steal_pointer(&element));
  return TRUE;
}

GPtrArray *gst_cl_pad_list_upstream(GstPad *pad) {
  GPtrArray *elements = g_ptr_array_new_with_free_func(gst_object_unref);
  add_feeder(NULL, pad, elements);
  for (guint i = 0; i < elements->len; i++)
    if (!GST_IS_BASE_SRC(elements->pdata[i]))
      gst_element_foreach_sink_pad(elements->pdata[i], add_feeder, elements);
  return elements;
}

gboolean gst_cl_is_video_decoder(GstElement *element) {
  GstElementFactory *factory = gst_element_get_factory(element);
  return factory && !GST_IS_BIN(element) &&
         gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE);
}

/* Not every source is a GstBaseSrc: rtspsrc over TCP has none. Those others have to be asked. */
static gboolean has_live_source(const GPtrArray *upstream, GstPad *pad) {
  gboolean has_source = FALSE;
  for (guint i = 0; i < upstream->len; i++) {
    if (!GST_IS_BASE_SRC(upstream->pdata[i]))
      continue;
    if (GST_BASE_SRC_CAST(upstream->pdata[i])->is_live)
      return TRUE;
    has_source = TRUE;
  }
  g_autoptr(GstQuery) latency = has_source ? NULL : gst_query_new_latency();
  gboolean is_live = FALSE;
  if (latency && gst_pad_peer_query(pad, latency))
    gst_query_parse_latency(latency, &is_live, NULL, NULL);
  return is_live;
}

gboolean gst_cl_pad_is_live(GstPad *pad) {
  g_autoptr(GPtrArray) elements = gst_cl_pad_list_upstream(pad);
  return has_live_source(elements, pad);
}

gboolean gst_cl_pad_has_raw_camera(GstPad *pad) {
  g_autoptr(GPtrArray) elements = gst_cl_pad_list_upstream(pad);
  for (guint i = 0; i < elements->len; i++) {
    if (gst_cl_is_video_decoder(elements->pdata[i]))
      return FALSE;
  }
  return has_live_source(elements, pad);
}
