# SPDX-License-Identifier: LGPL-2.1-or-later
"""--trigger and views, and what a run keeps for the PLC through a kill and a full disk."""

import contextlib
import importlib
import json
import math
import os
import signal
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import gi
import numpy as np
import pytest
from PIL import Image

import simulation
from line import REPORT, TOKEN, make_job, running_line
from plc import (ACKNOWLEDGE, COMMAND, DISK_FULL, FAIL, JOB_REFUSED, JOB_REQUEST, NO_CAMERA, PASS,
                 TRIGGER, UNKNOWN, Plc)
from support import INSPECT, PATIENCE, needs_isolation, read_report, run, wait_for

SPOTS = "[spots]\nelement=clthreshold\nhigh=150\n"
RESERVE = Path("run/.clinspect-reserve")


@contextlib.contextmanager
def connected(*options, **settings):
    with running_line("--modbus", "0", "--stale", "1000", "--append", *options,
                      **settings) as line, Plc(line) as plc:
        plc.until(lambda now: now.trigger_ready if "--trigger" in options else now.ready)
        yield line, plc


def triggered(*options, deadline=PATIENCE, **settings):
    return connected("--trigger", "--deadline", str(deadline), *options, **settings)


def inspect(line, plc, number, kind):
    plc.trigger(number)
    line.send(kind, wait=False)
    return plc.take()


def test_each_trigger_gets_the_next_frame_and_its_values():
    make_job("job", "Caps\nvalues=spots.count, SPOTS.width,spots.nothing")
    with triggered(job="job") as (line, plc):
        assert all(map(math.isnan, plc.values(32)))
        plc.trigger(700)
        line.send("b")
        now = plc.until(lambda now: now.valid)
        assert (now.part_trigger, now.trigger_taken, now.verdict) == (700, 700, FAIL)
        assert plc.values(2) == (1, 16) and all(map(math.isnan, plc.values(32)[2:]))
        for _ in range(3):  # as a PLC writes all its outputs in every cycle
            assert not plc.write_registers(ACKNOWLEDGE, [1, 0, 0, 701], slave=1).isError()
        line.send("g")
        now = plc.take()
        assert (now.part, now.part_trigger, now.good, now.waiting) == (2, 701, 1, 1)

        plc.until(lambda now: now.latest_good)
        plc.trigger(702)  # Its frame never comes, and no other part may stand in for it.
        assert not plc.read().latest_good
        assert (inspect(line, plc, 703, "g").verdict, plc.take().verdict) == (UNKNOWN, PASS)
    assert [part["trigger"] for part in read_report(REPORT)] == [700, 701, 702, 703]


@pytest.mark.parametrize("elements, frames, reason", [
    ("", "", "No frame came"),
    ("[stuck]\nelement=identity\nsleep-time=900000000\n", "g", "deadline")])
def test_a_trigger_without_a_result_in_time_is_unknown(elements, frames, reason):
    make_job("job", elements=SPOTS + elements)
    with triggered(job="job", deadline=0.2) as (line, plc):
        assert inspect(line, plc, 9, frames).verdict == UNKNOWN
    assert reason in read_report(REPORT)[0]["reasons"][0]


def test_a_camera_that_has_frozen_between_two_triggers_passes_nothing(camera):
    camera("videotestsrc is-live=true num-buffers=1 pattern=ball foreground-color=0xff808080 "
           "background-color=0xff404040 ! video/x-raw,format=GRAY8,width=64,height=48 "
           "! imagefreeze is-live=true")
    with triggered(camera="/dev/null") as (line, plc):
        assert inspect(line, plc, 1, "").verdict == UNKNOWN
    assert "frozen" in read_report(REPORT)[0]["reasons"][0]


def post(port, body=""):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as server:
        server.request("POST", "/trigger", body, {"Authorization": f"Bearer {TOKEN}"})
        answer = server.getresponse()
        return answer.status, answer.read().decode()


def test_http_triggers_get_their_lines_and_a_live_camera_has_no_other_frame_inspected():
    make_job("job", "Caps\nrepeated-frames=good", SPOTS + "expect=count=1..\n")
    source = ("videotestsrc is-live=true pattern=ball background-color=0xff404040 "
              "! video/x-raw,format=GRAY8,width=64,height=48,framerate=20/1")
    with triggered("--serve", "0", "--lot", "L1", job="job", source=source) as (line, plc):
        port = line.port("page")
        assert post(port, "0")[0] == post(port, "x")[0] == 400
        first = post(port)
        with ThreadPoolExecutor() as clients:
            answers = [first, *clients.map(lambda number: post(port, str(number)), [7, 8, 9])]
        assert plc.read().part_trigger == 0
    assert sorted(answers) == [(200, text) for text in Path(REPORT).read_text().splitlines(True)]
    parts = [json.loads(text) for _, text in answers]
    assert [(part["trigger"], part["lot"]) for part in parts] == [(n, "L1") for n in (1, 7, 8, 9)]
    assert parts[0]["verdict"] == "pass" and not any("missed" in part for part in parts)


@pytest.mark.parametrize("options, cause", [
    ("--trigger", "needs --modbus or --serve"), ("--deadline 2", "needs --trigger"),
    ("--trigger --modbus 0 --deadline 0", "above 0")])
def test_a_wrong_option_is_named(options, cause):
    assert cause in run([*INSPECT, *options.split()], status=2).stderr


def test_triggers_that_wait_are_judged_by_the_job_of_their_time():
    os.mkdir("parts")
    for name in range(9):
        Image.fromarray(simulation.draw(True)).save(f"parts/{name}.png")
    make_job("jobs/1-caps", elements=SPOTS + "[slow]\nelement=identity\nsleep-time=150000\n")
    make_job("jobs/2-lids", elements=SPOTS.replace("150", "250"))
    with triggered("--jobs", "jobs", "--modbus-writes", camera="parts") as (line, plc):
        for number in range(1, 7):
            plc.trigger(number)
        plc.until(lambda now: now.backlog > 0 or now.waiting == 6)
        plc.write(JOB_REQUEST, 2)
        plc.until(lambda now: now.job == 2)
        plc.trigger(7)
        results = [plc.take() for _ in range(7)]
    assert [(now.part_trigger, now.part_job, now.verdict) for now in results] == [
        *((number, 1, FAIL) for number in range(1, 7)), (7, 2, PASS)]


def test_a_kill_loses_no_result_trigger_count_job_or_lot():
    make_job("jobs/2-lids", "Lids\nvalues=spots.count")
    options = "--jobs", "jobs", "--modbus-writes", "--lot", "L7"
    with triggered(*options) as (line, plc):
        plc.write(JOB_REQUEST, 2)
        plc.until(lambda now: now.job == 2)
        inspect(line, plc, 1, "g")
        plc.write(COMMAND, 1)
        for number, kind in (2, "b"), (3, "g"):
            plc.trigger(number)
            line.send(kind, wait=False)
            plc.until(lambda now: now.waiting == number - 1)
        plc.trigger(4)
    with triggered(*options) as (line, plc):
        assert not plc.write_registers(ACKNOWLEDGE, [1, 0, 1, 4], slave=1).isError()
        now = plc.until(lambda now: now.waiting == 3)
        assert (now.job, now.trigger_taken, now.passed, now.failed, now.unknown) == (2, 4, 1, 1, 1)
        assert plc.values(1) == (1,)
        results = [plc.take() for _ in range(3)] + [inspect(line, plc, 5, "g")]
    assert [(now.part, now.part_trigger, now.verdict, now.good, now.part_job)
            for now in results] == [
        (2, 2, FAIL, 0, 2), (3, 3, PASS, 1, 2), (4, 4, UNKNOWN, 0, 2), (5, 5, PASS, 1, 2)]
    assert {(part["job"], part["lot"]) for part in read_report(REPORT)} == {("Lids", "L7")}


def test_an_acknowledgement_from_the_run_before_takes_no_part_of_a_new_folder():
    with connected() as (line, plc):
        plc.acknowledge(1)
        line.send("b")
        plc.until(lambda now: now.valid)
        plc.acknowledge(1)
        assert plc.read().part == 1
        plc.acknowledge(0)
        assert plc.take().part == 1 and not plc.read().valid
        assert plc.write(TRIGGER, 1) is not None


def test_a_job_that_fails_on_the_first_frame_passes_nothing_and_gives_way():
    Image.new("L", (8, 8), 100).save("small.png")
    make_job("jobs/2-lids", elements="[a]\nelement=clabsdiff\nreference=../../small.png\n")
    with triggered("--jobs", "jobs", "--modbus-writes") as (line, plc):
        plc.write(JOB_REQUEST, 2)
        plc.until(lambda now: now.job == 2)
        assert inspect(line, plc, 1, "g").verdict == UNKNOWN
        plc.until(lambda now: (now.job, now.faults) == (1, JOB_REFUSED))
        assert inspect(line, plc, 2, "g").good


def has_reserve():
    return RESERVE.exists() and RESERVE.stat().st_size > 0


@needs_isolation
def test_a_disk_that_others_fill_costs_no_verdict_and_the_records_follow():
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", "run"])
    with connected() as (line, plc):
        line.send("bg" * 2)
        wait_for(lambda: len(list(Path("run/rejects").glob("*"))) == 2)
        wait_for(has_reserve)
        simulation.fill("run/ballast")
        RESERVE.unlink()
        simulation.fill("run/ballast")
        line.send("gb" * 100, wait=False)
        now = plc.until(lambda now: now.waiting == 204 and now.faults == DISK_FULL)
        assert (now.ready, now.passed, now.failed) == (1, 102, 102)
        wait_for(lambda: not Path("run/rejects/00000001.jpg").exists())
        os.unlink("run/ballast")
        plc.until(lambda now: now.faults == 0)
    assert [part["part"] for part in read_report(REPORT)] == list(range(1, 205))


@needs_isolation
def test_a_job_that_is_chosen_while_the_disk_is_full_is_stored_once_there_is_room():
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", "run"])
    make_job("jobs/2-lids", "Lids")
    options = "--jobs", "jobs", "--modbus-writes", "--keep", "none"
    with connected(*options) as (line, plc):
        simulation.fill("run/ballast")
        plc.write(JOB_REQUEST, 2)
        plc.until(lambda now: now.job == 2)
        os.unlink("run/ballast")
        line.send("g")
    with connected(*options) as (line, plc):
        assert plc.read().job == 2


@needs_isolation
def test_a_line_starts_again_on_a_disk_that_has_filled_since_it_stopped():
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", "run"])
    for part in 1, 2:
        with connected() as (line, plc):
            line.send("b", wait=False)
            assert plc.take().part == part
            line.process.stdin.close()
            line.process.wait(PATIENCE)
        simulation.fill("run/ballast")


@needs_isolation
def test_a_kill_just_after_the_disk_has_filled_loses_no_result():
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", "run"])
    with connected() as (line, plc):
        line.send("g")
        wait_for(has_reserve)
        simulation.fill("run/ballast")
        line.send("gb" * 25)
        plc.until(lambda now: now.waiting == 51)
    with connected() as (line, plc):
        assert plc.read().waiting == 51


@needs_isolation
def test_without_pictures_to_delete_the_report_is_rotated():
    os.mkdir("run")
    run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", "run"])
    with connected("--keep", "none") as (line, plc):
        line.send("g" * 300)
        wait_for(lambda: simulation.fill("run/ballast") or line.send("g" * 20, wait=False)
                 or "oldest lines" in line.said())
        plc.until(lambda now: now.passed == line.sent)
    assert not Path(REPORT).exists() or '"part":1,' not in Path(REPORT).read_text()


def make_views(header="", sources=("top-parts", "side-parts")):
    make_job("job", f"Caps\nviews=top, side\n{header}", "")
    for view, source in zip(("top", "side"), sources):
        make_job(f"job/{view}", f"{view}\nsource={source}")


def test_pictures_of_one_name_are_one_part_with_the_worst_verdict():
    make_views()
    for view, kinds in {"top": "gg-bbg", "side": "gbg-g?"}.items():
        os.mkdir(f"job/{view}/{view}-parts")
        for name, kind in enumerate(kinds, 8):
            path = Path(f"job/{view}/{view}-parts/{name}.png")
            if kind in "gb":
                Image.fromarray(simulation.draw(kind == "b")).save(path)
            elif kind == "?":
                path.write_text("no picture")
    run([*INSPECT, "--job", "job", "-o", "run"], status=1)
    parts = read_report(REPORT)
    assert [(part["source"], part["verdict"], *(view["verdict"] for view in part["views"]))
            for part in parts] == [
        ("8.png", "pass", "pass", "pass"), ("9.png", "fail", "pass", "fail"),
        ("10.png", "unknown", "unknown", "pass"), ("11.png", "fail", "fail", "unknown"),
        ("12.png", "fail", "fail", "pass"), ("13.png", "unknown", "pass", "unknown")]
    assert parts[2]["reasons"] == ['top: There is no picture "10.png".']
    assert parts[1]["views"][1]["results"][0]["count"] == 1
    assert parts[1]["original"].endswith("side-parts/9.png")


@pytest.mark.parametrize("header, cause", [
    ("", "add --trigger"), ("values=spots.count", "does not begin with a view"),
    ("values=top.spot.count", "top.spot.count"), ("source=x", "has its own"),
    ("[a]\nelement=clminmax", "only [job]")])
def test_views_that_cannot_work_are_refused(header, cause):
    make_views(header, ["videotestsrc"] * 2)
    assert cause in run([*INSPECT, "--job", "job"], status=1).stderr


@needs_isolation
@pytest.mark.parametrize("views", [1, 2])
def test_a_simulated_line_keeps_no_bad_part(views):
    seen = simulation.simulate(parts=80, seed=views, views=views, event_interval=8)
    assert set(seen) >= {"kept", "fail", "unknown", *simulation.EVENTS}


class Simulator:
    """Aravis's GigE camera, in this process so that the test can be its trigger wire."""

    SOURCE = "aravissrc camera-name=127.0.0.1 {} ! video/x-raw,format=GRAY8,width=62,height=48"
    TRIGGER_MODE, TRIGGER_SOURCE, TRIGGER_SOFTWARE = 0x300, 0x304, 0x30C

    def __init__(self):
        assert "ISOLATED" in os.environ  # Aravis broadcasts to find cameras.
        gi.require_version("Aravis", "0.8")
        self.server = importlib.import_module("gi.repository.Aravis").GvFakeCamera.new(
            "127.0.0.1", "GV01")
        self.camera = self.server.get_fake_camera()

    def pulse(self):
        """The simulator has no wire, so this is its software trigger from within."""
        self.camera.write_register(self.TRIGGER_SOURCE, 1)
        self.camera.write_register(self.TRIGGER_SOFTWARE, 1)
        wait_for(lambda: self.camera.read_register(self.TRIGGER_SOFTWARE)[1] == 0)
        # Its one thread answers a request to read a register only when it has sent the frame.
        with socket.socket(type=socket.SOCK_DGRAM) as control:
            control.settimeout(PATIENCE)
            control.sendto(struct.pack(">BBHHHI", 0x42, 1, 0x80, 4, 1, 0), ("127.0.0.1", 3956))
            control.recv(99)


@pytest.fixture
def gige():
    make_job("job", elements="[level]\nelement=clminmax\nexpect=max=1..\n")
    simulator = Simulator()
    yield simulator
    simulator.server = simulator.camera = None


@needs_isolation
def test_a_gige_camera_is_triggered_by_software_even_after_a_pause(gige):
    with triggered("--sample", "1", job="job", source=gige.SOURCE.format("")) as (line, plc):
        assert gige.camera.read_register(gige.TRIGGER_MODE)[1] == 1
        for number, pause in enumerate([0, 2.5, 0], 1):
            time.sleep(pause)
            assert inspect(line, plc, number, "").good
        wait_for(Path("run/originals/00000003.tif").exists)
        gige.server = gige.camera = None
        plc.until(lambda now: (now.trigger_ready, now.faults) == (0, NO_CAMERA))
        now = inspect(line, plc, 4, "")
        assert (now.verdict, now.trigger_taken) == (UNKNOWN, 3)
    # The simulator's picture is a ramp that rises by one level with each exposure.
    first, *later = (np.array(Image.open(f"run/originals/0000000{part}.tif")).astype(int)
                     for part in (1, 2, 3))
    assert (first == (first[0, 0] + np.indices((48, 62)).sum(axis=0)) % 255).all()
    assert [(frame[0, 0] - first[0, 0]) % 255 for frame in later] == [1, 2]


@needs_isolation
def test_a_frame_that_a_wired_camera_loses_is_unknown_in_its_place(gige):
    source = gige.SOURCE.format(
        'features="TriggerSelector=FrameStart TriggerMode=On TriggerSource=Line0"')
    with connected(job="job", source=source) as (line, plc):
        for lost in 0, 1, 1, 0:
            gige.server.props.gvsp_lost_ratio = lost
            gige.pulse()
        assert [plc.take().verdict for _ in range(4)] == [PASS, UNKNOWN, UNKNOWN, PASS]
        assert plc.read().missed == 0
        line.process.send_signal(signal.SIGINT)
        assert line.process.wait(PATIENCE) == 1
