# SPDX-License-Identifier: LGPL-2.1-or-later
"""The motion-zone recipe with the motion preset."""

import numpy as np

from support import boxes, raw_source, read_report, run


def test_what_stops_in_the_zone_stays_detected_through_dusk(recipes):
    scene = np.random.default_rng(1).integers(120, 180, (120, 160))
    frames = np.array([scene * (1 - i / 100) for i in range(50)]).astype(np.uint8)
    frames[20:40, 30:60, 50:62] = 10
    frames[20:, 90:110, 20:40] = 10
    run(["env", "PRESET=motion", recipes / "motion-zone", "0,0,160,80",
         "--source", raw_source(frames), "--output", "out"])
    lines = read_report("out/results.jsonl")
    assert [line["verdict"] for line in lines] == (
        ["unknown"] * 10 + ["pass"] * 10 + ["fail"] * 20 + ["pass"] * 10)
    assert all(boxes(line) == [(50, 30, 12, 30)] for line in lines[20:40])


def test_another_preset_is_refused(recipes):
    command = ["env", "PRESET=moton", recipes / "motion-zone", "0,0,9,9", "videotestsrc"]
    assert "PRESET" in run(command, status=2).stderr
