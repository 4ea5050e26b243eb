# SPDX-License-Identifier: LGPL-2.1-or-later
"""The illustration of clkernel, made by the function on its page."""

from pathlib import Path

import numpy as np

from . import scenes
from .panels import BOXES, Panels, stages
from .pipeline import quote


def clkernel(scratch: Path) -> Panels:
    page = (Path(__file__).parents[1] / "clkernel.md").read_text(encoding="utf-8")
    (scratch / "streaks.cl").write_text(page.split("```c\n")[1].split("```")[0], encoding="utf-8")
    strip = np.random.default_rng(1).normal(0, 3, (scenes.HEIGHT, scenes.WIDTH))
    strip += np.linspace(90, 170, scenes.WIDTH)
    strip[:, 2 * scenes.WIDTH // 3:] += 40
    strip[scenes.HEIGHT // 5::scenes.HEIGHT // 3] -= 60
    strip[70:190, 90:92] -= 70
    element = f"clkernel source={quote(scratch / 'streaks.cl')} parameters=4"
    return stages(strip.clip(0, 255).astype(np.uint8), {
        "output=map": f"{element} output=map",
        "threshold=20 ! cloverlay": f"{element} threshold=20 label=streak {BOXES}"})


ILLUSTRATIONS = {"clkernel": clkernel}
