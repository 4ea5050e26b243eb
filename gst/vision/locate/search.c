/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/locate/search.h"

/* The scan's poses are rough, so it keeps positions that have this share of the least score. */
#define LENIENCE 0.5
/* And this share of that, if touching parts could hide so much. */
#define TOUCHING_LENIENCE 0.45
#define WIDEST_SPAN 16
#define FIT_ITEMS 128
/* Items that keep a GPU busy. */
#define MANY_ITEMS (1 << 18)

static gboolean fits(const GstClPattern *pattern, const GstClWanted *wanted) {
  for (gint degrees = -(gint)wanted->angle; degrees <= wanted->angle; degrees++) {
    const GstClPose pose = {gst_cl_pattern_centre(pattern),
                            gst_cl_turn(degrees * G_PI / 180, 1 - wanted->scale)};
    const GstVideoRectangle box = gst_cl_part_box(pattern, pose);
    if (box.w <= wanted->area.w && box.h <= wanted->area.h)
      return TRUE;
  }
  return FALSE;
}

/* The turns that the scan tries: each stands for an equal share of the range. */
static GArray *list_poses(const GstClPattern *pattern, const GstClWanted *wanted) {
  const gdouble angles = MIN(2 * wanted->angle * G_PI / 180, pattern->period);
  const gdouble scales = log((1 + wanted->scale) / (1 - wanted->scale));
  const gint angle_count = CLAMP((gint)ceil(angles / pattern->angle_step), 1, 1024) | 1;
  const gint scale_count = CLAMP((gint)ceil(scales / pattern->scale_step), 1, 32);
  GArray *poses = g_array_new(FALSE, FALSE, sizeof(cl_float2));
  for (gint i = 0; i < scale_count; i++)
    for (gint j = 0; j < angle_count; j++) {
      const gdouble scale = (1 - wanted->scale) * exp(scales * (i + 0.5) / scale_count);
      const gdouble angle = angles * ((j + 0.5) / angle_count - 0.5);
      const cl_float2 pose = {{scale * cos(angle), scale * sin(angle)}};
      g_array_append_val(poses, pose);
    }
  return poses;
}

/* Returns the pyramid's size in pixels. */
static gsize plan_levels(GstClSearch *self, const GstClPattern *pattern, GstVideoRectangle area) {
  gsize size = 0;
  for (gint i = 0; i <= pattern->top; i++) {
    GstClLocateLevel *level = &self->levels[i];
    *level = (GstClLocateLevel){.level = i,
                                .width = gst_cl_div_up(area.w, 1 << i),
                                .height = gst_cl_div_up(area.h, 1 << i),
                                .left = area.x,
                                .top = area.y,
                                .start = size,
                                .first_point = pattern->levels[i].first,
                                .points = pattern->levels[i].count};
    level->pitch = GST_ROUND_UP_N(level->width, WIDEST_SPAN);
    size += i ? (gsize)level->pitch * level->height : 0;
  }
  return size;
}

/* Returns the field's size in pixels. Its margins let every probe be read without a test. */
static gsize plan_scan(GstClSearch *self, const GstClQueue *queue, const GstClPattern *pattern,
                       const GstClWanted *wanted, gint poses) {
  const GstClLocateLevel *top = &self->levels[pattern->top];
  const gint reach = ceil(pattern->reach * (1 + wanted->scale)) + 1;
  const gint margin = GST_ROUND_UP_N(reach, WIDEST_SPAN), pitch = top->pitch + margin;
  const gsize items = top->width * gst_cl_div_up(top->height, GST_CL_LOCATE_SCAN_ROWS);
  self->scan = (GstClLocateScan){
      .width = top->width,
      .height = top->height,
      .start = reach * pitch + margin,
      .pitch = pitch,
      .poses = poses,
      .poses_an_item =
          queue->tiling.serial ? (gsize)poses : gst_cl_div_up(poses * items, MANY_ITEMS),
      .probes = pattern->probes.count,
      .candidates = 58 + 6 * wanted->max_parts,
      .faintest = 0.5 * GST_CL_LOCATE_FAINTEST * pattern->gradients.levels[pattern->top].steepness};
  return (gsize)pitch * (top->height + 2 * reach + GST_CL_LOCATE_SCAN_ROWS) + margin;
}

static void upload_probes(GstClSearch *self, GstClQueue *queue, const GstClPattern *pattern,
                          const GArray *poses, gdouble least) {
  const gsize count = (gsize)poses->len * self->scan.probes;
  g_autofree GstClLocateProbe *probes = g_new(GstClLocateProbe, count);
  gdouble length = 0;
  for (guint i = 0; i < poses->len; i++) {
    const cl_float2 pose = g_array_index(poses, cl_float2, i);
    length += gst_cl_pattern_probe(pattern, pose.s[0] - I * pose.s[1], self->scan.pitch,
                                   probes + i * self->scan.probes);
  }
  self->scan.least = 1 + least * GST_CL_LOCATE_FIELD_UNIT * length / poses->len;
  gst_cl_queue_write(queue, &self->probes, probes, count * sizeof *probes);
}

static void upload_array(GstClQueue *queue, GstClBuffer *buffer, GArray *array) {
  if (array->len)
    gst_cl_queue_write(queue, buffer, array->data,
                       (gsize)array->len * g_array_get_element_size(array));
}

gboolean gst_cl_search_configure(GstClSearch *self, GstClQueue *queue, const GstClFormat *format,
                                 const GstClPattern *pattern, const GstClWanted *wanted,
                                 GError **error) {
  const GstVideoRectangle area = wanted->area;
  const gboolean whole = area.w == format->width && area.h == format->height;
  if (!fits(pattern, wanted))
    return gst_cl_bad_setting(error,
                              "The model is %dx%d, which does not fit the %s of %dx%d. Cut the "
                              "model from a picture of this camera mode, and search all of it.",
                              pattern->width, pattern->height, whole ? "frame" : "roi", area.w,
                              area.h);

  g_autoptr(GArray) poses = list_poses(pattern, wanted);
  const gsize pyramid = plan_levels(self, pattern, area);
  const gsize field = plan_scan(self, queue, pattern, wanted, poses->len);
  const GstClLocateScan *scan = &self->scan;
  const gdouble min_score = pow(wanted->min_score, 1 / GST_CL_SCORE_POWER);
  self->fit = (GstClLocateFit){.top = pattern->top,
                               .judged = pattern->judged,
                               .candidates = scan->candidates,
                               .checks = wanted->angle > 0 ? pattern->checks->len : 0,
                               .first_even = pattern->even.first,
                               .even = pattern->even.count,
                               .pitch = scan->pitch,
                               .start = scan->start,
                               .radius = pattern->radius,
                               .max_angle = wanted->angle * G_PI / 180,
                               .max_scale = wanted->scale,
                               .min_score = min_score,
                               .least_shown = wanted->max_parts > 1 ? pattern->least_shown : 1};

  self->scanning = gst_cl_program(queue, "locate/scan.cl", format, NULL);
  self->fitting = gst_cl_program(queue, "locate/fit.cl", format, NULL);
  upload_probes(self, queue, pattern, poses,
                LENIENCE * min_score * MAX(self->fit.least_shown, TOUCHING_LENIENCE));
  gst_cl_queue_write(queue, &self->level_list, self->levels, sizeof self->levels);
  upload_array(queue, &self->poses, poses);
  upload_array(queue, &self->points, pattern->points);
  upload_array(queue, &self->checks, pattern->checks);
  upload_array(queue, &self->symmetries, pattern->symmetries);
  upload_array(queue, &self->marks, pattern->marks);
  gst_cl_buffer_reserve(queue, &self->pyramid, MAX(pyramid, 1) * sizeof(cl_ushort));
  gst_cl_buffer_reserve(queue, &self->field, field * sizeof(cl_int));
  gst_cl_buffer_reserve(queue, &self->best, field * sizeof(cl_int));
  gst_cl_buffer_reserve(queue, &self->peaks,
                        gst_cl_div_up(scan->width, 2) * gst_cl_div_up(scan->height, 2) *
                            sizeof(cl_ulong));
  gst_cl_buffer_reserve(queue, &self->peak_count, sizeof(cl_int));
  gst_cl_buffer_reserve(queue, &self->chosen, scan->candidates * sizeof(cl_ulong));
  gst_cl_buffer_reserve(queue, &self->candidates, scan->candidates * sizeof(GstClLocateMatch));
  gst_cl_buffer_reserve(queue, &self->matches,
                        gst_cl_search_count(self) * sizeof(GstClLocateMatch));
  gst_cl_queue_clear(queue, &self->field, field * sizeof(cl_int));
  gst_cl_queue_clear(queue, &self->best, field * sizeof(cl_int));
  return TRUE;
}

static void enqueue_scan(GstClSearch *self, const GstClQueue *queue, const GstClFrame *in) {
  const GstClLocateScan *scan = &self->scan;
  const GstClTiling patch = queue->tiling.serial ? queue->tiling : (GstClTiling){FALSE, 1, 1};
  for (gint i = 1; i <= self->fit.top; i++)
    gst_cl_launch(self->scanning, "halve",
                  gst_cl_items(gst_cl_div_up(self->levels[i].width, patch.span),
                               gst_cl_div_up(self->levels[i].height, patch.rows)),
                  GST_CL_FRAME(in), GST_CL_BUFFER(&self->pyramid),
                  GST_CL_STRUCT(&self->levels[i - 1]), GST_CL_STRUCT(&self->levels[i]));

  const GstClGrid spans =
      gst_cl_items(gst_cl_div_up(scan->width, queue->tiling.span), scan->height);
  gst_cl_launch(self->scanning, "find_directions", spans, GST_CL_FRAME(in),
                GST_CL_BUFFER(&self->pyramid), GST_CL_STRUCT(&self->levels[self->fit.top]),
                GST_CL_STRUCT(scan), GST_CL_BUFFER(&self->field), GST_CL_BUFFER(&self->best),
                GST_CL_BUFFER(&self->peak_count));
  gst_cl_launch(self->scanning, "scan_poses",
                gst_cl_items(queue->tiling.serial ? spans.x : (gsize)scan->width,
                             gst_cl_div_up(scan->height, GST_CL_LOCATE_SCAN_ROWS) *
                                 gst_cl_div_up(scan->poses, scan->poses_an_item)),
                GST_CL_BUFFER(&self->field), GST_CL_BUFFER(&self->probes), GST_CL_STRUCT(scan),
                GST_CL_BUFFER(&self->best));
  gst_cl_launch(self->scanning, "list_peaks", spans, GST_CL_BUFFER(&self->best),
                GST_CL_STRUCT(scan), GST_CL_BUFFER(&self->peaks), GST_CL_BUFFER(&self->peak_count));
  gst_cl_launch(self->scanning, "choose_peaks", gst_cl_groups(1, 1, 256),
                GST_CL_BUFFER(&self->peaks), GST_CL_BUFFER(&self->peak_count), GST_CL_STRUCT(scan),
                GST_CL_BUFFER(&self->chosen));
}

const GstClLocateMatch *gst_cl_search_enqueue(GstClSearch *self, GstClQueue *queue,
                                              const GstClFrame *in) {
  const gsize table = FIT_ITEMS * GST_CL_LOCATE_SUMS * sizeof(cl_float);
  enqueue_scan(self, queue, in);
  gst_cl_launch(self->fitting, "fit_coarsely", gst_cl_groups(self->fit.candidates, 1, FIT_ITEMS),
                GST_CL_FRAME(in), GST_CL_BUFFER(&self->pyramid), GST_CL_BUFFER(&self->level_list),
                GST_CL_BUFFER(&self->points), GST_CL_STRUCT(&self->fit),
                GST_CL_BUFFER(&self->chosen), GST_CL_BUFFER(&self->poses),
                GST_CL_BUFFER(&self->candidates), GST_CL_LOCAL(table));
  gst_cl_launch(self->fitting, "fit_finely", gst_cl_groups(self->fit.candidates, 1, FIT_ITEMS),
                GST_CL_FRAME(in), GST_CL_BUFFER(&self->pyramid), GST_CL_BUFFER(&self->level_list),
                GST_CL_BUFFER(&self->points), GST_CL_STRUCT(&self->fit),
                GST_CL_BUFFER(&self->candidates), GST_CL_BUFFER(&self->checks),
                GST_CL_BUFFER(&self->symmetries), GST_CL_BUFFER(&self->marks),
                GST_CL_BUFFER(&self->matches), GST_CL_LOCAL(table));
  return gst_cl_queue_read(queue, &self->matches,
                           gst_cl_search_count(self) * sizeof(GstClLocateMatch));
}

void gst_cl_search_clear(GstClSearch *self) {
  GstClBuffer *const buffers[] = {
      &self->level_list, &self->points,     &self->poses,   &self->probes, &self->symmetries,
      &self->pyramid,    &self->field,      &self->best,    &self->peaks,  &self->peak_count,
      &self->chosen,     &self->candidates, &self->matches, &self->checks, &self->marks};
  for (guint i = 0; i < G_N_ELEMENTS(buffers); i++)
    gst_cl_buffer_release(buffers[i]);
}
