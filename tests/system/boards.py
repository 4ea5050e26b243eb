# SPDX-License-Identifier: LGPL-2.1-or-later
"""Chessboards and other flat scenes, as OpenCV's model of a known camera sees them."""

import functools

import cv2
import numpy as np

WIDTH, HEIGHT = 640, 480
MATRIX = np.array([[700, 0, 326.5], [0, 700, 233.2], [0, 0, 1]])
LENS = np.array([-0.22, 0.07, 0, 0, 0])
PLANE = (0.2, -0.15, 0.06), (0, 0, 350)  # a pixel is about half a millimetre


@functools.cache
def rays():
    pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(float)
    flat = cv2.undistortPointsIter(pixels.reshape(-1, 1, 2), MATRIX, LENS, None, None,
                                   (cv2.TERM_CRITERIA_COUNT, 12, 0))
    return cv2.resize(flat.reshape(HEIGHT, WIDTH, 2), None, fx=2, fy=2)


@functools.cache
def photograph(pattern, pose=PLANE, blur=0.8):
    """`pattern` says how many millimetres a point of the plane lies inside the white."""
    rotation = cv2.Rodrigues(np.array(pose[0], float))[0]
    to_plane = np.linalg.inv(np.column_stack([rotation[:, :2], pose[1]]))
    x, y = cv2.perspectiveTransform(rays(), to_plane).transpose(2, 0, 1)
    fine = 120 + 80 * np.clip(pattern(x, y) / 0.2, -1, 1)
    picture = cv2.GaussianBlur(cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA),
                               None, blur)
    return np.random.default_rng(1).normal(picture, 1.5).round().astype(np.uint8)


@functools.cache
def chessboard(square=20, reach=(7, 5)):
    """It has `reach` squares from its middle to the right, and downwards."""
    def pattern(x, y):
        u, v = (np.abs((a + (half - 0.5) * square) % (2 * square) - square) - square / 2
                for a, half in zip((x, y), (reach[0] % 1, reach[1] % 1)))
        margin = np.maximum(np.abs(x) - reach[0] * square, np.abs(y) - reach[1] * square)
        return np.maximum(np.sign(u * v) * np.minimum(np.abs(u), np.abs(v)), margin)
    return pattern
