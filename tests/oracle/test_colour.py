# SPDX-License-Identifier: LGPL-2.1-or-later
"""Colour conversions beside OpenCV's."""

import cv2
import numpy as np
import pytest

WIDTH, HEIGHT = 76, 38


def channels(launch, frame, caps, names):
    """Each is the map of a threshold that accepts nothing but 0."""
    frame.tofile("in.raw")
    branches = " ".join(f"t. ! queue ! clthreshold channel={name} high=0 output=map detect=false "
                        f"! filesink location={name}" for name in names)
    assert launch.play(f"filesrc location=in.raw blocksize={frame.size} ! {caps},width={WIDTH},"
                       f"height={HEIGHT},framerate=0/1 ! tee name=t {branches}") is None
    return np.dstack([np.fromfile(name, np.uint8).reshape(HEIGHT, WIDTH)
                      for name in names]).astype(int)


def noise(*shape, low=0, high=255):
    return np.random.default_rng(1).integers(low, high + 1, shape, np.uint8)


# OpenCV names a mosaic by its second row's second and third pixels.
@pytest.mark.parametrize("order, code", [
    ("rggb", cv2.COLOR_BayerBG2RGB), ("grbg", cv2.COLOR_BayerGB2RGB),
    ("gbrg", cv2.COLOR_BayerGR2RGB), ("bggr", cv2.COLOR_BayerRG2RGB)])
def test_a_mosaic_is_interpolated_alike_inside_the_border(launch, order, code):
    mosaic = noise(HEIGHT, WIDTH)
    ours = channels(launch, mosaic, f"video/x-bayer,format={order}", ["red", "green", "blue"])
    assert (ours == cv2.cvtColor(mosaic, code))[1:-1, 1:-1].all()


def test_the_luma_of_bgr_differs_only_by_rounding(launch):
    frame = noise(HEIGHT, WIDTH, 3)
    ours = channels(launch, frame, "video/x-raw,format=BGR", ["luma"])[..., 0]
    difference = np.abs(ours - cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
    assert difference.max() <= 1 and difference.mean() < 0.01


def test_the_colours_of_nv12_differ_only_by_rounding(launch):
    frame = noise(HEIGHT * 3 // 2, WIDTH, low=16, high=235)
    ours = channels(launch, frame, "video/x-raw,format=NV12,colorimetry=bt601",
                    ["red", "green", "blue"])
    assert np.abs(ours - cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12)).max() <= 1
