# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes docs/images/check-page.png, of a job that is taught on generated caps.

Usage, after `. tools/env`, with GST_CL_NETWORK naming a trained network:
    tests/system/isolated /usr/bin/python3 tests/system/screenshot_check.py OUTPUT.png
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from browser import chromium
from screenshot import draw_cap, draw_flaw
from support import run


def main(output):
    output = Path(output).absolute()
    random, cap = np.random.default_rng(4), draw_cap()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for folder in "teach", "good", "bad":
            Path(folder).mkdir()
            for number in range(32):
                part = cap - (draw_flaw(random) * random.random() if folder == "bad" else 0)
                part = np.roll(part, random.integers(-6, 7, 2), (0, 1)) * random.uniform(0.9, 1.1)
                cv2.imwrite(f"{folder}/{number}.png", part + random.normal(0, 2, cap.shape))
        run(["clinspect", "teach", "teach", "--output", "caps"])
        run(["clinspect", "check", "caps", "--good", "good", "--bad", "bad", "-o", "page.html"])
        with chromium() as browser:
            browser.resize(1000, 900)
            browser.get(Path("page.html").absolute().as_uri())
            shot = Image.open(io.BytesIO(browser.get_screenshot_as_png()))
    shot.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(output, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
