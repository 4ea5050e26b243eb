# SPDX-License-Identifier: LGPL-2.1-or-later
"""The pictures of clcode, cltext and clinfer, with the codes and small models of the tests."""

import runpy
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from .panels import BOXES, Panels, run
from .pipeline import quote

made = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "tests/system/reading.py")))


def clcode(_: Path) -> Panels:
    label = made.label((made.symbol("QRCODE", "LOT L2291", module=3), 30, 24),
                       (made.symbol("DATAMATRIX", "SN00471123", module=5), 190, 30),
                       (made.symbol("EANX", "4006381333931", "--height=30", module=2), 45, 155))
    dots = made.peened("SN00471124", 12)
    margins = [((whole - side) // 2,) * 2 for whole, side in zip((240, 320), dots.shape)]
    metal = np.pad(dots, margins, constant_values=150)
    return {"three codes on a label": run(f"clcode timeout=60000 expect=count=3 {BOXES}", label),
            "a dot-peened Data Matrix": run(f"clcode timeout=60000 {BOXES}", metal)}


def cltext(scratch: Path) -> Panels:
    element = (f"cltext name=expiry model={quote(made.recogniser(scratch / 'text.onnx'))} "
               f'roi=28,96,264,48 match="EXP 08/2031" {BOXES} show-verdict=true')
    return {caption: run(element, made.label((made.printed(date), 28, 96), height=176))
            for caption, date in [("the right date", "EXP 08/2031"),
                                  ("a wrong one", "EXP 03/2031")]}


def clinfer(scratch: Path) -> Panels:
    y, x = np.mgrid[:240, :320]
    pits = sum(np.exp(-(np.hypot(x - cx, y - cy) / 19) ** 4) for cx, cy in [(90, 80), (225, 150)])
    plate = np.asarray(180 - 165 * pits).astype(np.uint8)
    element = f"clinfer model={quote(made.detector(scratch / 'pits.onnx'))} overlap=0.1"
    return {"input": plate, "clinfer ! cloverlay": run(f"{element} {BOXES}", plate)}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {
    "clcode": clcode, "cltext": cltext, "clinfer": clinfer}
