# SPDX-License-Identifier: LGPL-2.1-or-later
"""The illustrations of the elements that judge pixels as they come."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from . import scenes
from .panels import BOXES, Panels, detector, run, stages
from .pipeline import quote

ANOMALY = "clanomaly radius=20 smooth=1 threshold=16 min-area=12 merge-distance=8"


def scene(scratch: Path) -> Panels:
    subprocess.run(["clinspect", "run", "--no-window", "--output", scratch], check=True,
                   stdout=subprocess.DEVNULL)
    video = cv2.VideoCapture(str(scratch / "annotated.webm"))
    for _ in range(80):
        video.grab()
    return {"": video.read()[1][..., ::-1]}


def clabsdiff(scratch: Path) -> Panels:
    good = scenes.board(faulty=False)
    Image.fromarray(good).save(scratch / "good.png")
    plain = f"clabsdiff reference={quote(scratch / 'good.png')}"
    options = "align=4 edge-tolerance=1 min-area=12"
    return {"reference": good} | stages(scenes.board(faulty=True), {
        "the plain difference": plain,
        f"{options} ! cloverlay": f"{plain} {options} output=input {BOXES}"})


def clhogdetect(scratch: Path) -> Panels:
    np.savetxt(scratch / "nut.txt", scenes.nut_model())
    element = (f"clhogdetect model={quote(scratch / 'nut.txt')} gamma=false label=nut "
               f"window={scenes.WINDOW}x{scenes.WINDOW}")
    return stages(scenes.tray(), {"clhogdetect ! cloverlay": f"{element} {BOXES}"})


def clreport(scratch: Path) -> Panels:
    before = scenes.strip_detail()
    run(f"{ANOMALY} name=clanomaly0 ! clreport location={quote(scratch / 'line')}", before)
    line = json.loads((scratch / "line").read_text(encoding="utf-8"))
    result = line["results"][0]
    detection = result["detections"][0]

    def some(fields: dict[str, object], names: str) -> str:
        return json.dumps({name: fields[name] for name in names.split()})[1:-1]

    text = (f"{{{some(line, 'frame verdict alarm')},\n \"results\": [\n"
            f"  {{{some(result, 'element status')},\n   {some(result, 'flagged_pixels count')},\n"
            f"   \"detections\": [\n    {{{some(detection, 'label score area')},\n"
            f"     {some(detection, 'x y width height')}}},\n    ...]}}]}}")
    page = Image.new("RGB", (scenes.WIDTH, scenes.HEIGHT), "#f0f0f0")
    font = ImageFont.truetype("DejaVuSansMono.ttf", 14)
    ImageDraw.Draw(page).text((10, 30), text, "black", font, spacing=12)
    return {"input": before, "part of its line": np.asarray(page)}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {
    "scene": scene,
    "clabsdiff": clabsdiff,
    "clanomaly": lambda _: detector(scenes.strip_detail(), ANOMALY, "mask"),
    "clhogdetect": clhogdetect,
    "clminmax": lambda _: stages(scenes.cabinet() // 3 + 70, {
        "output=stretched high=140 ! cloverlay": f"clminmax output=stretched high=140 {BOXES}"}),
    "cloverlay": lambda _: stages(scenes.strip_detail(), {
        "clanomaly ! cloverlay": f"{ANOMALY} output=input label=defect {BOXES}"}),
    "clreport": clreport,
    "clsobel": lambda _: stages(scenes.tray(), {"output=magnitude": "clsobel"}),
    "clthreshold": lambda _: detector(scenes.cabinet(), "clthreshold high=150", "mask"),
}
