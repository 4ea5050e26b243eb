# SPDX-License-Identifier: LGPL-2.1-or-later
"""Inspects numpy arrays with a job, as the clinspect command does with pictures.

    job = clinspect.Job("caps")
    for part in job.inspect(array):
        print(part.verdict, part.reasons)
"""

import functools
import json
import os
from typing import Any, Literal

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_versions({"Gst": "1.0", "GstClInspect": "1.0"})
from gi.repository import GLib, Gst, GstClInspect  # noqa: E402

__all__ = ["Error", "Job", "Part"]

Gst.init([])


class Error(Exception):
    """A job cannot be loaded, or cannot inspect a frame. The text says why."""


class Part:
    """One inspected part."""

    def __init__(self, part: GstClInspect.Part) -> None:
        self._part = part
        self.verdict: Literal["pass", "fail", "unknown"] = GstClInspect.verdict_get_name(
            part.get_verdict())
        self.reasons: list[str] = part.get_reasons()

    def __repr__(self) -> str:
        return f"Part(verdict={self.verdict!r}, reasons={self.reasons!r})"

    def __bool__(self) -> bool:
        """Refuses `if part:`, which would otherwise be true of a bad part."""
        raise TypeError('A part is neither true nor false. Test part.verdict == "pass".')

    @functools.cached_property
    def results(self) -> list[dict[str, Any]]:
        """Each element's result, with the fields that it has in a report."""
        return json.loads(self._part.to_json())["results"]

    @functools.cached_property
    def map(self) -> NDArray[np.float32] | None:
        """The anomaly map, in which 1 is the threshold, if an element gives one."""
        values, columns, rows = self._part.get_map(None)
        if values is None:
            return None
        return np.frombuffer(values.get_data(), np.float32).reshape(rows, columns)

    @property
    def map_area(self) -> tuple[int, ...] | None:
        """The x, y, width and height of the rectangle of the frame that the map covers."""
        has_map, *area = self._part.get_map_area()
        return tuple(area) if has_map else None


class Job:
    """A job's folder, loaded and ready to inspect."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self._job = GstClInspect.Job.load(os.fsencode(path))
        except GLib.Error as error:
            raise Error(error.message) from None
        self.name: str = self._job.get_name()

    @property
    def revision(self) -> str:
        """A hash of the settings and files. After an error, the job reads the files again."""
        return self._job.get_revision()

    def inspect(self, frame: NDArray[np.uint8] | NDArray[np.uint16]) -> list[Part]:
        """Returns the parts in a grey frame of 8 or 16 bits, or an RGB one of 8 bits."""
        try:
            return [Part(part) for part in self._job.inspect(_to_sample(np.asarray(frame)))]
        except GLib.Error as error:
            raise Error(error.message) from None


def _to_sample(frame: NDArray[Any]) -> Gst.Sample:
    formats = {("u", 1, 1): "GRAY8", ("u", 2, 1): "GRAY16_LE", ("u", 1, 3): "RGB"}
    channels = frame.shape[2] if frame.ndim == 3 else int(frame.ndim == 2)
    name = formats.get((frame.dtype.kind, frame.dtype.itemsize, channels))
    if name is None or frame.size == 0:
        raise ValueError(
            f"The frame is {frame.dtype} of shape {frame.shape}. Give uint8 or uint16 of shape "
            "(height, width), or uint8 of shape (height, width, 3) in the order red, green, blue.")

    height, width = frame.shape[:2]
    rows = np.ascontiguousarray(frame, frame.dtype.newbyteorder("<")).reshape(height, -1)
    rows = rows.view(np.uint8)
    if padding := -rows.shape[1] % 4:  # GStreamer's rows are whole 32-bit words.
        rows = np.pad(rows, ((0, 0), (0, padding)))
    caps = f"video/x-raw,format={name},width={width},height={height},framerate=0/1"
    return Gst.Sample.new(Gst.Buffer.new_wrapped(rows.tobytes()), Gst.Caps.from_string(caps), None,
                          None)
