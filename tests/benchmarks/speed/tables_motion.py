# SPDX-License-Identifier: LGPL-2.1-or-later
"""clabsdiff's motion preset beside OpenCV's background subtractor."""

import importlib.util
import itertools

import numpy as np

from .runners import median_time


def mog2_time(frames, seconds):
    """The median microseconds to its mask, with its defaults; None without OpenCV for Python."""
    if not importlib.util.find_spec("cv2"):
        return None
    subtractor = importlib.import_module("cv2").createBackgroundSubtractorMOG2()
    pixels = np.fromfile(frames.path, np.uint8).reshape(-1, frames.height, frames.width)
    mask = np.empty_like(pixels[0])
    stream = itertools.cycle(pixels)
    return median_time(lambda: subtractor.apply(next(stream), mask), seconds, warm_ups=10,
                       min_calls=11)


def motion(bench):
    """1080p: the motion preset to its regions, and MOG2 on the CPU to its mask"""
    frames = bench.frames("surface")
    ours = bench.ours(f"clabsdiff @preset=motion reference={frames.good} output=input", frames)
    theirs = mog2_time(frames, bench.seconds)
    yield "work", "ours", "MOG2", "× MOG2"
    yield "clabsdiff @preset=motion", ours["median"], theirs, theirs and theirs / ours["median"]


TABLES = {"motion": motion}
