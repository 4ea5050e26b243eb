/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib/gstdio.h>
#include <sys/resource.h>

#define MIB (1 << 20)

/* From now on the process dies if it takes more than 512 MiB, or a minute of a processor. */
static inline void cap_memory_and_time(void) {
#ifndef SANITIZED /* sanitizers reserve terabytes, and are slow */
  g_assert_cmpint(setrlimit(RLIMIT_DATA, &(struct rlimit){512 * MIB, 512 * MIB}), ==, 0);
  g_assert_cmpint(setrlimit(RLIMIT_CPU, &(struct rlimit){60, 60}), ==, 0);
#endif
}

/* As g_test_run(). Meanwhile `path` names a scratch file. */
static inline gint run_tests_with_file(gchar **path) {
  g_close(g_file_open_tmp(NULL, path, NULL), NULL);
  const gint status = g_test_run();
  g_unlink(*path);
  g_free(*path);
  return status;
}
