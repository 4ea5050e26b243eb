# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs elements on arrays through gst-launch-1.0, so that only what a user can see is compared."""

import json
import os
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest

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

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, elements, frames):
        process, shape = self._start(elements, frames)
        report, messages = process.communicate()
        assert process.returncode == 0, messages
        lines = [json.loads(line) for line in report.splitlines()]
        assert len(lines) == shape[0]
        return Output(lines, (self.folder / "out.raw").read_bytes(), shape)

    def error(self, elements, frames):
        """The message with which the pipeline must stop before any frame is reported."""
        process, _ = self._start(elements, frames)
        with process:
            messages = ""
            for line in process.stderr:
                messages += line
                # gst-launch-1.0 1.22.0 misses an error that comes before its main loop runs.
                if "doesn't want to preroll" in line:
                    process.kill()
            assert "ERROR" in messages and not process.stdout.read()
        assert process.returncode in (1, 255, -signal.SIGKILL), messages
        return messages

    def _start(self, elements, frames):
        frames = np.array(frames, ndmin=3)
        _, height, width = frames.shape
        padding = -width % (4 // frames.itemsize)
        np.pad(frames, [(0, 0), (0, 0), (0, padding)]).tofile(self.folder / "in.raw")
        layout = {"uint8": "gray8", "uint16": "gray16-le"}[frames.dtype.name]
        line = (f"filesrc location=in.raw ! rawvideoparse format={layout} width={width} "
                f"height={height} ! {elements} ! clreport location=- ! filesink location=out.raw")
        process = subprocess.Popen(["gst-launch-1.0", "-q", *shlex.split(line)], cwd=self.folder,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        return process, frames.shape


@pytest.fixture
def launch(tmp_path):
    """Pipelines run in tmp_path, so they can name the files there without a folder."""
    return Launcher(tmp_path)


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
