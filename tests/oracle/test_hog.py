# SPDX-License-Identifier: LGPL-2.1-or-later
"""clhogdetect's windows and scores are OpenCV's."""

import multiprocessing

import cv2
import numpy as np
import pytest

from hogs import (EVERY_LEVEL, EVERY_WINDOW, assert_scores, box_of, descriptor, opencv_scores,
                  random_weights)

GEOMETRIES = {
    "upright": {},
    "wide": dict(window=(96, 40), sigma=2.5),
    "signed": dict(window=(32, 32), signed=True),
    "fine": dict(window=(20, 24), block=(8, 8), block_stride=(4, 4), cell=(4, 4)),
    "three-cells": dict(window=(36, 42), block=(18, 18), block_stride=(6, 12), cell=(6, 6), bins=6),
    "one-cell": dict(window=(30, 20), block=(10, 10), block_stride=(5, 5), cell=(10, 10), bins=18,
                     signed=True),
}


@pytest.mark.parametrize("gamma", [True, False])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_scores(launch, tmp_path, pictures, geometry, gamma):
    hog = descriptor(gamma=gamma, **GEOMETRIES[geometry])
    hog.setSVMDetector(random_weights(hog))
    hog.save(str(tmp_path / "model.yml"))
    for picture in pictures:
        result, = launch(f"clhogdetect model=model.yml {EVERY_WINDOW}", picture).results
        assert_scores(result, opencv_scores(hog, picture))


def scores_of_file(path, picture):
    return opencv_scores(cv2.HOGDescriptor(path), picture)


def test_another_clipping_threshold(launch, tmp_path, pictures):
    hog = descriptor(clip=0.3)
    hog.setSVMDetector(random_weights(hog))
    hog.save(str(tmp_path / "model.yml"))
    # OpenCV 4.6 goes on using the first L2HysThreshold that it met in a process.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        expected = pool.apply(scores_of_file, (str(tmp_path / "model.yml"), pictures[1]))
    result, = launch(f"clhogdetect model=model.yml {EVERY_WINDOW}", pictures[1]).results
    assert_scores(result, expected)


@pytest.fixture
def people(tmp_path):
    hog = descriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    hog.save(str(tmp_path / "people.xml"))
    return hog


def test_people_with_a_stride(launch, pictures, people):
    for picture in pictures:
        result, = launch(f"clhogdetect model=people.xml stride=16x8 {EVERY_WINDOW}",
                         picture).results
        assert_scores(result, opencv_scores(people, picture, (16, 8)))


def test_twelve_bits_score_as_eight(launch, pictures, people):
    deep = np.rint(pictures[1] * (4095 / 255)).astype(np.uint16)
    result, = launch(f"clhogdetect model=people.xml bit-depth=12 {EVERY_WINDOW}", deep).results
    assert_scores(result, opencv_scores(people, pictures[1]))


def test_the_pyramid_is_that_of_detect_multi_scale(launch, pictures, people):
    for picture in pictures:
        height, width = picture.shape
        expected = {}
        for scale in 1.05 ** np.arange(64):
            size = round(width / scale), round(height / scale)
            if size[0] < 64 or size[1] < 128:
                break
            level = cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR_EXACT)
            box = min(round(64 * scale), width), min(round(128 * scale), height)
            for (x, y, _, _), score in opencv_scores(people, level).items():
                expected[(min(round(x * scale), width - box[0]),
                          min(round(y * scale), height - box[1]), *box)] = score
        result, = launch(f"clhogdetect model=people.xml {EVERY_LEVEL}", picture).results
        assert_scores(result, expected)

        # OpenCV cuts a box that rounding pushes over the edge, where we move it back.
        boxes, scores = people.detectMultiScale(picture, hitThreshold=-1e9, groupThreshold=0)
        assert len(boxes) == result["count"]
        assert np.abs(boxes[np.argmax(scores)] - box_of(result["detections"][0])).max() <= 1
