# SPDX-License-Identifier: LGPL-2.1-or-later
"""The picture of clhealth."""

from collections.abc import Callable
from pathlib import Path

from . import scenes
from .panels import Panels, run

VERDICT = "videoconvert ! video/x-raw,format=RGBx ! cloverlay show-verdict=true"


def clhealth(_: Path) -> Panels:
    dark = scenes.strip_detail() // 16
    return {"a dead lamp": run(f"clanomaly output=input ! {VERDICT}", dark),
            "the same behind clhealth":
                run(f"clhealth name=health ! clanomaly output=input ! {VERDICT}", dark)}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {"clhealth": clhealth}
