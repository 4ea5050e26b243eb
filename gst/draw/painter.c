/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/painter.h"

#include "draw/captions.h"
#include "draw/heatmap.h"
#include "results/fields.h"
#include "results/match.h"
#include "results/result.h"
#include "results/verdict.h"

#define CIRCLE_POINTS 120
#define MOST_CHARACTERS 48 /* of a text that was read */

typedef struct {
  const GstClStyle *style;
  GstVideoFrame *frame;
  gint line, rim; /* a line with a black rim shows on both dark and bright scenes */
  GstClCaptions *captions;

  const GstStructure *result;
  gdouble width, height;     /* that its frame had */
  GstVideoRectangle picture; /* where that frame is now */
} Painter;

/* NaN if there is none. */
static gdouble number(const GstStructure *fields, const gchar *name) {
  return gst_cl_number(gst_structure_get_value(fields, name));
}

static gdouble item(const GValue *array, guint index) {
  return index < gst_cl_array_length(array) ? gst_cl_number(gst_value_array_get_value(array, index))
                                            : NAN;
}

/* Coordinates */

static void begin_result(Painter *self, const GstStructure *result) {
  const GstVideoInfo *info = &self->frame->info;
  self->result = result;
  self->width = fmax(number(result, "width"), 1);
  self->height = fmax(number(result, "height"), 1);
  self->picture = (GstVideoRectangle){0, 0, info->width, info->height};
  if (!self->style->letterbox || (self->width == info->width && self->height == info->height))
    return;

  const gdouble aspect = self->width * info->par_d / (self->height * info->par_n);
  self->picture.w = (gint)MIN(info->width, round(info->height * aspect));
  self->picture.h = (gint)MIN(info->height, round(info->width / aspect));
  self->picture.x = (info->width - self->picture.w) / 2;
  self->picture.y = (info->height - self->picture.h) / 2;
}

static GstClPoint on_canvas(const Painter *self, gdouble x, gdouble y) {
  return (GstClPoint){self->picture.x + (x + 0.5) * self->picture.w / self->width,
                      self->picture.y + (y + 0.5) * self->picture.h / self->height};
}

/* The line runs outside the detection, to leave it in view, unless the frame ends there. */
static GstVideoRectangle surround(const Painter *self, const GstStructure *detection) {
  const GstVideoInfo *info = &self->frame->info;
  const GstVideoRectangle picture = self->picture;
  const gint margin = self->line + self->rim;
  const gdouble x = number(detection, "x");
  const gdouble y = number(detection, "y");
  const gdouble left = picture.x + floor(x * picture.w / self->width) - margin;
  const gdouble top = picture.y + floor(y * picture.h / self->height) - margin;
  const gdouble right =
      picture.x + ceil((x + number(detection, "width")) * picture.w / self->width);
  const gdouble bottom =
      picture.y + ceil((y + number(detection, "height")) * picture.h / self->height);

  GstVideoRectangle box = {(gint)CLAMP(left, 0, info->width), (gint)CLAMP(top, 0, info->height)};
  box.w = (gint)CLAMP(right + margin, 0, info->width) - box.x;
  box.h = (gint)CLAMP(bottom + margin, 0, info->height) - box.y;
  return box;
}

/* Lines */

static GstClInk ink(const Painter *self, guint32 rgb) {
  return gst_cl_canvas_ink(self->frame, rgb, self->style->bit_depth);
}

static void draw_box(const Painter *self, GstVideoRectangle box, guint32 rgb) {
  const GstClInk black = ink(self, 0);
  const GstClInk color = ink(self, rgb);
  const gint rim = self->rim;
  const GstVideoRectangle inner = {box.x + rim, box.y + rim, box.w - 2 * rim, box.h - 2 * rim};
  gst_cl_canvas_border(self->frame, box, rim, &black);
  gst_cl_canvas_border(self->frame, inner, self->line, &color);
}

/* Returns the area that it covers. */
static GstVideoRectangle draw_path(const Painter *self, const GstClPoint *points, gsize count,
                                   guint32 rgb) {
  const GstClInk black = ink(self, 0);
  const GstClInk color = ink(self, rgb);
  const GstVideoRectangle area =
      gst_cl_canvas_stroke(self->frame, points, count, self->line + 2 * self->rim, &black);
  gst_cl_canvas_stroke(self->frame, points, count, self->line, &color);
  return area;
}

/* Detections */

/* A caption starts at its area's left, so that is moved to where the outline nears its top. */
static GstVideoRectangle near_top(GstVideoRectangle area, const GstClPoint corners[4],
                                  gdouble within) {
  gint top = 0;
  for (gint i = 1; i < 4; i++)
    top = corners[i].y < corners[top].y ? i : top;
  const GstClPoint peak = corners[top];
  const GstClPoint left = corners[(top + 3) % 4];
  const gdouble x = peak.x + fmin(within / (left.y - peak.y), 1) * (left.x - peak.x);
  const gint cut = (gint)fmax(fmin(x - area.x, area.w), 0);
  return (GstVideoRectangle){area.x + cut, area.y, area.w - cut, area.h};
}

static GstVideoRectangle draw_outline(const Painter *self, const GstClOutline *outline,
                                      guint32 rgb) {
  static const gdouble corners[][2] = {{1, 0},  {1, 1}, {-1, 1}, {-1, -1},
                                       {1, -1}, {1, 0}, {0.7, 0}};
  const gdouble cosine = cos(outline->angle * G_PI / 180);
  const gdouble sine = sin(outline->angle * G_PI / 180);
  const gdouble margin = (self->line / 2.0 + self->rim) * self->width / MAX(self->picture.w, 1);
  GstClPoint points[G_N_ELEMENTS(corners)];
  for (gsize i = 0; i < G_N_ELEMENTS(corners); i++) {
    const gdouble along = corners[i][0] * (outline->width / 2 + margin);
    const gdouble across = corners[i][1] * (outline->height / 2 + margin);
    points[i] = on_canvas(self, outline->cx + along * cosine + across * sine,
                          outline->cy - along * sine + across * cosine);
  }
  /* The last point is a notch on the model's right side. A region has no such side. */
  const gsize count = G_N_ELEMENTS(points) - !gst_cl_result_is_kind(self->result, "location");
  return near_top(draw_path(self, points, count, rgb), points + 1, 8.0 * self->line);
}

static void append_number(GString *text, const gchar *format, gdouble value) {
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append(text, g_ascii_formatd(digits, sizeof digits, format, value));
}

/* Of a detection, or of clfixture's result. */
static gchar *describe(const Painter *self, const GstStructure *fields) {
  const gchar *label = gst_structure_get_string(fields, "label");
  const gdouble score = number(fields, "score");
  gint track = 0;
  GString *text = g_string_new("");
  if (self->style->show_labels && gst_structure_get_int(fields, "track", &track))
    g_string_append_printf(text, "#%d ", track);
  const gchar *read = gst_structure_get_string(fields, "text");
  if (read) {
    g_autofree gchar *shown = gst_cl_text_for_display(read, MOST_CHARACTERS);
    return g_string_free(g_string_append(text, self->style->show_labels ? shown : ""), FALSE);
  }
  if (self->style->show_labels && label)
    g_string_append_printf(text, "%s ", label);
  if (self->style->show_scores && !isnan(score))
    append_number(text, score == round(score) ? "%.0f" : "%.2f", score);
  return g_string_free(text, FALSE);
}

static GstVideoRectangle draw_corners(const Painter *self, const GValue *corners, guint32 rgb) {
  GstClPoint points[5];
  for (guint i = 0; i < G_N_ELEMENTS(points); i++) {
    const GValue *corner = gst_value_array_get_value(corners, i % 4);
    points[i] = on_canvas(self, item(corner, 0), item(corner, 1));
  }
  return draw_path(self, points, G_N_ELEMENTS(points), rgb);
}

static void draw_detection(const Painter *self, const GstStructure *detection) {
  const gboolean faulty =
      gst_cl_result_lists_faults(self->result) || gst_structure_has_field(detection, "broken");
  const guint32 rgb = faulty ? self->style->color : self->style->wanted_color;
  GstVideoRectangle box = surround(self, detection);
  GstClOutline outline;
  const GValue *corners = gst_structure_get_value(detection, "corners");
  if (gst_cl_array_length(corners) == 4)
    box = draw_corners(self, corners, rgb);
  else if (gst_cl_detection_get_outline(self->result, detection, &outline))
    box = draw_outline(self, &outline, rgb);
  else
    draw_box(self, box, rgb);
  gst_cl_captions_add(self->captions, box, describe(self, detection));
}

/* Texts and classes */

static void draw_reading(const Painter *self) {
  const GValue *roi = gst_structure_get_value(self->result, "roi");
  if (!gst_cl_result_is_kind(self->result, "text") || !roi)
    return;
  const gboolean good =
      gst_cl_result_is_ok(self->result) && !gst_structure_has_field(self->result, "broken");
  g_autoptr(GstStructure) area = gst_structure_new(
      "area", "x", G_TYPE_DOUBLE, item(roi, 0), "y", G_TYPE_DOUBLE, item(roi, 1), "width",
      G_TYPE_DOUBLE, item(roi, 2), "height", G_TYPE_DOUBLE, item(roi, 3), NULL);
  const GstVideoRectangle box = surround(self, area);
  draw_box(self, box, good ? self->style->wanted_color : self->style->color);
  gst_cl_captions_add(self->captions, box, describe(self, self->result));
}

/* In the top right corner, which the verdict leaves free. */
static void draw_class(const Painter *self) {
  const gchar *name = gst_structure_get_string(self->result, "class");
  if (!name)
    return;
  GString *text = g_string_new(self->style->show_labels ? name : "");
  if (self->style->show_scores)
    append_number(g_string_append_c(text, ' '), "%.2f", number(self->result, "confidence"));
  gst_cl_captions_add(self->captions, (GstVideoRectangle){self->frame->info.width},
                      g_string_free(text, FALSE));
}

/* Counting and measuring */

static void draw_counting_line(const Painter *self) {
  const gdouble x = number(self->result, "line-x");
  const gdouble y = number(self->result, "line-y");
  if (isnan(x) && isnan(y))
    return;
  const GstClPoint ends[] = {
      on_canvas(self, isnan(x) ? 0 : x, isnan(y) ? 0 : y),
      on_canvas(self, isnan(x) ? self->width - 1 : x, isnan(y) ? self->height - 1 : y)};
  gst_cl_captions_add(self->captions, draw_path(self, ends, 2, 0xffffff),
                      g_strdup_printf("total %.0f", number(self->result, "total")));
}

/* `unit` is pixels a unit. */
static GstVideoRectangle draw_ruler(const Painter *self, const GValue *line, gdouble unit,
                                    guint32 rgb) {
  const GValue *edges = gst_structure_get_value(self->result, "edges");
  const GstClPoint from = {item(line, 0), item(line, 1)};
  const GstClPoint to = {item(line, 2), item(line, 3)};
  const gdouble length = hypot(to.x - from.x, to.y - from.y);
  const GstClPoint along = {(to.x - from.x) / length, (to.y - from.y) / length};
  const gdouble reach = fmax(number(self->result, "band"), 9) / 2;
  const GstClPoint ends[] = {on_canvas(self, from.x, from.y), on_canvas(self, to.x, to.y)};
  GstVideoRectangle area = draw_path(self, ends, 2, rgb);

  for (guint i = 0; i < gst_cl_array_length(edges); i++) {
    const gdouble x = from.x + item(edges, i) * unit * along.x;
    const gdouble y = from.y + item(edges, i) * unit * along.y;
    const GstClPoint tick[] = {on_canvas(self, x - reach * along.y, y + reach * along.x),
                               on_canvas(self, x + reach * along.y, y - reach * along.x)};
    const GstVideoRectangle more = draw_path(self, tick, 2, rgb);
    area.h = MAX(area.y + area.h, more.y + more.h) - MIN(area.y, more.y);
    area.y = MIN(area.y, more.y);
  }
  return area;
}

/* The circle that was found, or else the one that was looked for. */
static GstVideoRectangle draw_circle(const Painter *self, const GValue *asked, gdouble unit,
                                     guint32 rgb) {
  const gboolean found = gst_structure_has_field(self->result, "diameter");
  const gdouble x = found ? number(self->result, "cx") : item(asked, 0);
  const gdouble y = found ? number(self->result, "cy") : item(asked, 1);
  const gdouble radius = found ? number(self->result, "diameter") * unit / 2 : item(asked, 2);
  GstClPoint points[CIRCLE_POINTS + 1];
  for (gint i = 0; i <= CIRCLE_POINTS; i++) {
    const gdouble turn = 2 * G_PI * i / CIRCLE_POINTS;
    points[i] = on_canvas(self, x + radius * cos(turn), y + radius * sin(turn));
  }
  return draw_path(self, points, G_N_ELEMENTS(points), rgb);
}

/* The edge that was found, or else the line that it was looked for along. */
static GstVideoRectangle draw_edge(const Painter *self, const GValue *asked, guint32 rgb) {
  const gdouble half = hypot(item(asked, 2) - item(asked, 0), item(asked, 3) - item(asked, 1)) / 2;
  const gdouble x = number(self->result, "cx"), y = number(self->result, "cy");
  const gdouble turn = number(self->result, "angle") * G_PI / 180;
  GstClPoint ends[2];
  for (guint i = 0; i < 2; i++)
    ends[i] = isnan(turn) ? on_canvas(self, item(asked, 2 * i), item(asked, 2 * i + 1))
                          : on_canvas(self, x + (i ? half : -half) * cos(turn),
                                      y - (i ? half : -half) * sin(turn));
  return draw_path(self, ends, 2, rgb);
}

static void draw_measurement(const Painter *self) {
  const GstStructure *result = self->result;
  const GValue *line =
      gst_structure_get_value(result, gst_cl_result_is_kind(result, "geometry") ? "ends" : "line");
  const GValue *edge = gst_structure_get_value(result, "edge");
  const GValue *circle = gst_structure_get_value(result, "circle");
  if (!line && !circle && !edge)
    return;
  const gdouble millimetres = number(result, "mm-per-pixel");
  const gdouble unit = millimetres > 0 ? 1 / millimetres : 1;
  const gboolean good = gst_cl_result_is_ok(result) && !gst_structure_has_field(result, "broken");
  const guint32 rgb = good ? self->style->wanted_color : self->style->color;
  const GstVideoRectangle area = line   ? draw_ruler(self, line, unit, rgb)
                                 : edge ? draw_edge(self, edge, rgb)
                                        : draw_circle(self, circle, unit, rgb);

  const gdouble value = number(result, line ? "distance" : "diameter");
  GString *text =
      g_string_new(self->style->show_labels ? gst_structure_get_string(result, "element") : NULL);
  if (self->style->show_scores && !isnan(value)) {
    append_number(g_string_append_c(text, ' '),
                  millimetres > 0 && millimetres < 0.05 ? "%.3f" : "%.2f", value);
    g_string_append(text, millimetres > 0 ? " mm" : " px");
  }
  gst_cl_captions_add(self->captions, area, g_string_free(text, FALSE));
}

/* Frames */

static void draw_heat(const Painter *self, const GstClHeat *heat) {
  const GstVideoRectangle from = heat->area;
  const GstClPoint low = on_canvas(self, from.x - 0.5, from.y - 0.5);
  const GstClPoint high = on_canvas(self, from.x + from.w - 0.5, from.y + from.h - 0.5);
  const GstVideoRectangle area = {(gint)round(low.x), (gint)round(low.y),
                                  (gint)round(high.x - low.x), (gint)round(high.y - low.y)};
  gst_cl_heat_map_draw(self->frame, heat, area, self->style->bit_depth);
}

/* Results from before a clfixture are about the frame that this one was cut from. */
static guint first_own_result(GstBuffer *buffer) {
  guint first = 0;
  for (guint i = 0; i < gst_cl_buffer_get_n_results(buffer); i++)
    if (gst_cl_result_is_kind(gst_cl_buffer_get_result(buffer, i), "fixture"))
      first = i;
  return first;
}

gboolean gst_cl_painter_has_work(const GstClStyle *style, GstBuffer *buffer) {
  static const gchar *const drawn[] = {"line-x", "line-y", "line", "circle", "edge",
                                       "ends",   "track",  "text", "class"};
  gboolean work = style->show_verdict;
  const GstStructure *result;
  for (guint i = first_own_result(buffer); (result = gst_cl_buffer_get_result(buffer, i)); i++) {
    work |= gst_cl_result_get_n_detections(result) > 0;
    work |= style->show_heat && gst_cl_heat_find(result, buffer);
    for (gsize j = 0; j < G_N_ELEMENTS(drawn); j++)
      work |= gst_structure_has_field(result, drawn[j]);
  }
  return work;
}

void gst_cl_painter_draw(const GstClStyle *style, GstBuffer *buffer, GstVideoFrame *frame) {
  const gint height = frame->info.height;
  const gint line = style->line_width ? style->line_width : MAX(2, height / 360);
  const gint font_size = style->font_size ? style->font_size : MAX(11, height / 45);
  Painter self = {style, frame, line, (line + 1) / 2,
                  gst_cl_captions_new(frame, font_size, style->bit_depth)};

  const GstStructure *result;
  for (guint i = first_own_result(buffer); (result = gst_cl_buffer_get_result(buffer, i)); i++) {
    begin_result(&self, result);
    const GstClHeat *heat = style->show_heat ? gst_cl_heat_find(result, buffer) : NULL;
    if (heat)
      draw_heat(&self, heat);
    draw_counting_line(&self);
    draw_measurement(&self);
    draw_reading(&self);
    draw_class(&self);
    for (guint j = 0; j < gst_cl_result_get_n_detections(result); j++)
      draw_detection(&self, gst_cl_result_get_detection(result, j));
    if (gst_structure_has_field(result, "track"))
      gst_cl_captions_add(self.captions, (GstVideoRectangle){0, height}, describe(&self, result));
  }
  if (style->show_verdict)
    gst_cl_captions_write_verdict(self.captions, buffer);
  gst_cl_captions_finish(self.captions);
}
