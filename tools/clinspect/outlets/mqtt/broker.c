/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each connection has a new client, so libmosquitto never resends: the outbox is the only queue. */
#include "outlets/mqtt/broker.h"

#include "outlets/outlet.h"

#include <errno.h>
#include <mosquitto.h>
#include <unistd.h>
#if LIBMOSQUITTO_VERSION_NUMBER < 2001000 /* Later ones include it, from another folder. */
#include <mqtt_protocol.h>
#endif

#define KEEP_ALIVE_SECONDS 30
#define ANSWER_SECONDS 10
#define MOMENT_MS 20
#define NO_ANSWER (-1)
#define UNREACHED (-2)
/* libmosquitto takes a client certificate only with such a folder. The system's stay trusted. */
#define NO_FURTHER_AUTHORITIES "/dev/null"

typedef struct {
  struct mosquitto *client;
  gint version;
  gint answer;     /* to CONNECT: 0 is yes, above that a refusal's code */
  gchar *trouble;  /* the first that the library or the broker named */
  GArray *pending; /* Message */
  gboolean has_accepted;
} Connection;

typedef struct {
  gint id;
  gint answer;
} Message;

struct Broker {
  GUri *url;
  gchar *name;
  gchar *user;
  gchar *password;
  gchar *topic;
  gboolean tls;
  const gchar *certificate, *key; /* the client's, or NULL */
  const gint *cancelled;
  Connection *connection;
  gchar *said;
  gboolean denied;  /* Until a line is accepted, new connections are not announced. */
  gboolean unheard; /* The last line had no subscriber. */
};

static void connection_free(Connection *connection) {
  if (connection->answer == 0)
    mosquitto_disconnect(connection->client);
  mosquitto_destroy(connection->client);
  g_array_unref(connection->pending);
  g_free(connection->trouble);
  g_free(connection);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_free)

static gchar *unescape(const gchar *text) {
  return text ? g_uri_unescape_string(text, NULL) : NULL;
}

Broker *broker_new(const gchar *url, const gint *cancelled, GError **error) {
  g_autoptr(GUri) parts = g_uri_parse(
      url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL);
  const gchar *scheme = parts ? g_uri_get_scheme(parts) : "";
  if (!(g_str_equal(scheme, "mqtt") || g_str_equal(scheme, "mqtts")) || !g_uri_get_host(parts) ||
      !*g_uri_get_host(parts) || strlen(g_uri_get_path(parts)) < 2) {
    cli_fail(error, "The broker's address must look like mqtt://HOST/TOPIC.");
    return NULL;
  }
  /* From the URL's own text, since a topic's "." and ".." are not to be resolved. */
  g_autofree gchar *path = NULL;
  g_uri_split(url, G_URI_FLAGS_PARSE_RELAXED, NULL, NULL, NULL, NULL, &path, NULL, NULL, NULL);
  if (!path || g_uri_get_fragment(parts) || mosquitto_pub_topic_check(path + 1) ||
      mosquitto_validate_utf8(path + 1, strlen(path + 1))) {
    cli_fail(error, "A topic to publish to must be UTF-8, and cannot contain # or +.");
    return NULL;
  }

  const gchar *certificate = g_getenv("MQTT_CERT_FILE");
  const gchar *key = g_getenv("MQTT_KEY_FILE");
  if ((certificate || key) && !(certificate && g_str_equal(scheme, "mqtts"))) {
    cli_fail(error, "A client certificate needs MQTT_CERT_FILE, and an address with mqtts://.");
    return NULL;
  }
  for (guint i = 0; certificate && i < (key ? 2 : 1); i++)
    if (access(i ? key : certificate, R_OK) != 0) {
      cli_fail(error, "%s \"%s\" cannot be read: %s.", i ? "MQTT_KEY_FILE" : "MQTT_CERT_FILE",
               i ? key : certificate, g_strerror(errno));
      return NULL;
    }

  mosquitto_lib_init();
  Broker *broker = g_new0(Broker, 1);
  broker->name = g_uri_to_string_partial(parts, G_URI_HIDE_PASSWORD);
  broker->user = unescape(g_uri_get_user(parts));
  const gchar *password = g_getenv("MQTT_PASSWORD");
  broker->password = password ? g_strdup(password) : unescape(g_uri_get_password(parts));
  broker->topic = g_strdup(path + 1);
  broker->tls = g_str_equal(scheme, "mqtts");
  broker->certificate = certificate;
  broker->key = key ? key : certificate;
  broker->cancelled = cancelled;
  broker->url = g_steal_pointer(&parts);
  return broker;
}

void broker_free(Broker *broker) {
  g_clear_pointer(&broker->connection, connection_free);
  mosquitto_lib_cleanup();
  g_uri_unref(broker->url);
  g_free(broker->name);
  g_free(broker->user);
  g_free(broker->password);
  g_free(broker->topic);
  g_free(broker->said);
  g_free(broker);
}

static void tell(Broker *broker, const gchar *what, const gchar *why) {
  g_autofree gchar *text = g_strjoin(": ", broker->name, what, why, NULL);
  if (g_strcmp0(text, broker->said) != 0 && !g_atomic_int_get(broker->cancelled))
    cli_say("%s", text);
  g_free(broker->said);
  broker->said = g_steal_pointer(&text);
}

static void note(Connection *connection, const gchar *trouble) {
  if (!connection->trouble)
    connection->trouble = g_strdup(trouble);
}

/* Only the log tells one TLS failure from another. */
static void on_log(struct mosquitto *client, void *connection, int level, const char *text) {
  if (level == MOSQ_LOG_ERR)
    note(connection, text);
}

static void on_connect(struct mosquitto *client, void *data, int code) {
  Connection *connection = data;
  connection->answer = code;
  if (code == MQTT_RC_NOT_AUTHORIZED)
    code = CONNACK_REFUSED_NOT_AUTHORIZED; /* the same words for every version */
  if (code != 0)
    note(connection, code >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(code)
                                                 : mosquitto_connack_string(code));
}

static void on_disconnect(struct mosquitto *client, void *connection, int code) {
  if (code >= MQTT_RC_UNSPECIFIED)
    note(connection, mosquitto_reason_string(code));
}

static void on_publish(struct mosquitto *client, void *data, int id, int code,
                       const mosquitto_property *properties) {
  GArray *pending = ((Connection *)data)->pending;
  for (guint i = 0; i < pending->len; i++)
    if (g_array_index(pending, Message, i).id == id)
      g_array_index(pending, Message, i).answer = code;
}

static gboolean check(Connection *connection, int status) {
  if (status != MOSQ_ERR_SUCCESS)
    note(connection,
         status == MOSQ_ERR_KEEPALIVE ? "It does not answer." : mosquitto_strerror(status));
  return status == MOSQ_ERR_SUCCESS;
}

static gboolean run_a_moment(const Broker *broker, Connection *connection) {
  return !g_atomic_int_get(broker->cancelled) &&
         check(connection, mosquitto_loop(connection->client, MOMENT_MS, 1));
}

/* OpenSSL would ask for it on the terminal. */
static int refuse_passphrase(char *buffer, int size, int is_writing, void *data) {
  return 0;
}

static Connection *connect_with(const Broker *broker, gint version) {
  g_autofree gchar *id = g_strdup_printf("clinspect%08x%04x", g_random_int(), (guint16)getpid());
  Connection *connection = g_new0(Connection, 1);
  struct mosquitto *client = connection->client = mosquitto_new(id, true, connection);
  connection->version = version;
  connection->answer = UNREACHED;
  connection->pending = g_array_new(FALSE, FALSE, sizeof(Message));
  if (!client) {
    note(connection, g_strerror(errno));
    return connection;
  }
  mosquitto_log_callback_set(client, on_log);
  mosquitto_connect_callback_set(client, on_connect);
  mosquitto_disconnect_callback_set(client, on_disconnect);
  mosquitto_publish_v5_callback_set(client, on_publish);
  mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, version);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);

  gint port = g_uri_get_port(broker->url);
  if (port <= 0)
    port = broker->tls ? 8883 : 1883;
  if ((broker->tls &&
       !check(connection, mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1))) ||
      (broker->certificate &&
       !check(connection,
              mosquitto_tls_set(client, NULL, NO_FURTHER_AUTHORITIES, broker->certificate,
                                broker->key, refuse_passphrase))) ||
      (broker->user && *broker->user &&
       !check(connection, mosquitto_username_pw_set(client, broker->user, broker->password))) ||
      !check(connection,
             mosquitto_connect(client, g_uri_get_host(broker->url), port, KEEP_ALIVE_SECONDS)))
    return connection;

  connection->answer = NO_ANSWER;
  gint64 deadline = g_get_monotonic_time() + ANSWER_SECONDS * G_TIME_SPAN_SECOND;
  while (connection->answer == NO_ANSWER && g_get_monotonic_time() < deadline)
    if (!run_a_moment(broker, connection))
      break;
  if (connection->answer != 0)
    note(connection, "It does not answer.");
  return connection;
}

/* Some brokers refuse a version that they do not know, and others just hang up. */
static gboolean may_be_too_new(const Connection *connection) {
  return connection->answer == NO_ANSWER ||
         connection->answer == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION ||
         connection->answer == CONNACK_REFUSED_PROTOCOL_VERSION;
}

/* Only MQTT 5 tells of a denied line, so an older version is the last resort. */
static Connection *connect_with_newest(const Broker *broker) {
  static const gint versions[] = {MQTT_PROTOCOL_V5, MQTT_PROTOCOL_V311, MQTT_PROTOCOL_V31};
  g_autoptr(Connection) connection = connect_with(broker, versions[0]);
  for (guint i = 1; i < G_N_ELEMENTS(versions) && may_be_too_new(connection) &&
                    !g_atomic_int_get(broker->cancelled);
       i++) {
    connection_free(connection);
    connection = connect_with(broker, versions[i]);
  }
  if (connection->answer == 0 && connection->version != versions[0]) {
    /* The broker may only have been starting, or stalled. */
    g_autoptr(Connection) newest = connect_with(broker, versions[0]);
    if (!may_be_too_new(newest))
      return g_steal_pointer(&newest);
  }
  return g_steal_pointer(&connection);
}

gboolean broker_connect(Broker *broker) {
  if (broker->connection)
    return TRUE;
  g_autoptr(Connection) connection = connect_with_newest(broker);
  if (connection->answer != 0) {
    tell(broker, "No connection", connection->trouble);
    return FALSE;
  }
  if (connection->version != MQTT_PROTOCOL_V5)
    tell(broker, "Connected. This broker has no MQTT 5, so it cannot tell of a line it denies.",
         NULL);
  else if (!broker->denied)
    tell(broker, "Connected.", NULL);
  broker->connection = g_steal_pointer(&connection);
  return TRUE;
}

static void hang_up(Broker *broker, const gchar *what) {
  tell(broker, what, broker->connection->trouble);
  g_clear_pointer(&broker->connection, connection_free);
}

static void note_audience(Broker *broker, gint answer) {
  const gboolean unheard = answer == MQTT_RC_NO_MATCHING_SUBSCRIBERS;
  if (unheard != broker->unheard)
    tell(broker,
         unheard ? "Nobody subscribes to the topic, so the broker discards the lines."
                 : "The lines have a subscriber now.",
         NULL);
  broker->unheard = unheard;
}

guint broker_publish(Broker *broker, const gchar *const *lines, guint count) {
  Connection *connection = broker->connection;
  GArray *pending = g_array_set_size(connection->pending, 0);
  /* The first line goes alone. A broker that denies many at once may hang up without saying why. */
  guint wanted = connection->has_accepted ? count : 1;
  int status = MOSQ_ERR_SUCCESS;
  while (pending->len < wanted && status == MOSQ_ERR_SUCCESS) {
    const gchar *line = lines[pending->len];
    Message message = {.answer = NO_ANSWER};
    status = mosquitto_publish(connection->client, &message.id, broker->topic, strlen(line), line,
                               1, false);
    if (check(connection, status))
      g_array_append_val(pending, message);
  }

  gboolean denied = status == MOSQ_ERR_OVERSIZE_PACKET || status == MOSQ_ERR_QOS_NOT_SUPPORTED;
  guint accepted = 0;
  while (accepted < pending->len) {
    gint answer = g_array_index(pending, Message, accepted).answer;
    if (answer >= MQTT_RC_UNSPECIFIED) {
      note(connection, mosquitto_reason_string(answer));
      denied = TRUE;
      break;
    }
    if (answer != NO_ANSWER)
      accepted++;
    else if (!run_a_moment(broker, connection))
      break;
  }

  if (accepted > 0)
    note_audience(broker, g_array_index(pending, Message, accepted - 1).answer);
  connection->has_accepted |= accepted > 0;
  if (accepted < wanted) {
    broker->denied |= denied;
    hang_up(broker, denied ? "The broker denied a line, which stays unsent" : "Disconnected");
  } else if (broker->denied) {
    broker->denied = FALSE;
    tell(broker, "The broker accepts lines again.", NULL);
  }
  return accepted;
}

gboolean broker_idle(Broker *broker) {
  if (!run_a_moment(broker, broker->connection))
    hang_up(broker, "Disconnected");
  return broker->connection != NULL;
}
