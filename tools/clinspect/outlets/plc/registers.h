/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The register map that docs/modbus.md describes, and the queue of results behind it. Any thread
 * may call anything here. */
#pragma once

#include "job/document.h"
#include "outlets/status.h"

/* Addresses are public interface. A 32-bit number takes two, its high word first. */
enum {
  REGISTER_READY = 0,
  REGISTER_HEARTBEAT = 1,
  REGISTER_FAULTS = 2,
  REGISTER_VALID = 3,
  REGISTER_PART = 4,
  REGISTER_GOOD = 6,
  REGISTER_VERDICT = 7,
  REGISTER_PART_JOB = 8,
  REGISTER_WAITING = 9,
  REGISTER_LATEST_PART = 10,
  REGISTER_LATEST_GOOD = 12,
  REGISTER_JOB = 13,
  REGISTER_PASSED = 14,
  REGISTER_FAILED = 16,
  REGISTER_UNKNOWN = 18,
  REGISTER_MISSED = 20,
  REGISTER_CHANGING_JOB = 22,
  REGISTER_RUN = 23,
  REGISTER_TRIGGER_READY = 24,
  REGISTER_TRIGGER_TAKEN = 25,
  REGISTER_PART_TRIGGER = 26,
  REGISTER_BACKLOG = 27,
  REGISTER_ACKNOWLEDGE = 32,
  REGISTER_JOB_REQUEST = 33,
  REGISTER_COMMAND = 34,
  REGISTER_TRIGGER = 35,
  REGISTER_VALUES = 64,
  N_REGISTERS = REGISTER_VALUES + 2 * GST_CL_JOB_MAX_VALUES
};

typedef struct Registers Registers;

/* Without `all_writes`, only the acknowledgement and the trigger can be written. The results that
 * an earlier run left in `parts` wait from the start. */
Registers *registers_new(Status *status, Parts *parts, gboolean all_writes);
void registers_free(Registers *registers);

void registers_add_part(Registers *registers, const Record *record);

/* All of one result's registers are from the same moment. `is_plc_told` is whether the PLC gets
 * the waiting part's number from this reading. */
void registers_read(Registers *registers, gboolean is_plc_told, guint16 values[N_REGISTERS]);

/* Writes all of the values or none. Returns a Modbus exception, or 0. One thread at a time. */
guint registers_write(Registers *registers, guint address, const guint16 *values, guint count);

/* How many results wait, and how many have been acknowledged in all. */
guint registers_count_waiting(Registers *registers, guint64 *acknowledged);
