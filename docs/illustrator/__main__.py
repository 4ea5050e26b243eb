# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the manual's pictures by running the elements on generated scenes."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

import numpy as np
from gi.repository import Gst
from PIL import Image, ImageDraw, ImageFont

from .panels import Panels
from .pipeline import Failure
from .scenes import Picture

GAP, CAPTION_HEIGHT = 6, 26
ILLUSTRATIONS = {
    name: draw for path in sorted(Path(__file__).parent.glob("draw_*.py"))
    for name, draw in importlib.import_module(f".{path.stem}", __package__).ILLUSTRATIONS.items()}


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
    """With a palette of 64 greys, and 64 of the sheet's own colours."""
    pixels = np.asarray(sheet).reshape(-1, 3)
    coloured = np.vstack([pixels[np.ptp(pixels, axis=1) > 12], pixels[:1]])
    colours = Image.fromarray(coloured[np.newaxis]).quantize(64).getpalette()[:3 * 64]
    palette = Image.new("P", (1, 1))
    palette.putpalette([round(i * 255 / 63) for i in range(64) for _ in "rgb"] + colours)
    sheet.quantize(palette=palette, dither=Image.Dither.NONE).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="docs/illustrate", description=__doc__)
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
