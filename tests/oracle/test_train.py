# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect-train learns generated parts, and its model works in clhogdetect and in OpenCV."""

import os
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest

from hogs import EVERY_WINDOW, assert_scores, box_of, iou, opencv_scores

# A bracket, which is not its own mirror image, in a box of 1x1.
OUTLINE = np.array([(.15, .15), (.5, .15), (.5, .55), (.85, .55), (.85, .85), (.15, .85)])
HOLES = np.array([(.32, .32), (.68, .7)])
QUICK = ["--rounds=0", "--samples=100"]


def background(random, width, height):
    """Uneven light, with discs and plates that a poor model would take for parts."""
    picture = cv2.resize(random.uniform(50, 110, (4, 5)), (width, height))
    for _ in range(width * height // 3000):
        shape = (random.uniform(0, (width, height)), random.uniform(8, 50, 2),
                 random.choice([0, random.uniform(0, 90)]))
        if random.random() < 0.5:
            cv2.ellipse(picture, shape, random.uniform(20, 220), cv2.FILLED)
        else:
            cv2.fillPoly(picture, [cv2.boxPoints(shape).astype(int)], random.uniform(20, 220))
    return picture


def draw_part(random, picture, x, y, side, mirrored=False):
    def in_picture(points):
        points = points + random.normal(0, 0.015, points.shape)
        return np.rint(np.abs(points - (mirrored, 0)) * side + (x, y)).astype(int)

    cv2.fillPoly(picture, [in_picture(OUTLINE)], random.uniform(170, 240))
    for centre in in_picture(HOLES):
        cv2.circle(picture, centre, round(side * 0.08), random.uniform(30, 70), cv2.FILLED)


def photograph(random, picture):
    noisy = cv2.GaussianBlur(picture, None, 0.7) + random.normal(0, 3, picture.shape)
    return noisy.clip(0, 255).astype(np.uint8)


def train(folder, *arguments):
    return subprocess.run([os.environ["TRAINER"], *arguments], cwd=folder, capture_output=True,
                          text=True)


def trained(folder, name, *options, objects="parts", backgrounds="empty"):
    process = train(folder, *options, objects, backgrounds, name)
    assert process.returncode == 0 and not process.stderr, process
    return process.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    random = np.random.default_rng(1)
    for name in "parts", "empty":
        (folder / name).mkdir()
        (folder / name / "Thumbs.db").write_bytes(b"\0")
    for i, side in enumerate(np.linspace(40, 70, 60, dtype=int)):
        crop = background(random, 160, 160)[50:50 + side, 50:50 + side].copy()
        draw_part(random, crop, 0, 0, side)
        cv2.imwrite(str(folder / "parts" / f"{i}.{'png' if i % 2 else 'JPG'}"),
                    photograph(random, crop))
    for i in range(15):
        cv2.imwrite(str(folder / "empty" / f"{i}.png"),
                    photograph(random, background(random, 240 + i, 180)))
    cv2.imwrite(str(folder / "empty" / "tiny.png"), np.zeros((9, 300), np.uint8))
    return folder


@pytest.fixture(scope="module")
def progress(folder):
    return trained(folder, "part.yml", "--samples=1500")


def test_progress_and_held_out_figures(progress):
    for line in ("parts: 60 pictures; left out 1 not named", "Window: 40x40",
                 "empty: 15 pictures; left out 1 smaller",
                 f"{48 * 2 * 5} object windows and 1500 background",
                 "Held out: 12 of 12 objects found"):
        assert line in progress
    assert float(re.search(r"Precision (.*), recall 1.000", progress)[1]) > 0.9
    assert int(re.search(r"Round 1 of 2: (\d+) hard", progress)[1]) > 0


@pytest.fixture(params=["many crops", "few crops"])
def model(request, folder, progress):
    if request.param == "many crops":
        return "part.yml"
    (folder / "few").mkdir()
    for path in (folder / "parts").glob("*[15].png"):
        shutil.copy(path, folder / "few")
    trained(folder, "few.yml", "--samples=1500", "--hold-out=0", objects="few")
    return "few.yml"


def test_parts_of_other_sizes_are_found_in_unseen_frames(launch, folder, model):
    random = np.random.default_rng(2)
    frames, parts = [], []
    for i in range(6):
        picture = background(random, 480, 200)
        parts.append([(left + random.integers(160 - side), random.integers(200 - side), side, side)
                      for left, side in ((0, 44 + i), (160, 80 + 4 * i), (320, 120 + 5 * i))])
        for x, y, side, _ in parts[-1]:
            draw_part(random, picture, x, y, side, mirrored=i % 2)
        frames.append(photograph(random, picture))

    results = launch(f"clhogdetect model={folder}/{model}", frames).results
    for result, expected in zip(results, parts):
        best = sorted(map(box_of, result["detections"][:3]))
        assert len(best) == 3 and min(map(iou, best, expected)) > 0.6
    # So few backgrounds leave some weaker detections on clutter.
    assert sum(result["count"] - 3 for result in results) <= len(frames)


def test_the_held_out_figures_are_those_of_clhogdetect(launch, folder):
    report = trained(folder, "poor.yml", "--rounds=0", "--samples=12", "--hold-out=50")
    held = sorted(map(str, (folder / "empty").glob("[0-9]*")))[1::2]
    wrong = sum(launch(f"clhogdetect model={folder}/poor.yml",
                       cv2.imread(path, cv2.IMREAD_GRAYSCALE)).results[0]["count"] for path in held)
    assert wrong > 0
    assert f"30 of 30 objects found, {wrong} false detections in 7 backgrounds" in report
    assert f"Precision {30 / (30 + wrong):.3f}, recall 1.000" in report


def test_opencv_reads_the_model(launch, folder, pictures):
    report = trained(folder, "other.xml", *QUICK, "--window=36x24", "--cell=6", "--bins=12",
                     "--signed", "--no-gamma", "--no-mirror", "--hold-out=0")
    assert "Training on 60 object windows" in report and "Held out" not in report
    hog = cv2.HOGDescriptor()
    assert hog.load(str(folder / "other.xml"))
    assert (hog.winSize, hog.cellSize, hog.nbins, hog.signedGradient, hog.gammaCorrection) == (
        (36, 24), (6, 6), 12, True, False)
    result, = launch(f"clhogdetect model={folder}/other.xml {EVERY_WINDOW}", pictures[1]).results
    assert_scores(result, opencv_scores(hog, pictures[1]))

    crops = [cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), hog.winSize)
             for path in (folder / "parts").glob("*.png")]
    assert len(crops) == 30
    assert all(opencv_scores(hog, crop)[0, 0, 36, 24] > 0.5 for crop in crops)


def test_the_same_pictures_give_the_same_model_at_either_depth(folder, tmp_path):
    for path in (folder / "parts").glob("[0-9]*"):
        cv2.imwrite(str(tmp_path / f"{path.stem}.png"),
                    np.rint(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) * 4095. / 255).astype("u2"))
    trained(folder, "first.yml", *QUICK)
    trained(folder, "second.yml", *QUICK)
    trained(folder, "deep.yml", *QUICK, "--bit-depth=12", objects=tmp_path)
    assert (folder / "first.yml").read_bytes() == (folder / "second.yml").read_bytes()
    weights = [cv2.HOGDescriptor(str(folder / name)).svmDetector.ravel()
               for name in ("first.yml", "deep.yml")]
    assert np.corrcoef(weights)[0, 1] > 0.99


@pytest.mark.parametrize("arguments, cause", [
    ("parts empty", "OBJECTS BACKGROUNDS MODEL"),
    ("missing empty old.yml", "missing.*No such file"),
    ("parts . old.yml", '"." has no pictures'),
    ("parts cut old.yml", 'cut/1.png" is cut short'),
    ("parts empty no/new.yml", 'no/new.yml" cannot be written'),
    ("parts empty cut", "not a regular file"),
    ("parts empty cut/1.png", "is named as a picture"),
    ("parts empty photo", "holds something that is no model"),
    ("--window=42 parts empty old.yml", "42x42 window, which 16x16 blocks"),
    ("--window=400 parts empty old.yml", "as large as the 400x400 window"),
    ("--window=176 --cell=4 --samples=100000 --rounds=100 parts empty old.yml", "MiB of memory"),
    ("--cell=0 parts empty old.yml", "--cell is 0"),
    ("--cost=nan parts empty old.yml", "--cost is nan"),
    ("--device=abacus parts empty old.yml", "abacus")])
def test_an_error_names_the_cause_and_keeps_the_old_model(folder, tmp_path, arguments, cause):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / "1.png").write_bytes((folder / "empty" / "1.png").read_bytes()[:999])
    (tmp_path / "old.yml").write_text("old")
    shutil.copy(folder / "empty" / "1.png", tmp_path / "photo")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    process = train(tmp_path, *arguments.split())
    assert process.returncode == 1 and re.search(cause, process.stderr), process
    assert all(path.read_bytes() == content for path, content in before.items())
