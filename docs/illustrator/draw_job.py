# SPDX-License-Identifier: LGPL-2.1-or-later
"""The illustration of a whole job."""

from pathlib import Path

from . import scenes
from .panels import BOXES, Panels, stages
from .pipeline import quote


def cljob(scratch: Path) -> Panels:
    job = Path(__file__).parents[2] / "pipelines" / "jobs" / "surface"
    return stages(scenes.strip_detail(),
                  {"cljob ! cloverlay": f"cljob location={quote(job)} {BOXES}"})


ILLUSTRATIONS = {"cljob": cljob}
