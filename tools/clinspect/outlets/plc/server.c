/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --modbus. libmodbus waits for the rest of a request, so each client has a thread. */
#include "outlets/listener.h"
#include "outlets/outlet.h"
#include "outlets/plc/registers.h"

#include <gio/gnetworking.h>
#include <modbus.h>
#include <sys/socket.h>

#define MAX_CLIENTS 8
#define PATIENCE (3 * G_TIME_SPAN_SECOND)
#define LONGEST_PAUSE (G_TIME_SPAN_SECOND / 2) /* within a request, as libmodbus has it */
#define KEEP_ALIVE_SECONDS 5
#define KEEP_ALIVE_PROBES 3
#define HEADER_BYTES 7
#define UNCOUNTED_BYTES 6 /* The header's length field counts what follows it. */

typedef struct {
  Outlet outlet;
  Registers *registers;
  Listener *listener;
  gint was_reached;   /* atomic */
  GPtrArray *clients; /* oldest first; the listener's thread has them */

  GMutex lock;
  GPtrArray *addresses;      /* the PLC's, as text. Empty until --plc or a write has named one */
  gconstpointer last_writer; /* the client, only to compare with */
} Plc;

typedef struct {
  Plc *plc;
  GSocket *socket;
  gchar *address;
  GThread *thread;
  gboolean was_refused;
  _Atomic gboolean dropped, has_left;
  _Atomic gint64 heard; /* when its last request came, or 0 */
} Client;

/* Who may write */

/* A socket that listens on IPv6 sees an IPv4 client as ::ffff:ADDRESS. */
static gchar *spell_address(GInetAddress *address) {
  g_autofree gchar *text = g_inet_address_to_string(address);
  return g_strdup(g_str_has_prefix(text, "::ffff:") ? text + strlen("::ffff:") : text);
}

static gboolean read_addresses(GPtrArray *addresses, gchar **given, GError **error) {
  for (; given && *given; given++) {
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(*given);
    if (!address)
      return cli_fail(error, "--plc \"%s\" is not an IP address, such as 192.168.0.10.", *given);
    g_ptr_array_add(addresses, spell_address(address));
  }
  return TRUE;
}

/* With the lock. */
static gboolean is_plc(const Client *client) {
  return g_ptr_array_find_with_equal_func(client->plc->addresses, client->address, g_str_equal,
                                          NULL);
}

/* Unless --plc says otherwise, the first address whose write is taken is the PLC's. Returns an
 * exception, or 0. */
static guint write_as(Client *client, guint address, const guint16 *values, guint count) {
  Plc *plc = client->plc;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&plc->lock);
  if (plc->addresses->len > 0 && !is_plc(client)) {
    if (!client->was_refused)
      cli_say("%s may not write by Modbus: the PLC is %s. --plc names the addresses that may.",
              client->address, (gchar *)plc->addresses->pdata[0]);
    client->was_refused = TRUE;
    return MODBUS_EXCEPTION_ILLEGAL_FUNCTION;
  }
  const guint exception = registers_write(plc->registers, address, values, count);
  if (!exception && plc->addresses->len == 0)
    g_ptr_array_add(plc->addresses, g_strdup(client->address));
  if (!exception)
    plc->last_writer = client;
  return exception;
}

/* Requests */

/* `request` is at an address, a count, a count of bytes and the values. Returns an exception, or 0.
 */
static guint write_several(Client *client, const guint8 *request) {
  guint count = GST_READ_UINT16_BE(request + 2);
  if (count == 0 || count > MODBUS_MAX_WRITE_REGISTERS || request[4] != 2 * count)
    return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
  guint16 values[MODBUS_MAX_WRITE_REGISTERS];
  for (guint i = 0; i < count; i++)
    values[i] = GST_READ_UINT16_BE(request + 5 + 2 * i);
  return write_as(client, GST_READ_UINT16_BE(request), values, count);
}

static guint check_read(const guint8 *request) {
  guint count = GST_READ_UINT16_BE(request + 2);
  if (count == 0 || count > MODBUS_MAX_READ_REGISTERS)
    return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
  return GST_READ_UINT16_BE(request) + count > N_REGISTERS ? MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS
                                                           : 0;
}

/* Returns an exception, or 0. */
static guint carry_out(Client *client, guint function, const guint8 *request) {
  switch (function) {
  case MODBUS_FC_READ_HOLDING_REGISTERS:
  case MODBUS_FC_READ_INPUT_REGISTERS:
    return check_read(request);
  case MODBUS_FC_WRITE_SINGLE_REGISTER:
    return write_as(client, GST_READ_UINT16_BE(request),
                    &(guint16){GST_READ_UINT16_BE(request + 2)}, 1);
  case MODBUS_FC_WRITE_MULTIPLE_REGISTERS:
    return write_several(client, request);
  case MODBUS_FC_WRITE_AND_READ_REGISTERS:
    return check_read(request) ? check_read(request) : write_several(client, request + 4);
  default:
    return MODBUS_EXCEPTION_ILLEGAL_FUNCTION;
  }
}

/* libmodbus goes by the function, and leaves unread the data of one that it does not know. */
static gboolean read_rest(GSocket *socket, const guint8 *request, gint length) {
  gssize rest = UNCOUNTED_BYTES + GST_READ_UINT16_BE(request + 4) - length;
  gchar unused[MODBUS_TCP_MAX_ADU_LENGTH];
  if (rest < 0 || rest > (gssize)sizeof unused || GST_READ_UINT16_BE(request + 2) != 0)
    return FALSE;
  for (gssize got = 0; rest > 0; rest -= got)
    if (!g_socket_condition_timed_wait(socket, G_IO_IN, LONGEST_PAUSE, NULL, NULL) ||
        (got = g_socket_receive(socket, unused, rest, NULL, NULL)) <= 0)
      return FALSE;
  return TRUE;
}

static gboolean tells_plc_of_part(const Client *client, const guint8 *request) {
  const guint first = GST_READ_UINT16_BE(request + 1);
  const guint low_word = REGISTER_PART + 1;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&client->plc->lock);
  return *request != MODBUS_FC_WRITE_SINGLE_REGISTER &&
         *request != MODBUS_FC_WRITE_MULTIPLE_REGISTERS && first <= low_word &&
         low_word < first + GST_READ_UINT16_BE(request + 3) &&
         (client->plc->addresses->len == 0 || is_plc(client));
}

static gboolean answer(Client *client, modbus_t *modbus) {
  guint8 request[MODBUS_TCP_MAX_ADU_LENGTH] = {0};
  gint length = modbus_receive(modbus, request);
  if (length <= HEADER_BYTES || !read_rest(client->socket, request, length))
    return FALSE;
  client->heard = g_get_monotonic_time();

  guint exception = carry_out(client, request[HEADER_BYTES], request + HEADER_BYTES + 1);
  if (exception)
    return modbus_reply_exception(modbus, request, exception) > 0;
  guint16 values[N_REGISTERS];
  registers_read(client->plc->registers, tells_plc_of_part(client, request + HEADER_BYTES), values);
  modbus_mapping_t map = {.nb_registers = N_REGISTERS,
                          .tab_registers = values,
                          .nb_input_registers = N_REGISTERS,
                          .tab_input_registers = values};
  return modbus_reply(modbus, request, length, &map) > 0;
}

static gpointer serve(gpointer data) {
  Client *client = data;
  modbus_t *modbus = modbus_new_tcp(NULL, 0);
  modbus_set_socket(modbus, g_socket_get_fd(client->socket));
  while (!client->dropped && answer(client, modbus))
    continue;
  modbus_free(modbus);
  shutdown(g_socket_get_fd(client->socket), SHUT_RDWR);
  client->has_left = TRUE;
  return NULL;
}

/* Connections */

/* A reply that is under way still goes out. */
static void client_free(gpointer data) {
  Client *client = data;
  client->dropped = TRUE;
  shutdown(g_socket_get_fd(client->socket), SHUT_RD);
  g_thread_join(client->thread);
  g_object_unref(client->socket);
  g_free(client->address);
  g_free(client);
}

/* The lowest goes first. With the lock. */
static gint rank(const Client *client) {
  if (client->has_left)
    return 0;
  if (client == client->plc->last_writer)
    return 4;
  if (client == client->plc->clients->pdata[client->plc->clients->len - 1])
    return 3; /* It may have had no time to speak. */
  return is_plc(client) ? 2 : 1;
}

/* A PLC that lost power or its cable never closed its old connections, and must still get in. */
static Client *find_least_needed(Plc *plc) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&plc->lock);
  Client *least = plc->clients->pdata[0];
  for (guint i = 1; i < plc->clients->len; i++) {
    Client *client = plc->clients->pdata[i];
    if (rank(client) < rank(least) || (rank(client) == rank(least) && client->heard < least->heard))
      least = client;
  }
  return least;
}

static void accept_client(GSocket *socket, gpointer data) {
  Plc *plc = data;
  g_autoptr(GSocketAddress) peer = g_socket_get_remote_address(socket, NULL);
  if (!peer || g_socket_get_fd(socket) >= FD_SETSIZE) /* libmodbus uses select() */
    return;
  if (plc->clients->len == MAX_CLIENTS)
    g_ptr_array_remove(plc->clients, find_least_needed(plc));
  g_socket_set_keepalive(socket, TRUE);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEP_ALIVE_SECONDS, NULL);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEP_ALIVE_SECONDS, NULL);
  g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, KEEP_ALIVE_PROBES, NULL);
  Client *client = g_new(Client, 1);
  *client = (Client){plc, g_object_ref(socket),
                     spell_address(g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(peer)))};
  client->thread = g_thread_new("modbus", serve, client);
  g_ptr_array_add(plc->clients, client);
  g_atomic_int_set(&plc->was_reached, TRUE);
}

static void add_part(Outlet *outlet, const Part *part, Record *record) {
  registers_add_part(((Plc *)outlet)->registers, record);
}

/* For as long as it keeps acknowledging. Returns how many results are left. */
static guint let_plc_finish(Plc *plc) {
  guint64 acknowledged, before = 0;
  gint64 deadline = g_atomic_int_get(&plc->was_reached) ? g_get_monotonic_time() + PATIENCE : 0;
  guint waiting;
  while ((waiting = registers_count_waiting(plc->registers, &acknowledged)) > 0) {
    if (acknowledged != before)
      deadline = g_get_monotonic_time() + PATIENCE;
    if (g_get_monotonic_time() >= deadline)
      break;
    before = acknowledged;
    g_usleep(10 * G_TIME_SPAN_MILLISECOND);
  }
  return waiting;
}

static void plc_close(Outlet *outlet) {
  g_autofree Plc *plc = (Plc *)outlet;
  guint left = let_plc_finish(plc);
  if (left > 0)
    cli_say("Results that the PLC has not acknowledged: %u.", left);
  listener_free(plc->listener);
  g_ptr_array_unref(plc->clients);
  g_ptr_array_unref(plc->addresses);
  registers_free(plc->registers);
}

Outlet *plc_open(const PlantSettings *settings, Status *status, GError **error) {
  g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
  if (!read_addresses(addresses, settings->plc, error))
    return NULL;
  Listener *listener = listener_new("--modbus", settings->modbus, error);
  if (!listener)
    return NULL;
  Plc *plc = g_new(Plc, 1);
  *plc = (Plc){{.add_part = add_part, .close = plc_close},
               registers_new(status, settings->parts, settings->modbus_writes),
               listener,
               FALSE,
               g_ptr_array_new_with_free_func(client_free),
               .addresses = g_steal_pointer(&addresses)};
  listener_start(listener, accept_client, plc);
  cli_say("Modbus TCP is at %s", listener_address(listener));
  return &plc->outlet;
}
