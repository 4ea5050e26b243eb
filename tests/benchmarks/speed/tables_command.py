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


TABLES = {"command": command}
