/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/download.h"

#include <errno.h>

#include "cli.h"
#include "job/teaching.h"
#include "teach/hub.h"

typedef struct {
  const gchar *owner, *name, *commit, *sha256;
  gint megabytes;
} Published;

static const Published published[] = {
    {"microsoft", "resnet-18", "65a5785d9156231087c481e0c7dd33a5ff6f7e3e",
     "1cf00ee468998c23d084361b02cffadabacb5074105564c596b8079f77ecb126", 47},
    {"facebook", "dinov2-with-registers-small", "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
     "78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7", 88},
};

static gboolean has_checksum(GBytes *bytes, const gchar *sha256) {
  g_autofree gchar *actual = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
  return g_ascii_strcasecmp(actual, sha256) == 0;
}

#ifndef HAVE_DOWNLOAD
GBytes *hub_fetch(const gchar *path, const gchar *what, GError **error) {
  cli_fail(error, "This clinspect was built without libcurl");
  return NULL;
}
#endif

static gboolean store(const gchar *path, GBytes *bytes, GError **error) {
  g_autofree gchar *folder = g_path_get_dirname(path);
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return cli_fail(error, "\"%s\" cannot be made: %s", folder, g_strerror(errno));
  return g_file_set_contents(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                             error);
}

static gchar *path_at_hub(const Published *network) {
  return g_strdup_printf("%s/%s/resolve/%s/model.safetensors", network->owner, network->name,
                         network->commit);
}

static gchar *fetch(const Published *network, const gchar *sha256, GError **error) {
  g_autofree gchar *path = g_strdup_printf("%s/" PACKAGE "/%s-%.12s.safetensors",
                                           g_get_user_cache_dir(), network->name, sha256);
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  g_autoptr(GBytes) cached = file ? g_mapped_file_get_bytes(file) : NULL;
  if (cached && has_checksum(cached, sha256))
    return g_steal_pointer(&path);

  g_autofree gchar *remote = path_at_hub(network);
  g_autofree gchar *what = g_strdup_printf("the network %s/%s (%d MB)", network->owner,
                                           network->name, network->megabytes);
  g_autoptr(GBytes) bytes = hub_fetch(remote, what, error);
  if (!bytes)
    return NULL;
  if (!has_checksum(bytes, sha256)) {
    cli_fail(error, "Its SHA-256 is not %s", sha256);
    return NULL;
  }
  return store(path, bytes, error) ? g_steal_pointer(&path) : NULL;
}

static gchar *download_networks(gboolean fast, gchar **sha256, GError **error) {
  const guint count = fast ? 1 : sha256 ? g_strv_length(sha256) : G_N_ELEMENTS(published);
  g_autoptr(GString) paths = g_string_new(NULL);
  g_autoptr(GString) addresses = g_string_new(NULL);
  g_autoptr(GError) cause = NULL;
  for (guint i = 0; i < MIN(count, G_N_ELEMENTS(published)); i++) {
    g_autofree gchar *remote = path_at_hub(&published[i]);
    g_autofree gchar *path =
        cause ? NULL : fetch(&published[i], sha256 ? sha256[i] : published[i].sha256, &cause);
    g_string_append_printf(addresses, "\n  " HUB_ADDRESS "/%s", remote);
    g_string_append_printf(paths, "%s%s", i > 0 ? ":" : "", path ? path : "");
  }
  if (!cause)
    return g_strdup(paths->str);
  cli_fail(error,
           "A network could not be downloaded: %s.\nFetch %s on any machine, and give %s with "
           "--network FILE:%s",
           cause->message, count > 1 ? "these files" : "this file", count > 1 ? "each" : "it",
           addresses->str);
  return NULL;
}

gchar *download_find_networks(gchar **networks, gboolean fast, gchar **sha256, GError **error) {
  const gchar *variable = g_getenv("GST_CL_NETWORK");
  g_autofree gchar *named = networks ? g_strjoinv(":", networks) : g_strdup(variable);
  if (!networks && (!named || !*named))
    return download_networks(fast, sha256, error);
  g_auto(GStrv) paths = g_strsplit(named, ":", g_file_test(named, G_FILE_TEST_EXISTS) ? 1 : -1);
  if (fast && *paths)
    return gst_cl_teaching_find_fast_network(paths, error);
  for (gchar **path = paths; *path; path++) {
    g_autofree gchar *given = *path;
    *path = g_canonicalize_filename(given, NULL);
  }
  return g_strjoinv(":", paths);
}
