/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clweb
 *
 * Begins each frame of a line-scan camera with the last rows of the one before, so that the
 * detectors behind it report a defect on a seam once and whole.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clhealth ! clweb overlap=64 ! clanomaly @preset=surface ! clreport \
 *     ! fakesink
 * ]|
 */
#include "base/analyser.h"
#include "base/formats.h"
#include "cl/memory/hostframe.h"
#include "results/missed.h"
#include "vision/web/seams.h"

G_DECLARE_FINAL_TYPE(GstClWeb, gst_cl_web, GST, CL_WEB, GstClAnalyser)

struct _GstClWeb {
  GstClAnalyser parent;
  gint wanted_overlap;

  gint overlap; /* from the start */
  GstVideoInfo info, out_info;
  GstClMosaic mosaic;
  GstVideoFrame tail; /* the last `overlap` rows that came in; mapped while there are caps */
  gboolean has_tail;
  gint64 next_row;
  GstClMissed missed;
  GstClockTime pts; /* of the last frame */
};

G_DEFINE_TYPE(GstClWeb, gst_cl_web, GST_TYPE_CL_ANALYSER)
GST_ELEMENT_REGISTER_DEFINE(clweb, "clweb", GST_RANK_NONE, gst_cl_web_get_type())

/* Rows */

/* The first component of a plane tells its layout. Rows count in the first plane's. */
static void copy_rows(GstVideoFrame *to, gint to_row, const GstVideoFrame *from, gint from_row,
                      gint count) {
  const GstVideoFormatInfo *format = to->info.finfo;
  for (guint plane = 0; plane < format->n_planes; plane++) {
    const gsize to_stride = to->info.stride[plane], from_stride = from->info.stride[plane];
    const gsize bytes =
        (gsize)GST_VIDEO_FRAME_COMP_PSTRIDE(to, plane) *
        (format->n_planes == 1 && format->w_sub[1] ? GST_ROUND_UP_2(to->info.width)
                                                   : GST_VIDEO_FRAME_COMP_WIDTH(to, plane));
    const guint shift = format->h_sub[plane];
    for (gint i = 0; i < count; i += 1 << shift)
      memcpy((guint8 *)to->data[plane] + ((to_row + i) >> shift) * to_stride,
             (const guint8 *)from->data[plane] + ((from_row + i) >> shift) * from_stride, bytes);
  }
}

/* Fills the frame below its first `rows`. A mirror image has no edge, looks like the web to any
 * detector, and keeps a Bayer mosaic in step. */
static void mirror_rows(GstVideoFrame *frame, gint rows) {
  const gint period = MAX(2 * (rows - 1), 1);
  for (gint y = rows; y < frame->info.height; y++)
    copy_rows(frame, y, frame, MIN(y % period, period - y % period), 1);
}

/* Either `tail` or `fresh` may be NULL. */
static gboolean compose(GstClWeb *self, const GstVideoFrame *tail, const GstVideoFrame *fresh,
                        GstBuffer *out) {
  const gint old_rows = tail ? self->overlap : 0, new_rows = fresh ? self->info.height : 0;
  GstVideoFrame frame;
  if (!gst_cl_host_frame_map(&frame, &self->out_info, out, GST_MAP_READWRITE, NULL))
    return FALSE;
  copy_rows(&frame, 0, tail ? tail : fresh, 0, old_rows);
  copy_rows(&frame, old_rows, fresh ? fresh : tail, 0, new_rows);
  mirror_rows(&frame, old_rows + new_rows);
  gst_video_frame_unmap(&frame);
  gst_cl_web_frame_attach(&(GstClWebFrame){self->next_row - old_rows, self->out_info.height,
                                           old_rows + new_rows, self->overlap, !fresh},
                          out);
  self->next_row += new_rows;
  return TRUE;
}

/* The stream */

/* A frame that does not follow the one before is inspected, but does not pass. */
static void check_continuity(GstClWeb *self, GstBuffer *in, GstBuffer *out) {
  const gint64 lost = (gint64)gst_cl_missed_count(&self->missed, in) * self->info.height;
  if (!self->has_tail || (!lost && !GST_BUFFER_IS_DISCONT(in))) {
    self->parent.blind = FALSE;
    return;
  }
  GstClResult *result = gst_cl_analyser_new_result(self, self->info.width, self->out_info.height);
  if (lost)
    gst_cl_result_blind(result,
                        "Frames were lost, so rows %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                        " of the web were not inspected.",
                        self->next_row, self->next_row + lost - 1);
  else
    gst_cl_result_blind(result,
                        "The stream broke off before row %" G_GINT64_FORMAT
                        ", so some of the web may not have been inspected.",
                        self->next_row);
  gst_cl_analyser_deliver(self, result, out);
  self->next_row += lost;
  self->has_tail = FALSE;
}

static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *in, GstBuffer *out) {
  GstClWeb *self = GST_CL_WEB(base);
  GError *error = NULL;
  GstVideoFrame fresh;
  GstVideoInfo info = self->info;
  if (self->mosaic)
    gst_cl_host_frame_infer_padding(&info, in);
  if (!gst_cl_host_frame_map(&fresh, &info, in, GST_MAP_READ, &error))
    return gst_cl_transform_fail(self, error);
  check_continuity(self, in, out);
  self->has_tail = compose(self, self->has_tail ? &self->tail : NULL, &fresh, out);
  copy_rows(&self->tail, 0, &fresh, self->info.height - self->overlap, self->overlap);
  gst_video_frame_unmap(&fresh);
  self->pts = GST_BUFFER_PTS(in);
  return self->has_tail ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* A defect in the last rows waits for a frame that will not come, so one is made for it. */
static void end_web(GstClWeb *self) {
  GstPad *src = GST_BASE_TRANSFORM_SRC_PAD(self);
  g_autoptr(GstQuery) waiting = gst_cl_seams_query_new();
  if (self->has_tail && gst_pad_peer_query(src, waiting)) {
    g_autoptr(GstBuffer) last = gst_buffer_new_allocate(NULL, self->out_info.size, NULL);
    GST_BUFFER_PTS(last) = self->pts;
    if (compose(self, &self->tail, NULL, last))
      gst_pad_push(src, g_steal_pointer(&last));
  }
  self->has_tail = FALSE;
}

static gboolean changes_layout(const GstClWeb *self, GstEvent *event) {
  GstCaps *caps = NULL;
  GstVideoInfo info;
  GstClMosaic mosaic;
  gst_event_parse_caps(event, &caps);
  return !gst_cl_parse_caps(caps, &info, &mosaic) || info.finfo != self->info.finfo ||
         info.width != self->info.width || info.height != self->info.height;
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event) {
  GstClWeb *self = GST_CL_WEB(base);
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_EOS || (type == GST_EVENT_CAPS && changes_layout(self, event)))
    end_web(self);
  if (type == GST_EVENT_FLUSH_STOP)
    self->has_tail = FALSE;
  if (GST_EVENT_IS_SERIALIZED(event))
    gst_cl_missed_note_event(&self->missed, event);
  return GST_BASE_TRANSFORM_CLASS(gst_cl_web_parent_class)->sink_event(base, event);
}

static void free_tail(GstClWeb *self) {
  if (self->tail.buffer)
    gst_video_frame_unmap(&self->tail);
  self->tail.buffer = NULL;
  self->has_tail = FALSE;
}

static gboolean start(GstBaseTransform *base) {
  GST_CL_WEB(base)->overlap = GST_CL_WEB(base)->wanted_overlap;
  return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
  GstClWeb *self = GST_CL_WEB(base);
  free_tail(self);
  self->next_row = 0;
  self->missed = (GstClMissed){0};
  return TRUE;
}

/* Caps */

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter) {
  const gint added = direction == GST_PAD_SINK ? GST_CL_WEB(base)->overlap : 0;
  g_autoptr(GstCaps) other = gst_caps_copy(caps);
  for (guint i = 0; i < gst_caps_get_size(other); i++) {
    GstStructure *fields = gst_caps_get_structure(other, i);
    gint height = 0;
    if (added && gst_structure_get_int(fields, "height", &height))
      gst_structure_set(fields, "height", G_TYPE_INT, MIN(height, G_MAXINT - added) + added, NULL);
    else
      gst_structure_remove_field(fields, "height");
  }
  return filter ? gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer(&other);
}

static gboolean get_unit_size(GstBaseTransform *base, GstCaps *caps, gsize *size) {
  GstVideoInfo info;
  if (!gst_cl_parse_caps(caps, &info, &(GstClMosaic){0}))
    return FALSE;
  *size = info.size;
  return TRUE;
}

/* What comes in may be padded, or not, so its size says nothing. */
static gboolean transform_size(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               gsize size, GstCaps *other, gsize *other_size) {
  return get_unit_size(base, other, other_size);
}

static gboolean check_overlap(const GstClWeb *self, GError **error) {
  if (self->overlap > self->info.height)
    return gst_cl_bad_setting(error,
                              "The overlap is %d rows, but a frame has only %d. Lower overlap, or "
                              "let the camera gather more lines into a frame.",
                              self->overlap, self->info.height);
  return (!self->mosaic && !self->info.finfo->h_sub[1]) ||
         (self->overlap | self->info.height) % 2 == 0 ||
         gst_cl_bad_setting(error,
                            "This format keeps rows in pairs, so the overlap, %d, and the frame's "
                            "height, %d, must be even.",
                            self->overlap, self->info.height);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  GstClWeb *self = GST_CL_WEB(base);
  g_autoptr(GError) error = NULL;
  if (!gst_cl_parse_caps(in, &self->info, &self->mosaic) ||
      !gst_cl_parse_caps(out, &self->out_info, &self->mosaic))
    return FALSE;
  if (!check_overlap(self, &error)) {
    gst_cl_post_error(self, error);
    return FALSE;
  }
  if (self->has_tail)
    return TRUE;

  GstVideoInfo info;
  gst_video_info_set_format(&info, self->info.finfo->format, self->info.width, self->overlap);
  g_autoptr(GstBuffer) tail = gst_buffer_new_allocate(NULL, info.size, NULL);
  free_tail(self);
  return gst_video_frame_map(&self->tail, &info, tail, GST_MAP_READWRITE);
}

static void gst_cl_web_init(GstClWeb *self) {
}

static void gst_cl_web_class_init(GstClWebClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  base_class->transform_caps = transform_caps;
  base_class->get_unit_size = get_unit_size;
  base_class->transform_size = transform_size;
  base_class->set_caps = set_caps;
  base_class->transform = transform;
  base_class->sink_event = sink_event;
  base_class->start = start;
  base_class->stop = stop;
  gst_cl_transform_class_add_pads(klass, GST_CL_COLOUR_CAPS, GST_CL_COLOUR_CAPS);
  gst_cl_analyser_class_set_kind_without_rules(klass, "web");
  gst_cl_class_set_role(klass, GST_CL_ROLE_FILTER);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Line-scan web", "Filter/Converter/Video",
      "Overlaps line-scan frames, so that a defect on a seam is found once and whole",
      GST_CL_AUTHOR);

  gst_cl_install(
      klass, GstClWeb, wanted_overlap,
      g_param_spec_int("overlap", "Overlap",
                       "Rows that two frames share: at least those of the longest defect", 1,
                       GST_CL_MAX_SIDE / 2, 64, GST_CL_AT_START));
}
