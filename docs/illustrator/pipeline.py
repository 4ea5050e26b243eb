# SPDX-License-Identifier: LGPL-2.1-or-later
"""A GStreamer pipeline whose errors are exceptions."""

from typing import Any

from gi.repository import GLib, Gst

Sample = Any


class Failure(Exception):
    """Its text is for the user."""


class Pipeline:
    """Plays inside a with statement. `pipeline["name"]` is an element."""

    def __init__(self, description: str) -> None:
        try:
            self.bin = Gst.parse_launch_full(description, None, Gst.ParseFlags.FATAL_ERRORS)
        except GLib.Error as error:
            raise Failure(f"The pipeline could not be built: {error.message}.") from error
        self.ended = False

    def __getitem__(self, name: str) -> Any:
        return self.bin.get_by_name(name)

    def __enter__(self) -> "Pipeline":
        if self.bin.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE:
            try:
                self.poll()
                raise Failure("The pipeline could not be started.")
            finally:
                self.stop()
        return self

    def __exit__(self, *unused: object) -> None:
        self.stop()

    def stop(self) -> None:
        self.bin.set_state(Gst.State.NULL)

    def poll(self, seconds: float = 0) -> None:
        """Empties the bus, waiting so long for a first message, and raises its first error."""
        bus = self.bin.get_bus()
        message = bus.timed_pop(int(seconds * Gst.SECOND))
        while message:
            self.ended |= message.type == Gst.MessageType.EOS
            if message.type == Gst.MessageType.ERROR:
                error, details = message.parse_error()
                cause = " ".join((details or "").splitlines()[1:])
                raise Failure(f"{error.message} ({cause})" if cause else error.message)
            message = bus.pop()

    def try_pull(self) -> Sample | None:
        """The next frame from the appsink named "out", if one comes within a moment."""
        sample = self["out"].emit("try-pull-sample", 50 * Gst.MSECOND)
        self.poll(0.05 if sample is None and self["out"].props.eos else 0)
        return sample

    def pull(self) -> Sample:
        while True:
            ended = self.ended
            if sample := self.try_pull():
                return sample
            if ended:
                raise Failure("The pipeline ended without a picture.")

    def process(self, sample: Sample) -> Sample:
        """Sends a frame through the appsrc named "in", and returns what comes out."""
        self["in"].emit("push-sample", sample)
        return self.pull()


def quote(text: object) -> str:
    """`text` as one property value in a launch line."""
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'
