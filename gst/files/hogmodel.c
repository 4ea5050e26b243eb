/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/hogmodel.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "files/hogfile.h"
#include "files/wholefile.h"

/* Descriptor values are at most 1, so no score can overflow a float. */
#define MAX_WEIGHT 1e30

/* The fields of one object in a file. */
typedef struct {
  const GPtrArray *fields;
  gchar *path;
} Object;

GstClHogModel *gst_cl_hog_model_new(const GstClHogGeometry *geometry) {
  GstClHogModel *model = g_new(GstClHogModel, 1);
  *model = (GstClHogModel){*geometry, g_new0(gfloat, gst_cl_hog_length(geometry))};
  return model;
}

void gst_cl_hog_model_free(GstClHogModel *model) {
  g_free(model->weights);
  g_free(model);
}

/* Fields */

/* The path of the first object that has a field `name`, which begins with a slash. */
static gchar *find_object(const GPtrArray *fields, const gchar *name) {
  for (guint i = 0; i < fields->len; i++) {
    const gchar *path = ((const GstClHogField *)fields->pdata[i])->path;
    if (g_str_has_suffix(path, name))
      return g_strndup(path, strlen(path) - strlen(name));
  }
  return NULL;
}

static const GstClHogField *find(const Object *object, const gchar *name) {
  g_autofree gchar *path = g_strconcat(object->path, "/", name, NULL);
  for (guint i = 0; i < object->fields->len; i++) {
    const GstClHogField *field = object->fields->pdata[i];
    if (g_str_equal(field->path, path))
      return field;
  }
  return NULL;
}

static gchar *get_word(const Object *object, const gchar *name) {
  const GstClHogField *field = find(object, name);
  return field ? g_strstrip(g_strdup(field->text->str)) : NULL;
}

/* `count` is the number of values that there must be, or 0 for any. */
static GArray *get_numbers(const Object *object, const gchar *name, gsize count, GError **error) {
  const GstClHogField *field = find(object, name);
  if (!field) {
    gst_cl_refuse_file(error, "has no %s. It may be cut short.", name);
    return NULL;
  }
  g_autoptr(GArray) numbers = gst_cl_hog_parse_numbers(field, error);
  if (numbers && count && numbers->len != count) {
    gst_cl_refuse_file(error, "has %u values in %s, where there should be %zu.", numbers->len, name,
                       count);
    return NULL;
  }
  return g_steal_pointer(&numbers);
}

static gboolean get_real(const Object *object, const gchar *name, gdouble *value, GError **error) {
  g_autoptr(GArray) numbers = get_numbers(object, name, 1, error);
  if (numbers)
    *value = g_array_index(numbers, gdouble, 0);
  return numbers != NULL;
}

/* Reads one whole number, or two if there is a `second`. */
static gboolean get_whole(const Object *object, const gchar *name, gint *first, gint *second,
                          GError **error) {
  g_autoptr(GArray) numbers = get_numbers(object, name, second ? 2 : 1, error);
  for (guint i = 0; numbers && i < numbers->len; i++) {
    const gdouble value = g_array_index(numbers, gdouble, i);
    if (value < 0 || value > G_MAXINT || value != floor(value))
      return gst_cl_refuse_file(error, "has %g in %s, which is not a count.", value, name);
    *(i && second ? second : first) = (gint)value;
  }
  return numbers != NULL;
}

/* Leaves `flag` as it is if there is no such field. OpenCV 5 writes a word, and older ones 0 or 1.
 */
static gboolean get_flag(const Object *object, const gchar *name, gboolean *flag, GError **error) {
  g_autofree gchar *word = get_word(object, name);
  if (!word)
    return TRUE;
  *flag = g_str_equal(word, "true");
  return *flag || g_str_equal(word, "false") || get_whole(object, name, flag, NULL, error);
}

/* Formats. Each gives the weights, with or without a final bias. */

static GArray *read_descriptor(const Object *hog, GstClHogGeometry *g, GError **error) {
  if (!get_whole(hog, "winSize", &g->window.x, &g->window.y, error) ||
      !get_whole(hog, "blockSize", &g->block.x, &g->block.y, error) ||
      !get_whole(hog, "blockStride", &g->block_stride.x, &g->block_stride.y, error) ||
      !get_whole(hog, "cellSize", &g->cell.x, &g->cell.y, error) ||
      !get_whole(hog, "nbins", &g->bins, NULL, error) ||
      (find(hog, "winSigma") && !get_real(hog, "winSigma", &g->sigma, error)) ||
      (find(hog, "L2HysThreshold") && !get_real(hog, "L2HysThreshold", &g->clip, error)) ||
      !get_flag(hog, "gammaCorrection", &g->gamma, error) ||
      !get_flag(hog, "signedGradient", &g->is_signed, error))
    return NULL;

  const gchar *name = find(hog, "SVMDetector/data") ? "SVMDetector/data" : "SVMDetector";
  if (find(hog, name))
    return get_numbers(hog, name, 0, error);
  gst_cl_refuse_file(error, "has HOG parameters but no weights (SVMDetector). Call setSVMDetector "
                            "before saving it.");
  return NULL;
}

/* OpenCV's decision value is positive for the lower of two labels, which is the background. A
 * regression's is the prediction itself, which is higher for the object. */
static gboolean get_svm_sign(const Object *svm, gdouble *sign, GError **error) {
  g_autofree gchar *kernel = get_word(svm, "kernel/type");
  g_autofree gchar *type = get_word(svm, find(svm, "svmType") ? "svmType" : "svm_type");
  if (!g_str_equal(kernel, "LINEAR"))
    return gst_cl_refuse_file(
        error, "is an SVM with the non-linear kernel %.24s. Train a LINEAR one.", kernel);
  if (!type || !(g_str_has_suffix(type, "_SVC") || g_str_has_suffix(type, "_SVR")))
    return gst_cl_refuse_file(error, "is an SVM of type %.24s. Train one on two classes.",
                              type ? type : "unknown");

  gint classes = 2;
  *sign = g_str_has_suffix(type, "_SVC") ? -1 : 1;
  if (*sign < 0 && !get_whole(svm, "class_count", &classes, NULL, error))
    return FALSE;
  return classes == 2 ||
         gst_cl_refuse_file(
             error, "is an SVM with %d classes. Train one on two classes: background and object.",
             classes);
}

/* The detector is the sum of the support vectors, each times its alpha, followed by -rho. */
static GArray *read_svm(const Object *svm, GError **error) {
  gdouble sign = 0;
  gdouble rho = 0;
  gint length = 0;
  gint total = 0;
  gint used = 0;
  if (!get_svm_sign(svm, &sign, error) || !get_whole(svm, "var_count", &length, NULL, error) ||
      !get_whole(svm, "sv_total", &total, NULL, error) ||
      !get_whole(svm, "decision_functions/sv_count", &used, NULL, error) ||
      !get_real(svm, "decision_functions/rho", &rho, error))
    return NULL;
  if (length == 0 || used == 0 || used > total) {
    gst_cl_refuse_file(error, "uses %d of %d support vectors of length %d.", used, total, length);
    return NULL;
  }

  g_autoptr(GArray) vectors = get_numbers(svm, "support_vectors", (gsize)total * length, error);
  g_autoptr(GArray) alphas =
      vectors ? get_numbers(svm, "decision_functions/alpha", used, error) : NULL;
  g_autoptr(GArray) indices = NULL;
  /* It ends a classifier's file, so without it the file may have been cut. */
  const gboolean indexed = find(svm, "decision_functions/index") || (sign < 0 && total > 1);
  if (!alphas ||
      (indexed && !(indices = get_numbers(svm, "decision_functions/index", used, error))))
    return NULL;

  g_autoptr(GArray) weights = g_array_new(FALSE, TRUE, sizeof(gdouble));
  g_array_set_size(weights, length + 1);
  for (gint i = 0; i < used; i++) {
    const gdouble index = indices ? g_array_index(indices, gdouble, i) : i;
    if (index < 0 || index >= total) {
      gst_cl_refuse_file(error, "refers to support vector %g, but has %d.", index, total);
      return NULL;
    }
    const gdouble *vector = &g_array_index(vectors, gdouble, (gsize)index * length);
    for (gint k = 0; k < length; k++)
      g_array_index(weights, gdouble, k) += sign * g_array_index(alphas, gdouble, i) * vector[k];
  }
  g_array_index(weights, gdouble, length) = -sign * rho;
  return g_steal_pointer(&weights);
}

static gboolean is_one_matrix(const Object *matrix) {
  guint known = 0;
  for (const gchar *const *name =
           (const gchar *[]){"type_id", "rows", "cols", "sizes", "dt", "data", NULL};
       *name; name++)
    known += find(matrix, *name) != NULL;
  return known == matrix->fields->len;
}

/* Base64 has no closing bracket, so only the count shows that its end is lost. */
static GArray *read_matrix(const Object *matrix, GError **error) {
  gint rows = 0;
  gint columns = 1;
  if (find(matrix, "rows") && (!get_whole(matrix, "rows", &rows, NULL, error) ||
                               !get_whole(matrix, "cols", &columns, NULL, error)))
    return NULL;
  if (find(matrix, "sizes") && !get_whole(matrix, "sizes", &rows, NULL, error))
    return NULL;
  return get_numbers(matrix, "data", (gsize)rows * columns, error);
}

/* A list may also have been saved with cv::FileStorage, alone, as a vector or a matrix. */
static GArray *read_list(const GPtrArray *fields, GError **error) {
  g_autofree gchar *matrix = find_object(fields, "/dt");
  if (matrix && is_one_matrix(&(Object){fields, matrix}))
    return read_matrix(&(Object){fields, matrix}, error);
  if (fields->len == 1)
    return gst_cl_hog_parse_numbers(fields->pdata[0], error);
  gst_cl_refuse_file(error, fields->len == 0
                                ? "is empty."
                                : "is not a HOGDescriptor, an SVM or a list of weights.");
  return NULL;
}

static GstClHogModel *read_model(const GPtrArray *fields, GstClHogGeometry geometry,
                                 GError **error) {
  g_autofree gchar *hog = find_object(fields, "/winSize");
  g_autofree gchar *svm = hog ? NULL : find_object(fields, "/kernel/type");
  g_autoptr(GArray) weights = hog   ? read_descriptor(&(Object){fields, hog}, &geometry, error)
                              : svm ? read_svm(&(Object){fields, svm}, error)
                                    : read_list(fields, error);
  if (!weights || !gst_cl_hog_geometry_check(&geometry, error))
    return NULL;

  const gsize length = gst_cl_hog_length(&geometry);
  const gsize given = weights->len - (svm != NULL);
  if (given != length && (svm || given != length + 1)) {
    gst_cl_refuse_file(error,
                       "has %zu weights, but a %dx%d window needs %zu, or %zu with a bias.%s",
                       given, geometry.window.x, geometry.window.y, length, length + 1,
                       hog ? "" : " Set window to the size that it was trained on.");
    return NULL;
  }

  g_autoptr(GstClHogModel) model = gst_cl_hog_model_new(&geometry);
  for (guint i = 0; i < weights->len; i++) {
    const gdouble weight = g_array_index(weights, gdouble, i);
    if (!(fabs(weight) <= MAX_WEIGHT)) {
      gst_cl_refuse_file(error, "has %g as weight %u, but the limit is %g.", weight, i + 1,
                         MAX_WEIGHT);
      return NULL;
    }
    *(i < length ? &model->weights[i] : &model->bias) = (gfloat)weight;
  }
  return g_steal_pointer(&model);
}

GstClHogModel *gst_cl_hog_model_parse(const gchar *text, gsize size, const gchar *path,
                                      const GstClHogGeometry *assumed, GError **error) {
  g_autoptr(GPtrArray) fields = gst_cl_hog_parse_fields(text, size, error);
  GstClHogModel *model = fields ? read_model(fields, *assumed, error) : NULL;
  if (!model)
    g_prefix_error(error, "Model \"%s\" ", path);
  return model;
}

GstClHogModel *gst_cl_hog_model_load(const gchar *path, const GstClHogGeometry *assumed,
                                     GError **error) {
  GStatBuf status;
  if (g_stat(path, &status) == 0 && status.st_size > GST_CL_HOG_MAX_FILE_BYTES) {
    gst_cl_refuse_file(error,
                       "Model \"%s\" has %jd bytes, but the limit is %d MiB. Save only the "
                       "detector, with HOGDescriptor.save.",
                       path, (intmax_t)status.st_size, GST_CL_HOG_MAX_FILE_BYTES >> 20);
    return NULL;
  }
  g_autoptr(GBytes) bytes = gst_cl_read_file("Model", path, error);
  if (!bytes)
    return NULL;
  const gsize size = g_bytes_get_size(bytes);
  g_autofree gchar *text =
      g_realloc(g_bytes_unref_to_data(g_steal_pointer(&bytes), &(gsize){0}), size + 1);
  text[size] = 0;
  return gst_cl_hog_model_parse(text, size, path, assumed, error);
}

static void append_real(GString *text, const gchar *before, gdouble value) {
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append(g_string_append(text, before),
                  g_ascii_formatd(digits, sizeof digits, "%.8e", value));
}

gchar *gst_cl_hog_model_to_yaml(const GstClHogModel *model) {
  const GstClHogGeometry *g = &model->geometry;
  GString *text = g_string_new("%YAML:1.0\n---\ndetector: !!opencv-object-detector-hog\n");
  g_string_append_printf(text,
                         "   winSize: [ %d, %d ]\n   blockSize: [ %d, %d ]\n"
                         "   blockStride: [ %d, %d ]\n   cellSize: [ %d, %d ]\n   nbins: %d\n"
                         "   derivAperture: 1\n   histogramNormType: 0\n   gammaCorrection: %d\n"
                         "   nlevels: 64\n   signedGradient: %d",
                         g->window.x, g->window.y, g->block.x, g->block.y, g->block_stride.x,
                         g->block_stride.y, g->cell.x, g->cell.y, g->bins, g->gamma, g->is_signed);
  append_real(text, "\n   winSigma: ", gst_cl_hog_sigma(g));
  append_real(text, "\n   L2HysThreshold: ", g->clip);
  g_string_append(text, "\n   SVMDetector: [");
  for (gsize i = 0; i < gst_cl_hog_length(g); i++) {
    append_real(text, i % 4 ? " " : "\n       ", model->weights[i]);
    g_string_append_c(text, ',');
  }
  append_real(text, "\n       ", model->bias);
  return g_string_free(g_string_append(text, " ]\n"), FALSE);
}
