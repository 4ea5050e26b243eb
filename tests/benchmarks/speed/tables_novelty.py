# SPDX-License-Identifier: LGPL-2.1-or-later
"""clnovelty, beside the same networks and search in ONNX Runtime on a CPU or PyTorch on a GPU.

A peer is left out unless its package is installed."""

import shlex
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from . import peers_novelty, scenes
from .runners import median_time, output_of

WRITER = Path(__file__).parents[2] / "check/nn/networks.py"
# The networks of each model, with the rows that their banks get from 32 frames.
MODELS = {"both networks": {"resnet": 2048, "dinov2": 4096}, "ResNet-18 alone": {"resnet": 2048}}


def teach(bench, networks, frames):
    """The model, and the microseconds that it took to learn it, from start to exit."""
    model, good = bench.folder / "-".join(networks), bench.folder / "good.raw"
    files = [bench.folder / f"{name}.safetensors" for name in networks]
    for name, path in zip(networks, files):
        if not path.exists():
            output_of(sys.executable, WRITER, name, path)
    if not good.exists():
        random = np.random.default_rng(2)
        shifted = [np.roll(scenes.clean(random, 1920, 1080), 9 * i, 2) for i in range(8)]
        np.array(shifted).tofile(good)
    began = time.perf_counter()
    output_of("gst-launch-1.0", "-q", *shlex.split(
        f"filesrc location={good} blocksize={1920 * 1080} num-buffers={frames} ! rawvideoparse "
        f"format=gray8 width=1920 height=1080 ! clnovelty network={':'.join(map(str, files))} "
        f"save-model={model} ! fakesink"))
    return model, 1e6 * (time.perf_counter() - began)


def novelty(bench):
    """clnovelty, from a 1080p frame in host memory to its result"""
    yield "work", "median", "frames/s"
    for title, banks in MODELS.items():
        teach(bench, banks, 4)  # which compiles the kernels
        model, learning = teach(bench, banks, 32)
        yield f"{title}: learning 32 frames, in a new process", learning, None
        for name, settings, options in [
            ("clnovelty", "", []),
            ("pageable", "", ["--pageable"]),
            ("half-precision=false", "half-precision=false", []),
            ("16 streams", "", ["--streams=16"]),
        ][:4 if bench.gpu else 1]:
            figures = bench.ours(f"clnovelty model={model} {settings}", bench.frames("clean"),
                                 *options)
            yield f"{title}: {name}", figures["median"], figures["fps"]
        if all(map(find_spec, ["torch"] if bench.gpu else ["onnx", "onnxruntime"])):
            peer = peers_novelty.pytorch if bench.gpu else peers_novelty.onnx_runtime
            name, function = peer(banks)
            microseconds = median_time(function, bench.seconds, warm_ups=5)
            yield f"{title}: {name}", microseconds, 1e6 / microseconds


TABLES = {"novelty": novelty}
