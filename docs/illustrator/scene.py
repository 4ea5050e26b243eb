# SPDX-License-Identifier: LGPL-2.1-or-later
"""The built-in scene: brushed steel strip that runs under a camera, with pits and scratches."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Grey = NDArray[np.uint8]

WIDTH, HEIGHT, RATE, FRAMES = 960, 540, 30, 300
SPEED = 14  # pixels a frame
EDGE = 50  # rows of belt above and below the strip
LENGTH = WIDTH + SPEED * FRAMES
DETECTOR = ("clanomaly radius=20 smooth=1 threshold=16 merge-distance=8 min-area=12 "
            f"roi=0,{EDGE + 24},{WIDTH},{HEIGHT - 2 * EDGE - 48} label=defect")


@dataclass(frozen=True)
class Defect:
    """An ellipse on the strip, with soft edges."""

    x: int
    y: int
    length: float
    width: float
    degrees: float
    contrast: float


DEFECTS = [
    Defect(1230, 190, 7, 6, 0, -75), Defect(1450, 350, 62, 2, 24, 70),
    Defect(1690, 150, 13, 7, -40, -55), Defect(1800, 400, 4, 4, 0, -90),
    Defect(3000, 270, 48, 2, 100, -70), Defect(3190, 130, 5, 5, 0, 75),
    Defect(3420, 380, 9, 6, 60, -70),
]


def grain(random: np.random.Generator, along: int, across: int) -> Floats:
    """Noise of unit deviation, smoothed over so many pixels along and across the strip."""
    noise = random.standard_normal((HEIGHT + across, LENGTH + along))
    sums = noise.cumsum(axis=0).cumsum(axis=1)
    boxes = sums[across:, along:] - sums[:-across, along:]
    boxes -= sums[across:, :-along] - sums[:-across, :-along]
    return boxes / (along * across) ** 0.5


def damage(strip: Floats, defect: Defect) -> None:
    reach = int(defect.length) + 8
    dy, dx = np.mgrid[-reach:reach, -reach:reach]
    sine, cosine = np.sin(np.radians(defect.degrees)), np.cos(np.radians(defect.degrees))
    along = (dx * cosine + dy * sine) / defect.length
    across = (dy * cosine - dx * sine) / defect.width + 1.5 * along ** 2 * (defect.width < 3)
    patch = strip[defect.y - reach:defect.y + reach, defect.x - reach:defect.x + reach]
    patch += defect.contrast * np.exp(-(along ** 2 + across ** 2) ** 2)


class Scene:
    def __init__(self) -> None:
        self.random = np.random.default_rng(1)
        self.strip = 168 + 3.5 * grain(self.random, 120, 1) + 1.5 * grain(self.random, 200, 9)
        for defect in DEFECTS:
            damage(self.strip, defect)
        self.strip[:EDGE] = self.strip[-EDGE:] = 34 + 9 * (np.arange(LENGTH) // 20 % 2)

        y, x = np.ogrid[:HEIGHT, :WIDTH]
        self.light = 1.06 - 0.75 * (x / WIDTH - 0.45) ** 2 - 0.5 * (y / HEIGHT - 0.4) ** 2
        self.sensor_noise = 1.5 * self.random.standard_normal((2 * HEIGHT, WIDTH))

    def frame(self, index: int) -> Grey:
        view = self.strip[:, index * SPEED:index * SPEED + WIDTH]
        noise = self.sensor_noise[index * 37 % HEIGHT:][:HEIGHT]
        grey: Grey = (view * self.light + noise).clip(0, 255).astype(np.uint8)
        return grey
