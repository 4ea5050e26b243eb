# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds clnovelty's features, bank and map against numpy, through launch lines and model files.

The weights are random, unless NOVELTY_WEIGHTS names a real network."""

import hashlib
import os
import struct
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import resnet
from player import play

sys.path.append(str(Path(__file__).parents[2] / "nn"))
networks = import_module("networks")
HEADER = struct.Struct("<8s18i" + 2 * "32s4i" + "16f")
FLOAT = "half-precision=false"


class Model:
    """A file of format 2. It has the fields of its first network too."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        assert hashlib.sha256(data[:-32]).digest() == data[-32:]
        fields = HEADER.unpack_from(data)
        self.geometry, (count, known) = fields[2:13], fields[14:16]
        self.margin, self.global_margin = fields[-2:]
        floats = np.frombuffer(data[HEADER.size:-32], "<f4")[:-fields[8] * fields[9]]
        self.networks = []
        for i in reversed(range(count)):
            name, across, down, rows = fields[19 + 5 * i:23 + 5 * i]
            deep, norm = 256 if name.startswith(b"resnet") else 384, fields[29 + 7 * i:36 + 7 * i]
            floats, bank, descriptors = np.split(floats, np.cumsum([0, 384 * rows])
                                                 - 384 * rows - 2 * deep * known)
            self.networks.insert(0, SimpleNamespace(
                across=across, down=down, deep=deep, bank=bank.reshape(-1, 384).astype(float),
                descriptors=descriptors.reshape(-1, 2, deep).astype(float), floats=floats,
                centres=np.array(norm[:3]), spreads=np.array(norm[3:6]), weight=norm[6]))
            # The first network is a ResNet-18, whose size the file does not state.
            floats = floats[:resnet_floats() + 384 * fields[22] + 512 * known] if i else floats
        vars(self).update(vars(self.networks[0]))


def resnet_floats():
    """Filters with their biases. A row of the first has 32 weights, and not 21."""
    stages = [(64, 64), (64, 128), (128, 256)]
    return 64 * (7 * 32 + 1) + sum(out * (9 * inputs + 27 * out + inputs * (inputs < out) + 4)
                                   for inputs, out in stages)


def distances(a, b):
    return np.sqrt(((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T).clip(0))


def scenes(count, height, width, channels=3, white=255, seed=0):
    """Blotches that change a little from frame to frame, with grain."""
    random = np.random.default_rng(seed)
    ground = np.random.default_rng(9).uniform(0.2, 0.8, (5, 7, channels))
    frames = [resnet.resize(ground + random.normal(0, 0.03, ground.shape), height, width)
              + random.normal(0, 0.04, (height, width, channels)) for _ in range(count)]
    return (np.clip(frames, 0, 1) * white).astype(np.uint8 if white == 255 else "<u2")


def launch(frames, element):
    return [line["results"][0] for line in play(frames, element)]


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


def patches_of(weights, pictures, model):
    return np.array([networks.features(weights, picture, model.down, model.across).reshape(-1, 384)
                     for picture in pictures])


def assert_bank_is(model, patches, tolerance):
    """There are so few patches that the bank has every one, of all frames but perhaps one."""
    errors = distances(model.bank, patches.reshape(-1, 384)) / np.linalg.norm(
        model.bank, axis=1, keepdims=True)
    print("largest relative error", errors.min(1).max())
    assert errors.min(1).max() < tolerance
    assert (errors.min(0) < tolerance).reshape(len(patches), -1).all(1).sum() >= len(patches) - 1


@pytest.mark.parametrize("options, tolerance", [(FLOAT, 1e-4), ("", 5e-3)])
def test_features_of_a_shrunk_colour_roi(weights, options, tolerance):
    frames = scenes(4, 203, 317)
    model = teach(frames, f"roi=21,6,275,165 size=64 {options}")
    assert (model.across, model.down) == (10, 6)
    assert_bank_is(model, patches_of(weights, frames[:, 6:171, 21:296] / 255, model), tolerance)


def test_features_of_enlarged_deep_grey_under_a_mask(weights):
    frames = scenes(4, 45, 19, channels=1, white=4095)
    mask = np.full((45, 19, 1), 255, np.uint8)
    mask[30:, 11:] = 0
    Path("mask.pgm").write_bytes(b"P5 19 45 255\n" + mask.tobytes())
    model = teach(frames, f"bit-depth=12 mask=mask.pgm size=48 {FLOAT}")
    assert_bank_is(model, patches_of(weights, np.where(mask, frames / 4095, 0.45), model), 1e-4)


def test_features_with_torchvision_names_in_half_precision():
    tensors = {name: values.astype("<f2")
               for name, values in resnet.random_tensors(2, hub=False).items()}
    resnet.write("network", tensors)
    frames = scenes(4, 32, 32)
    model = teach(frames, f"size=32 {FLOAT}")
    assert_bank_is(model, patches_of(tensors, frames / 255, model), 1e-4)


def pooled(patches, deep):
    return np.stack([patches[..., -deep:].max(-2), patches[..., -deep:].mean(-2)], -2)


def measure(patches, bank, descriptors):
    """The patches' distances, and the logarithms of the frame's three."""
    nearest = distances(patches, bank).min(1)
    top = np.sort(nearest)[-max(round(0.003 * len(nearest)), 1):].mean()
    wholes = np.linalg.norm(descriptors - pooled(patches, descriptors.shape[2]), axis=2).min(0)
    return nearest, np.log([top, *wholes])


def test_a_full_bank_is_picked_farthest_first(weights):
    frames = scenes(11, 96, 128)
    model = teach(frames, f"size=136 {FLOAT}")
    patches = patches_of(weights, frames / 255, model)
    taught = distances(patches[..., 128:].max(1), model.descriptors[:, 0]).min(1) < 1e-2
    kept = patches[taught].reshape(-1, 384)
    assert taught.sum() >= 9 and len(model.bank) == 2048 < len(kept)

    # Picking one by one leaves no patch farther from the bank than its rows are from each other.
    apart = np.sort(distances(model.bank[::8], model.bank), 1)[:, 1]
    assert distances(kept, model.bank).min(1).max() < 1.1 * np.quantile(apart, 0.02)


def test_the_limits_come_from_frames_scored_against_the_others(weights):
    frames = scenes(6, 48, 64)
    model = teach(frames, f"size=48 {FLOAT}")
    patches = patches_of(weights, frames / 255, model)
    logs = np.array([measure(own, others.reshape(-1, 384), pooled(others, 256))[1]
                     for i, own in enumerate(patches) for others in [np.delete(patches, i, 0)]])
    median = np.median(logs, 0)
    second = np.sort(logs, 0)[-2]
    reach = np.maximum(3 * 1.4826 * np.median(abs(logs - median), 0), second - median)
    logs = logs.clip(median - reach, median + reach)
    most = 1.3 * (logs.max(0) - logs.mean(0)) / (np.sqrt(2 * np.log(6)) - 0.55)
    assert model.centres == pytest.approx(logs.mean(0), abs=2e-3)
    spreads = logs.std(0).clip(0, most).clip((second - logs.mean(0)) / 1.6)
    assert model.spreads == pytest.approx(spreads.clip([0.04, 0.08, 0.08]), 2e-2)
    assert (model.margin, model.global_margin) == pytest.approx((1.4 * 1.85, 1.4 * 3.6))


def expected_map(picture, tensors, model):
    """In the frame's pixels. Both networks have the same grid."""
    joined, wholes, maps = -model.margin, [], []
    for weights, network in zip(tensors, model.networks):
        nearest, logs = measure(patches_of(weights, [picture], network)[0], network.bank,
                                network.descriptors)
        deviations = (logs - network.centres) / network.spreads
        joined += network.weight * deviations[0]
        wholes.extend(deviations[1:] - model.global_margin)
        maps.append((np.log(nearest) - network.centres[0]) / network.spreads[0])
    cells = np.max(maps, 0).reshape(model.down, model.across, 1)
    most = max(joined, *wholes)
    stretch = max((most + model.margin) / max(cells.max(), 1), 1)
    excess = 0.08 * (most + stretch * (cells - cells.max()))
    cells = 100 * np.where(excess > 0, 1 + excess, np.exp(excess))
    values = resnet.resize(cells, *picture.shape[:2])[..., 0]
    y, x, _ = np.unravel_index(cells.argmax(), cells.shape)
    rows, columns = len(values) // model.down, len(values[0]) // model.across
    values[y * rows:(y + 1) * rows, x * columns:(x + 1) * columns] = cells.max()
    return values


def probes():
    """A good frame, a stained one and a black one."""
    frames = scenes(3, 96, 128, seed=1)
    frames[1, 40:56, 70:90] = 250, 10, 10
    frames[2] = 0
    return frames


def assert_maps_are(expected):
    for options, tolerance in (FLOAT, 2e-3), ("", 2e-2):
        results = launch(probes(), f"clnovelty model=model output=map {options}")
        assert [result["score"] for result in results] == pytest.approx(
            [each.max() for each in expected], rel=tolerance)
        assert [result["count"] > 0 for result in results] == [False, True, True]
        maps = np.fromfile("out.raw", np.uint8).reshape(3, 96, 128)
        errors = abs(maps - np.minimum(expected, 254.5) - 0.5)
        # In halves, another of two nearly equal cells can be the highest.
        assert np.quantile(errors, 1 if options else 0.98) < 0.5 + 255 * tolerance

    # With no map to paint, it leaves out pixels that cannot matter.
    for brief, full in zip(launch(probes(), "clnovelty model=model"), results):
        assert (brief["score"], brief["detections"]) == (full["score"], full["detections"])


def test_the_map_and_the_score_of_two_networks(weights):
    second = networks.RANDOM["dinov2"]()
    networks.write("second", second)
    model = teach(scenes(8, 96, 128), f"size=56 network=second:network {FLOAT}")
    assert [(each.across, each.down) for each in model.networks] == [(8, 6)] * 2
    assert [each.weight for each in model.networks] == pytest.approx([4 / 11, 7 / 11])
    assert_maps_are([expected_map(each / 255, [weights, second], model) for each in probes()])


def test_a_model_of_format_1_is_scored_as_it_was(weights):
    model = teach(scenes(8, 96, 128), f"size=56 {FLOAT}")
    known = model.descriptors[:, 0]
    limit, global_limit = np.exp(model.centres[:2]) * [1.2, 1.6]
    data = struct.pack("<8s16i2f", b"CLINSNOV", 1, *model.geometry, len(model.bank), len(known), 8,
                       0, limit, global_limit)
    data += np.concatenate([model.floats, model.bank.ravel(), known.ravel(), np.ones(48)],
                           dtype="<f4").tobytes()
    Path("model").write_bytes(data + hashlib.sha256(data).digest())

    expected, tent = [], np.outer([1, 2, 3, 2, 1], [1, 2, 3, 2, 1])
    for patches in patches_of(weights, probes() / 255, model):
        nearest = distances(patches, model.bank).min(1).reshape(model.down, model.across, 1)
        sums, shares = ((resnet.windows(a, 5) * tent).sum((3, 4))
                        for a in (nearest, np.ones_like(nearest)))
        values = 100 * sums / shares / limit
        whole = 100 * distances(patches[:, 128:].max(0)[None], known).min() / global_limit
        values += max(whole - values.max(), 0) * (values / values.max()) ** 16
        expected.append(resnet.resize(values, 96, 128)[..., 0])
    assert_maps_are(expected)


def test_tiles_see_every_pixel_and_make_one_map(weights):
    """Three tiles of 64 pixels overlap by half, and meet at x = 48 and 80."""
    frames = scenes(5, 64, 128)
    model = teach(frames, f"tile=64 {FLOAT}")
    assert (model.across, model.down, model.geometry[6:8]) == (8, 8, (16, 8))
    probe = scenes(1, 64, 128, seed=1)
    probe[0, 20:30, 78:82] = 255
    tiles = patches_of(weights, [probe[0, :, x:x + 64] / 255 for x in (0, 32, 64)], model)
    left, middle, right = (distances(each, model.bank).min(1).reshape(8, 8) for each in tiles)
    nearest = np.hstack([left[:, :6], middle[:, 2:6], right[:, 2:]])
    wholes = np.linalg.norm(model.descriptors - pooled(tiles.reshape(-1, 384), 256), axis=2).min(0)
    deviations = (np.log([nearest.max(), *wholes]) - model.centres) / model.spreads
    excess = max(deviations - [model.margin, model.global_margin, model.global_margin])
    [result] = launch(probe, f"clnovelty model=model {FLOAT}")
    assert result["score"] == pytest.approx(100 + 8 * excess, 2e-3) and excess > 0
    found = result["detections"][0]
    assert found["x"] < 80 < found["x"] + found["width"] and found["y"] < 25
