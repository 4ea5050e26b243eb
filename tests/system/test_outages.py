# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the operator and the PLC are told of a camera that drops out, or loses frames."""

import contextlib
import os
import socket

from browser import Page, ask
from line import REPORT, make_job, running_line
from plc import NO_CAMERA, Plc
from support import count_lines, needs_isolation, read_report, wait_for

FRAMES = "fdsrc blocksize=3072 ! rawvideoparse format=gray8 width=64 height=48 framerate=1000/1"


@contextlib.contextmanager
def watched_line(browser, *options, first=""):
    make_job("jobs/1-caps", "Caps\nrepeated-frames=good")  # The tests send one frame many times.
    with running_line("--serve", "0", "--modbus", "0", "--stale", "1000", *options,
                      camera=os.devnull) as line, Plc(line) as plc:
        line.send(first)  # A camera that times out before it has ever worked ends the run.
        yield line, Page(browser, line), plc


def test_a_camera_that_drops_out_takes_the_last_pass_with_it(browser, camera):
    camera(FRAMES)
    with watched_line(browser, "--timeout", "2", first="g") as (line, page, plc):
        wait_for(lambda: line.send("g") or page.text("#verdict") == "PASS")
        page.until("#verdict", "NO CAMERA")
        now = plc.read()
        assert (now.ready, now.faults) == (0, NO_CAMERA)
        assert (now.valid, now.good, now.latest_good) == (1, 0, 0)
        assert b"clinspect_ready 0" in ask(line, "/metrics")[1]

        def recovered():
            line.process.stdin.buffer.write(line.good.tobytes())
            line.process.stdin.flush()
            now = plc.read()
            return (page.text("#verdict"), now.faults, now.latest_good) == ("PASS", 0, 1)
        wait_for(recovered)
    assert read_report(REPORT)[line.sent]["gap"] >= 2


@needs_isolation
def test_a_triggered_camera_is_ready_again_before_its_next_frame(browser, camera):
    camera('udpsrc address=127.0.0.1 port=5004 '
           'caps="video/x-raw,format=GRAY8,width=64,height=48,framerate=0/1"')
    with watched_line(browser, "--timeout", "2") as (line, _, plc), \
            socket.socket(type=socket.SOCK_DGRAM) as trigger:
        def trigger_if_ready(frame):
            """The camera may time out before the datagram arrives, so it can take several."""
            now = plc.read()
            if now.ready and not now.faults:
                trigger.sendto(frame.tobytes(), ("127.0.0.1", 5004))
            return now

        wait_for(lambda: trigger_if_ready(line.good).passed)
        plc.until(lambda now: (now.ready, now.faults) == (0, NO_CAMERA))
        wait_for(lambda: trigger_if_ready(line.bad).failed)
        plc.until(lambda now: (now.ready, now.faults) == (0, NO_CAMERA))
    assert next(each for each in read_report(REPORT) if each["verdict"] == "fail")["gap"] >= 2


def test_lost_frames_are_counted_on_the_page_and_in_the_registers(browser, camera):
    camera(f"{FRAMES} ! identity drop-probability=0.5")
    with watched_line(browser) as (line, page, plc):
        line.process.stdin.buffer.write(line.good.tobytes() * 100)
        line.process.stdin.flush()
        wait_for(lambda: count_lines(REPORT) >= 10)

        def agrees():
            """With the timestamps, by which a frame lasts a millisecond."""
            lines = read_report(REPORT)
            lost = (lines[-1]["pts"] - lines[0]["pts"]) // 10 ** 6 + 1 - len(lines)
            return (lost > 0 and plc.read().missed == lost
                    and page.text("#notice") == f"Frames lost before inspection: {lost}."
                    and f"missed_frames_total {lost}\n".encode() in ask(line, "/metrics")[1])
        wait_for(agrees)
