# SPDX-License-Identifier: LGPL-2.1-or-later
"""A running `clinspect run`, whose frames the test sends one by one."""

import contextlib
import os
import re
import sqlite3
import subprocess
from pathlib import Path

import numpy as np

from support import count_lines, running, wait_for

TOKEN = "open-sesame"
REPORT = "run/results.jsonl"


def make_job(folder, name="Caps", elements="[spots]\nelement=clthreshold\nhigh=150\n"):
    """By default it fails the frames that have a spot."""
    Path(folder).mkdir(parents=True)
    Path(folder, "job.ini").write_text(f"[job]\nversion=1\nname={name}\n\n{elements}")


def query(sql, *values):
    """The rows that a statement gives in the run's store."""
    with contextlib.closing(sqlite3.connect("run/parts.db", timeout=60)) as store, store:
        store.row_factory = sqlite3.Row
        return [dict(row) for row in store.execute(sql, values)]


class Line:
    def __init__(self, process, width, height):
        self.process = process
        self.good = np.full((height, width), 100, np.uint8)
        self.bad = self.good.copy()
        self.bad[8:16, 8:24] = 200
        self.dark = np.zeros_like(self.good)
        self.sent = 0

    def send(self, kinds, wait=True):
        """One frame for each letter: good, bad or dark. It can `wait` for their lines."""
        frames = {"g": self.good, "b": self.bad, "d": self.dark}
        for kind in kinds:
            self.process.stdin.buffer.write(frames[kind].tobytes())
        self.process.stdin.flush()
        self.sent += len(kinds)
        wait_for(lambda: not wait or count_lines(REPORT) >= self.sent)

    def said(self):
        assert self.process.poll() in (None, 0), Path("errors").read_text()
        return Path("errors").read_text()

    def port(self, service):
        """The one that the system chose for "Modbus" or for the "page"."""
        return int(wait_for(lambda: re.search(rf"{service}.* at \S*:(\d+)\b.*\n", self.said()))[1])


@contextlib.contextmanager
def running_line(*options, job="jobs/1-caps", width=64, height=48, token=TOKEN, camera=None,
                 source=None):
    """With a `camera`, such as /dev/null, the frames come from that device's stand-in. A
    `source` takes the place of the test's frames, and "" leaves it to the job."""
    if not Path(job).exists():
        make_job(job)
    if source is None:
        source = (f"fdsrc blocksize={width * height} ! rawvideoparse format=gray8 width={width} "
                  f"height={height} framerate=10000/1")
    given = [camera] if camera else ["--source", source] if source else []
    command = ["clinspect", "run", "--job", job, *given, "--output", "run", *options]
    with open("errors", "w") as errors, running(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors,
            env=os.environ | {"CLINSPECT_TOKEN": token}) as process:
        yield Line(process, width, height)
    assert not re.search("CRITICAL|WARNING|Sanitizer", Path("errors").read_text())
