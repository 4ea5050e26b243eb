# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the manual's pictures by running the elements on generated scenes."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from gi.repository import Gst
from PIL import Image, ImageDraw, ImageFont

from inspector import scene
from inspector.pipeline import Failure, Pipeline, quote

from . import scenes
from .scenes import Picture

Panels = dict[str, Picture]  # by caption
BOXES = "! videoconvert ! video/x-raw,format=RGB ! cloverlay"
ANOMALY = "clanomaly radius=20 smooth=1 threshold=16 min-area=12 merge-distance=8"
GAP, CAPTION_HEIGHT = 6, 26


def run(elements: str, grey: Picture) -> Picture:
    height, width = grey.shape
    caps = Gst.Caps.from_string(
        f"video/x-raw,format=GRAY8,width={width},height={height},framerate=0/1")
    with Pipeline(f"appsrc name=in format=time ! {elements} ! videoconvert "
                  "! video/x-raw,format=RGB ! appsink name=out sync=false") as pipeline:
        frame = Gst.Sample.new(Gst.Buffer.new_wrapped(grey.tobytes()), caps, None, None)
        buffer = pipeline.process(frame).get_buffer()
    pixels = buffer.extract_dup(0, buffer.get_size())
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)


def stages(before: Picture, elements: dict[str, str]) -> Panels:
    return {"input": before} | {name: run(line, before) for name, line in elements.items()}


def detector(before: Picture, element: str, output: str) -> Panels:
    return stages(before, {f"output={output}": f"{element} output={output}",
                           "output=input ! cloverlay": f"{element} output=input {BOXES}"})


def clabsdiff(scratch: Path) -> Panels:
    good = scenes.board(faulty=False)
    Image.fromarray(good).save(scratch / "good.png")
    plain = f"clabsdiff reference={quote(scratch / 'good.png')}"
    options = "align=4 edge-tolerance=1 min-area=12"
    return {"reference": good} | stages(scenes.board(faulty=True), {
        "the plain difference": plain,
        f"{options} ! cloverlay": f"{plain} {options} output=input {BOXES}"})


def clhogdetect(scratch: Path) -> Panels:
    np.savetxt(scratch / "nut.txt", scenes.nut_model())
    element = (f"clhogdetect model={quote(scratch / 'nut.txt')} gamma=false label=nut "
               f"window={scenes.WINDOW}x{scenes.WINDOW}")
    return stages(scenes.tray(), {"clhogdetect ! cloverlay": f"{element} {BOXES}"})


def clreport(scratch: Path) -> Panels:
    before = scenes.strip_detail()
    run(f"{ANOMALY} name=clanomaly0 ! clreport location={quote(scratch / 'line')}", before)
    line = json.loads((scratch / "line").read_text(encoding="utf-8"))
    result = line["results"][0]
    detection = result["detections"][0]

    def some(fields: dict[str, object], names: str) -> str:
        return json.dumps({name: fields[name] for name in names.split()})[1:-1]

    text = (f"{{{some(line, 'frame verdict alarm')},\n \"results\": [\n"
            f"  {{{some(result, 'element status')},\n   {some(result, 'flagged_pixels count')},\n"
            f"   \"detections\": [\n    {{{some(detection, 'label score area')},\n"
            f"     {some(detection, 'x y width height')}}},\n    ...]}}]}}")
    page = Image.new("RGB", (scenes.WIDTH, scenes.HEIGHT), "#f0f0f0")
    font = ImageFont.truetype("DejaVuSansMono.ttf", 14)
    ImageDraw.Draw(page).text((10, 30), text, "black", font, spacing=12)
    return {"input": before, "part of its line": np.asarray(page)}


ILLUSTRATIONS: dict[str, Callable[[Path], Panels]] = {
    "scene": lambda _: {"": run(f"{scene.DETECTOR} output=input {BOXES}", scenes.strip())},
    "clabsdiff": clabsdiff,
    "clanomaly": lambda _: detector(scenes.strip_detail(), ANOMALY, "mask"),
    "clhogdetect": clhogdetect,
    "clminmax": lambda _: stages(scenes.cabinet() // 3 + 70, {
        "output=stretched high=140 ! cloverlay": f"clminmax output=stretched high=140 {BOXES}"}),
    "cloverlay": lambda _: stages(scenes.strip_detail(), {
        "clanomaly ! cloverlay": f"{ANOMALY} output=input label=defect {BOXES}"}),
    "clreport": clreport,
    "clsobel": lambda _: stages(scenes.tray(), {"output=magnitude": "clsobel"}),
    "clthreshold": lambda _: detector(scenes.cabinet(), "clthreshold high=150", "mask"),
}


def compose(panels: Panels) -> Picture:
    height, width = next(iter(panels.values())).shape[:2]
    columns = 2 if len(panels) == 4 else len(panels)
    top = CAPTION_HEIGHT if any(panels) else 0
    sheet = Image.new("RGB", (columns * (width + GAP) - GAP,
                              len(panels) // columns * (height + top)), "white")
    font = ImageFont.truetype("DejaVuSans.ttf", 15)
    for index, (caption, pixels) in enumerate(panels.items()):
        x, y = index % columns * (width + GAP), index // columns * (height + top)
        ImageDraw.Draw(sheet).text((x + 2, y + 4), caption, "black", font)
        sheet.paste(Image.fromarray(pixels), (x, y + top))
    return sheet


def save_small(sheet: Picture, path: Path) -> None:
    """With a palette of 64 greys and the colour of the boxes."""
    palette = Image.new("P", (1, 1))
    palette.putpalette([round(i * 255 / 63) for i in range(64) for _ in "rgb"] + [255, 48, 32])
    sheet.quantize(palette=palette, dither=Image.Dither.NONE).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/illustrate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"of {', '.join(ILLUSTRATIONS)} (default: all)")
    parser.add_argument("--output", metavar="FOLDER", type=Path, help="default: docs/images",
                        default=Path(__file__).parents[2] / "docs" / "images")
    arguments = parser.parse_args()
    Gst.init(None)
    for name in arguments.names or ILLUSTRATIONS:
        if name not in ILLUSTRATIONS:
            parser.error(f'there is no picture "{name}"')
        try:
            with tempfile.TemporaryDirectory() as scratch:
                panels = ILLUSTRATIONS[name](Path(scratch))
            arguments.output.mkdir(parents=True, exist_ok=True)
            save_small(compose(panels), arguments.output / f"{name}.png")
        except (Failure, OSError) as failure:
            sys.exit(f"illustrate: {name}: {failure}")


if __name__ == "__main__":
    main()
