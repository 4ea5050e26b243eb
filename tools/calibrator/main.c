/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect calibrate. It is a program of its own, so that nothing else links OpenCV. */
#include <locale.h>
#include <stdio.h>

#include "cli.h"
#include "files/pair.h"
#include "files/wholefile.h"
#include "fit.h"
#include "inputs/folder.h"

#define MAX_CORNERS 100 /* along a side */
#define MAX_PICTURES 100
#define AMPLE_COVERAGE 0.5

static gboolean list_pictures(gchar **arguments, GPtrArray *paths, GError **error) {
  for (; *arguments; arguments++) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(*arguments, G_FILE_TEST_IS_DIR))
      g_ptr_array_add(paths, g_strdup(*arguments));
    else if (!folder_find_pictures(*arguments, names, error))
      return FALSE;
    for (guint i = 0; i < names->len; i++)
      g_ptr_array_add(paths, g_build_filename(*arguments, names->pdata[i], NULL));
  }
  return (paths->len > 0 && paths->len <= MAX_PICTURES) ||
         cli_fail(error, "There are %u pictures. Give from 1 to %d.", paths->len, MAX_PICTURES);
}

static void summarise(const Boards *boards, const Fit *fit, const GstClRectifiedView *view) {
  const GstClCamera *camera = &fit->camera;
  const gdouble coverage = boards_coverage(boards);
  printf("Boards: %u, spanning %.0f%% of the %dx%d picture\nRMS error: %.3f pixels\n",
         boards->paths->len, 100 * coverage, camera->width, camera->height, fit->rms);
  if (boards->paths->len > 1 && fit->focal_doubt < 0.02)
    printf("Focal length: %.1f pixels\n", camera->matrix[0]);
  printf("Plane: that of %s\nA rectified pixel: %.5g mm\n", (const gchar *)boards->paths->pdata[0],
         view->mm_per_pixel);
  if (coverage < AMPLE_COVERAGE || view->folds)
    cli_say("Lengths are exact only where a board has been. To measure all over the frame, add "
            "pictures with the board in each corner.");
  if (view->cropped)
    cli_say("The plane is so slanted that its far end will be left out of rectified frames.");
}

/* A slip such as "--output board-*.png" must not cost a picture. */
static gboolean check_output(const gchar *path, GError **error) {
  GstClCamera old;
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_suffix(path, ".yml") &&
      !g_str_has_suffix(path, ".yaml") && !gst_cl_camera_load(&old, path, NULL))
    return cli_fail(error, "\"%s\" exists, and is not a camera file to be replaced.", path);
  return gst_cl_check_writable("Calibration", path, error);
}

static gboolean calibrate(Boards *boards, gchar **arguments, const gchar *output, GError **error) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  if (!check_output(output, error) || !list_pictures(arguments, paths, error))
    return FALSE;
  for (guint i = 0; i < paths->len; i++) {
    cli_progress("Finding boards", i, paths->len);
    if (!boards_add(boards, paths->pdata[i], error))
      return FALSE;
  }
  cli_end_progress();

  Fit fit;
  GstClRectifiedView view;
  if (!fit_camera(boards, &fit, &view, error) ||
      !gst_cl_camera_save(&fit.camera, fit.rms, output, error))
    return FALSE;
  summarise(boards, &fit, &view);
  printf("Camera file: %s\n", output);
  return TRUE;
}

static ExitStatus run(gchar **argv, GError **error) {
  g_autofree gchar *board = NULL;
  g_autofree gchar *square = NULL;
  g_autofree gchar *output = NULL;
  g_auto(GStrv) pictures = NULL;
  const GOptionEntry entries[] = {
      {"board", 0, 0, G_OPTION_ARG_FILENAME, &board,
       "The inner corners, where four squares meet, such as 9x6", "NxM"},
      {"square", 0, 0, G_OPTION_ARG_FILENAME, &square, "A square's side in millimetres", "MM"},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The camera file (default: camera.yml)",
       "FILE"},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &pictures},
      {NULL}};
  g_autoptr(GOptionContext) context = cli_options(
      "PICTURES --board NxM --square MM",
      "Writes a camera file for clrectify, from pictures of a chessboard or folders of them. In\n"
      "the first, the board lies in the plane that is to be measured. Others, with the board\n"
      "tilted and in each corner, tell more of the lens.",
      "The exit status is 0 if the file was written.\n", entries);
  if (!cli_parse(context, argv, 0, NULL, error))
    return STATUS_USAGE;
  if (!pictures || !board || !square)
    return cli_misuse(error, "Give PICTURES, --board and --square.");

  GstClPair size;
  gchar *unit = NULL;
  const gdouble side = g_ascii_strtod(square, &unit);
  if (!gst_cl_pair_parse(&size, "--board", board, error))
    return STATUS_USAGE;
  if (MIN(size.x, size.y) < 3 || MAX(size.x, size.y) > MAX_CORNERS)
    return cli_misuse(error, "--board is %s. Use from 3 to %d inner corners each way.", board,
                      MAX_CORNERS);
  if (!(side >= 1e-4 && side <= 1e4) || (*unit && !g_str_equal(g_strchug(unit), "mm")))
    return cli_misuse(error, "--square is \"%s\". Use millimetres, such as 25 or 2.5.", square);

  g_autoptr(GArray) corners = g_array_new(FALSE, FALSE, sizeof(Corner));
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  Boards boards = {{size.x, size.y}, side, .corners = corners, .paths = paths};
  return calibrate(&boards, pictures, output ? output : "camera.yml", error) ? STATUS_DONE
                                                                             : STATUS_TROUBLE;
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "");
  g_set_prgname("clinspect calibrate");
  gst_init(NULL, NULL);
  g_autoptr(GError) error = NULL;
  const ExitStatus status = run(argv, &error);
  if (error)
    cli_say("clinspect: %s", error->message);
  if (status == STATUS_USAGE)
    cli_say("\"clinspect calibrate --help\" lists the options.");
  return status;
}
