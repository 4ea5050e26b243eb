/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect calibrate: hands over to the one program that links OpenCV. */
#include "commands/calibrate.h"

#include <unistd.h>

#define PROGRAM "clinspect-calibrate"

ExitStatus calibrate_main(gchar **argv, GError **error) {
  g_autofree gchar *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree gchar *folder = g_path_get_dirname(self ? self : "/");
  g_autofree gchar *installed = g_build_filename(folder, PROGRAM, NULL);
  g_autofree gchar *built = g_build_filename(folder, "..", "calibrator", PROGRAM, NULL);
  execv(installed, argv);
  execv(built, argv);
  execvp(PROGRAM, argv);
  cli_fail(error,
           "Calibrating needs the program " PROGRAM ", which is built only where OpenCV is. "
           "In a clone, run \"tools/setup calibrate\". With Debian packages, install " PROGRAM
           ". clrectify does without it, so the camera file can come from another machine.");
  return STATUS_TROUBLE;
}
