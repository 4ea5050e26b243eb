# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the elements and the peers, each in a process of its own, on the same files.
Peers in Python are timed in this one."""

import json
import os
import shlex
import shutil
import subprocess
import time
from functools import cache
from pathlib import Path

import numpy as np

from . import scenes


def output_of(*command, **environment):
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE, env=os.environ | environment).stdout


def median_time(function, seconds, warm_ups=0, min_calls=1):
    """The microseconds of a call, for a peer that runs in this process."""
    for _ in range(warm_ups):
        function()
    times, end = [], time.perf_counter() + seconds
    while (began := time.perf_counter()) < end or len(times) < min_calls:
        function()
        times.append(time.perf_counter() - began)
    return 1e6 * np.median(times)


class Frames:
    """A file of frames, and the last of them as a picture for clabsdiff."""

    def __init__(self, folder, scene, width, height):
        pixels = getattr(scenes, scene)(np.random.default_rng(1), width, height)
        self.width, self.height = width, height
        self.path = folder / f"{scene}-{width}.raw"
        self.good = self.path.with_suffix(".pgm")
        pixels.tofile(self.path)
        self.good.write_bytes(f"P5 {width} {height} 255\n".encode() + pixels[-1].tobytes())


class Bench:
    def __init__(self, folder, seconds):
        self.folder, self.seconds = folder, seconds
        limits = self.limits(1920, 1080)
        self.device, self.gpu = limits["device"], limits["gpu"]
        self.peer = ""

    @cache
    def frames(self, scene, width=1920, height=1080):
        return Frames(self.folder, scene, width, height)

    @cache
    def limits(self, width, height):
        return json.loads(output_of("bench-limits", width, height))

    @cache
    def ours(self, elements, frames, *options):
        return json.loads(output_of(
            "bench-pipeline", f"--width={frames.width}", f"--height={frames.height}",
            f"--seconds={self.seconds}", *options, frames.path, elements))

    def kernel_time(self, elements, frames, *kernels):
        commands = self.ours(elements, frames, "--profile")["commands"]
        return sum(commands[name][0] for name in kernels)

    def our_output(self, elements, frames):
        """The first frame's pixels, and its result if it has one."""
        out = self.folder / "ours"
        lines = output_of("gst-launch-1.0", "-q", *shlex.split(
            f"filesrc location={frames.path} ! rawvideoparse format=gray8 width={frames.width} "
            f"height={frames.height} ! identity eos-after=2 ! {elements} ! clreport location=- ! "
            f"filesink location={out}"))
        results = json.loads(lines.splitlines()[0])["results"]
        return np.fromfile(out, np.uint8), results[0] if results else None

    @cache
    def opencv(self, work, backend, frames):
        """Its median microseconds, and the file with its result."""
        out = self.folder / f"opencv-{work}-{backend}"
        figures = json.loads(output_of(
            "bench-opencv", work, backend, frames.path, frames.width, frames.height, self.seconds,
            out, OPENCV_OPENCL_DEVICE=":GPU:" if self.gpu else ":CPU:"))
        if backend == "opencl" and figures["device"] != self.device:
            raise SystemExit(f"OpenCV ran on {figures['device']!r}, not on {self.device!r}.")
        if backend == "cpu":
            self.peer = f"OpenCV {figures['version']} with {figures['threads']} threads"
        return figures["median"], out

    @cache
    def people_model(self):
        output_of("bench-opencv", "model", self.folder / "people.yml")
        return self.folder / "people.yml"

    @cache
    def npp(self, timing, frames):
        """By work, its microseconds and the file with its result. It is empty without CUDA."""
        program, out = self.folder / "bench-npp", self.folder / f"npp-{timing}-{frames.path.stem}"
        if not self.gpu or not shutil.which("nvcc"):
            return {}
        if not program.exists():
            output_of("nvcc", "-O2", Path(__file__).parents[1] / "npp.cu", "-o", program, "-lnppc",
                      "-lnppif", "-lnppist", "-lnppial", "-lnppidei", "-lnppitc",
                      LD_LIBRARY_PATH="")
        out.mkdir()
        times = output_of(program, timing, frames.path, frames.width, frames.height, out)
        return {work: (time, out / work) for work, time in json.loads(times).items()}
