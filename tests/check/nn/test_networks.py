# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds the networks' features, and the search, against numpy.

The weights are random, unless NN_WEIGHTS names a real network. NN_DESCRIBE names the program."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dinov2
import networks

MIRROR_X, MIRROR_Y, TRANSPOSE = 1, 2, 4


def grey_picture(height, width):
    random = np.random.default_rng(1)
    blotches = 255 * networks.resize(random.random((9, 14, 1)), height, width)
    return (blotches + random.normal(0, 12, blotches.shape)).clip(0, 255).astype(np.uint8)


PICTURE = grey_picture(83, 120)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def describe(down, across, bank, math, *turns, picture=PICTURE):
    picture.tofile("picture")
    bank.astype("<f4").tofile("bank")
    words = "network", "picture", picture.shape[1], across, down, "bank", math, *turns
    return subprocess.run([os.environ["NN_DESCRIBE"], *map(str, words)], capture_output=True,
                          timeout=500)


def turned(picture, turn):
    picture = picture.swapaxes(0, 1) if turn & TRANSPOSE else picture
    return picture[::-1 if turn & MIRROR_Y else 1, ::-1 if turn & MIRROR_X else 1] / 255


def assert_agrees(tensors, down, across, *turns, picture=PICTURE):
    networks.write("network", tensors)
    expected = np.concatenate([networks.features(tensors, turned(picture, turn), down, across)
                               for turn in turns]).reshape(-1, 384)
    length = np.linalg.norm(expected, axis=1)
    random = np.random.default_rng(3)
    bank = random.choice(expected, 1152) + random.normal(0, length.mean() / 60, (1152, 384))
    nearest = np.sqrt(length**2 + ((bank**2).sum(1) - 2 * expected @ bank.T).min(1))

    for math in "fastest", "floats":
        done = describe(down, across, bank, math, *turns, picture=picture)
        assert done.returncode == 0 and not done.stderr, done.stderr
        halves = len(done.stdout) < 4 * expected.size
        features = np.frombuffer(done.stdout, "<f2" if halves else "<f4", expected.size)
        distances = np.sqrt(np.frombuffer(done.stdout[features.nbytes:], "<f4"))
        error = np.linalg.norm(features.reshape(-1, 384) - expected, axis=1) / length
        print("halves" if halves else "floats", "largest relative error", error.max())
        assert error.max() < (1e-2 if halves else 1e-4)
        assert distances == pytest.approx(nearest, rel=5e-3 if halves else 1e-4)
        if not halves:
            break


def test_resnet_in_a_batch_of_turned_pictures():
    assert_agrees(networks.RANDOM["resnet"](), 4, 6, 0, MIRROR_X, MIRROR_Y, TRANSPOSE | MIRROR_X)


def test_resnet_on_rows_that_are_scaled_in_several_parts():
    assert_agrees(networks.RANDOM["resnet"](), 2, 10, 0, picture=grey_picture(5, 8000))


def test_dinov2_with_registers_and_more_than_one_chunk_of_keys():
    assert_agrees(dinov2.random_tensors(), 7, 10, MIRROR_Y)


def test_dinov2_without_registers_in_a_batch_and_wider_than_it_was_trained():
    assert_agrees(dinov2.random_tensors(2, registers=False), 1, 39, 0, TRANSPOSE)


@pytest.mark.skipif("NN_WEIGHTS" not in os.environ, reason="needs pretrained weights")
def test_real_weights():
    assert_agrees(networks.read(os.environ["NN_WEIGHTS"]), 8, 12, 0)


def test_foreign_and_damaged_networks_are_refused():
    def assert_refused(tensors, cause, keep=None):
        networks.write("network", tensors)
        if keep:
            Path("network").write_bytes(Path("network").read_bytes()[:keep])
        done = describe(1, 1, np.zeros((128, 384)), "floats", 0)
        message = done.stderr.decode()
        assert done.returncode == 1 and cause in message, message
        assert message.startswith('Network "network" ') and "dinov2-with-registers-small" in message

    good = dinov2.random_tensors()
    first = {name: values for name, values in good.items() if "layer." not in name or ".0." in name}
    assert_refused(first, 'no tensor "encoder.layer.1.norm1.weight"')
    assert_refused(first, "cut short", keep=1 << 20)
    assert_refused({name: values for name, values in first.items() if "layer_scale" not in name},
                   "no network that is known")
    assert_refused(first | {f"{dinov2.EMBEDDING}.weight": np.zeros((768, 3, 14, 14), "<f4")},
                   "[768x3x14x14], not [384x3x14x14]")
    assert_refused(first | {"encoder.layer.0.mlp.fc2.bias": np.full(384, np.nan, "<f4")},
                   "not finite")
    assert_refused(good | {"encoder.layer.8.norm2.weight": np.full(384, 1e9, "<f4")}, "a weight of")
