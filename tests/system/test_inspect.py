# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect run, which is tools/inspect without its set-up, on every kind of input. Also the
program's list of devices, and what is linked into it."""

import contextlib
import functools
import http.server
import os
import re
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageGrab

from support import (INSPECT, PATIENCE, boxes, count_lines, gst_launch, raw_source,
                     read_report, run, running, spot_box, spot_frames, wait_for)

BRIGHT = ["--detector", "clthreshold high=150", "--output", "out", "--keep", "annotated"]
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


def test_the_built_in_scene_has_its_parts_counted_judged_and_measured():
    assert "Parts: 12 (8 pass, 4 fail, 0 unknown)" in run(INSPECT).stdout
    [folder] = Path("inspection").iterdir()
    lines = read_report(folder / "results.jsonl")
    assert {index: [reason.split(":")[0] for reason in line["reasons"]]
            for index, line in enumerate(lines) if line["verdict"] != "pass"} == {
        2: ["compare"], 5: ["bore"], 7: ["compare"], 10: ["compare"]}
    assert [line["results"][-1]["diameter"] for line in lines] == pytest.approx(
        [4.4] * 5 + [4.54] + [4.4] * 6, abs=0.01)

    # The video has the whole belt, and beside it the last part: here the scratched one.
    video = cv2.VideoCapture(str(folder / "annotated.webm"))
    frames = [index in (60, 80) and video.retrieve()[1]
              for index, _ in enumerate(iter(video.grab, False))]
    assert len(frames) == 300 and frames[60].shape[:2] == (540, 1280)
    assert box_colour(frames[80][:270, 960:]).sum() > 500 > box_colour(frames[60][:, 960:]).sum()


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


def test_a_picture_in_a_format_that_cannot_be_read_does_not_slip_by():
    Path("parts").mkdir()
    Image.fromarray(spot_frames(1)[0]).save("parts/1.png")
    Path("parts/2.HEIC").write_bytes(b"\0\0\0\x10ftypheic\0\0\0\0")
    run([*INSPECT, "parts", *BRIGHT], status=1)
    assert [line["verdict"] for line in read_report(REPORT)] == ["fail", "unknown"]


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
    assert "notes.txt is skipped" in run([*INSPECT, "parts", *BRIGHT]).stderr

    lines = read_report(REPORT)
    assert [line["source"] for line in lines] == names
    assert [line["file"] for line in lines] == [f"parts/{name}" for name in names]
    assert [line["picture"] for line in lines] == [f"annotated/{name}.png" for name in names]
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
    bad = {"empty.png": b"", "text.jpg": b"not a picture, whatever its name says"}
    for suffix in "png", "jpg", "bmp", "pgm":
        bad[f"cut.{suffix}"] = cv2.imencode(f".{suffix}", noise)[1].tobytes()[:2000]
    os.mkdir("parts")
    for name, contents in bad.items():
        Path("parts", name).write_bytes(contents)
    cv2.imwrite("parts/whole.png", noise)

    errors = run([*INSPECT, "parts", *BRIGHT], status=1).stderr
    assert all(f"{name} was not inspected" in errors for name in bad), errors
    assert {line["source"]: line["verdict"] for line in read_report(REPORT)} == {
        **dict.fromkeys(bad, "unknown"), "whole.png": "fail"}


def verdicts():
    return [line["verdict"] for line in read_report(REPORT)]


def test_every_page_is_inspected():
    pages = [Image.fromarray(frame) for frame in spot_frames(3)]
    pages[0] = Image.new("L", (50, 40), 100)
    pages[0].save("pages.tif", save_all=True, append_images=pages[1:])
    run([*INSPECT, "pages.tif", *BRIGHT])
    lines = read_report(REPORT)
    assert [(line["page"], boxes(line)) for line in lines] == [
        (1, []), (2, [spot_box(1)]), (3, [spot_box(2)])]
    assert len(os.listdir("out/annotated")) == 3 and lines[1]["picture"] != lines[2]["picture"]


def test_an_animation_that_is_not_read_whole_is_no_success():
    first, second = (Image.fromarray(frame) for frame in spot_frames(2))
    first.save("moving.png", save_all=True, append_images=[second])
    assert "only the first frame" in run([*INSPECT, "moving.png", *BRIGHT], status=1).stderr


@pytest.mark.parametrize("command", ["default", "recipe"])
def test_the_default_detector_passes_only_a_plain_lit_surface(command, recipes):
    random = np.random.default_rng(1)
    frames = {"good": random.normal(150, 3, (200, 240)), "black": np.zeros((200, 240)),
              "dark": random.normal(8, 0.4, (200, 240)), "white": np.full((200, 240), 255)}
    for side in 8, 12, 16, 24, 60, 150:
        frames[f"hole-{side}"] = frames["good"].copy()
        frames[f"hole-{side}"][30:30 + side, 40:40 + side] = 20
    os.mkdir("parts")
    for name, frame in frames.items():
        cv2.imwrite(f"parts/{name}.png", frame.astype(np.uint8))
    cv2.imwrite("parts/good-16-bit.png", (frames["good"] * 200).astype(np.uint16))
    run([*(INSPECT if command == "default" else [recipes / "surface-defects"]), "parts",
         "--output", "out"])
    assert {line["source"] for line in read_report(REPORT) if line["verdict"] != "fail"} == {
        "good.png", "good-16-bit.png"}


@pytest.mark.parametrize("colour", ["black", "white"])
def test_the_default_detector_fails_video_black_and_white(colour):
    run([*INSPECT, "--output", "out", "--source",
         f"videotestsrc pattern={colour} num-buffers=1 ! video/x-raw,format=I420"])
    assert verdicts() == ["fail"]


@pytest.mark.parametrize("encoding", ["x264enc ! mp4mux faststart=true", "jpegenc ! avimux",
                                      "vp8enc deadline=1 ! webmmux"])
def test_a_cut_or_damaged_video_is_no_success(encoding):
    run(gst_launch(f"{raw_source(spot_frames(40))} ! videoconvert ! video/x-raw,format=I420 "
                   f"! {encoding} ! filesink location=video"))
    command = [*INSPECT, "video", "--detector", "clthreshold high=150", "--keep", "none"]
    run(command)
    contents = Path("video").read_bytes()
    start, length = len(contents) * 4 // 5, len(contents) // 10
    for harm, rest in ("cut", b""), ("zeroed", bytes(length) + contents[start + length:]):
        Path("video").write_bytes(contents[:start] + rest)
        assert re.search("damaged|lost", run([*command, "--output", harm], status=1).stderr)
        assert count_lines(f"{harm}/results.jsonl") > 10


@pytest.mark.parametrize("detector, status, message", [
    ("identity", 1, "no element inspected: 2"),
    ("clthreshold high=3000", 1, "could not be judged: 2"),
    ('clthreshold high=150 ! clreport location="" forward=failed', 0, "without a line: 1"),
    ('clthreshold high=150 ! queue ! clreport location="" forward=failed', 0, "without a line: 1"),
])
def test_the_status_is_0_only_if_every_frame_was_inspected(detector, status, message):
    os.mkdir("parts")
    cv2.imwrite("parts/0.png", np.full((120, 160), 100, np.uint8))
    cv2.imwrite("parts/1.png", spot_frames(1)[0])
    done = run([*INSPECT, "parts", "--detector", detector, "--output", "out"], status=status)
    assert message in done.stdout + done.stderr
    assert "pass" not in verdicts()
    assert status == 1 or [line["source"] for line in read_report(REPORT)] == ["1.png"]


def test_each_of_several_detectors_sees_the_picture():
    cv2.imwrite("white.png", np.full((40, 80), 240, np.uint8))
    run([*INSPECT, "white.png", "--output", "out", "--detector",
         'clthreshold high=250 roi=0,0,40,40 label="a ! output=b"!clthreshold high=100 '
         "roi=40,0,40,40 output=mask ! clthreshold high=250"])
    [line] = read_report(REPORT)
    assert boxes(line) == 2 * [(40, 0, 40, 40)]


def test_strict_tells_a_script_about_rejects(video):
    run([*INSPECT, video, "--strict", "--detector", "clthreshold high=150"], status=3)
    run([*INSPECT, video, "--strict", "--detector", "clthreshold high=250"])
    assert len(os.listdir("inspection")) == 2


def test_strict_does_not_vouch_for_pictures_that_it_never_reached():
    os.mkdir("parts")
    cv2.imwrite("good.png", np.full((480, 640), 100, np.uint8))
    for number in range(20000):
        os.link("good.png", f"parts/{number}.png")
    with running([*INSPECT, "parts", "--strict", *BRIGHT, "--keep", "none"],
                 stderr=subprocess.PIPE) as process:
        wait_for(lambda: count_lines(REPORT) > 0)
        process.terminate()
        assert process.wait(PATIENCE) == 1
        assert "Interrupted" in str(process.stderr.read())
    assert set(verdicts()) == {"pass"}


@pytest.mark.parametrize("relying", [["--strict"], ["--modbus", "0"], ["--serve", "0"]])
def test_a_detector_that_only_measures_is_for_people_alone(video, relying):
    run([*INSPECT, video, "--detector", "clminmax"])
    refused = run([*INSPECT, video, "--detector", "clminmax", *relying], status=1)
    assert "could fail a part" in refused.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--source", "", "--modbus", "0"], "--source is empty"),
    (["--detector", "", "--strict"], "--detector is empty"),
    (["--seconds", "-1"], "--seconds is -1"), (["--timeout", "nan"], "--timeout is nan"),
    (["--sample", "-1"], "whole number"), (["--keep", "all"], "Use rejects"),
    (["--append"], "needs --output"), (["--modbus-writes"], "needs --modbus"),
    (["--stale", "0"], "above 0"), (["--jobs", "nowhere"], "not a folder"),
])
def test_a_mistake_in_the_command_line_is_named(arguments, cause):
    assert cause in run([*INSPECT, *arguments], status=2).stderr


@pytest.mark.parametrize("arguments, cause", [
    (["missing.avi"], "does not exist"),
    (["empty"], "no pictures"),
    (["sound.wav", "--detector", "clanomaly"], "no video"),
    (["--detector", "clanomaly radios=3"], "radios"),
    (["--detector", "clanomaly device=abacus"], "abacus"),
    (["--detector", "clthreshold high=150 ! identity drop-probability=1"], "drops or repeats"),
    (["--output", "earlier"], "earlier inspection"),
])
def test_a_mistake_is_named(arguments, cause):
    os.mkdir("empty")
    os.mkdir("earlier")
    Path("earlier/results.jsonl").write_text("{}\n")
    if "sound.wav" in arguments:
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


def test_devices_are_listed_or_a_driver_is_advised():
    assert re.match(r"0  \S.*\((cpu|gpu|accelerator)", re.sub(
        r"(?m)^[- ] .*\n", "", run(["clinspect", "devices"]).stdout))
    os.mkdir("no-drivers")
    assert "pocl-opencl-icd" in run(["env", "OCL_ICD_VENDORS=no-drivers/", "clinspect", "devices"],
                                    status=1).stderr


def test_the_program_holds_no_second_copy_of_the_elements():
    """Their types could not be registered again when GStreamer loads the plugin."""
    symbols = run(["nm", "--defined-only", shutil.which("clinspect")]).stdout
    assert "gst_cl_json_line" in symbols and not re.search(r"gst_cl_\w+_get_type", symbols)
