# SPDX-License-Identifier: LGPL-2.1-or-later
"""--serve: the page in headless Chromium, and its server's guards."""

import contextlib
import http.client
import json
import shutil
import socket
import ssl
from pathlib import Path

import cv2
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from browser import Page, ask, assert_ranges_get_the_whole
from line import REPORT, TOKEN, make_job, running_line
from mosquitto import Mosquitto
from support import PATIENCE, needs_isolation, read_report, run, wait_for
from test_triggers import make_views

MARKUP = "<img src=x onerror=document.title=1><b>Süd</b> & \"so\""
MAX_CONNECTIONS = 128


def serving(*options, stale="1000", **settings):
    return running_line("--serve", "0", "--stale", stale, *options, **settings)


def post(line, path, body="", token=TOKEN):
    return ask(line, path, "POST", body, Authorization=f"Bearer {token}")[0]


def state(line):
    return json.loads(ask(line, "/state")[1])


def connect(line):
    return socket.create_connection(("127.0.0.1", line.port("page")), PATIENCE)


def wait_until_cut_off(client):
    with contextlib.suppress(ConnectionError):
        while client.recv(65536):
            pass


def shows_a_box(jpeg):
    blue, _, red = cv2.split(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
    return (red.astype(int) - blue > 80).any()


def test_the_page_follows_the_line_and_keeps_users_text_as_text(browser):
    make_job("job", MARKUP, f"[spots]\nelement=clthreshold\nhigh=150\nlabel={MARKUP}\n")
    with serving(job="job") as line:
        page = Page(browser, line)
        page.until("#verdict", "WAITING")
        line.send("ggg")
        page.until("#verdict", "PASS")
        line.send("b")
        page.until("#verdict", "FAIL")
        page.until("#yield", "75.0%")
        assert (page.text("#passed"), page.text("#failed"), page.text("#job")) == ("3", "1", MARKUP)
        assert page.text("#reasons") == read_report(REPORT)[3]["reasons"][0]
        assert MARKUP in page.text("#reasons")
        page.wait("#pictures canvas", "e.width === 64")

        page.click("#rejects button")
        page.wait("#reject-view img", "e.naturalWidth === 64")
        assert page.text("#reject-title").startswith("Part 4,")
        assert MARKUP in page.text("#reject-reasons")
        assert not browser.find_elements("css selector", "b:not(#lot), [onerror]")
        page.click("#reject button")

        line.send("g")
        page.until("#verdict", "PASS")
        assert page.text("#reasons") == ""
        for width, height in (1280, 800), (800, 480), (480, 800):
            browser.resize(width, height)
            assert browser.execute_script("""return [...document.querySelectorAll(
                "header :not([hidden]), section, dd, #verdict")].filter(part => {
                  const box = part.getBoundingClientRect();
                  return box.right > innerWidth || box.bottom > innerHeight || !box.height;
                }).length""") == 0
    page.until("#verdict", "OFFLINE")
    assert "does not answer" in page.text("#warning")


def test_the_page_warns_when_frames_stop(browser):
    with serving(stale="0.5") as line:
        page = Page(browser, line)
        wait_for(lambda: line.send("g") or page.text("#verdict") == "PASS")
        page.until("#verdict", "NO FRAMES")
        assert "Nothing is being inspected" in page.find("#warning").text


def test_the_page_says_that_the_lamp_is_dead_until_it_is_back(browser):
    with serving() as line:
        page = Page(browser, line)
        line.send("gd")
        page.until("#verdict", "NO IMAGE")
        assert "lamp" in page.text("#reasons")
        page.find("#rejects img")
        line.send("g")
        page.until("#verdict", "PASS")


def test_the_operator_changes_the_job_and_resets_the_counts(browser):
    make_job("jobs/2  <lids>", "Lids")
    make_job("jobs/10-broken", elements="[spots]\nelement=clthreshold\nhihg=150\n")
    with serving("--jobs", "jobs") as line:
        page = Page(browser, line)
        line.send("gb")
        page.until("#yield", "50.0%")
        page.click("#reset")
        page.confirm("guess")
        page.until("#ask-problem", "wrong")
        assert page.text("#failed") == "1"
        page.confirm(TOKEN)
        page.until("#failed", "0")

        for position, selector, outcome in (3, "#notice", "hihg"), (2, "#job", "Lids"):
            assert page.text("#job") == "Caps"
            page.click("#change-job")
            page.find("#jobs").find_element("css selector", f":nth-child({position})").click()
            page.confirm(TOKEN)
            page.until(selector, outcome)
        page.until("#verdict", "WAITING")
        wait_for(lambda: not browser.find_elements("css selector", "#rejects button"))
        assert page.ask("#notice", "e.hidden")


def test_the_operator_changes_the_lot(browser):
    with serving("--lot", "L1") as line:
        page = Page(browser, line)
        page.until("#lot", "L1")
        line.send("g")
        page.click("#change-lot")
        browser.switch_to.active_element.send_keys(MARKUP)
        page.confirm("guess")
        page.until("#ask-problem", "wrong")
        assert page.text("#lot") == "L1"
        page.confirm(TOKEN)
        page.until("#lot", MARKUP)
        line.send("g")
        assert page.ask("#trigger", "e.hidden")
    assert [line["lot"] for line in read_report(REPORT)] == ["L1", MARKUP]


def test_each_view_is_shown_with_its_verdict_on_a_trigger(browser):
    make_views(sources=[
        f"videotestsrc is-live=true pattern=ball background-color=0xff606060 foreground-color="
        f"{ball} ! video/x-raw,format=GRAY8,width={width},height=96,framerate=10/1"
        for ball, width in (("0xff707070", 128), ("0xffffffff", 160))])
    with serving("--trigger", "--deadline", str(PATIENCE), job="job", source="") as line:
        page = Page(browser, line)
        page.until("#reasons", "Ready for a trigger")
        assert page.text("#pictures").split() == ["top", "side"]
        page.click("#trigger")
        page.confirm(TOKEN)
        page.until("#pictures", "side: FAIL")
        assert "top: PASS" in page.text("#pictures") and page.text("#verdict") == "FAIL"
        wait_for(lambda: [canvas.get_property("width") for canvas in
                          browser.find_elements("css selector", "#pictures canvas")] == [128, 160])
        assert ask(line, "/live?view=back")[0] == 404

        # The token is kept for the next trigger, and for nothing else.
        page.click("#trigger")
        page.until("#failed", "2")
        page.click("#reset")
        assert page.find("#token").get_property("value") == ""
        page.click("#cancel")
        page.click("#lock")
        page.click("#trigger")
        page.click("#cancel")
    assert len(read_report(REPORT)) == 2


def test_https_with_the_users_certificate():
    run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out "
        "line.pem -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1".split())
    make_job("job")
    assert "must be PEM" in run(["clinspect", "run", "--job", "job", "--source", "videotestsrc",
                                 "--serve", "0", "--tls-certificate", "line.pem"], 1).stderr
    with serving("--tls-certificate", "line.pem", "--tls-key", "key.pem") as line, connect(line):
        with pytest.raises((OSError, http.client.HTTPException)):
            ask(line, "/state")
        client = http.client.HTTPSConnection("127.0.0.1", line.port("page"), timeout=PATIENCE,
                                             context=ssl.create_default_context(cafile="line.pem"))
        client.request("POST", "/lot", "L1", {"Authorization": f"Bearer {TOKEN}"})
        assert client.getresponse().status == 204
        line.send("b")
        client.request("GET", "/review/parts", headers={"X-Requested-With": "tests"})
        assert [part["lot"] for part in json.load(client.getresponse())] == ["L1"]
        assert "https://" in line.said()


def test_the_trend_and_the_pictures_are_the_reports():
    make_job("job", elements="[pits]\nelement=clanomaly\npolarity=bright\nthreshold=30\n")
    with serving(job="job", width=1920, height=64) as line:
        line.send("gbg" * 50)
        now = wait_for(lambda: (now := state(line)).get("latest", {}).get("part") == 150 and now)
        lines = read_report(REPORT)
        assert now["trend"]["limit"] == 30 and max(now["trend"]["scores"]) > 30
        assert now["trend"]["scores"] == [
            max([0, *(found["score"] for found in line["results"][0]["detections"])])
            for line in lines[-120:]]
        assert [reject["part"] for reject in now["rejects"]] == list(range(149, 0, -3))[:12]

        saved = Path("run", lines[148]["picture"])
        wait_for(saved.exists)
        assert ask(line, "/rejects/149") == (200, saved.read_bytes())
        for path in "/rejects/149", "/page.js":
            assert_ranges_get_the_whole(line, path)
        live = wait_for(lambda: (answer := ask(line, "/live"))[0] == 200 and answer[1])
        picture = cv2.imdecode(np.frombuffer(live, np.uint8), cv2.IMREAD_GRAYSCALE)
        assert picture.shape == (43, 1280) and abs(np.median(picture) - 100) <= 2

        line.send("b")
        wait_for(lambda: shows_a_box(ask(line, "/live")[1]))


def test_prometheus_reads_counters_that_a_reset_leaves_alone():
    make_job("7 job", r'a "b" \\ c')
    with serving(job="7 job") as line:
        line.send("ggb")
        wait_for(lambda: state(line)["counts"]["fail"])
        assert post(line, "/reset") == 204
        samples = {(sample.name, *sample.labels.values()): sample.value
                   for family in text_string_to_metric_families(ask(line, "/metrics")[1].decode())
                   for sample in family.samples}
    assert samples.pop(("clinspect_silence_seconds",)) >= 0
    buckets = [(float(key[1]), samples.pop(key)) for key in list(samples) if "bucket" in key[0]]
    for column in zip(*buckets):
        assert list(column) == sorted(column)
    assert buckets[-1] == (np.inf, 3)
    # The sum lies where the buckets say that it does.
    bounds, counts = np.array([(0, 0), *buckets]).T
    held = np.diff(counts) > 0
    least, most = (np.diff(counts)[held] @ ends[held] for ends in (bounds[:-1], bounds[1:]))
    assert least < samples.pop(("clinspect_latency_seconds_sum",)) <= most
    assert samples == {
        ("clinspect_latency_seconds_count",): 3, ("clinspect_backlog_frames",): 0,
        ("clinspect_parts_total", "pass"): 2, ("clinspect_parts_total", "fail"): 1,
        ("clinspect_parts_total", "unknown"): 0, ("clinspect_missed_frames_total",): 0,
        ("clinspect_disk_full",): 0, ("clinspect_ready",): 1, ("clinspect_stale",): 0,
        ("clinspect_job_info", read_report(REPORT)[0]["job"], "7"): 1}


def test_it_listens_on_loopback_unless_told_otherwise():
    with serving("--modbus", "0") as line:
        for service in "page", "Modbus":
            assert f"0100007F:{line.port(service):04X} 00000000:0000" in Path(
                "/proc/net/tcp").read_text()
        assert ask(line, "/", Host="other.example")[0] == 403
    shutil.rmtree("run")
    with running_line("--serve", "127.0.0.2:0") as line:
        socket.create_connection(("127.0.0.2", line.port("page"))).close()
        pytest.raises(ConnectionRefusedError, connect, line)


@needs_isolation
def test_another_site_cannot_read_the_page_or_start_work(monkeypatch):
    monkeypatch.setenv("CLINSPECT_HOST_NAMES", "Line-1.plant.example, panel.example")
    with running_line("--serve", "0.0.0.0:0") as line:
        for host in ("localhost:8080", "192.0.2.7", "[::1]:80", "line-1", "line-1.local",
                     "line-1.PLANT.example:8080", "panel.example"):
            assert ask(line, "/state", Host=host)[0] == 200, host
        for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example",
                     "line-1.plant.example.other.example", "other.example."):
            assert ask(line, "/state", Host=host)[0] == 403, host
        for path in "parts", "suggestions", "original?part=1", "map?part=1":
            assert ask(line, f"/review/{path}", **{"X-Requested-With": None})[0] == 403
        assert ask(line, "/review/parts", "OPTIONS", Origin="http://other.example")[0] == 501


def test_changes_need_the_token_and_a_listed_job():
    make_job("jobs/2-lids", "Lids")
    make_job("elsewhere", "Other")
    with serving("--jobs", "jobs") as line:
        line.send("g")
        for name in "../elsewhere", str(Path("elsewhere").absolute()), "", ".":
            assert post(line, "/job", name) == 404
        assert ask(line, "/reset")[0] == 404 and ask(line, "/reset", "POST")[0] == 403
        for wrong in TOKEN[:-1], TOKEN + "x", TOKEN.upper(), "x", "y":
            assert post(line, "/reset", token=wrong) == post(line, "/job", "2-lids", wrong) == 403
        assert post(line, "/reset") == 429
        now = wait_for(lambda: (now := state(line))["counts"]["pass"] and now)
        assert now["job"] == "Caps" and not now["changing_job"]
    shutil.rmtree("run")
    with serving(token="") as line:
        assert post(line, "/reset", token="") == post(line, "/reset") == 403


def test_it_serves_no_file_but_a_rejects_picture_in_the_runs_folder():
    Path("run-notes.jpg").write_text("private")
    with serving() as line:
        line.send("gb")
        picture = Path("run", read_report(REPORT)[1]["picture"])
        wait_for(lambda: ask(line, "/rejects/2")[0] == 200)
        picture.unlink()
        picture.symlink_to(Path("run-notes.jpg").absolute())
        for path in ("/rejects/2", "/rejects/1", "/rejects/", "/results.jsonl", "/../run-notes.jpg",
                     "/rejects/..%2F..%2Frun-notes.jpg", f"/{Path.cwd()}/run-notes.jpg"):
            status, body = ask(line, path)
            assert status in (400, 404) and b"private" not in body


def test_requests_and_connections_have_limits():
    with serving() as line, contextlib.ExitStack() as stack:
        assert post(line, "/reset", "x" * 1024) == 204
        assert post(line, "/reset", "x" * 1025) == post(line, "/reset", iter([b"x"])) == 413
        with connect(line) as client, pytest.raises(ConnectionError):
            client.sendall(b"GET / HTTP/1.1\r\n")
            for _ in range(10000):
                client.sendall(b"Filler: " + b"x" * 4000 + b"\r\n")

        idle = [stack.enter_context(connect(line)) for _ in range(MAX_CONNECTIONS + 20)]
        assert ask(line, "/state")[0] == 200
        idle[0].settimeout(5)  # less than it would be given if there were room
        wait_until_cut_off(idle[0])
        idle[-1].sendall(b"GET /state HTTP/1.1\r\nHost: loc")
        wait_until_cut_off(idle[-1])


def test_twenty_browsers_one_of_them_stalled_and_a_dead_broker_hold_up_nothing():
    broker = Mosquitto()  # never started
    with serving("--mqtt", f"mqtt://{broker.address}/plant/a", width=640, height=480) as line, \
            contextlib.ExitStack() as stack:
        line.good[:] = np.random.default_rng(1).integers(0, 150, line.good.shape)
        line.send("g")
        wait_for(lambda: state(line)["views"][0]["picture"])
        stalled = stack.enter_context(socket.socket())
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", line.port("page")))
        stalled.sendall(b"GET /live HTTP/1.1\r\nHost: localhost\r\n\r\n")
        browsers = [stack.enter_context(contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", line.port("page")))) for _ in range(19)]
        for _ in range(10):
            for path in "/state", "/live":
                for browser in browsers:
                    browser.request("GET", path)
                line.send("gggb")
                assert all(browser.getresponse().read() for browser in browsers)
        wait_for(lambda: state(line)["counts"] == {"pass": 61, "fail": 20, "unknown": 0})
        line.process.terminate()
        assert line.process.wait(PATIENCE) == 0
        assert "No connection" in line.said() and "clinspect forward --once" in line.said()
    assert [line["frame"] for line in read_report(REPORT)] == list(range(81))
