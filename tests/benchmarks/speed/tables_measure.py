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
        ("clmeasure, an edge of 600 pixels", "clmeasure edge=600,540,1200,540", None, "board"),
    ]:
        frames = bench.frames(scene)
        yield (name, bench.ours(elements, frames)["median"],
               plain and bench.ours(plain, frames)["median"])


def rectifying(bench):
    """1080p, from a frame in host memory, with a wide lens and a plane that is tilted by 15°"""
    camera = bench.folder / "camera.yml"
    camera.write_text("image_width: 1920\nimage_height: 1080\nD: [-0.2, 0.06, 0, 0]\n"
                      "K: [1700, 0, 960, 0, 1700, 540, 0, 0, 1]\n"
                      "plane_rvec: [0.2, 0.17, 0]\nplane_tvec_mm: [0, 0, 500]\n")
    frames = bench.frames("board")
    yield "work", "left on the device", "host to host"
    for name, elements in ("clrectify", f"clrectify calibration={camera}"), ("clsobel", "clsobel"):
        yield (name, bench.ours(elements, frames)["median"],
               bench.ours(elements, frames, "--download")["median"])


TABLES = {"measuring": measuring, "rectifying": rectifying}
