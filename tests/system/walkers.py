# SPDX-License-Identifier: LGPL-2.1-or-later
"""A drawn street, in which OpenCV's people detector finds two walkers."""

import cv2
import numpy as np

WALKERS = [(90, 130, 105), (290, 150, 190)]  # the centre's x and y, and the height
LIMBS = [((0, -.43), (0, -.42), .13), ((0, -.25), (0, 0), .21),
         ((-.1, -.3), (-.14, .03), .06), ((.1, -.3), (.14, .03), .06),
         ((-.05, 0), (-.09, .46), .09), ((.05, 0), (.08, .46), .09)]


def street():
    picture = np.full((300, 400), 170.0)
    for x, y, height in WALKERS:
        for *ends, width in LIMBS:
            start, end = np.rint(np.multiply(ends, height) + (x, y)).astype(int)
            cv2.line(picture, start, end, 50, round(width * height))
    noise = np.random.default_rng(1).normal(0, 1, picture.shape)
    return (cv2.GaussianBlur(picture, None, 1) + noise).astype(np.uint8)
