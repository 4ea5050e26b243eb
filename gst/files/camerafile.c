/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/camerafile.h"

#include <math.h>
#include <string.h>

#include "files/hogfile.h"
#include "files/wholefile.h"

#define ROLE "Calibration"
#define FORMAT_VERSION 1
#define XML_ROOT "/opencv_storage"
#define MAX_SIDE 16384
#define MAX_VALUE 1e9
#define MAX_NUMBERS 14
#define MAX_TANGENTIAL 0.01 /* of a lens that is not badly off its axis */

/* The names that OpenCV's samples and tutorials, ROS and its messages use. */
#define MATRIX "cameramatrix intrinsicmatrix mtx k"
#define FISHEYE "equidistant fisheye"
#define SIZE "imagesize imgsize cameraresolution resolution dim"
#define LENS                                                                                       \
  "distortioncoefficients distortioncoeffs distortioncoefs distortion distcoefficients "           \
  "distcoeffs distcoeff distcoefs distcoef dist d"

typedef struct {
  gdouble values[MAX_NUMBERS];
  guint count; /* 0 if the file has no such key */
} Numbers;

/* Whether `text` is one of the `words`, whatever its case, underscores and quotes. */
static gboolean is_among(const gchar *text, const gchar *words) {
  g_autoptr(GString) word = g_string_new(" ");
  g_autofree gchar *all = g_strconcat(" ", words, " ", NULL);
  for (gsize i = 0; text[i]; i++)
    if (!strchr("_\" \t\r\n", text[i]))
      g_string_append_c(word, g_ascii_tolower(text[i]));
  return strstr(all, g_string_append_c(word, ' ')->str) != NULL;
}

/* The key at the top of the file, without the "/data" of a matrix. */
static gchar *key_of(const GstClHogField *field) {
  const gchar *key = field->path + (g_str_has_prefix(field->path, XML_ROOT) ? strlen(XML_ROOT) : 0);
  key += *key == '/';
  return g_strndup(key, strlen(key) - (g_str_has_suffix(key, "/data") ? strlen("/data") : 0));
}

/* The first field with one of these names, apart from `except`, which may be NULL. */
static const GstClHogField *find_other(const GPtrArray *fields, const gchar *names,
                                       const GstClHogField *except) {
  for (guint i = 0; i < fields->len; i++) {
    g_autofree gchar *key = key_of(fields->pdata[i]);
    if (is_among(key, names) && (!except || fields->pdata[i] != except))
      return fields->pdata[i];
  }
  return NULL;
}

#define find(fields, names) find_other(fields, names, NULL)

static gboolean says(const GstClHogField *field, const gchar *words) {
  return field && is_among(field->text->str, words);
}

/* The values of a repeated key are joined, and a decimal comma splits one in two. A matrix that
 * states its shape shows both. */
static gboolean check_shape(const GPtrArray *fields, const GstClHogField *data, guint count,
                            GError **error) {
  g_autofree gchar *key = key_of(data);
  const gsize length = strlen(data->path) - strlen("data");
  gdouble stated = 1;
  guint sides = 0;
  for (guint i = 0; i < fields->len && g_str_has_suffix(data->path, "/data"); i++) {
    const GstClHogField *side = fields->pdata[i];
    if (strncmp(side->path, data->path, length) != 0 || !is_among(side->path + length, "rows cols"))
      continue;
    stated *= g_ascii_strtod(side->text->str, NULL);
    sides++;
  }
  return sides < 2 || stated == count ||
         gst_cl_refuse_file(error, "has %u numbers in %s, but its rows and cols make %g.", count,
                            key, stated);
}

/* `counts` has a bit for each number of values that is right. */
static gboolean read_numbers(const GPtrArray *fields, const gchar *names, guint counts,
                             const gchar *expected, Numbers *numbers, GError **error) {
  const GstClHogField *field = find(fields, names), *other = find_other(fields, names, field);
  *numbers = (Numbers){0};
  if (!field)
    return TRUE;
  g_autofree gchar *key = key_of(field), *other_key = other ? key_of(other) : NULL;
  if (other && !g_string_equal(field->text, other->text))
    return gst_cl_refuse_file(
        error, "has both %.40s and %.40s, which differ. Remove the one that is not meant.", key,
        other_key);
  g_autoptr(GArray) list = gst_cl_hog_parse_numbers(field, error);
  if (!list)
    return FALSE;
  if (list->len > MAX_NUMBERS || !(counts >> list->len & 1))
    return gst_cl_refuse_file(error, "has %u numbers in %s, where it needs %s.", list->len, key,
                              expected);
  for (numbers->count = 0; numbers->count < list->len; numbers->count++) {
    numbers->values[numbers->count] = g_array_index(list, gdouble, numbers->count);
    if (fabs(numbers->values[numbers->count]) > MAX_VALUE)
      return gst_cl_refuse_file(error, "has a number over %g in %s.", MAX_VALUE, key);
  }
  return check_shape(fields, field, list->len, error);
}

#define read_exactly(fields, names, count, numbers, error)                                         \
  read_numbers(fields, names, 1 << (count), #count, numbers, error)

static gboolean check_version(const GPtrArray *fields, GError **error) {
  Numbers version;
  return read_exactly(fields, "clinspectversion", 1, &version, error) &&
         (!version.count || version.values[0] == FORMAT_VERSION ||
          gst_cl_refuse_file(error, "has version %g, but this release reads version %d.",
                             version.values[0], FORMAT_VERSION));
}

static gboolean is_projection(const gdouble *m) {
  return m[0] >= 1 && m[4] >= 1 && m[3] == 0 && m[6] == 0 && m[7] == 0 && m[8] == 1;
}

static gboolean read_matrix(GstClCamera *camera, const GPtrArray *fields, GError **error) {
  Numbers matrix;
  if (!read_exactly(fields, MATRIX, 9, &matrix, error))
    return FALSE;
  if (!matrix.count)
    return gst_cl_refuse_file(error, "has no camera_matrix, so it is no camera file of OpenCV, "
                                     "ROS or \"clinspect calibrate\".");
  memcpy(camera->matrix, matrix.values, sizeof camera->matrix);
  return is_projection(camera->matrix) ||
         gst_cl_refuse_file(error, "has a camera_matrix that is not fx 0 cx, 0 fy cy, 0 0 1 with "
                                   "focal lengths in pixels. Is it transposed, or uncalibrated?");
}

static gboolean read_size(GstClCamera *camera, const GPtrArray *fields, GError **error) {
  Numbers size, width, height;
  /* A bare width may be the board's. */
  const gboolean is_bare = !find(fields, "imagewidth " SIZE);
  if (!read_exactly(fields, SIZE, 2, &size, error) ||
      !read_exactly(fields, is_bare ? "width" : "imagewidth", 1, &width, error) ||
      !read_exactly(fields, is_bare ? "height" : "imageheight", 1, &height, error))
    return FALSE;
  if (width.count && height.count)
    size = (Numbers){{width.values[0], height.values[0]}, 2};
  if (!size.count)
    return gst_cl_refuse_file(error, "does not say which size of frame it is for. Add "
                                     "image_width and image_height, as the pictures had them.");
  camera->width = (gint)size.values[0];
  camera->height = (gint)size.values[1];
  return (MIN(camera->width, camera->height) >= 2 &&
          MAX(camera->width, camera->height) <= MAX_SIDE) ||
         gst_cl_refuse_file(error, "is for frames of %dx%d, but sides are from 2 to %d.",
                            camera->width, camera->height, MAX_SIDE);
}

/* `is_stated` is whether the file says which model it is for. */
static gboolean read_model(GstClCamera *camera, const GPtrArray *fields, gboolean *is_stated,
                           GError **error) {
  const GstClHogField *model = find(fields, "distortionmodel distortiontype");
  const GstClHogField *flag = find(fields, "fisheyemodel fisheye isfisheye usefisheye");
  const GstClHogField *kind = find(fields, "cameramodel model");
  *is_stated = model || flag;
  camera->fisheye = says(model, FISHEYE) || says(kind, FISHEYE) || says(flag, "1 1. 1.0 true yes");
  if (find(fields, "xi") || says(kind, "omni omnidir mei"))
    return gst_cl_refuse_file(error, "is for an omnidirectional camera, which is not supported.");
  if (flag && !camera->fisheye && !says(flag, "0 0. 0.0 false no"))
    return gst_cl_refuse_file(error, "has a fisheye_model that is neither 0 nor 1.");
  if (!model || says(model, FISHEYE " plumbbob rationalpolynomial radtan"))
    return TRUE;
  g_autofree gchar *name = g_utf8_make_valid(model->text->str, (gssize)MIN(model->text->len, 40));
  return gst_cl_refuse_file(error,
                            "has the distortion_model %s, and not plumb_bob, "
                            "rational_polynomial or equidistant.",
                            g_strchomp(name));
}

/* cv::fisheye has four coefficients too, and calls them D. Its last two are mostly far larger than
 * the tangential terms that they would be taken for. */
static gboolean may_be_fisheye(const GPtrArray *fields, const Numbers *lens) {
  const gdouble tangential = fmax(fabs(lens->values[2]), fabs(lens->values[3]));
  return lens->count == 4 && tangential > (find(fields, "d dim") ? 0 : MAX_TANGENTIAL);
}

static gboolean read_lens(GstClCamera *camera, const GPtrArray *fields, GError **error) {
  gboolean is_stated;
  if (!read_model(camera, fields, &is_stated, error))
    return FALSE;
  Numbers lens;
  if (!(camera->fisheye ? read_exactly(fields, LENS, 4, &lens, error)
                        : read_numbers(fields, LENS, 1 << 4 | 1 << 5 | 1 << 8 | 1 << 12 | 1 << 14,
                                       "4, 5, 8, 12 or 14", &lens, error)))
    return FALSE;
  if (!lens.count)
    return gst_cl_refuse_file(error, "has no distortion_coefficients. Is it cut short?");
  if (!is_stated && !camera->fisheye && may_be_fisheye(fields, &lens))
    return gst_cl_refuse_file(
        error,
        "has 4 distortion coefficients, which may be those of cv::fisheye. Add \"distortion_model: "
        "equidistant\" if they are, or else \"distortion_model: plumb_bob\".");
  memcpy(camera->lens, lens.values, sizeof camera->lens);
  return (lens.values[12] == 0 && lens.values[13] == 0) ||
         gst_cl_refuse_file(error, "is for a tilted sensor, which is not supported. Calibrate "
                                   "without CALIB_TILTED_MODEL.");
}

static gboolean read_plane(GstClCamera *camera, const GPtrArray *fields, GError **error) {
  Numbers rvec, tvec;
  if (!read_exactly(fields, "planervec", 3, &rvec, error) ||
      !read_exactly(fields, "planetvecmm", 3, &tvec, error))
    return FALSE;
  memcpy(camera->rvec, rvec.values, sizeof camera->rvec);
  memcpy(camera->tvec, tvec.values, sizeof camera->tvec);
  camera->has_plane = rvec.count || tvec.count || find(fields, "clinspectversion");
  return !camera->has_plane || (rvec.count && tvec.count) ||
         gst_cl_refuse_file(error, "lacks plane_rvec or plane_tvec_mm. Is it cut short?");
}

static gboolean is_rotation(const gdouble *m) {
  gdouble error = 0;
  for (gsize i = 0; i < 9; i += 3)
    for (gsize j = 0; j < 9; j += 3)
      error += fabs(m[i] * m[j] + m[i + 1] * m[j + 1] + m[i + 2] * m[j + 2] - (i == j));
  return error < 0.01;
}

/* ROS leaves both matrices zero if they are not known. In other files, R is a board's or a camera's
 * pose. */
static gboolean read_rectification(GstClCamera *camera, const GPtrArray *fields, GError **error) {
  static const gdouble identity[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  Numbers rotation = {0}, projection = {0};
  if ((find(fields, "projectionmatrix") ||
       (find(fields, "distortionmodel") && find(fields, "p rectificationmatrix"))) &&
      (!read_exactly(fields, "rectificationmatrix r", 9, &rotation, error) ||
       !read_exactly(fields, "projectionmatrix p", 12, &projection, error)))
    return FALSE;
  memcpy(camera->rotation, rotation.values[8] != 0 ? rotation.values : identity, sizeof identity);
  for (gint i = 0; i < 9; i++)
    camera->projection[i] =
        projection.values[0] != 0 ? projection.values[i / 3 * 4 + i % 3] : camera->matrix[i];
  return (is_rotation(camera->rotation) && is_projection(camera->projection)) ||
         gst_cl_refuse_file(error,
                            "has a rectification_matrix that is no rotation, or a "
                            "projection_matrix that is not fx 0 cx tx, 0 fy cy ty, 0 0 1 0.");
}

gboolean gst_cl_camera_parse(GstClCamera *camera, const gchar *text, gsize size, GError **error) {
  if (size == 0)
    return gst_cl_refuse_file(error, "is empty.");
  if (strstr(text, "!!python/object"))
    return gst_cl_refuse_file(error, "holds pickled Python objects. Save each array's tolist().");
  /* JSON is read as YAML, and OpenCV writes comments into it. */
  g_autofree gchar *copy = g_memdup2(text, size + 1);
  for (gchar *comment = copy; (comment = strstr(comment, "// ")); comment++)
    *comment = '#';
  g_autoptr(GPtrArray) fields = gst_cl_hog_parse_fields(copy, size, error);
  *camera = (GstClCamera){0};
  return fields && check_version(fields, error) && read_matrix(camera, fields, error) &&
         read_lens(camera, fields, error) && read_size(camera, fields, error) &&
         read_plane(camera, fields, error) && read_rectification(camera, fields, error);
}

gboolean gst_cl_camera_load(GstClCamera *camera, const gchar *path, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_small_file(ROLE, path, GST_CL_CAMERA_MAX_MIB, error);
  if (!bytes)
    return FALSE;
  g_autoptr(GString) text =
      g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
  if (gst_cl_camera_parse(camera, text->str, text->len, error))
    return TRUE;
  g_prefix_error(error, ROLE " \"%s\" ", path);
  return FALSE;
}

static void append_number(GString *text, gdouble number) {
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%#.12g", number));
}

static void append_matrix(GString *text, const gchar *name, gint rows, gint columns,
                          const gdouble *values) {
  g_string_append_printf(text, "\n%s: !!opencv-matrix\n   rows: %d\n   cols: %d\n   dt: d\n", name,
                         rows, columns);
  for (gint i = 0; i < rows * columns; i++)
    append_number(g_string_append(text, i == 0  ? "   data: [ "
                                        : i % 3 ? ", "
                                                : ",\n       "),
                  values[i]);
  g_string_append(text, " ]");
}

gboolean gst_cl_camera_save(const GstClCamera *camera, gdouble rms, const gchar *path,
                            GError **error) {
  g_autoptr(GString) text = g_string_new("%YAML:1.0\n---\n");
  g_string_append_printf(text, "clinspect_version: %d\nimage_width: %d\nimage_height: %d\nrms: ",
                         FORMAT_VERSION, camera->width, camera->height);
  append_number(text, rms);
  append_matrix(text, "camera_matrix", 3, 3, camera->matrix);
  append_matrix(text, "distortion_coefficients", 5, 1, camera->lens);
  append_matrix(text, "plane_rvec", 3, 1, camera->rvec);
  append_matrix(text, "plane_tvec_mm", 3, 1, camera->tvec);
  g_string_append_c(text, '\n');
  return gst_cl_write_file(ROLE, path, text->str, text->len, error);
}
