# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipe for zones and presence, on drawn frames."""

from pathlib import Path

import numpy as np

from support import raw_source, read_report, run

CAPS = {"left": np.s_[20:32, 20:32], "middle": np.s_[20:32, 70:82], "right": np.s_[20:32, 120:132]}


def test_each_zone_has_its_own_limits_and_is_named_when_it_fails(recipes):
    frames = np.random.default_rng(1).integers(120, 140, (7, 80, 160), np.uint8)
    for name, area in CAPS.items():
        frames[(slice(None), *area)] = 240 if name == "right" else 30
    frames[1][CAPS["left"]] = 130
    frames[2][CAPS["middle"]] = frames[2][CAPS["right"]] = 130
    frames[3][CAPS["right"]] = 30
    frames[4, 60:70, 40:50] = 30
    frames[5] //= 3
    frames[6, 10:50, 101:109] = 30

    run(["env", "SETTINGS=low=80 min-area=20", recipes / "zones", "left:0,10,50,40",
         "middle:50,10,50,40:expect=count=1,area=100..200", "right:110,10,50,40:low=0 high=200",
         "belt:0,55,160,25:expect=count=0", "--source", raw_source(frames), "--output", "out"])
    lines = read_report("out/results.jsonl")
    absent = "count is 0, expected 1"
    assert [(line["verdict"], line.get("reasons")) for line in lines] == [
        ("pass", None),
        ("fail", [f"left: {absent}"]),
        ("fail", [f"middle: {absent}", f"right: {absent}"]),
        ("fail", [f"right: {absent}"]),
        ("fail", ["belt: count is 1, expected 0"]),
        ("fail", ["left: area is 2000, expected ..1800, at 25,30",
                  "middle: area is 2000, expected 100..200, at 75,30", f"right: {absent}",
                  "belt: count is 1, expected 0"]),
        ("pass", None)]


def test_a_zone_without_limits_passes_nothing(recipes):
    source = raw_source(np.full((2, 80, 160), 130, np.uint8))
    run([recipes / "zones", "belt:0,0,50,40:expect=count=0", "--source", source, "--output", "out"],
        status=1)
    assert [line["verdict"] for line in read_report("out/results.jsonl")] == ["unknown"] * 2


def test_a_mistyped_zone_is_refused(recipes):
    for zones in [], ["left:0,0,9,9", "right=20,0,9,9"], ["left:0,0,9,9", "right:20 0 9 9"]:
        run([recipes / "zones", *zones, "video.mp4", "--output", "out"], status=2)
    assert not Path("out").exists()
