# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the health figures, shapes, tracks and measurements cost."""

from .tables import ANOMALY


def measuring(bench):
    """1080p, from a frame in host memory to the result"""
    yield "work", "time", "without it"
    for name, elements, plain, scene in [
        ("clminmax health=true", "clminmax health=true", "clminmax", "surface"),
        ("shape=true, 12 regions", f"{ANOMALY} shape=true", ANOMALY, "surface"),
        ("cltrack, 12 parts", f"{ANOMALY} ! cltrack", ANOMALY, "surface"),
        ("clmeasure, a line of 600 pixels", "clmeasure line=600,540,1200,540", None, "board"),
        ("clmeasure, a circle of radius 50", "clmeasure circle=960,540,50", None, "board"),
    ]:
        frames = bench.frames(scene)
        yield (name, bench.ours(elements, frames)["median"],
               plain and bench.ours(plain, frames)["median"])


TABLES = {"measuring": measuring}
