# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drawn parts to teach with, and how a job judges them."""

import json
import os
import re
import shutil
from pathlib import Path

import cv2
import numpy as np

from line import REPORT
from support import INSPECT, ROOT, run

TEACH = ["clinspect", "teach", "--size", "64"]
STAIN = 60, 20, 22, 22


def shown(words):
    """The one command with these words among teaching.md's indented examples."""
    manual = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    [command] = re.findall(rf"(?m)^    (clinspect .*{words}.*)$", manual)
    return command.split()


def part(seed, stain=None):
    """A tinted washer, whose position and light vary a little. A `stain` is a colour."""
    random = np.random.default_rng(seed)
    picture = np.full((96, 96, 3), 70, np.uint8)
    centre = (48 + random.integers(-1, 2, 2)).tolist()
    cv2.circle(picture, centre, 24, (120, 170, 190), 18, cv2.LINE_AA)
    if stain:
        x, y, width, height = STAIN
        picture[y:y + height, x:x + width] = stain
    return (picture * random.uniform(0.97, 1.03) + random.normal(0, 2, picture.shape)).astype("u1")


def faint(seed):
    """A flaw that a job does not see until it is told."""
    picture = part(seed)
    picture[8:14, 8:14] += 12
    return picture


def write(folder, pictures):
    os.makedirs(folder)
    for name, picture in pictures.items() if isinstance(pictures, dict) else enumerate(pictures):
        cv2.imwrite(f"{folder}/{name}.png", picture)


def judge(job, pictures, status=0):
    """Their report lines by name, from a new folder "run"."""
    shutil.rmtree("run", ignore_errors=True)
    shutil.rmtree("input", ignore_errors=True)
    write("input", pictures)
    run([*INSPECT, "--job", job, "input", "--output", "run", "--keep", "none"], status)
    lines = map(json.loads, Path(REPORT).read_text().splitlines())
    return {line["source"].removesuffix(".png"): line for line in lines}


def verdicts(pictures):
    return [line["verdict"] for line in judge("caps", pictures).values()]
