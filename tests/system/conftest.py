# SPDX-License-Identifier: LGPL-2.1-or-later
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("plc", "support")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Each test has an empty folder, and cannot open a window on the user's screen."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("GST_PLUGIN_FEATURE_RANK", "fakevideosink:MAX")


@pytest.fixture
def camera(monkeypatch):
    """Call it with the elements that v4l2src and aravissrc are to get their frames from."""
    stand_ins = os.environ["STAND_INS"]
    monkeypatch.setenv("GST_PLUGIN_PATH", stand_ins, prepend=os.pathsep)
    monkeypatch.setenv("GST_REGISTRY", f"{stand_ins}/registry.bin")
    return lambda elements: monkeypatch.setenv("STAND_IN_CAMERA", elements)


@pytest.fixture
def recipes(tmp_path):
    """The folder, in a copy whose set-up does nothing, so that the build under test is used."""
    root, clone = Path(__file__).parents[2], tmp_path / "a clone"
    shutil.copytree(root / "pipelines", clone / "pipelines")
    (clone / "tools").mkdir()
    for script in filter(Path.is_file, (root / "tools").iterdir()):
        shutil.copy(script, clone / "tools")
    Path("a clone/tools/setup").write_text("#!/bin/sh\n")
    return Path("a clone/pipelines")


@pytest.fixture
def rtsp_camera():
    """The address of a server on loopback that sends spot_frames(), as H.264, without end."""
    import rtsp_server
    with rtsp_server.serve() as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    from browser import chromium
    with chromium() as driver:
        yield driver


@pytest.fixture(scope="session")
def network(tmp_path_factory):
    """A ResNet-18 of seeded random weights."""
    path = tmp_path_factory.mktemp("network") / "resnet-18.safetensors"
    script = Path(__file__).parents[1] / "check/vision/novelty/resnet.py"
    subprocess.run([sys.executable, script, path], check=True)
    return path
