# SPDX-License-Identifier: LGPL-2.1-or-later
"""clabsdiff's motion preset beside OpenCV's background subtractor."""

import importlib.util
import itertools
import time

import numpy as np


def mog2_time(frames, seconds):
    """The median microseconds to its mask, with its defaults; None without OpenCV for Python."""
    if not importlib.util.find_spec("cv2"):
        return None
    subtractor = importlib.import_module("cv2").createBackgroundSubtractorMOG2()
    pixels = np.fromfile(frames.path, np.uint8).reshape(-1, frames.height, frames.width)
    mask = np.empty_like(pixels[0])
    times = []
    for frame in itertools.cycle(pixels):
        start = time.perf_counter()
        subtractor.apply(frame, mask)
        times.append(time.perf_counter() - start)
        if len(times) > 20 and sum(times[10:]) > seconds:
            break
    return 1e6 * np.median(times[10:])


def motion(bench):
    """1080p: the motion preset to its regions, and MOG2 on the CPU to its mask"""
    frames = bench.frames("surface")
    ours = bench.ours(f"clabsdiff @preset=motion reference={frames.good} output=input", frames)
    theirs = mog2_time(frames, bench.seconds)
    yield "work", "ours", "MOG2", "× MOG2"
    yield "clabsdiff @preset=motion", ours["median"], theirs, theirs and theirs / ours["median"]


TABLES = {"motion": motion}
