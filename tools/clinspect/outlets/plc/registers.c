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
};

enum { COMMAND_NONE, COMMAND_RESET_COUNTS, COMMAND_DISCARD, N_COMMANDS };

struct Registers {
  Status *status;
  gboolean all_writes;

  GMutex lock; /* The inspection takes it for every frame: hold it for copies only. */
  Part queue[QUEUE_LENGTH];
  guint first;
  guint waiting;
  gboolean overflow;
  guint64 acknowledged;
  guint16 written[N_REGISTERS];
};

Registers *registers_new(Status *status, gboolean all_writes) {
  Registers *registers = g_new0(Registers, 1);
  registers->status = status;
  registers->all_writes = all_writes;
  g_mutex_init(&registers->lock);
  return registers;
}

void registers_free(Registers *registers) {
  g_mutex_clear(&registers->lock);
  g_free(registers);
}

/* After an overflow nothing joins the queue until it is empty, so there is one gap and not many. */
void registers_add_part(Registers *registers, const Part *part) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registers->lock);
  registers->overflow |= registers->waiting == QUEUE_LENGTH;
  if (!registers->overflow)
    registers->queue[(registers->first + registers->waiting++) % QUEUE_LENGTH] = *part;
}

static gboolean is_good(const Status *status, const Snapshot *now, const Part *part) {
  return part->verdict == GST_CL_VERDICT_PASS && status_is_current(status, now, part);
}

static void put_long(guint16 *values, guint address, guint64 number) {
  values[address] = number >> 16;
  values[address + 1] = number;
}

void registers_read(Registers *registers, guint16 values[N_REGISTERS]) {
  g_mutex_lock(&registers->lock);
  memcpy(values, registers->written, sizeof registers->written);
  guint waiting = registers->waiting;
  gboolean overflow = registers->overflow;
  Part part = waiting ? registers->queue[registers->first] : (Part){0};
  g_mutex_unlock(&registers->lock);
  g_auto(Snapshot) now = status_read(registers->status);

  values[REGISTER_READY] = now.state == PLANT_RUNNING;
  values[REGISTER_HEARTBEAT] = g_get_monotonic_time() / HEARTBEAT;
  values[REGISTER_FAULTS] =
      (overflow ? FAULT_OVERFLOW : 0) | (now.stale ? FAULT_STALE : 0) |
      (now.state == PLANT_NO_CAMERA ? FAULT_NO_CAMERA : 0) | (now.refusal ? FAULT_JOB_REFUSED : 0) |
      (now.state == PLANT_BLIND ? FAULT_BLIND : 0) | (now.state == PLANT_HUNG ? FAULT_HUNG : 0);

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
}

/* It names its part, so one that is sent twice takes nothing more. */
static void acknowledge(Registers *registers, guint16 low_word) {
  if (registers->waiting == 0 || (guint16)registers->queue[registers->first].number != low_word)
    return;
  registers->first = (registers->first + 1) % QUEUE_LENGTH;
  registers->acknowledged++;
  if (--registers->waiting == 0)
    registers->overflow = FALSE;
}

/* A PLC writes its outputs in every cycle, so only a change is a request. */
static void write_one(Registers *registers, guint address, guint16 value) {
  g_mutex_lock(&registers->lock);
  gboolean changed = value != registers->written[address];
  guint command = changed && address == REGISTER_COMMAND ? value : COMMAND_NONE;
  registers->written[address] = value;
  if (address == REGISTER_ACKNOWLEDGE)
    acknowledge(registers, value);
  if (command == COMMAND_DISCARD) {
    registers->waiting = 0;
    registers->overflow = FALSE;
  }
  g_mutex_unlock(&registers->lock);

  if (command == COMMAND_RESET_COUNTS)
    status_reset_counts(registers->status);
  if (address == REGISTER_JOB_REQUEST && changed && value != 0)
    status_ask_for_job_number(registers->status, value);
}

guint registers_write(Registers *registers, guint address, const guint16 *values, guint count) {
  guint end = registers->all_writes ? N_REGISTERS : REGISTER_ACKNOWLEDGE + 1;
  if (address < REGISTER_ACKNOWLEDGE || address + count > end)
    return MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS;
  for (guint i = 0; i < count; i++)
    if (address + i == REGISTER_COMMAND && values[i] >= N_COMMANDS)
      return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
  for (guint i = 0; i < count; i++)
    write_one(registers, address + i, values[i]);
  return 0;
}

guint registers_count_waiting(Registers *registers, guint64 *acknowledged) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registers->lock);
  *acknowledged = registers->acknowledged;
  return registers->waiting;
}
