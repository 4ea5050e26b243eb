# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes docs/images/operator.png, of a line that inspects generated caps.

Usage, after `. tools/env`:
    tests/system/isolated /usr/bin/python3 tests/system/screenshot.py OUTPUT.png [WIDTH HEIGHT]
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from browser import chromium
from line import make_job, running_line

WIDTH, HEIGHT = 800, 560
JOB = ("[surface]\nelement=clabsdiff\nreference=good.png\nthreshold=30\nmin-area=12\n"
       "merge-distance=8\nlabel=flaw\n")
PARTS = 412
FLAWED = [97, 231, 309, 338, 339, 377, PARTS]


def draw_cap():
    y, x = np.mgrid[:HEIGHT, :WIDTH] - np.array([HEIGHT / 2, WIDTH / 2])[:, None, None]
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    top = 172 - (x + y) / 14 + 5 * np.sin(radius / 2.2) * (radius > 70)
    for ring in 70, 178:
        top += 34 * np.exp(-((radius - ring) / 5) ** 2) * np.sin(angle + np.pi / 4) - 26 * np.exp(
            -((radius - ring - 7) / 3) ** 2)
    skirt = 128 + 42 * np.sin(60 * angle) - (x + y) / 10
    cap = np.select([radius < 204, radius < 226], [top, skirt], 34 + 5 * (x // 25 % 2))
    return cv2.GaussianBlur(cap, (0, 0), 1)


def draw_flaw(random):
    flaw = np.zeros((HEIGHT, WIDTH), np.uint8)
    centre = (np.array([WIDTH, HEIGHT]) // 2 + random.integers(-110, 110, 2)).tolist()
    if random.random() < 0.4:
        cv2.ellipse(flaw, centre, (14, 9), random.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA)
    else:
        start = random.uniform(0, 360)
        cv2.ellipse(flaw, centre, (60, 24), start, 20, 150, 255, 4, cv2.LINE_AA)
    return cv2.GaussianBlur(flaw, (0, 0), 1.2) * random.uniform(0.2, 0.4)


def main(output, width=1280, height=800):
    output = Path(output).absolute()
    random, cap = np.random.default_rng(4), draw_cap()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        make_job("job", "Caps, 28 mm", JOB)
        cv2.imwrite("job/good.png", cap.round().astype(np.uint8))
        with running_line("--serve", "0", "--stale", "60", job="job", width=WIDTH,
                          height=HEIGHT) as line, chromium() as browser:
            for part in range(1, PARTS + 1):
                flaw = draw_flaw(random) if part in FLAWED else 0
                line.good = (cap - flaw + random.normal(0, 1, cap.shape)).clip(0).astype(np.uint8)
                line.send("g")
            browser.resize(int(width), int(height))
            browser.get(f"http://127.0.0.1:{line.port('page')}/")
            time.sleep(3)
            browser.save_screenshot(str(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
