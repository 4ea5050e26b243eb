# SPDX-License-Identifier: LGPL-2.1-or-later
"""The people recipe, on drawn walkers."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from support import boxes, raw_source, read_report, run
from walkers import WALKERS, street


@pytest.fixture
def recipe(recipes):
    (recipes.parent / "build").mkdir(exist_ok=True)
    return recipes / "people"


def assert_one_box_each(line):
    assert {found["label"] for found in line["results"][0]["detections"]} == {"person"}
    assert len(boxes(line)) == len(WALKERS)
    for (left, top, width, height), (x, y, tall) in zip(sorted(boxes(line)), WALKERS):
        assert abs(left + width / 2 - x) < tall / 10 and abs(top + height / 2 - y) < tall / 10
        assert tall < height < 1.5 * tall


def test_a_picture(recipe):
    cv2.imwrite("street.png", street())
    run([recipe, "street.png", "--output", "out"])
    line, = read_report("out/results.jsonl")
    assert_one_box_each(line)
    assert Path("out", line["picture"]).exists()


def test_a_camera(recipe, camera):
    camera(raw_source(np.array([street(), street()])))
    run([recipe, "/dev/null", "--output", "out"])
    first, second = read_report("out/results.jsonl")
    assert_one_box_each(first)
    assert boxes(first) == boxes(second)


def test_settings(recipe, monkeypatch):
    cv2.imwrite("street.png", street())
    monkeypatch.setenv("SETTINGS", "roi=0,0,200,300")
    run([recipe, "street.png", "--output", "out"])
    assert len(boxes(read_report("out/results.jsonl")[0])) == 1


def test_bad_input(recipe):
    assert "Usage" in run([recipe], status=2).stderr
    assert '"nowhere.avi" does not exist' in run([recipe, "nowhere.avi"], status=1).stderr
