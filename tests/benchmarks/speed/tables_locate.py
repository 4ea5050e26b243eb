# SPDX-License-Identifier: LGPL-2.1-or-later
"""cllocate and clfixture, beside OpenCV's usual recipe for a pose."""

import importlib.util
import itertools

import numpy as np

from .runners import median_time
from .tables import agree

FRAMES = 3


def plate(random, width, height):
    """Shaded, and printed with soft-edged rectangles."""
    part = 130 + 30 * np.sin(np.arange(width) / 41) * np.cos(np.arange(height) / 29)[:, None]
    for _ in range(width * height // 700):
        x, y = random.integers(0, width), random.integers(0, height)
        part[y:y + random.integers(4, 40), x:x + random.integers(4, 40)] = random.integers(30, 230)
    for axis in 0, 1, 0, 1:
        part = (np.roll(part, 1, axis) + 2 * part + np.roll(part, -1, axis)) / 4
    return part.round().astype(np.uint8)


def lay(frame, part, cx, cy, angle):
    height, width = part.shape
    reach = int(np.hypot(width, height) / 2) + 2
    ys, xs = np.mgrid[int(cy) - reach:int(cy) + reach, int(cx) - reach:int(cx) + reach]
    at = (xs - cx + 1j * (ys - cy)) * np.exp(1j * np.radians(angle))
    at += (width - 1 + 1j * (height - 1)) / 2
    on = (at.real >= 0) & (at.real < width - 1) & (at.imag >= 0) & (at.imag < height - 1)
    (fx, x), (fy, y) = np.modf(at.real[on]), np.modf(at.imag[on])
    x, y = x.astype(int), y.astype(int)
    frame[ys[on], xs[on]] = ((part[y, x] * (1 - fx) + part[y, x + 1] * fx) * (1 - fy) +
                             (part[y + 1, x] * (1 - fx) + part[y + 1, x + 1] * fx) * fy)


class Belt:
    """A file of frames with parts side by side, and the first frame's true poses."""

    def __init__(self, folder, size, part_size, count):
        random = np.random.default_rng(1)
        self.width, self.height = size
        self.part = plate(random, *part_size)
        self.path = folder / f"belt-{self.width}-{part_size[0]}.raw"
        self.model = self.path.with_suffix(".pgm")
        self.model.write_bytes(b"P5 %d %d 255\n" % part_size + self.part.tobytes())
        self.frames, poses = [], []
        for _ in range(FRAMES):
            frame = np.zeros(size[::-1], np.float32) + 70 + 15 * np.sin(np.arange(self.width) / 53)
            # findTransformECC takes an arc sine, so it cannot follow a part past a right angle.
            poses.append([((i + 0.5) * self.width / count + random.uniform(-40, 40),
                           self.height * random.uniform(0.3, 0.7), random.uniform(-80, 80))
                          for i in range(count)])
            for pose in poses[-1]:
                lay(frame, self.part, *pose)
            noise = random.integers(0, 8, frame.shape, np.uint8)
            self.frames.append(frame.astype(np.uint8) + noise)
        self.poses = poses[0]
        np.array(self.frames).tofile(self.path)


def opencv(belt, seconds):
    """Median microseconds of ORB, estimateAffinePartial2D and findTransformECC."""
    import cv2
    orb, matcher = cv2.ORB_create(1000 * len(belt.poses)), cv2.BFMatcher(cv2.NORM_HAMMING, True)
    corners, descriptors = cv2.ORB_create(1000).detectAndCompute(belt.part, None)
    middle = (np.array(belt.part.shape[::-1]) - 1) / 2
    reach = int(np.hypot(*middle)) + 16
    enough = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4

    def find(frame):
        seen, seen_descriptors = orb.detectAndCompute(frame, None)
        pairs = np.float32([(corners[match.trainIdx].pt, seen[match.queryIdx].pt)
                            for match in matcher.match(seen_descriptors, descriptors)])
        for _ in belt.poses:
            warp = cv2.estimateAffinePartial2D(pairs[:, 0].copy(), pairs[:, 1].copy())[0]
            centre = warp @ (*middle, 1)
            pairs = pairs[np.hypot(*(pairs[:, 1] - centre).T) > reach]
            left, top = origin = np.maximum(centre.astype(int) - reach, 0)
            warp[:, :2] /= np.hypot(*warp[0, :2])
            warp[:, 2] = centre - origin - warp[:, :2] @ middle
            warp = cv2.findTransformECC(
                belt.part, frame[top:top + 2 * reach, left:left + 2 * reach], np.float32(warp),
                cv2.MOTION_EUCLIDEAN, enough)[1]
            yield *(warp @ (*middle, 1) + origin), np.degrees(np.arctan2(warp[0, 1], warp[0, 0]))

    agree("OpenCV's poses", sorted(find(belt.frames[0])), belt.poses, 0.1)
    stream = itertools.cycle(belt.frames)
    return median_time(lambda: list(find(next(stream))), seconds, min_calls=FRAMES)


def locate(bench):
    """cllocate at all angles, from a frame in host memory to the poses"""
    yield "parts", "ours", "with clfixture and clabsdiff", "bytes a pixel", "OpenCV CPU", "× OpenCV"
    for size, part_size, count, peer in [((1920, 1080), (256, 256), 1, True),
                                         ((4024, 3036), (256, 256), 1, False),
                                         ((4024, 3036), (762, 521), 3, True),
                                         ((1920, 1080), (54, 54), 12, False)]:
        belt = Belt(bench.folder, size, part_size, count)
        elements = f"cllocate model={belt.model} max-detections={count}"
        found = bench.our_output(elements, belt)[1]["detections"]
        agree("the poses", sorted((d["cx"], d["cy"], d["angle"]) for d in found), belt.poses, 0.2)
        ours = bench.ours(elements, belt)
        chain = count == 1 and bench.ours(
            f"{elements} ! clfixture ! clabsdiff reference={belt.model} threshold=30 min-area=12 "
            "output=input", belt)["median"]
        theirs = peer and importlib.util.find_spec("cv2") and opencv(belt, bench.seconds)
        yield ("{} of {}×{} in {}×{}".format(count, *part_size, *size), ours["median"],
               chain or None, ours["bytes"] / (size[0] * size[1]), theirs or None,
               theirs / ours["median"] if theirs else None)


TABLES = {"locate": locate}
