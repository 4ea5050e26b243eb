/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/noveltyfile.h"

#include <string.h>

#include "cl/memory/frame.h"
#include "files/checkedfile.h"
#include "files/wholefile.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define MAGIC "CLINSNOV"
#define FORMAT_VERSION 2
#define MAX_PATCHES (1 << 15)
#define MAX_CELLS_A_SIDE 4096

typedef struct {
  gchar magic[8];
  guint32 version;
  GstClGeometry geometry;
  gint32 bank_rows, descriptors, frames, still;
  gfloat limit, global_limit;
} Header1;

static gboolean within(gdouble value, gdouble low, gdouble high) {
  return value >= low && value <= high;
}

static gboolean is_possible(const GstClNorm *norm) {
  for (gint i = 0; i < GST_CL_DISTANCES; i++)
    if (!within(norm->centres[i], -30, 30) || !within(norm->spreads[i], 1e-3, 30))
      return FALSE;
  return within(norm->weight, 1e-3, 1);
}

/* These return what is impossible, or NULL. */

static const gchar *find_network_fault(const GstClTaught *taught, gint index) {
  const GstClTaughtHeader *header = &taught->header;
  const GstClTaughtShape *shape = &header->shapes[index];
  const GstClArchitecture *architecture = memchr(shape->architecture, 0, sizeof shape->architecture)
                                              ? gst_cl_architecture_find(shape->architecture)
                                              : NULL;
  if (!architecture)
    return "kind of network";
  if (shape->across < 1 || shape->down < 1 || shape->down > MAX_PATCHES / shape->across ||
      shape->across % architecture->grid_step || shape->down % architecture->grid_step)
    return "scaled size";
  if (!within(shape->bank_rows, 1, GST_CL_MAX_UPDATED_BANK) || shape->bank_rows % GST_CL_BLOCK ||
      !within(shape->defect_rows, 0, GST_CL_MAX_DEFECTS) || shape->defect_rows % GST_CL_BLOCK ||
      !within(header->descriptors, 1, GST_CL_MAX_UPDATED_DESCRIPTORS))
    return "size of the bank";
  const gboolean has_limits =
      header->version == 1
          ? within(taught->limit, 1e-9, 1e9) && within(taught->global_limit, 1e-9, 1e9)
          : is_possible(&header->limits.norms[index]) && within(header->limits.margin, 0, 100) &&
                within(header->limits.global_margin, 0, 100);
  return has_limits ? NULL : "limit";
}

static const gchar *find_fault(const GstClTaught *taught) {
  const GstClTaughtHeader *header = &taught->header;
  const GstClGeometry *g = &header->geometry;
  if (!within(g->frame_width, 1, GST_CL_MAX_SIDE) || !within(g->frame_height, 1, GST_CL_MAX_SIDE) ||
      !within(g->width, 1, g->frame_width) || !within(g->left, 0, g->frame_width - g->width) ||
      !within(g->height, 1, g->frame_height) || !within(g->top, 0, g->frame_height - g->height))
    return "frame size or roi";
  if (!within(g->across, 1, header->tile ? MAX_CELLS_A_SIDE : MAX_PATCHES) ||
      !within(g->down, 1, header->tile ? MAX_CELLS_A_SIDE : MAX_PATCHES / g->across))
    return "scaled size";
  if (header->tile && !within(header->tile, GST_CL_MIN_TILE_SIDE, GST_CL_MAX_TILE_SIDE))
    return "size of a tile";
  if (g->planes != 1 && g->planes != 3)
    return "number of colours";
  if (!within(header->networks, 1, GST_CL_MAX_NETWORKS))
    return "number of networks";
  const gchar *fault = NULL;
  for (gint i = 0; i < header->networks && !fault; i++)
    fault = find_network_fault(taught, i);
  return fault;
}

static void convert_header(const Header1 *old, GstClTaught *taught) {
  const GstClGeometry *geometry = &old->geometry;
  taught->header = (GstClTaughtHeader){
      .version = 1,
      .geometry = *geometry,
      .networks = 1,
      .descriptors = old->descriptors,
      .frames = old->frames,
      .still = old->still,
      .shapes = {{"resnet-18", geometry->across, geometry->down, old->bank_rows}},
  };
  taught->limit = old->limit;
  taught->global_limit = old->global_limit;
}

/* Returns the header's size, or 0. */
static gsize read_header(const guint8 *data, gsize size, GstClTaught *taught, GError **error) {
  if (size > 0 && memcmp(data, MAGIC, MIN(size, strlen(MAGIC))) != 0)
    return gst_cl_refuse_file(error, "was not written by clnovelty%s",
                              size > 8 && data[8] == '{' ? ": it looks like a \"network\"" : "");
  Header1 old = {.version = 1};
  if (size >= sizeof old)
    memcpy(&old, data, sizeof old);
  if (!within(old.version, 1, FORMAT_VERSION))
    return gst_cl_refuse_file(error, "has format version %u, but this release reads up to %d",
                              old.version, FORMAT_VERSION);
  const gsize length = old.version == 1 ? sizeof old : sizeof taught->header;
  if (size < length)
    return gst_cl_refuse_file(error, "is cut short: it has only %zu bytes", size);
  if (old.version == 1)
    convert_header(&old, taught);
  else
    memcpy(&taught->header, data, length);
  const gchar *fault = find_fault(taught);
  if (fault)
    return gst_cl_refuse_file(error, "is corrupt: its %s is impossible", fault);
  return length;
}

static gsize bank_floats(const GstClTaught *taught, gint index) {
  return (gsize)taught->header.shapes[index].bank_rows * GST_CL_FEATURES;
}

static gsize defect_floats(const GstClTaught *taught, gint index) {
  return (gsize)taught->header.shapes[index].defect_rows * GST_CL_FEATURES;
}

static gsize known_floats(const GstClTaught *taught, gint index) {
  return (gsize)taught->header.descriptors * gst_cl_taught_descriptor_floats(taught, index);
}

/* Of all that follows the header. */
static gsize body_bytes(const GstClTaught *taught) {
  gsize floats = gst_cl_geometry_map_size(&taught->header.geometry);
  for (gint i = 0; i < taught->header.networks; i++)
    floats += taught->networks[i].architecture->floats + bank_floats(taught, i) +
              defect_floats(taught, i) + known_floats(taught, i);
  return sizeof(gfloat) * floats + GST_CL_DIGEST_BYTES;
}

/* Points `array` at the next `count` floats. */
static gboolean take(const gfloat **next, gsize count, const gchar *name, gfloat low, gfloat high,
                     const gfloat **array, GError **error) {
  const gfloat *values = *array = *next;
  *next += count;
  for (gsize i = 0; i < count; i++)
    if (!within(values[i], low, high))
      return gst_cl_refuse_file(error, "is corrupt: value %zu of its %s is %g", i, name, values[i]);
  return TRUE;
}

static gboolean read_arrays(GBytes *bytes, gsize start, GstClTaught *taught, GError **error) {
  const gchar *data = g_bytes_get_data(bytes, NULL);
  const gfloat *next = (const gfloat *)(data + start), most = GST_CL_MAX_WEIGHT;
  for (gint i = 0; i < taught->header.networks; i++) {
    const GstClArchitecture *architecture = taught->networks[i].architecture;
    g_autoptr(GBytes) weights = g_bytes_new_from_bytes(bytes, (const gchar *)next - data,
                                                       sizeof(gfloat) * architecture->floats);
    next += architecture->floats;
    if (!gst_cl_network_restore(&taught->networks[i], architecture->name, weights, error) ||
        !take(&next, bank_floats(taught, i), "bank", -most, most, &taught->banks[i], error) ||
        !take(&next, defect_floats(taught, i), "defects", -most, most, &taught->defects[i],
              error) ||
        !take(&next, known_floats(taught, i), "global descriptors", -most, most,
              &taught->descriptors[i], error))
      return FALSE;
  }
  return take(&next, gst_cl_geometry_map_size(&taught->header.geometry), "mask", 0, 1,
              &taught->coverage, error);
}

static gboolean parse(GBytes *bytes, gboolean verify, GstClTaught *out, GError **error) {
  g_auto(GstClTaught) taught = {0};
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  const gsize start = read_header(data, size, &taught, error);
  if (!start)
    return FALSE;
  for (gint i = 0; i < taught.header.networks; i++)
    taught.networks[i].architecture =
        gst_cl_architecture_find(taught.header.shapes[i].architecture);

  const gsize expected = start + body_bytes(&taught);
  if (size != expected)
    return gst_cl_refuse_file(error, "is %s: it has %zu bytes, not %zu",
                              size < expected ? "cut short" : "corrupt", size, expected);
  taught.file = verify ? gst_cl_checked_file_new(bytes) : g_bytes_ref(bytes);
  if (!taught.file)
    return gst_cl_refuse_file(error, "is corrupt: its contents do not match its checksum");
  if (!read_arrays(taught.file, start, &taught, error))
    return FALSE;
  *out = gst_cl_taught_ref(&taught);
  return TRUE;
}

static void append(GByteArray *file, const gfloat *floats, gsize count) {
  g_byte_array_append(file, (const guint8 *)floats, sizeof(gfloat) * count);
}

gboolean gst_cl_taught_serialize(const GstClTaught *draft, GstClTaught *taught, GError **error) {
  GstClTaught own = *draft;
  memcpy(own.header.magic, MAGIC, sizeof own.header.magic);
  own.header.version = FORMAT_VERSION;
  const gsize size = sizeof own.header + body_bytes(&own);

  GByteArray *file = g_byte_array_sized_new(size);
  g_byte_array_append(file, (const guint8 *)&own.header, sizeof own.header);
  for (gint i = 0; i < own.header.networks; i++) {
    append(file, g_bytes_get_data(own.networks[i].weights, NULL),
           own.networks[i].architecture->floats);
    append(file, own.banks[i], bank_floats(&own, i));
    append(file, own.defects[i], defect_floats(&own, i));
    append(file, own.descriptors[i], known_floats(&own, i));
  }
  append(file, own.coverage, gst_cl_geometry_map_size(&own.header.geometry));
  g_byte_array_set_size(file, size);
  gst_cl_digest(file->data, size - GST_CL_DIGEST_BYTES, file->data + size - GST_CL_DIGEST_BYTES);
  g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(file);
  if (parse(bytes, FALSE, taught, error))
    return TRUE;
  g_prefix_error(error, "The model that was just taught ");
  return FALSE;
}

gboolean gst_cl_taught_parse(GBytes *bytes, const gchar *path, GstClTaught *taught,
                             GError **error) {
  g_autoptr(GError) cause = NULL;
  return parse(bytes, TRUE, taught, &cause) ||
         gst_cl_refuse_file(error, "Model \"%s\" %s. Restore it from a copy, or teach it again.",
                            path, cause->message);
}

gboolean gst_cl_taught_load(const gchar *path, GstClTaught *taught, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("Model", path, GST_CL_MAX_NETWORK_MIB, error);
  return bytes && gst_cl_taught_parse(bytes, path, taught, error);
}

GstClTaught gst_cl_taught_ref(const GstClTaught *taught) {
  GstClTaught copy = *taught;
  for (gint i = 0; i < taught->header.networks; i++)
    copy.networks[i] = gst_cl_network_ref(&taught->networks[i]);
  g_bytes_ref(copy.file);
  return copy;
}

void gst_cl_taught_clear(GstClTaught *taught) {
  for (gint i = 0; i < GST_CL_MAX_NETWORKS; i++)
    gst_cl_network_clear(&taught->networks[i]);
  g_clear_pointer(&taught->file, g_bytes_unref);
  *taught = (GstClTaught){0};
}
