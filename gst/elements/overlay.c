/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cloverlay
 *
 * Draws the boxes, labels and scores of the detections on a frame.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clanomaly output=input ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include <math.h>

#include "base/formats.h"
#include "base/transform.h"
#include "cl/memory/copymeta.h"
#include "cl/memory/hostframe.h"
#include "draw/canvas.h"
#include "results/result.h"

/* More could not be read, and finding room for a caption looks at all the others. */
#define MAX_CAPTIONS 256

G_DECLARE_FINAL_TYPE(GstClOverlay, gst_cl_overlay, GST, CL_OVERLAY, GstClTransform)

struct _GstClOverlay {
  GstClTransform parent;
  guint color;
  gint line_width, font_size, bit_depth;
  gboolean show_labels, show_scores, letterbox;
  GstVideoInfo info;
};

typedef struct {
  const GstStructure *detection;
  GstVideoRectangle box;     /* with its line and outline */
  GstVideoRectangle caption; /* empty until it has a place */
} Mark;

G_DEFINE_TYPE(GstClOverlay, gst_cl_overlay, GST_TYPE_CL_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(cloverlay, "cloverlay", GST_RANK_NONE, gst_cl_overlay_get_type())

/* Boxes */

/* The part of the frame that shows the picture which was inspected at `width` by `height`. */
static GstVideoRectangle find_picture(const GstClOverlay *self, gint width, gint height) {
  const GstVideoInfo *info = &self->info;
  GstVideoRectangle picture = {0, 0, info->width, info->height};
  if (!self->letterbox || (width == info->width && height == info->height))
    return picture;

  const gdouble aspect = (gdouble)width * info->par_d / ((gdouble)height * info->par_n);
  picture.w = (gint)MIN(info->width, round(info->height * aspect));
  picture.h = (gint)MIN(info->height, round(info->width / aspect));
  picture.x = (info->width - picture.w) / 2;
  picture.y = (info->height - picture.h) / 2;
  return picture;
}

static gint get_int(const GstStructure *fields, const gchar *name) {
  gint value = 0;
  gst_structure_get_int(fields, name, &value);
  return value;
}

/* The line runs outside the detection, to leave it in view, unless the frame ends there. */
static GstVideoRectangle surround(const GstClOverlay *self, const GstStructure *result,
                                  const GstStructure *detection, gint margin) {
  const gint width = MAX(get_int(result, "width"), 1);
  const gint height = MAX(get_int(result, "height"), 1);
  const GstVideoRectangle picture = find_picture(self, width, height);
  const gdouble x = get_int(detection, "x");
  const gdouble y = get_int(detection, "y");
  const gdouble left = picture.x + floor(x * picture.w / width) - margin;
  const gdouble top = picture.y + floor(y * picture.h / height) - margin;
  const gdouble right = picture.x + ceil((x + get_int(detection, "width")) * picture.w / width);
  const gdouble bottom = picture.y + ceil((y + get_int(detection, "height")) * picture.h / height);

  GstVideoRectangle box = {(gint)CLAMP(left, 0, self->info.width),
                           (gint)CLAMP(top, 0, self->info.height)};
  box.w = (gint)CLAMP(right + margin, 0, self->info.width) - box.x;
  box.h = (gint)CLAMP(bottom + margin, 0, self->info.height) - box.y;
  return box;
}

/* A line with a black outline shows on both dark and bright scenes. */
static GArray *draw_boxes(const GstClOverlay *self, GstVideoFrame *frame, GstBuffer *buffer) {
  const GstClInk black = gst_cl_canvas_ink(frame, 0, self->bit_depth);
  const GstClInk color = gst_cl_canvas_ink(frame, self->color, self->bit_depth);
  const gint line = self->line_width ? self->line_width : MAX(2, self->info.height / 360);
  const gint outline = (line + 1) / 2;

  GArray *marks = g_array_new(FALSE, FALSE, sizeof(Mark));
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++) {
    const GstStructure *result = gst_cl_buffer_get_result(buffer, i);
    for (guint j = 0; j < gst_cl_result_get_n_detections(result); j++) {
      const GstStructure *detection = gst_cl_result_get_detection(result, j);
      const Mark mark = {detection, surround(self, result, detection, line + outline)};
      const GstVideoRectangle inner = {mark.box.x + outline, mark.box.y + outline,
                                       mark.box.w - 2 * outline, mark.box.h - 2 * outline};
      gst_cl_canvas_border(frame, mark.box, outline, &black);
      gst_cl_canvas_border(frame, inner, line, &color);
      if (marks->len < MAX_CAPTIONS)
        g_array_append_val(marks, mark);
    }
  }
  return marks;
}

/* Captions */

static gchar *caption_text(const GstClOverlay *self, const GstStructure *detection) {
  const gchar *label = self->show_labels ? gst_structure_get_string(detection, "label") : NULL;
  gchar number[G_ASCII_DTOSTR_BUF_SIZE] = "";
  gdouble score = 0;
  if (self->show_scores && gst_structure_get_double(detection, "score", &score))
    g_ascii_formatd(number, sizeof number, score == round(score) ? "%.0f" : "%.2f", score);
  return g_strstrip(g_strdelimit(g_strjoin(" ", label ? label : "", number, NULL), "\t\r\n", ' '));
}

static gboolean overlap(const GstVideoRectangle *a, const GstVideoRectangle *b) {
  return MAX(a->x, b->x) < MIN(a->x + a->w, b->x + b->w) &&
         MAX(a->y, b->y) < MIN(a->y + a->h, b->y + b->h);
}

/* A caption may lie in a larger box, but hides neither a smaller one nor another caption. */
static gboolean is_free(const GArray *marks, const GstVideoRectangle *place) {
  for (guint i = 0; i < marks->len; i++) {
    const Mark *mark = &g_array_index(marks, Mark, i);
    if (overlap(place, &mark->caption) ||
        (mark->box.h < 3 * place->h && overlap(place, &mark->box)))
      return FALSE;
  }
  return TRUE;
}

/* Tries above the box, below it, and inside its top. */
static gboolean place_caption(const GstClOverlay *self, const GArray *marks, Mark *mark,
                              GstVideoRectangle place) {
  const gint rows[] = {mark->box.y - place.h, mark->box.y + mark->box.h, mark->box.y};
  place.x = MAX(0, MIN(mark->box.x, self->info.width - place.w));
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
    place.y = rows[i];
    if (place.y >= 0 && place.y + place.h <= self->info.height && is_free(marks, &place)) {
      mark->caption = place;
      return TRUE;
    }
  }
  return FALSE;
}

static void draw_captions(const GstClOverlay *self, GstVideoFrame *frame, GArray *marks) {
  const GstClInk black = gst_cl_canvas_ink(frame, 0, self->bit_depth);
  const GstClInk white = gst_cl_canvas_ink(frame, 0xffffff, self->bit_depth);
  const gint size = self->font_size ? self->font_size : MAX(11, self->info.height / 45);
  for (guint i = 0; i < marks->len; i++) {
    Mark *mark = &g_array_index(marks, Mark, i);
    g_autofree gchar *text = caption_text(self, mark->detection);
    if (*text && place_caption(self, marks, mark, gst_cl_canvas_measure(text, size))) {
      gst_cl_canvas_fill(frame, mark->caption, &black);
      gst_cl_canvas_write(frame, mark->caption, text, size, &white);
    }
  }
}

/* Frames */

static gboolean has_detections(GstBuffer *buffer) {
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++)
    if (gst_cl_result_get_n_detections(gst_cl_buffer_get_result(buffer, i)) > 0)
      return TRUE;
  return FALSE;
}

/* A clean frame goes on as the same buffer, even if it is shared. */
static GstFlowReturn prepare_output_buffer(GstBaseTransform *base, GstBuffer *in, GstBuffer **out) {
  *out = has_detections(in) && !gst_buffer_is_writable(in) ? gst_buffer_copy(in) : in;
  return GST_FLOW_OK;
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
  const GstClOverlay *self = GST_CL_OVERLAY(base);
  if (!has_detections(buffer))
    return GST_FLOW_OK;

  GstVideoFrame frame;
  GError *error = NULL;
  gst_cl_buffer_drop_device_copy(buffer);
  if (!gst_cl_host_frame_map(&frame, &self->info, buffer, GST_MAP_READWRITE, &error))
    return gst_cl_transform_fail(base, error);
  g_autoptr(GArray) marks = draw_boxes(self, &frame, buffer);
  draw_captions(self, &frame, marks);
  gst_video_frame_unmap(&frame);
  return GST_FLOW_OK;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
  return gst_video_info_from_caps(&GST_CL_OVERLAY(base)->info, in);
}

static void gst_cl_overlay_init(GstClOverlay *self) {
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_cl_overlay_class_init(GstClOverlayClass *klass) {
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
  base_class->set_caps = set_caps;
  base_class->prepare_output_buffer = prepare_output_buffer;
  base_class->transform_ip = transform_ip;
  gst_cl_transform_class_add_pads(klass, GST_CL_VIDEO_CAPS(GST_CL_CANVAS_FORMATS),
                                  GST_CL_VIDEO_CAPS(GST_CL_CANVAS_FORMATS));
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Inspection overlay", "Filter/Editor/Video",
      "Draws the boxes, labels and scores that the detectors upstream found", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClOverlay, color,
                 g_param_spec_uint("color", "Color",
                                   "The boxes' colour, as 0xRRGGBB. On grey frames they are white",
                                   0, 0xffffff, 0xff3020, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, line_width,
                 g_param_spec_int("line-width", "Line width",
                                  "In pixels; 0 suits it to the frame's height", 0, 256, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, font_size,
                 g_param_spec_int("font-size", "Font size",
                                  "In pixels; 0 suits it to the frame's height", 0, 1024, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, show_labels,
                 g_param_spec_boolean("show-labels", "Show labels", "Write each detection's label",
                                      TRUE, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, show_scores,
                 g_param_spec_boolean("show-scores", "Show scores", "Write each detection's score",
                                      TRUE, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, bit_depth,
                 g_param_spec_int("bit-depth", "Bit depth",
                                  "Bits in use in GRAY16_LE frames: with 12, white is 4095", 8, 16,
                                  16, GST_CL_LIVE));
  gst_cl_install(klass, GstClOverlay, letterbox,
                 g_param_spec_boolean("letterbox", "Letterbox",
                                      "A frame scaled to another shape has borders, as videoscale "
                                      "adds by default; false if it was stretched",
                                      TRUE, GST_CL_LIVE));
}
