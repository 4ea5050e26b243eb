/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clkernel
 *
 * Finds regions in a map that the user's own OpenCL C function makes of the frame.
 *
 * |[
 * gst-launch-1.0 v4l2src ! clkernel source=streaks.cl parameters=4 threshold=20 ! cloverlay !
 * videoconvert ! autovideosink
 * ]|
 */
#include <math.h>

#include "base/detector.h"
#include "base/numbers.h"
#include "files/wholefile.h"

#define MAX_SOURCE_MIB 1
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

G_DECLARE_FINAL_TYPE(GstClKernel, gst_cl_kernel, GST, CL_KERNEL, GstClDetector)

struct _GstClKernel {
  GstClDetector parent;
  gchar *path, *parameters;
  GstClProgram *program;
  guint parameters_read; /* by its function */
};

G_DEFINE_TYPE(GstClKernel, gst_cl_kernel, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE(clkernel, "clkernel", GST_RANK_NONE, gst_cl_kernel_get_type())

#define PARENT(type) ((type *)gst_cl_kernel_parent_class)

/* Settings */

/* How many of its parameters map() reads; all four, unless its text plainly shows fewer. */
static guint count_parameters_read(const gchar *source) {
  g_autoptr(GRegex) comments =
      g_regex_new("//[^\\n]*|/\\*.*?\\*/", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GRegex) head =
      g_regex_new("\\bmap\\s*\\([^()]*float4\\s+(\\w+)\\s*\\)\\s*\\{", G_REGEX_RAW, 0, NULL);
  g_autofree gchar *code = g_regex_replace_literal(comments, source, -1, 0, " ", 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  gint body = 0;
  if (!code || strstr(code, "#define") || !g_regex_match(head, code, 0, &match))
    return 4;
  g_autofree gchar *name = g_match_info_fetch(match, 1);
  g_match_info_fetch_pos(match, 0, NULL, &body);
  for (gint count = 1; count < 4; count++) {
    g_autofree gchar *other_use = g_strdup_printf("\\b%s\\b(?!\\.[%.*s]\\b)", name, count, "xyz");
    if (!g_regex_match_simple(other_use, code + body, G_REGEX_RAW, 0))
      return count;
  }
  return 4;
}

static gboolean parse_parameters(const gchar *text, guint read, cl_float4 *parameters,
                                 GError **error) {
  g_auto(GStrv) parts = g_strsplit(text ? text : "", ",", -1);
  gdouble numbers[G_N_ELEMENTS(parameters->s)] = {0};
  gboolean valid = !text || (g_strv_length(parts) <= G_N_ELEMENTS(numbers) &&
                             gst_cl_parse_numbers(text, numbers, g_strv_length(parts)));
  for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
    parameters->s[i] = (gfloat)numbers[i];
    valid = valid && isfinite(parameters->s[i]);
  }
  for (gsize i = read; valid && i < G_N_ELEMENTS(numbers); i++)
    if (numbers[i] != 0)
      return gst_cl_bad_setting(error,
                                "parameters is \"%s\", but map() reads only %u of these numbers. A "
                                "comma separates numbers, so write decimals with a point.",
                                text, read);
  return valid ||
         gst_cl_bad_setting(
             error, "parameters is \"%s\". Give up to four numbers with commas, such as 4,0.5.",
             text);
}

/* What follows kernels/regions/kernel.cl. The call of map() comes last, so that a file without that
 * function is a compiler's error and not a linker's. */
static gchar *read_source(const gchar *path, GError **error) {
  if (!path) {
    gst_cl_bad_setting(error, "There is no source. Name a file with an OpenCL C function map().");
    return NULL;
  }
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("Source", path, MAX_SOURCE_MIB, error);
  if (!bytes)
    return NULL;
  gsize size = 0;
  const gchar *data = g_bytes_get_data(bytes, &size);
  g_autofree gchar *text = g_strndup(data, size);
  if (!size || strlen(text) != size) {
    gst_cl_bad_setting(error, "Source \"%s\" %s.", path,
                       size ? "has a NUL byte. Save it as UTF-8" : "is empty");
    return NULL;
  }

  g_autofree gchar *name = g_strdelimit(g_filename_display_basename(path), "\"\\\r\n", '_');
  return g_strdup_printf(
      "#line 1 \"%s\"\n%s\n\n#line 1 \"after the end of %s\"\n"
      "float clkernel_map(Frame f_, int x_, int y_, float4 p_) { return map(f_, x_, y_, p_); }\n",
      name, text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), name);
}

static gboolean check(GstClTransform *base, GError **error) {
  const GstClKernel *self = GST_CL_KERNEL(base);
  if (!PARENT(GstClTransformClass)->check(base, error) ||
      !parse_parameters(self->parameters, 4, &(cl_float4){{0}}, error))
    return FALSE;
  g_autofree gchar *source = read_source(self->path, error);
  return source && parse_parameters(self->parameters, count_parameters_read(source),
                                    &(cl_float4){{0}}, error);
}

static void setting_applied(GstClTransform *base, gconstpointer field, const GParamSpec *pspec) {
  GstClKernel *self = GST_CL_KERNEL(base);
  if (field == &self->path)
    g_clear_pointer(&self->program, gst_cl_program_free);
  PARENT(GstClTransformClass)->setting_applied(base, field, pspec);
}

/* Frames */

static gboolean build(GstClKernel *self, GstClFilter *filter, GError **error) {
  g_autofree gchar *source = read_source(self->path, error);
  if (!source)
    return FALSE;
  self->parameters_read = count_parameters_read(source);
  g_autofree gchar *size = g_strdup_printf("-DCLKERNEL_WIDTH=%d -DCLKERNEL_HEIGHT=%d",
                                           filter->format.width, filter->format.height);
  self->program =
      gst_cl_program_new(filter->queue, "regions/kernel.cl", &filter->format, size, source);
  if (!gst_cl_queue_wait(filter->queue, error))
    g_clear_pointer(&self->program, gst_cl_program_free);
  return self->program != NULL;
}

static gboolean configure(GstClFilter *filter, GError **error) {
  GstClKernel *self = GST_CL_KERNEL(filter);
  return (self->program || build(self, filter, error)) &&
         PARENT(GstClFilterClass)->configure(filter, error);
}

static gboolean map(GstClDetector *detector, GstClTask *task, const GstClStage *stage,
                    GError **error) {
  const GstClKernel *self = GST_CL_KERNEL(detector);
  cl_float4 parameters;
  if (!parse_parameters(self->parameters, self->parameters_read, &parameters, error))
    return FALSE;
  gst_cl_launch(self->program, "clkernel", gst_cl_patches_of(task->queue, &task->in->format),
                GST_CL_FRAME(task->in), GST_CL_STAGE(stage), GST_CL_STRUCT(&parameters));
  return TRUE;
}

static void release(GstClFilter *filter) {
  g_clear_pointer(&GST_CL_KERNEL(filter)->program, gst_cl_program_free);
  PARENT(GstClFilterClass)->release(filter);
}

static void gst_cl_kernel_init(GstClKernel *self) {
}

static void gst_cl_kernel_class_init(GstClKernelClass *klass) {
  GstClFilterClass *filter_class = &klass->parent_class.parent;
  GST_CL_TRANSFORM_CLASS(klass)->check = check;
  GST_CL_TRANSFORM_CLASS(klass)->setting_applied = setting_applied;
  filter_class->configure = configure;
  filter_class->release = release;
  klass->parent_class.map = map;
  gst_cl_detector_class_set_kind(&klass->parent_class, "kernel", 0, GST_CL_PAINT_NOTHING);
  gst_cl_class_set_role(klass, GST_CL_ROLE_DETECT);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "OpenCL detector with your own map", "Filter/Analyzer/Video",
      "Finds regions in the map that an OpenCL C function from a file makes", GST_CL_AUTHOR);

  gst_cl_install(klass, GstClKernel, path,
                 gst_cl_param_spec(GST_CL_HOLDS_FILE, "source", "Source",
                                   "An OpenCL C file with float map(Frame frame, int x, int y, "
                                   "float4 parameters)",
                                   GST_CL_CONFIGURED));
  gst_cl_install(klass, GstClKernel, parameters,
                 gst_cl_param_spec(GST_CL_HOLDS_NUMBERS, "parameters", "Parameters",
                                   "Up to four numbers for the function, separated by commas; "
                                   "the others are 0",
                                   GST_CL_LIVE));
}
