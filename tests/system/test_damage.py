# SPDX-License-Identifier: LGPL-2.1-or-later
"""A frame that a decoder patched up, or that videorate made up, is no pass."""

import os
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import INSPECT, gst_launch, raw_source, read_report, run

# It passes whatever it is shown of these frames, smeared or not.
LENIENT = ["--detector", "clminmax expect=mean=20..", "--keep", "none", "--output", "out"]
H264 = ("videoconvert ! video/x-raw,format=I420 "
        "! x264enc tune=zerolatency key-int-max=10 threads=1 option-string=scenecut=0")


def noisy_frames(count):
    return np.random.default_rng(1).integers(60, 180, (count, 96, 128), np.uint8)


def inspect(*source, status):
    done = run([*INSPECT, *source, *LENIENT], status=status)
    return read_report("out/results.jsonl"), done.stdout + done.stderr


def passes(lines):
    return [line["verdict"] == "pass" for line in lines]


@pytest.mark.parametrize("harm", ["hole", "cut", "none"])
def test_damaged_motion_jpeg(harm):
    for index, frame in enumerate(noisy_frames(6)):
        data = cv2.imencode(".jpg", frame)[1].tobytes()
        if index in (2, 3) and harm != "none":
            data = data[:3000] + (data[4000:] if harm == "hole" else data[-2:])
        Path(f"{index}.jpg").write_bytes(data)
    lines, _ = inspect("--source", "multifilesrc location=%d.jpg caps=image/jpeg,framerate=10/1 "
                       "! jpegdec", status=int(harm != "none"))
    assert passes(lines) == [harm == "none" or index not in (2, 3) for index in range(6)]


def test_a_sound_jpeg_that_is_read_in_blocks():
    cv2.imwrite("one.jpg", noisy_frames(1)[0])
    assert passes(inspect("--source", "filesrc location=one.jpg ! jpegdec", status=0)[0]) == [True]


def packets_of(frames):
    """RTP packets, each with the number of its frame."""
    run(gst_launch(f"{raw_source(frames)} ! {H264} ! rtph264pay mtu=500 config-interval=-1 "
                   "! rtpstreampay ! filesink location=rtp"))
    data, frame = Path("rtp").read_bytes(), 0
    while data:
        length = 2 + int.from_bytes(data[:2], "big")
        yield frame, data[2:length]
        frame += data[3] >> 7
        data = data[length:]


def write_capture(path, packets):
    """As a pcap file of IPv4 and UDP, at 25 frames a second."""
    with open(path, "wb") as file:
        file.write(struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101))
        for frame, packet in packets:
            size = len(packet) + 28
            file.write(struct.pack("<IIII", 1 + frame // 25, frame % 25 * 40000, size, size)
                       + struct.pack(">BxH5xB10xHHH2x", 0x45, size, 17, 5004, 5004, size - 20)
                       + packet)


@pytest.mark.parametrize("hurt, decoder", [(10, "avdec_h264"), (13, "avdec_h264"),
                                           (13, "openh264dec")])
def test_frames_after_a_lost_packet_are_unknown_until_the_next_keyframe(hurt, decoder):
    packets = list(packets_of(noisy_frames(30)))
    of_that_frame = [index for index, (frame, _) in enumerate(packets) if frame == hurt]
    del packets[of_that_frame[-2]]
    write_capture("rtp.pcap", packets)
    lines, _ = inspect(
        "--source", "filesrc location=rtp.pcap ! pcapparse ! application/x-rtp,media=video,"
        f"clock-rate=90000,encoding-name=H264 ! rtph264depay ! h264parse ! {decoder}", status=1)
    passed = passes(lines)  # The decoder may leave frames out, so the last ten count from the end.
    assert all(passed[:hurt - 2]) and not any(passed[hurt:-10]) and all(passed[-10:])


@pytest.mark.parametrize("less", [0, 100, 188 * 3])
def test_a_transport_stream_that_ends_within_a_frame(less):
    run(gst_launch(f"{raw_source(noisy_frames(12))} ! {H264} bitrate=8000 ! mpegtsmux "
                   "! filesink location=video.ts"))
    data = Path("video.ts").read_bytes()
    Path("video.ts").write_bytes(data[:len(data) - less])
    lines, said = inspect("video.ts", status=int(less > 0))
    assert sum(passes(lines)) == 12 if less == 0 else 4 < sum(passes(lines)) < 12
    assert ("cut short" in said) == (less > 0)


@pytest.mark.parametrize("encoding", [
    "theoraenc ! oggmux", "x264enc bframes=3 key-int-max=6 option-string=open-gop=1 ! mp4mux"])
def test_a_sound_video_passes(encoding):
    run(gst_launch(f"{raw_source(noisy_frames(14))} ! videoconvert ! video/x-raw,format=I420 "
                   f"! {encoding} ! filesink location=video"))
    assert passes(inspect("video", status=0)[0]) == [True] * 14


def save_gif(frames, **options):
    first, *others = map(Image.fromarray, frames)
    first.save("moving.gif", save_all=True, append_images=others, loop=0, duration=40, **options)


@pytest.mark.parametrize("as_uri", [False, True])
def test_every_frame_of_an_animated_gif_is_inspected_once(as_uri, monkeypatch):
    """Only a patch changes in the last frames, and the file holds no more than that."""
    monkeypatch.setenv("GDK_PIXBUF_MODULE_FILE", os.devnull)
    frames = noisy_frames(7)
    frames[4:] = frames[3]
    for index in range(4, 7):
        frames[index, 30:50, 10 * index:10 * index + 9] = 10 * index
    save_gif(frames, disposal=[1, 2, 1, 1, 1, 1, 1])
    lines, _ = inspect(Path("moving.gif").resolve().as_uri() if as_uri else "moving.gif", status=0)
    assert [line["results"][0]["mean"] for line in lines] == pytest.approx(frames.mean(axis=(1, 2)))
    assert [line["pts"] for line in lines] == [index * 40 * 10 ** 6 for index in range(7)]


def test_an_animated_gif_that_is_cut_short():
    save_gif(noisy_frames(4))
    os.truncate("moving.gif", os.path.getsize("moving.gif") - 1000)
    lines, said = inspect("moving.gif", status=1)
    assert passes(lines) == [True] * 3 and "cut short" in said


def test_frames_that_videorate_drops_are_missed():
    lines, said = inspect("--source", f"{raw_source(noisy_frames(20))} framerate=20/1 ! videorate "
                          "! video/x-raw,framerate=5/1", status=1)
    assert "videorate dropped" in said and lines[2]["missed"] == 3


def test_frames_that_videorate_repeats_are_unknown():
    lines, _ = inspect("--source", f"{raw_source(noisy_frames(5))} framerate=5/1 ! videorate "
                       "! video/x-raw,framerate=15/1", status=1)
    assert len(lines) >= 12 and 4 <= sum(passes(lines)) <= 5


def test_rtsp_comes_by_tcp(rtsp_camera, monkeypatch):
    monkeypatch.setenv("GST_DEBUG", "rtspsrc:5")
    elements = f"rtspsrc location={rtsp_camera} latency=50 ! decodebin"
    for source in [rtsp_camera], ["--source", elements]:
        said = run([*INSPECT, *source, *LENIENT, "--append", "--seconds", "0.1"]).stderr
        assert "RTP/AVP/TCP" in said and "client_port" not in said
