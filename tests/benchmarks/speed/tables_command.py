# SPDX-License-Identifier: LGPL-2.1-or-later
"""The whole of `clinspect run`, with its defaults and a cheap job, beside what its input allows."""

import contextlib
import json
import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import threading
import time
from collections.abc import Iterator
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .runners import Bench, output_of

DETECTOR = "clthreshold high=240"
PICTURES = min(60 * len(os.sched_getaffinity(0)), 1000)
# Its frames are always late, so it gives them as fast as they are taken.
CAMERA = ("videotestsrc is-live=true pattern=circular foreground-color=0xffc0c0c0 {} "
          "! video/x-raw,format=GRAY8,width=1920,height=1080,framerate=100000/1")
Line = dict[str, Any]


def make_job(folder: Path, rejects: bool) -> Path:
    """Both do the same work. One wants a detection, and so rejects every part."""
    job = folder / f"job-{rejects}"
    job.mkdir(exist_ok=True)
    element, setting = DETECTOR.split()
    (job / "job.ini").write_text(
        f"[job]\nversion=1\nrepeated-frames=good\n[spots]\nelement={element}\n{setting}\n"
        + ("expect=count=1..\n" if rejects else ""))
    return job


def make_pictures(folder: Path) -> Path:
    """Colour JPEGs with shading and a sensor's noise."""
    pictures = folder / "pictures"
    pictures.mkdir()
    shading = 120 + 40 * np.sin(np.arange(1920) / 90)[:, None] * np.array([1, 0.8, 0.5])
    pixels = shading + np.random.default_rng(1).normal(0, 3, (1080, 1920, 1))
    Image.fromarray(pixels.astype(np.uint8)).save(pictures / "0.jpg", quality=90)
    for number in range(1, PICTURES):
        os.link(pictures / "0.jpg", pictures / f"{number}.jpg")
    return pictures


def launch(line: str) -> float:
    """Returns the seconds that it took."""
    began = time.perf_counter()
    output_of("gst-launch-1.0", "-q", *shlex.split(line))
    return time.perf_counter() - began


def poll_as_the_plant_does(page: int, modbus: int) -> None:
    """A PLC reads 100 times a second and a browser 5 times, until the run ends."""
    with contextlib.suppress(OSError, HTTPException), \
            socket.create_connection(("127.0.0.1", modbus)) as plc:
        while True:
            for _ in range(20):
                plc.sendall(struct.pack(">HHHBBHH", 0, 0, 6, 1, 3, 0, 10))
                plc.recv(260)
                time.sleep(0.01)
            for path in "/state", "/live":
                with contextlib.closing(HTTPConnection("127.0.0.1", page)) as browser:
                    browser.request("GET", path)
                    browser.getresponse().read()


def inspect(folder: Path, rejects: bool, *options: object) -> tuple[list[Line], float]:
    """Returns the report and the seconds from start to exit."""
    run = folder / "run"
    shutil.rmtree(run, ignore_errors=True)
    command = ["clinspect", "run", "--job", make_job(folder, rejects), "-o", run, "--no-window"]
    began = time.perf_counter()
    with subprocess.Popen([str(word) for word in (*command, *options)], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        said = ""
        for message in process.stderr:
            said += message
            if "page is at" in message:
                modbus, page = map(int, re.findall(r" at \S*:(\d+)", said))
                threading.Thread(target=poll_as_the_plant_does, args=(page, modbus)).start()
    seconds = time.perf_counter() - began
    if process.returncode != 0:
        raise SystemExit(said)
    lines = [json.loads(line) for line in (run / "results.jsonl").read_text().splitlines()]
    if {line["verdict"] for line in lines} != {"fail" if rejects else "pass"}:
        raise SystemExit(f"The verdicts are not as intended: {lines[0]}")
    return lines, seconds


def steady_rate(lines: list[Line]) -> float:
    first, last = (datetime.fromisoformat(lines[index]["time"][:-1]) for index in (1, -1))
    return (len(lines) - 2) / (last - first).total_seconds()


def row(name: str, lines: list[Line], whole: float | None, bare: float) -> tuple[object, ...]:
    kept = [100 * sum(field in line for line in lines) / len(lines)
            for field in ("picture", "original")]
    rate = steady_rate(lines)
    return name, rate, whole, bare, 100 * (whole or rate) / bare, *kept


def command(bench: Bench) -> Iterator[tuple[object, ...]]:
    """clinspect run at 1080p, in frames a second"""
    folder = bench.folder
    pictures = make_pictures(folder)
    inspect(folder, False, pictures / "0.jpg")  # The driver compiles the kernels once.
    yield ("input", "once running", "from start to exit", "bare", "% of bare", "% annotated",
           "% with an original")

    began = time.perf_counter()
    for number in range(30):
        Image.open(pictures / f"{number}.jpg").load()
    one_core = 30 / (time.perf_counter() - began)
    video = folder / "video.avi"
    launch(f"multifilesrc location={pictures}/%d.jpg caps=image/jpeg,width=1920,height=1080,"
           f"framerate=25/1 do-timestamp=true ! identity single-segment=true ! avimux "
           f"! filesink location={video}")
    decoded = PICTURES / launch(f"filesrc location={video} ! decodebin ! fakesink")
    for name, source, bare in (("JPEGs; bare is decoding on one core", pictures, one_core),
                               ("MJPEG video; bare is decoding", video, decoded)):
        for rejects in False, True:
            lines, seconds = inspect(folder, rejects, source)
            yield row("the same, all rejects" if rejects else name, lines, PICTURES / seconds, bare)

    live = ("--source", CAMERA.format(""), "--seconds", 3 * bench.seconds, "--serve", 0,
            "--modbus", 0, "--max-disk", "1G")
    lines, _ = inspect(folder, False, *live)
    short, long = (launch(f"{CAMERA.format(f'num-buffers={count}')} ! queue ! {DETECTOR} "
                          "output=input ! clreport location=\\\"\\\" ! fakesink")
                   for count in (10, 10 + len(lines)))
    bare = len(lines) / (long - short)
    yield row("live, with the page and Modbus; bare is gst-launch", lines, None, bare)
    yield row("the same, all rejects", inspect(folder, True, *live)[0], None, bare)


def exchange(plc: socket.socket, acknowledge: int, trigger: int) -> tuple[int, ...]:
    """Writes registers 32 to 35 and reads 0 to 27, in one request."""
    plc.sendall(struct.pack(">HHHBBHHHHB4H", 0, 0, 19, 1, 23, 0, 28, 32, 4, 8,
                            acknowledge, 0, 0, trigger))
    return struct.unpack(">28H", plc.recv(65, socket.MSG_WAITALL)[9:])


@contextlib.contextmanager
def triggered(folder: Path, source: str) -> Iterator[tuple[socket.socket, Any]]:
    """Gives a PLC's connection to a run that is ready, and the run's standard input."""
    shutil.rmtree(folder / "run", ignore_errors=True)
    command = ["clinspect", "run", "--job", make_job(folder, False), "-o", folder / "run",
               "--no-window", "--trigger", "--modbus", 0, "--max-disk", "1G", "--source", source]
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, bufsize=0,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        try:
            port = next(int(text.rpartition(b":")[2]) for text in process.stderr if b" at " in text)
            with socket.create_connection(("127.0.0.1", port)) as plc:
                plc.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while not exchange(plc, 0, 0)[24]:
                    time.sleep(0.01)
                yield plc, process.stdin
        finally:
            process.terminate()


def trigger_steadily(plc: socket.socket, count: int) -> list[float]:
    """At 100 a second. Returns when each result could be read, in seconds since 1970."""
    readable: list[float] = []
    asked = acknowledged = 0
    began = time.perf_counter()
    while len(readable) < count:
        # A PLC that has been held up does not make up for it with a burst.
        if asked < count and time.perf_counter() >= began + asked / 100:
            began = max(began, time.perf_counter() - asked / 100 - 0.002)
            asked += 1
        now = exchange(plc, acknowledged, (asked - 1) % 65535 + 1)
        if now[3]:
            if now[26] != len(readable) % 65535 + 1:
                raise SystemExit(f"Result {len(readable) + 1} is that of trigger {now[26]}.")
            readable.append(time.time())
            acknowledged = now[5]
        elif len(readable) == asked:
            time.sleep(max(0, began + asked / 100 - time.perf_counter()))
    return readable


def time_triggers(plc: socket.socket, camera: Any, count: int) -> np.ndarray:
    """Sends each trigger a small frame. Returns the milliseconds until its result could be read."""
    frame = bytes([100]) * (128 * 128)
    spans = []
    for number in range(1, count + 11):
        exchange(plc, number - 1, number)
        began = time.perf_counter()
        camera.write(frame)
        while not exchange(plc, number - 1, number)[3]:
            pass
        spans.append(1000 * (time.perf_counter() - began))
        time.sleep(0.009)
    return np.array(spans[10:])


def triggers(bench: Bench) -> Iterator[tuple[object, ...]]:
    """--trigger over Modbus at 100 a second: from the frame to a readable result, in ms"""
    yield "case", "triggers", "unknown", "median", "99th percentile", "longest"
    count = round(100 * float(os.environ.get("TRIGGER_SECONDS", 10 * bench.seconds)))
    report = bench.folder / "run/results.jsonl"

    def summary(name: str, spans: np.ndarray) -> tuple[object, ...]:
        unknown = sum('"verdict":"unknown"' in line
                      for line in report.read_text().splitlines()[-len(spans):])
        return name, len(spans), unknown, *np.percentile(spans, [50, 99, 100]).tolist()

    small = "fdsrc blocksize=16384 ! rawvideoparse format=gray8 width=128 height=128"
    with triggered(bench.folder, small) as (plc, camera):
        spans = time_triggers(plc, camera, min(count, 3000))
    yield summary("128x128 through a pipe, the job's own time included", spans)

    live = ("videotestsrc is-live=true pattern=solid-color foreground-color=0xff808080 "
            "! video/x-raw,format=GRAY8,width=640,height=480,framerate=200/1")
    with triggered(bench.folder, live) as (plc, _):
        readable = trigger_steadily(plc, count)
    lines = [json.loads(line) for line in report.read_text().splitlines()]
    for name, field in (("640x480 at 200 frames a second, from the exposure", "captured"),
                        ("the same, from the job's end; up to 1 ms too long", "time")):
        times = [datetime.fromisoformat(line[field][:-1] + "+00:00").timestamp() for line in lines]
        yield summary(name, 1000 * (np.array(readable) - times))


TABLES = {"command": command, "triggers": triggers}
