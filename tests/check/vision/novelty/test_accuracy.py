# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect teach and run on drawn parts, with the pretrained networks that GST_CL_NETWORK names:
ResNet-18, then DINOv2. It fails if either network, their joining or the limit breaks."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

RESNET, DINOV2 = os.environ["GST_CL_NETWORK"].split(":")
SIDE = 168
GOOD, BAD = 20, 4


def grain(random, shape, blur):
    noise = cv2.GaussianBlur(random.normal(0, 1, shape).astype("f4"), None, blur)
    return noise / noise.std()


def plate(seed, fault=None):
    """A grainy disc with a hole and a notch, which make it handed."""
    random = np.random.default_rng(seed)
    centre = SIDE // 2 + random.integers(-6, 7, 2)
    shape = np.zeros((SIDE, SIDE), "u1")
    if fault == "another part":
        cv2.rectangle(shape, (centre - 52).tolist(), (centre + 52).tolist(), 255, -1)
    elif fault != "no part":
        cv2.circle(shape, centre.tolist(), 62, 255, -1, cv2.LINE_AA)
    cv2.circle(shape, (centre + (0, -30)).tolist(), 11, 0, -1, cv2.LINE_AA)
    cv2.rectangle(shape, (centre + (40, 4)).tolist(), (centre + (70, 22)).tolist(), 0, -1)
    surface = np.float32([90, 150, 190] if fault != "colour" else [90, 190, 150])
    surface = surface + 7 * grain(random, shape.shape, 1.5)[..., None]
    if fault == "crack":
        path = centre + (-42, 10) + np.cumsum(random.integers((5, -4), (10, 7), (7, 2)), 0)
        cv2.polylines(surface, [path], False, (45, 75, 95), 1)
    cover = shape[..., None] / 255
    picture = (cover * surface + (1 - cover) * 50) * random.uniform(0.95, 1.05)
    picture = picture + random.normal(0, 2, picture.shape)
    return picture[:, ::-1] if fault == "mirrored" else picture


def sheet(seed, scratch=None):
    """A surface of 2 x 2 tiles. A scratch is one pixel wide."""
    random = np.random.default_rng(seed)
    picture = 140 + 4 * grain(random, (400, 400), 2) + random.normal(0, 2, (400, 400))
    if scratch:
        picture[scratch] -= 50
    return picture


def write(folder, pictures):
    os.mkdir(folder)
    for index, picture in enumerate(pictures):
        cv2.imwrite(f"{folder}/{index:03}.png", picture.clip(0, 255).astype("u1"))


def judge(taught, pictures, *options):
    """Returns clnovelty's results."""
    write("taught", taught)
    write("parts", pictures)
    done = subprocess.run(["clinspect", "teach", "taught", "--output", "job", *options],
                          capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    subprocess.run(["clinspect", "run", "--job", "job", "parts", "--output", "run", "--no-window",
                    "--keep", "none"], check=True)
    shutil.rmtree("job")
    lines = Path("run/results.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["results"][-1] for line in lines]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


FAULTS = ["crack", "colour", "another part", "no part", "mirrored"]


@pytest.mark.parametrize("options", [[], ["--fast"], ["--network", DINOV2]],
                         ids=["both", "resnet", "dinov2"])
def test_good_parts_pass_and_each_kind_of_fault_fails(options):
    parts = [plate(100 + i) for i in range(GOOD)]
    parts += [plate(200 + i, fault) for fault in FAULTS for i in range(BAD)]
    results = judge(map(plate, range(16)), parts, "--size", "112", *options)
    scores = np.array([result["score"] for result in results])
    lowest = dict(zip(FAULTS, scores[GOOD:].reshape(-1, BAD).min(1).round()))
    print(np.sort(scores[:GOOD]).round(), lowest)
    assert (scores[:GOOD] > 100).sum() <= 3
    assert np.median(scores[:GOOD]) > 70, "the limit is far too loose"
    assert min(lowest.values()) > 100


def test_a_hairline_is_found_in_a_tile_and_where_tiles_meet():
    scratches = [np.s_[30:130, 60], np.s_[150:250, 200], np.s_[199, 150:250], np.s_[176, 290:390]]
    results = judge(map(sheet, range(6)), [sheet(100), *(sheet(101, at) for at in scratches)],
                    "--tile", "224")
    print([round(result["score"]) for result in results])
    assert results[0]["count"] == 0
    for result, scratch in zip(results[1:], scratches):
        found, pixels = result["detections"][0], np.zeros((400, 400), bool)
        pixels[scratch] = True
        assert pixels[found["y"]:, found["x"]:][:found["height"], :found["width"]].any()
