/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/classify/classes.h"

#include <math.h>

#include "cl/error.h"
#include "files/checkedfile.h"
#include "files/wholefile.h"
#include "vision/novelty/geometry.h"
#include "vision/novelty/networks.h"

#define MAGIC "CLCLASS"
#define FORMAT 1
#define NAME_BYTES 64
#define LEAST_EXAMPLES 5
#define MAX_SIDE 32768

typedef struct {
  gchar magic[8];
  guint32 version;
  gint32 width, height; /* of the roi */
  gint32 planes, channel, color, size, tile, networks, classes;
  gchar architectures[GST_CL_MAX_NETWORKS][32];
} Header;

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

static gboolean is_name(const gchar *name) {
  return strlen(name) < NAME_BYTES && g_utf8_validate(name, -1, NULL) &&
         g_regex_match_simple("^(?!\\s)[^,[:cntrl:]]+(?<!\\s)\\z", name, 0, 0) &&
         !g_str_equal(name, GST_CL_UNKNOWN_CLASS);
}

gboolean gst_cl_classes_add(GstClClasses *self, const gchar *name, const gfloat *descriptors,
                            GError **error) {
  guint label = self->names->len;
  g_ptr_array_find_with_equal_func(self->names, name, g_str_equal, &label);
  if (!is_name(name))
    return gst_cl_refuse_file(error,
                              "\"%s\" cannot be a class's name. That has fewer than %d bytes and "
                              "no comma, and is not \"" GST_CL_UNKNOWN_CLASS "\".",
                              name, NAME_BYTES);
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
  const GstClTaughtHeader *layout = &self->layout.header;
  const GstClGeometry *roi = &layout->geometry;
  Header header = {
      MAGIC,      FORMAT,     roi->width,   roi->height,      roi->planes,           roi->channel,
      roi->color, self->size, layout->tile, layout->networks, (gint)self->names->len};
  gint ends[2 * GST_CL_MAX_NETWORKS];
  const gint features = list_groups(self, ends);
  g_autoptr(GArray) examples = g_array_copy(self->examples);
  g_autofree gfloat *ridge =
      gst_cl_ridge_fit((gfloat *)examples->data, (const gint *)self->labels->data,
                       (gint)self->labels->len, ends, 2 * header.networks, header.classes);
  for (gint i = 0; i < header.networks; i++)
    g_strlcpy(header.architectures[i], self->layout.networks[i].architecture->name,
              sizeof header.architectures[i]);

  g_autoptr(GByteArray) file = g_byte_array_new();
  g_byte_array_append(file, (const guint8 *)&header, sizeof header);
  for (gint i = 0; i < header.classes; i++) {
    gchar name[NAME_BYTES] = "";
    g_strlcpy(name, self->names->pdata[i], sizeof name);
    g_byte_array_append(file, (const guint8 *)name, sizeof name);
  }
  g_byte_array_append(file, (const guint8 *)ridge,
                      sizeof *ridge * gst_cl_ridge_floats(features, header.classes));
  for (gint i = 0; i < header.networks; i++) {
    GBytes *weights = self->layout.networks[i].weights;
    g_byte_array_append(file, g_bytes_get_data(weights, NULL), g_bytes_get_size(weights));
  }
  guint8 digest[GST_CL_DIGEST_BYTES];
  gst_cl_digest(file->data, file->len, digest);
  g_byte_array_append(file, digest, sizeof digest);
  return gst_cl_write_file("Model", path, file->data, file->len, error);
}

/* Reading */

static gboolean is_within(gint value, gint least, gint most) {
  return value >= least && value <= most;
}

/* Returns the size that the file must have, or 0. `features` is filled in. */
static gsize measure(const Header *header, gint *features) {
  gsize size = sizeof *header + GST_CL_DIGEST_BYTES;
  if (!is_within(header->width, 1, MAX_SIDE) || !is_within(header->height, 1, MAX_SIDE) ||
      (header->planes != 1 && header->planes != 3) || !is_within(header->size, 16, 1024) ||
      (header->tile && !is_within(header->tile, GST_CL_MIN_TILE_SIDE, GST_CL_MAX_TILE_SIDE)) ||
      !is_within(header->networks, 1, GST_CL_MAX_NETWORKS) ||
      !is_within(header->classes, 2, GST_CL_MAX_CLASSES))
    return 0;
  for (gint i = 0; i < header->networks; i++) {
    const gchar *name = header->architectures[i];
    const GstClArchitecture *architecture = name[31] ? NULL : gst_cl_architecture_find(name);
    if (!architecture)
      return 0;
    *features += 2 * architecture->deep_features;
    size += sizeof(gfloat) * architecture->floats;
  }
  return size + (gsize)header->classes * NAME_BYTES +
         sizeof(gfloat) * gst_cl_ridge_floats(*features, header->classes);
}

static gboolean parse(GstClClasses *self, GBytes *file, GError **error) {
  gsize size;
  const guint8 *data = g_bytes_get_data(file, &size);
  const Header *header = (const Header *)data;
  gint features = 0;
  if (size < sizeof *header || memcmp(header->magic, MAGIC, sizeof header->magic) != 0)
    return gst_cl_refuse_file(error, "is not one that clclassify has saved.");
  if (header->version != FORMAT)
    return gst_cl_refuse_file(error, "has format %u, and this version reads format %d.",
                              header->version, FORMAT);
  if (measure(header, &features) != size)
    return gst_cl_refuse_file(error, "is corrupt: its header does not fit its %zu bytes.", size);
  g_autoptr(GBytes) checked = gst_cl_checked_file_new(file);
  if (!checked)
    return gst_cl_refuse_file(error, "is corrupt: its checksum is wrong.");

  gsize at = sizeof *header;
  self->names = g_ptr_array_new_with_free_func(g_free);
  for (gint i = 0; i < header->classes; i++, at += NAME_BYTES) {
    g_ptr_array_add(self->names, g_strndup((const gchar *)data + at, NAME_BYTES));
    if (!is_name(self->names->pdata[i]))
      return gst_cl_refuse_file(error, "is corrupt: a class has no proper name.");
  }
  const gsize floats = gst_cl_ridge_floats(features, header->classes);
  self->ridge = g_memdup2(data + at, sizeof(gfloat) * floats);
  for (gsize i = 0; i < floats; i++, at += sizeof(gfloat))
    if (!isfinite(self->ridge[i]))
      return gst_cl_refuse_file(error, "is corrupt: a weight is not a number.");
  for (gint i = 0; i < header->networks; self->layout.header.networks = ++i) {
    const gsize bytes = sizeof(gfloat) * gst_cl_architecture_find(header->architectures[i])->floats;
    g_autoptr(GBytes) weights = g_bytes_new_from_bytes(checked, at, bytes);
    if (!gst_cl_network_restore(&self->layout.networks[i], header->architectures[i], weights,
                                error))
      return FALSE;
    at += bytes;
  }
  const GstClGeometry roi = {.width = header->width,
                             .height = header->height,
                             .planes = header->planes,
                             .channel = header->channel,
                             .color = header->color};
  gst_cl_classes_lay_out(self, &roi, header->size, header->tile);
  return TRUE;
}

gboolean gst_cl_classes_load(GstClClasses *self, const gchar *path, GError **error) {
  g_autoptr(GBytes) file = gst_cl_read_small_file("Model", path, GST_CL_MAX_NETWORK_MIB, error);
  if (!file || parse(self, file, error))
    return file != NULL;
  g_prefix_error(error, "Model \"%s\" ", path);
  gst_cl_classes_clear(self);
  return FALSE;
}
