# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs commands, and reads what they leave. Every report line is checked against the schema."""

import contextlib
import functools
import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import jsonschema
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs" / "results.schema.json").read_text(encoding="utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
PATIENCE = int(os.environ.get("PATIENCE", 120))  # seconds until something quick has hung
INSPECT = ["clinspect", "run"]

needs_isolation = pytest.mark.skipif(
    "ISOLATED" not in os.environ, reason="this user may not make network and mount namespaces")


@functools.cache
def gstreamer():
    """The Gst module, ready for use in this process."""
    import gi
    gi.require_version("Gst", "1.0")
    from gi.repository import Gst
    Gst.init(None)
    return Gst


def element_names():
    features = gstreamer().Registry.get().get_feature_list_by_plugin("clinspect")
    assert features
    return sorted(feature.name for feature in features)


def gst_launch(line):
    return ["gst-launch-1.0", "-q", *shlex.split(line)]


@contextlib.contextmanager
def running(command, **options):
    """On leaving, the process and its children are killed."""
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(command, status=0, **options):
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace",
                 stdin=subprocess.DEVNULL, **options) as process:
        output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, output + errors
    assert not re.search("CRITICAL|Traceback", errors), errors
    return subprocess.CompletedProcess(command, status, output, errors)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def parse_report(text):
    *lines, rest = text.split("\n")
    assert rest == ""
    lines = [json.loads(line, parse_constant=pytest.fail) for line in lines]
    for line in lines:
        VALIDATOR.validate(line)
    return lines


def read_report(path="results.jsonl"):
    return parse_report(Path(path).read_bytes().decode())


def count_lines(path="results.jsonl"):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def boxes(line):
    return [(found["x"], found["y"], found["width"], found["height"])
            for result in line["results"] for found in result["detections"]]


def spot_frames(count, height=120, width=160):
    """Grey 100, with a spot of 200 that spot_box() locates."""
    frames = np.full((count, height, width), 100, np.uint8)
    for index, frame in enumerate(frames):
        x, y, w, h = spot_box(index)
        frame[y:y + h, x:x + w] = 200
    return frames


def spot_box(index):
    return 16 + 2 * (index % 40), 40, 16, 8


def raw_source(frames, name="frames.raw"):
    """Elements that play grey frames, whose width is a multiple of 4."""
    frames.tofile(name)
    layout = "gray8" if frames.dtype == np.uint8 else "gray16-le"
    return (f"filesrc location={name} ! rawvideoparse format={layout} width={frames.shape[2]} "
            f"height={frames.shape[1]}")
