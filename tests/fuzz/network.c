/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused in valid UTF-8, as a model or a history also with the file's name,
 * or give finite tensors of the shape that was asked for. */
#include <math.h>

#include "files/noveltyfile.h"
#include "nn/safetensors.h"
#include "target.h"
#include "vision/classify/classes.h"
#include "vision/code/history.h"

static void check_refusal(GError *error, const gchar *beginning) {
  g_assert_nonnull(error);
  g_assert_true(g_str_has_prefix(error->message, beginning));
  g_assert_true(g_utf8_validate(error->message, -1, NULL));
  g_error_free(error);
}

static void check_tensors(const guint8 *data, gsize size) {
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  GError *error = NULL;
  g_autoptr(GstClTensors) tensors = gst_cl_tensors_parse(bytes, &error);
  if (!tensors) {
    check_refusal(error, "");
    return;
  }
  for (gchar name[] = "a"; name[0] <= 'c'; name[0]++) {
    g_autofree gfloat *values = gst_cl_tensors_read(tensors, name, (const gint[]){2, 3, 0}, &error);
    for (gint i = 0; values && i < 6; i++)
      g_assert_true(isfinite(values[i]));
    if (!values)
      check_refusal(g_steal_pointer(&error), "");
  }
}

static void check_history(GBytes *bytes) {
  static GstClHistory *history;
  GError *error = NULL;
  history = history ? history : gst_cl_history_new(NULL, NULL);
  if (!gst_cl_history_parse(history, bytes, "name", &error))
    check_refusal(error, "History \"name\" ");
  gst_cl_history_add(history, "A");
  g_assert_false(gst_cl_history_add(history, "A"));
}

/* A whole model has megabytes, so a shorter input can only try its header. An edit of the index
 * rarely leaves its length right, so that is also tried mended. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  GError *error = NULL;
  if (!gst_cl_taught_parse(bytes, "name", &(GstClTaught){0}, &error))
    check_refusal(g_steal_pointer(&error), "Model \"name\" ");
  if (!gst_cl_classes_parse(&(GstClClasses){0}, bytes, "name", &error))
    check_refusal(error, "Model \"name\" ");

  check_history(bytes);
  check_tensors(data, size);
  for (gsize end = size; end > 9; end--) {
    if (data[end - 1] == '}') {
      g_autofree guint8 *mended = g_memdup2(data, size);
      GST_WRITE_UINT64_LE(mended, end - 8);
      check_tensors(mended, size);
      break;
    }
  }
  return 0;
}
