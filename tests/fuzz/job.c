/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused, with the file and a line, or a job of named groups in UTF-8 that is
 * saved as it was read. As a launch line they give a job or an error too. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "job/document.h"
#include "target.h"

static void check_group(const GstClGroup *group, const GstClDocument *saved) {
  g_assert_true(*group->name && g_utf8_validate(group->name, -1, NULL));
  for (guint i = 0; i < group->settings->len; i++) {
    const GstClSetting *setting = group->settings->pdata[i];
    g_assert_true(setting->line > group->line && g_utf8_validate(setting->value, -1, NULL));
    g_assert_cmpstr(gst_cl_document_get(saved, group->name, setting->key), ==, setting->value);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autofree gchar *line = g_strndup((const gchar *)data, size);
  g_autoptr(GstClDocument) launched = gst_cl_document_parse_launch("", line ? line : "", &error);
  g_assert_true(!launched != !error);
  g_clear_error(&error);

  const gint file = memfd_create(GST_CL_JOB_FILE, 0);
  g_assert_cmpint(write(file, data, size), ==, size);
  g_autofree gchar *path = g_strdup_printf("/proc/self/fd/%d", file);
  g_autoptr(GstClDocument) job = gst_cl_document_load(path, &error);
  close(file);
  if (!job) {
    g_assert_true(g_str_has_prefix(error->message, path) && strstr(error->message, ", line "));
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
  }

  g_autofree gchar *text = gst_cl_document_to_text(job);
  g_autoptr(GstClDocument) saved = gst_cl_document_parse(path, text, &error);
  g_assert_no_error(error);
  for (guint i = 0; i < job->groups->len; i++)
    check_group(job->groups->pdata[i], saved);
  return 0;
}
