# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect teach and check, on drawn parts and a network of seeded random weights."""

import base64
import contextlib
import hashlib
import html
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

from line import REPORT, make_job
from support import INSPECT, gst_launch, raw_source, read_report, run

TEACH = ["clinspect", "teach", "--size", "64"]
STAIN = 60, 20, 22, 22


def part(seed, stain=None):
    """A tinted washer, whose place and light vary a little. A `stain` is a colour."""
    random = np.random.default_rng(seed)
    picture = np.full((96, 96, 3), 70, np.uint8)
    centre = (48 + random.integers(-1, 2, 2)).tolist()
    cv2.circle(picture, centre, 24, (120, 170, 190), 18, cv2.LINE_AA)
    if stain:
        x, y, width, height = STAIN
        picture[y:y + height, x:x + width] = stain
    return (picture * random.uniform(0.97, 1.03) + random.normal(0, 2, picture.shape)).astype("u1")


def write(folder, pictures):
    os.makedirs(folder)
    for name, picture in pictures.items() if isinstance(pictures, dict) else enumerate(pictures):
        cv2.imwrite(f"{folder}/{name}.png", picture)


@pytest.fixture(autouse=True)
def parts(workplace, monkeypatch):
    monkeypatch.delenv("GST_CL_NETWORK", raising=False)
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:0")
    write("teach", [part(seed) for seed in range(12)])


def judge(job, pictures):
    shutil.rmtree("run", ignore_errors=True)
    shutil.rmtree("input", ignore_errors=True)
    write("input", pictures)
    run([*INSPECT, "--job", job, "input", "--output", "run"])
    return {line["source"].removesuffix(".png"): line for line in read_report(REPORT)}


def threshold(job):
    return int(re.search(r"(?m)^threshold=(\d+)", Path(job, "job.ini").read_text())[1])


def test_a_taught_job_fails_bad_parts_and_bad_frames_wherever_it_is_moved(network):
    cv2.imwrite("teach/lamp-off.png", part(0) * 0)
    assert "lamp-off.png is unlike" in run([*TEACH, "teach", "-o", "caps", "--network",
                                            shutil.copy(network, "net")]).stdout
    os.remove("net")
    os.rename("caps", "moved")
    good = part(100)
    lines = judge("moved", {"good": good, "stained": part(101, (200, 30, 30)), "black": good * 0,
                            "washed-out": good // 2 + 128, "foggy": good // 2 + 50,
                            "defocused": cv2.GaussianBlur(good, None, 2)})
    assert [name for name, line in lines.items() if line["verdict"] != "fail"] == ["good"]
    assert lines["good"]["verdict"] == "pass" and lines["good"]["job"] == "caps"
    for name in "black", "washed-out", "foggy", "defocused":
        assert lines[name]["results"][0]["broken"]
    found = lines["stained"]["results"][1]["detections"][0]
    assert found["x"] < 71 < found["x"] + found["width"] and found["y"] < 31


def test_bad_parts_place_the_threshold_between_the_kinds(network):
    bad = [part(200 + seed, (200, 30, 30)) for seed in range(4)]
    write("bad", bad)
    output = run([*TEACH, "teach", "--bad", "bad", "-o", "caps", "--network", network]).stdout
    assert "rejects 0 of the 12 good parts, and misses 0 of the 4 bad" in output
    assert f"threshold is {threshold('caps')}." in output and threshold("caps") != 100
    assert {line["verdict"] for line in judge("caps", bad).values()} == {"fail"}

    # Bad parts that hardly differ pull it down.
    write("subtle", [part(300 + seed) for seed in range(8)])
    run([*TEACH, "teach", "--bad", "subtle", "-o", "strict", "--network", network])
    assert threshold("strict") < threshold("caps")


@pytest.mark.parametrize("kind", ["camera", "video"])
def test_it_teaches_from_frames_that_are_spread_out(kind, camera, network, monkeypatch):
    """The first frames all show one part, which would leave no room for the others."""
    frames = np.array([part(index // 10)[..., 1] for index in range(80)])
    monkeypatch.setenv("GST_CL_NETWORK", str(network))
    if kind == "camera":
        camera(raw_source(frames))
        output = run([*TEACH, "/dev/null", "-o", "caps", "--every", "0.4", "--frames", "8"])
    else:
        run(gst_launch(f"{raw_source(frames)} ! matroskamux ! filesink location=v"))
        output = run([*TEACH, "v", "-o", "caps", "--frames", "8"])
    assert "from 8 good parts" in output.stdout and "identical" not in output.stderr
    lines = judge("caps", [frames[75], part(1, (0, 0, 0))[..., 1]])
    assert [line["verdict"] for line in lines.values()] == ["pass", "fail"]


@pytest.mark.parametrize("pictures, cause", [([part(0), part(1)], "at least 4"),
                                             ([part(0) * 0 + 99] * 5, "show nothing")])
def test_teaching_that_fails_leaves_no_job(pictures, cause, network):
    write("poor", pictures)
    assert cause in run([*TEACH, "poor", "-o", "caps", "--network", network], status=1).stderr
    assert not os.path.exists("caps")


def test_a_job_is_not_replaced(network):
    make_job("caps")
    assert "already" in run([*TEACH, "teach", "-o", "caps", "--network", network], status=1).stderr
    assert "clthreshold" in Path("caps/job.ini").read_text()


@contextlib.contextmanager
def hub(contents, monkeypatch):
    """Redirects, as the real one does. Gives the list of paths that were asked for."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200 if self.path == "/blob" else 302)
            self.send_header("Location", "/blob")
            self.end_headers()
            self.wfile.write(contents if self.path == "/blob" else b"")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        yield requests
        server.shutdown()


def test_the_network_is_downloaded_once_and_checked(network, monkeypatch, tmp_path):
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", os.environ.get("POCL_CACHE_DIR", f"{cache}/pocl/kcache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GIO_USE_PROXY_RESOLVER", "dummy")
    checked = ["--sha256", hashlib.sha256(network.read_bytes()).hexdigest()]
    with hub(network.read_bytes(), monkeypatch) as requests:
        assert "SHA-256" in run([*TEACH, "teach", "-o", "a"], status=1).stderr
        assert not list(Path().glob("cache/gst-clinspect/*"))
        run([*TEACH, "teach", "-o", "a", *checked])
        run([*TEACH, "teach", "-o", "b", *checked])
    assert len(requests) == 4 and requests[0].startswith("/microsoft/resnet-18/resolve/")

    [cached] = Path().glob("cache/gst-clinspect/*")
    cached.write_bytes(b"cut")
    errors = run([*TEACH, "teach", "-o", "c", *checked], status=1).stderr
    assert "--network FILE" in errors and f"https://huggingface.co{requests[0]}" in errors


def test_check_counts_the_mistakes_and_shows_them():
    make_job("job", "<i>Caps", "[spots]\nelement=clthreshold\nhigh=200\nmin-area=9\n")
    spot, faint = (250, 250, 250), (195, 195, 195)
    write("good", {"1": part(1), "2": part(2), "<b>&'odd": part(3, spot)})
    write("bad", {"4": part(4, spot), "faint": part(5, (0, 0, 0)), "6": part(6, spot),
                  "7": np.where(part(7, spot) > 230, 255, np.uint8(faint))})
    command = ["clinspect", "check", "job", "--good", "good", "--bad", "bad"]
    output = run(command).stdout
    assert "False rejects: 1 of 3 good parts (33.3%)\nMisses: 1 of 4 bad parts (25.0%)" in output
    page = Path(re.search("Page: (.*)", output)[1]).read_text()
    assert "<i>" not in page and "<b>&" not in page and not re.search("https?:|<script", page)

    sections = {text.split("<")[0]: html.unescape(text) for text in page.split("<h2>")[1:]}
    assert "bad/faint.png" in sections["Bad parts that passed"]
    rejected = sections["Good parts that were rejected"]
    assert "good/<b>&'odd.png" in rejected and "good/1.png" not in rejected
    _, heat = (cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_COLOR)
               for text in re.findall("base64,([^']*)", rejected))
    assert heat[len(heat) * 31 // 96, len(heat) * 71 // 96, 2] > 200 and heat[-9, 9].max() < 20
    assert sum(map(int, re.findall(r"<title>(\d+)", page))) == 7

    run([*command, "--strict"], status=3)
    assert len(list(Path().glob("check-*.html"))) == 2
    Path("bad/cut.png").touch()
    assert "could not be read: 1" in run(command, status=1).stderr


def test_the_check_page_draws_the_limit_that_decides():
    make_job("job", elements="[spots]\nelement=clanomaly\nthreshold=6\nmin-score=44\n")
    write("good", {"1": part(1)})
    run(["clinspect", "check", "job", "--good", "good", "--output", "page.html"])
    assert ">limit 44<" in Path("page.html").read_text()
