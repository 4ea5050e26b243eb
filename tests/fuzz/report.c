/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes as a report end with a part whose line is whole, or with none. As a reason they have a
 * kind, which is UTF-8 if they are. */
#include <sys/mman.h>
#include <unistd.h>

#include "report/reasons.h"
#include "store/report.h"
#include "target.h"

static void check_report(const uint8_t *data, size_t size) {
  const gint file = memfd_create(REPORT_FILE, 0);
  g_assert_cmpint(write(file, data, size), ==, size);
  g_autofree gchar *path = g_strdup_printf("/proc/self/fd/%d", file);
  const guint64 last = report_find_last_part(path);
  g_assert_true(last == 0 || memmem(data, size, "}\n", 2));

  /* A kill can leave half a line. */
  g_assert_cmpint(write(file, "{\"part\":9}", 10), ==, 10);
  g_assert_cmpuint(report_find_last_part(path), ==, last);
  close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  check_report(data, size);
  g_autofree gchar *text = g_strndup(size ? (const gchar *)data : "", size);
  g_auto(GStrv) reasons = g_strsplit(text, "\n", -1);
  for (gchar **reason = reasons; *reason; reason++) {
    g_autofree gchar *kind = reason_get_kind(*reason);
    g_assert_true(g_utf8_validate(kind, -1, NULL) || !g_utf8_validate(*reason, -1, NULL));
  }
  return 0;
}
