# SPDX-License-Identifier: LGPL-2.1-or-later
"""--modbus, as pymodbus sees it."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import struct
import threading
from pathlib import Path

import pytest

from browser import ask
from line import REPORT, make_job, query, running_line
from plc import (ACKNOWLEDGE, BLIND, COMMAND, FAIL, HUNG, JOB_REFUSED, JOB_REQUEST, OVERFLOW, PASS,
                 STALE, UNKNOWN, Plc, decode)
from support import PATIENCE, read_report, run, wait_for

ILLEGAL_FUNCTION, ILLEGAL_ADDRESS, ILLEGAL_VALUE = 1, 2, 3
QUEUE_LENGTH = 16384
READ_READY = struct.pack(">HHHBBHH", 7, 0, 6, 1, 3, 0, 1)


@contextlib.contextmanager
def line_and_plc(*options, stale="1000", **settings):
    with running_line("--modbus", "0", "--keep", "none", "--stale", stale, *options,
                      **settings) as line, Plc(line) as plc:
        plc.until(lambda now: now.ready)
        yield line, plc


def test_results_wait_in_order_until_each_is_acknowledged():
    with line_and_plc() as (line, plc):
        idle = plc.read()
        assert (idle.valid, idle.good, idle.verdict, idle.latest_good, idle.faults) == (0,) * 5
        assert idle.job == 1 and idle.run > 0
        plc.until(lambda now: now.heartbeat != idle.heartbeat)

        line.send("gbg")
        now = plc.until(lambda now: now.waiting == 3)
        assert (now.passed, now.failed, now.unknown) == (2, 1, 0)
        assert (now.latest_part, now.latest_good) == (3, 1)
        for part, verdict in (1, PASS), (2, FAIL), (3, PASS):
            for wrong in part - 1, part + 1:
                plc.acknowledge(wrong)
            now = decode(plc.read_input_registers(0, COMMAND + 1, slave=255))
            assert (now.valid, now.part, now.verdict, now.part_job) == (1, part, verdict, 1)
            assert now.good == (verdict == PASS)
            plc.acknowledge(part)
        now = plc.read()
        assert (now.valid, now.part, now.good, now.verdict, now.waiting) == (0,) * 5


def test_a_slow_plc_that_reconnects_gets_each_of_10000_parts_once():
    chance = random.Random(1)
    kinds = "".join(chance.choices("gb", [9, 1], k=10000))
    seen = []
    with line_and_plc(width=32, height=16) as (line, plc):
        sender = threading.Thread(target=line.send, args=[kinds])
        sender.start()
        now = plc.read()
        while len(seen) < len(kinds):
            now = now if now.valid else plc.until(lambda now: now.valid)
            seen.append((now.part, now.verdict, now.good))
            if chance.random() < 0.01:  # The cable is pulled before or after the write arrives.
                request = struct.pack(">HHHBBHH", 0, 0, 6, 1, 6, ACKNOWLEDGE, now.part)
                plc.socket.sendall(request[:chance.choice([0, 9, 12])])
                plc.close()
            now = plc.exchange(now.part)
        sender.join()
        now = plc.read()
        assert (now.valid, now.faults, now.failed) == (0, 0, kinds.count("b"))
    assert seen == [(part, PASS, 1) if kind == "g" else (part, FAIL, 0)
                    for part, kind in enumerate(kinds, 1)]


def leave_results(first, last):
    """As a run before would have, whose PLC had taken the parts before these passes."""
    shutil.copytree(Path(__file__).with_name("released-runs") / "store-1", "run")
    os.unlink(REPORT)
    query("DELETE FROM parts")
    query("WITH numbers(n) AS (SELECT ? UNION SELECT n + 1 FROM numbers WHERE n < ?) "
          "INSERT INTO parts (part, captured, verdict, line) "
          "SELECT n, datetime('now', '-1 second'), 'pass', '{}' FROM numbers", first, last)
    query("UPDATE delivered SET part = iif(outlet = 'plc', ?, ?)", first - 1, last)


def test_the_0_of_an_idle_plc_takes_no_part_that_it_has_not_read():
    leave_results(65535, 65536)
    with line_and_plc("--append") as (line, plc):
        for low_word in 65535, 0:
            plc.acknowledge(low_word)
        assert plc.take().part == 65536 and not plc.read().valid


def test_an_overflow_is_a_fault_and_nothing_reads_as_good_until_the_queue_is_empty():
    leave_results(1, QUEUE_LENGTH - 1)
    with line_and_plc("--modbus-writes", "--append") as (line, plc):
        line.send("g")
        now = plc.until(lambda now: now.waiting == QUEUE_LENGTH)
        assert (now.faults, now.good) == (0, 1)
        line.send("g")
        plc.until(lambda now: now.faults == OVERFLOW)
        plc.acknowledge(1)
        now = plc.read()
        assert (now.faults, now.part, now.verdict, now.good) == (OVERFLOW, 2, PASS, 0)

        assert plc.write(COMMAND, 2) is None
        line.send("g")
        now = plc.until(lambda now: now.valid)
        assert (now.faults, now.part, now.good) == (0, QUEUE_LENGTH + 2, 1)


def test_an_unknown_part_is_not_good():
    make_job("learner", elements="[learn]\nelement=clabsdiff\nlearn-frames=5\n")
    with line_and_plc(job="learner") as (line, plc):
        line.send("g")
        now = plc.until(lambda now: now.valid)
        assert (now.verdict, now.unknown, now.good, now.latest_good) == (UNKNOWN, 1, 0, 0)


def test_a_stale_pass_is_not_good_even_while_frames_come():
    with line_and_plc(stale="0.5") as (line, plc):
        line.send("g")
        now = plc.until(lambda now: now.valid and now.faults == STALE)
        assert (now.ready, now.verdict, now.good, now.latest_good) == (1, PASS, 0, 0)
        now = wait_for(lambda: line.send("g") or (now := plc.read()).latest_good and now)
        assert (now.faults, now.part, now.good) == (0, 1, 0)


def page_state(line):
    return json.loads(ask(line, "/state")[1])["state"]


def test_the_line_is_not_ready_while_the_lamp_is_dead():
    with line_and_plc("--serve", "0") as (line, plc):
        line.send("gdd")
        now = plc.until(lambda now: now.latest_part == 3)
        assert (now.ready, now.faults, now.unknown, now.latest_good) == (0, BLIND, 2, 0)
        assert page_state(line) == "blind" and b"clinspect_ready 0" in ask(line, "/metrics")[1]
        line.send("g")
        now = plc.until(lambda now: now.latest_part == 4)
        assert (now.ready, now.faults, now.latest_good) == (1, 0, 1)
        wait_for(lambda: page_state(line) == "running")


def test_a_belt_is_not_ready_for_as_long_as_its_lamp_is_dead():
    make_job("belt", elements="[find]\nelement=clthreshold\nhigh=150\n[track]\nelement=cltrack\n"
             "line=x=32\n[part]\nelement=clfixture\nsize=24x24\n"
             "[spots]\nelement=clthreshold\nhigh=220\n")
    with line_and_plc(job="belt") as (line, plc):
        for _ in range(2):
            line.send("ggg" + "d" * 20, wait=False)
            assert plc.until(lambda now: now.faults == BLIND).ready == 0
            line.send("g", wait=False)
            assert plc.until(lambda now: now.ready).faults == 0


def test_the_line_is_not_ready_once_the_camera_has_frozen(camera):
    camera("videotestsrc is-live=true num-buffers=1 pattern=snow foreground-color=0xff808080 "
           "! video/x-raw,format=GRAY8,width=64,height=48 ! imagefreeze is-live=true")
    with running_line("--modbus", "0", "--stale", "1000", "--serve", "0",
                      camera="/dev/null") as line, Plc(line) as plc:
        assert plc.until(lambda now: now.faults == BLIND).ready == 0
        wait_for(lambda: b"frozen" in ask(line, "/state")[1])


def test_a_job_that_is_stuck_on_a_frame_is_not_ready():
    make_job("stuck", elements="[spots]\nelement=clthreshold\nhigh=150\n"
             "[stall]\nelement=identity\nsleep-time=1000000000\n")
    with line_and_plc("--serve", "0", job="stuck", stale="0.2") as (line, plc):
        line.send("g", wait=False)
        assert plc.until(lambda now: now.faults & HUNG).ready == 0
        assert page_state(line) == "hung"


def test_a_verdict_is_as_old_as_its_frame():
    """Four frames come at once, and the last waits for over a second."""
    make_job("slow", elements="[spots]\nelement=clthreshold\nhigh=150\n"
             "[stall]\nelement=identity\nsleep-time=400000\n")
    with line_and_plc(job="slow", stale="1") as (line, plc):
        line.send("gggg")
        now = plc.until(lambda now: now.latest_part == 4)
        assert (now.passed, now.latest_good) == (4, 0)


def test_a_reload_keeps_the_counts():
    with line_and_plc() as (line, plc):
        line.send("gb")
        line.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "The job is now" in line.said())
        now = plc.read()
        assert (now.passed, now.failed) == (1, 1)


@pytest.mark.parametrize("options", [[], ["--plc", "127.0.0.7", "--plc", "127.0.0.1"]])
def test_only_the_plc_writes_and_it_keeps_its_connection(options):
    with line_and_plc(*options) as (line, plc), contextlib.ExitStack() as stack:
        line.send("gbg")
        plc.until(lambda now: now.waiting == 3)
        if not options:
            plc.acknowledge(0)
        connection = plc.socket
        for _ in range(10):
            panel = stack.enter_context(Plc(line, "127.0.0.2"))
            assert panel.write(ACKNOWLEDGE, 1) == ILLEGAL_FUNCTION and panel.read().part == 1
        plc.acknowledge(1)
        assert plc.read().part == 2 and plc.socket is connection
        assert "127.0.0.2 may not write" in line.said()


def test_a_stopped_line_is_not_good_but_hands_over_its_last_results():
    with line_and_plc() as (line, plc):
        line.send("gb")
        line.process.send_signal(signal.SIGTERM)
        now = plc.until(lambda now: not now.ready)
        assert (now.part, now.verdict, now.good, now.latest_good) == (1, PASS, 0, 0)
        now = plc.exchange(1)
        assert (now.part, now.verdict) == (2, FAIL)
        plc.acknowledge(2)
        assert line.process.wait(PATIENCE) == 0 and "not acknowledged" not in line.said()


def test_only_the_acknowledgement_can_be_written_by_default():
    make_job("jobs/2-lids")
    with line_and_plc("--jobs", "jobs") as (line, plc):
        line.send("b")
        plc.until(lambda now: now.valid)
        for address in {*range(COMMAND + 3), 65535} - {ACKNOWLEDGE}:
            assert plc.write(address, 1) == ILLEGAL_ADDRESS
        assert plc.write_registers(ACKNOWLEDGE, [1, 2, 1]).exception_code == ILLEGAL_ADDRESS
        assert plc.write_coil(0, True).exception_code == ILLEGAL_FUNCTION
        assert plc.read_holding_registers(127, 2).exception_code == ILLEGAL_ADDRESS
        now = plc.read()
        assert (now.part, now.good, now.failed, now.job) == (1, 0, 1, 1)


def test_the_plc_changes_the_job_and_resets_the_counts():
    make_job("jobs/02 lids", "Lids", "[dark]\nelement=clthreshold\nlow=150\n")
    make_job("jobs/3-broken", elements="[spots]\nelement=clthreshold\nhihg=150\n")
    make_job("jobs/4-one")
    make_job("jobs/4-another")
    with line_and_plc("--jobs", "jobs", "--modbus-writes") as (line, plc):
        line.send("g")
        for number in 3, 4, 5:
            assert plc.write(JOB_REQUEST, number) is None
            now = plc.until(lambda now: not now.changing_job)
            assert (now.faults, now.job, now.ready) == (JOB_REFUSED, 1, 1)
        assert plc.write(JOB_REQUEST, 2) is None
        now = plc.until(lambda now: now.job == 2)
        assert (now.faults, now.passed, now.latest_good, now.part_job) == (0, 0, 0, 1)

        assert plc.write(COMMAND, 9) == ILLEGAL_VALUE
        for part, failed in (2, 0), (3, 1):  # The second cycle's write is no new request.
            line.send("g")
            plc.until(lambda now: now.latest_part == part)
            assert not plc.write_registers(ACKNOWLEDGE, [0, 2, 1]).isError()
            now = plc.read()
            assert (now.failed, now.changing_job) == (failed, 0)
    assert [(line["job"], line["verdict"]) for line in read_report(REPORT)] == [
        ("Caps", "pass"), ("Lids", "fail"), ("Lids", "fail")]


def test_dead_and_confused_clients_do_not_keep_the_plc_out():
    with line_and_plc() as (line, plc), contextlib.ExitStack() as stack:
        def connect():
            return stack.enter_context(
                socket.create_connection(("127.0.0.1", line.port("Modbus")), PATIENCE))

        dead = [connect() for _ in range(20)]
        assert dead[0].recv(1) == b""
        connect().sendall(READ_READY[:9])
        connect().sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")

        asker = connect()  # for the device's identification, and then for a register
        asker.sendall(struct.pack(">HHHB4B", 6, 0, 5, 1, 43, 14, 1, 0))
        assert asker.recv(99) == struct.pack(">HHHBBB", 6, 0, 3, 1, 43 | 128, ILLEGAL_FUNCTION)
        asker.sendall(READ_READY)
        assert asker.recv(99) == struct.pack(">HHHBBBH", 7, 0, 5, 1, 3, 2, 1)
        line.send("g")
        assert plc.until(lambda now: now.valid).good


@pytest.mark.parametrize("options, cause", [
    (["--modbus", "plc"], "Give a port"), (["--modbus", "70000"], "Give a port"),
    (["--modbus", ":5020"], "Give a port"), (["--modbus", "plc:5020"], "not an IP address"),
    (["--modbus", "5020", "--serve", "5020"], "in use"),
    (["--modbus", "0", "--plc", "plc"], "not an IP address"),
    (["--mqtt", "127.0.0.1"], "mqtt://HOST/TOPIC"),
])
def test_a_wrong_option_is_named(options, cause):
    assert cause in run(["clinspect", "run", "--output", "run", *options], status=1).stderr


def test_a_linked_job_has_the_number_of_its_link():
    make_job("store/caps-v3")
    os.mkdir("jobs")
    os.symlink("../store/caps-v3", "jobs/12-caps")
    with running_line("--modbus", "0", job="jobs/12-caps") as line, Plc(line) as plc:
        line.send("g")
        now = plc.until(lambda now: now.valid)
        assert (now.job, now.part_job) == (12, 12)


def test_a_request_that_is_shorter_than_its_header_says_loses_its_connection():
    with running_line("--modbus", "0") as line:
        line.send("g")
        with socket.create_connection(("127.0.0.1", line.port("Modbus")), PATIENCE) as client:
            client.sendall(struct.pack(">HHHBBHH", 1, 0, 9, 1, 3, 0, 1))
            assert client.recv(99) == b""
