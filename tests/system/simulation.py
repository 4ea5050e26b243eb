# SPDX-License-Identifier: LGPL-2.1-or-later
"""A simulated line: cameras that see generated parts, and a PLC with a shift register and an
ejector, while everything goes wrong that can. It needs the network and the mounts of `isolated`:

    tests/system/isolated python3 tests/system/simulation.py PARTS [SEED [VIEWS]]
"""

import collections
import contextlib
import os
import random
import re
import signal
import socket
import sqlite3
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from line import make_job, running_line
from plc import DISK_FULL, FAIL, JOB_REQUEST, NO_CAMERA, PASS, Plc
from support import PATIENCE, run

EVENTS = ("lost frame", "late frame", "job change", "slow job", "reload", "dropout", "full disk",
          "kill", "kill in flight")
FIRST_PORT = 5010
POSITIONS = 5  # between the camera and the ejector
DEADLINE = 0.3
# A product is the level of its surface. Each job passes its own product's parts and no other.
PRODUCTS = {1: 100, 2: 60, 3: 30}
SLOW_JOB = 3


def draw(is_bad, level=100, serial=0):
    """The serial number is in the mean, as that many pixels that are one level brighter."""
    frame = np.full(48 * 64, level, np.uint8)
    frame[:serial] += 1
    frame = frame.reshape(48, 64)
    if is_bad:
        frame[40:, :16] = 200
    return frame


def fill(path):
    with open(path, "ab", buffering=0) as ballast, contextlib.suppress(OSError):
        while True:
            ballast.write(bytes(1 << 20))


def make_jobs(views):
    for job, level in PRODUCTS.items():
        elements = (f"[level]\nelement=clminmax\nexpect=min={level}..{level}\n"
                    "[spots]\nelement=clthreshold\nhigh=150\n"
                    + "[slow]\nelement=identity\nsleep-time=20000\n" * (job == SLOW_JOB))
        names = [f"view{index}" for index in range(views)]
        if views > 1:
            values = ",".join(f"{name}.level.mean" for name in names)
            make_job(f"jobs/{job}", f"{job}\nviews={','.join(names)}\nvalues={values}", "")
        for port, name in enumerate(names, FIRST_PORT):
            source = (f'udpsrc address=127.0.0.1 port={port} caps="video/x-raw,format=GRAY8,'
                      'width=64,height=48,framerate=0/1"')
            make_job(f"jobs/{job}/{name}" if views > 1 else f"jobs/{job}",
                     f"{job}\nvalues=level.mean\nsource={source}", elements)


@dataclass
class Part:
    number: int
    job: int
    bad_view: int | None
    is_seen: bool = True  # by every camera
    verdict: int | None = None
    is_good: bool = False

    @property
    def trigger(self):
        return self.number % 65535 + 1

    @property
    def serial(self):
        return self.number % 2000


class Machine(contextlib.ExitStack):
    def __init__(self, seed, views):
        super().__init__()
        self.chance, self.views = random.Random(seed), views
        self.wire = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self.program = self.enter_context(contextlib.ExitStack())
        self.register, self.unanswered = collections.deque(), collections.deque()
        self.seen = collections.Counter()
        self.job, self.last_result = 1, 0
        self.restart()

    def restart(self):
        self.program.close()  # with SIGKILL
        self.line = self.program.enter_context(running_line(
            "--modbus", "0", "--modbus-writes", "--jobs", "jobs", "--append", "--trigger",
            "--deadline", str(DEADLINE), "--stale", "1000", "--timeout", "0.8", "--max-disk", "2M",
            job="jobs/1", source=""))
        self.plc = self.program.enter_context(Plc(self.line))
        assert self.scan_until(lambda now: now.trigger_ready).job == self.job

    def scan(self):
        """One cycle of the PLC. Results must come once each, and in the order of their triggers."""
        now = self.plc.read()
        if now.valid:
            part = self.unanswered.popleft()
            assert (now.part, now.part_trigger) == (self.last_result + 1, part.trigger)
            part.verdict, part.is_good, self.last_result = now.verdict, now.good, now.part
            if now.verdict == PASS:  # Every view has judged this very part, by its own job.
                mean = PRODUCTS[part.job] + part.serial / (48 * 64)
                assert now.part_job == part.job
                assert np.allclose(self.plc.values(self.views), mean, rtol=0, atol=1e-4)
            self.plc.acknowledge(now.part)
        return now

    def scan_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(now := self.scan()):
            assert time.monotonic() < deadline
            time.sleep(0.001)
        return now

    def settle(self):
        self.scan_until(lambda _: not self.unanswered)

    def eject(self):
        part = self.register.popleft()
        self.scan_until(lambda _: part.verdict)
        assert not part.is_good or (part.bad_view is None and part.is_seen), part
        assert part.verdict != FAIL or part.bad_view is not None, part
        self.seen["kept" if part.is_good else "fail" if part.verdict == FAIL else "unknown"] += 1

    def expose(self, part, views):
        for view in views:
            self.wire.sendto(draw(part.bad_view == view, PRODUCTS[part.job], part.serial).tobytes(),
                             ("127.0.0.1", FIRST_PORT + view))

    def advance(self, number, event):
        is_bad = self.chance.random() < 0.3
        part = Part(number, self.job, self.chance.randrange(self.views) if is_bad else None)
        views = list(range(self.views))
        self.scan_until(lambda now: now.trigger_ready)
        self.plc.trigger(part.trigger)
        self.register.append(part)
        self.unanswered.append(part)
        if event in ("lost frame", "late frame"):
            part.is_seen = False
            missing = views.pop(self.chance.randrange(self.views))
        self.expose(part, views)
        if event == "kill in flight":
            self.restart()
            self.plc.trigger(part.trigger)  # A PLC goes on writing its outputs.
        if event == "late frame":
            self.settle()
            self.expose(part, [missing])
        elif event != "lost frame":
            self.settle()
        if not part.is_seen or part.verdict not in (PASS, FAIL):
            self.wait_until_read()
        if len(self.register) > POSITIONS:
            self.eject()

    def wait_until_read(self):
        """udpsrc stamps a frame when it has read it, as if that were its exposure. It has done so
        once its socket is empty and its thread sleeps."""
        def is_reading(thread):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                return re.search(r"\(udpsrc.*\) [^S]", (thread / "stat").read_text())

        self.scan_until(lambda _: all(
            row.split()[4].endswith(":00000000")
            for row in Path("/proc/net/udp").read_text().splitlines()[1:]))
        threads = Path(f"/proc/{self.line.process.pid}/task")
        self.scan_until(lambda _: not any(map(is_reading, threads.iterdir())))

    def disturb(self, event):
        if event in ("job change", "slow job"):
            self.job = SLOW_JOB if event == "slow job" else self.job % 2 + 1
            self.plc.write(JOB_REQUEST, self.job)
            self.scan_until(lambda now: now.job == self.job and not now.changing_job)
        elif event == "reload":
            self.line.process.send_signal(signal.SIGHUP)
        elif event == "dropout":
            self.scan_until(lambda now: now.faults & NO_CAMERA)
        elif event == "full disk":
            fill("run/ballast")
        elif event == "kill":
            self.restart()

    def free_disk(self):
        """A kill loses the records that a full disk has left in memory."""
        if os.path.exists("run/ballast"):
            os.unlink("run/ballast")
            self.settle()
            self.scan_until(lambda now: not now.faults & DISK_FULL)


def simulate(parts, seed, views, event_interval):
    """Returns how often each event and each outcome came."""
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", f"size={40 + parts * views // 200}m", "tmpfs", "run"])
    make_jobs(views)
    with Machine(seed, views) as machine:
        events = []
        for number in range(parts):
            event = None
            if number % event_interval == event_interval - 1:
                machine.free_disk()
                events = events or machine.chance.sample(EVENTS, len(EVENTS))
                machine.seen[event := events.pop()] += 1
                machine.disturb(event)
            machine.advance(number, event)
        machine.free_disk()
        while machine.register:
            machine.eject()
        assert not machine.scan().valid
    with contextlib.closing(sqlite3.connect("run/parts.db")) as store:
        assert store.execute("SELECT part, plc_trigger FROM parts").fetchall() == [
            (number + 1, number % 65535 + 1) for number in range(parts)]
    run(["umount", "run"])
    return machine.seen


if __name__ == "__main__":
    assert "ISOLATED" in os.environ
    count, *choices = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(dict(simulate(count, *choices, *(1, 1)[len(choices):], event_interval=250)))
