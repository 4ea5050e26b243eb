# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes docs/images/report-page.png, of a generated shift.

Usage, after `. tools/env`:
    tests/system/isolated /usr/bin/python3 tests/system/screenshot_report.py OUTPUT.png
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from browser import chromium
from shift import make_shift, write_store
from support import run


def main(output):
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder, page = Path(scratch, "line-1"), Path(scratch, "page.html")
        write_store(folder, make_shift(43200))
        run(["clinspect", "report", folder, "--output", page])
        browser.resize(1100, 800)
        browser.get(page.as_uri())
        browser.resize(1100, browser.execute_script("return document.documentElement.scrollHeight"))
        shot = Image.open(io.BytesIO(browser.get_screenshot_as_png()))
    shot.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(output, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
