/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect-train: makes a model for clhogdetect from two folders of pictures. */
#include <errno.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "files/picture.h"
#include "folder.h"
#include "training.h"

/* The pixels in a window that the user does not choose, at least and at most. */
#define LEAST_AREA (32 * 32)
#define MOST_AREA (64 * 64)

typedef struct {
  const gchar *objects, *backgrounds, *output;
  gchar *window, *device;
  gint cell, hold_out, bit_depth;
  GstClHogGeometry geometry;
  Training training;
} Options;

static gboolean check_range(const gchar *name, gdouble value, gdouble low, gdouble high,
                            GError **error) {
  return (value >= low && value <= high) ||
         gst_cl_bad_setting(error, "--%s is %g, but must be from %g to %g.", name, value, low,
                            high);
}

static gboolean parse_options(Options *o, gint argc, gchar **argv, GError **error) {
  Training *training = &o->training;
  /* clang-format off */
  const GOptionEntry entries[] = {
    {"window", 0, 0, G_OPTION_ARG_STRING, &o->window,
     "The smallest object to find, in whole cells (default: from the crops)", "WxH"},
    {"cell", 0, 0, G_OPTION_ARG_INT, &o->cell, "The side of a cell, in pixels (default: 8)", "N"},
    {"bins", 0, 0, G_OPTION_ARG_INT, &o->geometry.bins, "Gradient directions (default: 9)", "N"},
    {"signed", 0, 0, G_OPTION_ARG_NONE, &o->geometry.is_signed,
     "Tell dark on light from light on dark"},
    {"no-gamma", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &o->geometry.gamma,
     "Do not take the square root of grey levels"},
    {"no-mirror", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &training->mirror,
     "Do not learn the objects' mirror images too"},
    {"rounds", 0, 0, G_OPTION_ARG_INT, &training->rounds,
     "Rounds of learning from mistakes on the backgrounds (default: 2)", "N"},
    {"samples", 0, 0, G_OPTION_ARG_INT, &training->samples,
     "Background windows that each round adds (default: 4000)", "N"},
    {"cost", 0, 0, G_OPTION_ARG_DOUBLE, &training->cost,
     "The SVM's C: higher fits the pictures more closely (default: 0.01)", "C"},
    {"hold-out", 0, 0, G_OPTION_ARG_INT, &o->hold_out,
     "Pictures that are kept back to measure the model (default: 20)", "PERCENT"},
    {"bit-depth", 0, 0, G_OPTION_ARG_INT, &o->bit_depth,
     "How many bits of a 16-bit picture are used (default: 16)", "N"},
    {"device", 0, 0, G_OPTION_ARG_STRING, &o->device,
     "auto, gpu, cpu, an index or part of a name (default: GST_CL_DEVICE, or auto)", "DEVICE"},
    {NULL}};
  /* clang-format on */
  g_autoptr(GOptionContext) context = g_option_context_new("OBJECTS BACKGROUNDS MODEL");
  g_option_context_set_summary(
      context, "Trains a detector and writes it to the file MODEL, for clhogdetect or OpenCV.\n"
               "OBJECTS is a folder of crops, each with one object and a small margin.\n"
               "BACKGROUNDS is a folder of whole pictures without the object.");
  g_option_context_add_main_entries(context, entries, NULL);
  if (!g_option_context_parse(context, &argc, &argv, error))
    return FALSE;
  if (argc != 4)
    return gst_cl_bad_setting(error, "Give two folders and a file: OBJECTS BACKGROUNDS MODEL. "
                                     "--help says more.");
  o->objects = argv[1];
  o->backgrounds = argv[2];
  o->output = argv[3];
  return check_range("cell", o->cell, 2, 64, error) &&
         check_range("rounds", training->rounds, 0, 100, error) &&
         check_range("samples", training->samples, 1, 100000, error) &&
         check_range("cost", training->cost, 1e-6, 1000, error) &&
         check_range("hold-out", o->hold_out, 0, 90, error) &&
         check_range("bit-depth", o->bit_depth, 8, 16, error);
}

/* Such as a picture, a video or a saved reference. */
static gboolean holds_more_than_text(const gchar *path) {
  g_autoptr(GBytes) bytes = gst_cl_read_file("Model", path, NULL);
  gsize size = 0;
  const gchar *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
  return !bytes || (size && memchr(data, 0, size)) || gst_cl_picture_check("Model", path, NULL);
}

/* Asked before the training, which takes minutes. */
static gboolean check_output(const gchar *path, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(path);
  const gchar *cause = NULL;
  if (g_access(folder, W_OK) != 0)
    cause = g_strerror(errno);
  else if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    cause = "it is not a regular file";
  else if (gst_cl_is_picture_name(path))
    cause = "it is named as a picture. The last argument is the model, such as model.yml";
  else if (g_file_test(path, G_FILE_TEST_EXISTS) && holds_more_than_text(path))
    cause = "it holds something that is no model, which would be lost";
  return !cause || gst_cl_bad_setting(error, "\"%s\" cannot be written: %s.", path, cause);
}

/* The crops' mean shape. Nothing smaller than the window is found, so it is as large as the
 * smallest crop. */
static GstClPair suitable_window(const GPtrArray *crops, gint cell) {
  gdouble shape = 0;
  gdouble area = MOST_AREA;
  for (guint i = 0; i < crops->len; i++) {
    const GstClPair size = ((const Picture *)crops->pdata[i])->size;
    shape += log((gdouble)size.x / size.y) / crops->len;
    area = fmin(area, size.x * size.y);
  }
  const gdouble cells = sqrt(fmax(area, LEAST_AREA)) / cell;
  return (GstClPair){cell * (gint)fmax(round(cells * exp(shape / 2)), 2),
                     cell * (gint)fmax(round(cells / exp(shape / 2)), 2)};
}

static gboolean choose_geometry(Options *o, const GPtrArray *crops, GError **error) {
  GstClHogGeometry *g = &o->geometry;
  g->cell = g->block_stride = (GstClPair){o->cell, o->cell};
  g->block = (GstClPair){2 * o->cell, 2 * o->cell};
  g->window = suitable_window(crops, o->cell);
  if (o->window && !gst_cl_pair_parse(&g->window, "window", o->window, error))
    return FALSE;
  if (!gst_cl_hog_geometry_check(g, error)) {
    g_prefix_error(error, "With this --window, --cell and --bins, the model ");
    return FALSE;
  }
  g_print("Window: %dx%d\n", g->window.x, g->window.y);
  return TRUE;
}

static gboolean save(const GstClHogModel *model, const gchar *path, GError **error) {
  g_autofree gchar *text = gst_cl_hog_model_to_yaml(model);
  if (!g_file_set_contents(path, text, -1, error))
    return FALSE;
  g_print("Wrote %s\n", path);
  return TRUE;
}

static gboolean run(Options *o, GError **error) {
  g_autoptr(Engine) engine = engine_new(gst_cl_device_selector(o->device), o->bit_depth, error);
  if (!engine)
    return FALSE;
  g_print("Device: %s\n", engine->context->device.name);

  g_autoptr(GPtrArray) objects = folder_read(o->objects, (GstClPair){1, 1}, error);
  if (!objects || !choose_geometry(o, objects, error))
    return FALSE;
  g_autoptr(GPtrArray) backgrounds = folder_read(o->backgrounds, o->geometry.window, error);
  if (!backgrounds)
    return FALSE;

  g_autoptr(GPtrArray) held_objects = folder_hold_out(objects, o->hold_out);
  g_autoptr(GPtrArray) held_backgrounds = folder_hold_out(backgrounds, o->hold_out);
  g_autoptr(GstClHogModel) model = gst_cl_hog_model_new(&o->geometry);
  Training training = o->training;
  training.engine = engine;
  training.model = model;
  return training_learn(&training, objects, backgrounds, error) && save(model, o->output, error) &&
         (!o->hold_out || training_measure(&training, held_objects, held_backgrounds, error));
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "");
  gst_init(NULL, NULL);
  gst_cl_debug_init();

  Options options = {.cell = 8,
                     .hold_out = 20,
                     .bit_depth = 16,
                     .geometry = gst_cl_hog_geometry_default(),
                     .training = {.mirror = TRUE, .rounds = 2, .samples = 4000, .cost = 0.01}};
  g_autoptr(GError) error = NULL;
  const gboolean done = parse_options(&options, argc, argv, &error) &&
                        check_output(options.output, &error) && run(&options, &error);
  if (!done)
    g_printerr("clinspect-train: %s\n", error->message);
  g_free(options.window);
  g_free(options.device);
  return done ? 0 : 1;
}
