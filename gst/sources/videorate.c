/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sources/videorate.h"

/* videorate does not flag every repeat, but it keeps a frame's metas. So one of them numbers it. */
static GstStaticCaps frame_number = GST_STATIC_CAPS("timestamp/x-clinspect-frame");

typedef struct {
  guint64 last_in, last_out;
} Numbers;

static GstPadProbeReturn watch_input(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Numbers *numbers = data;
  g_autoptr(GstCaps) reference = gst_static_caps_get(&frame_number);
  probe->data = gst_buffer_make_writable(probe->data);
  gst_buffer_add_reference_timestamp_meta(probe->data, reference, ++numbers->last_in, 0);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn watch_output(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Numbers *numbers = data;
  guint64 dropped = 0;
  g_object_get(GST_PAD_PARENT(pad), "drop", &dropped, NULL);
  GstBuffer *buffer = probe->data = gst_buffer_make_writable(probe->data);
  buffer->offset += dropped;
  buffer->offset_end += dropped;

  g_autoptr(GstCaps) reference = gst_static_caps_get(&frame_number);
  GstReferenceTimestampMeta *number = gst_buffer_get_reference_timestamp_meta(buffer, reference);
  if (!number)
    return GST_PAD_PROBE_OK;
  if (number->timestamp == numbers->last_out)
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
  numbers->last_out = number->timestamp;
  gst_buffer_remove_meta(buffer, &number->parent);
  return GST_PAD_PROBE_OK;
}

gpointer gst_cl_videorate_watch(GstPad *in, GstPad *out) {
  Numbers *numbers = g_new0(Numbers, 1);
  gst_pad_add_probe(out, GST_PAD_PROBE_TYPE_BUFFER, watch_output, numbers, NULL);
  gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_BUFFER, watch_input, numbers, NULL);
  return numbers;
}
