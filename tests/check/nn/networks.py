# SPDX-License-Identifier: LGPL-2.1-or-later
"""The networks for tests. `networks.py resnet|dinov2 FILE` writes seeded random weights."""

import sys
from importlib import import_module
from pathlib import Path

import dinov2

sys.path.append(str(Path(__file__).parents[1] / "vision" / "novelty"))
resnet = import_module("resnet")
read, write, resize = resnet.read, resnet.write, resnet.resize
RANDOM = {"resnet": resnet.random_tensors, "dinov2": dinov2.random_tensors}


def features(tensors, picture, down, across):
    """Of a picture with one or three channels from 0 to 1, as down x across x 384."""
    if "embeddings.cls_token" in tensors:
        return dinov2.features(tensors, resize(picture, dinov2.PATCH * down, dinov2.PATCH * across))
    return resnet.features(tensors, picture, down, across)


if __name__ == "__main__":
    write(sys.argv[2], RANDOM[sys.argv[1]]())
