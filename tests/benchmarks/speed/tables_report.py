# SPDX-License-Identifier: LGPL-2.1-or-later
"""`clinspect report` on a long run."""

import re
import resource
import runpy
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .runners import Bench

PARTS = 1_000_000


def measure(*command: str) -> tuple[float, float, float]:
    """The peak memory is watched, since a child's `ru_maxrss` starts at its parent's."""
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    kilobytes = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            kilobytes = int(peak[1]) if peak else kilobytes
            time.sleep(0.05)
    if process.returncode != 0:
        raise SystemExit(f"{command} failed")
    return (time.perf_counter() - began,
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used, kilobytes / 1000)


def report(bench: Bench) -> Iterator[tuple[object, ...]]:
    """clinspect report on a million parts with four measurements each"""
    shift = runpy.run_path(str(Path(__file__).parents[2] / "system" / "shift.py"))
    run = bench.folder / "long-run"
    shift["write_store"](run, shift["make_shift"](PARTS))
    yield "output", "seconds", "CPU seconds", "peak MB"
    for name, output, *options in (("a page", "report.html"),
                                   ("a row for each part", "parts.csv", "--parts")):
        yield name, *measure("clinspect", "report", str(run), "-o", str(run / output), *options)


TABLES = {"report": report}
