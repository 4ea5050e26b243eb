# SPDX-License-Identifier: LGPL-2.1-or-later
"""The illustrations of the elements that follow and measure parts."""

from collections.abc import Callable
from pathlib import Path

import cv2

from . import scenes
from .panels import BOXES, Panels, run_frames, stages
from .scenes import Picture


def belt(travel: int) -> Picture:
    picture = scenes.blank(60)
    for x, y in (0, 90), (-110, 190), (-260, 120), (-370, 200):
        scenes.draw_nut(picture, x + travel, y, 30)
    return picture


def cltrack(_: Path) -> Panels:
    drawn = run_frames("clthreshold high=128 label=nut expect=count=0.. output=input "
                       f"! cltrack line=x=240 {BOXES} show-scores=false",
                       [belt(20 * frame) for frame in range(22)])
    return {f"frame {frame}": drawn[frame] for frame in (16, 21)}


def clmeasure(_: Path) -> Panels:
    plate = scenes.blank(50)
    cv2.rectangle(plate, (90, 40), (389, 235), 170, -1)
    cv2.circle(plate, (240, 160), 44, 50, -1, cv2.LINE_AA)
    elements = ("clmeasure name=width line=60,70,420,70 mm-per-pixel=0.05 "
                "! clmeasure name=bore circle=238,158,42 mm-per-pixel=0.05")
    return stages(cv2.GaussianBlur(plate, (0, 0), 1),
                  {"clmeasure ! clmeasure ! cloverlay": f"{elements} {BOXES}"})


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {"clmeasure": clmeasure, "cltrack": cltrack}
