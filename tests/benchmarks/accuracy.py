# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clabsdiff on circuit boards and on a street, and clanomaly on tiles.

FOLDER/pcb and FOLDER/pcb-* hold DeepPCB's pairs: N_temp.jpg, N_test.jpg, and N.txt with a line
"x1 y1 x2 y2 class" for each defect. The first five digits of N name the board. FOLDER/tile holds
magnetic tiles: N.jpg, and the mask N.png.
"""

import argparse
import importlib
import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image


def inspect(picture, elements):
    """The results and the frame that comes out. GStreamer decodes the picture."""
    with tempfile.NamedTemporaryFile(suffix=".pgm") as out:
        line = subprocess.run(
            ["gst-launch-1.0", "-q", "filesrc", f"location={picture}", "!", "jpegdec", "!",
             *elements, "!", "clreport", "!", "videoconvert", "!", "pnmenc", "!", "filesink",
             f"location={out.name}"],
            check=True, stdout=subprocess.PIPE).stdout
        return json.loads(line)["results"], np.array(Image.open(out.name))


def read_boxes(path):
    boxes = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        words = re.findall(r"[^\s,;]+", line)
        if words and (len(words) != 5 or not "".join(words).isdecimal()):
            raise SystemExit(f'{path}, line {number}: "{line}" is not "x1 y1 x2 y2 class".')
        boxes += [[int(word) for word in words[:4]]] if words else []
    return boxes


def count_right(detections, boxes):
    """A detection is right if its centre is in a labelled box that no earlier one has taken."""
    left = list(boxes)
    for found in detections:
        x, y = found["x"] + found["width"] / 2, found["y"] + found["height"] / 2
        for box in left:
            if box[0] <= x <= box[2] and box[1] <= y <= box[3]:
                left.remove(box)
                break
    return len(boxes) - len(left), len(detections), len(boxes)


def count_board(picture, candidates):
    """Right, found and labelled, for each candidate's settings."""
    name = picture.name.removesuffix("_test.jpg")
    boxes = read_boxes(picture.with_name(f"{name}.txt"))
    reference = f"reference={picture.with_name(f'{name}_temp.jpg')}"
    results, _ = inspect(picture, [
        word for settings in candidates
        for word in ["clabsdiff", reference, *settings.split(), "output=input", "!"]][:-1])
    return [count_right(result["detections"], boxes) for result in results]


def count_tile(picture, settings):
    found = inspect(picture, ["clanomaly", *settings.split(), "output=mask"])[1] > 0
    labelled = np.array(Image.open(picture.with_suffix(".png")).convert("L")) > 127
    return (found & labelled).sum(), found.sum(), labelled.sum()


def count_all(count, pictures, settings):
    with ThreadPoolExecutor(2) as pool:
        return np.array(list(pool.map(lambda picture: count(picture, settings), pictures)))


def measure(counts, beta_squared=1):
    right, found, labelled = counts.sum(0)
    return (1 + beta_squared) * right / max(beta_squared * labelled + found, 1)


def show(name, counts, settings, beta_squared=1):
    right, found, labelled = counts.sum(0)
    print(f"{name} {measure(counts, beta_squared):.3f}, precision {right / max(found, 1):.3f}, "
          f"recall {right / max(labelled, 1):.3f}: {len(counts)} pictures, {settings}")


def score_boards(pictures, candidates):
    counts = count_all(count_board, pictures, candidates).swapaxes(0, 1)
    for each, settings in zip(counts, candidates):
        show("Board F1", each, settings)
    if len(candidates) > 1:
        boards = np.array([picture.name[:5] for picture in pictures])
        unseen = [max(counts, key=lambda each: measure(each[boards != board]))[boards == board]
                  for board in set(boards)]
        show("Board F1", np.concatenate(unseen), "each board by the best settings for the others")


def main():
    parser = argparse.ArgumentParser(prog="tests/benchmarks/accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--pcb", action="append", help="clabsdiff's settings. Given several, it "
                        "also chooses among them with one board left out at a time")
    parser.add_argument("--tile", default="@preset=surface", help="clanomaly's settings")
    parser.add_argument("--video", type=Path,
                        help="from a fixed camera, such as OpenCV's vtest.avi. Needs cv2")
    parser.add_argument("--motion", default="@preset=motion", help="clabsdiff's settings for it")
    options = parser.parse_args()

    boards = sorted(options.folder.glob("pcb*/*_test.jpg")) if options.folder else []
    tiles = sorted(options.folder.glob("tile/*.jpg")) if options.folder else []
    if not boards and not tiles and (options.folder or not options.video):
        parser.error("give a folder with pcb/*_test.jpg or tile/*.jpg, or a video")
    if boards:
        score_boards(boards, options.pcb or ["@preset=pcb"])
    if tiles:
        show("Tile F", count_all(count_tile, tiles, options.tile), options.tile, 0.3)
    if options.video:
        importlib.import_module("accuracy_motion").score_motion(options.video, options.motion)


main()
