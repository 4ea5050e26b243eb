/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lends frames to an application's kernels. */
#include "cl/memory/upload.h"

typedef struct {
  GstClView view;
  GstBuffer *buffer;

  /* Only for a frame that was not on the device. */
  GstClQueue *queue;
  GstClUploader *uploader;
} View;

static gboolean describe(GstSample *sample, GstVideoInfo *info, GError **error) {
  static GstStaticCaps usable = GST_STATIC_CAPS("video/x-raw, format=" GST_CL_INPUT_FORMATS);
  g_autoptr(GstCaps) formats = gst_static_caps_get(&usable);
  const GstCaps *caps = gst_sample_get_caps(sample);
  if (gst_sample_get_buffer(sample) && caps && gst_caps_is_fixed(caps) &&
      gst_caps_is_subset(caps, formats) && gst_video_info_from_caps(info, caps))
    return TRUE;

  g_autofree gchar *text = caps ? gst_caps_to_string(caps) : NULL;
  g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
              "The sample has %s and %s. A view needs a frame in one of the formats %s.",
              gst_sample_get_buffer(sample) ? "a buffer" : "no buffer", text ? text : "no caps",
              GST_CL_INPUT_FORMATS);
  return FALSE;
}

static const GstClFrame *upload(View *self, GstClContext *context, const GstClFormat *format,
                                const GstVideoInfo *info, GError **error) {
  if (!(self->queue = gst_cl_queue_new(context, format->storage, 1, error)))
    return NULL;
  self->uploader = gst_cl_uploader_new(self->queue);
  const GstClFrame *frame = gst_cl_uploader_begin(self->uploader, self->buffer, info, error);
  return gst_cl_queue_wait(self->queue, frame ? error : NULL) ? frame : NULL;
}

GstClView *gst_cl_view_new(GstClContext *context, GstSample *sample, cl_mem_object_type type,
                           GError **error) {
  g_return_val_if_fail(GST_IS_CL_CONTEXT(context) && GST_IS_SAMPLE(sample), NULL);
  g_return_val_if_fail(type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_BUFFER, NULL);

  GstVideoInfo info;
  if (!describe(sample, &info, error))
    return NULL;
  GstClFormat format = {info.width, info.height, (gint)info.finfo->bits,
                        type == CL_MEM_OBJECT_BUFFER ? GST_CL_STORAGE_BUFFER
                                                     : GST_CL_STORAGE_IMAGE};
  if (!gst_cl_format_choose_storage(&format, context, error))
    return NULL;

  View *self = g_new0(View, 1);
  self->buffer = gst_buffer_ref(gst_sample_get_buffer(sample));
  const GstClFrame *frame = gst_cl_buffer_peek_frame(self->buffer, context, &format);
  if (!frame && !(frame = upload(self, context, &format, &info, error))) {
    gst_cl_view_free(&self->view);
    return NULL;
  }
  self->view =
      (GstClView){frame->planes[0], format.width, format.height, format.bits, frame->pitch};
  return &self->view;
}

void gst_cl_view_free(GstClView *view) {
  View *self = (View *)view;
  if (self->uploader) {
    gst_cl_uploader_end(self->uploader, NULL);
    gst_cl_uploader_free(self->uploader);
  }
  g_clear_pointer(&self->queue, gst_cl_queue_free);
  gst_buffer_unref(self->buffer);
  g_free(self);
}
