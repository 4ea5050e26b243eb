# SPDX-License-Identifier: LGPL-2.1-or-later
"""tools/inspect on every kind of input, without the set-up that comes before it."""

import contextlib
import functools
import http.server
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageGrab

from support import (INSPECT, PATIENCE, ROOT, boxes, count_lines, gst_launch, raw_source,
                     read_report, run, running, spot_box, spot_frames, wait_for)

sys.path.append(str(ROOT / "tools"))
from inspector import scene  # noqa: E402

BRIGHT = ["--detector", "clthreshold high=150", "--output", "out"]
REPORT = "out/results.jsonl"


def box_colour(bgr):
    return np.abs(bgr.astype(int) - (0x20, 0x30, 0xff)).max(axis=-1) < 90


def read_video(path):
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield frame


def assert_spots_found(count):
    assert [boxes(line) for line in read_report(REPORT)] == [[spot_box(i)] for i in range(count)]
    annotated = list(read_video("out/annotated.webm"))
    assert len(annotated) == count
    for index, frame in enumerate(annotated):
        x, y, width, height = spot_box(index)
        assert box_colour(frame[y + height:y + height + 3, x:x + width]).any(axis=0).all()


@pytest.fixture
def video():
    """With sound, and with a name that a launch line would trip over."""
    name = 'a "part" ! #1 100%.mkv'
    run(gst_launch(f"{raw_source(spot_frames(12))} ! videoconvert ! jpegenc quality=90 "
                   "! matroskamux name=mux ! filesink location=video.mkv "
                   "audiotestsrc num-buffers=5 ! mux."))
    return Path("video.mkv").rename(name)


def test_the_built_in_scene_has_its_defects_found_and_nothing_else():
    output = run(INSPECT).stdout
    [folder] = Path("inspection").iterdir()
    lines = read_report(folder / "results.jsonl")
    assert len(lines) == scene.FRAMES == sum(1 for _ in read_video(folder / "annotated.webm"))
    for index, line in enumerate(lines):
        defects = [(d.x - index * scene.SPEED, d.y, d.length) for d in scene.DEFECTS]
        for x, y, length in defects:
            if length + 20 < x < scene.WIDTH - length - 20:
                assert any(0 <= x - bx < w and 0 <= y - by < h for bx, by, w, h in boxes(line))
        for left, top, _, _ in boxes(line):
            assert any(max(abs(x - left), abs(y - top)) < length + 20 for x, y, length in defects)
    failed = sum(line["verdict"] == "fail" for line in lines)
    assert f"({len(lines) - failed} pass, {failed} fail, 0 unknown)" in output


def test_a_video(video):
    run([*INSPECT, video, *BRIGHT])
    assert_spots_found(12)


def test_a_video_from_a_web_server(video):
    video.rename("video.mkv")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=os.getcwd())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run([*INSPECT, f"http://127.0.0.1:{server.server_port}/video.mkv", *BRIGHT],
            env={name: value for name, value in os.environ.items() if "proxy" not in name.lower()})
        server.shutdown()
    assert_spots_found(12)


@pytest.mark.parametrize("signal_format", ["video/x-raw,format=YUY2", "jpegenc quality=90"])
def test_a_camera(camera, signal_format):
    camera(f"{raw_source(spot_frames(5))} ! videoconvert ! {signal_format} ! identity")
    run([*INSPECT, "/dev/null", *BRIGHT])
    assert_spots_found(5)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_network_camera_is_stopped_with_its_video_whole(rtsp_camera, stop):
    with running([*INSPECT, rtsp_camera, *BRIGHT]) as process:
        wait_for(lambda: count_lines(REPORT) >= 5)
        process.send_signal(stop)
        assert process.wait(PATIENCE) == 0
    assert_spots_found(count_lines(REPORT))


def test_a_folder_of_many_sizes_and_formats():
    kinds = [("L", "png"), ("RGB", "png"), ("RGBA", "png"), ("P", "png"), ("L", "pgm"),
             ("L", "bmp"), ("RGB", "BMP"), ("L", "tif"), ("RGB", "tiff"), ("L", "gif"),
             ("L", "jpg"), ("RGB", "jpeg")]
    Path("parts/day 2").mkdir(parents=True)
    Path("parts/notes.txt").write_text("not a picture")
    names = [f"day 2/{index}.{suffix}" for index, (_, suffix) in enumerate(kinds)]
    for index, (mode, _) in enumerate(kinds):
        frame = spot_frames(index + 1, 61 + 37 * index % 100, 83 + 53 * index % 200)[index]
        Image.fromarray(frame).convert(mode).save(f"parts/{names[index]}")
    run([*INSPECT, "parts", *BRIGHT])

    lines = read_report(REPORT)
    assert [line["source"] for line in lines] == names
    for index, (name, line) in enumerate(zip(names, lines)):
        x, y, width, height = spot_box(index)
        assert boxes(line) == [(x, y, width, height)]
        assert line["results"][0]["detections"][0]["score"] == 50 or ".jp" in name
        annotated = cv2.imread(f"out/annotated/{name}.png")
        assert annotated.shape[1::-1] == Image.open(f"parts/{name}").size
        assert box_colour(annotated[y + height, x:x + width]).all()


def test_one_picture_keeps_its_16_bits():
    cv2.imwrite("deep.png", spot_frames(1)[0].astype(np.uint16) + 3000)
    run([*INSPECT, "deep.png", "--detector", "clthreshold high=3199", "--output", "out"])
    assert [boxes(line) for line in read_report(REPORT)] == [[spot_box(0)]]


def test_unreadable_pictures_are_named_and_the_rest_inspected():
    noise = np.random.default_rng(1).integers(0, 255, (64, 64), np.uint8)
    bad = {"empty.png": b"", "text.jpg": b"not a picture, whatever its name says",
           "deep-colour.png": cv2.imencode(".png", np.ones((8, 8, 3), np.uint16))[1].tobytes()}
    for suffix in "png", "jpg", "bmp", "pgm":
        bad[f"cut.{suffix}"] = cv2.imencode(f".{suffix}", noise)[1].tobytes()[:2000]
    os.mkdir("parts")
    for name, contents in bad.items():
        Path("parts", name).write_bytes(contents)
    cv2.imwrite("parts/whole.png", noise)

    errors = run([*INSPECT, "parts", *BRIGHT], status=1).stderr
    assert all(f"{name} was not inspected" in errors for name in bad), errors
    assert [line["source"] for line in read_report(REPORT)] == ["whole.png"]


@pytest.mark.parametrize("arguments, cause", [
    (["missing.avi"], "does not exist"),
    (["empty"], "no pictures"),
    (["sound.wav", "--detector", "clanomaly"], "no video"),
    (["--detector", "clanomaly radios=3"], "radios"),
    (["--detector", "clanomaly device=abacus"], "abacus"),
    (["--output", "earlier"], "earlier inspection"),
])
def test_a_mistake_is_named(arguments, cause):
    os.mkdir("empty")
    os.mkdir("earlier")
    Path("earlier/results.jsonl").write_text("{}\n")
    run(gst_launch("audiotestsrc num-buffers=1 ! wavenc ! filesink location=sound.wav"))
    assert cause in run([*INSPECT, *arguments], status=1).stderr
    assert Path("earlier/results.jsonl").read_text() == "{}\n"


@contextlib.contextmanager
def display():
    with running(["Xvfb", "-displayfd", "1", "-screen", "0", "320x240x24", "-noreset"],
                 stdout=subprocess.PIPE) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()
        server.wait(PATIENCE)


def test_a_window_shows_the_boxes():
    source = "videotestsrc is-live=true pattern=ball ! video/x-raw,width=160,height=120"
    with display() as name, running([*INSPECT, "--source", source, *BRIGHT],
                                    env=os.environ | {"DISPLAY": name}) as process:
        wait_for(lambda: box_colour(np.array(ImageGrab.grab(xdisplay=name))[..., ::-1]).sum() > 50)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert len(read_report(REPORT)) == len(list(read_video("out/annotated.webm"))) > 0


def test_a_display_that_is_gone_costs_no_result(video):
    with display() as name:
        pass
    run([*INSPECT, video, *BRIGHT], env=os.environ | {"DISPLAY": name})
    assert_spots_found(12)
