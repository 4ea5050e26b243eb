/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes are either refused, in words that name the file, or a model that is safe to run. */
#include <math.h>
#include <string.h>

#include "files/hogmodel.h"
#include "target.h"

/* Lists and SVMs need only four weights for this. */
static const GstClHogGeometry tiny = {{8, 8}, {8, 8}, {8, 8}, {8, 8}, 4, 0, 0.2};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree gchar *text = g_malloc0(size + 1);
  if (size > 0)
    memcpy(text, data, size);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstClHogModel) model = gst_cl_hog_model_parse(text, size, "name", &tiny, &error);
  if (!model) {
    g_assert_true(g_str_has_prefix(error->message, "Model \"name\" "));
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    g_assert_cmpuint(strlen(error->message), <, 2000);
    return 0;
  }

  g_assert_no_error(error);
  g_assert_true(gst_cl_hog_geometry_check(&model->geometry, NULL));
  const gsize length = gst_cl_hog_length(&model->geometry);
  gfloat highest_score = fabsf(model->bias);
  for (gsize i = 0; i < length; i++)
    highest_score += fabsf(model->weights[i]);
  g_assert_true(isfinite(highest_score));

  g_autofree gchar *yaml = gst_cl_hog_model_to_yaml(model);
  g_autoptr(GstClHogModel) again = gst_cl_hog_model_parse(yaml, strlen(yaml), "", &tiny, &error);
  g_assert_no_error(error);
  g_assert_cmpmem(model->weights, length * sizeof(gfloat), again->weights,
                  gst_cl_hog_length(&again->geometry) * sizeof(gfloat));
  g_assert_cmpfloat(model->bias, ==, again->bias);
  return 0;
}
