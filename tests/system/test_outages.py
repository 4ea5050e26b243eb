# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the operator and the PLC are told of a camera that drops out, or loses frames."""

import contextlib
import os
import socket
from pathlib import Path

from browser import Page, ask
from line import REPORT, make_job, running_line
from plc import FAIL, NO_CAMERA, PASS, Plc
from support import INSPECT, count_lines, needs_isolation, read_report, run, wait_for

FRAMES = "fdsrc blocksize=3072 ! rawvideoparse format=gray8 width=64 height=48 framerate=1000/1"
# Each time that the camera is opened, its second frame breaks it.
FRAGILE = "identity error-after=2"


@contextlib.contextmanager
def watched_line(*options):
    make_job("jobs/1-caps", "Caps\nrepeated-frames=good")  # The tests send one frame many times.
    with running_line("--modbus", "0", "--stale", "1000", "--timeout", "1000", *options,
                      camera=os.devnull) as line, Plc(line) as plc:
        yield line, plc


def test_a_camera_that_drops_out_takes_the_last_pass_with_it(browser, camera):
    camera(f"{FRAMES} ! {FRAGILE}")
    with watched_line("--serve", "0") as (line, plc):
        page = Page(browser, line)
        line.send("g")
        page.until("#verdict", "PASS")
        line.send("g", wait=False)
        page.until("#verdict", "NO CAMERA")
        now = plc.until(lambda now: now.faults)
        assert (now.ready, now.faults) == (0, NO_CAMERA)
        assert (now.valid, now.good, now.latest_good) == (1, 0, 0)
        assert b"clinspect_ready 0" in ask(line, "/metrics")[1]

        line.send("g", wait=False)
        page.until("#verdict", "PASS")
        plc.until(lambda now: (now.faults, now.latest_good) == (0, 1))
    first, second = read_report(REPORT)
    assert "gap" not in first and second["gap"] >= 1


def test_a_camera_that_never_sends_a_frame_ends_the_run(camera):
    camera("appsrc is-live=true caps=video/x-raw,format=GRAY8,width=64,height=48,framerate=10/1")
    make_job("job")
    assert "no frame within --timeout" in run(
        [*INSPECT, "--job", "job", os.devnull, "--timeout", "0.1", "-o", "run"], status=1).stderr


@needs_isolation
def test_a_triggered_camera_is_ready_again_before_its_next_frame(camera):
    """It can be opened only while the file "cable" exists."""
    camera('udpsrc address=127.0.0.1 port=5004 '
           f'caps="video/x-raw,format=GRAY8,width=64,height=48,framerate=0/1" ! {FRAGILE} '
           'filesrc location=cable ! fakesink async=false')
    cable = Path("cable")
    cable.touch()
    with watched_line() as (line, plc), socket.socket(type=socket.SOCK_DGRAM) as trigger:
        trigger.connect(("127.0.0.1", 5004))
        for part, (frame, verdict) in enumerate([(line.good, PASS), (line.bad, FAIL)], 1):
            cable.touch()
            plc.until(lambda now: (now.ready, now.faults) == (1, 0))
            trigger.send(frame.tobytes())
            now = plc.take()
            assert (now.part, now.verdict) == (part, verdict)
            cable.unlink()
            trigger.send(frame.tobytes())
            plc.until(lambda now: (now.ready, now.faults) == (0, NO_CAMERA))
    assert read_report(REPORT)[1]["gap"] >= 1


def test_lost_frames_are_counted_on_the_page_and_in_the_registers(browser, camera):
    camera(f"{FRAMES} ! identity drop-probability=0.5")
    with watched_line("--serve", "0") as (line, plc):
        page = Page(browser, line)
        line.send("g" * 100, wait=False)
        wait_for(lambda: count_lines(REPORT) >= 10)

        def agrees():
            """With the timestamps, by which a frame lasts a millisecond."""
            lines = read_report(REPORT)
            lost = (lines[-1]["pts"] - lines[0]["pts"]) // 10 ** 6 + 1 - len(lines)
            return (lost > 0 and plc.read().missed == lost
                    and page.text("#notice") == f"Frames lost before inspection: {lost}."
                    and f"missed_frames_total {lost}\n".encode() in ask(line, "/metrics")[1])
        wait_for(agrees)
