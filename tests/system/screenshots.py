# SPDX-License-Identifier: LGPL-2.1-or-later
"""Follows docs/tutorial.md in Chromium, with trained networks, and takes the manual's screenshots.

Usage, after `. tools/env`:
    /usr/bin/python3 tests/system/screenshots.py WORK PICTURES [STAGE...]

WORK is the tutorial's folder, and PICTURES usually docs/images. Each stage needs what the earlier
ones have left in WORK. By default all are run: draw, set_up, check, line and report.
"""

import io
import os
import shlex
import sys
import time
from pathlib import Path

from PIL import Image
from selenium.webdriver import Keys

from browser import Page, chromium
from line import TOKEN, running_line
from setup_page import SetupPage, serving
from shift import make_shift, write_store
from support import ROOT, read_report, run, wait_for

PANEL = 1100, 660


class Tutorial:
    def __init__(self, browser, pictures):
        self.browser, self.pictures = browser, pictures

    def save(self, name):
        """As WebP, in which a camera's noise takes least room, or as a PNG with a palette."""
        time.sleep(2)  # Thumbnails come when they come.
        picture = Image.open(io.BytesIO(self.browser.get_screenshot_as_png())).convert("RGB")
        if name.endswith(".png"):
            picture = picture.quantize(128, Image.Quantize.LIBIMAGEQUANT, dither=Image.Dither.NONE)
        picture.save(self.pictures / name, optimize=True, quality=88)

    def save_file(self, path, name, width, height=None):
        self.browser.resize(width, height or 100)
        self.browser.get(Path(path).resolve().as_uri())
        self.browser.resize(width, height or self.browser.execute_script(
            "return document.documentElement.scrollHeight"))
        self.save(name)

    def draw(self):
        run([ROOT / "docs/draw-samples", "."])

    def set_up(self):
        with serving("plates", "good/") as server:
            page = SetupPage(self.browser, server, PANEL)
            page.until("#exposure-text", "Good")
            self.save("tutorial-aim.webp")

            page.click("nav [data-step=teach]")
            for label, tally in ("good", "32 good"), ("bad", "4 bad"):
                page.upload(f"#upload-{label}", *sorted(Path(label).iterdir()))
                page.until("#tally", tally)

            page.click("nav [data-step=tools]")
            page.add("locate", "find", "model", (88, 88), (551, 391))
            page.wait("#picture", "e.width < 640")
            page.add("caliper", "caliper", "expect", (207, 300), (207, 3))
            page.add("circle", "circle", "expect", (112, 112), (157, 112))
            page.add("count", "count", "expect", (30, 218), (195, 262))
            page.add("code", "code", "roi", (236, 40), (428, 112))
            page.click("#tools [data-id=code]")
            page.find("#form [data-id=match]").send_keys("2291", Keys.ENTER)
            wait_for(lambda: server.settings("code").get("match"))
            page.click("#back")
            page.click("#tools [data-id=circle]")
            page.settle()
            page.wait("#strip", "e.ariaBusy === 'false'")
            self.save("tutorial-tools.webp")

            page.click("nav [data-step=teach]")
            page.click("#teach")
            page.until("#tally", "Taught")
            page.click("nav [data-step=check]")
            page.click("#strip [data-id*=scratch]")
            page.wait("#totals", "!e.textContent.includes('…')")
            self.save("setup.webp")
            message, totals = page.ask("#message p", "e.textContent"), page.text("#totals")
            page.click("#save")
            page.until("#saved", "revision 1")
            assert not message and totals.count("✓") == 2, message + totals

    def check(self):
        print(run(shlex.split("clinspect check plates --good test-good/ --bad test-bad/ "
                              "--output check.html")).stdout)
        self.save_file("check.html", "check-page.png", 900, 745)

    def line(self):
        def inspect(count):
            for _ in range(count):
                page.click("#trigger")
                if page.ask("#lock", "e.hidden"):
                    page.confirm(TOKEN)
                verdicts.append(wait_for(lambda: len(lines := read_report("run/results.jsonl")) >
                                         len(verdicts) and lines[-1])["verdict"])
                time.sleep(1)

        verdicts = []
        with running_line(*"--trigger --deadline 60 --stale 600 --serve 0".split(), job="plates",
                          camera="line/") as line:
            self.browser.resize(*PANEL)
            page = Page(self.browser, line)
            page.until("#reasons", "Ready for a trigger")
            inspect(5)
            assert verdicts == ["pass", "fail", "pass", "fail", "fail"]
            self.save("operator.webp")

            page.click("#rejects button:nth-child(2)")
            page.click("#judge")
            page.click("[value=good]")
            page.confirm(TOKEN)
            page.until("#part-note", "labelled good")
            self.save("tutorial-label.webp")
            page.click("#part [autofocus]")
            self.browser.resize(PANEL[0], 400)
            self.save("operator-parts.webp")
            page.click("#learn")
            page.click("#start")
            page.find("#apply")
            self.browser.resize(PANEL[0], 460)
            self.save("tutorial-update.webp")
            page.click("#apply")
            page.wait("#update-text", "/revision \\d+\\. $/.test(e.textContent)")
            page.click("#update [autofocus]")
            page.click("header a")
            inspect(2)
            assert verdicts[5:] == ["pass", "fail"]

    def report(self):
        """Of a whole shift, which is generated."""
        write_store(Path("shift"), make_shift(43200))
        run(shlex.split("clinspect report shift --output shift.html"))
        self.save_file("shift.html", "report-page.png", 1100)


def main(work, pictures, *stages):
    pictures = Path(pictures).resolve()
    os.makedirs(work, exist_ok=True)
    os.chdir(work)
    with chromium() as browser:
        for stage in stages or ("draw", "set_up", "check", "line", "report"):
            getattr(Tutorial(browser, pictures), stage)()


if __name__ == "__main__":
    main(*sys.argv[1:])
