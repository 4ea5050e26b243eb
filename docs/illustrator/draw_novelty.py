# SPDX-License-Identifier: LGPL-2.1-or-later
"""The picture of clnovelty."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from .panels import BOXES, Panels, find_network, run, stages
from .pipeline import quote
from .scenes import HEIGHT, WIDTH, Picture, blank

GOOD_PARTS = 16


def biscuit(seed: int, broken: bool = False) -> Picture:
    """No two have the same position, turn, size or grain."""
    random = np.random.default_rng(seed)
    x, y = WIDTH / 2 + random.uniform(-60, 60), HEIGHT / 2 + random.uniform(-15, 15)
    radius, turn = random.uniform(98, 106), random.uniform(0, 1)
    picture = blank(45)

    def disc(away: float, angle: float, size: float, level: int) -> None:
        centre = round(x + away * np.cos(angle + turn)), round(y + away * np.sin(angle + turn))
        cv2.circle(picture, centre, round(size), level, cv2.FILLED, cv2.LINE_AA)

    disc(0, 0, radius, 180)
    for step in range(24):
        disc(radius - 4, step * np.pi / 12, 13, 180)
    for step in range(6):
        disc(radius / 2, step * np.pi / 3, 5, 90)
    if broken:
        disc(radius + 8, -1, 30, 45)
    grain = cv2.GaussianBlur(random.normal(0, 0.2, picture.shape), (0, 0), 1.5)
    return (picture * (1 + grain)).clip(0, 255).astype(np.uint8)


def clnovelty(scratch: Path) -> Panels:
    network = find_network(scratch)
    np.array([biscuit(seed) for seed in range(GOOD_PARTS)]).tofile(scratch / "good")
    model = quote(scratch / "model")
    subprocess.run(
        ["gst-launch-1.0", "-q", "filesrc", f"location={scratch / 'good'}", "!", "rawvideoparse",
         "format=gray8", f"width={WIDTH}", f"height={HEIGHT}", "!", "clnovelty", "size=192",
         f"network={network}", f"save-model={scratch / 'model'}", "!", "fakesink"], check=True)
    return {f"one of {GOOD_PARTS} good parts": run("identity", biscuit(0))} | stages(
        biscuit(GOOD_PARTS, broken=True),
        {"output=map": f"clnovelty model={model} output=map",
         "cloverlay show-heat=true": f"clnovelty model={model} {BOXES} show-heat=true"})


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {"clnovelty": clnovelty}
