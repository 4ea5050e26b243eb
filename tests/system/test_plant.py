# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes for many cameras and many machines."""

import os
import re
import signal
from pathlib import Path

import pytest

from mosquitto import Mosquitto
from support import (ROOT, boxes, count_lines, gst_launch, raw_source, read_report, run, running,
                     spot_box, spot_frames, wait_for)

SEVERAL_CAMERAS = ROOT / "pipelines" / "several-cameras"
TO_MQTT = ROOT / "pipelines" / "to-mqtt"


def test_each_camera_has_its_own_lines(monkeypatch):
    monkeypatch.setenv("DETECTOR", "clthreshold high=150")
    monkeypatch.setenv("REPORT", "line 1.jsonl")
    frames = spot_frames(30)
    cameras = {"left": (frames[:10], range(10)), "top (B) ! 50%": (frames[10:], range(10, 30)),
               "007": (spot_frames(3, 64, 64), range(3))}
    run([SEVERAL_CAMERAS, *(word for index, (name, (seen, _)) in enumerate(cameras.items())
                            for word in (name, "auto", raw_source(seen, f"{index}.raw")))])
    lines = read_report("line 1.jsonl")
    for name, (_, indices) in cameras.items():
        own = [boxes(line) for line in lines if line["source"] == name]
        assert own == [[spot_box(index)] for index in indices]


def test_each_camera_has_its_own_device(monkeypatch):
    """PoCL offers two devices when it is asked to."""
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    monkeypatch.setenv("DETECTOR", "clthreshold high=150")
    monkeypatch.setenv("GST_DEBUG_DUMP_DOT_DIR", os.getcwd())
    listing = run(["clinfo", "--list"]).stdout.partition("Portable Computing Language")[2]
    devices = re.findall(r"Device #\d+: (.*)", listing)[:2]
    if len(devices) < 2:
        pytest.skip("PoCL, which can play two devices, is not installed")
    camera = raw_source(spot_frames(3))
    run([SEVERAL_CAMERAS, "a", devices[0], camera, "b", devices[1], camera])
    [graph] = Path().glob("*PLAYING_PAUSED.dot")
    for device in devices:
        assert graph.read_text().count(f'device-name=\\"{device[:20]}') == 1
    assert sorted(map(boxes, read_report())) == [[spot_box(index // 2)] for index in range(6)]

    errors = run([SEVERAL_CAMERAS, "a", "auto", camera, "b", "an abacus", camera], 255).stderr
    assert '"an abacus"' in errors


@pytest.fixture
def broker():
    with Mosquitto() as server:
        yield server


def inspection(name, frames=-1, settings=""):
    return gst_launch(f"videotestsrc is-live={frames < 0} num-buffers={frames} pattern=ball "
                      "! video/x-raw,width=64,height=48,framerate=100/1 ! clthreshold high=150 "
                      f"! clreport source={name} location={name}.jsonl {settings} ! fakesink")


def forwarder(broker, name):
    return running([TO_MQTT, f"{name}.jsonl", f"mqtt://{broker.address}/plant/{name}"])


def wait_for_more_lines(names, more):
    for name, before in {name: count_lines(f"{name}.jsonl") for name in names}.items():
        wait_for(lambda: count_lines(f"{name}.jsonl") > before + more)


def test_a_broker_that_stalls_and_stops_costs_two_publishers_nothing(broker):
    broker.start()
    broker.subscribe()
    with forwarder(broker, "a"), forwarder(broker, "b"):
        with running(inspection("a")) as first, running(inspection("b")) as second:
            wait_for(lambda: all(broker.received(f"plant/{name}")[0] for name in "ab"))
            broker.process.send_signal(signal.SIGSTOP)
            wait_for_more_lines("ab", 250)  # more than a pipe holds
            broker.process.send_signal(signal.SIGCONT)
            wait_for_more_lines("ab", 10)
            broker.stop()
            wait_for_more_lines("ab", 50)
            broker.start()
            for process in first, second:
                process.send_signal(signal.SIGINT)
                process.wait()
        for name in "ab":
            lines = read_report(f"{name}.jsonl")
            assert [line["frame"] for line in lines] == list(range(len(lines)))
            broker.wait_for_all(f"plant/{name}", f"{name}.jsonl")


def test_forwarding_goes_on_where_it_stopped_across_rotations(broker):
    broker.start()
    broker.subscribe()
    run(inspection("a", 5))
    with forwarder(broker, "a"):
        wait_for(Path(".a.jsonl.sent").exists)

    for rotated in "a.jsonl.2", "a.jsonl.1":
        run(inspection("a", 150))
        os.rename("a.jsonl", rotated)
    Path("a.jsonl.3.gz").write_bytes(b"\x1f\x8b compressed\n")
    run(inspection("a", 5))
    with forwarder(broker, "a"):
        assert broker.wait_for_all("plant/a", "a.jsonl.2", "a.jsonl.1", "a.jsonl") == 0
        Path("first").write_bytes(Path("a.jsonl").read_bytes())
        run(inspection("a", 9, "append=false"))
        assert broker.wait_for_all("plant/a", "a.jsonl.2", "a.jsonl.1", "first", "a.jsonl") == 0


def test_a_late_broker_gets_every_line_but_a_torn_one(broker):
    broker.start()
    broker.subscribe()
    broker.stop()
    Path("a.jsonl").write_text('{"source":"a","fra')
    with forwarder(broker, "a"):
        run(inspection("a", 5))
        broker.start()
        Path("whole").write_text(Path("a.jsonl").read_text().partition("\n")[2])
        broker.wait_for_all("plant/a", "whole")


def test_tls_and_a_password(broker):
    run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out "
        "certificate.pem -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1".split())
    run("mosquitto_passwd -b -c passwords line secret".split())
    broker.start("certfile certificate.pem\nkeyfile key.pem\npassword_file passwords")
    broker.subscribe("--cafile", "certificate.pem", "-u", "line", "-P", "secret")
    run(inspection("a", 5))

    command = [TO_MQTT, "a.jsonl", f"mqtts://line@{broker.address}/plant/a"]
    right = {"SSL_CERT_FILE": "certificate.pem", "MQTT_PASSWORD": "secret"}
    for wrong, cause in (({"MQTT_PASSWORD": "guess"}, "not authorised"),
                         ({"SSL_CERT_FILE": "none"}, "certificate verify failed")):
        with open("errors", "w") as errors, running(command, env=os.environ | right | wrong,
                                                    stderr=errors):
            wait_for(lambda: cause in Path("errors").read_text())
        assert not Path(".a.jsonl.sent").exists()
    with running(command, env=os.environ | right):
        broker.wait_for_all("plant/a", "a.jsonl")


@pytest.mark.parametrize("address", ["127.0.0.1", "mqtt://127.0.0.1", "mqtt://127.0.0.1/plant/#"])
def test_an_address_without_a_proper_topic_is_refused(address):
    assert "topic" in run([TO_MQTT, "a.jsonl", address], status=1).stderr.lower()
