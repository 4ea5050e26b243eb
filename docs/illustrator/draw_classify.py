# SPDX-License-Identifier: LGPL-2.1-or-later
"""The picture of clclassify."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from gi.repository import Gst
from PIL import Image, ImageDraw

from .panels import Panels, find_network, run
from .pipeline import quote
from .scenes import Picture

WIDTH, HEIGHT = 320, 200
CLASSES = "washer", "nut", "plate"


def draw(kind: str, seed: int) -> Picture:
    random = np.random.default_rng(seed)
    x, y = (int(value) for value in random.integers(-5, 6, 2) + (WIDTH // 2, HEIGHT // 2))
    picture = Image.new("L", (WIDTH, HEIGHT), 60)
    pen = ImageDraw.Draw(picture)
    if kind == "spring":
        pen.line([(x - 120 + 12 * i, y + 50 * (-1) ** i) for i in range(21)], 230, 5)
    elif kind == "plate":
        pen.rectangle((x - 110, y - 60, x + 110, y + 60), 140)
    else:
        pen.regular_polygon((x, y, 70), 6 if kind == "nut" else 60, fill=190)
        bore = 20 if kind == "nut" else 45
        pen.ellipse((x - bore, y - bore, x + bore, y + bore), 60)
    return (np.asarray(picture) + random.normal(0, 2, (HEIGHT, WIDTH))).astype(np.uint8)


def clclassify(scratch: Path) -> Panels:
    network = find_network(scratch)
    model = quote(scratch / "model")
    pipeline = Gst.parse_launch(
        f"appsrc name=in caps=video/x-raw,format=GRAY8,width={WIDTH},height={HEIGHT},framerate=1/1 "
        f"! clclassify name=classes size=96 network={quote(network)} save-model={model} "
        "! appsink name=out async=false sync=false wait-on-eos=false")
    pipeline.set_state(Gst.State.PLAYING)
    for kind in CLASSES:
        pipeline.get_by_name("classes").set_property("example", kind)
        for seed in range(8):
            frame = Gst.Buffer.new_wrapped(draw(kind, seed).tobytes())
            pipeline.get_by_name("in").emit("push-buffer", frame)
            pipeline.get_by_name("out").emit("try-pull-sample", 300 * Gst.SECOND)
    pipeline.get_by_name("in").emit("end-of-stream")
    pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE,
                                          Gst.MessageType.EOS | Gst.MessageType.ERROR)
    pipeline.set_state(Gst.State.NULL)
    elements = f"clclassify model={model} accept=washer,nut ! clreport location=/dev/null " \
        "! cloverlay font-size=16"
    return {f"a {kind}": run(elements, draw(kind, 20)) for kind in (*CLASSES, "spring")}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {"clclassify": clclassify}
