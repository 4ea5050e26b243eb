# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs elements on a picture, for the panels of an illustration."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from gi.repository import Gst

from .pipeline import Pipeline
from .scenes import Picture

Panels = dict[str, Picture]  # by caption
BOXES = "! videoconvert ! video/x-raw,format=RGB ! cloverlay"


def run_frames(elements: str, frames: Sequence[Picture]) -> list[Picture]:
    """Grey frames go in, and RGB ones of the same width come out."""
    height, width = frames[0].shape
    caps = Gst.Caps.from_string(
        f"video/x-raw,format=GRAY8,width={width},height={height},framerate=0/1")
    with Pipeline(f"appsrc name=in format=time ! {elements} ! videoconvert "
                  "! video/x-raw,format=RGB ! appsink name=out sync=false") as pipeline:
        samples = [Gst.Sample.new(Gst.Buffer.new_wrapped(grey.tobytes()), caps, None, None)
                   for grey in frames]
        buffers = [pipeline.process(sample).get_buffer() for sample in samples]
    return [np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8).reshape(-1, width, 3)
            for buffer in buffers]


def run(elements: str, grey: Picture) -> Picture:
    return run_frames(elements, [grey])[0]


def find_network(scratch: Path) -> str:
    """GST_CL_NETWORK, which is microsoft/resnet-18 for the manual's pictures; or random weights."""
    if network := os.environ.get("GST_CL_NETWORK"):
        return network
    writer = Path(__file__).parents[2] / "tests/check/vision/novelty/resnet.py"
    subprocess.run([sys.executable, writer, scratch / "network"], check=True)
    return str(scratch / "network")


def stages(before: Picture, elements: dict[str, str]) -> Panels:
    return {"input": before} | {name: run(line, before) for name, line in elements.items()}


def detector(before: Picture, element: str, output: str) -> Panels:
    return stages(before, {f"output={output}": f"{element} output={output}",
                           "output=input ! cloverlay": f"{element} output=input {BOXES}"})
