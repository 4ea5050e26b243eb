# SPDX-License-Identifier: LGPL-2.1-or-later
"""clnovelty, beside the same network and search in ONNX Runtime on a CPU or PyTorch on a GPU.

A peer is left out unless its package is installed. It is given the scaled picture, on its device,
so it does less than the element. Speed does not depend on the weights, which are random."""

import os
import shlex
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from . import scenes
from .runners import median_time, output_of

SCALED = 1, 3, 192, 336  # what size=256 makes of 1080p
BANK = 2048


def network(convolve, relu, add, pool, picture):
    """The outputs of stages 2 and 3, from a peer's operations."""
    values, channels, outputs = pool(relu(convolve(picture, 3, 64, 7, 2))), 64, []
    for wide in 64, 64, 128, 128, 256, 256:
        stride = wide // channels
        change = convolve(relu(convolve(values, channels, wide, 3, stride)), wide, wide, 3, 1)
        values = relu(add(change, convolve(values, channels, wide, 1, 2) if stride > 1 else values))
        channels = wide
        outputs.append(values)
    return outputs[3], outputs[5]


def weights(*shape):
    return np.random.default_rng(1).normal(0, np.prod(shape[1:]) ** -0.5, shape).astype("f")


def onnx_runtime():
    onnx, runtime = import_module("onnx"), import_module("onnxruntime")
    nodes, constants = [], []

    def constant(values):
        constants.append(onnx.numpy_helper.from_array(values, f"c{len(constants)}"))
        return constants[-1].name

    def node(kind, *inputs, **attributes):
        names = [each if isinstance(each, str) else constant(each) for each in inputs]
        nodes.append(onnx.helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    window = {"kernel_shape": [3, 3], "pads": [1] * 4}
    fine, coarse = (node("AveragePool", stage, **window) for stage in network(
        lambda x, inputs, outputs, side, stride: node(
            "Conv", x, weights(outputs, inputs, side, side), weights(outputs),
            strides=[stride] * 2, pads=[side // 2] * 4),
        lambda x: node("Relu", x), lambda x, y: node("Add", x, y),
        lambda x: node("MaxPool", x, strides=[2, 2], **window), "picture"))
    coarse = node("Resize", coarse, "", np.array([1, 1, 2, 2], "f"), mode="linear")
    places = node("Reshape", node("Concat", fine, coarse, axis=1), np.array([384, -1]))
    squares = node("Gemm", places, weights(384, BANK), weights(BANK), alpha=-2.0, transA=1)
    out = node("Add", node("ReduceMin", squares, axes=[1], keepdims=0),
               node("ReduceSumSquare", places, axes=[0], keepdims=0))

    tensor = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(nodes, "novelty", [tensor("picture", 1, SCALED)],
                                   [tensor(out, 1, None)], constants)
    model = onnx.helper.make_model(graph, ir_version=8,
                                   opset_imports=[onnx.helper.make_opsetid("", 13)])
    options = runtime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = runtime.InferenceSession(model.SerializeToString(), options)
    picture = weights(*SCALED)
    return f"ONNX Runtime {runtime.__version__}", lambda: session.run(None, {"picture": picture})


def pytorch():
    torch = import_module("torch")
    ops, made = torch.nn.functional, {}
    torch.backends.cudnn.benchmark = True

    def constant(*shape):
        if shape not in made:
            made[shape] = torch.from_numpy(weights(*shape)).cuda()
        return made[shape]

    def run():
        fine, coarse = (ops.avg_pool2d(stage, 3, 1, 1) for stage in network(
            lambda x, inputs, outputs, side, stride: ops.conv2d(
                x, constant(outputs, inputs, side, side), constant(outputs), stride, side // 2),
            torch.relu_, torch.add, lambda x: ops.max_pool2d(x, 3, 2, 1), constant(*SCALED)))
        places = torch.cat([fine, ops.interpolate(coarse, scale_factor=2, mode="bilinear")], 1)
        return torch.cdist(places.view(384, -1).T, constant(BANK, 384)).amin(1).cpu()

    return f"PyTorch {torch.__version__}, eager", torch.inference_mode()(run)


def teach(bench):
    """The model, and the microseconds that a second run took to learn it, from start to exit."""
    network_file, model, good = (bench.folder / name for name in ("network", "model", "good.raw"))
    output_of(sys.executable, Path(__file__).parents[2] / "check/vision/novelty/resnet.py", network_file)
    random = np.random.default_rng(2)
    np.array([np.roll(scenes.clean(random, 1920, 1080), 9 * i, 2) for i in range(8)]).tofile(good)
    for frames in 4, 32:
        began = time.perf_counter()
        output_of("gst-launch-1.0", "-q", *shlex.split(
            f"filesrc location={good} blocksize={1920 * 1080} num-buffers={frames} ! rawvideoparse "
            f"format=gray8 width=1920 height=1080 ! clnovelty network={network_file} "
            f"save-model={model} ! fakesink"))
    return model, 1e6 * (time.perf_counter() - began)


def novelty(bench):
    """clnovelty at size 256, from a 1080p frame in host memory to its result"""
    model, learning = teach(bench)
    yield "work", "median", "frames/s"
    yield "learning 32 frames, in a new process", learning, None
    for name, settings, options in [
        ("clnovelty", "", []),
        ("pageable", "", ["--pageable"]),
        ("half-precision=false", "half-precision=false", []),
        ("16 streams", "", ["--streams=16"]),
    ][:4 if bench.gpu else 1]:
        figures = bench.ours(f"clnovelty model={model} {settings}", bench.frames("clean"), *options)
        yield name, figures["median"], figures["fps"]
    if all(map(find_spec, ["torch"] if bench.gpu else ["onnx", "onnxruntime"])):
        name, function = pytorch() if bench.gpu else onnx_runtime()
        microseconds = median_time(function, bench.seconds, warm_ups=5)
        yield name, microseconds, 1e6 / microseconds


TABLES = {"novelty": novelty}
