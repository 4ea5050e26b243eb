/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "teach/hub.h"

#include <curl/curl.h>

#include "cli.h"

#define MAX_BYTES (100 << 20)
#define MAX_RETRIES 5 /* in a row without a new byte */
#define MAX_PAUSE_SECONDS 300
#define TIMEOUT_SECONDS 30

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

typedef struct {
  CURL *curl;
  GByteArray *contents;
  gboolean has_body; /* the request under way has given its first bytes */
} Transfer;

/* Settings */

/* An empty variable counts as none. */
static const gchar *variable(const gchar *name, const gchar *otherwise) {
  const gchar *value = g_getenv(name);
  return value && *value ? value : otherwise;
}

static gboolean is_on(const gchar *name) {
  return g_regex_match_simple("^(1|on|yes|true)$", variable(name, ""), G_REGEX_CASELESS, 0);
}

/* Returns "" if there is none. */
static gchar *find_token(void) {
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
    return g_strdup("");
  g_autofree gchar *home = g_build_filename(g_get_user_cache_dir(), "huggingface", NULL);
  g_autofree gchar *path = g_build_filename(variable("HF_HOME", home), "token", NULL);
  gchar *token = g_strdup(variable("HF_TOKEN", variable("HUGGING_FACE_HUB_TOKEN", NULL)));
  if (!token && !g_file_get_contents(variable("HF_TOKEN_PATH", path), &token, NULL, NULL))
    return g_strdup("");
  return g_strstrip(token);
}

/* libcurl sends it to the first address's host and port only, wherever it is redirected. */
static gboolean set_token(CURL *curl, GError **error) {
  g_autofree gchar *token = find_token();
  if (!g_regex_match_simple("^[!-~]*$", token, G_REGEX_RAW, 0))
    return cli_fail(error, "The token in HF_TOKEN or in its file is not one word of plain ASCII");
  if (*token) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
  }
  return TRUE;
}

/* libcurl itself reads the proxies' variables, but for HTTP_PROXY in capitals. */
static void set_route(CURL *curl, GUri *hub) {
  if (g_str_equal(g_uri_get_scheme(hub), "http") && !g_getenv("http_proxy"))
    curl_easy_setopt(curl, CURLOPT_PROXY, variable("HTTP_PROXY", NULL));
  const gchar *file =
      variable("SSL_CERT_FILE", variable("REQUESTS_CA_BUNDLE", variable("CURL_CA_BUNDLE", NULL)));
  const gchar *folder = variable("SSL_CERT_DIR", NULL);
  if (file) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, file);
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, file);
  }
  if (folder) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, folder);
    curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, folder);
  }
  const long asked = strtol(variable("HF_HUB_DOWNLOAD_TIMEOUT", ""), NULL, 10);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, asked > 0 ? asked : TIMEOUT_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, asked > 0 ? asked : TIMEOUT_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 20L);
}

/* One request */

static long number_of(CURL *curl, CURLINFO what) {
  long number = 0;
  curl_easy_getinfo(curl, what, &number);
  return number;
}

static size_t receive(char *bytes, size_t one, size_t count, void *transfer) {
  Transfer *self = transfer;
  /* A server that does not know ranges sends the whole file again. */
  if (!self->has_body && number_of(self->curl, CURLINFO_RESPONSE_CODE) != 206)
    g_byte_array_set_size(self->contents, 0);
  self->has_body = TRUE;
  if (self->contents->len + count > MAX_BYTES)
    return 0;
  g_byte_array_append(self->contents, (const guint8 *)bytes, count);
  return count;
}

static int show_progress(void *transfer, curl_off_t total, curl_off_t done, curl_off_t to_send,
                         curl_off_t sent) {
  const Transfer *self = transfer;
  if (self->has_body)
    cli_progress("Downloading", self->contents->len,
                 total > 0 ? self->contents->len + total - done : 0);
  return cli_interrupted();
}

static CURLcode ask_for_the_rest(Transfer *self) {
  g_autofree gchar *range = g_strdup_printf("%u-", self->contents->len);
  curl_easy_setopt(self->curl, CURLOPT_RANGE, self->contents->len > 0 ? range : NULL);
  self->has_body = FALSE;
  return curl_easy_perform(self->curl);
}

/* Failures */

/* The proxy's, if it refused to connect us. */
static long status_of(CURL *curl) {
  const long of_proxy = number_of(curl, CURLINFO_HTTP_CONNECTCODE);
  return of_proxy >= 400 ? of_proxy : number_of(curl, CURLINFO_RESPONSE_CODE);
}

/* Without a network, the user is told at once. */
static gboolean is_transient(const Transfer *self, CURLcode code) {
  const long status = status_of(self->curl);
  if (status >= 400)
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
  if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT)
    return self->contents->len > 0;
  return code == CURLE_PARTIAL_FILE || code == CURLE_OPERATION_TIMEDOUT ||
         code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
         code == CURLE_SSL_CONNECT_ERROR || code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM;
}

/* Not from CURLOPT_ERRORBUFFER, which can quote a proxy's address with its password. */
static gchar *describe(CURL *curl, CURLcode code) {
  const long status = status_of(curl);
  if (status == 407)
    return g_strdup("The proxy answered 407: give its user and password in https_proxy");
  if (status >= 400)
    return g_strdup_printf(
        "The %s answered %ld%s",
        number_of(curl, CURLINFO_HTTP_CONNECTCODE) == status ? "proxy" : "server", status,
        status == 401 || status == 403 ? ": check HF_TOKEN, or the saved token" : "");
  if (code == CURLE_WRITE_ERROR)
    return g_strdup_printf("The file is over %d MiB", MAX_BYTES >> 20);
  const gboolean is_untrusted =
      code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
  return g_strconcat(curl_easy_strerror(code),
                     is_untrusted ? ": name a file of trusted certificates in SSL_CERT_FILE" : "",
                     NULL);
}

/* As the server asks, or else none after a request that got further, and then 1, 2, 4 and 8. */
static gint64 seconds_to_pause(CURL *curl, guint failures) {
  struct curl_header *header = NULL;
  curl_off_t asked = 0;
  if (curl_easy_header(curl, "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
    return failures == 0 ? 0 : MIN(1 << (failures - 1), 8);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked);
  return CLAMP(asked, 0, MAX_PAUSE_SECONDS);
}

static gboolean receive_all(Transfer *self, GError **error) {
  for (guint failures = 0, furthest = 0; !cli_interrupted();) {
    const CURLcode code = ask_for_the_rest(self);
    if (code == CURLE_OK)
      return TRUE;
    failures = self->contents->len > furthest ? 0 : failures + 1;
    furthest = MAX(furthest, self->contents->len);
    g_autofree gchar *cause = describe(self->curl, code);
    if (failures > MAX_RETRIES || !is_transient(self, code))
      return cli_fail(error, "%s", cause);
    const gint64 seconds = seconds_to_pause(self->curl, failures);
    cli_say("%s. Trying again in %d s.", cause, (gint)seconds);
    for (gint64 tenth = 0; tenth < 10 * seconds && !cli_interrupted(); tenth++)
      g_usleep(G_USEC_PER_SEC / 10);
  }
  return cli_fail(error, "Interrupted");
}

static gboolean prepare(Transfer *self, const gchar *path, const gchar *what, GError **error) {
  const gchar *address = variable("HF_ENDPOINT", HUB_ADDRESS);
  g_autoptr(GUri) hub = g_uri_parse(address, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
  if (is_on("HF_HUB_OFFLINE"))
    return cli_fail(error, "HF_HUB_OFFLINE is set");
  if (!hub || !g_uri_get_host(hub))
    return cli_fail(error, "HF_ENDPOINT is not an address such as " HUB_ADDRESS);
  if (!self->curl)
    return cli_fail(error, "libcurl did not start");
  if (!g_uri_get_userinfo(hub) && !set_token(self->curl, error))
    return FALSE;

  g_autofree gchar *url = g_build_path("/", address, path, NULL);
  g_autofree gchar *shown = g_uri_to_string_partial(hub, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
  cli_say("Downloading %s, once, from %s.", what, shown);
  set_route(self->curl, hub);
  curl_easy_setopt(self->curl, CURLOPT_URL, url);
  curl_easy_setopt(self->curl, CURLOPT_USERAGENT, PACKAGE "/" VERSION);
  curl_easy_setopt(self->curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(self->curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, self);
  curl_easy_setopt(self->curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(self->curl, CURLOPT_XFERINFOFUNCTION, show_progress);
  curl_easy_setopt(self->curl, CURLOPT_XFERINFODATA, self);
  return TRUE;
}

GBytes *hub_fetch(const gchar *path, const gchar *what, GError **error) {
  g_autoptr(CURL) curl = curl_easy_init();
  g_autoptr(GByteArray) contents = g_byte_array_new();
  Transfer transfer = {curl, contents};
  if (!prepare(&transfer, path, what, error) || !receive_all(&transfer, error))
    return NULL;
  return g_byte_array_free_to_bytes(g_steal_pointer(&contents));
}
