/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clminmax
 *
 * Measures the darkest and the brightest pixels, where they are, the mean and the standard
 * deviation. A frame fails if an extreme is out of bounds.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clminmax high=250 output=stretched ! clreport ! fakesink
 * ]|
 */
#include <math.h>

#include "base/detector.h"
#include "vision/regions/area.h"

#define ROW_GROUP 64
#define MAX_LOCATIONS 65536

enum { OUTPUT_INPUT, OUTPUT_STRETCHED };
enum { END_MIN, END_MAX };

/* As in kernels/measure/minmax.cl. */
typedef struct {
  guint64 count, sum, squares;
  guint32 keys[2], counts[2];
  guint32 locations[]; /* y << 16 | x: a list for each end */
} Board;

G_DECLARE_FINAL_TYPE(GstClMinMax, gst_cl_min_max, GST, CL_MIN_MAX, GstClFilter)

struct _GstClMinMax {
  GstClFilter parent;
  gint low, high, location_limit, output;
  gchar *roi, *mask, *label;
};

G_DEFINE_TYPE(GstClMinMax, gst_cl_min_max, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clminmax, "clminmax", GST_RANK_NONE, gst_cl_min_max_get_type())

G_DEFINE_ENUM_TYPE(GstClMinMaxOutput, gst_cl_min_max_output,
                   {OUTPUT_INPUT, "The input, untouched", "input"},
                   {OUTPUT_STRETCHED, "GRAY8, with the minimum black and the maximum white",
                    "stretched"})

static GstClOutput classify_output(gint output) {
  return output == OUTPUT_INPUT ? GST_CL_OUTPUT_INPUT : GST_CL_OUTPUT_GREY8;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  const GstClMinMax *self = GST_CL_MIN_MAX(filter);
  return gst_cl_area_configure(filter->queue, self->roi, self->mask, error);
}

static const Board *measure(const GstClJob *job, gint limit) {
  GstClQueue *queue = job->queue;
  GstClProgram *program = gst_cl_queue_program(queue, "measure/minmax.cl", "-DOUT_BITS=8");
  const gsize height = queue->format.height;
  const gsize bytes = sizeof(Board) + 2 * sizeof(guint32) * limit;
  GstClBuffer *board = gst_cl_queue_buffer(queue, "board", bytes);
  const GstClBuffer *rows = gst_cl_queue_buffer(queue, "rows", sizeof(cl_int4) * height);
  const GstClBuffer *area = gst_cl_area(queue);

  gst_cl_queue_clear(queue, board, sizeof(Board));
  gst_cl_launch(program, "measure_rows", gst_cl_groups(1, height, ROW_GROUP), GST_CL_FRAME(job->in),
                GST_CL_BUFFER(area), GST_CL_BUFFER(rows), GST_CL_BUFFER(board),
                GST_CL_LOCAL(3 * sizeof(cl_ulong) * ROW_GROUP));
  gst_cl_launch(program, "locate", gst_cl_groups(2, height, ROW_GROUP), GST_CL_FRAME(job->in),
                GST_CL_BUFFER(area), GST_CL_BUFFER(rows), GST_CL_BUFFER(board), GST_CL_INT(limit),
                GST_CL_LOCAL(sizeof(cl_int) * ROW_GROUP));
  if (job->out)
    gst_cl_launch(program, "stretch", gst_cl_patches(queue), GST_CL_FRAME(job->in),
                  GST_CL_FRAME(job->out), GST_CL_BUFFER(board));
  return gst_cl_queue_read(queue, board, bytes);
}

static void set_locations(GstClResult *result, const gchar *field, const guint32 *locations,
                          guint count) {
  GValue list = G_VALUE_INIT;
  gst_value_array_init(&list, count);
  for (guint i = 0; i < count; i++) {
    GValue pair = G_VALUE_INIT;
    gst_value_array_init(&pair, 2);
    for (gint shift = 0; shift <= 16; shift += 16) {
      GValue coordinate = G_VALUE_INIT;
      g_value_set_int(g_value_init(&coordinate, G_TYPE_INT), (guint16)(locations[i] >> shift));
      gst_value_array_append_and_take_value(&pair, &coordinate);
    }
    gst_value_array_append_and_take_value(&list, &pair);
  }
  gst_structure_take_value(result->fields, field, &list);
}

static void report_end(const GstClMinMax *self, const GstClJob *job, const Board *board, gint end,
                       gint limit) {
  static const gchar *const fields[2][3] = {{"min", "min-count", "min-locations"},
                                            {"max", "max-count", "max-locations"}};
  const guint32 *locations = board->locations + (gsize)end * limit;
  const gint key = (gint)board->keys[end];
  const gint value = end == END_MAX ? key - 1 : gst_cl_format_white(&job->in->format) + 1 - key;
  if (key)
    gst_structure_set(job->result->fields, fields[end][0], G_TYPE_INT, value, NULL);
  gst_structure_set(job->result->fields, fields[end][1], G_TYPE_INT, board->counts[end], NULL);
  set_locations(job->result, fields[end][2], locations,
                MIN(board->counts[end], (guint)self->location_limit));

  const gint excess = end == END_MAX ? value - self->high : self->low - value;
  if (key && excess > 0)
    gst_cl_result_add_detection(
        job->result, self->label,
        (GstVideoRectangle){(guint16)locations[0], (guint16)(locations[0] >> 16), 1, 1}, excess, 1);
}

static gboolean process(GstClFilter *filter, GstClJob *job, GError **error) {
  const GstClMinMax *self = GST_CL_MIN_MAX(filter);
  const gint limit = MAX(self->location_limit, 1);
  const Board *board = measure(job, limit);
  if (!gst_cl_queue_wait(job->queue, error))
    return FALSE;

  report_end(self, job, board, END_MIN, limit);
  report_end(self, job, board, END_MAX, limit);
  if (!board->count)
    return TRUE;

  /* Taking the mean's whole part out in integers leaves no large numbers to cancel. */
  const guint64 whole = board->sum / board->count;
  const guint64 rest = board->sum % board->count;
  const gdouble fraction = (gdouble)rest / (gdouble)board->count;
  const gdouble squares = (gdouble)(board->squares - whole * (board->sum + rest));
  gst_structure_set(job->result->fields, "mean", G_TYPE_DOUBLE,
                    (gdouble)board->sum / (gdouble)board->count, "stddev", G_TYPE_DOUBLE,
                    sqrt(MAX(squares / (gdouble)board->count - fraction * fraction, 0)), NULL);
  return TRUE;
}

static void gst_cl_min_max_init(GstClMinMax *self) {
}

static void gst_cl_min_max_class_init(GstClMinMaxClass *klass) {
  klass->parent_class.classify_output = classify_output;
  klass->parent_class.configure = configure;
  klass->parent_class.process = process;
  gst_cl_filter_class_set_kind(&klass->parent_class, "minmax");
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL minimum and maximum", "Filter/Analyzer/Video",
      "Measures the darkest and brightest pixels, the mean and the deviation", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClMinMax, low,
                 g_param_spec_int("low", "Low", "A minimum under this is a detection", 0, 65535, 0,
                                  GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, high,
                 g_param_spec_int("high", "High", "A maximum over this is a detection", 0, 65535,
                                  65535, GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, location_limit,
                 g_param_spec_int("location-limit", "Location limit",
                                  "List this many places of each extreme, in raster order", 0,
                                  MAX_LOCATIONS, 16, GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, output,
                 g_param_spec_enum("output", "Output", "The frame that goes out",
                                   gst_cl_min_max_output_get_type(), OUTPUT_INPUT, GST_CL_LIVE));
  gst_cl_install(klass, GstClMinMax, roi, gst_cl_roi_param());
  gst_cl_install(klass, GstClMinMax, mask, gst_cl_mask_param());
  gst_cl_install(klass, GstClMinMax, label, gst_cl_label_param());
}
