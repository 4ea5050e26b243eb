/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clsobel
 *
 * Finds edges with a Sobel filter of size 3, 5 or 7.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clsobel size=5 ! videoconvert ! autovideosink
 * ]|
 */
#include <math.h>

#include "base/filter.h"
#include "kernels/measure/sobel.h"

G_DECLARE_FINAL_TYPE(GstClSobel, gst_cl_sobel, GST, CL_SOBEL, GstClFilter)

struct _GstClSobel {
  GstClFilter parent;
  gint size, output, norm, border, border_value;
  gdouble scale;
};

G_DEFINE_TYPE(GstClSobel, gst_cl_sobel, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE(clsobel, "clsobel", GST_RANK_NONE, gst_cl_sobel_get_type())

G_DEFINE_ENUM_TYPE(GstClSobelOutput, gst_cl_sobel_output,
                   {MAGNITUDE, "The gradient's length", "magnitude"},
                   {ABS_X, "|gx|: vertical edges", "abs-x"},
                   {ABS_Y, "|gy|: horizontal edges", "abs-y"},
                   {SIGNED_X, "32768 + gx, as GRAY16_LE", "signed-x"},
                   {SIGNED_Y, "32768 + gy, as GRAY16_LE", "signed-y"})
G_DEFINE_ENUM_TYPE(GstClSobelNorm, gst_cl_sobel_norm, {NORM_L2, "sqrt(gx^2 + gy^2)", "l2"},
                   {NORM_L1, "|gx| + |gy|", "l1"})
G_DEFINE_ENUM_TYPE(GstClSobelBorder, gst_cl_sobel_border,
                   {BORDER_REPLICATE, "Outside is the nearest pixel", "replicate"},
                   {BORDER_CONSTANT, "Outside is border-value", "constant"},
                   {BORDER_ZERO, "No gradient where the window leaves the frame", "zero"})

static GstClOutput classify_output(gint output) {
  return output >= SIGNED_X ? GST_CL_OUTPUT_GREY16 : GST_CL_OUTPUT_GREY;
}

/* The kernel rounds exactly, for which it needs the scale as a fraction. Continued fractions give
 * the closest with a denominator of up to 2^20, so both 0.123456 and 1/24 are taken as they are. */
static void get_scale(const GstClSobel *self, gint *numerator, gint *denominator) {
  if (self->scale == 0) {
    *numerator = 1;
    *denominator = self->output >= SIGNED_X ? 1 : (gint[]){2, 24, 320}[self->size / 2 - 1];
    return;
  }

  gdouble top[2] = {0, 1};
  gdouble bottom[2] = {1, 0};
  for (gdouble rest = self->scale;;) {
    const gdouble term = floor(rest + 1e-7);
    const gdouble next[2] = {term * top[1] + top[0], term * bottom[1] + bottom[0]};
    if (next[0] > G_MAXINT || next[1] > 1 << 20)
      break;
    top[0] = top[1], top[1] = next[0];
    bottom[0] = bottom[1], bottom[1] = next[1];
    rest = 1 / MAX(rest - term, 1e-12);
  }
  *numerator = (gint)top[1];
  *denominator = (gint)bottom[1];
}

static gboolean check_size(const GstClSobel *self, GError **error) {
  return self->size % 2 || gst_cl_bad_setting(error, "The size is %d. Use 3, 5 or 7.", self->size);
}

static gboolean check(GstClTransform *base, GError **error) {
  return GST_CL_TRANSFORM_CLASS(gst_cl_sobel_parent_class)->check(base, error) &&
         check_size(GST_CL_SOBEL(base), error);
}

static gboolean enqueue(GstClFilter *filter, GstClTask *task, GError **error) {
  const GstClSobel *self = GST_CL_SOBEL(filter);
  const GstClFormat *format = &filter->format;
  if (!check_size(self, error))
    return FALSE;

  const GstClGrid grid = gst_cl_patches_of(task->queue, format);
  GstClProgram *program =
      gst_cl_program(task->queue, "measure/sobel.cl", format,
                     task->out->format.bits != format->bits ? "-DOUT_BITS=16" : NULL);
  if (format->bits == 8 && self->size < 7 && self->output == MAGNITUDE &&
      self->border == BORDER_REPLICATE && self->scale == 0) {
    gst_cl_launch(program, self->size == 3 ? "usual_sobel3" : "usual_sobel5", grid,
                  GST_CL_FRAME(task->in), GST_CL_FRAME(task->out), GST_CL_INT(self->norm));
    return TRUE;
  }

  const Mode mode = {self->output, self->norm, self->border,
                     MIN(self->border_value, gst_cl_format_white(format))};
  Scale scale;
  get_scale(self, &scale.numerator, &scale.denominator);
  /* Floats hold an integer under 2^24 exactly, also after halving it. */
  const gboolean exact =
      scale.numerator == 1 && (scale.denominator & (scale.denominator - 1)) == 0 &&
      (self->output != MAGNITUDE || self->norm == NORM_L1) && (format->bits == 8 || self->size < 7);
  scale.factor = (cl_float)((gdouble)scale.numerator / scale.denominator);
  scale.slack = exact ? 0 : 1e-6F;
  gst_cl_launch(program, ((const gchar *[]){"sobel3", "sobel5", "sobel7"})[self->size / 2 - 1],
                grid, GST_CL_FRAME(task->in), GST_CL_FRAME(task->out), GST_CL_STRUCT(&mode),
                GST_CL_STRUCT(&scale));
  return TRUE;
}

static void gst_cl_sobel_init(GstClSobel *self) {
}

static void gst_cl_sobel_class_init(GstClSobelClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class;
  filter_class->classify_output = classify_output;
  filter_class->enqueue = enqueue;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  gst_cl_filter_class_add_channel(klass, FALSE);
  gst_cl_class_set_role(klass, GST_CL_ROLE_FILTER);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL Sobel filter", "Filter/Effect/Video",
      "Finds edges with a 3x3, 5x5 or 7x7 Sobel filter", GST_CL_AUTHOR);

  gst_cl_install(
      klass, GstClSobel, size,
      g_param_spec_int("size", "Size", "Side of the filter: 3, 5 or 7", 3, 7, 3, GST_CL_LIVE));
  gst_cl_install(klass, GstClSobel, output,
                 g_param_spec_enum("output", "Output",
                                   "What goes out. gx is positive where the right is brighter, gy "
                                   "where below is brighter",
                                   gst_cl_sobel_output_get_type(), MAGNITUDE, GST_CL_LIVE));
  gst_cl_install(klass, GstClSobel, norm,
                 g_param_spec_enum("norm", "Norm", "How output=magnitude combines gx and gy",
                                   gst_cl_sobel_norm_get_type(), NORM_L2, GST_CL_LIVE));
  gst_cl_install(klass, GstClSobel, scale,
                 g_param_spec_double("scale", "Scale",
                                     "Multiplies the gradient. 0 means 1/2, 1/24 or 1/320 by size, "
                                     "and 1 for the signed outputs",
                                     0, 1024, 0, GST_CL_LIVE));
  gst_cl_install(klass, GstClSobel, border,
                 g_param_spec_enum("border", "Border", "What happens at the frame's edges",
                                   gst_cl_sobel_border_get_type(), BORDER_REPLICATE, GST_CL_LIVE));
  gst_cl_install(klass, GstClSobel, border_value,
                 g_param_spec_int("border-value", "Border value",
                                  "The grey level outside the frame, for border=constant", 0, 65535,
                                  0, GST_CL_LIVE));
}
