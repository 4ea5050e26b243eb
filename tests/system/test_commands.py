# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs each launch line and recipe that the README, the manual and the sources show.

Cameras and servers have stand-ins, and the files that a command names are made for it. Commands
that build, install or train have tests of their own. No test runs the benchmarks.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

import boards
import reading
import rtsp_server
from line import TOKEN, make_job
from manual import BLOCKS, PAGES, shell_blocks
from mosquitto import Mosquitto
from support import INSPECT, PATIENCE, ROOT, gst_launch, parse_report, read_report, run, running

RUNNABLE = re.compile(r"""\s*(\w+=("[^"]*"|'[^']*'|\$\(.*?\)|\S*) +)*"""
                      r"(gst-(launch|inspect)-1\.0|tools/inspect|clinspect|pipelines/\S+|jq)(\s|$)")
COLOUR = re.compile(r"^(?!.*video/x-).*channel=(?!luma|auto)", re.S)
# The stand-in's pictures are too much alike to teach with, its part fills the frame, and it rolls
# to wherever it likes.
EXCUSED = re.compile(r"WARNING: from element \S*(GstClNovelty|GstClFixture.*edge cuts the part|"
                     r"GstClTrack.*not seen to cross|GstClFixture.*first seen past the line|"
                     r"GstClAbsDiff.*search for a shift ran out).*")
SENSOR = "videotestsrc name=sensor pattern=ball background-color=0xff606060"
SIZE = "width=640,height=480"
MODES = (f"video/x-raw,format={{YUY2,GRAY8,GRAY16_LE}},{SIZE};"
         f"video/x-bayer,{SIZE};video/x-raw")
STILL = f"{SENSOR} num-buffers=1 ! video/x-raw,format=GRAY8,{SIZE}"
MOVIE = f"{SENSOR} num-buffers=5 ! video/x-raw,format=I420,{SIZE} ! x264enc"
MAKERS = {
    "png": f"{STILL} ! pngenc ! filesink location=FILE",
    "pgm": f"{STILL} ! pnmenc ! filesink location=FILE",
    "jpg": f"{STILL} ! jpegenc ! filesink location=FILE",
    "mp4": f"{MOVIE} ! mp4mux ! filesink location=FILE",
    "mkv": f"{MOVIE} ! matroskamux ! filesink location=FILE",
    "avi": f"{MOVIE} ! avimux ! filesink location=FILE",
    "reference": f"{STILL} ! clabsdiff learn-frames=1 save-reference=FILE ! fakesink",
    "model": f"{SENSOR} num-buffers=4 ! video/x-raw,format=GRAY8,{SIZE} "
             "! clnovelty size=32 save-model=FILE ! fakesink",
    "report": f"{STILL} ! clthreshold high=200 ! clreport location=FILE ! fakesink",
}


def commands(block):
    """clinspect setup has no end of its own, so test_setup.py runs that. The tutorial's blocks
    depend on one another, so test_tutorial.py runs those."""
    return [line for line in block.text.splitlines() if block.page != "tutorial"
            and RUNNABLE.match(line) and not line.startswith("clinspect setup")]


@pytest.fixture(scope="session")
def provide(tmp_path_factory, network):
    """Puts a file of a kind in MAKERS, or "people" or a "network", at a path."""
    store = tmp_path_factory.mktemp("files")

    def copy(kind, path):
        original = network if kind == "network" else store / f"{kind}.yml"
        if not original.exists():
            run([ROOT / "tools" / "clinspect-export-people", original] if kind == "people" else
                gst_launch(MAKERS[kind].replace("FILE", str(original))))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, path)
    return copy


def make_views(job, provide):
    make_job(job, elements="views=top,side\n")
    for view in "top", "side":
        make_job(f"{job}/{view}", elements="source=/dev/null\n[spots]\nelement=clthreshold\n"
                 "high=150\n")
        provide("png", f"parts/{view}/17.png")
    for loose in Path("parts").glob("*.png"):
        loose.unlink()


def photograph_boards():
    """In place of every picture. They have 9x6 inner corners."""
    board = boards.chessboard(25, (5, 3.5))
    for index, path in enumerate(sorted(Path().rglob("*.png"))):
        pose = (0.3 * (index % 3 - 1) + 0.05, 0.35 * (index % 2 - 0.5), 0), (0, 0, 380)
        cv2.imwrite(str(path), boards.photograph(board, pose))


def make_inputs(script, provide):
    for name, suffix in re.findall(r"(?<![\w./%-])(\w[\w./-]*\.(\w+))\b", script):
        if name == "classes.model":
            for number in range(10):
                provide("png", f"kinds/{'nut' if number % 2 else 'washer'}/{number}.png")
            run(["clinspect", "teach", "--classes", "kinds", "--size", "32", "--output", "sorter"])
            shutil.copy("sorter/classes.model", name)
        elif name == "camera.yml":
            Path(name).write_text("image_width: 640\nimage_height: 480\n"
                                  "K: [700, 0, 320, 0, 700, 240, 0, 0, 1]\nD: [0, 0, 0, 0]\n"
                                  "plane_rvec: [0, 0, 0]\nplane_tvec_mm: [0, 0, 350]\n")
        elif name == "dinov2.safetensors":
            run([sys.executable, ROOT / "tests/check/nn/networks.py", "dinov2", name])
        elif suffix in MAKERS:
            provide(suffix, name)
        elif suffix in ("yml", "yaml", "xml"):
            provide("people", name)
        elif suffix == "cl":
            page = (ROOT / "docs/clkernel.md").read_text(encoding="utf-8")
            Path(name).write_text(page.split("```c\n")[1].split("```")[0])
        elif suffix == "onnx":
            reading.provide_model(name)
        elif suffix == "safetensors":
            provide("network", name)
        elif f"reference={name}" in script and f"save-reference={name}" not in script:
            provide("reference", name)
        elif suffix == "jsonl" and script.startswith("jq"):
            provide("report", name)
    for folder in re.findall(r"(?<= )[\w-]+/(?=\s|$)", script):
        for number in range(4):
            provide("png", f"{folder}{number}.png")
    for job in set(re.findall(r"(?:--job |cljob location=)(?!pipelines/)(\S+)", script)):
        if job == "bottles":
            make_views(job, provide)
        elif f"--output {job}" not in script:
            make_job(job)
    if "clinspect calibrate" in script:
        photograph_boards()
    Path("token.txt").write_text(TOKEN)


def stand_in_for_servers(script, servers):
    if "rtsp://" in script:
        address = servers.enter_context(rtsp_server.serve(endless=False))
        script = re.sub(r"rtsp://[^\s\"']+", address, script)
    if "mqtt://" in script:
        broker = servers.enter_context(Mosquitto())
        broker.start()
        script = re.sub(r"(?<=mqtt://)[^/]+", broker.address, script)
    assert not re.search(r"(?<!file)://(?!127\.0\.0\.1:)", script), "this server has no stand-in"
    return script


@pytest.mark.parametrize("block", filter(commands, BLOCKS), ids=lambda b: f"{b.page}: {b.heading}")
def test_it_runs_to_its_end(block, camera, provide, network, recipes, monkeypatch):
    monkeypatch.setenv("GST_CL_NETWORK", str(network))
    script = "\n".join(commands(block)).replace("clinspect teach", "clinspect teach --size=32")
    script = re.sub(r"clnovelty(?=[^!]*(learn-frames|network)=)", "clnovelty size=32", script)
    make_inputs(script, provide)
    Path("pipelines").symlink_to(recipes)
    frames = 3 + max(map(int, re.findall(r"learn-frames=(\d+)", script)), default=1)
    # The first of several cameras must not end before the last has started.
    length = "is-live=true" if "--job bottles" in script else f"num-buffers={frames}"
    script = script.replace("--job bottles --trigger", "--job bottles --trigger --seconds 0.1")
    camera(f"{SENSOR} {length} ! " +
           (f"video/x-raw,format=I420,{SIZE} ! jpegenc" if "image/jpeg" in script else
            f"video/x-raw,format=YUY2,{SIZE} ! identity" if COLOUR.search(script) else
            f"capsfilter caps=\"{MODES}\""))

    script = re.sub(r"/dev/video\d+", "/dev/null", script)
    script = re.sub(r"--(serve|modbus) [\d.:]+", r"--\1 0", script)
    script = script.replace("videotestsrc", f"videotestsrc num-buffers={frames}")
    script = script.replace("tools/inspect", shlex.join(INSPECT))
    with contextlib.ExitStack() as servers, open("log", "w") as log:
        with running(["bash", "-exo", "pipefail", "-c", stand_in_for_servers(script, servers)],
                     stdin=subprocess.DEVNULL, stdout=log, stderr=log) as shell:
            status = shell.wait(PATIENCE)

    output = EXCUSED.sub("", Path("log").read_text())
    assert status == 0 and not re.search("WARNING|CRITICAL|ERROR", output), output
    parse_report("".join(re.findall(r'(?m)^\{"(?:source|frame)":.*"results".*\n', output)))
    for folder, _, names in os.walk("."):
        assert all(read_report(f"{folder}/{name}") for name in names if name.endswith(".jsonl"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_launch_line_is_overlooked(page):
    shown = re.findall(r"gst-launch-1\.0 [^`]*?!", page.read_text(encoding="utf-8"))
    found = [line for block in shell_blocks(page) for line in commands(block)]
    assert len(shown) == len(re.findall(r"gst-launch-1\.0 .*?!", "\n".join(found)))
