# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs elements on a picture, for the panels of an illustration."""

import numpy as np
from gi.repository import Gst

from .pipeline import Pipeline
from .scenes import Picture

Panels = dict[str, Picture]  # by caption
BOXES = "! videoconvert ! video/x-raw,format=RGB ! cloverlay"


def run(elements: str, grey: Picture) -> Picture:
    height, width = grey.shape
    caps = Gst.Caps.from_string(
        f"video/x-raw,format=GRAY8,width={width},height={height},framerate=0/1")
    with Pipeline(f"appsrc name=in format=time ! {elements} ! videoconvert "
                  "! video/x-raw,format=RGB ! appsink name=out sync=false") as pipeline:
        frame = Gst.Sample.new(Gst.Buffer.new_wrapped(grey.tobytes()), caps, None, None)
        buffer = pipeline.process(frame).get_buffer()
    pixels = buffer.extract_dup(0, buffer.get_size())
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)


def stages(before: Picture, elements: dict[str, str]) -> Panels:
    return {"input": before} | {name: run(line, before) for name, line in elements.items()}


def detector(before: Picture, element: str, output: str) -> Panels:
    return stages(before, {f"output={output}": f"{element} output={output}",
                           "output=input ! cloverlay": f"{element} output=input {BOXES}"})
