/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "svm.h"

#include <linear.h>

/* liblinear learns the bias as the weight of a constant feature, and keeps weights small. A large
 * constant leaves the bias free. */
#define BIAS_FEATURE 10

/* Fewer objects than this weigh as much together, or the backgrounds would drown them. */
#define ENOUGH_OBJECTS 500.0

static void keep_quiet(const char *text) {
}

static void fill_row(struct feature_node *row, const gfloat *descriptor, gint length) {
  for (gint k = 0; k < length; k++)
    row[k] = (struct feature_node){k + 1, descriptor[k]};
  row[length] = (struct feature_node){length + 1, BIAS_FEATURE};
  row[length + 1] = (struct feature_node){-1};
}

void svm_fit(GstClHogModel *model, const GArray *objects, const GArray *backgrounds, gdouble cost) {
  const gsize length = gst_cl_hog_length(&model->geometry);
  const gsize positives = objects->len / length;
  const gsize count = positives + backgrounds->len / length;
  g_autofree struct feature_node *nodes = g_new(struct feature_node, count * (length + 2));
  g_autofree struct feature_node **rows = g_new(struct feature_node *, count);
  g_autofree gdouble *labels = g_new(gdouble, count);
  for (gsize i = 0; i < count; i++) {
    rows[i] = nodes + i * (length + 2);
    labels[i] = i < positives ? 1 : -1;
    fill_row(rows[i],
             i < positives ? &g_array_index(objects, gfloat, i * length)
                           : &g_array_index(backgrounds, gfloat, (i - positives) * length),
             (gint)length);
  }

  const struct problem problem = {
      .l = (gint)count, .n = (gint)length + 1, .y = labels, .x = rows, .bias = BIAS_FEATURE};
  const struct parameter parameter = {.solver_type = L2R_L2LOSS_SVC,
                                      .eps = 0.001,
                                      .C = cost,
                                      .nr_weight = 1,
                                      .weight_label = &(int){1},
                                      .weight = &(double){MAX(ENOUGH_OBJECTS / positives, 1)}};
  set_print_string_function(keep_quiet);
  struct model *fitted = train(&problem, &parameter);
  for (gsize k = 0; k < length; k++)
    model->weights[k] = (gfloat)get_decfun_coef(fitted, (gint)k + 1, 0);
  model->bias = (gfloat)get_decfun_bias(fitted, 0);
  free_and_destroy_model(&fitted);
}
