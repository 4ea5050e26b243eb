# SPDX-License-Identifier: LGPL-2.1-or-later
"""Codes, lines of print and small ONNX models, for the tests and the manual's pictures."""

import fcntl
import functools
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

ONNX_RUNTIME = "1.32.0"
ALPHABET = "0123456789/EXPLOTB"
CELL, HEIGHT = 24, 48  # of a character


@functools.cache
def onnx_runtime():
    """Installs ONNX Runtime under build/ once, and names it to the elements. Returns its folder."""
    folder = Path(__file__).parents[2] / "build" / f"onnxruntime-{ONNX_RUNTIME}"
    folder.parent.mkdir(exist_ok=True)
    library = folder / f"onnxruntime/capi/libonnxruntime.so.{ONNX_RUNTIME}"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps",
                            "--no-compile", "--only-binary", ":all:", "--upgrade", "--target",
                            folder, f"onnxruntime=={ONNX_RUNTIME}"], check=True)
    os.environ.update(GST_CL_ONNXRUNTIME=str(library), ORT_DISABLE_TELEMETRY="1")
    return folder


# Pictures

def symbol(kind, data, *options, module=4):
    """A code as zint draws it, with so many pixels a module."""
    escaped = "".join(f"\\x{byte:02X}" for byte in data) if isinstance(data, bytes) else data
    png = subprocess.run(["zint", "--barcode", kind, "--direct", "--notext", "--quietzones",
                          "--esc", f"--scale={module / 2}", *options, "--data", escaped],
                         check=True, capture_output=True).stdout
    return np.asarray(Image.open(io.BytesIO(png)).convert("L"))


def label(*placed, width=320, height=240):
    """Grey paper with each (picture, x, y) printed on it."""
    paper = np.full((height, width), 200, np.uint8)
    for picture, x, y in placed:
        paper[y:y + picture.shape[0], x:x + picture.shape[1]] = 40 + picture * (160 / 255)
    return paper


def peened(data, pitch=10):
    """A Data Matrix of separate dots on grainy metal."""
    modules = symbol("DATAMATRIX", data, "--square", module=1)
    metal = Image.new("L", (pitch * (modules.shape[1] + 4), pitch * (modules.shape[0] + 4)), 150)
    for y, x in np.argwhere(modules == 0) * pitch + 2.5 * pitch:
        radius = pitch / 4
        ImageDraw.Draw(metal).ellipse([x - radius, y - radius, x + radius, y + radius], 70)
    grain = np.random.default_rng(1).normal(0, 6, (metal.height, metal.width))
    return (np.asarray(metal) + grain).astype(np.uint8)


def printed(text):
    line = Image.new("L", (CELL * len(text), HEIGHT), 255)
    font = ImageFont.truetype("DejaVuSansMono-Bold.ttf", 36)
    for index, character in enumerate(text):
        ImageDraw.Draw(line).text((CELL * index + 1, 2), character, 0, font)
    return np.asarray(line)


# Models

def save_model(path, steps, weights, takes, gives, metadata, element_type=1):
    """`steps` are (operator, inputs, output, attributes), from "images" to "output0"."""
    from onnx import helper, numpy_helper
    graph = helper.make_graph(
        [helper.make_node(operator, inputs.split(), [output], **attributes)
         for operator, inputs, output, attributes in steps], "model",
        [helper.make_tensor_value_info("images", element_type, takes)],
        [helper.make_tensor_value_info("output0", element_type, gives)],
        [numpy_helper.from_array(np.asarray(value, np.int64 if name.endswith("_i") else np.float32),
                                 name) for name, value in weights.items()])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    Path(path).write_bytes(model.SerializeToString())
    onnx_runtime()
    return path


def recogniser(path, listed=True):
    """Shaped like PP-OCR's. It gives the nearest glyph in each cell of printed(), then a blank."""
    glyphs = np.array([label((printed(c), 0, 0), width=CELL, height=HEIGHT) / 127.5 - 1
                       for c in f" {ALPHABET} "])
    bias = -0.5 * (glyphs ** 2).sum((1, 2))
    bias[0] -= 100
    count = len(glyphs)
    return save_model(path, [
        ("Conv", "images glyphs bias", "near", {"strides": [1, CELL]}),
        ("Transpose", "near", "cells", {"perm": [0, 3, 2, 1]}),
        ("Mul", "cells zero", "nothing", {}),
        ("Add", "nothing blank", "gaps", {}),
        ("Concat", "cells gaps", "both", {"axis": 2}),
        ("Reshape", "both shape_i", "steps", {}),
        ("Softmax", "steps", "output0", {"axis": 2}),
    ], {"glyphs": np.stack([glyphs / 3] * 3, 1), "bias": bias, "zero": 0,
        "blank": 30 * np.eye(count)[0], "shape_i": [1, -1, count]},
        ["batch", 3, HEIGHT, "width"], ["batch", "steps", count],
        {"character": "\n".join(ALPHABET)} if listed else {})


def ultralytics(task, names, size, **more):
    return {"task": task, "names": dict(enumerate(names)), "imgsz": list(size), "stride": 32} | more


def detector(path, size=(96, 128), dynamic=False, finished=False, **metadata):
    """Shaped like YOLO's. It finds dark and red patches of 12 of its pixels."""
    rows, columns = ((side - 12) // 2 + 1 for side in size)
    kernels = np.random.default_rng(2).normal(0, 0.02, (6, 3, 12, 12))
    kernels[4] = kernels[4] / 10 - 14 / 3 / 144
    kernels[5] = kernels[5] / 10 + np.array([8, -4, -4])[:, None, None] / 144
    y, x = np.mgrid[:rows, :columns].reshape(2, -1) * 2 + 6
    steps = [("Conv", "images kernels bias", "map", {"strides": [2, 2]}),
             ("Reshape", "map shape_i", "flat", {}),
             ("Slice", "flat zero_i four_i one_i", "shifts", {}),
             ("Slice", "flat four_i six_i one_i", "logits", {}),
             ("Add", "shifts grid", "boxes", {}),
             ("Sigmoid", "logits", "scores", {})]
    weights = {"kernels": kernels, "bias": [0, 0, 0, 0, 3, -4], "shape_i": [1, 6, -1],
               "zero_i": [0], "one_i": [1], "four_i": [4], "six_i": [6],
               "grid": [x, y, 0 * x + 14, 0 * x + 14]}
    if finished:
        weights |= {"grid": [x - 7, y - 7, x + 7, y + 7]}
        steps += [("ReduceMax", "scores", "best", {"axes": [1]}),
                  ("ArgMax", "scores", "index", {"axis": 1}),
                  ("Cast", "index", "class", {"to": 1}),
                  ("Concat", "boxes best class", "columns", {"axis": 1}),
                  ("Transpose", "columns", "output0", {"perm": [0, 2, 1]})]
    else:
        steps += [("Concat", "boxes scores", "output0", {"axis": 1})]
    return save_model(path, steps, weights, ["batch", 3, "h", "w"] if dynamic else [1, 3, *size],
                      [1, len(x), 6] if finished else [1, 6, len(x)],
                      ultralytics("detect", ["pit", "rust"], size, end2end=finished) | metadata)


def classifier(path, size=(32, 32)):
    """Seeded weights, so that every pixel counts."""
    weights = np.random.default_rng(3).normal(0, 0.04, (3 * size[0] * size[1], 3))
    return save_model(path, [("Flatten", "images", "flat", {}),
                             ("MatMul", "flat weights", "logits", {}),
                             ("Softmax", "logits", "output0", {"axis": 1})],
                      {"weights": weights}, [1, 3, *size], [1, 3],
                      ultralytics("classify", ["good", "driver's side", "bent"], size))


def provide_model(path):
    """The kind of model that the manual's file name stands for."""
    name = Path(path).stem.split("_")[-1]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    {"detector": detector, "classifier": classifier}.get(name, recogniser)(path)


def example_frames(example, folder):
    """A good and a bad part for that example job, whose models it puts into its folder."""
    if example == "code":
        return np.array([label((symbol("DATAMATRIX", f"SN{number}"), 60, 40))
                         for number in (12345678, 23456789, 12345678)])
    if example == "date":
        recogniser(f"{folder}/inference.onnx")
        return np.array([label((printed(date), 16, 96)) for date in ("EXP 08/2031", "EXP 18/2031")])
    detector(f"{folder}/detector.onnx")
    return np.array([label(), label((np.zeros((36, 36)), 100, 80))])
