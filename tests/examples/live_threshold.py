#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Expects one bright ball, and after three frames changes the limits so that it is lost."""

import sys
from collections.abc import Iterator

import gi

gi.require_versions({"Gst": "1.0", "GstClInspect": "1.0"})
from gi.repository import Gst, GstClInspect  # noqa: E402


def frames(pipeline: Gst.Pipeline) -> Iterator[Gst.Buffer]:
    """An error does not wake appsink, so this looks at the bus between waits."""
    sink = pipeline.get_by_name("out")
    while True:
        sample = sink.emit("try-pull-sample", 100 * Gst.MSECOND)
        if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
            sys.exit(message.parse_error()[0].message)
        if sample:
            yield sample.get_buffer()
        elif sink.get_property("eos"):
            return


def boxes(frame: Gst.Buffer) -> Iterator[tuple[int, ...]]:
    result = GstClInspect.buffer_get_result(frame, 0)
    for index in range(GstClInspect.result_get_n_detections(result)):
        detection = GstClInspect.result_get_detection(result, index)
        yield tuple(detection.get_value(name) for name in ("x", "y", "width", "height"))


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "videotestsrc pattern=ball num-buffers=10 ! video/x-raw,format=GRAY8,width=642,height=480"
        " ! clthreshold name=detector high=128 expect=count=1 output=input"
        " ! appsink name=out sync=false max-buffers=1"
    )
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for number, frame in enumerate(frames(pipeline)):
            verdict = GstClInspect.verdict_get_name(GstClInspect.buffer_get_verdict(frame))
            print(f"frame {number}: {verdict} {list(boxes(frame))}")
            if number == 2:
                # Frames that are already waiting in appsink keep the results that they have.
                settings = Gst.Structure.new_from_string("settings, high=250, min-area=2000")
                GstClInspect.element_apply(pipeline.get_by_name("detector"), settings)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
