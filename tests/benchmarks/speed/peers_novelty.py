# SPDX-License-Identifier: LGPL-2.1-or-later
"""clnovelty's networks and search, in ONNX Runtime on a CPU and in PyTorch on a GPU.

Speed does not depend on the weights, which are random. Each peer takes the networks to run, as
{"resnet" or "dinov2": the rows of its bank}, and returns its name and a function for one frame."""

import os
from importlib import import_module

import numpy as np

FRAME = 1080, 1920
# What each network's usual size makes of that frame.
SCALED = {"resnet": (192, 336), "dinov2": (336, 602)}
PATCHES, EXTRA_TOKENS, WIDTH, HEADS = 24 * 43, 5, 384, 6
RANDOM = np.random.default_rng(1)


def weights(*shape):
    return RANDOM.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype("f")


def resnet(ops, picture):
    values, channels, outputs = ops.max_pool(ops.relu(ops.convolve(picture, 3, 64, 7, 2))), 64, []
    for wide in 64, 64, 128, 128, 256, 256:
        stride = wide // channels
        halfway = ops.relu(ops.convolve(values, channels, wide, 3, stride))
        change = ops.convolve(halfway, wide, wide, 3, 1)
        shortcut = ops.convolve(values, channels, wide, 1, 2) if stride > 1 else values
        values, channels = ops.relu(ops.add(change, shortcut)), wide
        outputs.append(values)
    return ops.rows(ops.join(ops.mean_pool(outputs[3]), ops.mean_pool(outputs[5])))


def dinov2(ops, picture):
    """With the layer scales folded into the weights, as a careful user would have them."""
    patches = ops.rows(ops.convolve(picture, 3, WIDTH, 14, 14))
    patches = ops.add(patches, ops.constant(PATCHES, WIDTH))
    tokens, total = ops.append(patches, ops.constant(EXTRA_TOKENS, WIDTH)), None
    values = ops.norm(tokens)
    for block in range(1, 10):
        attended = ops.attend(ops.linear(values, WIDTH, 3 * WIDTH))
        tokens = ops.add(tokens, ops.linear(attended, WIDTH, WIDTH))
        hidden = ops.gelu(ops.linear(ops.norm(tokens), WIDTH, 4 * WIDTH))
        tokens = ops.add(tokens, ops.linear(hidden, 4 * WIDTH, WIDTH))
        values = ops.norm(tokens)
        if block >= 3:
            total = values if total is None else ops.add(total, values)
    return ops.unit_length(total)


NETWORKS = {"resnet": resnet, "dinov2": dinov2}


class Onnx:
    """Notes the operations as nodes."""

    def __init__(self):
        self.onnx, self.nodes, self.constants = import_module("onnx"), [], []

    def named(self, values):
        if isinstance(values, str):
            return values
        self.constants.append(self.onnx.numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, kind, *inputs, **attributes):
        self.nodes.append(self.onnx.helper.make_node(
            kind, list(map(self.named, inputs)), [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, *shape):
        return weights(*shape)

    def convolve(self, x, inputs, outputs, side, stride):
        return self.node("Conv", x, weights(outputs, inputs, side, side), weights(outputs),
                         strides=[stride] * 2, pads=[side // 2 * (side % 2)] * 4)

    def relu(self, x):
        return self.node("Relu", x)

    def gelu(self, x):
        return self.node("Gelu", x, domain="com.microsoft")

    def add(self, x, y):
        return self.node("Add", x, y)

    def max_pool(self, x):
        return self.node("MaxPool", x, strides=[2, 2], kernel_shape=[3, 3], pads=[1] * 4)

    def mean_pool(self, x):
        return self.node("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4)

    def join(self, fine, coarse):
        larger = self.node("Resize", coarse, "", np.array([1, 1, 2, 2], "f"), mode="linear")
        return self.node("Concat", fine, larger, axis=1)

    def rows(self, x):
        return self.node("Transpose", self.node("Reshape", x, np.array([WIDTH, -1])))

    def append(self, x, y):
        return self.node("Concat", x, y, axis=0)

    def norm(self, x):
        return self.node("LayerNormalization", x, np.ones(WIDTH, "f"))

    def linear(self, x, inputs, outputs):
        return self.node("Gemm", x, weights(outputs, inputs), weights(outputs), transB=1)

    def attend(self, x):
        batch = self.node("Reshape", x, np.array([1, -1, 3 * WIDTH]))
        parts = [self.node("Slice", batch, *np.array([[i * WIDTH], [(i + 1) * WIDTH], [2]]))
                 for i in range(3)]
        heads = self.node("MultiHeadAttention", *parts, num_heads=HEADS, domain="com.microsoft")
        return self.node("Reshape", heads, np.array([-1, WIDTH]))

    def unit_length(self, x):
        return self.node("LpNormalization", x)

    def nearest(self, x, bank):
        squares = self.node("Gemm", x, weights(bank, WIDTH), weights(bank), alpha=-2.0, transB=1)
        return self.add(self.node("ReduceMin", squares, axes=[1], keepdims=0),
                        self.node("ReduceSumSquare", x, axes=[1], keepdims=0))


def onnx_runtime(banks):
    """It is given the scaled pictures, so it does less than the element."""
    ops, runtime = Onnx(), import_module("onnxruntime")
    helper, pictures = ops.onnx.helper, {name: weights(1, 3, *SCALED[name]) for name in banks}
    outputs = [ops.nearest(NETWORKS[name](ops, name), bank) for name, bank in banks.items()]
    graph = helper.make_graph(
        ops.nodes, "novelty",
        [helper.make_tensor_value_info(name, 1, each.shape) for name, each in pictures.items()],
        [helper.make_tensor_value_info(name, 1, None) for name in outputs], ops.constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[
        helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)])
    options = runtime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = runtime.InferenceSession(model.SerializeToString(), options)
    return f"ONNX Runtime {runtime.__version__}", lambda: session.run(None, pictures)


class Torch:
    """Runs the operations in half precision. Each pass gets the same weights, in the same order."""

    def __init__(self):
        self.torch, self.made, self.used = import_module("torch"), [], 0
        self.nn = self.torch.nn.functional
        self.relu, self.add, self.gelu = self.torch.relu_, self.torch.add, self.nn.gelu

    def constant(self, *shape):
        if self.used == len(self.made):
            values = self.torch.from_numpy(weights(*shape)).cuda().half()
            self.made.append(self.channels_last(values) if len(shape) == 4 else values)
        self.used += 1
        return self.made[self.used - 1]

    def channels_last(self, x):
        return x.contiguous(memory_format=self.torch.channels_last)

    def scale(self, frame, size):
        grey = self.nn.interpolate(frame, size, mode="bilinear", antialias=True)
        return self.channels_last(
            self.torch.addcmul(self.constant(3, 1, 1), grey, self.constant(3, 1, 1), value=1 / 255))

    def convolve(self, x, inputs, outputs, side, stride):
        return self.nn.conv2d(x, self.constant(outputs, inputs, side, side), self.constant(outputs),
                              stride, side // 2 * (side % 2))

    def max_pool(self, x):
        return self.nn.max_pool2d(x, 3, 2, 1)

    def mean_pool(self, x):
        return self.nn.avg_pool2d(x, 3, 1, 1)

    def join(self, fine, coarse):
        larger = self.nn.interpolate(coarse, scale_factor=2, mode="bilinear")
        return self.torch.cat([fine, larger], 1)

    def rows(self, x):
        return x.permute(0, 2, 3, 1).reshape(-1, WIDTH)

    def append(self, x, y):
        return self.torch.cat([x, y])

    def norm(self, x):
        return self.nn.layer_norm(x, [WIDTH])

    def linear(self, x, inputs, outputs):
        return self.nn.linear(x, self.constant(outputs, inputs), self.constant(outputs))

    def attend(self, x):
        parts = x.view(1, -1, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
        return self.nn.scaled_dot_product_attention(*parts).transpose(1, 2).reshape(-1, WIDTH)

    def unit_length(self, x):
        return self.nn.normalize(x)

    def nearest(self, x, bank):
        return self.linear(x, WIDTH, bank).amin(1) + x.square().sum(1)


def pytorch(banks):
    """One CUDA graph, from the frame in pinned memory to the distances there. It makes no map and
    finds no regions, so it does less than the element."""
    ops = Torch()
    torch = ops.torch
    torch.backends.cudnn.benchmark = True
    frame = torch.randint(256, (1, 1, *FRAME), dtype=torch.uint8).pin_memory()
    results = torch.empty(len(banks), 2 * PATCHES, dtype=torch.half).pin_memory()

    def work():
        ops.used, grey = 0, frame.to("cuda", non_blocking=True).half()
        for out, (name, bank) in zip(results, banks.items()):
            nearest = ops.nearest(NETWORKS[name](ops, ops.scale(grey, SCALED[name])), bank)
            out[:len(nearest)].copy_(nearest, non_blocking=True)

    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()

    def run(keep=(ops, frame, results)):
        graph.replay()
        torch.cuda.synchronize()

    return f"PyTorch {torch.__version__}, one fp16 CUDA graph", run
