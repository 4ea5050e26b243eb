# SPDX-License-Identifier: LGPL-2.1-or-later
"""The frames that the benchmark runs on: four of each kind, seeded."""

import numpy as np

COUNT = 4


def surface(random, width, height, spots=12):
    """Unevenly lit and noisy, with dark spots in new places in each frame."""
    shading = 140 + 40 * np.sin(np.arange(width) / 97) * np.cos(np.arange(height) / 71)[:, None]
    frames = shading.astype(np.uint8) + random.integers(0, 8, (COUNT, height, width), np.uint8)
    for frame in frames:
        for i in range(spots):
            x, y = random.integers(4, width - 8), (2 * i + 1) * height // (2 * spots)
            frame[y:y + 3, x:x + 3] -= 90
    return frames


def clean(random, width, height):
    return surface(random, width, height, spots=0)


def noise(random, width, height):
    return random.integers(0, 256, (COUNT, height, width), np.uint8)


def board(random, width, height):
    """Tracks and pads. The last frame is the good board; the others are shifted and have faults."""
    good = np.full((height, width), 40, np.uint8)
    for _ in range(width * height // 4000):
        x, y = random.integers(0, width), random.integers(0, height)
        across, down = random.permutation([random.integers(6, 16), random.integers(16, 160)])
        good[y:y + down, x:x + across] = 200
    shifts = [(3, -7), (-9, 2), (5, 11), (0, 0)]
    frames = np.array([np.roll(good, shift, (0, 1)) for shift in shifts])
    for frame in frames[:-1]:
        for i in range(1, 7):
            fault = frame[i * height // 7:, i * width // 7:][:8, :8]
            fault[:] = 240 - fault
    return frames + random.integers(0, 8, frames.shape, np.uint8)
