# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shows frames in a pipeline of its own, so that a slow or broken display costs no result."""

import os
import sys

from .pipeline import Failure, Pipeline, Sample


class Window:
    def __init__(self, sink: str) -> None:
        self.pipeline = Pipeline(
            "appsrc name=in format=time max-buffers=1 leaky-type=downstream ! videoconvert "
            f"! videoscale ! {sink} sync=false")
        self.started = False
        self.is_open = True

    def show(self, sample: Sample) -> None:
        if not self.is_open:
            return
        try:
            if not self.started:
                self.started = True
                self.pipeline.__enter__()
            self.pipeline["in"].emit("push-sample", sample)
            self.pipeline.poll()
        except Failure as failure:
            print(f"The inspection goes on without a window: {failure}",
                  file=sys.stderr)
            self.close()

    def close(self) -> None:
        self.is_open = False
        self.pipeline.stop()


def find_window() -> Window | None:
    """Not autovideosink: if the display does not answer, it turns to the console, and can crash."""
    if os.environ.get("DISPLAY"):
        return Window("ximagesink")
    return Window("waylandsink") if os.environ.get("WAYLAND_DISPLAY") else None
