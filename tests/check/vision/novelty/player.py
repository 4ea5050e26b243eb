# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plays frames through elements in this process, with one OpenCL context, so that each program is
built once."""

import json
from pathlib import Path

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

CONTEXTS = []


def play(frames, element, examples=()):
    """Returns the report's lines, and writes the frames that come out to out.raw. `examples` has
    the value of that property for each frame."""
    Gst.init([])
    _, height, width, channels = frames.shape
    layout = "RGB" if channels == 3 else "GRAY8" if frames.itemsize == 1 else "GRAY16_LE"
    pipeline = Gst.parse_launch(
        f"appsrc name=in caps=video/x-raw,format={layout},width={width},height={height},"
        f"framerate=0/1 ! {element} name=it ! clreport location=report ! filesink location=out.raw")
    values = iter(examples)

    def set_example(pad, _):
        pad.get_parent().set_property("example", next(values))
        return Gst.PadProbeReturn.OK

    if examples:
        pipeline.get_by_name("it").sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, set_example)
    for context in CONTEXTS:
        pipeline.set_context(context)
    Path("report").unlink(missing_ok=True)
    pipeline.set_state(Gst.State.PLAYING)
    rows = np.ascontiguousarray(frames).reshape(len(frames), height, -1).view(np.uint8)
    for frame in np.pad(rows, [(0, 0), (0, 0), (0, -rows.shape[2] % 4)]):
        pipeline.get_by_name("in").emit("push-buffer", Gst.Buffer.new_wrapped(frame.tobytes()))
    pipeline.get_by_name("in").emit("end-of-stream")
    end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE,
                                                Gst.MessageType.EOS | Gst.MessageType.ERROR)
    CONTEXTS[:] = pipeline.get_contexts()
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        raise ValueError(end.parse_error()[0].message)
    return list(map(json.loads, Path("report").read_text(encoding="utf-8").splitlines()))
