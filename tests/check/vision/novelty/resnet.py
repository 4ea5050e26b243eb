# SPDX-License-Identifier: LGPL-2.1-or-later
"""ResNet-18 for tests: `resnet.py FILE` writes seeded random weights, and `features` computes what
clnovelty should, with numpy in double precision and the batch norms applied as they are defined."""

import json
import struct
import sys
from pathlib import Path

import numpy as np

NORM = "weight", "bias", "running_mean", "running_var"
TYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8"}


def names(hub, stage=None, block=0, part=0):
    """A convolution's and its norm's. Part 2 is the shortcut, and no stage means the stem."""
    if hub:
        layer = "embedder.embedder" if stage is None else (
            f"encoder.stages.{stage}.layers.{block}.{['layer.0', 'layer.1', 'shortcut'][part]}")
        return f"resnet.{layer}.convolution", f"resnet.{layer}.normalization"
    if stage is None:
        return "conv1", "bn1"
    parts = [("conv1", "bn1"), ("conv2", "bn2"), ("downsample.0", "downsample.1")][part]
    return tuple(f"layer{stage + 1}.{block}.{name}" for name in parts)


def random_tensors(seed=1, hub=True):
    shapes = {(): (64, 3, 7, 7)}
    for stage, wide in enumerate([64, 128, 256]):
        before = max(64, wide // 2)
        shapes |= {(stage, block, part): (wide, wide if block or part else before, 3, 3)
                   for block in (0, 1) for part in (0, 1)}
        if stage:
            shapes[stage, 0, 2] = wide, before, 1, 1
    random, tensors = np.random.default_rng(seed), {}
    for where, shape in shapes.items():
        convolution, norm = names(hub, *where)
        tensors[f"{convolution}.weight"] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        for part, (low, high) in zip(NORM, [(0.7, 1.4), (-0.1, 0.1), (-0.1, 0.1), (0.6, 1.5)]):
            tensors[f"{norm}.{part}"] = random.uniform(low, high, shape[0])
    return {name: values.astype("<f4") for name, values in tensors.items()}


def write(path, tensors):
    index, end = {"__metadata__": {"format": "pt"}}, 0
    for name, values in tensors.items():
        kind = next(kind for kind, code in TYPES.items() if values.dtype == code)
        index[name] = {"dtype": kind, "shape": values.shape,
                       "data_offsets": [end, end + values.nbytes]}
        end += values.nbytes
    text = json.dumps(index).encode()
    data = b"".join(values.tobytes() for values in tensors.values())
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def read(path):
    data = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    return {name: np.frombuffer(data[start + entry["data_offsets"][0]:
                                     start + entry["data_offsets"][1]],
                                TYPES[entry["dtype"]]).reshape(entry["shape"])
            for name, entry in json.loads(data[8:start]).items() if name != "__metadata__"}


def windows(picture, side, stride=1):
    """Height, width, channels and a square, over a border of zeros."""
    padded = np.pad(picture, [(side // 2,) * 2] * 2 + [(0, 0)])
    squares = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (0, 1))
    return squares[::stride, ::stride]


def resize(picture, height, width):
    """With a triangle that widens as the picture shrinks."""
    for count in height, width:
        step = len(picture) / count
        offsets = np.arange(len(picture)) + 0.5 - (np.arange(count)[:, None] + 0.5) * step
        weights = np.maximum(0, 1 - abs(offsets) / max(step, 1))
        picture = np.tensordot(weights / weights.sum(1, keepdims=True), picture, 1).swapaxes(0, 1)
    return picture


def features(tensors, picture, down, across):
    """Of a picture with one or three channels from 0 to 1, as down x across x 384."""
    hub = "conv1.weight" not in tensors

    def layer(values, stride, *where):
        convolution, norm = names(hub, *where)
        weights = tensors[f"{convolution}.weight"].astype(float)
        gain, bias, mean, variance = (tensors[f"{norm}.{part}"].astype(float) for part in NORM)
        squares = windows(values, weights.shape[2], stride)
        sums = np.tensordot(squares, weights, [[2, 3, 4], [1, 2, 3]])
        return (sums - mean) / np.sqrt(variance + 1e-5) * gain + bias

    values = (resize(picture, 8 * down, 8 * across) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    values = windows(layer(values, 2).clip(0), 3, 2).max((3, 4))
    means = []
    for stage in range(3):
        for block in range(2):
            stride = 2 if stage and not block else 1
            change = layer(layer(values, stride, stage, block, 0).clip(0), 1, stage, block, 1)
            values = (change + (layer(values, 2, stage, 0, 2) if stride == 2 else values)).clip(0)
        means.append(windows(values, 3).mean((3, 4)))
    return np.concatenate([means[1], 1.25 * resize(means[2], down, across)], 2)


if __name__ == "__main__":
    write(sys.argv[1], random_tensors(1))
