/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/noveltyfile.h"

#include <string.h>

#include "cl/memory/frame.h"
#include "files/wholefile.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define MAGIC "CLINSNOV"
#define FORMAT_VERSION 1
#define MAX_PLACES (1 << 15)
#define ARRAYS 4

typedef struct {
  const gchar *name;
  const gfloat **values;
  gsize count;
  gfloat low, high;
} Array;

/* Returns the file's size. */
static gsize list_arrays(GstClTaught *taught, Array *arrays) {
  const GstClTaughtHeader *header = &taught->header;
  const gfloat most = GST_CL_MAX_WEIGHT;
  arrays[0] =
      (Array){"network", &taught->network, gst_cl_taught_architecture()->floats, -most, most};
  arrays[1] = (Array){"bank", &taught->bank, (gsize)header->bank_rows * GST_CL_FEATURES, 0, most};
  arrays[2] = (Array){"whole-frame features", &taught->gists, (gsize)header->gists * GST_CL_COARSE,
                      0, most};
  arrays[3] = (Array){"mask", &taught->coverage, gst_cl_sight_places(&header->sight), 0, 1};
  gsize size = sizeof *header + GST_CL_DIGEST_BYTES;
  for (gint i = 0; i < ARRAYS; i++)
    size += sizeof(gfloat) * arrays[i].count;
  return size;
}

GBytes *gst_cl_taught_serialize(const GstClTaught *taught) {
  GstClTaught own = *taught;
  memcpy(own.header.magic, MAGIC, sizeof own.header.magic);
  own.header.version = FORMAT_VERSION;
  Array arrays[ARRAYS];
  const gsize size = list_arrays(&own, arrays);

  GByteArray *file = g_byte_array_sized_new(size);
  g_byte_array_append(file, (const guint8 *)&own.header, sizeof own.header);
  for (gint i = 0; i < ARRAYS; i++)
    g_byte_array_append(file, (const guint8 *)*arrays[i].values, sizeof(gfloat) * arrays[i].count);
  g_byte_array_set_size(file, size);
  gst_cl_digest(file->data, size - GST_CL_DIGEST_BYTES, file->data + size - GST_CL_DIGEST_BYTES);
  return g_byte_array_free_to_bytes(file);
}

static gboolean within(gdouble value, gdouble low, gdouble high) {
  return value >= low && value <= high;
}

/* Returns what is impossible, or NULL. */
static const gchar *find_fault(const GstClTaughtHeader *header) {
  const GstClSight *s = &header->sight;
  if (!within(s->frame_width, 1, GST_CL_MAX_SIDE) || !within(s->frame_height, 1, GST_CL_MAX_SIDE) ||
      !within(s->width, 1, s->frame_width) || !within(s->left, 0, s->frame_width - s->width) ||
      !within(s->height, 1, s->frame_height) || !within(s->top, 0, s->frame_height - s->height))
    return "frame size or roi";
  if (s->across < 2 || s->down < 2 || s->down > MAX_PLACES / s->across || s->across % 2 ||
      s->down % 2)
    return "scaled size";
  if (s->planes != 1 && s->planes != 3)
    return "number of colours";
  if (!within(header->bank_rows, 1, GST_CL_MAX_BANK) || header->bank_rows % GST_CL_BLOCK ||
      !within(header->gists, 1, GST_CL_MAX_GISTS))
    return "size of the bank";
  if (!within(header->limit, 1e-9, 1e9) || !within(header->gist_limit, 1e-9, 1e9))
    return "limit";
  return NULL;
}

static gboolean parse(const guint8 *data, gsize size, GstClTaught *taught, GError **error) {
  GstClTaughtHeader *header = &taught->header;
  if (size > 0 && memcmp(data, MAGIC, MIN(size, sizeof header->magic)) != 0)
    return gst_cl_refuse_file(error, "was not written by clnovelty%s",
                              size > 8 && data[8] == '{' ? ": it looks like a \"network\"" : "");
  if (size < sizeof *header)
    return gst_cl_refuse_file(error, "is cut short: it has only %zu bytes", size);
  memcpy(header, data, sizeof *header);
  if (header->version != FORMAT_VERSION)
    return gst_cl_refuse_file(error, "has format version %u, but this release reads version %d",
                              header->version, FORMAT_VERSION);
  if (find_fault(header))
    return gst_cl_refuse_file(error, "is corrupt: its %s is impossible", find_fault(header));

  Array arrays[ARRAYS];
  const gsize expected = list_arrays(taught, arrays);
  if (size != expected)
    return gst_cl_refuse_file(error, "is %s: it has %zu bytes, not %zu",
                              size < expected ? "cut short" : "corrupt", size, expected);
  guint8 digest[GST_CL_DIGEST_BYTES];
  gst_cl_digest(data, size - GST_CL_DIGEST_BYTES, digest);
  if (memcmp(digest, data + size - GST_CL_DIGEST_BYTES, GST_CL_DIGEST_BYTES) != 0)
    return gst_cl_refuse_file(error, "is corrupt: its contents do not match its checksum");

  const gfloat *next = (const gfloat *)(data + sizeof *header);
  for (const Array *array = arrays; array < arrays + ARRAYS; next += array++->count) {
    *array->values = next;
    for (gsize i = 0; i < array->count; i++)
      if (!within(next[i], array->low, array->high))
        return gst_cl_refuse_file(error, "is corrupt: value %zu of its %s is %g", i, array->name,
                                  next[i]);
  }
  return TRUE;
}

gboolean gst_cl_taught_parse(GBytes *bytes, const gchar *path, GstClTaught *taught,
                             GError **error) {
  g_autoptr(GError) cause = NULL;
  return parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), taught, &cause) ||
         gst_cl_refuse_file(error, "Model \"%s\" %s. Restore it from a copy, or teach it again.",
                            path, cause->message);
}

GBytes *gst_cl_taught_load(const gchar *path, GstClTaught *taught, GError **error) {
  g_autoptr(GBytes) bytes = gst_cl_read_small_file("Model", path, GST_CL_MAX_NETWORK_MIB, error);
  return bytes && gst_cl_taught_parse(bytes, path, taught, error) ? g_steal_pointer(&bytes) : NULL;
}
