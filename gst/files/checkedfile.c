/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/checkedfile.h"

#include "files/wholefile.h"

typedef struct {
  GBytes *bytes;
  guint users;
} Checked;

G_LOCK_DEFINE_STATIC(in_use);
static GSList *in_use;

static void release(gpointer data) {
  Checked *checked = data;
  G_LOCK(in_use);
  const gboolean is_last = --checked->users == 0;
  if (is_last)
    in_use = g_slist_remove(in_use, checked);
  G_UNLOCK(in_use);
  if (is_last) {
    g_bytes_unref(checked->bytes);
    g_free(checked);
  }
}

static Checked *find_or_check(GBytes *file) {
  for (const GSList *link = in_use; link; link = link->next)
    if (g_bytes_equal(((Checked *)link->data)->bytes, file))
      return link->data;

  gsize size = 0;
  const guint8 *data = g_bytes_get_data(file, &size);
  guint8 digest[GST_CL_DIGEST_BYTES];
  gst_cl_digest(data, size - sizeof digest, digest);
  if (memcmp(digest, data + size - sizeof digest, sizeof digest) != 0)
    return NULL;
  Checked *checked = g_new(Checked, 1);
  *checked = (Checked){g_bytes_ref(file)};
  in_use = g_slist_prepend(in_use, checked);
  return checked;
}

GBytes *gst_cl_checked_file_new(GBytes *file) {
  G_LOCK(in_use);
  Checked *checked = find_or_check(file);
  if (checked)
    checked->users++;
  G_UNLOCK(in_use);
  return checked ? g_bytes_new_with_free_func(g_bytes_get_data(checked->bytes, NULL),
                                              g_bytes_get_size(file), release, checked)
                 : NULL;
}
