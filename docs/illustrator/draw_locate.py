# SPDX-License-Identifier: LGPL-2.1-or-later
"""The illustrations of the elements that find parts and straighten them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from .panels import BOXES, Panels, run
from .pipeline import quote
from .scenes import HEIGHT, WIDTH, Picture

BELT = 60
FINE = 4  # parts are drawn this many times as large


def plate(width: int, height: int, chipped: bool = False) -> Image.Image:
    """Shades and an opacity, for a part in the middle of a picture of this size."""
    part = Image.new("LA", (100 * FINE, 70 * FINE), (BELT, 0))
    draw = ImageDraw.Draw(part)
    draw.polygon([FINE * n for n in (8, 8, 62, 8, 62, 26, 92, 26, 92, 62, 8, 62)], (185, 255))
    for hole in (18, 18, 36, 36), (72, 42, 82, 52):
        draw.ellipse([FINE * n for n in hole], (BELT, 0))
    draw.rectangle([FINE * n for n in (30, 46, 58, 52)], (120, 255))
    if chipped:
        draw.ellipse([FINE * n for n in (44, 24, 53, 31)], (100, 255))
    return part.resize((width * FINE, height * FINE))


def belt(size: tuple[int, int], *parts: tuple[Image.Image, int, int, float]) -> Picture:
    """Each part is at x, y and an angle."""
    scene = Image.new("L", (size[0] * FINE, size[1] * FINE), BELT)
    for part, x, y, angle in parts:
        turned = part.rotate(angle, Image.Resampling.BICUBIC, expand=True)
        corner = x * FINE - turned.width // 2, y * FINE - turned.height // 2
        scene.paste(turned.getchannel("L"), corner, turned.getchannel("A"))
    return np.asarray(scene.resize(size, Image.Resampling.BILINEAR))


def model(scratch: Path, width: int, height: int) -> str:
    upright = belt((width, height), (plate(width, height), width // 2, height // 2, 0))
    Image.fromarray(upright).save(scratch / "part.png")
    return quote(scratch / "part.png")


def cllocate(scratch: Path) -> Panels:
    part, size = plate(100, 70), (WIDTH, HEIGHT)
    scene = belt(size, (part, 75, 80, 25), (part, WIDTH - 85, 75, -110),
                 (part, WIDTH // 2, HEIGHT - 65, 170))
    found = run(f"cllocate model={model(scratch, 100, 70)} max-detections=4 {BOXES}", scene)
    return {"the model, on a belt": belt(size, (part, WIDTH // 2, HEIGHT // 2, 0)),
            "max-detections=4 ! cloverlay": found}


def clfixture(scratch: Path) -> Panels:
    path = model(scratch, WIDTH // 2, HEIGHT // 2)
    part = plate(WIDTH // 2, HEIGHT // 2, chipped=True)
    scene = belt((WIDTH, HEIGHT), (part, WIDTH // 2, HEIGHT // 2, 160))
    enlarged = f"! videoscale ! video/x-raw,width={WIDTH},height={HEIGHT}"
    straight = f"cllocate model={path} ! clfixture"
    return {"input": scene, "cllocate ! clfixture, enlarged": run(f"{straight} {enlarged}", scene),
            "! clabsdiff ! cloverlay": run(f"{straight} ! clabsdiff reference={path} threshold=30 "
                                           f"min-area=12 output=input {BOXES} {enlarged}", scene)}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {"cllocate": cllocate, "clfixture": clfixture}
