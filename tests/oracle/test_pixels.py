# SPDX-License-Identifier: LGPL-2.1-or-later
"""clsobel, the region detectors and clminmax against OpenCV."""

import cv2
import numpy as np
import pytest


@pytest.fixture(params=[np.uint8, np.uint16])
def frames(request, pictures):
    """Those of the first picture's size, and noise."""
    same = [picture for picture in pictures if picture.shape == pictures[0].shape]
    white = np.iinfo(request.param).max
    noise = np.random.default_rng(1).integers(0, white + 1, same[0].shape)
    return np.array([*(p.astype(int) * (white // 255) for p in same), noise], request.param)


def gradients(frame, size, border=cv2.BORDER_REPLICATE):
    return [cv2.Sobel(frame, cv2.CV_64F, *order, ksize=size, borderType=border)
            for order in ((1, 0), (0, 1))]


@pytest.mark.parametrize("size, divisor", [(3, 2), (5, 24), (7, 320)])
def test_sobel(launch, frames, size, divisor):
    white = np.iinfo(frames.dtype).max
    for frame, out in zip(frames, launch(f"clsobel size={size}", frames).frames):
        x, y = gradients(frame, size)
        assert (out == np.rint(np.sqrt(x * x + y * y) / divisor).clip(0, white)).all()
    line = f"clsobel size={size} output=signed-y border=constant"
    for frame, out in zip(frames, launch(line, frames).frames):
        _, y = gradients(frame, size, cv2.BORDER_CONSTANT)
        assert (out == (y + 32768).clip(0, 65535)).all()


def assert_same_regions(result, mask, values):
    count, labels, stats, centres = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    peaks = np.zeros(count, int)
    np.maximum.at(peaks, labels, values)
    expected = sorted(np.column_stack([stats, peaks, centres])[1:].tolist())
    fields = "x", "y", "width", "height", "area", "score", "cx", "cy"
    found = sorted([detection[name] for name in fields] for detection in result["detections"])
    assert count > 1 and result["count"] == count - 1
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_threshold_opening_and_components(launch, frames):
    high = np.iinfo(frames.dtype).max * 4 // 9
    for side in 1, 3:
        output = launch(f"clthreshold high={high} min-width={side} max-detections=99999", frames)
        for frame, out, result in zip(frames, output.frames, output.results):
            mask = cv2.morphologyEx((frame > high).astype(np.uint8), cv2.MORPH_OPEN,
                                    np.ones((side, side)), borderValue=0)
            assert ((out > 0) == mask).all()
            assert_same_regions(result, mask, frame.astype(int) - high)


def test_anomaly(launch, frames):
    for radius in 1, 9:
        n = (2 * radius + 1) ** 2 - 1
        output = launch(f"clanomaly radius={radius} output=map max-detections=99999", frames)
        for frame, out, result in zip(frames, output.frames, output.results):
            box = cv2.boxFilter(frame, cv2.CV_64F, (2 * radius + 1,) * 2, normalize=False,
                                borderType=cv2.BORDER_REPLICATE)
            assert (out == np.ceil(abs((n + 1.0) * frame - box) / n)).all()
            assert_same_regions(result, out > 20, out)


def test_difference_and_edge_tolerance(launch, frames):
    for before, frame, out in zip(frames, frames[1:], launch("clabsdiff", frames).frames[1:]):
        assert (out == cv2.absdiff(frame, before)).all()

    cv2.imwrite("good.png", frames[0])
    low, high = (widen(frames[0], np.ones((5, 5))) for widen in (cv2.erode, cv2.dilate))
    output = launch("clabsdiff reference=good.png edge-tolerance=2", frames)
    for frame, out in zip(frames, output.frames):
        assert (out == cv2.max(cv2.subtract(low, frame), cv2.subtract(frame, high))).all()


def test_alignment_finds_the_peak_of_match_template(launch, pictures):
    good, other = pictures[:2]
    cv2.imwrite("good.png", good)
    frames = [np.roll(other, shift, (0, 1)) // 2 + 40 for shift in [(0, 0), (9, -4), (-12, 12)]]
    results = launch("clabsdiff reference=good.png align=12", frames).results
    for frame, result in zip(frames, results):
        scores = cv2.matchTemplate(good, frame[12:-12, 12:-12], cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores)[3]
        assert (result["shift_x"], result["shift_y"]) == (12 - x, 12 - y)


def test_minmax(launch, frames):
    for frame, result in zip(frames, launch("clminmax", frames).results):
        assert cv2.minMaxLoc(frame) == (result["min"], result["max"],
                                        tuple(result["min_locations"][0]),
                                        tuple(result["max_locations"][0]))
        np.testing.assert_allclose([result["mean"], result["stddev"]],
                                   np.ravel(cv2.meanStdDev(frame)), rtol=1e-9)
