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
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

from line import REPORT, make_job
from support import INSPECT, gst_launch, raw_source, read_report, run
from washers import TEACH, faint, judge, part, verdicts, write


@pytest.fixture(autouse=True)
def parts(workplace, monkeypatch):
    monkeypatch.delenv("GST_CL_NETWORK", raising=False)
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:0")
    write("teach", [part(seed) for seed in range(12)])


def teach(folder, network, *options):
    return run([*TEACH, folder, "-o", "caps", "--network", network, *options])


def test_odd_files_are_named_once_and_the_job_fails_bad_parts_wherever_it_is_moved(network):
    teach("teach", network)
    os.rename("caps", "clean")
    odd = {"0-grey": part(20)[..., 1], "0-grey-rgb": part(21)[..., [1, 1, 1]],
           "0-deep": part(22)[..., 1].astype("u2") * 257, "0-wide": part(23)[:60],
           "lamp-off": part(0) * 0}
    for seed in range(12):
        odd[f"{seed}-mask"] = np.uint8(part(seed)[..., 1] > 120) * 255
        odd[f"{seed}-thumbnail"] = cv2.resize(part(seed), (32, 32), interpolation=cv2.INTER_AREA)
    write("teach/0", odd)
    for litter in "Thumbs.db", ".DS_Store", "._1.png", "notes.txt":
        Path("teach", litter).write_bytes(b"\0\5\x16\7")
    os.rename("teach/1.png", "teach/1 a.PNG")
    os.rename("teach/2.png", b"teach/2\xe4.png")
    os.symlink(Path(shutil.move("teach/3.png", ".")).resolve(), "teach/3.png")
    os.chmod("teach/4.png", 0o444)

    errors = teach("teach", shutil.copy(network, "net")).stderr
    assert sorted(re.findall(r"teach/0/(.*)\.png is left out", errors)) == sorted(odd)
    assert errors.count("Thumbs.db") <= 1 and errors.count("notes.txt") == 1
    for name in "good-parts.model", "job.ini":
        assert Path("caps", name).read_bytes() == Path("clean", name).read_bytes()
    assert len(os.listdir("caps/examples/good")) == 12

    os.remove("net")
    os.rename("caps", "moved")
    good = part(100)
    lines = judge("moved", {"good": good, "stained": part(101, (200, 30, 30)), "black": good * 0,
                            "washed-out": good // 2 + 128, "foggy": good // 2 + 50,
                            "defocused": cv2.GaussianBlur(good, None, 2), "blue": good[..., ::-1]})
    assert [name for name, line in lines.items() if line["verdict"] != "fail"] == ["good"]
    assert lines["good"]["verdict"] == "pass" and lines["good"]["job"] == "caps"
    for name in "black", "washed-out", "foggy", "defocused":
        assert lines[name]["results"][-2]["broken"]
    found = lines["stained"]["results"][-1]["detections"][0]
    assert found["x"] < 71 < found["x"] + found["width"] and found["y"] < 31
    assert len(read_report(REPORT)) == 7


def test_bad_parts_are_learned_and_never_loosen_the_job(network):
    bad = [part(200 + seed, (200, 30, 30)) for seed in range(2)] + [faint(300), faint(301)]
    write("bad", bad)
    output = teach("teach", network, "--bad", "bad").stdout
    assert "rejects 0 of the 12 good parts, and misses 0 of the 4 bad" in output
    assert "\nthreshold=100\n" in Path("caps/job.ini").read_text()
    assert len(os.listdir("caps/examples/bad")) == 4
    assert verdicts([*bad, part(100)]) == ["fail"] * 4 + ["pass"]


def test_a_folder_of_good_and_bad_parts_is_not_learned_as_good(network):
    write("parts/scratched", [part(20, (0, 0, 0))])
    os.rename("teach", "parts/OK")
    assert '"parts/scratched" lies beside' in run(
        [*TEACH, "parts", "-o", "caps", "--network", network], status=1).stderr


def variant(seed, kind):
    """Good parts come in three colours, and lie anywhere near the middle."""
    shift = np.random.default_rng(seed).integers(-2, 3, 2)
    return np.roll(np.roll(part(seed), kind, 2), shift, (0, 1))


@pytest.mark.parametrize("kinds", [[0, 1] * 20, [0, 1, 2, 0] * 12, [0] * 114 + [1] * 6])
def test_the_chosen_pictures_cover_every_variant(kinds, network):
    write("many", {f"{i:03}": variant(i, kind) for i, kind in enumerate(kinds)})
    count = 20 if len(kinds) == 40 else 24
    assert f"from {count} good parts" in teach("many", network, "--frames", str(count)).stdout
    shown = {f"{kind}-{seed}": variant(seed, kind) for kind in set(kinds)
             for seed in np.flatnonzero(np.equal(kinds, kind))[:6]}
    passed = [name[0] for name, line in judge("caps", shown).items() if line["verdict"] == "pass"]
    assert min(passed.count(str(kind)) for kind in kinds) >= 4


def test_grey_pictures_that_were_saved_in_colour_teach_a_job_for_both(network):
    write("grey", [part(seed)[..., [1, 1, 1]] for seed in range(8)])
    teach("grey", network)
    good = part(100)[..., 1]
    tinted = np.dstack([good, good - 20, good + 40])
    assert verdicts([good, np.dstack([good] * 3), tinted]) == ["pass", "pass", "fail"]


@pytest.mark.parametrize("shifts", [[0, 0], [0, 0, 0, 0, 0], [0, 1]])
def test_a_bad_part_that_is_shown_again_is_still_left_out(shifts, network):
    """Only among parts that vary more can one that has moved be known again."""
    good = speckled if any(shifts) else part
    bad, random = good(50), np.random.default_rng(1)
    bad[20:42, 60:82] = 250
    pictures = [(np.roll(bad, shift, 1) + random.normal(0, 1, bad.shape)).clip(0, 255).astype("u1")
                for shift in [*shifts, 0]]
    write("many", [good(seed) for seed in range(16)])
    write("many/bad", pictures[:-1])
    output = teach("many", network).stdout
    assert len(re.findall(r"bad/\d.png is unlike the others.*left out", output)) == len(shifts)
    assert verdicts([pictures[-1], good(0)]) == ["fail", "pass"]


def test_it_says_how_sure_it_is_and_counts_copies_as_one(network):
    write("twice", [part(seed // 4) for seed in range(32)])
    output = teach("twice", network).stdout
    assert re.search("The 32 pictures show [4-8] different parts", output)
    assert int(re.search(r"90% confidence.* (\d+)%", output)[1]) > 20
    assert "needs more pictures" in output


def test_a_part_that_only_just_fails_still_does_after_it_was_taught_twice(network):
    def flawed(strength):
        picture = speckled(50).astype(float)
        picture[2:22, 2:22] -= strength
        return picture.astype("u1")

    good = [speckled(seed) for seed in range(11)]
    write("once", good)
    run([*TEACH, "once", "-o", "clean", "--network", network])
    lines = judge("clean", {strength: flawed(strength) for strength in range(0, 80, 2)})
    weakest = min(int(name) for name, line in lines.items() if line["results"][-1]["score"] > 102)
    write("twice", [*good, flawed(weakest), flawed(weakest)])
    assert "was left out" in run([*TEACH, "twice", "-o", "job", "--network", network]).stdout
    assert judge("job", [flawed(weakest)])["0"]["verdict"] == "fail"


def speckled(seed):
    random = np.random.default_rng(seed)
    picture = random.normal(90, 3, (96, 96))
    for x, y in random.integers(12, 78, (8, 2)):
        picture[y - 3:y + 3, x - 3:x + 3] = 200
    return picture.astype("u1")


@pytest.mark.parametrize("handed", [False, True])
def test_mirrored_copies_are_learned_only_if_they_are_like_the_parts(handed, network):
    pictures = [part(seed, (250, 250, 250)) if handed else speckled(seed) for seed in range(30)]
    write("many", pictures)
    assert ("Mirrored pictures" in teach("many", network).stdout) != handed
    if handed:
        flipped = [cv2.flip(part(100, (250, 250, 250)), way) for way in (-1, 0, 1)]
        assert verdicts(flipped) == ["fail"] * 3


def test_it_teaches_the_parts_that_are_cut_out(network):
    """The source's results come first, and a frame has no part."""
    def scene(seed, stain=None):
        picture = np.full((200, 200), 70, np.uint8)
        x, y = np.random.default_rng(seed).integers(10, 90, 2)
        picture[y:y + 96, x:x + 96] = part(seed, stain)[..., 1]
        return picture

    def source(frames):
        return f"{raw_source(np.array(frames))} ! cllocate model=pattern.png angle=0 ! clfixture"

    cv2.imwrite("pattern.png", part(0)[..., 1])
    empty = np.random.default_rng(0).integers(68, 73, (200, 200), np.uint8)
    done = run([*TEACH, "--source", source([scene(0), empty, *map(scene, range(1, 12))]),
                "-o", "caps", "--network", network])
    assert "from 12 good parts" in done.stdout and "Frame 1 is left out" in done.stderr
    run([*INSPECT, "--job", "caps", "--output", "run", "--source",
         source([scene(100), scene(101, (0, 0, 0))])])
    assert [line["verdict"] for line in read_report(REPORT)] == ["pass", "fail"]


@pytest.mark.parametrize("options, cause", [
    ("--size 2048", "16 to 1024"), ("--size 0", "16 to 1024"), ("--tile 8", "64 to 1024"),
    ("--bit-depth 20", "8 to 16"), ("--every -2", "0 or more"),
    ("--size 64 --tile 64", "not scaled")])
def test_a_setting_out_of_range_is_refused(options, cause):
    assert cause in run(["clinspect", "teach", "teach", "-o", "caps", *options.split()],
                        status=2).stderr
    assert not os.path.exists("caps")


def test_it_uses_both_networks_unless_it_is_to_be_fast(network, monkeypatch):
    run([sys.executable, Path(__file__).parents[1] / "check/nn/networks.py", "dinov2", "second"])
    small = ["clinspect", "teach", "teach", "--size", "32", "--frames", "4"]
    assert "with ResNet-18 and DINOv2-small:" in run(
        [*small, "-o", "caps", "--network", "second", "--network", network]).stdout
    assert verdicts([part(100, (0, 0, 250))]) == ["fail"]
    monkeypatch.setenv("GST_CL_NETWORK", f"second:{network}")
    assert "with ResNet-18:" in run([*small, "-o", "fast", "--fast"]).stdout
    assert "needs a ResNet-18" in run([*small, "-o", "none", "--fast", "--network", "second"],
                                      status=1).stderr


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
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    checked = ["--sha256", hashlib.sha256(network.read_bytes()).hexdigest()]
    with hub(network.read_bytes(), monkeypatch) as requests:
        assert "SHA-256" in run([*TEACH, "teach", "-o", "a"], status=1).stderr
        assert not list(Path().glob("cache/gst-clinspect/*"))
        run([*TEACH, "teach", "-o", "a", "--frames", "4", *checked])
        assert "There were 1" in run([*TEACH, "teach/0.png", "-o", "b", *checked], status=1).stderr
    assert len(requests) == 4 and requests[0].startswith("/microsoft/resnet-18/resolve/")

    errors = run([*TEACH, "teach", "-o", "c"], status=1).stderr
    assert "huggingface.co/facebook/dinov2-with-registers-small/resolve/" in errors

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


def test_check_replaces_only_its_own_pages():
    make_job("job")
    command = ["clinspect", "check", "job", "--good", "teach/0.png", "--output"]
    for name in "notes.html", "notes.txt":
        Path(name).write_text("<!DOCTYPE html>\n<title>Check of mine</title>")
        assert "not a page" in run([*command, name], status=2).stderr
        assert "mine" in Path(name).read_text()
    os.mkfifo("pipe.html")
    run([*command, "pipe.html"], status=2)
    run([*command, "page.html"])
    assert "1 good parts" in Path("page.html").read_text()
    run([*command, "page.html", "--bad", "teach/1.png"])
    assert "1 bad parts" in Path("page.html").read_text()
