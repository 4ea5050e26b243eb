/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused, with the file and a line, or a job of named steps in UTF-8. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target.h"
#include "tools/clinspect/job.h"

static void check_step(const JobStep *step) {
  g_assert_true(*step->name && g_utf8_validate(step->name, -1, NULL));
  for (guint i = 0; i < step->settings->len; i++) {
    const JobSetting *setting = &g_array_index(step->settings, JobSetting, i);
    g_assert_true(job_step_find(step, setting->key) == setting && setting->line > step->line);
    g_assert_true(g_utf8_validate(setting->value, -1, NULL));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const gint file = memfd_create(JOB_FILE, 0);
  g_assert_cmpint(write(file, data, size), ==, size);
  g_autofree gchar *path = g_strdup_printf("/proc/self/fd/%d", file);
  g_autoptr(GError) error = NULL;
  g_autoptr(Job) job = job_load(path, &error);
  close(file);
  if (!job) {
    g_assert_true(g_str_has_prefix(error->message, path) && strstr(error->message, ", line "));
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
  }

  g_assert_no_error(error);
  g_assert_nonnull(job->name);
  for (guint i = 0; i < job->steps->len; i++)
    check_step(&g_array_index(job->steps, JobStep, i));
  return 0;
}
