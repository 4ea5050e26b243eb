# SPDX-License-Identifier: LGPL-2.1-or-later
"""What all kinds of input share: the inspecting elements, the output folder and the summary."""

import json
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .pipeline import Pipeline, Sample, quote
from .window import Window

REGION_DETECTORS = ("clanomaly", "clabsdiff", "clthreshold")


def keep_picture(element: str) -> str:
    """Boxes belong on the camera's picture, unless the user chose another output."""
    if element.strip().startswith(REGION_DETECTORS) and "output=" not in element:
        return f"{element} output=input "
    return element


@dataclass
class Job:
    detector: str
    folder: Path
    window: Window | None
    annotated: Path | None = None
    frames: int = 0
    unreadable: int = 0
    interrupted: bool = False

    @property
    def report(self) -> Path:
        return self.folder / "results.jsonl"

    def stages(self, colour_format: str) -> str:
        """From any raw video to annotated frames in `colour_format`."""
        *earlier, last = self.detector.split("!")
        detector = "!".join([*earlier, keep_picture(last)])
        return (f"videoconvert name=entrance qos=false ! {detector} "
                f"! clreport name=report location={quote(self.report)} "
                f"! videoconvert qos=false ! video/x-raw,format={colour_format} ! cloverlay")

    def show(self, pipeline: Pipeline, sample: Sample) -> None:
        if self.frames == 0:
            print(f"Running {self.detector}\non {pipeline.device_name()}. Ctrl+C stops it.",
                  flush=True)
        self.frames += 1
        if sys.stderr.isatty():
            print(f"{self.frames} frames", end="\r", file=sys.stderr)
        if self.window:
            self.window.show(sample)

    def summary(self) -> str:
        with self.report.open(encoding="utf-8") as lines:
            verdicts = Counter(json.loads(line)["verdict"] for line in lines)
        text = (f"Frames: {verdicts.total()} ({verdicts['pass']} pass, {verdicts['fail']} fail, "
                f"{verdicts['unknown']} unknown)\nResults: {self.report}")
        return f"{text}\nAnnotated: {self.annotated}" if self.annotated else text
