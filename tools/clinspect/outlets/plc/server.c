/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --modbus. libmodbus waits for the rest of a request, so each client has a thread. */
#include "outlets/listener.h"
#include "outlets/outlet.h"
#include "outlets/plc/registers.h"

#include <modbus.h>
#include <sys/socket.h>

#define MAX_CLIENTS 8
#define PATIENCE (3 * G_TIME_SPAN_SECOND)
#define LONGEST_PAUSE (G_TIME_SPAN_SECOND / 2) /* within a request, as libmodbus has it */
#define HEADER_BYTES 7
#define UNCOUNTED_BYTES 6 /* The header's length field counts what follows it. */

typedef struct {
  Registers *registers;
  GSocket *socket;
  GThread *thread;
  gint dropped; /* atomic */
  gint heard; /* atomic: the second of its last request, 0 before the first, -1 once it has left */
} Client;

typedef struct {
  Outlet outlet;
  Registers *registers;
  Listener *listener;
  gint was_reached;   /* atomic */
  GPtrArray *clients; /* oldest first; the listener's thread has them */
} Plc;

/* `request` is at an address, a count, a count of bytes and the values. Returns an exception, or 0.
 */
static guint write_several(Registers *registers, const guint8 *request) {
  guint count = GST_READ_UINT16_BE(request + 2);
  if (count == 0 || count > MODBUS_MAX_WRITE_REGISTERS || request[4] != 2 * count)
    return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
  guint16 values[MODBUS_MAX_WRITE_REGISTERS];
  for (guint i = 0; i < count; i++)
    values[i] = GST_READ_UINT16_BE(request + 5 + 2 * i);
  return registers_write(registers, GST_READ_UINT16_BE(request), values, count);
}

static guint check_read(const guint8 *request) {
  guint count = GST_READ_UINT16_BE(request + 2);
  if (count == 0 || count > MODBUS_MAX_READ_REGISTERS)
    return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
  return GST_READ_UINT16_BE(request) + count > N_REGISTERS ? MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS
                                                           : 0;
}

/* Returns an exception, or 0. */
static guint carry_out(Registers *registers, guint function, const guint8 *request) {
  switch (function) {
  case MODBUS_FC_READ_HOLDING_REGISTERS:
  case MODBUS_FC_READ_INPUT_REGISTERS:
    return check_read(request);
  case MODBUS_FC_WRITE_SINGLE_REGISTER:
    return registers_write(registers, GST_READ_UINT16_BE(request),
                           &(guint16){GST_READ_UINT16_BE(request + 2)}, 1);
  case MODBUS_FC_WRITE_MULTIPLE_REGISTERS:
    return write_several(registers, request);
  case MODBUS_FC_WRITE_AND_READ_REGISTERS:
    return check_read(request) ? check_read(request) : write_several(registers, request + 4);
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

static gboolean answer(Client *client, modbus_t *modbus) {
  guint8 request[MODBUS_TCP_MAX_ADU_LENGTH] = {0};
  gint length = modbus_receive(modbus, request);
  if (length <= HEADER_BYTES || !read_rest(client->socket, request, length))
    return FALSE;
  g_atomic_int_set(&client->heard, 1 + g_get_monotonic_time() / G_TIME_SPAN_SECOND);

  guint exception = carry_out(client->registers, request[HEADER_BYTES], request + HEADER_BYTES + 1);
  if (exception)
    return modbus_reply_exception(modbus, request, exception) > 0;
  guint16 values[N_REGISTERS];
  registers_read(client->registers, values);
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
  while (!g_atomic_int_get(&client->dropped) && answer(client, modbus))
    continue;
  modbus_free(modbus);
  shutdown(g_socket_get_fd(client->socket), SHUT_RDWR);
  g_atomic_int_set(&client->heard, -1);
  return NULL;
}

/* A reply that is under way still goes out. */
static void client_free(gpointer data) {
  Client *client = data;
  g_atomic_int_set(&client->dropped, TRUE);
  shutdown(g_socket_get_fd(client->socket), SHUT_RD);
  g_thread_join(client->thread);
  g_object_unref(client->socket);
  g_free(client);
}

/* A PLC that lost power or its cable never closed its old connections, and must still get in. */
static void drop_quietest(GPtrArray *clients) {
  Client *quietest = clients->pdata[0];
  for (guint i = 1; i < clients->len; i++) {
    Client *client = clients->pdata[i];
    if (g_atomic_int_get(&client->heard) < g_atomic_int_get(&quietest->heard))
      quietest = client;
  }
  g_ptr_array_remove(clients, quietest);
}

static void accept_client(GSocket *socket, gpointer data) {
  Plc *plc = data;
  if (g_socket_get_fd(socket) >= FD_SETSIZE) /* libmodbus uses select() */
    return;
  if (plc->clients->len == MAX_CLIENTS)
    drop_quietest(plc->clients);
  Client *client = g_new(Client, 1);
  *client = (Client){plc->registers, g_object_ref(socket)};
  client->thread = g_thread_new("modbus", serve, client);
  g_ptr_array_add(plc->clients, client);
  g_atomic_int_set(&plc->was_reached, TRUE);
}

static void add_part(Outlet *outlet, const Part *part, Record *record) {
  registers_add_part(((Plc *)outlet)->registers, part);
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
  registers_free(plc->registers);
}

Outlet *plc_open(const PlantSettings *settings, Status *status, GError **error) {
  Listener *listener = listener_new("--modbus", settings->modbus, error);
  if (!listener)
    return NULL;
  Plc *plc = g_new(Plc, 1);
  *plc = (Plc){{.add_part = add_part, .close = plc_close},
               registers_new(status, settings->modbus_writes),
               listener,
               FALSE,
               g_ptr_array_new_with_free_func(client_free)};
  listener_start(listener, accept_client, plc);
  cli_say("Modbus TCP is at %s", listener_address(listener));
  return &plc->outlet;
}
