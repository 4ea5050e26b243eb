/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "outlets/plc/registers.h"

#include <modbus.h>

/* Under 65,536, so that the low word of a part's number is enough to acknowledge it. */
#define QUEUE_LENGTH 16384
#define HEARTBEAT (100 * G_TIME_SPAN_MILLISECOND)

enum {
  FAULT_OVERFLOW = 1 << 0,
  FAULT_STALE = 1 << 1,
  FAULT_NO_CAMERA = 1 << 2,
  FAULT_JOB_REFUSED = 1 << 3,
  FAULT_BLIND = 1 << 4,
  FAULT_HUNG = 1 << 5,
  FAULT_DISK_FULL = 1 << 6,
};

enum { COMMAND_NONE, COMMAND_RESET_COUNTS, COMMAND_DISCARD, N_COMMANDS };

typedef struct {
  Part part;
  guint16 trigger;
  GBytes *values; /* or NULL */
} Result;

struct Registers {
  Status *status;
  Parts *parts;
  gboolean all_writes, is_triggered;
  guint64 last_earlier; /* the last part of the runs before */

  GMutex lock; /* The inspection takes it for every frame: hold it for copies only. */
  Result queue[QUEUE_LENGTH];
  guint first;
  guint waiting;
  gboolean overflow;
  guint64 latest; /* the last part that came, even if it found no room */
  guint64 acknowledged;
  guint16 trigger_taken;
  guint16 written[N_REGISTERS];

  /* What tells an acknowledgement that is left over from the run before. */
  guint64 shown; /* the last part that the PLC has read, or 0 */
  gboolean has_heard_acknowledge, is_acknowledge_stale;
};

static guint16 load_word(Parts *parts, const gchar *name) {
  g_autofree gchar *text = parts_get_state(parts, name);
  return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static void save_word(Parts *parts, const gchar *name, guint16 value) {
  g_autofree gchar *text = g_strdup_printf("%u", value);
  parts_set_state(parts, name, text);
}

Registers *registers_new(Status *status, Parts *parts, gboolean all_writes) {
  Registers *registers = g_new0(Registers, 1);
  g_auto(Snapshot) now = status_read(status);
  registers->status = status;
  registers->parts = parts;
  registers->all_writes = all_writes;
  registers->is_triggered = now.is_triggered;
  g_mutex_init(&registers->lock);

  /* A PLC goes on writing these, which must not act a second time. */
  registers->written[REGISTER_COMMAND] = load_word(parts, "command");
  registers->written[REGISTER_TRIGGER] = load_word(parts, "trigger");
  registers->trigger_taken = load_word(parts, "trigger-taken");

  /* A full disk can have kept parts from the store that the PLC has had. */
  const gint64 last = (gint64)parts_get_last(parts);
  const gint64 stored = parts_get_delivered(parts, "plc");
  const gint64 delivered = stored < 0 ? last : MIN(stored, last);
  parts_set_delivered(parts, "plc", delivered);
  g_autoptr(GPtrArray) left = parts_list_results(parts, delivered, QUEUE_LENGTH + 1);
  for (guint i = 0; i < left->len; i++)
    registers_add_part(registers, left->pdata[i]);
  registers->latest = last;
  registers->last_earlier = last;
  return registers;
}

static void drop_first(Registers *registers) {
  g_clear_pointer(&registers->queue[registers->first].values, g_bytes_unref);
  registers->first = (registers->first + 1) % QUEUE_LENGTH;
  if (--registers->waiting == 0)
    registers->overflow = FALSE;
}

void registers_free(Registers *registers) {
  while (registers->waiting > 0)
    drop_first(registers);
  g_mutex_clear(&registers->lock);
  g_free(registers);
}

/* After an overflow nothing joins the queue until it is empty, so there is one gap and not many. */
void registers_add_part(Registers *registers, const Record *record) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registers->lock);
  registers->latest = record->part;
  registers->overflow |= registers->waiting == QUEUE_LENGTH;
  if (!registers->overflow)
    registers->queue[(registers->first + registers->waiting++) % QUEUE_LENGTH] =
        (Result){{record->part, record->verdict, record->plc_job, record->captured_monotonic},
                 record->plc_trigger,
                 record->plc_values ? g_bytes_ref(record->plc_values) : NULL};
}

static void put_values(guint16 *words, GBytes *values) {
  gsize size = 0;
  const guint8 *bytes = values ? g_bytes_get_data(values, &size) : NULL;
  static const guint16 not_a_number[] = {0x7fc0, 0};
  for (gsize i = 0; i < N_REGISTERS - REGISTER_VALUES; i++)
    words[i] = 2 * i + 1 < size ? bytes[2 * i] << 8 | bytes[2 * i + 1] : not_a_number[i % 2];
}

static gboolean is_good(const Status *status, const Snapshot *now, const Part *part) {
  return part->verdict == GST_CL_VERDICT_PASS && status_is_current(status, now, part);
}

static void put_long(guint16 *values, guint address, guint64 number) {
  values[address] = number >> 16;
  values[address + 1] = number;
}

void registers_read(Registers *registers, gboolean is_plc_told, guint16 values[N_REGISTERS]) {
  g_mutex_lock(&registers->lock);
  memcpy(values, registers->written, sizeof registers->written);
  guint waiting = registers->waiting;
  gboolean overflow = registers->overflow;
  const Result result = waiting ? registers->queue[registers->first] : (Result){{0}};
  const Part part = result.part;
  put_values(values + REGISTER_VALUES, result.values);
  values[REGISTER_PART_TRIGGER] = result.trigger;
  values[REGISTER_TRIGGER_TAKEN] = registers->trigger_taken;
  if (is_plc_told && waiting > 0)
    registers->shown = part.number;
  g_mutex_unlock(&registers->lock);
  g_auto(Snapshot) now = status_read(registers->status);

  values[REGISTER_READY] = now.state == PLANT_RUNNING;
  values[REGISTER_HEARTBEAT] = g_get_monotonic_time() / HEARTBEAT;
  values[REGISTER_FAULTS] =
      (overflow ? FAULT_OVERFLOW : 0) | (now.stale ? FAULT_STALE : 0) |
      (now.state == PLANT_NO_CAMERA ? FAULT_NO_CAMERA : 0) | (now.refusal ? FAULT_JOB_REFUSED : 0) |
      (now.state == PLANT_BLIND ? FAULT_BLIND : 0) | (now.state == PLANT_HUNG ? FAULT_HUNG : 0) |
      (now.is_disk_full ? FAULT_DISK_FULL : 0);

  static const guint16 codes[] = {
      [GST_CL_VERDICT_PASS] = 1, [GST_CL_VERDICT_FAIL] = 2, [GST_CL_VERDICT_UNKNOWN] = 3};
  values[REGISTER_VALID] = waiting > 0;
  put_long(values, REGISTER_PART, part.number);
  values[REGISTER_GOOD] = !overflow && is_good(registers->status, &now, &part);
  values[REGISTER_VERDICT] = waiting ? codes[part.verdict] : 0;
  values[REGISTER_PART_JOB] = part.job_number;
  values[REGISTER_WAITING] = waiting;

  put_long(values, REGISTER_LATEST_PART, now.latest.number);
  values[REGISTER_LATEST_GOOD] = is_good(registers->status, &now, &now.latest);
  values[REGISTER_JOB] = now.job_number;
  put_long(values, REGISTER_PASSED, now.counts[GST_CL_VERDICT_PASS]);
  put_long(values, REGISTER_FAILED, now.counts[GST_CL_VERDICT_FAIL]);
  put_long(values, REGISTER_UNKNOWN, now.counts[GST_CL_VERDICT_UNKNOWN]);
  put_long(values, REGISTER_MISSED, now.missed);
  values[REGISTER_CHANGING_JOB] = now.changing_job;
  values[REGISTER_RUN] = status_run_number(registers->status);
  values[REGISTER_TRIGGER_READY] = now.is_trigger_ready;
  values[REGISTER_BACKLOG] = MIN(now.backlog, G_MAXUINT16);
}

/* A PLC that writes a run's first acknowledgement before it has read any part means one of the run
 * before. Unless that part still waits, the number takes nothing until another has been
 * written. With the lock. */
static gboolean is_stale(Registers *registers, guint16 low_word) {
  const guint64 first = registers->queue[registers->first].part.number;
  const gboolean names_earlier =
      registers->waiting > 0 && first <= registers->last_earlier && low_word == (guint16)first;
  if (!registers->has_heard_acknowledge)
    registers->is_acknowledge_stale = registers->shown == 0 && !names_earlier;
  else if (low_word != registers->written[REGISTER_ACKNOWLEDGE])
    registers->is_acknowledge_stale = FALSE;
  registers->has_heard_acknowledge = TRUE;
  return registers->is_acknowledge_stale;
}

/* It names its part, so one that is sent twice takes nothing more. A PLC also writes 0 while it has
 * nothing to acknowledge, so 0 takes only a part that it has read. With the lock. */
static void acknowledge(Registers *registers, guint16 low_word) {
  const guint64 first = registers->queue[registers->first].part.number;
  const gboolean is_left_over = is_stale(registers, low_word);
  if (registers->waiting == 0 || (guint16)first != low_word ||
      (low_word == 0 ? registers->shown != first : is_left_over))
    return;
  drop_first(registers);
  registers->acknowledged++;
}

static void trigger(Registers *registers, guint16 number) {
  gboolean is_taken = FALSE;
  if (number == 0)
    save_word(registers->parts, "trigger", 0);
  else
    status_trigger(registers->status, number, TRUE, &is_taken);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registers->lock);
  if (is_taken)
    registers->trigger_taken = number;
}

/* A PLC writes its outputs in every cycle, so only a change is a request. */
static void write_one(Registers *registers, guint address, guint16 value) {
  g_mutex_lock(&registers->lock);
  const gboolean changed = value != registers->written[address];
  const guint command = changed && address == REGISTER_COMMAND ? value : COMMAND_NONE;
  const guint waited = registers->waiting;
  if (address == REGISTER_ACKNOWLEDGE)
    acknowledge(registers, value);
  while (command == COMMAND_DISCARD && registers->waiting > 0)
    drop_first(registers);
  registers->written[address] = value;
  const gboolean has_taken = registers->waiting < waited;
  const guint64 delivered = registers->waiting > 0
                                ? registers->queue[registers->first].part.number - 1
                                : registers->latest;
  g_mutex_unlock(&registers->lock);

  if (has_taken)
    parts_set_delivered(registers->parts, "plc", (gint64)delivered);
  if (command == COMMAND_RESET_COUNTS)
    status_reset_counts(registers->status);
  if (address == REGISTER_COMMAND && changed)
    save_word(registers->parts, "command", value);
  if (address == REGISTER_JOB_REQUEST && changed && value != 0)
    status_ask_for_job_number(registers->status, value);
  if (address == REGISTER_TRIGGER && changed)
    trigger(registers, value);
}

/* One request can write from `acknowledge` to `trigger`, with zeros where it may not act. */
static gboolean may_write(const Registers *registers, guint address, guint16 value, guint end) {
  if (address == REGISTER_JOB_REQUEST || address == REGISTER_COMMAND)
    return registers->all_writes || (value == 0 && end > REGISTER_TRIGGER);
  return address == REGISTER_ACKNOWLEDGE ||
         (address == REGISTER_TRIGGER && registers->is_triggered);
}

guint registers_write(Registers *registers, guint address, const guint16 *values, guint count) {
  for (guint i = 0; i < count; i++)
    if (!may_write(registers, address + i, values[i], address + count))
      return MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS;
  for (guint i = 0; i < count; i++)
    if (address + i == REGISTER_COMMAND && values[i] >= N_COMMANDS)
      return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
  /* Storing an acknowledgement can wait for the disk, and a trigger must not. */
  const guint first = address == REGISTER_ACKNOWLEDGE;
  for (guint i = first; i < first + count; i++)
    write_one(registers, address + i % count, values[i % count]);
  return 0;
}

guint registers_count_waiting(Registers *registers, guint64 *acknowledged) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registers->lock);
  *acknowledged = registers->acknowledged;
  return registers->waiting;
}
