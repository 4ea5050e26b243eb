# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures cllocate's errors on the middles of photographs, laid on a belt at known poses."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

SIDE, FRAME, NOISE = 256, 448, 3
CASES = {"plain": "", "a fifth covered": "", "scale=0.1": "scale=0.1"}


def covered(random, part):
    """By a square that is black, white or another piece of the part."""
    side = round(np.sqrt(part.size / 5))
    y, x = (random.integers(0, max(length - side, 1)) for length in part.shape)
    part = part.copy()
    square = part[y:y + side, x:x + side]
    square[:] = (0, 255, square[::-1, ::-1].copy())[random.integers(3)]
    return part


def scene(random, part, case):
    """A frame, and the part's cx, cy, angle and scale."""
    centre, middle = FRAME / 2 + random.uniform(-20, 20, 2), (np.array(part.shape[::-1]) - 1) / 2
    angle, scale = random.uniform(-180, 180), random.uniform(0.9, 1.1) if CASES[case] else 1
    warp = cv2.getRotationMatrix2D(tuple(middle), angle, scale)
    warp[:, 2] += centre - middle
    part = covered(random, part) if "covered" in case else part
    frame = cv2.warpAffine(np.float32(part), warp, (FRAME, FRAME), None, cv2.INTER_LANCZOS4,
                           borderValue=90)
    frame = frame * random.uniform(0.6, 1.05) + random.normal(0, NOISE, frame.shape)
    return frame.round().clip(0, 255).astype(np.uint8), (*centre, angle, scale)


def errors(folder, part, case, count):
    """Of the parts that were found: in pixels, in degrees and in per cent of the size."""
    random = np.random.default_rng(1)
    frames, poses = zip(*(scene(random, part, case) for _ in range(count)))
    np.array(frames).tofile(folder / "frames")
    cv2.imwrite(str(folder / "model.png"), part)
    lines = subprocess.run(
        f"gst-launch-1.0 -q filesrc location=frames ! rawvideoparse format=gray8 width={FRAME} "
        f"height={FRAME} ! cllocate model=model.png {CASES[case]} ! clreport location=- ! fakesink"
        .split(), cwd=folder, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    for line, (cx, cy, angle, scale) in zip(lines, poses):
        for found in json.loads(line)["results"][0]["detections"]:
            yield (np.hypot(found["cx"] - cx, found["cy"] - cy),
                   (found["angle"] - angle + 180) % 360 - 180, 100 * (found["scale"] / scale - 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+")
    parser.add_argument("--poses", type=int, default=10, help="for each picture and case")
    options = parser.parse_args()
    parts = []
    for path in options.pictures:
        picture = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        top, left = (max(length - SIDE, 0) // 2 for length in picture.shape)
        parts.append(picture[top:top + SIDE, left:left + SIDE])

    print("| case | within 0.5 pixel | elsewhere | pixels, RMS | degrees, RMS | % of size, RMS |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            found = np.reshape([error for part in parts for error in
                                errors(Path(folder), part, case, options.poses)], (-1, 3))
            right = found[found[:, 0] < 0.5]
            print(f"| {case} | {len(right)} of {len(parts) * options.poses} | "
                  f"{len(found) - len(right)} |",
                  *(f"{rms:.4f} |" for rms in np.sqrt((right ** 2).mean(0))))


main()
