/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/classify/classes.h"

#include "cl/error.h"
#include "files/wholefile.h"
#include "vision/novelty/geometry.h"
#include "vision/novelty/networks.h"

#define LEAST_EXAMPLES 5

/* Fills in where each pooling of each network ends, and returns the number of features. */
static gint list_groups(const GstClClasses *self, gint *ends) {
  gint features = 0;
  for (gint i = 0; i < 2 * self->layout.header.networks; i++)
    ends[i] = features += self->layout.networks[i / 2].architecture->deep_features;
  return features;
}

static gint count_features(const GstClClasses *self) {
  return list_groups(self, (gint[2 * GST_CL_MAX_NETWORKS]){0});
}

static void pack(const GstClClasses *self, const gfloat *descriptors, gfloat *sample) {
  for (gsize i = 0; i < (gsize)self->layout.header.networks; i++) {
    const gint count = 2 * self->layout.networks[i].architecture->deep_features;
    memcpy(sample, descriptors + i * (gsize)GST_CL_MAX_DESCRIPTOR, sizeof *sample * count);
    sample += count;
  }
}

gint gst_cl_classes_judge(const GstClClasses *self, const gfloat *descriptors, gdouble *scores,
                          gdouble *distance) {
  gfloat sample[GST_CL_MAX_NETWORKS * GST_CL_MAX_DESCRIPTOR];
  pack(self, descriptors, sample);
  return gst_cl_ridge_classify(self->ridge, count_features(self), (gint)self->names->len, sample,
                               scores, distance);
}

void gst_cl_classes_clear(GstClClasses *self) {
  gst_cl_taught_clear(&self->layout);
  g_clear_pointer(&self->names, g_ptr_array_unref);
  g_clear_pointer(&self->examples, g_array_unref);
  g_clear_pointer(&self->labels, g_array_unref);
  g_free(self->ridge);
  *self = (GstClClasses){0};
}

/* Learning */

gboolean gst_cl_classes_begin(GstClClasses *self, const gchar *network, GError **error) {
  if (!gst_cl_networks_load(network, &self->layout, error))
    return FALSE;
  self->layout.header.colourless = TRUE;
  self->names = g_ptr_array_new_with_free_func(g_free);
  self->examples = g_array_new(FALSE, FALSE, sizeof(gfloat));
  self->labels = g_array_new(FALSE, FALSE, sizeof(gint));
  return TRUE;
}

void gst_cl_classes_lay_out(GstClClasses *self, const GstClGeometry *geometry, gint size,
                            gint tile) {
  self->layout.header.geometry = *geometry;
  self->layout.header.tile = tile;
  gst_cl_taught_lay_out(&self->layout, self->size = size);
}

gboolean gst_cl_is_class_name(const gchar *name) {
  return strlen(name) < GST_CL_CLASS_NAME_BYTES && g_utf8_validate(name, -1, NULL) &&
         g_regex_match_simple("^(?!\\s)[^,[:cntrl:]]+(?<!\\s)\\z", name, 0, 0) &&
         !g_str_equal(name, GST_CL_UNKNOWN_CLASS);
}

gboolean gst_cl_classes_add(GstClClasses *self, const gchar *name, const gfloat *descriptors,
                            GError **error) {
  guint label = self->names->len;
  g_ptr_array_find_with_equal_func(self->names, name, g_str_equal, &label);
  if (!gst_cl_is_class_name(name))
    return gst_cl_refuse_file(error,
                              "\"%s\" cannot be a class's name. That has fewer than %d bytes and "
                              "no comma, and is not \"" GST_CL_UNKNOWN_CLASS "\".",
                              name, GST_CL_CLASS_NAME_BYTES);
  if (label == GST_CL_MAX_CLASSES || self->labels->len == GST_CL_MAX_CLASS_EXAMPLES)
    return gst_cl_refuse_file(error, "There can be at most %d classes, with %d pictures in all.",
                              GST_CL_MAX_CLASSES, GST_CL_MAX_CLASS_EXAMPLES);
  if (label == self->names->len)
    g_ptr_array_add(self->names, g_strdup(name));
  gfloat sample[GST_CL_MAX_NETWORKS * GST_CL_MAX_DESCRIPTOR];
  pack(self, descriptors, sample);
  g_array_append_vals(self->examples, sample, count_features(self));
  g_array_append_val(self->labels, label);
  return TRUE;
}

static gboolean check_examples(const GstClClasses *self, GError **error) {
  guint counts[GST_CL_MAX_CLASSES] = {0};
  for (guint i = 0; i < self->labels->len; i++)
    counts[g_array_index(self->labels, gint, i)]++;
  for (guint i = 0; i < self->names->len; i++)
    if (counts[i] < LEAST_EXAMPLES)
      return gst_cl_bad_setting(error, "A class needs %d pictures or more, but \"%s\" has %u.",
                                LEAST_EXAMPLES, (gchar *)self->names->pdata[i], counts[i]);
  return self->names->len > 1 ||
         gst_cl_bad_setting(error, "It takes two classes or more, but there are pictures of %u.",
                            self->names->len);
}

gboolean gst_cl_classes_fit_and_save(GstClClasses *self, const gchar *path, GError **error) {
  if (!check_examples(self, error))
    return FALSE;
  gint ends[2 * GST_CL_MAX_NETWORKS];
  const gint features = list_groups(self, ends), classes = (gint)self->names->len;
  g_autoptr(GArray) examples = g_array_copy(self->examples);
  g_autofree gfloat *ridge =
      gst_cl_ridge_fit((gfloat *)examples->data, (const gint *)self->labels->data,
                       (gint)self->labels->len, ends, 2 * self->layout.header.networks, classes);
  return gst_cl_classes_save(self, ridge, gst_cl_ridge_floats(features, classes), path, error);
}
