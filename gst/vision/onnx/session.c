/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/onnx/session.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "cl/error.h"

#define GST_CAT_DEFAULT gst_cl_debug
#define CALL(function, ...) gst_cl_ort_check(self->ort, self->ort->function(__VA_ARGS__), error)

/* With 0, ONNX Runtime ties a thread to each core of the machine, even to those that taskset or a
 * container has taken from the process. */
static gint count_threads(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                 CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_ONLN)
             ? CPU_COUNT(&allowed)
             : 0;
}

static gboolean open_on(GstClSession *self, gboolean gpu, GError **error) {
  gpointer options = NULL;
  self->provider = gpu ? "cuda" : "cpu";
  /* Its threads would otherwise spin between frames, and take the cores from other elements. */
  const gboolean opened =
      CALL(CreateSessionOptions, &options) &&
      CALL(AddSessionConfigEntry, options, "session.intra_op.allow_spinning", "0") &&
      CALL(SetIntraOpNumThreads, options, count_threads()) &&
      (!gpu || CALL(append_cuda, options, 0)) &&
      CALL(CreateSession, self->ort->env, self->path, options, &self->session);
  g_clear_pointer(&options, self->ort->ReleaseSessionOptions);
  return opened;
}

static gboolean open_model(GstClSession *self, gboolean may_use_gpu, GError **error) {
  g_autoptr(GError) refusal = NULL;
  if (may_use_gpu && self->ort->append_cuda && open_on(self, TRUE, &refusal))
    return TRUE;
  if (refusal)
    GST_WARNING("%s does not run on the GPU. %s", self->path, refusal->message);
  if (open_on(self, FALSE, error))
    return TRUE;
  g_prefix_error(error, "The model \"%s\" cannot be loaded. It must be an ONNX file. ", self->path);
  return FALSE;
}

static gchar *take_text(const GstClSession *self, gchar *text) {
  gchar *copy = text ? g_utf8_make_valid(text, -1) : NULL;
  if (text)
    gst_cl_ort_check(self->ort, self->ort->AllocatorFree(self->ort->allocator, text), NULL);
  return copy;
}

static gboolean read_shape(const GstClSession *self, gpointer tensor, GstClTensorShape *shape,
                           GError **error) {
  gint type = 0;
  if (tensor && !(CALL(GetTensorElementType, tensor, &type) &&
                  CALL(GetDimensionsCount, tensor, &shape->rank)))
    return FALSE;
  if (type != GST_CL_ORT_FLOAT || shape->rank > GST_CL_MAX_RANK)
    return gst_cl_bad_setting(error,
                              "The model \"%s\" does not take and give tensors of 32-bit floats. "
                              "Export it without half precision.",
                              self->path);
  return CALL(GetDimensions, tensor, shape->sides, shape->rank);
}

static gboolean describe(GstClSession *self, gboolean input, GError **error) {
  gpointer type = NULL, tensor = NULL;
  gchar *name = NULL;
  const gboolean done =
      (input ? CALL(SessionGetInputName, self->session, 0, self->ort->allocator, &name) &&
                   CALL(SessionGetInputTypeInfo, self->session, 0, &type)
             : CALL(SessionGetOutputName, self->session, 0, self->ort->allocator, &name) &&
                   CALL(SessionGetOutputTypeInfo, self->session, 0, &type)) &&
      CALL(CastTypeInfoToTensorInfo, type, &tensor) &&
      read_shape(self, tensor, input ? &self->input : &self->output, error);
  *(input ? &self->input_name : &self->output_name) = take_text(self, name);
  g_clear_pointer(&type, self->ort->ReleaseTypeInfo);
  return done;
}

static gboolean check_input(GstClSession *self, GError **error) {
  const gint64 *sides = self->input.sides;
  gsize inputs = 0;
  if (!CALL(SessionGetInputCount, self->session, &inputs))
    return FALSE;
  if (inputs != 1)
    return gst_cl_bad_setting(error, "The model \"%s\" has %zu inputs. It must take one picture.",
                              self->path, inputs);
  if (!describe(self, TRUE, error) || !describe(self, FALSE, error))
    return FALSE;
  return (self->input.rank == 4 && ABS(sides[0]) == 1 && (sides[1] == 1 || sides[1] == 3)) ||
         gst_cl_session_refuse(self, error,
                               "It must take one picture, as 1 x channels x height x width.");
}

GstClSession *gst_cl_session_new(const gchar *path, gboolean may_use_gpu, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, R_OK) != 0) {
    gst_cl_bad_setting(error, "The model \"%s\" is missing, or is not a file that can be read.",
                       path);
    return NULL;
  }
  g_autoptr(GstClSession) self = g_new0(GstClSession, 1);
  self->path = g_strdup(path);
  self->ort = gst_cl_ort_get(error);
  return self->ort && open_model(self, may_use_gpu, error) && check_input(self, error)
             ? g_steal_pointer(&self)
             : NULL;
}

void gst_cl_session_free(GstClSession *self) {
  if (self->ort) {
    g_clear_pointer(&self->last_output, self->ort->ReleaseValue);
    g_clear_pointer(&self->session, self->ort->ReleaseSession);
  }
  g_free(self->path);
  g_free(self->input_name);
  g_free(self->output_name);
  g_free(self);
}

gchar *gst_cl_session_get_metadata(const GstClSession *self, const gchar *key) {
  GError **error = NULL;
  gpointer metadata = NULL;
  gchar *value = NULL;
  if (CALL(SessionGetModelMetadata, self->session, &metadata))
    CALL(ModelMetadataLookupCustomMetadataMap, metadata, self->ort->allocator, key, &value);
  g_clear_pointer(&metadata, self->ort->ReleaseModelMetadata);
  return take_text(self, value);
}

static gchar *shape_text(const GstClTensorShape *shape) {
  GString *text = g_string_new(shape->rank ? "" : "an unknown shape");
  for (gsize i = 0; i < shape->rank; i++)
    if (shape->sides[i] < 0)
      g_string_append_printf(text, "%s?", i ? "x" : "");
    else
      g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "x" : "", shape->sides[i]);
  return g_string_free(text, FALSE);
}

gboolean gst_cl_session_refuse(const GstClSession *self, GError **error, const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree gchar *why = g_strdup_vprintf(format, args);
  va_end(args);
  g_autofree gchar *in = shape_text(&self->input), *out = shape_text(&self->output);
  return gst_cl_bad_setting(error, "The model \"%s\" takes %s as \"%s\" and gives %s as \"%s\". %s",
                            self->path, in, self->input_name, out, self->output_name, why);
}

const gfloat *gst_cl_session_run(GstClSession *self, gfloat *picture, gint width, gint height,
                                 GstClTensorShape *shape, GError **error) {
  const gint64 sides[] = {1, self->input.sides[1], height, width};
  gpointer input = NULL, info = NULL, data = NULL;
  g_clear_pointer(&self->last_output, self->ort->ReleaseValue);
  const gboolean done =
      CALL(CreateTensorWithDataAsOrtValue, self->ort->host_memory, picture,
           sizeof(gfloat) * sides[1] * height * width, sides, 4, GST_CL_ORT_FLOAT, &input) &&
      CALL(Run, self->session, NULL, &self->input_name, &input, 1, &self->output_name, 1,
           &self->last_output) &&
      CALL(GetTensorTypeAndShape, self->last_output, &info) &&
      read_shape(self, info, shape, error) && CALL(GetTensorMutableData, self->last_output, &data);
  g_clear_pointer(&input, self->ort->ReleaseValue);
  g_clear_pointer(&info, self->ort->ReleaseTensorTypeAndShapeInfo);
  if (!done)
    return NULL;

  static const gfloat nothing = 0;
  gsize count = 1;
  gint finite = TRUE;
  for (gsize i = 0; i < shape->rank; i++)
    count *= shape->sides[i];
  for (gsize i = 0; i < count; i++)
    finite &= fabsf(((gfloat *)data)[i]) <= G_MAXFLOAT;
  if (finite)
    return count ? data : &nothing;
  gst_cl_session_refuse(self, error, "Its output holds values that are not numbers.");
  return NULL;
}
