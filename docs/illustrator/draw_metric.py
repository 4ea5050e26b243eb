# SPDX-License-Identifier: LGPL-2.1-or-later
"""The pictures of clrectify, clgeometry and clweb."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from . import scenes
from .panels import BOXES, Panels, run_frames, stages
from .pipeline import quote
from .scenes import HEIGHT, WIDTH, Picture


def clrectify(scratch: Path) -> Panels:
    matrix = np.array([[420, 0, WIDTH / 2], [0, 420, HEIGHT / 2], [0, 0, 1]])
    lens, rvec, tvec = [-0.3, 0.1, 0, 0], [0.3, 0.12, 0], [0, 0, 400]
    camera = scratch / "camera.yml"
    camera.write_text(f"image_width: {WIDTH}\nimage_height: {HEIGHT}\nK: {matrix.tolist()}\n"
                      f"D: {lens}\nplane_rvec: {rvec}\nplane_tvec_mm: {tvec}\n")

    pixels = np.dstack(np.meshgrid(np.arange(0, WIDTH, 0.5), np.arange(0, HEIGHT, 0.5)))
    rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), matrix, np.array(lens))
    pose = np.column_stack([cv2.Rodrigues(np.array(rvec))[0][:, :2], tvec])
    x, y = cv2.perspectiveTransform(rays, np.linalg.inv(pose)).reshape(pixels.shape).T
    black = ((x // 25 + y // 25) % 2 == 0) & (abs(x) < 200) & (abs(y) < 100)
    board = cv2.resize(np.where(black.T, 40, 210).astype(np.uint8), (WIDTH, HEIGHT),
                       interpolation=cv2.INTER_AREA)
    return stages(board, {"clrectify": f"clrectify calibration={quote(camera)}"})


def clgeometry(_: Path) -> Panels:
    plate = scenes.blank(50)
    cv2.rectangle(plate, (50, 30), (429, 235), 170, -1)
    for centre in (130, 100), (350, 130):
        cv2.circle(plate, centre, 26, 50, -1, cv2.LINE_AA)
    elements = ("clmeasure name=a circle=130,100,26 mm-per-pixel=0.1 "
                "! clmeasure name=b circle=350,130,26 mm-per-pixel=0.1 "
                "! clmeasure name=base edge=80,234,400,234 "
                "! clgeometry name=spacing between=a,b ! clgeometry name=height between=a,base")
    return stages(cv2.GaussianBlur(plate, (0, 0), 1),
                  {"clmeasure ! … ! clgeometry ! cloverlay": f"{elements} {BOXES}"})


def inspect_web(web: Picture, elements: str) -> list[Picture]:
    return run_frames(f"{elements} clthreshold low=90 label=hole output=input {BOXES} "
                      "show-scores=false", np.split(web, 2))


def clweb(_: Path) -> Panels:
    web, overlap = scenes.blank(160), 64
    cv2.ellipse(web, (WIDTH // 2, HEIGHT // 2), (46, 12), 35, 0, 360, 40, -1, cv2.LINE_AA)
    apart = np.vstack(inspect_web(web, ""))
    apart[HEIGHT // 2] = 255
    first, second = inspect_web(web, f"clweb overlap={overlap} !")
    return {"two frames": apart,
            "behind clweb": np.vstack([first[:HEIGHT // 2 - overlap], second])}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {
    "clgeometry": clgeometry, "clrectify": clrectify, "clweb": clweb}
