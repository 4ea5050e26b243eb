/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/networks.h"

#include <glib/gstdio.h>

#include "cl/error.h"
#include "files/wholefile.h"

static gchar **paths_of(const gchar *network) {
  const gchar *text = network ? network : g_getenv(GST_CL_NETWORK_VARIABLE);
  if (text && g_file_test(text, G_FILE_TEST_IS_REGULAR))
    return g_strdupv((gchar *[]){(gchar *)text, NULL});
  return g_strsplit(text ? text : "", ":", -1);
}

/* The smaller one comes first, however they were named. */
static gboolean add_network(GstClTaught *plan, const gchar *path, GError **error) {
  g_auto(GstClNetwork) network = {0};
  if (!gst_cl_network_load(&network, path, error))
    return FALSE;
  gint index = plan->header.networks++;
  if (index > 0) {
    const GstClArchitecture *first = plan->networks[0].architecture;
    if (g_str_equal(first->family, network.architecture->family))
      return gst_cl_bad_setting(error, "Network \"%s\" is a second %s. Give one of each kind.",
                                path, first->family);
    if (first->floats > network.architecture->floats)
      plan->networks[index--] = plan->networks[0];
  }
  plan->networks[index] = gst_cl_network_ref(&network);
  return TRUE;
}

gboolean gst_cl_networks_load(const gchar *network, GstClTaught *plan, GError **error) {
  g_auto(GStrv) paths = paths_of(network);
  if (!*paths)
    return gst_cl_bad_setting(
        error,
        "Set \"model\" to a taught file or, to learn, set \"network\" or " GST_CL_NETWORK_VARIABLE
        " to model.safetensors of microsoft/resnet-18, of facebook/dinov2-with-registers-small, "
        "or to both with \":\" between them.");
  if (g_strv_length(paths) > GST_CL_MAX_NETWORKS)
    return gst_cl_bad_setting(error, "%u networks are named, but it takes one or two.",
                              g_strv_length(paths));
  for (gchar **path = paths; *path; path++) {
    if (!add_network(plan, *path, error)) {
      gst_cl_taught_clear(plan);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean is_same_file(const gchar *a, const gchar *b) {
  GStatBuf first, second;
  return g_stat(a, &first) == 0 && g_stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

gboolean gst_cl_networks_check_learning(const gchar *network, gint tile, const gchar *save_path,
                                        GError **error) {
  if (tile && tile < GST_CL_MIN_TILE_SIDE)
    return gst_cl_bad_setting(error, "\"tile\" is %d, but takes %d to %d, or 0 for none.", tile,
                              GST_CL_MIN_TILE_SIDE, GST_CL_MAX_TILE_SIDE);
  if (!save_path)
    return TRUE;
  g_auto(GStrv) paths = paths_of(network);
  for (gchar **path = paths; *path; path++)
    if (is_same_file(*path, save_path))
      return gst_cl_bad_setting(error, "Model \"%s\" would overwrite the network.", save_path);
  return gst_cl_check_writable("Model", save_path, error);
}
