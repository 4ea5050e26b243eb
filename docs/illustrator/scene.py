# SPDX-License-Identifier: LGPL-2.1-or-later
"""A strip of brushed steel on a belt, with pits and a scratch."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

WIDTH, HEIGHT = 960, 540
EDGE = 50  # rows of belt above and below the strip
# Ellipses with soft edges: x, y, length, width, degrees and contrast.
DEFECTS = [(292, 190, 7, 6, 0, -75), (512, 350, 62, 2, 24, 70), (752, 150, 13, 7, -40, -55),
           (862, 400, 4, 4, 0, -90)]


def grain(random: np.random.Generator, along: int, across: int) -> Floats:
    """Noise of unit deviation, smoothed over so many pixels along and across the strip."""
    noise = random.standard_normal((HEIGHT + across, WIDTH + along))
    sums = noise.cumsum(axis=0).cumsum(axis=1)
    boxes = sums[across:, along:] - sums[:-across, along:]
    boxes -= sums[across:, :-along] - sums[:-across, :-along]
    return boxes / (along * across) ** 0.5


def strip() -> NDArray[np.uint8]:
    random = np.random.default_rng(1)
    steel = 168 + 3.5 * grain(random, 120, 1) + 1.5 * grain(random, 200, 9)
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    for left, top, length, width, degrees, contrast in DEFECTS:
        sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
        along = ((x - left) * cosine + (y - top) * sine) / length
        across = ((y - top) * cosine - (x - left) * sine) / width + 1.5 * along ** 2 * (width < 3)
        steel += contrast * np.exp(-(along ** 2 + across ** 2) ** 2)
    steel[:EDGE] = steel[-EDGE:] = 34 + 9 * (x // 20 % 2)
    light = 1.06 - 0.75 * (x / WIDTH - 0.45) ** 2 - 0.5 * (y / HEIGHT - 0.4) ** 2
    return (steel * light + random.normal(0, 1.5, steel.shape)).clip(0, 255).astype(np.uint8)
