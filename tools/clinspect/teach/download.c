/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/download.h"

#include <errno.h>
#ifdef HAVE_DOWNLOAD
#include <libsoup/soup.h>
#endif

#include "cli.h"
#include "job/teaching.h"

#define HUB "https://huggingface.co"
#define MAX_BYTES (100 << 20)
#define PATIENCE_SECONDS 120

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

#ifdef HAVE_DOWNLOAD
static GBytes *receive(GInputStream *body, goffset length, GError **error) {
  g_autoptr(GByteArray) contents = g_byte_array_new();
  guint8 piece[1 << 16];
  for (gssize size; (size = g_input_stream_read(body, piece, sizeof piece, NULL, error)) != 0;) {
    if (size < 0 ||
        (contents->len > MAX_BYTES && !cli_fail(error, "The file is over %d MiB", MAX_BYTES >> 20)))
      return NULL;
    g_byte_array_append(contents, piece, size);
    cli_progress("Downloading", contents->len, length);
  }
  return g_byte_array_free_to_bytes(g_steal_pointer(&contents));
}

static GBytes *download(const gchar *url, GError **error) {
  g_autoptr(SoupSession) session = soup_session_new_with_options(
      "timeout", PATIENCE_SECONDS, "user-agent", PACKAGE "/" VERSION, NULL);
  g_autoptr(SoupMessage) message = soup_message_new(SOUP_METHOD_GET, url);
  if (!message) {
    cli_fail(error, "HF_ENDPOINT is not a web address");
    return NULL;
  }
  g_autoptr(GInputStream) body = soup_session_send(session, message, NULL, error);
  if (!body || (soup_message_get_status(message) != SOUP_STATUS_OK &&
                !cli_fail(error, "The server answered %u", soup_message_get_status(message))))
    return NULL;
  return receive(
      body, soup_message_headers_get_content_length(soup_message_get_response_headers(message)),
      error);
}
#else
static GBytes *download(const gchar *url, GError **error) {
  cli_fail(error, "This clinspect was built without libsoup");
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

static gchar *address_of(const gchar *hub, const Published *network) {
  return g_build_path("/", hub, network->owner, network->name, "resolve", network->commit,
                      "model.safetensors", NULL);
}

static gchar *fetch(const Published *network, const gchar *sha256, GError **error) {
  g_autofree gchar *path = g_strdup_printf("%s/" PACKAGE "/%s-%.12s.safetensors",
                                           g_get_user_cache_dir(), network->name, sha256);
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  g_autoptr(GBytes) cached = file ? g_mapped_file_get_bytes(file) : NULL;
  if (cached && has_checksum(cached, sha256))
    return g_steal_pointer(&path);

  const gchar *hub = g_getenv("HF_ENDPOINT");
  hub = hub && *hub ? hub : HUB;
  g_autofree gchar *url = address_of(hub, network);
  cli_say("Downloading the network %s/%s (%d MB), once, from %s.", network->owner, network->name,
          network->megabytes, hub);
  g_autoptr(GBytes) bytes = download(url, error);
  return bytes &&
                 (has_checksum(bytes, sha256) ||
                  cli_fail(error, "Its SHA-256 is not %s", sha256)) &&
                 store(path, bytes, error)
             ? g_steal_pointer(&path)
             : NULL;
}

gchar *download_networks(gboolean fast, gchar **sha256, GError **error) {
  const guint count = fast ? 1 : sha256 ? g_strv_length(sha256) : G_N_ELEMENTS(published);
  g_autoptr(GString) paths = g_string_new(NULL);
  g_autoptr(GString) addresses = g_string_new(NULL);
  g_autoptr(GError) cause = NULL;
  for (guint i = 0; i < MIN(count, G_N_ELEMENTS(published)); i++) {
    g_autofree gchar *address = address_of(HUB, &published[i]);
    g_autofree gchar *path =
        cause ? NULL : fetch(&published[i], sha256 ? sha256[i] : published[i].sha256, &cause);
    g_string_append_printf(addresses, "\n  %s", address);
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
