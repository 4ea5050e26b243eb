# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs launch lines on arrays, and compares only what a user can see: reports and frames."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import gi
import numpy as np
import pytest

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

# With more threads, OpenCV's HOG detector pairs boxes with the wrong scores.
cv2.setNumThreads(1)
cv2.ocl.setUseOpenCL(False)


@dataclass
class Output:
    lines: list  # clreport's, one a frame
    data: bytes
    shape: tuple

    @property
    def results(self):
        """The first element's result for each frame."""
        return [line["results"][0] for line in self.lines]

    @property
    def frames(self):
        """The frames that came out, in whichever depth they have."""
        count, height, width = self.shape
        depth = np.uint16 if len(self.data) >= 2 * count * height * width else np.uint8
        return np.frombuffer(self.data, depth).reshape(count, height, -1)[:, :, :width]


class Launcher:
    """Takes a launch line's elements, and one uint8 or uint16 frame or a list of them."""

    # All pipelines share one OpenCL context, so that each program is built once.
    contexts = []

    def __call__(self, elements, frames):
        frames = np.array(frames, ndmin=3)
        assert self._inspect(elements, frames) is None
        lines = [json.loads(line) for line in Path("report").read_bytes().splitlines()]
        assert len(lines) == len(frames)
        return Output(lines, Path("out.raw").read_bytes(), frames.shape)

    def error(self, elements, frames):
        """The message with which the pipeline must stop before any frame is reported."""
        message = self._inspect(elements, np.array(frames, ndmin=3))
        assert message and not Path("report").read_bytes()
        return message

    def play(self, line):
        """Plays a whole launch line. Returns the text of its error, if it has one."""
        Gst.init([])
        pipeline = Gst.parse_launch(line)
        for context in self.contexts:
            pipeline.set_context(context)
        pipeline.set_state(Gst.State.PLAYING)
        end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE,
                                                    Gst.MessageType.EOS | Gst.MessageType.ERROR)
        self.contexts[:] = self.contexts or pipeline.get_contexts()
        pipeline.set_state(Gst.State.NULL)
        return end.parse_error()[0].message if end.type == Gst.MessageType.ERROR else None

    def _inspect(self, elements, frames):
        _, height, width = frames.shape
        padding = -width % (4 // frames.itemsize)
        np.pad(frames, [(0, 0), (0, 0), (0, padding)]).tofile("in.raw")
        layout = {"uint8": "gray8", "uint16": "gray16-le"}[frames.dtype.name]
        Path("report").write_bytes(b"")
        return self.play(f"filesrc location=in.raw ! rawvideoparse format={layout} width={width} "
                         f"height={height} ! {elements} ! clreport location=report "
                         "! filesink location=out.raw")


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """The test runs in tmp_path, so that it can name the files there without a folder."""
    monkeypatch.chdir(tmp_path)
    return Launcher()


@pytest.fixture(scope="session")
def pictures():
    """Generated grey pictures, and those in the folder ORACLE_PICTURES if that is set."""
    random = np.random.default_rng(1)
    scene = cv2.resize(random.uniform(0, 255, (7, 9)), (237, 181), interpolation=cv2.INTER_CUBIC)
    for _ in range(25):
        cv2.ellipse(scene, (random.uniform(0, 237, 2), random.uniform(3, 60, 2),
                            random.uniform(0, 180)), random.uniform(0, 255), cv2.FILLED)
    noisy = cv2.GaussianBlur(scene, None, 0.8) + random.normal(0, 3, scene.shape)
    found = [picture.clip(0, 255).astype(np.uint8) for picture in (scene, noisy)]
    if folder := os.environ.get("ORACLE_PICTURES"):
        found += [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
                  for path in sorted(Path(folder).iterdir())]
    return found
