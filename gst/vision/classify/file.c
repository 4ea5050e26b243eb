/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clclassify's model file: a header, the classes' names, the floats of ridge.h, each network's
 * weights, and a SHA-256 of all that. Numbers are little-endian. */
#include <math.h>

#include "cl/memory/frame.h"
#include "files/checkedfile.h"
#include "files/wholefile.h"
#include "vision/classify/classes.h"

#define MAGIC "CLCLASS"
#define FORMAT 1
#define NAME_BYTES GST_CL_CLASS_NAME_BYTES

typedef struct {
  gchar magic[8];
  guint32 version;
  gint32 width, height; /* of the roi */
  gint16 planes;
  gint16 colourless; /* the three planes were equal in all pictures */
  gint32 channel, color, size, tile, networks, classes;
  gchar architectures[GST_CL_MAX_NETWORKS][32];
} Header;

gboolean gst_cl_classes_save(const GstClClasses *self, const gfloat *ridge, gsize floats,
                             const gchar *path, GError **error) {
  const GstClTaughtHeader *layout = &self->layout.header;
  const GstClGeometry *roi = &layout->geometry;
  Header header = {MAGIC,
                   FORMAT,
                   roi->width,
                   roi->height,
                   (gint16)roi->planes,
                   (gint16)layout->colourless,
                   roi->channel,
                   roi->color,
                   self->size,
                   layout->tile,
                   layout->networks,
                   (gint)self->names->len};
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
  g_byte_array_append(file, (const guint8 *)ridge, sizeof *ridge * floats);
  for (gint i = 0; i < header.networks; i++) {
    GBytes *weights = self->layout.networks[i].weights;
    g_byte_array_append(file, g_bytes_get_data(weights, NULL), g_bytes_get_size(weights));
  }
  guint8 digest[GST_CL_DIGEST_BYTES];
  gst_cl_digest(file->data, file->len, digest);
  g_byte_array_append(file, digest, sizeof digest);
  return gst_cl_write_file("Model", path, file->data, file->len, error);
}

static gboolean is_within(gint value, gint least, gint most) {
  return value >= least && value <= most;
}

/* Returns the size that the file must have, or 0. `features` is filled in. */
static gsize measure(const Header *header, gint *features) {
  gsize size = sizeof *header + GST_CL_DIGEST_BYTES;
  if (!is_within(header->width, 1, GST_CL_MAX_SIDE) ||
      !is_within(header->height, 1, GST_CL_MAX_SIDE) ||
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
    return gst_cl_refuse_file(error, "is not one that clclassify has saved");
  if (header->version != FORMAT)
    return gst_cl_refuse_file(error, "has format %u, and this version reads format %d",
                              header->version, FORMAT);
  if (measure(header, &features) != size)
    return gst_cl_refuse_file(error, "is corrupt: its header does not fit its %zu bytes", size);
  g_autoptr(GBytes) checked = gst_cl_checked_file_new(file);
  if (!checked)
    return gst_cl_refuse_file(error, "is corrupt: its checksum is wrong");

  gsize at = sizeof *header;
  self->names = g_ptr_array_new_with_free_func(g_free);
  for (gint i = 0; i < header->classes; i++, at += NAME_BYTES) {
    g_ptr_array_add(self->names, g_strndup((const gchar *)data + at, NAME_BYTES));
    if (!gst_cl_is_class_name(self->names->pdata[i]))
      return gst_cl_refuse_file(error, "is corrupt: a class has no proper name");
  }
  const gsize floats = gst_cl_ridge_floats(features, header->classes);
  self->ridge = g_memdup2(data + at, sizeof(gfloat) * floats);
  for (gsize i = 0; i < floats; i++, at += sizeof(gfloat))
    if (!isfinite(self->ridge[i]))
      return gst_cl_refuse_file(error, "is corrupt: a weight is not a number");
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
  self->layout.header.colourless = header->colourless;
  gst_cl_classes_lay_out(self, &roi, header->size, header->tile);
  return TRUE;
}

gboolean gst_cl_classes_parse(GstClClasses *self, GBytes *file, const gchar *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (parse(self, file, &cause))
    return TRUE;
  gst_cl_classes_clear(self);
  return gst_cl_refuse_file(error, "Model \"%s\" %s. Restore it from a copy, or teach it again.",
                            path, cause->message);
}

gboolean gst_cl_classes_load(GstClClasses *self, const gchar *path, GError **error) {
  g_autoptr(GBytes) file = gst_cl_read_small_file("Model", path, GST_CL_MAX_NETWORK_MIB, error);
  return file && gst_cl_classes_parse(self, file, path, error);
}
