/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/referencefile.h"

#include <string.h>

#include "cl/memory/frame.h"
#include "files/wholefile.h"

/* The sums go between the device and the file as they are. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define MAGIC "CLINSREF"
#define GREY_VERSION 1 /* only read */
#define CHANNEL_VERSION 2

typedef struct {
  gchar magic[8];
  guint32 version, width, height, bits, frames;
  guint32 view; /* the channel, and above its 8 bits the colour. Version 1 does not use it */
} Header;

static gsize file_bytes(const GstClLearned *learned) {
  return sizeof(Header) +
         gst_cl_learned_bytes(learned->width, learned->height, gst_cl_learned_planes(learned)) +
         GST_CL_DIGEST_BYTES;
}

gboolean gst_cl_learned_is_file(GBytes *bytes) {
  const gsize size = MIN(g_bytes_get_size(bytes), strlen(MAGIC));
  return size > 0 && memcmp(g_bytes_get_data(bytes, NULL), MAGIC, size) == 0;
}

static gboolean G_GNUC_PRINTF(3, 4)
    refuse(GError **error, const gchar *path, const gchar *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree gchar *cause = g_strdup_vprintf(format, args);
  va_end(args);
  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
              "Reference \"%s\" %s. Restore it from a copy, or learn it again.", path, cause);
  return FALSE;
}

/* The kernels count on sums that some frames could have. */
static gboolean check_sums(const GstClLearned *learned, const gchar *path, GError **error) {
  const gsize pixels = (gsize)learned->width * learned->height * gst_cl_learned_planes(learned);
  const guint64 white = (1U << learned->bits) - 1;
  const guint64 *squares = learned->sums;
  const guint32 *sums = (const guint32 *)(squares + pixels);
  for (gsize i = 0; i < pixels; i++)
    if (sums[i] > white * learned->frames || squares[i] > white * sums[i] ||
        squares[i] * learned->frames < (guint64)sums[i] * sums[i])
      return refuse(error, path, "is corrupt: no %d frames have the sums of its pixel %zu,%zu",
                    learned->frames, i % learned->width, i / learned->width % learned->height);
  return TRUE;
}

gboolean gst_cl_learned_parse(GBytes *bytes, const gchar *path, GstClLearned *learned,
                              GError **error) {
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);
  if (size < sizeof(Header))
    return refuse(error, path, "is cut short: it has %zu bytes, and its header alone takes %zu",
                  size, sizeof(Header));

  const Header *header = (const Header *)data;
  if (header->version != GREY_VERSION && header->version != CHANNEL_VERSION)
    return refuse(error, path, "has format version %u, but this release reads versions %d and %d",
                  header->version, GREY_VERSION, CHANNEL_VERSION);
  if (header->width - 1 >= GST_CL_MAX_SIDE || header->height - 1 >= GST_CL_MAX_SIDE ||
      (header->bits != 8 && header->bits != 16) || header->frames - 1 >= GST_CL_MAX_LEARNED_FRAMES)
    return refuse(error, path,
                  "is corrupt: it claims %u frames of %ux%u with %u bits, but the limits are 1 to "
                  "%d frames, sides of 1 to %d, and 8 or 16 bits",
                  header->frames, header->width, header->height, header->bits,
                  GST_CL_MAX_LEARNED_FRAMES, GST_CL_MAX_SIDE);

  const guint32 view = header->version == GREY_VERSION ? 0 : header->view;
  if ((view & 0xFF) != GST_CL_LEARNED_DISTANCE && view > GST_CL_LEARNED_ALL)
    return refuse(error, path, "is corrupt: it claims the unknown channel %u", view);

  *learned = (GstClLearned){(gint)header->width, (gint)header->height,
                            (gint)header->bits,  (gint)header->frames,
                            view & 0xFF,         view >> 8,
                            header + 1};
  if (size != file_bytes(learned))
    return refuse(error, path, "is %s: it has %zu bytes, but one of %dx%d has %zu",
                  size < file_bytes(learned) ? "cut short" : "corrupt", size, learned->width,
                  learned->height, file_bytes(learned));
  guint8 digest[GST_CL_DIGEST_BYTES];
  gst_cl_digest(data, size - GST_CL_DIGEST_BYTES, digest);
  if (memcmp(digest, data + size - GST_CL_DIGEST_BYTES, GST_CL_DIGEST_BYTES) != 0)
    return refuse(error, path, "is corrupt: its contents do not match its checksum");
  return check_sums(learned, path, error);
}

gboolean gst_cl_learned_save(const GstClLearned *learned, const gchar *path, GError **error) {
  const gsize size = file_bytes(learned);
  if (size > GST_CL_MAX_FILE_BYTES)
    return gst_cl_bad_setting(error,
                              "Reference \"%s\" cannot be saved: %dx%d pixels take %zu MiB, over "
                              "the limit of 2 GiB for a file.",
                              path, learned->width, learned->height, size >> 20);

  g_autofree guint8 *data = g_malloc(size);
  const guint32 view = learned->channel | learned->color << 8;
  *(Header *)data = (Header){
      MAGIC, CHANNEL_VERSION, learned->width, learned->height, learned->bits, learned->frames,
      view};
  memcpy(data + sizeof(Header), learned->sums, size - sizeof(Header) - GST_CL_DIGEST_BYTES);
  gst_cl_digest(data, size - GST_CL_DIGEST_BYTES, data + size - GST_CL_DIGEST_BYTES);
  return gst_cl_write_file("Reference", path, data, size, error);
}
