# SPDX-License-Identifier: LGPL-2.1-or-later
"""DINOv2-small for tests: seeded random weights, and its features by numpy in double precision,
with every step as the network defines it. They are within 6e-6 of those from transformers 5.17."""

import math

import numpy as np

WIDTH, BLOCKS, PATCH, SIDE = 384, 9, 14, 37
EMBEDDING = "embeddings.patch_embeddings.projection"
LINEAR = {f"attention.attention.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")} | {
    "attention.output.dense": (WIDTH, WIDTH), "mlp.fc1": (4 * WIDTH, WIDTH),
    "mlp.fc2": (WIDTH, 4 * WIDTH)}


def random_tensors(seed=1, registers=True):
    random = np.random.default_rng(seed)

    def noise(reach, *shape):
        return (random.random(shape, np.float32) - 0.5) * np.float32(2 * reach)

    tensors = {f"{EMBEDDING}.weight": noise(0.07, WIDTH, 3, PATCH, PATCH),
               f"{EMBEDDING}.bias": noise(0.2, WIDTH),
               "embeddings.cls_token": noise(1, 1, 1, WIDTH),
               "embeddings.position_embeddings": noise(0.3, 1, 1 + SIDE**2, WIDTH) + 0.1}
    if registers:
        tensors["embeddings.register_tokens"] = noise(1, 1, 4, WIDTH)
    for block in (f"encoder.layer.{index}." for index in range(BLOCKS)):
        for name, shape in LINEAR.items():
            tensors[f"{block}{name}.weight"] = noise(2.4 * shape[1] ** -0.5, *shape)
            tensors[f"{block}{name}.bias"] = noise(0.2, shape[0])
        for half in "12":
            tensors[f"{block}norm{half}.weight"] = 1 + noise(0.3, WIDTH)
            tensors[f"{block}norm{half}.bias"] = noise(0.2, WIDTH)
            tensors[f"{block}layer_scale{half}.lambda1"] = 0.2 + noise(0.1, WIDTH)
    return tensors


def bicubic(count, antialias):
    """The matrix by which torch.nn.functional.interpolate() turns SIDE values into `count`."""
    step, a, beyond = SIDE / count, *((-0.5, 0) if antialias else (-0.75, 2))
    taps = np.arange(-beyond, SIDE + beyond)
    x = abs(taps + 0.5 - (np.arange(count)[:, None] + 0.5) * step)
    x /= max(step, 1) if antialias else 1
    weights = np.select([x < 1, x < 2], [(a + 2) * x**3 - (a + 3) * x**2 + 1,
                                         a * (x**3 - 5 * x**2 + 8 * x - 4)])
    return weights / weights.sum(1, keepdims=True) @ np.eye(SIDE)[taps.clip(0, SIDE - 1)]


def normed(values):
    centred = values - values.mean(-1, keepdims=True)
    return centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-6)


def embed(tensors, picture):
    down, across = picture.shape[0] // PATCH, picture.shape[1] // PATCH
    registers = tensors.get("embeddings.register_tokens", np.zeros((1, 0, WIDTH)))[0]
    positions = tensors["embeddings.position_embeddings"][0].astype(float)
    squares = picture.reshape(down, PATCH, across, PATCH, 3)
    patches = np.tensordot(squares, tensors[f"{EMBEDDING}.weight"], [[4, 1, 3], [1, 2, 3]])
    patches += tensors[f"{EMBEDDING}.bias"] + bicubic(across, len(registers)) @ np.tensordot(
        bicubic(down, len(registers)), positions[1:].reshape(SIDE, SIDE, WIDTH), 1)
    return np.concatenate([tensors["embeddings.cls_token"][0] + positions[0], registers,
                           patches.reshape(-1, WIDTH)])


def block(own, tokens):
    def linear(name, values):
        return values @ own[f"{name}.weight"].T + own[f"{name}.bias"]

    values = normed(tokens) * own["norm1.weight"] + own["norm1.bias"]
    query, key, value = (linear(f"attention.attention.{name}", values).reshape(-1, 6, 64)
                         .swapaxes(0, 1) for name in ("query", "key", "value"))
    scores = query @ key.swapaxes(1, 2) / 8
    shares = np.exp(scores - scores.max(2, keepdims=True))
    values = (shares / shares.sum(2, keepdims=True) @ value).swapaxes(0, 1).reshape(-1, WIDTH)
    tokens = tokens + linear("attention.output.dense", values) * own["layer_scale1.lambda1"]

    values = linear("mlp.fc1", normed(tokens) * own["norm2.weight"] + own["norm2.bias"])
    values *= (1 + np.frompyfunc(math.erf, 1, 1)(values / math.sqrt(2)).astype(float)) / 2
    return tokens + linear("mlp.fc2", values) * own["layer_scale2.lambda1"]


def features(tensors, picture):
    """Of whole patches with 1 or 3 channels from 0 to 1, as down x across x 384."""
    down, across = picture.shape[0] // PATCH, picture.shape[1] // PATCH
    tokens, total = embed(tensors, (picture - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]), 0
    for index in range(BLOCKS):
        prefix = f"encoder.layer.{index}."
        own = {name.removeprefix(prefix): values for name, values in tensors.items()}
        tokens = block(own, tokens)
        total += normed(tokens[-down * across:]) * (index >= 2)
    return (total / np.linalg.norm(total, axis=1, keepdims=True)).reshape(down, across, WIDTH)
