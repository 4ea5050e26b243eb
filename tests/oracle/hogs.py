# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the HOG suites share."""

import cv2
import numpy as np

EVERY_LEVEL = "grouping=none threshold=-1e9 max-detections=1000000"
EVERY_WINDOW = f"max-levels=1 {EVERY_LEVEL}"
TOLERANCE = 0.02


def descriptor(window=(64, 128), block=(16, 16), block_stride=(8, 8), cell=(8, 8), bins=9,
               gamma=True, signed=False, sigma=-1, clip=0.2):
    return cv2.HOGDescriptor(window, block, block_stride, cell, bins, 1, sigma, 0, clip, gamma, 64,
                             signed)


def random_weights(hog, seed=0):
    """With a bias, and as long as the people detector's, so that errors weigh as they do there."""
    weights = np.random.default_rng(seed).normal(size=hog.getDescriptorSize() + 1)
    return (weights * 4.5 / np.linalg.norm(weights)).astype(np.float32)


def opencv_scores(hog, picture, stride=None):
    corners, scores = hog.detect(picture, hitThreshold=-1e9, winStride=stride or hog.blockStride)
    return {(x, y, *hog.winSize): score for (x, y), score in zip(corners, np.ravel(scores))}


def box_of(detection):
    return tuple(detection[key] for key in ("x", "y", "width", "height"))


def assert_scores(result, expected):
    found = {box_of(detection): detection["score"] for detection in result["detections"]}
    assert found.keys() == expected.keys()
    assert len(expected) == result["count"] > 0
    worst = max(abs(found[box] - expected[box]) for box in expected)
    print(f"{len(found)} windows, off by at most {worst:.5f}")
    assert worst <= TOLERANCE


def iou(a, b):
    shared = np.prod([max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0)
                      for i in (0, 1)])
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)
