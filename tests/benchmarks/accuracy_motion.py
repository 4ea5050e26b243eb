# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clabsdiff's motion preset, beside a fixed reference and OpenCV's MOG2, on the background
of a video under generated light."""

import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

STEADY, FRAMES, STANDING = 50, 400, range(50, 350)
FIXED = "learn-frames=10 sigma=0 threshold=25 min-width=2 merge-distance=16 min-area=40"


def background_of(video):
    capture = cv2.VideoCapture(str(video))
    frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
              for _, frame in (capture.read() for _ in range(800)) if frame is not None]
    if not frames:
        raise SystemExit(f"{video} has no frame that OpenCV can read.")
    return np.median(frames[::10], 0).astype(np.float32)[:, :frames[0].shape[1] // 4 * 4]


def lights(height, width):
    """By name, the gain at each of the frames that follow the steady ones."""
    y, x = np.mgrid[:height, :width].astype(np.float32)

    def shadow(at, radius):
        return 1 - 0.45 * np.exp(-((x - at * width) ** 2 + (y - height / 2) ** 2) / radius ** 2 / 2)

    return {
        "dusk, to 35%": lambda i: 1 - 0.65 * i / FRAMES,
        "a slow shadow": lambda i: shadow(1.8 * i / FRAMES - 0.4, width / 7),
        "a quick shadow": lambda i: shadow(1.6 * (i % 100) / 100 - 0.3, width / 12),
        "suddenly 40%": lambda i: 0.4,
        "a lamp on one side": lambda i: 1 + 0.5 * np.exp(-(x / (width / 3)) ** 2),
    }


def film(background, light, person):
    random = np.random.default_rng(1)
    noise = random.normal(0, 2, (7, *background.shape)).astype(np.float32)
    for i in range(-STEADY, FRAMES):
        scene = background.copy()
        if person and i in STANDING:
            scene[person] = 0.4 * scene[person].mean()
        grain = np.roll(noise[i % 7], random.integers(scene.size))
        yield np.clip(scene * (light(i) if i >= 0 else 1) + grain + 0.5, 0, 255).astype(np.uint8)


def ours(path, shape, settings):
    """For each of the settings and each frame, the boxes."""
    detectors = " ".join(f"clabsdiff {each} output=input !" for each in settings)
    lines = subprocess.run(
        ["gst-launch-1.0", "-q", "filesrc", f"location={path}", f"blocksize={shape[0] * shape[1]}",
         *f"! rawvideoparse format=gray8 width={shape[1]} height={shape[0]} ! {detectors} "
         "clreport ! fakesink".split()], check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return zip(*([[(d["x"], d["y"], d["width"], d["height"]) for d in result["detections"]]
                  for result in json.loads(line)["results"]] for line in lines))


def mog2(frames):
    """With its defaults, less what it calls shadow, and then the preset's limits on size."""
    subtractor = cv2.createBackgroundSubtractorMOG2()
    for frame in frames:
        mask = cv2.morphologyEx((subtractor.apply(frame) == 255).astype(np.uint8), cv2.MORPH_OPEN,
                                np.ones((2, 2), np.uint8))
        regions = cv2.connectedComponentsWithStats(mask)[2][1:] if mask.any() else []
        yield [region[:4] for region in regions if region[4] >= 40]


def count(found, person):
    """The frames with any box or, if there is a person, with one on them that is not huge."""
    if not person:
        return sum(bool(boxes) for boxes in found[STEADY:])
    rows, columns = person
    return sum(any(x < columns.stop and x + w > columns.start and y < rows.stop
                   and y + h > rows.start and w * h < 20000 for x, y, w, h in found[STEADY + i])
               for i in STANDING)


def score_motion(video, settings):
    background = background_of(video)
    height, width = background.shape
    someone = np.s_[height // 2 - 40:height // 2 + 40, width // 2 - 14:width // 2 + 14]
    cases = [(f"false alarms in {FRAMES} frames: {name}", light, None)
             for name, light in lights(height, width).items()]
    cases += [(f"someone found in {len(STANDING)} frames: {name}", light, someone)
              for name, light in list(lights(height, width).items())[:2]]
    print(f"\n| case | {settings} | fixed | MOG2 |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "film.raw"
        for name, light, person in cases:
            frames = np.array(list(film(background, light, person)))
            frames.tofile(path)
            found = [*ours(path, background.shape, [settings, FIXED]), list(mog2(frames))]
            print(f"| {name} |", " | ".join(str(count(each, person)) for each in found), "|",
                  flush=True)
