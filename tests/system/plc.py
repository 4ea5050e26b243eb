# SPDX-License-Identifier: LGPL-2.1-or-later
"""A PLC, played by pymodbus. The registers' addresses are read from the manual."""

import re
import struct
from types import SimpleNamespace

from pymodbus.client import ModbusTcpClient

from support import PATIENCE, ROOT, wait_for

ROWS = re.findall(r"(?m)^\| (\d+)(, \d+)? \| `([\w-]+)` \|", (ROOT / "docs/modbus.md").read_text())
MAP = {name.replace("-", "_"): (int(first), 2 if second else 1) for first, second, name in ROWS}
ACKNOWLEDGE, JOB_REQUEST, COMMAND, TRIGGER = (
    MAP[name][0] for name in ("acknowledge", "job_request", "command", "trigger"))
VALUES = 64
PASS, FAIL, UNKNOWN = 1, 2, 3
OVERFLOW, STALE, NO_CAMERA, JOB_REFUSED, BLIND, HUNG, DISK_FULL = 1, 2, 4, 8, 16, 32, 64


def decode(response):
    words = response.registers
    return SimpleNamespace(**{name: words[at] << 16 | words[at + 1] if length == 2 else words[at]
                              for name, (at, length) in MAP.items() if at < len(words)})


class Plc(ModbusTcpClient):
    def __init__(self, line, address="127.0.0.1"):
        super().__init__("127.0.0.1", line.port("Modbus"), timeout=PATIENCE,
                         source_address=(address, 0))

    def read(self):
        return decode(self.read_holding_registers(0, TRIGGER + 1, slave=1))

    def values(self, count):
        words = self.read_holding_registers(VALUES, 2 * count, slave=1).registers
        return struct.unpack(f">{count}f", struct.pack(f">{2 * count}H", *words))

    def take(self):
        """Waits for a result, and acknowledges it."""
        now = self.until(lambda now: now.valid)
        self.acknowledge(now.part)
        return now

    def exchange(self, part):
        """Acknowledges a result and reads the next, in one request."""
        return decode(self.readwrite_registers(read_address=0, read_count=MAP["waiting"][0] + 1,
                                               write_address=ACKNOWLEDGE, write_registers=[part]))

    def trigger(self, number):
        assert self.write(TRIGGER, number) is None

    def until(self, condition):
        return wait_for(lambda: condition(now := self.read()) and now)

    def write(self, address, value):
        """Returns the exception's code, or None."""
        return getattr(self.write_register(address, value, slave=1), "exception_code", None)

    def acknowledge(self, part):
        assert self.write(ACKNOWLEDGE, part & 0xFFFF) is None
