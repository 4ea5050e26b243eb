/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/network.h"

#include <math.h>

#include "files/wholefile.h"
#include "nn/models/models.h"

static const GstClArchitecture *const architectures[] = {GST_CL_ARCHITECTURES, NULL};

const GstClArchitecture *gst_cl_architecture_find(const gchar *name) {
  const GstClArchitecture *const *each = architectures;
  while (*each && !g_str_equal((*each)->name, name))
    each++;
  return *each;
}

void gst_cl_architecture_grid(const GstClArchitecture *self, gint size, gint width, gint height,
                              gint *across, gint *down) {
  const gdouble steps = fmax((gdouble)size / (self->patch_side * self->grid_step), 1);
  const gdouble stretch = fmax(fmin(sqrt((gdouble)width / height), steps), 1 / steps);
  *across = self->grid_step * (gint)lround(steps * stretch);
  *down = self->grid_step * (gint)lround(steps / stretch);
}

/* Returns the index of the first that is too large or no number, or else `count`. */
static gsize find_bad_weight(const gfloat *floats, gsize count) {
  gsize i = 0;
  while (i < count && fabsf(floats[i]) <= GST_CL_MAX_WEIGHT)
    i++;
  return i;
}

static gboolean import(GstClNetwork *self, GBytes *file, GError **error) {
  g_autoptr(GstClTensors) tensors = gst_cl_tensors_parse(file, error);
  if (!tensors)
    return FALSE;
  const GstClArchitecture *const *each = architectures;
  while (*each && !(*each)->recognise(tensors))
    each++;
  if (!*each)
    return gst_cl_refuse_file(error, "has the tensors of no network that is known here");

  const gsize count = (*each)->floats;
  g_autofree gfloat *floats = g_new0(gfloat, count);
  if (!(*each)->import(*each, tensors, floats, error))
    return FALSE;
  const gsize bad = find_bad_weight(floats, count);
  if (bad < count)
    return gst_cl_refuse_file(error, "is corrupt: its tensors give a weight of %g", floats[bad]);
  *self = (GstClNetwork){*each, g_bytes_new_take(g_steal_pointer(&floats), sizeof(gfloat) * count)};
  return TRUE;
}

gboolean gst_cl_network_load(GstClNetwork *self, const gchar *path, GError **error) {
  g_autoptr(GBytes) file = gst_cl_read_small_file("Network", path, GST_CL_MAX_NETWORK_MIB, error);
  g_autoptr(GError) cause = NULL;
  return file && (import(self, file, &cause) ||
                  gst_cl_refuse_file(error, "Network \"%s\" %s. " GST_CL_NETWORK_ADVICE, path,
                                     cause->message));
}

gboolean gst_cl_network_restore(GstClNetwork *self, const gchar *architecture, GBytes *weights,
                                GError **error) {
  const GstClArchitecture *found = gst_cl_architecture_find(architecture);
  if (!found)
    return gst_cl_refuse_file(error, "has a network that this release does not know: \"%s\"",
                              architecture);
  gsize size = 0;
  const gfloat *floats = g_bytes_get_data(weights, &size);
  if (size != sizeof(gfloat) * found->floats)
    return gst_cl_refuse_file(error, "is corrupt: its network has %zu bytes, not %zu", size,
                              sizeof(gfloat) * found->floats);
  const gsize bad = find_bad_weight(floats, found->floats);
  if (bad < found->floats)
    return gst_cl_refuse_file(error, "is corrupt: value %zu of its network is %g", bad,
                              floats[bad]);
  *self = (GstClNetwork){found, g_bytes_ref(weights)};
  return TRUE;
}

void gst_cl_network_clear(GstClNetwork *self) {
  g_clear_pointer(&self->weights, g_bytes_unref);
  self->architecture = NULL;
}
