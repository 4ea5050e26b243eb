# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clabsdiff on circuit boards and clanomaly on tiles.

FOLDER/pcb holds DeepPCB's pairs: N_temp.jpg, N_test.jpg, and N.txt with a line
"x1 y1 x2 y2 class" for each defect. FOLDER/tile holds magnetic tiles: N.jpg, and the mask N.png.
"""

import argparse
import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image


def inspect(picture, elements):
    """The result and the frame that comes out. GStreamer decodes the picture."""
    with tempfile.NamedTemporaryFile(suffix=".pgm") as out:
        line = subprocess.run(
            ["gst-launch-1.0", "-q", "filesrc", f"location={picture}", "!", "jpegdec", "!",
             *elements, "!", "clreport", "!", "pnmenc", "!", "filesink", f"location={out.name}"],
            check=True, stdout=subprocess.PIPE).stdout
        return json.loads(line)["results"][0], np.array(Image.open(out.name))


def read_boxes(path):
    boxes = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        words = re.findall(r"[^\s,;]+", line)
        if words and (len(words) != 5 or not "".join(words).isdecimal()):
            raise SystemExit(f'{path}, line {number}: "{line}" is not "x1 y1 x2 y2 class".')
        boxes += [[int(word) for word in words[:4]]] if words else []
    return boxes


def count_board(picture, settings):
    """A detection is right if its centre is in a labelled box that no earlier one has taken."""
    name = picture.name.removesuffix("_test.jpg")
    boxes = read_boxes(picture.with_name(f"{name}.txt"))
    labelled = len(boxes)
    result, _ = inspect(picture, ["clabsdiff", f"reference={picture.with_name(f'{name}_temp.jpg')}",
                                  *settings])
    for found in result["detections"]:
        x, y = found["x"] + found["width"] / 2, found["y"] + found["height"] / 2
        for box in boxes:
            if box[0] <= x <= box[2] and box[1] <= y <= box[3]:
                boxes.remove(box)
                break
    return labelled - len(boxes), len(result["detections"]), labelled


def count_tile(picture, settings):
    found = inspect(picture, ["clanomaly", *settings, "output=mask"])[1] > 0
    labelled = np.array(Image.open(picture.with_suffix(".png")).convert("L")) > 127
    return (found & labelled).sum(), found.sum(), labelled.sum()


def score(name, pictures, count, settings, beta_squared):
    with ThreadPoolExecutor(2) as pool:
        counts = list(pool.map(lambda picture: count(picture, settings.split()), pictures))
    right, found, labelled = np.sum(counts, 0)
    measure = (1 + beta_squared) * right / max(beta_squared * labelled + found, 1)
    print(f"{name} {measure:.3f}, precision {right / max(found, 1):.3f}, "
          f"recall {right / max(labelled, 1):.3f}: {len(pictures)} pictures, {settings}")


def main():
    parser = argparse.ArgumentParser(prog="tests/benchmarks/accuracy", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pcb", default="@preset=pcb", help="clabsdiff's settings")
    parser.add_argument("--tile", default="@preset=surface", help="clanomaly's settings")
    options = parser.parse_args()

    boards = sorted(options.folder.glob("pcb/*_test.jpg"))
    tiles = sorted(options.folder.glob("tile/*.jpg"))
    if not boards and not tiles:
        parser.error(f"{options.folder} has neither pcb/*_test.jpg nor tile/*.jpg")
    if boards:
        score("Board F1", boards, count_board, options.pcb, 1)
    if tiles:
        score("Tile F", tiles, count_tile, options.tile, 0.3)


main()
