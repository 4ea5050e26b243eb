# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect setup: the whole way in Chromium, and what its server refuses."""

import base64
import json
import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import reading
from browser import assert_ranges_get_the_whole, request
from line import make_job
from setup_page import SetupPage, serving
from support import read_report, run, wait_for

WIDTH, HEIGHT = 256, 160
BORE = 18


def write_plate(path, seed, bore=BORE, scratched=False):
    """A plate of 160x100 pixels with a bore, a hole and a red label. Seed 0 lies in the middle, and
    the others are moved and turned."""
    random = np.random.default_rng(seed)
    fine = np.full((4 * HEIGHT, 4 * WIDTH, 3), (46, 42, 40), np.uint8)
    cv2.rectangle(fine, (192, 120), (831, 519), (186, 180, 176), -1)
    cv2.circle(fine, (360, 320), 4 * bore, (46, 42, 40), -1)
    cv2.circle(fine, (720, 320), 40, (46, 42, 40), -1)
    cv2.rectangle(fine, (640, 152), (800, 216), (48, 48, 190), -1)
    if scratched:
        cv2.line(fine, (500, 470), (640, 420), (80, 80, 80), 10)
    move = cv2.getRotationMatrix2D((512, 320), random.uniform(-8, 8) * bool(seed), 1)
    move[:, 2] += random.uniform(-30, 30, 2) * bool(seed)
    fine = cv2.warpAffine(fine, move, fine.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    plate = cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    Path(path).parent.mkdir(exist_ok=True)
    cv2.imwrite(path, (plate + random.normal(0, 1.5, (HEIGHT, WIDTH, 1))).astype(np.uint8))
    return Path(path).resolve()


def limits(rules, field):
    return tuple(map(float, re.search(rf"{field}=([\d.]+?)\.\.([\d.]+)", rules).groups()))


def test_from_an_empty_folder_to_a_job_that_fails_flawed_parts(browser, network, monkeypatch):
    monkeypatch.setenv("GST_CL_NETWORK", str(network))
    for seed in range(5):
        write_plate(f"box/{seed}.png", seed)
    flawed = [write_plate("flawed/wide.png", 10, bore=BORE + 2),
              write_plate("flawed/scratched.png", 11, scratched=True)]
    with serving("plates", "box") as server:
        page = SetupPage(browser, server)
        page.until("#exposure-text", "Good")
        page.settle()

        page.click("nav [data-step=teach]")
        for count in range(1, 6):
            page.click("#capture-good")
            page.until("#tally", f"{count} good")
        page.upload("#upload-bad", *flawed)
        page.until("#tally", "5 good, 2 bad")

        page.click("nav [data-step=tools]")
        page.add("locate", "find", "model", (40, 22), (215, 137))
        page.wait("#picture", "e.width === 176")
        # From here on, the part's corner is at 8,8.
        low, high = limits(page.add("circle", "circle", "expect", (50, 58), (68, 58)), "diameter")
        assert 2 * BORE - 1.5 < low < 2 * BORE < high < 2 * BORE + 1.5
        page.add("circle", "circle-2", "expect", (140, 58), (150, 58))
        page.click("#palette [data-id=distance]")
        page.click("#prompt .main")
        low, high = limits(wait_for(lambda: server.settings("distance").get("expect")), "distance")
        assert 88 < low < 90 < high < 92
        page.click("#back")
        low, high = limits(page.add("caliper", "caliper", "expect", (78, 2), (78, 113)), "distance")
        assert 98 < low < 100 < high < 102
        assert "count=2 " in page.add("count", "count", "expect", (14, 36), (162, 78))
        red, green, blue = bytes.fromhex(page.add("colour", "colour", "color", (124, 19),
                                                  (156, 28))[1:])
        assert abs(red - 190) < 6 and abs(green - 48) < 6 and abs(blue - 48) < 6
        wait_for(lambda: server.settings("colour").get("expect"))
        page.click("#undo")
        wait_for(lambda: not server.settings("colour"))
        page.click("#redo")
        wait_for(lambda: server.settings("colour").get("expect"))
        assert page.add("surface", "surface", "threshold", (16, 83), (158, 101)) == "15"

        page.click("#tools [data-id=surface]")
        roi = server.settings("surface")["roi"].split(",")
        page.ask("[data-id=handle-2]", "e.focus()")
        ActionChains(browser).send_keys(Keys.RIGHT).perform()
        page.wait("#form [data-id=roi]", "e.value === value",
                  ",".join([str(int(roi[0]) + 1), *roi[1:]]))
        page.settle()
        page.click("[data-id=paint]")
        page.settle()
        page.drag((24, 92), (40, 92))
        wait_for(lambda: server.settings("surface").get("mask"))
        page.settle()
        page.click("#leave")
        page.click("#back")

        page.click("nav [data-step=teach]")
        page.click("#teach")
        page.until("#tally", "Taught")
        page.ask("#message button", "e.click()")
        page.settle()
        page.click("nav [data-step=tools]")
        page.click("#strip [data-id^='bad/scratched']")
        page.until("#judgement", "Fail")
        page.settle()

        page.click("nav [data-step=check]")
        page.until("#totals", "✓ 5 of 5good parts pass✓ 2 of 2")
        ActionChains(browser, duration=0).drag_and_drop_by_offset(
            page.find("#histogram [data-id=high] text"), 12, 0).perform()
        assert int(wait_for(lambda: server.settings("novelty").get("threshold"))) > 100
        page.find("#name").send_keys(Keys.END, " <b>7</b>", Keys.ENTER)
        page.until("h1", "plates <b>7</b>")
        assert not Path("plates/job.ini").exists()
        page.click("#save")
        page.until("#saved", "revision 1")
        page.settle()

    mask = cv2.imread("plates/surface-mask.png", cv2.IMREAD_GRAYSCALE)
    assert mask.shape == (116, 176) and mask[92, 32] == 0 and mask[92, 80] == 255
    assert len(list(Path("plates/examples").glob("*/*"))) == 7
    assert not list(Path("plates").glob(".*"))
    Path("plates").rename("moved")
    write_plate("new/1.png", 20)
    write_plate("new/2.png", 21, bore=BORE - 2)
    write_plate("new/3.png", 22, scratched=True)
    run(["clinspect", "run", "--job", "moved", "--strict", "--output", "run", "new"], status=3)
    good, narrow, scratched = read_report("run/results.jsonl")
    assert [one["verdict"] for one in (good, narrow, scratched)] == ["pass", "fail", "fail"]
    assert "circle: diameter" in str(narrow["reasons"]) and "surface:" in str(scratched["reasons"])


BY_HAND = """\
# Line 3
[job]
version=1

# The camera hangs upside down.
[turn]
element=videoflip
method=rotate-180

[bright]
element=clthreshold
high=250 # was 240
"""


@pytest.fixture
def server():
    """Of a job that was written by hand."""
    write_plate("box/0.png", 0)
    Path("job").mkdir()
    Path("job/job.ini").write_text(BY_HAND)
    with serving("job", "box") as started:
        yield started


def high(value):
    return {"group": "bright", "key": "high", "value": value}


def test_nothing_is_shown_or_changed_without_the_token(server):
    before = server.get()
    for header in "", "Bearer ", f"Bearer {server.token[:-1]}":
        for path in "state", "picture", "try", "progress":
            assert server.send("GET", f"/{path}", Authorization=header)[0] == 403
        for path in "edit", "capture", "file", "teach", "save", "progress":
            assert server.send("POST", f"/{path}?version={before['version']}&name=a.png",
                               json.dumps([high("1")]), Authorization=header)[0] == 403
    assert server.send("GET", f"/capture?version={before['version']}")[0] == 405
    assert server.send("GET", "/state", Host="example.test")[0] == 403
    assert server.send("PUT", "/state")[0] == 501
    assert "frame-ancestors 'none'" in request(server, "/")[2]["Content-Security-Policy"]
    for path in "/main.js", "/state":
        assert_ranges_get_the_whole(server, path, Authorization=f"Bearer {server.token}")
    assert server.token not in server.send("GET", "/", Authorization="")[1]
    assert server.send("POST", "/file", bytes(65537), Authorization="")[0] == 413
    assert server.send("POST", "/file", bytes((64 << 20) + 1))[0] == 413
    assert server.get() == before


def test_a_job_gains_only_inspecting_elements_and_its_own_files(server):
    outside = Path("box/0.png").resolve()
    Path("job/link.png").symlink_to(outside)
    Path("job/linked").symlink_to(outside.parent)
    picture = server.change("/file", outside.read_bytes(), name="../../up.png")["file"]
    assert Path("job", picture).resolve().is_relative_to(Path("job").resolve())
    before = server.get()
    for element in "filesink", "videocrop", "clkernel", "CLKERNEL", "clreport", "cljob":
        assert "cannot add" in server.edit({"group": "new", "element": element},
                                           status=400)["error"]
    for path in str(outside), "../box/0.png", "..\\box\\0.png", "link.png", "linked/0.png":
        assert "not a file in the job's folder" in server.edit(
            {"group": "bright", "key": "mask", "value": path}, status=400)["error"]
    for group, key in [("job", "source"), ("turn", "method"), ("bright", "element"),
                       ("bright", "preset"), ("new", "save-model"), ("new", "save_model"),
                       ("new", "network")]:
        assert "cannot set" in server.edit({"group": "new", "element": "clnovelty"},
                                           {"group": group, "key": key, "value": picture},
                                           status=400)["error"]
    for edit in [{"group": "bright", "key": "label", "value": "a\n[x]\nelement=filesink"},
                 {"group": "../x", "element": "clminmax"}, {"group": "job"}, high("much"), 7]:
        server.edit(edit, status=400)
    server.change("/example", b"not a picture", name="a.png", status=400)
    assert server.send("GET", "/picture?example=../link.png")[0] == 400
    assert server.get() == before
    server.edit({"group": "bright", "key": "mask", "value": picture})


def test_saving_keeps_the_rest_and_overwrites_nobody(server):
    seen = server.get()["version"]
    server.edit(high("230"))
    assert "another page" in server.edit(high("220"), version=seen, status=409)["error"]
    server.change("/save")
    saved = BY_HAND.replace("250", "230")
    assert Path("job/job.ini").read_text() == saved

    server.edit({"group": "bright"})
    assert "could fail a part" in server.change("/save", status=400)["error"]
    server.change("/undo")
    server.edit({"group": "bright", "key": "roi", "value": "900,900,10,10"})
    server.change("/save", status=400)
    server.change("/undo")
    server.edit(high("210"))
    Path("job/job.ini").write_text(saved + "min-area=5\n")
    assert "someone else" in server.change("/save", status=400)["error"]
    assert Path("job/job.ini").read_text() == saved + "min-area=5\n"
    server.change("/reload")
    assert server.settings("bright")["min-area"] == "5"
    run(["clinspect", "revert", "job", "1"])
    assert Path("job/job.ini").read_text() == BY_HAND


def test_twelve_bits_are_shown_at_their_own_depth():
    cv2.imwrite("deep.png", np.repeat([[1000] * 32 + [4000] * 32], 48, 0).astype(np.uint16))
    with serving("job", "deep.png") as server:
        answer = server.get("/picture")
    jpeg = np.frombuffer(base64.b64decode(answer["picture"].split(",")[1]), np.uint8)
    assert answer["step"] == 16
    assert cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)[24, [8, 56]] == pytest.approx([62, 250], abs=2)


def test_a_camera_gives_its_newest_frame():
    with serving("job", "--source", "videotestsrc is-live=true pattern=snow "
                                    "! video/x-raw,format=YUY2,width=64,height=48") as server:
        first = wait_for(lambda: json.loads(server.send("GET", "/picture")[1]).get("picture"))
        wait_for(lambda: server.get("/picture")["picture"] != first)
        example, = server.change("/capture")["examples"]
        assert server.get(f"/picture?example={example}")["width"] == 64
        assert server.change("/remove", example=example)["examples"] == []
        assert server.change("/undo")["examples"] == [example]
    assert not Path("job").exists()


def test_a_belts_examples_are_its_parts_as_they_are_cut_out(network, monkeypatch):
    def write_belt(path, *lefts, hole=0):
        frame = np.random.default_rng(sum(lefts) + 10).normal(60, 2, (64, 160)).astype(np.uint8)
        for x in lefts:
            frame[20:44, max(x, 0):x + 24] += 120
            frame[26:26 + hole, x + 6:x + 6 + hole] = 60
        cv2.imwrite(path, frame)
        return Path(path).read_bytes()

    monkeypatch.setenv("GST_CL_NETWORK", str(network))
    belt = ("values=things.count\n\n# Whatever is bright.\n[things]\nelement=clthreshold\n"
            "high=120\n\n[count]\nelement=cltrack\nline=x=80\n\n"
            "[cut]\nelement=clfixture\nsize=48x48\n\n")
    make_job("job", elements=f"{belt}[novelty]\nelement=clnovelty\nsize=32\n")
    with serving("job") as server:
        for lefts, count in ((), 0), ((-10,), 0), ((30, 100), 2):
            assert f"has {count}" in server.change("/example", write_belt("a.png", *lefts),
                                                   name="a.png", status=400)["error"]
        for x in range(60, 100, 8):
            examples = server.change("/example", write_belt("a.png", -10, x),
                                     name="a.png")["examples"]
        assert server.get(f"/picture?example={examples[0]}")["width"] == 48
        server.change("/teach")
        server.change("/example", write_belt("a.png", 70, hole=12), name="a.png", bad="true")
        assert [server.get(f"/try?example={example}")["parts"][0]["verdict"]
                for example in server.get()["examples"]] == ["pass"] * 5 + ["fail"]
        server.change("/save")
    assert f"{belt}[novelty]" in Path("job/job.ini").read_text()


def test_a_code_and_a_text_are_drawn_and_read(browser):
    reading.onnx_runtime()
    reading.recogniser("model.onnx")
    code, text = reading.symbol("DATAMATRIX", "L2291"), reading.printed("EXP12/26")
    for folder, placed in ("box", [(code, 30, 20)]), ("flawed", []):
        os.mkdir(folder)
        cv2.imwrite(f"{folder}/0.png", reading.label(*placed, (text, 40, 150)))
    with serving("labels", "box") as server:
        page = SetupPage(browser, server)
        page.until("#exposure-text", "")
        page.click("nav [data-step=tools]")
        page.add("code", "code", "roi", (10, 5), (140, 120))
        page.draw("text", (40, 150), (231, 197))
        page.upload("[data-id=upload-model]", "model.onnx")
        wait_for(lambda: server.settings("text").get("model"))
        server.change("/save")

    run(["clinspect", "run", "--job", "labels", "box", "--output", "good"])
    [line] = read_report("good/results.jsonl")
    found, read = line["results"]
    assert (line["verdict"], found["detections"][0]["text"]) == ("pass", "L2291")
    assert read["text"] == "EXP12/26"
    run(["clinspect", "run", "--job", "labels", "flawed", "--output", "bad"])
    assert read_report("bad/results.jsonl")[0]["verdict"] == "fail"
