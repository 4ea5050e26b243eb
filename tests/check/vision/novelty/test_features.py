# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds clnovelty's features, bank and map against numpy, through launch lines and model files.

The weights are random, unless NOVELTY_WEIGHTS names a real network."""

import hashlib
import json
import os
import shlex
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

import resnet

HEADER = struct.Struct("<8s16i2f")
FLOAT = "half-precision=false"


class Model:
    def __init__(self, path):
        data = Path(path).read_bytes()
        assert hashlib.sha256(data[:-32]).digest() == data[-32:]
        fields = HEADER.unpack_from(data)
        self.across, self.down, rows, gists = *fields[8:10], *fields[13:15]
        self.limit, self.gist_limit = fields[17:]
        floats = np.frombuffer(data[HEADER.size:-32], "<f4")[:-self.across * self.down]
        self.gists = floats[-256 * gists:].reshape(-1, 256).astype(float)
        self.bank = floats[:-256 * gists][-384 * rows:].reshape(-1, 384).astype(float)


def distances(a, b):
    return np.sqrt(((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T).clip(0))


def scenes(count, height, width, channels=3, white=255, seed=0):
    """Blotches that change a little from frame to frame, with grain."""
    random = np.random.default_rng(seed)
    ground = np.random.default_rng(9).uniform(0.2, 0.8, (5, 7, channels))
    frames = [resnet.resize(ground + random.normal(0, 0.03, ground.shape), height, width)
              + random.normal(0, 0.04, (height, width, channels)) for _ in range(count)]
    return (np.clip(frames, 0, 1) * white).astype(np.uint8 if white == 255 else "<u2")


def launch(frames, elements):
    _, height, width, channels = frames.shape
    rows = frames.reshape(len(frames), height, -1).view(np.uint8)
    np.pad(rows, [(0, 0), (0, 0), (0, -rows.shape[2] % 4)]).tofile("in.raw")
    layout = "rgb" if channels == 3 else "gray8" if frames.itemsize == 1 else "gray16-le"
    done = subprocess.run(shlex.split(
        f"gst-launch-1.0 -q filesrc location=in.raw ! rawvideoparse format={layout} width={width} "
        f"height={height} ! {elements} ! clreport location=report ! filesink location=out.raw"),
        capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    lines = Path("report").read_text(encoding="utf-8").splitlines()
    Path("report").unlink()
    return [json.loads(line)["results"][0] for line in lines]


@pytest.fixture(scope="module")
def weights():
    real = os.environ.get("NOVELTY_WEIGHTS")
    return resnet.read(real) if real else resnet.random_tensors()


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, weights):
    monkeypatch.chdir(tmp_path)
    resnet.write("network", weights)


def teach(frames, options):
    results = launch(frames, f"clnovelty network=network save-model=model {options}")
    assert [result["status"] for result in results] == ["learning"] * len(frames)
    return Model("model")


def places_of(weights, pictures, model):
    return np.array([resnet.features(weights, picture, model.down, model.across).reshape(-1, 384)
                     for picture in pictures])


def assert_bank_is(model, places, tolerance):
    """There are so few places that the bank has every one, of all frames but perhaps one."""
    errors = distances(model.bank, places.reshape(-1, 384)) / np.linalg.norm(
        model.bank, axis=1, keepdims=True)
    print("largest relative error", errors.min(1).max())
    assert errors.min(1).max() < tolerance
    assert (errors.min(0) < tolerance).reshape(len(places), -1).all(1).sum() >= len(places) - 1


@pytest.mark.parametrize("options, tolerance", [(FLOAT, 1e-4), ("", 5e-3)])
def test_features_of_a_shrunk_colour_roi(weights, options, tolerance):
    frames = scenes(4, 203, 317)
    model = teach(frames, f"roi=21,6,275,165 size=64 {options}")
    assert (model.across, model.down) == (10, 6)
    assert_bank_is(model, places_of(weights, frames[:, 6:171, 21:296] / 255, model), tolerance)


def test_features_of_enlarged_deep_grey_under_a_mask(weights):
    frames = scenes(4, 45, 19, channels=1, white=4095)
    mask = np.full((45, 19, 1), 255, np.uint8)
    mask[30:, 11:] = 0
    Path("mask.pgm").write_bytes(b"P5 19 45 255\n" + mask.tobytes())
    model = teach(frames, f"bit-depth=12 mask=mask.pgm size=48 {FLOAT}")
    assert_bank_is(model, places_of(weights, np.where(mask, frames / 4095, 0.45), model), 1e-4)


def test_features_with_torchvision_names_in_half_precision():
    tensors = {name: values.astype("<f2")
               for name, values in resnet.random_tensors(2, hub=False).items()}
    resnet.write("network", tensors)
    frames = scenes(4, 32, 32)
    model = teach(frames, f"size=32 {FLOAT}")
    assert_bank_is(model, places_of(tensors, frames / 255, model), 1e-4)


def smoothed(places, bank, model):
    nearest = distances(places, bank).min(1).reshape(model.down, model.across, 1)
    tent = np.outer([1, 2, 3, 2, 1], [1, 2, 3, 2, 1])
    sums, shares = ((resnet.windows(a, 5) * tent).sum((3, 4))
                    for a in (nearest, np.ones_like(nearest)))
    return sums / shares


def expected_map(places, model):
    values = 100 * smoothed(places, model.bank, model) / model.limit
    whole = 100 * distances(places[:, 128:].max(0)[None], model.gists).min() / model.gist_limit
    return values + max(whole - values.max(), 0) * (values / values.max()) ** 16


def test_a_full_bank_is_picked_farthest_first(weights):
    frames = scenes(16, 96, 128)
    model = teach(frames, f"size=112 {FLOAT}")
    places = places_of(weights, frames / 255, model)
    kept = places[distances(places[..., 128:].max(1), model.gists).min(1) < 1e-3].reshape(-1, 384)
    assert len(kept) >= 14 * 192 and len(model.bank) == 2048

    # Picking one by one leaves no place farther from the bank than its rows are from each other.
    apart = np.sort(distances(model.bank[::8], model.bank), 1)[:, 1]
    assert distances(kept, model.bank).min(1).max() < 1.1 * np.quantile(apart, 0.02)


def test_the_limit_comes_from_frames_scored_against_the_others(weights):
    frames = scenes(6, 48, 64)
    model = teach(frames, f"size=48 {FLOAT}")
    places = places_of(weights, frames / 255, model)
    peaks = np.array([smoothed(own, np.delete(places, i, 0).reshape(-1, 384), model).max()
                      for i, own in enumerate(places)])
    median = np.median(peaks)
    deviation = max(1.4826 * np.median(abs(peaks - median)), 0.04 * median)
    assert model.limit == pytest.approx(max(median + 2.4 * deviation, 1.04 * sorted(peaks)[-2]),
                                        rel=1e-3)


def test_the_map_and_the_score(weights):
    model = teach(scenes(8, 96, 128), f"size=56 {FLOAT}")
    probes = scenes(3, 96, 128, seed=1)
    probes[1, 40:56, 70:90] = 250, 10, 10
    probes[2] = 0
    expected = [resnet.resize(expected_map(each, model), 96, 128)[..., 0]
                for each in places_of(weights, probes / 255, model)]
    for options, tolerance in (FLOAT, 1e-3), ("", 1e-2):
        results = launch(probes, f"clnovelty model=model output=map {options}")
        assert [result["score"] for result in results] == pytest.approx(
            [each.max() for each in expected], rel=tolerance)
        assert [result["count"] > 0 for result in results] == [False, True, True]
        maps = np.fromfile("out.raw", np.uint8).reshape(3, 96, 128)
        assert abs(maps - np.minimum(expected, 254.5) - 0.5).max() < 0.5 + 255 * tolerance

    # With no map to paint, it leaves out patches that cannot matter.
    for brief, full in zip(launch(probes, "clnovelty model=model"), results):
        assert (brief["score"], brief["detections"]) == (full["score"], full["detections"])
