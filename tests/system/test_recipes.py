# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes, on drawn scenes."""

import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from support import boxes, raw_source, read_report, run, spot_box, spot_frames


def test_golden_part_keeps_the_rejects_alone(recipes):
    random = np.random.default_rng(1)
    good = np.kron(random.choice([60, 190], (12, 16)), np.ones((10, 10))).astype(np.uint8)
    cv2.imwrite("good part.png", good)
    frames = np.array([np.roll(good, (i, -i), (0, 1)) for i in range(5)])
    frames[[1, 4], 50:56, 70:78] = 0
    command = ["env", "OUTPUT=out", recipes / "golden-part", "good part.png", raw_source(frames)]
    run(command)

    assert [boxes(line) for line in read_report("out/results.jsonl")] == [
        [(70, 50, 8, 6)] if i in (1, 4) else [] for i in range(5)]
    rejects = sorted(Path("out").glob("*.png"))
    assert len(rejects) == 2
    for path, frame in zip(rejects, frames[[1, 4]]):
        assert (cv2.imread(str(path))[80:, :, 0] == frame[80:]).all()
    assert "earlier run" in run(command, status=2).stderr


def test_golden_part_needs_its_reference(recipes):
    assert "not a file" in run([recipes / "golden-part", "", "videotestsrc"], status=2).stderr


def test_motion_counts_only_in_its_zone(recipes):
    frames = spot_frames(3)
    frames[1, 90:110, 20:40] = 0
    run(["env", "SETTINGS=min-area=10", recipes / "motion-zone", "0,0,160,80",
         "--source", raw_source(frames), "--output", "out"])
    lines = read_report("out/results.jsonl")
    assert [line["verdict"] for line in lines] == ["unknown", "fail", "fail"]
    assert [boxes(line) for line in lines[1:]] == [[(spot_box(i)[0], 40, 18, 8)] for i in (0, 1)]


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


def test_motion_refuses_another_preset(recipes):
    command = ["env", "PRESET=moton", recipes / "motion-zone", "0,0,9,9", "videotestsrc"]
    assert "PRESET" in run(command, status=2).stderr


def test_hot_spots_keep_their_raw_values(recipes):
    frame = np.random.default_rng(1).integers(14000, 14100, (60, 80), np.uint16)
    frame[20:25, 30:34] = 15234
    frame[50, 70] = 15100
    cv2.imwrite("thermal.png", frame)
    run([recipes / "hot-spots", "15000", "thermal.png", "--output", "out"])
    line, = read_report("out/results.jsonl")
    assert boxes(line) == [(30, 20, 4, 5)]
    assert line["results"][0]["detections"][0]["score"] == 234
    assert line["results"][1]["max"] == 15234


def test_surface_defects_are_found_in_bright_and_dim_parts(recipes):
    light = np.linspace(50, 220, 240) * np.ones((100, 1))
    surface = light * np.random.default_rng(1).normal(1, 0.02, light.shape)
    pits = [(40, 30, 6, 5), (190, 60, 2, 20)]
    for x, y, width, height in pits:
        surface[y:y + height, x:x + width] *= 0.2
    cv2.imwrite("part.png", surface.clip(0, 255).astype(np.uint8))
    run([recipes / "surface-defects", "part.png", "--output", "out"])
    line, = read_report("out/results.jsonl")
    assert sorted(boxes(line)) == pits


@pytest.mark.parametrize("level, noise", [(60, 4), (170, 2)])
def test_the_surface_job_fails_bright_wide_and_faint_faults(recipes, level, noise):
    faults = [(np.s_[:], 1), (np.s_[:, :130], 0.2), (np.s_[:90, :90], 0), (np.s_[:, 100:200], 0.6),
              (np.s_[:, 100:200], 1.5), (np.s_[90:110, 90:110], 1.5), (np.s_[90:98, 90:98], 0.7),
              (np.s_[:12, :12], 0.3), (np.s_[:], 0.05)]
    frames = np.ones((len(faults), 240, 1)) * np.linspace(0.85, 1.1, 320) * level
    for frame, (where, factor) in zip(frames, faults):
        frame[where] *= factor
    frames = np.random.default_rng(1).normal(frames, noise).clip(0, 255).round().astype(np.uint8)
    run([recipes / "surface-defects", "--source", raw_source(frames), "--output", "out"])
    assert [line["verdict"] for line in read_report("out/results.jsonl")] == ["pass"] + ["fail"] * 8


def test_the_surface_job_fails_a_faint_pit_and_passes_a_ground_parts_bright_rim(recipes):
    random = np.random.default_rng(1)
    pitted = random.normal(140, 3, (200, 240))
    pitted[np.hypot(*np.ogrid[-90:110, -120:120]) <= 3] *= 0.85
    ground = random.normal(90, 2, (200, 240)) + 5 * np.sin(np.arange(240) / 5)
    ground[:, 10:16] *= 2.3
    frames = np.array([pitted, ground]).clip(0, 255).round().astype(np.uint8)
    run([recipes / "surface-defects", "--source", raw_source(frames), "--output", "out"])
    assert [line["verdict"] for line in read_report("out/results.jsonl")] == ["fail", "pass"]


def test_surface_settings_reach_the_pits_and_their_area_every_element(recipes):
    frames = np.random.default_rng(1).normal(150, 2, (2, 120, 320)).astype(np.uint8)
    frames[:, :, 200:] = 0
    frames[1, 50:52, 50:52] = 110
    run(["env", "SETTINGS=roi=0,0,130,120 min-score=20", recipes / "surface-defects",
         "--source", raw_source(frames), "--output", "out"])
    assert [boxes(line) for line in read_report("out/results.jsonl")] == [[], [(50, 50, 2, 2)]]


@pytest.mark.parametrize("judged", [False, True])
def test_the_belt_counts_parts_and_judges_them(recipes, judged):
    part = recipes / "jobs/belt/part.png"
    good = cv2.imread(str(part), cv2.IMREAD_GRAYSCALE)
    belt = np.full((240, 1400), good[0, 0])
    belt[30:210, 340:460], belt[60:180, 600:780] = np.rot90(good), good
    belt[140:146, 630:650] = 110
    belt[65:175, 920:1030] = 190  # no part, but of a part's area
    frames = np.array([belt[:, x:x + 480] for x in range(0, 900, 30)])
    run(["env", *([f"PART={part}", "AREA=10000..13000"] if judged else []), recipes / "belt",
         "high=100", "x=240", "224", "--source", raw_source(frames), "--output", "out"])
    assert [line["verdict"] for line in read_report("out/results.jsonl")] == (
        ["pass", "fail", "fail"] if judged else ["pass"] * 3)


@pytest.mark.parametrize("shape", ["line=20,60,140,60", "circle=80,60,30"])
def test_the_gauge_fails_what_is_out_of_tolerance_or_missing(recipes, shape):
    radius = np.hypot(*np.ogrid[-60:60, -80:80])
    frames = np.array([50 + 150 * (r + 0.5 - radius).clip(0, 1) for r in (30, 31, -1)], np.uint8)
    run(["env", "SETTINGS=mm-per-pixel=0.1", recipes / "gauge", shape, "5.9..6.1",
         "--source", raw_source(frames), "--output", "out"])
    lines = read_report("out/results.jsonl")
    assert [line["verdict"] for line in lines] == ["pass", "fail", "fail"]


def test_each_camera_has_its_own_lines(recipes, monkeypatch):
    monkeypatch.setenv("DETECTOR", "clthreshold high=150")
    monkeypatch.setenv("REPORT", "line 1.jsonl")
    frames = spot_frames(30)
    cameras = {"left": (frames[:10], range(10)), "top (B) ! 50%": (frames[10:], range(10, 30)),
               "007": (spot_frames(3, 64, 64), range(3))}
    run([recipes / "several-cameras",
         *(word for index, (name, (seen, _)) in enumerate(cameras.items())
           for word in (name, "auto", raw_source(seen, f"{index}.raw")))])
    lines = read_report("line 1.jsonl")
    for name, (_, indices) in cameras.items():
        own = [boxes(line) for line in lines if line["source"] == name]
        assert own == [[spot_box(index)] for index in indices]


def test_a_dark_camera_among_several_does_not_pass(recipes, monkeypatch):
    monkeypatch.setenv("DETECTOR", "clthreshold high=150")
    run([recipes / "several-cameras", "dark", "auto", raw_source(np.zeros((1, 48, 64), np.uint8))])
    assert [line["verdict"] for line in read_report()] == ["unknown"]


def test_each_camera_has_its_own_device(recipes, monkeypatch):
    """PoCL offers two devices when it is asked to."""
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    monkeypatch.setenv("DETECTOR", "clthreshold high=150")
    monkeypatch.setenv("GST_DEBUG_DUMP_DOT_DIR", os.getcwd())
    listing = run(["clinfo", "--list"]).stdout.partition("Portable Computing Language")[2]
    devices = re.findall(r"Device #\d+: (.*)", listing)[:2]
    if len(devices) < 2:
        pytest.skip("PoCL, which can play two devices, is not installed")
    recipe, camera = recipes / "several-cameras", raw_source(spot_frames(3))
    run([recipe, "a", devices[0], camera, "b", devices[1], camera])
    [graph] = Path().glob("*PLAYING_PAUSED.dot")
    for device in devices:
        assert graph.read_text().count(f'device-name=\\"{device[:20]}') == 1
    assert sorted(map(boxes, read_report())) == [[spot_box(index // 2)] for index in range(6)]

    errors = run([recipe, "a", "auto", camera, "b", "an abacus", camera], 255).stderr
    assert '"an abacus"' in errors
