# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes of docs/cameras.md, on a GigE simulator, an RTSP server and generated frames."""

import importlib
import os
import re
import signal
import threading
import time
from pathlib import Path

import gi
import numpy as np
import pytest

import rtsp_server
from manual import BLOCKS, recipe
from support import (PATIENCE, boxes, count_lines, gst_launch, gstreamer, needs_isolation,
                     raw_source, read_report, run, running, spot_box, spot_frames, wait_for)


def adapted(heading):
    """The recipe with a detector whose results are easy to foresee, and a file for its frames."""
    line = recipe("cameras", heading).replace("clanomaly @preset=surface", "clthreshold high=150")
    return re.sub(r"(videoconvert ! autovideosink|fakesink).*", "filesink location=out.raw", line)


def run_for_a_while(line, frames=5):
    with running([*gst_launch(line), "-e"]) as process:
        wait_for(lambda: count_lines() >= frames or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    return read_report()


def found_spots(count):
    return [[spot_box(index)] for index in range(count)]


def pack(layout, luma, cb, cr):
    """Each argument has the whole frame's size."""
    across, down = {"nv12": (2, 2), "i420": (2, 2), "y444": (1, 1)}.get(layout, (2, 1))
    cb, cr = cb[::down, ::across], cr[::down, ::across]
    even, odd = luma[:, ::2], luma[:, 1::2]
    if layout in ("yuy2", "uyvy"):
        return np.dstack([even, cb, odd, cr] if layout == "yuy2" else [cb, even, cr, odd]).ravel()
    chroma = [np.dstack([cb, cr])] if layout == "nv12" else [cb, cr]
    return np.concatenate([luma, *chroma], axis=None)


@pytest.mark.parametrize("layout", ["nv12", "i420", "y42b", "y444", "yuy2", "uyvy"])
def test_yuv_goes_straight_in_and_keeps_its_colour(camera, layout):
    frames = spot_frames(3)
    cb, cr = np.random.default_rng(1).integers(16, 240, (2, 120, 160), np.uint8)
    sent = np.array([pack(layout, luma, cb, cr) for luma in frames])
    sent.tofile("in.raw")
    camera(f"filesrc location=in.raw ! rawvideoparse format={layout} width=160 height=120")
    run(gst_launch(adapted("V4L2")))
    assert list(map(boxes, read_report())) == found_spots(3)

    near_the_box = np.zeros((120, 160), bool)
    near_the_box[10:60] = True
    changed = np.fromfile("out.raw", np.uint8).reshape(sent.shape) != sent
    assert changed.any(axis=1).all()
    assert not changed[:, ~pack(layout, *[near_the_box] * 3)].any()


def test_motion_jpeg(camera):
    camera(f"{raw_source(spot_frames(3))} ! videoconvert ! video/x-raw,format=Y42B ! jpegenc")
    run(gst_launch(adapted("Motion JPEG")))
    assert list(map(boxes, read_report())) == found_spots(3)


def test_h264_over_rtsp_has_every_frame_inspected_in_colour(rtsp_camera):
    lines = run_for_a_while(adapted("RTSP").replace("rtsp://camera/1", rtsp_camera), 20)
    assert list(map(boxes, lines)) == found_spots(len(lines))
    frames = np.fromfile("out.raw", np.uint8).reshape(len(lines), -1)
    chroma = frames[:, 160 * 120:].reshape(-1, 2, 60, 80).astype(int)
    assert np.abs(chroma[:, :, 50, 10] - rtsp_server.LEFT).max() <= 2
    assert np.abs(chroma[:, :, 50, 70] - rtsp_server.RIGHT).max() <= 2


def test_12_bits_are_kept_and_can_be_seen(camera):
    """The flaw is 1 level over the threshold, which 8 bits could not tell from the other spot."""
    frame = np.full((1, 120, 160), 3774, np.uint16)
    frame[0, 90, 20:36] = 4095
    frame[0, 90, 100:116] = 4094
    camera(f"{raw_source(frame)} ! capssetter caps=video/x-raw,bpp=16,depth=12")
    run(gst_launch(adapted("10-bit and 12-bit mono").replace("threshold=320", "threshold=318")))
    [line] = read_report()
    assert boxes(line) == [(20, 90, 16, 1)]
    shown = np.fromfile("out.raw", np.uint8).reshape(120, 160)
    assert (shown[90, 20], shown[0, 0]) == (255, 0)


def test_bayer_keeps_its_grey_levels(camera):
    spot_frames(1).tofile("in.raw")
    camera("filesrc location=in.raw blocksize=19200 "
           "! video/x-bayer,format=rggb,width=160,height=120,framerate=0/1 ! identity")
    run(gst_launch(adapted("Bayer and RGB")))
    [line] = read_report()
    assert boxes(line) == [spot_box(0)]
    assert line["results"][0]["detections"][0]["score"] == 200 - 150


def test_every_launch_line_copies_the_frames_of_aravissrc_at_once():
    lines = [line for block in BLOCKS for line in block.text.splitlines()
             if line.startswith("gst-launch-1.0") and "aravissrc" in line]
    safe = r"aravissrc[^!]*! video/[^!]*! gdppay ! gdpdepay ! queue "
    assert lines and [line for line in lines if not re.search(safe, line)] == []


@pytest.fixture
def simulator():
    """Aravis broadcasts to find cameras, so it must never see a real network."""
    assert "ISOLATED" in os.environ
    with running(["arv-fake-gv-camera-0.8", "-i", "127.0.0.1"]):
        wait_for(lambda: ":0F74 " in Path("/proc/net/udp").read_text())  # GigE Vision's port
        yield


@needs_isolation
@pytest.mark.parametrize("heading, width, height, depth", [
    ("GigE Vision and USB3 Vision", 640, 480, np.uint8),
    ("GigE Vision and USB3 Vision", 640, 480, np.uint16),
    ("Line-scan cameras", 2048, 256, np.uint8),
    ("Line-scan cameras", 2048, 1, np.uint8),
])
def test_gige_frames_are_measured_exactly(simulator, heading, width, height, depth):
    line = adapted(heading).replace("192.168.1.20", "127.0.0.1").replace("=256", f"={height}")
    line = line.replace("! clweb overlap=64 ", "")  # It would add rows to the frames.
    limit = 60 if depth == np.uint8 else 15000
    if depth == np.uint16:
        line = line.replace("GRAY8", "GRAY16_LE,bpp=16,depth=16")
    lines = run_for_a_while(line.replace("high=150", f"high={limit} output=input"))
    frames = np.fromfile("out.raw", depth).reshape(len(lines), height, width)
    flagged = [line["results"][0]["flagged_pixels"] for line in lines]
    assert flagged == (frames > limit).sum(axis=(1, 2)).tolist()
    assert 0 < min(flagged) and max(flagged) < width * height


@needs_isolation
def test_behind_a_gige_camera_frames_stay_whole_and_lost_ones_are_counted(simulator):
    """The simulator's picture is a ramp that rises by one level from each frame to the next."""
    line = (adapted("GigE Vision and USB3 Vision").replace("192.168.1.20", "127.0.0.1")
            .replace("exposure=5000", "exposure=10000 num-arv-buffers=12")
            .replace("width=640,height=480,framerate=25", "width=128,height=64,framerate=50")
            .replace("leaky=downstream", "leaky=downstream max-size-buffers=1")
            .replace("high=150", "high=60 output=input ! identity sleep-time=400000"))
    lines = run_for_a_while(line)
    frames = np.fromfile("out.raw", np.uint8).reshape(len(lines), 64, 128).astype(int)
    assert [line["results"][0]["flagged_pixels"] for line in lines] == [
        (frame > 60).sum() for frame in frames]
    assert (frames == (frames[:, :1, :1] + np.indices((64, 128)).sum(axis=0)) % 255).all()
    steps = np.diff(frames[:, 0, 0]) % 255
    missed = np.array([line.get("missed", 0) for line in lines[1:]])
    assert (steps > 4).any() and missed[steps > 4].all()


@pytest.mark.parametrize("layout", ["i420", "yuy2"])
@pytest.mark.parametrize("width, height", [(160, 120), (1280, 720)])
def test_a_reference_taken_as_described_differs_by_nothing(camera, layout, width, height):
    pack(layout, *np.random.default_rng(1).integers(16, 236, (3, height, width), np.uint8)).tofile(
        "in.raw")
    camera(f"filesrc location=in.raw ! rawvideoparse format={layout} width={width} height={height}")
    run(gst_launch(recipe("pictures", "Taking a reference")))
    run(gst_launch("v4l2src ! clabsdiff reference=good.png output=map ! clminmax "
                   "! clreport location=results.jsonl ! fakesink"))
    [line] = read_report()
    assert [result["status"] for result in line["results"]] == ["ok", "ok"]
    assert line["results"][1]["max"] == 0


@needs_isolation
def test_a_gige_bayer_camera(simulator):
    lines = run_for_a_while(adapted("Bayer and RGB").replace("high=150", "high=150 output=mask"))
    masks = np.fromfile("out.raw", np.uint8).reshape(len(lines), -1)
    flagged = [line["results"][0]["flagged_pixels"] for line in lines]
    assert flagged == (masks == 255).sum(axis=1).tolist() and min(flagged) > 0


@needs_isolation
@pytest.mark.parametrize("bits, pixel_format", [(10, 0x01100003), (12, 0x01100005)])
def test_a_gige_camera_is_asked_for_mono10_or_mono12(simulator, bits, pixel_format):
    """The simulator lacks these formats, and names them in its refusal."""
    line = adapted("10-bit and 12-bit mono").replace("depth=12", f"depth={bits}")
    assert str(pixel_format) in run(gst_launch(line), status=1).stderr


@needs_isolation
def test_each_trigger_gives_its_line_at_once_even_after_a_long_pause(simulator):
    Gst = gstreamer()
    gi.require_version("Aravis", "0.8")
    importlib.import_module("gi.repository.Aravis")  # gives the camera object its methods
    pipeline = Gst.parse_launch(adapted("Triggered cameras").replace("Line0", "Software")
                                .replace("aravissrc", "aravissrc name=camera num-buffers=3")
                                + " sync=false async=false")
    source = pipeline.get_by_name("camera")
    pipeline.set_state(Gst.State.PAUSED)
    control = source.props.camera
    delivered = threading.Semaphore(0)
    source.srcpads[0].add_probe(Gst.PadProbeType.BUFFER,
                                lambda *_: delivered.release() or Gst.PadProbeReturn.OK)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        wait_for(source.srcpads[0].has_current_caps)
        for trigger, pause in enumerate([0.3, 2.5, 0.1]):
            time.sleep(pause)
            assert count_lines() == trigger
            # On a busy machine the simulator loses frames before the source has them.
            wait_for(lambda: control.software_trigger() or delivered.acquire(timeout=10))
            wait_for(lambda: count_lines() > trigger)
    finally:
        pipeline.set_state(Gst.State.NULL)
    assert [line["frame"] for line in read_report()] == [0, 1, 2]
