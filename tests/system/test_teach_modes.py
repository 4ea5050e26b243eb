# SPDX-License-Identifier: LGPL-2.1-or-later
"""clinspect teach for parts at any position, on belts, in jobs written by hand, and in classes."""

import hashlib
import os
import re
import shutil
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

from line import REPORT, make_job
from support import INSPECT, read_report, run
from washers import TEACH, judge, part, shown, write


def teach_as_shown(words, network, **options):
    run([*shown(words), "--size", "64", "--network", network], **options)


def draw(picture, x, y, angle, flaw=None):
    """A bracket with a bore. A flaw is "spot", "crushed" or "foreign"."""
    shape = np.zeros((80, 80), np.float32)
    if flaw == "foreign":
        cv2.circle(shape, (40, 40), 9, 110, -1)
    else:
        shape[26:54, 14:40 if flaw == "crushed" else 66] = shape[18:26, 14:30] = 120
        cv2.circle(shape, (28, 40), 6, 0, -1)
    if flaw == "spot":
        shape[38:43, 50:55] = 60
    move = cv2.getRotationMatrix2D((40, 40), angle, 1) + [[0, 0, x - 40], [0, 0, y - 40]]
    picture += cv2.warpAffine(cv2.GaussianBlur(shape, None, 0.7), move, picture.shape[::-1])


def lying(seed, flaw=None):
    random = np.random.default_rng(seed)
    picture = random.normal(60, 2, (144, 176))
    if flaw != "absent":
        draw(picture, *random.uniform((50, 50), (126, 94)), random.uniform(0, 360), flaw)
    return picture.astype("u1")


def film(path, flaws):
    random = np.random.default_rng(len(flaws))
    belt = np.zeros((112, 130 * len(flaws) + 480))
    for i, flaw in enumerate(flaws):
        draw(belt, 290 + 130 * i, random.uniform(50, 62), random.uniform(0, 360), flaw)
    with open(path, "wb") as video:
        video.write(b"YUV4MPEG2 W240 H112 F30:1 Ip A1:1 C420\n")
        for x in range(0, belt.shape[1] - 240, 22):
            frame = belt[:, x:x + 240] + random.normal(60, 2, (112, 240))
            video.write(b"FRAME\n" + frame.astype("u1").tobytes() + b"\x80" * (240 * 56))


def test_it_finds_its_own_pattern(network):
    write("good-parts", [lying(seed) for seed in range(24)])
    teach_as_shown("--locate", network)
    two = lying(105, "absent").astype(float)
    draw(two, 45, 45, 10)
    draw(two, 125, 95, 70, "spot")
    lines = judge("screws", [lying(100), lying(101), lying(102), lying(103, "spot"),
                             lying(104, "absent"), two.astype("u1")], status=1).values()
    assert [line["verdict"] for line in lines] == ["pass"] * 3 + ["fail"] * 2 + ["unknown"]
    write("none", [lying(seed, "absent") for seed in range(5)])
    assert "No part was found" in run([*TEACH, "none", "--locate", "-o", "other", "--network",
                                       network], status=1).stderr
    assert not os.path.exists("other")


def test_a_belt_gives_an_example_and_a_verdict_for_each_thing(network):
    film("good-parts.mp4", [None] * 16)
    run([*shown("--belt"), "--belt", "x=120", "--size", "64", "--network", network])
    os.rename("brackets", "caps")
    assert len(os.listdir("caps/examples/good")) == 16
    film("mixed.y4m", [None, "crushed", None, "foreign", None])
    run([*INSPECT, "--job", "caps", "mixed.y4m", "--output", "run"])
    assert [line["verdict"] for line in read_report(REPORT)] == ["pass", "fail"] * 2 + ["pass"]
    assert "Misses: 3 of 5" in run(["clinspect", "check", "caps", "--bad", "mixed.y4m"]).stdout

    run(["clinspect", "label", "run", "1", "bad"])
    run(["clinspect", "teach", "--update", "caps", "--run", "run"])
    assert re.findall(r"Part (\d).*would be (\w+)",
                      run(["clinspect", "check", "caps", "--run", "run"]).stdout) == [("1", "fail")]


def test_a_job_written_by_hand_is_taught_where_it_is(network):
    write("good", [part(seed) for seed in range(10)])
    make_job("caps", elements="# Left.\n[left]\nelement=clnovelty\nroi=0,0,48,96\n[right]\n"
             "element=clabsdiff\nlearn-frames=3\nroi=48,0,48,96\nthreshold=60\nedge-tolerance=2\n")
    job = Path("caps/job.ini")
    job.write_text(job.read_text().replace("[job]\n", "[job]\nvalues=left.score\n"))
    run([*TEACH, "good", "--job", "caps", "--network", network])
    text = job.read_text()
    assert "values=left.score" in text
    assert "# Left.\n" in text and "model=left.model" in text and "reference=right.ref" in text
    lines = judge("caps", [part(20), part(21, (255, 0, 255)), part(22, (255, 0, 255))[:, ::-1]])
    assert [[reason.split(":")[0] for reason in line.get("reasons", [])]
            for line in lines.values()] == [[], ["right"], ["left"]]


def test_teaching_again_keeps_the_detail_and_takes_another_camera(network):
    write("good", [part(seed)[:64, :64] for seed in range(4)])
    run(["clinspect", "teach", "good", "--tile", "64", "-o", "caps", "--network", network])
    job = Path("caps/job.ini")
    assert "\ntile=64\n" in job.read_text()
    job.write_text(job.read_text().replace("tile=64\n", ""))  # as an earlier release wrote it
    write("wider", [np.tile(part(seed)[:64, :64], (1, 2, 1)) for seed in range(4)])
    run(["clinspect", "teach", "wider", "--job", "caps", "--network", network])
    assert "\ntile=64\n" in job.read_text() and len(os.listdir("caps/examples/good")) == 4


def test_a_bad_part_that_a_learned_reference_passes_is_named():
    write("good", [part(seed) for seed in range(4)])
    write("bad", [part(5)])
    make_job("caps", elements="[same]\nelement=clabsdiff\nlearn-frames=3\nthreshold=150\n")
    assert "bad/0.png is bad, but cannot be told" in run(
        ["clinspect", "teach", "good", "--bad", "bad", "--job", "caps"]).stdout


COLOURS = {"blue": (200, 30, 30), "<red>": (30, 30, 200), "soot": (0, 0, 0)}


def write_classes(folder, seeds):
    for name, colour in COLOURS.items():
        write(f"{folder}/{name}", [part(seed, colour) for seed in seeds])


@pytest.fixture(scope="module")
def sorter(tmp_path_factory, network):
    """A folder with the classes "kinds", and the job "caps" that sorts them."""
    folder = tmp_path_factory.mktemp("sorter")
    write_classes(folder / "kinds", range(6))
    for litter in "__MACOSX", "@eaDir", ".thumbnails":
        (folder / "kinds" / litter).mkdir()
    teach_as_shown("--classes kinds", network, cwd=folder)
    (folder / "sorter").rename(folder / "caps")
    return folder


def test_it_sorts_parts_and_knows_what_is_like_none(sorter, network):
    shutil.copytree(sorter, ".", dirs_exist_ok=True)
    write_classes("others", range(20, 23))
    shutil.move("others/blue/0.png", "others/soot/9.png")
    output = run(["clinspect", "check", "caps", "--classes", "others", "-o", "page.html"]).stdout
    assert "Right class: 8 of 9" in output
    page = Path("page.html").read_text()
    assert "<red>" not in page and re.search("<tr><th>soot.*'wrong'>1", page)

    job = Path("caps/job.ini")
    job.write_text(re.sub("accept=.*", "accept=soot, blue", job.read_text()))
    stripes = np.tile(np.uint8([[[20]] * 4 + [[230]] * 4]), (96, 12, 3))
    lines = judge("caps", [part(30, COLOURS["blue"]), part(31, COLOURS["<red>"]), stripes]).values()
    assert [(line["results"][-1]["class"], line["verdict"]) for line in lines] == \
        [("blue", "pass"), ("<red>", "fail"), ("unknown", "fail")]

    write("kinds/lonely", [part(40)])
    assert '"lonely" has 1' in run([*TEACH, "--classes", "kinds", "-o", "other", "--network",
                                    network], status=1).stderr
    assert not os.path.exists("other")


def test_it_names_rejects_from_the_features_that_clnovelty_found(network, monkeypatch):
    write("good-parts", [part(seed) for seed in range(10)])
    write_classes("defects", range(5))
    teach_as_shown("--classes defects", network)
    write("input", [part(30), part(31, COLOURS["soot"])])
    monkeypatch.setenv("GST_DEBUG", "clinspect*:6")
    log = run([*INSPECT, "--job", "caps", "input", "--output", "run"]).stderr
    assert re.findall(r"descriptors: (\w+)", log) == ["shared"]
    good, bad = read_report(REPORT)
    assert good["verdict"] == "pass" and "class" not in good["results"][-1]
    assert "classes: looks like soot" in bad["reasons"]


def test_a_class_model_of_format_1_is_read_and_a_damaged_one_refused(sorter):
    """Its ridge floats are written here, so that the biases alone decide."""
    shutil.copytree(sorter, ".", dirs_exist_ok=True)
    model = Path("caps/classes.model")
    features = 512
    weights = model.read_bytes()[112 + 3 * 64 + 4 * (8 * features + 6):-32]
    body = struct.pack("<8s10i32s32s", b"CLCLASS", 1, 96, 96, 3, 0, 0, 64, 0, 1, 3,
                       b"resnet-18", b"")
    body += b"".join(name.encode().ljust(64, b"\0") for name in COLOURS) + bytes(8 * features)
    for bias in 0, 0, 0.2:
        body += bytes(8 * features) + struct.pack("<2f", bias, 1)
    whole = body + weights + hashlib.sha256(body + weights).digest()
    model.write_bytes(whole)
    result = judge("caps", [part(1)])["0"]["results"][-1]
    assert result["class"] == "soot"
    assert result["confidence"] == pytest.approx(np.exp(2) / (np.exp(2) + 2))

    command = [*INSPECT, "--job", "caps", "input", "--output", "refused"]
    for damaged, cause in ((whole[:8] + b"\2" + whole[9:], "format 2"), (whole[:999], "corrupt"),
                           (whole[:-1] + bytes([whole[-1] ^ 1]), "checksum"), (b"", "not one")):
        model.write_bytes(damaged)
        assert cause in run(command, status=1).stderr
    os.truncate(model, (256 << 20) + 1)
    assert "256 MiB" in run(command, status=1).stderr
