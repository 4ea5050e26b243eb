# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reports sent to an MQTT broker."""

import contextlib
import gzip
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from mosquitto import Mosquitto, OldBroker
from support import count_lines, gst_launch, read_report, run, running, wait_for

FORWARD = ["clinspect", "forward"]
RELEASED = Path(__file__).with_name("released-bookmark")


@pytest.fixture
def broker():
    with Mosquitto() as server:
        yield server


def inspection(name, frames=-1, settings=""):
    return gst_launch(f"videotestsrc is-live={frames < 0} num-buffers={frames} pattern=ball "
                      "! video/x-raw,width=64,height=48,framerate=400/1 ! clthreshold high=150 "
                      f"! clreport source={name} location={name}.jsonl {settings} ! fakesink")


@contextlib.contextmanager
def forwarder(broker, name):
    with open(f"{name}.errors", "w") as errors, running(
            [*FORWARD, f"{name}.jsonl", f"mqtt://{broker.address}/plant/{name}"],
            stderr=errors) as process:
        yield process


def forward_once(broker, status=0):
    return run([*FORWARD, "--once", "a.jsonl", f"mqtt://{broker.address}/plant/a"],
               status).stderr


@pytest.fixture
def subscribed(broker):
    broker.start()
    broker.subscribe()
    return broker


def add_lines(count):
    """Adds new lines to a.jsonl, and to "all", which is never rotated."""
    line = json.loads((RELEASED / "report").read_text().partition("\n")[0])
    first = count_lines("all")
    text = "".join(json.dumps(line | {"frame": first + index}) + "\n" for index in range(count))
    for name in "a.jsonl", "all":
        with open(name, "a") as file:
            file.write(text)


def rotate(*settings):
    Path("logrotate.conf").write_text(
        f"{Path('a.jsonl').absolute()} {{\n" + "\n".join(["rotate 9", *settings, "}\n"]))
    Path("logrotate.conf").chmod(0o644)
    run([shutil.which("logrotate") or "/usr/sbin/logrotate", "--force", "--state", "rotations",
         "logrotate.conf"])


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
    add_lines(5)
    with forwarder(broker, "a"):
        wait_for(Path(".a.jsonl.sent").exists)

    for rotated in "a.jsonl.2", "a.jsonl.1":
        add_lines(150)
        os.rename("a.jsonl", rotated)
    Path("a.jsonl.3.gz").write_bytes(b"\x1f\x8b compressed\n")
    add_lines(5)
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
    add_lines(5)

    command = [*FORWARD, "a.jsonl", f"mqtts://line@{broker.address}/plant/a"]
    right = {"SSL_CERT_FILE": "certificate.pem", "MQTT_PASSWORD": "secret"}
    for wrong, cause in (({"MQTT_PASSWORD": "guess"}, "not authorised"),
                         ({"SSL_CERT_FILE": "none"}, "certificate verify failed")):
        with open("errors", "w") as errors, running(command, env=os.environ | right | wrong,
                                                    stderr=errors):
            wait_for(lambda: cause in Path("errors").read_text())
        assert not Path(".a.jsonl.sent").exists()
    other_name = [*FORWARD, "--once", "a.jsonl",
                  f"mqtts://line@localhost:{broker.port}/plant/a"]
    assert "host name" in run(other_name, 1, env=os.environ | right).stderr
    with running(command, env=os.environ | right):
        broker.wait_for_all("plant/a", "a.jsonl")


def test_a_client_certificate_and_a_topic_without_subscribers(broker):
    run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out "
        "own.pem -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1".split())
    broker.start("certfile own.pem\nkeyfile key.pem\ncafile own.pem\nrequire_certificate true\n"
                 "use_identity_as_username true")
    add_lines(3)
    command = [*FORWARD, "--once", "a.jsonl", f"mqtts://{broker.address}/plant/a"]
    trusting = os.environ | {"SSL_CERT_FILE": "own.pem"}
    client = {"MQTT_CERT_FILE": "own.pem", "MQTT_KEY_FILE": "key.pem"}
    run(command, 1, env=trusting)
    keyless = trusting | client | {"MQTT_KEY_FILE": "no"}
    assert "MQTT_KEY_FILE" in run(command, 1, env=keyless).stderr
    assert "certificate verify failed" in run(command, 1, env=os.environ | client).stderr
    assert "Nobody subscribes" in run(command, env=trusting | client).stderr


def test_a_run_sends_from_its_store_what_the_bookmark_and_earlier_runs_have_left(subscribed):
    def inspect(*options):
        return run(["clinspect", "run", "--source", "videotestsrc num-buffers=3", "--detector",
                    "clthreshold high=150", "-o", "run", "--append", *options]).stderr

    url = f"mqtt://{subscribed.address}/plant/a"
    inspect()
    run([*FORWARD, "--once", "run/results.jsonl", url])
    inspect()
    assert "clinspect forward --once" in inspect("--mqtt", "mqtt://127.0.0.1:1/plant/a")
    os.rename("run/results.jsonl", "earlier")
    inspect("--mqtt", url)
    inspect()
    run([*FORWARD, "--once", "run/results.jsonl", url])
    assert subscribed.wait_for_all("plant/a", "earlier", "run/results.jsonl") == 0


def test_the_bookmark_of_version_0_1_is_read_and_written(subscribed):
    lines = (RELEASED / "report").read_text().splitlines(keepends=True)
    Path("a.jsonl").write_text("".join(lines[:3]))
    forward_once(subscribed)
    assert Path(".a.jsonl.sent").read_bytes() == (RELEASED / "bookmark").read_bytes()

    shutil.copy(RELEASED / "report", "b.jsonl")
    shutil.copy(RELEASED / "bookmark", ".b.jsonl.sent")
    Path("rest").write_text("".join(lines[3:]))
    with forwarder(subscribed, "b") as process:
        assert subscribed.wait_for_all("plant/b", "rest") == 0
        process.terminate()
        assert process.wait() == 0


@pytest.mark.parametrize("text", ["", "[]", '["abc"]', '[1, 2]', '["abc", -1]', '{"a": 1}'])
def test_a_damaged_bookmark_is_named(broker, text):
    add_lines(1)
    Path(".a.jsonl.sent").write_text(text)
    assert ".a.jsonl.sent" in forward_once(broker, 1)


def test_a_report_that_cannot_be_read_does_not_count_as_sent(broker):
    Path("a.jsonl").mkdir()
    assert "not a file that can be read" in forward_once(broker, 1)


@pytest.mark.parametrize("settings", [
    [], ["compress", "delaycompress"], ["compress", "delaycompress", "create"], ["rotate 1"],
    ["compress", "delaycompress", "compresscmd /usr/bin/xz", "compressext .xz"], ["copytruncate"],
], ids=" ".join)
def test_two_rotations_while_it_is_away_lose_no_plain_copy(subscribed, settings):
    add_lines(3)
    forward_once(subscribed)
    for count in 150, 4:
        rotate(*settings)
        add_lines(count)
    forward_once(subscribed)
    assert subscribed.wait_for_all("plant/a", "all") == 0


def test_a_compressed_copy_places_a_bookmark_that_has_lost_its_date(subscribed):
    Path("a.jsonl.2.gz").write_bytes(gzip.compress((RELEASED / "report").read_bytes()))
    add_lines(3)
    os.rename("a.jsonl", "a.jsonl.1")
    os.utime("a.jsonl.1", (0, 0))
    add_lines(3)
    shutil.copy(RELEASED / "bookmark", ".a.jsonl.sent")
    assert "not sent" in forward_once(subscribed)
    assert subscribed.wait_for_all("plant/a", "all") == 0


def test_rotations_while_it_follows_and_a_backup_repeat_nothing(subscribed):
    add_lines(2)
    shutil.copy("a.jsonl", "backup")
    with forwarder(subscribed, "a"):
        subscribed.wait_for_all("plant/a", "all")
        for _ in range(8):
            add_lines(30)
            rotate("create")
        shutil.copy("backup", "a.jsonl.bak")
        subscribed.wait_for_all("plant/a", "all")
        add_lines(1)
        assert subscribed.wait_for_all("plant/a", "all") == 0


def test_a_line_cut_at_any_place_is_left_out(subscribed):
    line = (RELEASED / "report").read_text().partition("\n")[0]
    add_lines(1)
    with open("a.jsonl", "a") as report:
        report.writelines(line[:length] + "\n" for length in range(1, len(line)))
        report.write("\0\0\0\0\n")  # what a power failure leaves
    add_lines(1)
    assert forward_once(subscribed).count("cut short") == len(line)
    assert subscribed.wait_for_all("plant/a", "all") == 0


def test_a_denied_line_is_reported_and_stays_unsent(broker):
    Path("rights").write_text("topic read $SYS/#\ntopic read plant/#\n")
    broker.start("allow_anonymous true\nacl_file rights")
    broker.subscribe()
    add_lines(150)
    with forwarder(broker, "a"):
        wait_for(lambda: "denied a line" in Path("a.errors").read_text())
        assert "Not authorized" in Path("a.errors").read_text()
        assert not Path(".a.jsonl.sent").exists()
        Path("rights").write_text("topic readwrite plant/#\n")
        broker.process.send_signal(signal.SIGHUP)
        assert broker.wait_for_all("plant/a", "all") == 0


@pytest.mark.parametrize("limit", ["message_size_limit 100", "max_packet_size 100", "max_qos 0"])
def test_a_line_beyond_the_brokers_limits_stays_unsent(broker, limit):
    broker.start(f"allow_anonymous true\n{limit}")
    add_lines(3)
    assert "denied a line" in forward_once(broker, 1)
    assert not Path(".a.jsonl.sent").exists()


@pytest.mark.parametrize("level, refusal", [(4, b"\x20\x02\x00\x01"), (4, b""),
                                            (3, b"\x20\x02\x00\x01")],
                         ids=["3.1.1 refuses", "3.1.1 hangs up", "3.1"])
def test_a_broker_without_mqtt_5_gets_every_line(subscribed, level, refusal):
    add_lines(150)
    with OldBroker(subscribed, level, refusal) as old:
        assert "no MQTT 5" in forward_once(old)
    assert subscribed.wait_for_all("plant/a", "all") == 0


def test_the_url_may_hold_the_password_and_escapes_and_it_is_never_shown(broker):
    run("mosquitto_passwd -b -c passwords line@1 se/cret".split())
    broker.start("password_file passwords")
    broker.subscribe("-u", "line@1", "-P", "se/cret")
    add_lines(2)
    errors = run([*FORWARD, "--once", "a.jsonl",
                  f"mqtt://line%401:se%2Fcret@{broker.address}/plant/Süd%20west 1"]).stderr
    assert "Connected" in errors and "cret" not in errors
    broker.wait_for_all("plant/Süd west 1", "all")


@pytest.mark.parametrize("address", ["127.0.0.1", "mqtt://127.0.0.1", "mqtt://127.0.0.1/plant/#",
                                     "mqtt://127.0.0.1/+/a", "mqtt://127.0.0.1/%23"])
def test_an_address_without_a_proper_topic_is_refused(address):
    assert "topic" in run([*FORWARD, "a.jsonl", address], status=1).stderr.lower()
