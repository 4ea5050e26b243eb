# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes each step of correcting a job that is taught on generated caps. parts.png is
docs/images/operator-parts.png.

Usage, after `. tools/env`, with GST_CL_NETWORK naming a trained ResNet-18:
    tests/system/isolated /usr/bin/python3 tests/system/screenshot_review.py FOLDER
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from browser import Page, chromium
from line import TOKEN, running_line
from screenshot import HEIGHT, WIDTH, draw_cap, draw_flaw
from support import run


def main(output):
    output = Path(output).absolute()
    random, cap = np.random.default_rng(4), draw_cap()

    def draw(flaw=0):
        return (cap - flaw + random.normal(0, 1, cap.shape)).clip(0).astype(np.uint8)

    def shoot(name):
        time.sleep(2)
        browser.save_screenshot(str(output / f"{name}.png"))

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("good").mkdir()
        for number in range(8):
            cv2.imwrite(f"good/{number}.png", draw())
        run("clinspect teach good --output caps --name Caps --size 128".split())
        with running_line("--serve", "0", "--stale", "600", "--lot", "L2291", job="caps",
                          width=WIDTH, height=HEIGHT) as line, chromium() as browser:
            for _ in range(10):
                line.good, line.bad = draw(), draw(draw_flaw(random))
                line.send("gb")
            browser.resize(1024, 600)
            page = Page(browser, line)
            shoot("line")
            page.find("#review").click()
            page.find("#parts button:nth-child(2)").click()
            page.find("[value=good]").click()
            page.confirm(TOKEN)
            shoot("part")
            page.find("[value=map]").click()
            page.find("#part-view canvas")
            shoot("map")
            page.find("#part [autofocus]").click()
            shoot("parts")
            page.find("#learn").click()
            shoot("before")
            page.find("#start").click()
            page.until("#update-text", "afterwards")
            shoot("update")


if __name__ == "__main__":
    main(*sys.argv[1:])
